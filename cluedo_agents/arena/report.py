"""The results of a tournament or a study as JSON, CSV and one self-contained page."""

import csv
import io
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from cluedo_agents.arena import summary
from cluedo_agents.arena.chunks import Stored
from cluedo_agents.arena.labels import short_labels
from cluedo_agents.arena.plots import draw_plots
from cluedo_agents.pages import counted, render_page
from cluedo_env.errors import printable
from cluedo_env.files import write_atomic, write_json
from cluedo_env.rules.state import OUTCOMES

Row = dict[str, Any]
GAMES_FORMAT = 1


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
    text = io.StringIO()
    flat = [_flat(row) for row in rows]
    writer = csv.DictWriter(text, list(flat[0]), quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    writer.writerows(flat)
    return text.getvalue()


def write_reports(folder: Path, results: dict[str, Any], other_conditions: Mapping[str, Any] | None = None) -> None:
    """Write `results.json`, the CSV tables and `report.html`.

    Args:
        folder: Where to write them.
        results: Those of a tournament, or of one condition of a study.
        other_conditions: The results of the study's other conditions, by the name of their folder. The page links
            to them.
    """
    write_json(folder / "results.json", results)
    for name in ("agents", "matchups", "differences", "participants"):
        if rows := [{"format": results["format"], **row} for row in results.get(name, ())]:
            write_atomic(folder / f"{name}.csv", csv_text(rows))
        elif name in results:
            (folder / f"{name}.csv").unlink(missing_ok=True)  # an earlier report's table would contradict this one
    names = [agent["name"] for agent in results["agents"]]
    labels = short_labels(names)
    page = render_page(
        "arena/report.html",
        **{"participants": [], "cycles": []} | results,
        ranks={name: rank for rank, name in enumerate(names, 1)},
        labels=dict(zip(names, labels, strict=True)),
        matrix={(each["agent"], each["against"]): each for each in results["matchups"]},
        plots=draw_plots(results, labels),
        results=results,
        other_conditions=other_conditions or {},
        summary=summary,
        counted=counted,
    )
    write_atomic(folder / "report.html", page)


def write_games(folder: Path, stored: Stored) -> None:
    """Write `games.csv`, which has a row for each game of a tournament."""
    write_atomic(folder / "games.csv", _games_csv(stored))


def _games_csv(stored: Stored) -> Iterator[str]:
    """A row for each game. What an earlier release did not store is left empty."""
    plan = stored.plan
    seats = range(plan.rules.players)
    names = np.array([*map(_as_text, plan.labels), None], object)
    outcomes = np.array(OUTCOMES, object)
    empty = np.array(None)
    for deals, tables, seatings, games in stored.slabs():
        winners = games["winners"]
        is_whole = games["endings"] > 0
        is_duel = tables // len(seats) < len(plan.duels)
        columns: dict[str, Any] = {
            "format": np.full(len(deals), GAMES_FORMAT),
            "deal": deals,
            "table": tables,
            "lone_seat": np.where(is_duel, tables % len(seats), empty),
            "first_seat": stored.first_seats[deals],
            **{f"seat_{seat}": names[seatings[:, seat]] for seat in seats},
            "winner": names[np.where(winners < 0, -1, seatings[np.arange(len(deals)), winners])],
            "winner_seat": np.where(winners < 0, empty, winners),
            "outcome": outcomes[games["endings"]],
            "turns": np.where(is_whole, games["turns"], empty),
            **{f"forfeit_{seat}": np.where(is_whole, games["forfeited"] >> seat & 1, empty) for seat in seats},
        }
        text = io.StringIO()
        writer = csv.writer(text)
        if deals[0] == 0:
            writer.writerow(columns)
        writer.writerows(zip(*(column.tolist() for column in columns.values()), strict=True))
        yield text.getvalue()
