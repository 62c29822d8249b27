"""A sweep's results: each setting's mean over its seeds, with a 95% interval."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

from cluedo_agents.sweep.runs import FORMAT, Run, table_size
from cluedo_agents.sweep.settings import Setting
from cluedo_agents.versions import package_versions


def over_seeds(rates: Sequence[float], games_each: int) -> dict[str, Any]:
    """Student's t interval. One seed has none, since it says nothing of how runs differ."""
    mean, interval = float(np.mean(rates)), None
    if len(rates) > 1:
        margin = stats.t.ppf(0.975, len(rates) - 1) * np.std(rates, ddof=1) / np.sqrt(len(rates))
        # A few seeds can agree by chance, and the mean is never surer than so many games can make it.
        games = len(rates) * games_each
        by_games = stats.binomtest(round(mean * games), games).proportion_ci()
        low, high = min(mean - margin, by_games.low), max(mean + margin, by_games.high)
        interval = [max(float(low), 0.0), min(float(high), 1.0)]
    return {"win_rate": mean, "interval": interval, "seeds": len(rates)}


def summarise(
    out: Path, settings: Sequence[Setting], runs: Sequence[Sequence[Run]], errors: Mapping[Path, str]
) -> dict[str, Any]:
    """What results.json holds. `errors` has the reason for each run that failed, by its folder."""
    first = runs[0][0]
    return {
        "format": FORMAT,
        "seeds": len(runs[0]),
        "deals": first.deals,
        "columns": [column.name for column in first.columns],
        "settings": [_row(out, setting, own, errors) for setting, own in zip(settings, runs, strict=True)],
        "versions": package_versions(),
    }


def _row(out: Path, setting: Setting, runs: Sequence[Run], errors: Mapping[Path, str]) -> dict[str, Any]:
    names, players = [column.name for column in runs[0].columns], table_size(setting.config)
    finished: list[dict[str, Any]] = []
    failed, curves = [], []
    for run in runs:
        about = {"seed": run.config.seed, "folder": run.folder.relative_to(out).as_posix()}
        if run.folder in errors or not (stored := run.read()):
            failed.append(about | {"error": errors.get(run.folder, "its scores are missing")})
        else:
            scores = {name: stored["scores"][name] for name in names}
            finished.append(about | {"steps": stored["steps"], "seconds": stored["seconds"], "scores": scores})
            curves.append(stored["curve"])
    games = runs[0].deals * players
    return {
        "name": setting.name,
        "changes": setting.changes,
        "players": players,
        "scores": {
            name: over_seeds([run["scores"][name]["win_rate"] for run in finished], games) for name in names if finished
        },
        "curve": _mean_curve(curves, setting.config.evaluation.deals * players),
        "runs": finished,
        "failed": failed,
    }


def _mean_curve(curves: Sequence[Sequence[dict[str, Any]]], games_each: int) -> list[dict[str, Any]]:
    """A run that was resumed can be evaluated at other steps, so each is read off at the steps of the first."""
    lines: dict[str, list[tuple[list[int], list[float]]]] = defaultdict(list)
    for curve in curves:
        for against in dict.fromkeys(point["against"] for point in curve):
            points = [point for point in curve if point["against"] == against]
            lines[against].append(([point["steps"] for point in points], [point["win_rate"] for point in points]))
    return [
        {"against": against, "steps": steps} | over_seeds([float(np.interp(steps, *line)) for line in own], games_each)
        for against, own in lines.items()
        for steps in own[0][0]
    ]
