"""The report's plots, as SVG pictures in data URLs. Each plot fits a phone."""

import base64
import io
import textwrap
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cluedo_agents.arena.labels import USUAL_LENGTH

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


def _ratings(axes: Axes, results: Results) -> None:
    """The scale is that of the anchors. An agent far from them is an arrow at the edge, so that it squeezes nobody."""
    agents = results["agents"]
    rows = np.arange(len(agents))
    rated = np.array([agent["rating"] for agent in agents])
    bounds = np.array([agent["rating_interval"] for agent in agents])
    anchored = bounds[[agent["name"] in results["rating_anchors"] for agent in agents]]
    margin = 0.08 * np.ptp(anchored)
    left = anchored.min() - margin
    right = anchored.max() + margin
    axes.hlines(rows, bounds[:, 0], bounds[:, 1], _BLUE, linewidth=5, alpha=0.35)
    axes.plot(rated, rows, "o", color=_BLUE, markersize=4)
    for edge, arrow, beyond in ((left, "<", rated < left), (right, ">", rated > right)):
        axes.plot(np.full(beyond.sum(), edge), rows[beyond], arrow, color=_BLUE, clip_on=False)
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.grid(alpha=0.3)
    axes.set(xlabel="rating", xlim=(left, right))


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
    """Draw the three plots, by name. `labels` are those of the agents, in rank order."""
    wrapped = [textwrap.fill(label, USUAL_LENGTH) for label in labels]
    row_inches = 0.24 + 0.15 * max(label.count("\n") for label in wrapped)
    plots = {}
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for name, draw in {"ratings": _ratings, "entropy": _entropy, "turn_order": _turn_order}.items():
            margins = 0.7 if draw is _ratings else 1.4
            figure = Figure(figsize=(4.2, margins + row_inches * len(labels)), layout="constrained")
            axes = figure.subplots()
            draw(axes, results)
            axes.set_yticks(range(len(labels)), [f"{rank}. {label}" for rank, label in enumerate(wrapped, 1)])
            axes.set_ylim(len(labels) - 0.5, -0.5)
            picture = io.BytesIO()
            figure.savefig(picture, format="svg", metadata={"Date": None}, transparent=True)
            plots[name] = "data:image/svg+xml;base64," + base64.b64encode(picture.getvalue()).decode()
    return plots
