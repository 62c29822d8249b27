"""The learning curve: win rates on validation deals, in each variant."""

import io
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from cluedo_agents.arena.match import evaluate
from cluedo_agents.players.network import NetworkAgent
from cluedo_agents.training.config import Config
from cluedo_env import CluedoError
from cluedo_env.files import write_atomic, write_json

FORMAT = 1
Point = dict[str, Any]


class Validation:
    def __init__(self, config: Config, agent_named: Callable[[str], Any], threads: int) -> None:
        self._config, self._threads = config, threads
        self._matches = [
            (
                f"{name} in {variant.name}" if config.variants else name,
                agent_named(name),
                config.rules_to_judge(variant),
            )
            for variant in config.played
            for name in (config.evaluation.against if variant.against is None else variant.against)
        ]
        self.curve: list[Point] = []

    def is_due(self, steps: int) -> bool:
        every = 1 if steps >= self._config.steps else self._config.evaluation.every
        return bool(self._matches) and not (self.curve and steps // every <= self.curve[-1]["steps"] // every)

    def measure(self, agent: NetworkAgent, steps: int) -> dict[str, float]:
        """Add points to the curve, and return them by their names in the log."""
        deals, seed, found = self._config.evaluation.deals, self._config.seed, {}
        for label, rival, rules in self._matches:
            result = evaluate(agent, rival, rules, deals, seed, threads=self._threads, stream="validation")
            self.curve.append({"steps": steps, "against": label} | {k: result[k] for k in ("win_rate", "interval")})
            found[f"win_rate/{label}"] = result["win_rate"]
        return found

    def write(self, run: Path) -> None:
        write_json(run / "curve.json", {"format": FORMAT, "points": self.curve})
        try:
            write_atomic(run / "curve.png", self._picture())
        except CluedoError as error:  # on Windows, a viewer that shows the picture locks it
            print(f"warning: {error}", file=sys.stderr)

    def _picture(self) -> bytes:
        from matplotlib.figure import Figure  # slow to import, and a run without validation needs none

        figure = Figure(figsize=(8, 4), dpi=110, layout="constrained")
        axes = figure.subplots()
        for against in dict.fromkeys(point["against"] for point in self.curve):
            own = [point for point in self.curve if point["against"] == against]
            steps = [point["steps"] / 1e6 for point in own]
            axes.plot(steps, [point["win_rate"] for point in own], marker=".", label=against.replace("$", r"\$"))
            axes.fill_between(steps, *zip(*(point["interval"] for point in own), strict=True), alpha=0.2)
        if len(sizes := {rules.players for *_, rules in self._matches}) == 1:
            axes.axhline(1 / sizes.pop(), color="grey", linestyle="--", label="fair share")
        axes.set(xlabel="millions of steps", ylabel="win rate, with 95% interval", ylim=(0, None))
        axes.grid(alpha=0.3)
        figure.legend(loc="outside right upper", title="against", frameon=False, fontsize="small")
        figure.savefig(picture := io.BytesIO(), format="png")
        return picture.getvalue()
