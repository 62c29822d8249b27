"""A tournament's results as JSON, CSV and one self-contained page."""

import csv
import io
from pathlib import Path
from typing import Any

from cluedo_agents.arena.labels import short_labels
from cluedo_agents.arena.plots import draw_plots
from cluedo_agents.pages import render_page
from cluedo_env.errors import printable
from cluedo_env.files import write_atomic, write_json

Row = dict[str, Any]


def _as_text(cell: object) -> object:
    """A spreadsheet would run a cell that starts like a formula, and a terminal would obey its control codes."""
    if not isinstance(cell, str):
        return cell
    text = printable(cell)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _flat(row: Row) -> Row:
    cells: Row = {}
    for key, value in row.items():
        if key.endswith("interval"):
            cells |= {f"{key}_low": value[0], f"{key}_high": value[1]}
        elif not isinstance(value, list | dict):
            cells[key] = _as_text(value)
    return cells


def csv_text(rows: list[Row]) -> str:
    """An interval becomes two columns, other lists are left out, and text stays text."""
    text, flat = io.StringIO(), [_flat(row) for row in rows]
    writer = csv.DictWriter(text, list(flat[0]), quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    writer.writerows(flat)
    return text.getvalue()


def write_reports(folder: Path, results: dict[str, Any]) -> None:
    write_json(folder / "results.json", results)
    for name in ("agents", "matchups", "differences"):
        if results[name]:
            write_atomic(
                folder / f"{name}.csv", csv_text([{"format": results["format"], **row} for row in results[name]])
            )
    write_atomic(folder / "report.html", _page(results))


def _page(results: dict[str, Any]) -> str:
    names = [agent["name"] for agent in results["agents"]]
    labels = short_labels(names)
    return render_page(
        "arena/report.html",
        **results,
        ranks={name: rank for rank, name in enumerate(names, 1)},
        labels=dict(zip(names, labels, strict=True)),
        matrix={(each["agent"], each["against"]): each for each in results["matchups"]},
        close_to_first=[
            each["minus"] for each in results["differences"] if each["agent"] == names[0] and each["interval"][0] <= 0
        ],
        plots=draw_plots(results, labels),
    )
