"""Learning curves: win rates on validation deals, and exact exploitability where a game is small enough."""

import io
import sys
import textwrap
import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from cluedo_agents.arena.match import evaluate
from cluedo_agents.exact.response import exact_exploitability
from cluedo_agents.exact.tree import is_solvable
from cluedo_agents.training.config import Config
from cluedo_agents.training.processes import Processes
from cluedo_env import CluedoError, Rules
from cluedo_env.files import write_atomic, write_json

FORMAT = 1
_POINTS = 20

Point = dict[str, Any]
"""`steps`, `against`, and either `win_rate` and `interval` or `exploitability`."""


class Validation:
    """The learning curves of a run.

    Args:
        config: The run's settings.
        agent_named: Makes the agent for a rival's name.
        processes: The run's processes, which share the measurements out.
        is_policy: Whether the learner plays by its observation alone, as exact exploitability needs.
    """

    def __init__(
        self, config: Config, agent_named: Callable[[str], Any], processes: Processes, is_policy: bool = True
    ) -> None:
        self._config = config
        self._processes = processes
        self._measurements: list[Callable[[Any, int], Point]] = []
        for variant in config.played:
            rules = config.rules_to_judge(variant)
            where = f" in {variant.name}" if config.variants else ""
            for name in config.evaluation.against if variant.against is None else variant.against:
                self._measurements.append(partial(self._win_rate, name + where, agent_named(name), rules))
            if config.evaluation.exact and is_policy and is_solvable(rules):
                self._measurements.append(partial(self._exploitability, f"a best response{where}", rules))
        self.curve: list[Point] = []
        self.exploitability: list[Point] = []
        self._is_written = True

    def is_due(self, steps: int) -> bool:
        """Return whether the run has passed the step of the next measurement."""
        if not self._measurements:
            return False
        config = self._config
        last = max((point["steps"] for point in self.curve + self.exploitability), default=-1)
        if steps >= config.steps:
            return steps > last
        if config.evaluation.every:
            return steps // config.evaluation.every > last // config.evaluation.every
        # By default step 0 is left out. An untrained network wins nothing, and drags its games out to the turn limit.
        return _POINTS * steps // config.steps > _POINTS * max(last, 0) // config.steps

    def measure(self, agent: Any, steps: int) -> dict[str, float]:
        """Add points to the curves, and return them by their names in the log."""
        processes = self._processes
        numbers = range(processes.rank, len(self._measurements), processes.count)
        own = {number: self._measurements[number](agent, steps) for number in numbers}
        points = {number: point for share in processes.gather(own) for number, point in share.items()}
        figures = {}
        for _, point in sorted(points.items()):
            measure = _measure_of(point)
            curve = self.curve if measure == "win_rate" else self.exploitability
            curve.append(point)
            figures[f"{measure}/{point['against']}"] = point[measure]
        self._is_written = False
        return figures

    def _win_rate(self, label: str, rival: Any, rules: Rules, agent: Any, steps: int) -> Point:
        config = self._config
        deals = config.validation_deals(steps)
        threads = self._processes.own_cores(config.threads)
        result = evaluate(agent, rival, rules, deals, config.seed, threads=threads, stream="validation")
        return {"steps": steps, "against": label, "win_rate": result["win_rate"], "interval": result["interval"]}

    def _exploitability(self, label: str, rules: Rules, agent: Any, steps: int) -> Point:
        figure = exact_exploitability(agent, rules)["exploitability"]
        return {"steps": steps, "against": label, "exploitability": figure}

    def restore(self, stored: Mapping[str, Any]) -> None:
        """Take the curves back from a checkpoint's JSON."""
        self.curve = only(stored["curve"], "win_rate", "interval")
        self.exploitability = only(stored.get("exploitability", []), "exploitability")

    def write(self, run: Path) -> None:
        """Write curve.json and curve.png, if there are new points."""
        if self._is_written:
            return
        self._is_written = True
        write_json(run / "curve.json", {"format": FORMAT, "points": self.curve, "exploitability": self.exploitability})
        points = self.curve + self.exploitability
        if not any(point["steps"] for point in points):
            return  # there is no line to draw yet
        try:
            write_atomic(run / "curve.png", draw_curves({"": points}, "Validation, with 95% intervals over deals"))
        except CluedoError as error:  # on Windows, a viewer that shows the picture locks it
            print(f"warning: {error}", file=sys.stderr)


def only(points: Iterable[Point], *keys: str) -> list[Point]:
    """Return the points with no other keys than `steps`, `against` and these."""
    return [{key: point[key] for key in ("steps", "against", *keys)} for point in points]


def _measure_of(point: Point) -> str:
    return "win_rate" if "win_rate" in point else "exploitability"


def _panels(runs: Mapping[str, list[Point]]) -> dict[tuple[str, str], dict[str, list[Point]]]:
    """Sort the points by their panel's measure and heading, and then by their line's label."""
    panels: dict[tuple[str, str], dict[str, list[Point]]] = {}
    for name, points in runs.items():
        for point in points:
            against = f"against {point['against']}"
            lines = panels.setdefault((_measure_of(point), against if name else ""), {})
            lines.setdefault(textwrap.fill(name or against, 100), []).append(point)
    return panels


def draw_curves(runs: Mapping[str, list[Point]], title: str) -> bytes:
    """Return a PNG picture of learning curves. Each measured point has a bar for its interval.

    Args:
        runs: The points of up to twenty runs or settings, by name. Each is a line in each rival's panel. A single run
            with the name "" has all its rivals in one panel.
        title: The picture's title.
    """
    import matplotlib  # it is slow to import, and a run without validation needs none
    from matplotlib.figure import Figure
    from matplotlib.rcsetup import cycler
    from matplotlib.ticker import EngFormatter

    panels = _panels(runs)
    labels = dict.fromkeys(label for lines in panels.values() for label in lines)
    looks = cycler(linestyle=["-", "--", ":"]) * cycler(color=matplotlib.color_sequences["tab10"])
    styles = dict(zip(labels, looks(), strict=False))
    drawn = {}
    picture = io.BytesIO()
    with matplotlib.rc_context({"text.parse_math": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        legend_rows = sum(label.count("\n") + 1 for label in labels)
        figure = Figure(figsize=(8, 0.6 + 3 * len(panels) + 0.2 * legend_rows), dpi=110, layout="constrained")
        for axes, (measure, heading) in zip(figure.subplots(len(panels), squeeze=False).flat, panels, strict=True):
            for label, points in panels[measure, heading].items():
                steps = [point["steps"] for point in points]
                drawn[label] = axes.plot(steps, [point[measure] for point in points], marker=".", **styles[label])[0]
                intervals = [point.get("interval") for point in points]
                if all(intervals):
                    lows, highs = zip(*intervals, strict=True)
                    axes.vlines(steps, lows, highs, color=styles[label]["color"], alpha=0.4)
            axes.set(title=textwrap.fill(heading, 70), xlabel="steps", ylabel=measure.replace("_", " "))
            axes.set(xlim=(0, None), ylim=(0, None))
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
            axes.grid(alpha=0.3)
        figure.suptitle(title)
        figure.legend(list(drawn.values()), list(drawn), loc="outside lower center", fontsize="small", frameon=False)
        figure.savefig(picture, format="png")
    return picture.getvalue()
