"""A sweep's results as JSON, CSV and a picture of the learning curves."""

import io
import textwrap
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import EngFormatter

from cluedo_agents.arena.report import csv_text
from cluedo_env.files import write_atomic, write_json

Row = dict[str, Any]
MOST_CURVES = 20


def write_reports(out: Path, results: Row) -> list[str]:
    """Returns the names of the files."""
    write_json(out / "results.json", results)
    tables = {"results.csv": _means(results), "runs.csv": _runs(results), "curves.csv": _points(results)}
    written = ["results.json"]
    for name, rows in tables.items():
        if lines := [{"format": results["format"], **row} for row in rows]:
            write_atomic(out / name, csv_text(lines))
            written.append(name)
    if "curves.csv" in written:
        write_atomic(out / "curves.png", draw_curves(results))
        written.append("curves.png")
    return written


def _labels(results: Row, setting: Row) -> Row:
    """The setting's name, and a column for each key that varies, by which rows can be grouped."""
    keys = dict.fromkeys(key for each in results["settings"] for key in each["changes"])
    values = {key: setting["changes"].get(key) for key in keys}
    cells = {f"set.{key}": str(value) if isinstance(value, list | dict) else value for key, value in values.items()}
    return {"setting": setting["name"]} | cells


def _estimate(score: Row) -> Row:
    low, high = score["interval"] or (None, None)
    return {"win_rate": score["win_rate"], "interval_low": low, "interval_high": high}


def _means(results: Row) -> Iterator[Row]:
    for setting in results["settings"]:
        for column, score in setting["scores"].items():
            yield _labels(results, setting) | {"column": column, "seeds": score["seeds"]} | _estimate(score)


def _runs(results: Row) -> Iterator[Row]:
    for setting in results["settings"]:
        for run in setting["runs"]:
            about = _labels(results, setting) | {key: run[key] for key in ("seed", "folder", "steps", "seconds")}
            for column, score in run["scores"].items():
                yield about | {"column": column} | _estimate(score) | {"forfeits": score["forfeits"]}


def _points(results: Row) -> Iterator[Row]:
    for setting in results["settings"]:
        for point in setting["curve"]:
            about = {key: point[key] for key in ("against", "steps", "seeds")}
            yield _labels(results, setting) | about | _estimate(point)


def draw_curves(results: Row) -> bytes:
    """A panel for each opponent, with a line and a band for each setting."""
    settings = [setting for setting in results["settings"] if setting["curve"]]
    title = f"Mean of {results['seeds']} seeds, with 95% intervals" if results["seeds"] > 1 else "One seed"
    if len(settings) > MOST_CURVES:
        title += f"; the best {MOST_CURVES} of {len(settings)} settings"
        settings.sort(key=lambda setting: -setting["scores"][results["columns"][0]]["win_rate"])
        del settings[MOST_CURVES:]
    opponents = list(dict.fromkeys(point["against"] for setting in settings for point in setting["curve"]))
    labels = [textwrap.fill(setting["name"], 100) for setting in settings]
    styles = list(cycler(linestyle=["-", "--"]) * cycler(color=matplotlib.color_sequences["tab10"]))
    picture = io.BytesIO()
    with matplotlib.rc_context({"text.parse_math": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        height = 0.6 + 3 * len(opponents) + 0.2 * sum(label.count("\n") + 1 for label in labels)
        figure, lines = Figure(figsize=(8, height), dpi=110, layout="constrained"), {}
        for axes, against in zip(figure.subplots(len(opponents), squeeze=False).flat, opponents, strict=True):
            for setting, label, style in zip(settings, labels, styles, strict=False):
                if points := [point for point in setting["curve"] if point["against"] == against]:
                    lines[label] = _draw_line(axes, points, style)
            axes.set(
                title=textwrap.fill(f"against {against}", 70), xlabel="steps", ylabel="win rate on validation deals"
            )
            axes.set_ylim(bottom=0)
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
            axes.grid(alpha=0.3)
        figure.suptitle(title)
        figure.legend(list(lines.values()), list(lines), loc="outside lower center", fontsize="small", frameon=False)
        figure.savefig(picture, format="png")
    return picture.getvalue()


def _draw_line(axes: Any, points: list[Row], style: Row) -> Any:
    steps = [point["steps"] for point in points]
    if all(point["interval"] for point in points):
        lows, highs = zip(*(point["interval"] for point in points), strict=True)
        axes.fill_between(steps, lows, highs, color=style["color"], alpha=0.15, linewidth=0)
    return axes.plot(steps, [point["win_rate"] for point in points], marker=".", **style)[0]
