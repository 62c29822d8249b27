"""The report's plots, as data addresses of SVG pictures, and short labels for them. Each plot fits a phone."""

import base64
import io
import os
import re
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

Results = dict[str, Any]
_BLUE = "#2a62b0"
_STYLE: Any = {
    "text.parse_math": False,  # names are never read as formulas
    "svg.hashsalt": "cluedo",  # the same results give the same bytes
    "svg.fonttype": "none",  # the browser draws the text, in any script
    "font.family": ["DejaVu Sans", "sans-serif"],
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "ytick.left": False,
}

LONGEST_LABEL = 31
_WORDS = re.compile(r"[^/\\:,;_\s-]+[/\\:,;_\s-]*|[/\\:,;_\s-]+")
"""A word or a setting, with the separators after it."""


def _joined(words: Sequence[str], kept: set[int]) -> str:
    pieces = (word if index in kept else "\0" for index, word in enumerate(words))
    return re.sub(r"[/\\:,;_\s-]*\0+", "…", "".join(pieces))


def _shortened(words: Sequence[str], others: Sequence[set[str]]) -> str:
    """Keep first the fewest words that no other name has together, then the name's start, and then its end."""
    order: list[int] = []
    alike, backwards = [other for other in others if not other.issuperset(words)], range(len(words))[::-1]
    while alike:
        sharing = {index: [other for other in alike if words[index] in other] for index in backwards}
        order.append(min(sharing, key=lambda index: len(sharing[index])))
        alike = sharing[order[-1]]
    kept: set[int] = set()
    for index in [*order, 0, *backwards]:
        if not kept or len(_joined(words, kept | {index})) <= LONGEST_LABEL:
            kept.add(index)
    label, half = _joined(words, kept), LONGEST_LABEL // 2
    return label if len(label) <= LONGEST_LABEL else f"{label[:half]}…{label[-half:]}"


def short_labels(names: Sequence[str]) -> list[str]:
    """They keep what tells the names apart, and no two are equal."""
    every = [set(_WORDS.findall(name)) for name in names]
    labels = [name if len(name) <= LONGEST_LABEL else _shortened(_WORDS.findall(name), every) for name in names]
    for label in set(labels):
        if len(twins := [index for index, each in enumerate(labels) if each == label]) > 1:
            start = max(len(os.path.commonprefix([names[index] for index in twins])) - 4, 0)  # noqa: RUF071
            for number, index in enumerate(twins, 1):
                labels[index] = f"{label[:10]}…{names[index][start : start + 14]} #{number}"
    return labels


def _ratings(axes: Axes, results: Results) -> None:
    agents = results["agents"]
    rows = np.arange(len(agents))
    lows, highs = np.transpose([agent["rating_interval"] for agent in agents])
    axes.hlines(rows, lows, highs, _BLUE, linewidth=5, alpha=0.35)
    axes.plot([agent["rating"] for agent in agents], rows, "o", color=_BLUE, markersize=4)
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.grid(alpha=0.3)
    axes.set(xlabel="rating")


def _shades(axes: Axes, rows: Sequence[Sequence[float]], meaning: str) -> None:
    """A cell for each figure, in columns that are numbered from 1. Rows may be of any length."""
    width = max(1, *map(len, rows))
    cells = np.array([[*row, *[np.nan] * (width - len(row))] for row in rows])
    edges = np.arange(width + 1) + 0.5, np.arange(len(rows) + 1) - 0.5
    mesh = axes.pcolormesh(*edges, cells, cmap="Blues", vmin=0, vmax=np.nanmax(cells, initial=0) or 1)
    scale: Any = axes.figure.colorbar(
        mesh, location="top", label=meaning, aspect=18, fraction=0.3, ticks=MaxNLocator(4)
    )
    scale.solids.set_rasterized(False)
    scale.solids.set_edgecolor("face")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))


def _entropy(axes: Axes, results: Results) -> None:
    _shades(axes, [agent["entropy_by_turn"] for agent in results["agents"]], "entropy (nats)")
    axes.set(xlabel="the agent's own turn")


def _turn_order(axes: Axes, results: Results) -> None:
    _shades(axes, [100 * np.array(each["win_rate_by_turn_order"], float) for each in results["agents"]], "wins (%)")
    axes.set(xlabel="place in the turn order")


def draw_plots(results: Results, labels: Sequence[str]) -> dict[str, str]:
    plots = {}
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for name, draw in {"ratings": _ratings, "entropy": _entropy, "turn_order": _turn_order}.items():
            margins = 0.7 if draw is _ratings else 1.4
            figure = Figure(figsize=(4.2, margins + 0.24 * len(labels)), layout="constrained")
            draw(axes := figure.subplots(), results)
            axes.set_yticks(range(len(labels)), [f"{rank}. {label}" for rank, label in enumerate(labels, 1)])
            axes.set_ylim(len(labels) - 0.5, -0.5)
            figure.savefig(picture := io.BytesIO(), format="svg", metadata={"Date": None}, transparent=True)
            plots[name] = "data:image/svg+xml;base64," + base64.b64encode(picture.getvalue()).decode()
    return plots
