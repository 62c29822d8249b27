"""Learning curves: win rates on validation deals, and exact exploitability where a game is small enough."""

import io
import sys
import textwrap
import warnings
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from cluedo_agents.arena.match import evaluate
from cluedo_agents.exact.response import exact_exploitability
from cluedo_agents.exact.tree import is_solvable
from cluedo_agents.training.config import Config
from cluedo_env import CluedoError
from cluedo_env.files import write_atomic, write_json

FORMAT = 1
Point = dict[str, Any]
"""`steps`, `against`, and either `win_rate` and `interval` or `exploitability`."""


class Validation:
    def __init__(self, config: Config, agent_named: Callable[[str], Any], threads: int) -> None:
        self._config, self._threads = config, threads
        self._matches, self._solvable = [], []
        for variant in config.played:
            rules, where = config.rules_to_judge(variant), f" in {variant.name}" if config.variants else ""
            for name in config.evaluation.against if variant.against is None else variant.against:
                self._matches.append((name + where, agent_named(name), rules))
            if config.evaluation.exact and is_solvable(rules):
                self._solvable.append((f"a best response{where}", rules))
        self.curve: list[Point] = []
        self.exploitability: list[Point] = []

    def is_due(self, steps: int) -> bool:
        every = 1 if steps >= self._config.steps else self._config.evaluation.every
        last = max((point["steps"] for point in self.curve + self.exploitability), default=-1)
        return bool(self._matches or self._solvable) and steps // every > last // every

    def measure(self, agent: Any, steps: int) -> dict[str, float]:
        """Add points to the curves, and return them by their names in the log."""
        deals, seed, found = self._config.evaluation.deals, self._config.seed, {}
        for label, rival, rules in self._matches:
            result = evaluate(agent, rival, rules, deals, seed, threads=self._threads, stream="validation")
            self.curve.append({"steps": steps, "against": label} | {k: result[k] for k in ("win_rate", "interval")})
            found[f"win_rate/{label}"] = result["win_rate"]
        for label, rules in self._solvable:
            found[f"exploitability/{label}"] = figure = exact_exploitability(agent, rules)["exploitability"]
            self.exploitability.append({"steps": steps, "against": label, "exploitability": figure})
        return found

    def restore(self, stored: Mapping[str, Any]) -> None:
        self.curve = only(stored["curve"], "win_rate", "interval")
        self.exploitability = only(stored.get("exploitability", []), "exploitability")

    def write(self, run: Path) -> None:
        write_json(run / "curve.json", {"format": FORMAT, "points": self.curve, "exploitability": self.exploitability})
        if not any(point["steps"] for point in self.curve + self.exploitability):
            return  # there is no line to draw yet
        try:
            picture = draw_curves({"": self.curve + self.exploitability}, "Validation, with 95% intervals over deals")
            write_atomic(run / "curve.png", picture)
        except CluedoError as error:  # on Windows, a viewer that shows the picture locks it
            print(f"warning: {error}", file=sys.stderr)


def only(points: Iterable[Point], *keys: str) -> list[Point]:
    return [{key: point[key] for key in ("steps", "against", *keys)} for point in points]


def draw_curves(runs: Mapping[str, list[Point]], title: str) -> bytes:
    """Up to twenty runs or settings by name, each a line in each opponent's panel. One with no name shares panels."""
    import matplotlib  # it is slow to import, and a run without validation needs none
    from matplotlib.figure import Figure
    from matplotlib.rcsetup import cycler
    from matplotlib.ticker import EngFormatter

    panels: dict[tuple[str, str], dict[str, list[Point]]] = {}
    for name, points in runs.items():
        for point in points:
            measure, against = "win_rate" if "win_rate" in point else "exploitability", f"against {point['against']}"
            lines = panels.setdefault((measure, against if name else ""), {})
            lines.setdefault(textwrap.fill(name or against, 100), []).append(point)
    labels = dict.fromkeys(label for lines in panels.values() for label in lines)
    looks = cycler(linestyle=["-", "--", ":"]) * cycler(color=matplotlib.color_sequences["tab10"])
    styles, drawn = dict(zip(labels, looks(), strict=False)), {}
    with matplotlib.rc_context({"text.parse_math": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        height = 0.6 + 3 * len(panels) + 0.2 * sum(label.count("\n") + 1 for label in labels)
        figure = Figure(figsize=(8, height), dpi=110, layout="constrained")
        for axes, (measure, heading) in zip(figure.subplots(len(panels), squeeze=False).flat, panels, strict=True):
            for label, points in panels[measure, heading].items():
                steps, style = [point["steps"] for point in points], styles[label]
                drawn[label] = axes.plot(steps, [point[measure] for point in points], marker=".", **style)[0]
                if all(intervals := [point.get("interval") for point in points]):
                    axes.fill_between(steps, *zip(*intervals, strict=True), color=style["color"], alpha=0.15, lw=0)
            axes.set(title=textwrap.fill(heading, 70), xlabel="steps", ylabel=measure.replace("_", " "), ylim=(0, None))
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
            axes.grid(alpha=0.3)
        figure.suptitle(title)
        figure.legend(list(drawn.values()), list(drawn), loc="outside lower center", fontsize="small", frameon=False)
        figure.savefig(picture := io.BytesIO(), format="png")
    return picture.getvalue()
