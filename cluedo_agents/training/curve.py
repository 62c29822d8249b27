"""The learning curve as a picture."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.figure import Figure


def draw_curve(points: Sequence[Mapping[str, Any]], players: int) -> bytes:
    figure = Figure(figsize=(7, 4), dpi=110, layout="constrained")
    axes = figure.subplots()
    for against in dict.fromkeys(point["against"] for point in points):
        own = [point for point in points if point["against"] == against]
        steps = [point["steps"] / 1e6 for point in own]
        label = f"against {against}".replace("$", r"\$")
        axes.plot(steps, [point["win_rate"] for point in own], marker=".", label=label)
        lows, highs = zip(*(point["interval"] for point in own), strict=True)
        axes.fill_between(steps, lows, highs, alpha=0.2)
    axes.axhline(1 / players, color="grey", linestyle="--", label="fair share")
    axes.set(xlabel="millions of steps", ylabel=f"win rate at a table of {players}, with 95% interval")
    axes.set_ylim(bottom=0)
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()
