"""A sweep's results: each setting's mean over its seeds with a 95% interval, as JSON, CSV and a picture."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

from cluedo_agents.arena.report import csv_text
from cluedo_agents.sweep.runs import FORMAT, Column, Run, TaskColumn
from cluedo_agents.sweep.settings import Setting
from cluedo_agents.tasks.terms import broken_by_config
from cluedo_agents.training.config import Config
from cluedo_agents.training.validation import Point, draw_curves
from cluedo_agents.versions import package_versions
from cluedo_env.files import write_atomic, write_json

Row = dict[str, Any]
MOST_CURVES = 20


def over_seeds(figures: Sequence[float], games_each: int | None) -> Row:
    """Student's t interval, of win rates or, with no games, of exact figures. One seed says nothing of the spread."""
    mean, interval = float(np.mean(figures)), None
    if len(figures) > 1:
        margin = stats.t.ppf(0.975, len(figures) - 1) * np.std(figures, ddof=1) / np.sqrt(len(figures))
        low, high = mean - margin, mean + margin
        if games_each:
            # A few seeds can agree by chance, and the mean is never surer than so many games can make it.
            games = len(figures) * games_each
            by_games = stats.binomtest(round(mean * games), games).proportion_ci()
            low, high = min(low, by_games.low), min(max(high, by_games.high), 1)
        interval = [max(float(low), 0.0), float(high)]
    return {"win_rate" if games_each else "exploitability": mean, "interval": interval, "seeds": len(figures)}


def summarise(out: Path, settings: Sequence[Setting], runs: Sequence[Sequence[Run]], errors: Mapping[Path, str]) -> Row:
    """What results.json holds. `errors` has the reason for each run that failed, by its folder."""
    first = runs[0][0]
    return {
        "format": FORMAT,
        "task": first.config.task,
        "seeds": len(runs[0]),
        "deals": first.deals,
        "columns": [column.name for column in first.columns],
        "settings": [_row(out, setting, own, errors) for setting, own in zip(settings, runs, strict=True)],
        "versions": package_versions(),
    }


def _row(out: Path, setting: Setting, runs: Sequence[Run], errors: Mapping[Path, str]) -> Row:
    config = setting.config
    columns = runs[0].columns
    finished: list[Row] = []
    failed = []
    files = []
    for run in runs:
        about = {"seed": run.config.seed, "folder": run.folder.relative_to(out).as_posix()}
        if run.folder in errors or not (stored := run.read()):
            failed.append(about | {"error": errors.get(run.folder, "its scores are missing")})
        else:
            scores = {column.name: stored["scores"][column.name] for column in columns}
            finished.append(about | {"steps": stored["steps"], "seconds": stored["seconds"], "scores": scores})
            files.append(stored)
    sizes = [config.rules_to_judge(variant).players for variant in config.played]
    games = runs[0].deals * sizes[0]
    return {
        "name": setting.name,
        "changes": setting.changes,
        "players": sizes[0],
        "scores": {column.name: _mean_score(column, config, finished, games) for column in columns if finished},
        "curve": _mean_curve(
            [stored["curve"] for stored in files], lambda steps: config.validation_deals(steps) * min(sizes)
        ),
        "exploitability": _mean_curve([stored["exploitability"] for stored in files], None),
        "runs": finished,
        "failed": failed,
    }


def _mean_score(column: Column | TaskColumn, config: Config, finished: Sequence[Row], games_each: int) -> Row:
    """One cell of the results: a column's mean over a setting's finished runs."""
    scores = [run["scores"][column.name] for run in finished]
    if isinstance(column, Column):
        return over_seeds([score["win_rate"] for score in scores], games_each)
    mean = over_seeds([score["score"] for score in scores], games_each if column.measure == "win_rate" else None)
    return mean | {
        "score": mean[column.measure],
        "wrong_accusation_rate": float(np.mean([score["wrong_accusation_rate"] for score in scores])),
        "broken_terms": broken_by_config(column.task, config),
    }


