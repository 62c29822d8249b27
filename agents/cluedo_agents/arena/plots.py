"""The report's plots, as data addresses of SVG pictures."""

import base64
import io
import warnings
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import MaxNLocator

Results = dict[str, Any]


def _label(agent: dict[str, Any]) -> str:
    name = agent["name"]
    return name if len(name) <= 32 else "…" + name[-31:]


def _ratings(axes: Axes, results: Results) -> None:
    agents = results["agents"][::-1]
    rows = np.arange(len(agents))
    axes.hlines(rows, *np.transpose([agent["rating_interval"] for agent in agents]), linewidth=3, alpha=0.5)
    axes.plot([agent["rating"] for agent in agents], rows, "o", markersize=4)
    axes.set_yticks(rows, [_label(agent) for agent in agents])
    axes.set(xlabel="rating, with 95% interval", ylim=(-0.5, len(agents) - 0.5))


def _lines(axes: Axes, results: Results, key: str) -> None:
    axes.set_prop_cycle(cycler(linestyle=["-", "--"]) * matplotlib.rcParams["axes.prop_cycle"])
    lines = [axes.plot(np.arange(len(agent[key])) + 1, agent[key], marker=".")[0] for agent in results["agents"]]
    axes.legend(
        lines, [_label(agent) for agent in results["agents"]], fontsize="small", loc="upper left", bbox_to_anchor=(1, 1)
    )
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_ylim(bottom=0)


def _entropy(axes: Axes, results: Results) -> None:
    _lines(axes, results, "entropy_by_turn")
    axes.set(xlabel="the agent's own turn", ylabel="envelope entropy (nats)")


def _turn_order(axes: Axes, results: Results) -> None:
    _lines(axes, results, "win_rate_by_turn_order")
    axes.set(xlabel="place in the turn order", ylabel="win rate")


def draw_plots(results: Results) -> dict[str, str]:
    plots = {}
    # Names are never read as formulas, and the same results give the same bytes.
    with matplotlib.rc_context({"text.parse_math": False, "svg.hashsalt": "cluedo"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for name, draw in {"ratings": _ratings, "entropy": _entropy, "turn_order": _turn_order}.items():
            figure = Figure(figsize=(7.5, 2.6 + 0.1 * len(results["agents"])), layout="constrained")
            picture = io.BytesIO()
            draw(axes := figure.subplots(), results)
            axes.grid(alpha=0.3)
            figure.savefig(picture, format="svg", metadata={"Date": None})
            plots[name] = "data:image/svg+xml;base64," + base64.b64encode(picture.getvalue()).decode()
    return plots