def _mean_curve(curves: Sequence[Sequence[Point]], games_at: Callable[[int], int] | None) -> list[Point]:
    """Average the seeds' curves. `games_at` gives a point's games by its steps, and is None for exact figures.

    A run that was resumed can be evaluated at other steps, so each is read off at the steps of the first.
    """
    lines: dict[str, list[np.ndarray]] = defaultdict(list)
    measure = "win_rate" if games_at else "exploitability"
    for curve in curves:
        for against in dict.fromkeys(point["against"] for point in curve):
            lines[against].append(np.array([(p["steps"], p[measure]) for p in curve if p["against"] == against]).T)
    points = []
    for against, by_seed in lines.items():
        for steps in map(int, by_seed[0][0]):
            figures = [float(np.interp(steps, *line)) for line in by_seed]
            mean = over_seeds(figures, games_at(steps) if games_at else None)
            points.append({"against": against, "steps": steps} | mean)
    return points


def write_reports(out: Path, results: Row) -> list[str]:
    """Returns the names of the files."""
    write_json(out / "results.json", results)
    tables: dict[str, list[Row]] = defaultdict(list)
    # Each key that varies has a column, by which rows can be grouped.
    keys = dict.fromkeys(key for setting in results["settings"] for key in setting["changes"])
    for setting in results["settings"]:
        values = {key: setting["changes"].get(key) for key in keys}
        cells = {f"set.{key}": str(value) if isinstance(value, list | dict) else value for key, value in values.items()}
        for name, row in _lines(setting, results["task"]):
            tables[name].append({"format": results["format"], "setting": setting["name"]} | cells | row)
    for name, rows in tables.items():
        write_atomic(out / name, csv_text(rows))
    settings = [setting for setting in results["settings"] if setting["curve"] or setting["exploitability"]]
    title = f"Mean of {results['seeds']} seeds, with 95% intervals" if results["seeds"] > 1 else "One seed"
    if len(settings) > MOST_CURVES:
        title += f"; the best {MOST_CURVES} of {len(settings)} settings"
        settings.sort(key=lambda setting: _badness(setting["scores"][results["columns"][0]]))
    if curves := {setting["name"]: setting["curve"] + setting["exploitability"] for setting in settings[:MOST_CURVES]}:
        write_atomic(out / "curves.png", draw_curves(curves, title))
        return ["results.json", *tables, "curves.png"]
    return ["results.json", *tables]


def _badness(score: Row) -> float:
    return score["exploitability"] if "exploitability" in score else -score["win_rate"]


def _lines(setting: Row, task: str | None) -> Iterator[tuple[str, Row]]:
    """The setting's rows in the CSV files, each with the name of its file."""

    def estimate(score: Row, measure: str = "win_rate") -> Row:
        low, high = score["interval"] or (None, None)
        return {measure: score[measure], "interval_low": low, "interval_high": high}

    def figures(score: Row) -> Row:
        if task is None:
            return estimate(score)
        # A task's score need not be a win rate, so its sweep has a column that holds either.
        row = estimate({"score": score.get("win_rate")} | score, "score")
        is_reference = bool(score.get("reference") or score.get("broken_terms"))
        return row | {"wrong_accusation_rate": score.get("wrong_accusation_rate"), "reference": is_reference}

    for column, score in setting["scores"].items():
        yield "results.csv", {"column": column, "seeds": score["seeds"]} | figures(score)
    for run in setting["runs"]:
        about = {key: run[key] for key in ("seed", "folder", "steps", "seconds")}
        for column, score in run["scores"].items():
            yield "runs.csv", about | {"column": column} | figures(score) | {"forfeits": score["forfeits"]}
    for name, curve, measure in [("curves", "curve", "win_rate"), ("exploitability",) * 3]:
        for point in setting[curve]:
            yield f"{name}.csv", {key: point[key] for key in ("against", "steps", "seeds")} | estimate(point, measure)
