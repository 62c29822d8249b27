"""The results of a tournament or a study as JSON, CSV and one self-contained page."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from cluedo_agents.arena.chunks import Stored
from cluedo_agents.arena.plots import draw_plots, short_labels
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
    text, flat = io.StringIO(), [_flat(row) for row in rows]
    writer = csv.DictWriter(text, list(flat[0]), quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    writer.writerows(flat)
    return text.getvalue()


def write_reports(folder: Path, results: dict[str, Any]) -> None:
    write_json(folder / "results.json", results)
    for name in ("agents", "matchups", "differences", "participants"):
        if rows := [{"format": results["format"], **row} for row in results.get(name, ())]:
            write_atomic(folder / f"{name}.csv", csv_text(rows))
    names = [agent["name"] for agent in results["agents"]]
    labels = short_labels(names)
    page = render_page(
        "arena/report.html",
        **{"participants": [], "cycles": []} | results,
        ranks={name: rank for rank, name in enumerate(names, 1)},
        labels=dict(zip(names, labels, strict=True)),
        matrix={(each["agent"], each["against"]): each for each in results["matchups"]},
        plots=draw_plots(results, labels),
        verdict=verdict(results),
        counted=counted,
    )
    write_atomic(folder / "report.html", page)


def verdict(results: dict[str, Any]) -> str:
    """A best is named only where the games show one."""
    if results["best"]:
        return f"Best: {results['best']}"
    first, (second, *others) = results["agents"][0]["name"], results["level_with_first"]
    who = f"{len(others) + 2} entrants" if others or len(first + second) > 60 else f"{first} and {second}"
    return f"Too close to call between {who}"


def write_games(folder: Path, stored: Stored) -> None:
    write_atomic(folder / "games.csv", _games_csv(stored))


def _games_csv(stored: Stored) -> Iterator[str]:
    """A row for each game. What an earlier release did not store is left empty."""
    plan, seats = stored.plan, range(stored.plan.rules.players)
    names, outcomes = np.array([*map(_as_text, plan.labels), None], object), np.array(OUTCOMES, object)
    empty = np.array(None)
    for deals, tables, seatings, games in stored.slabs():
        winners, is_whole, is_duel = games["winners"], games["endings"] > 0, tables // len(seats) < len(plan.duels)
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
        writer = csv.writer(text := io.StringIO())
        writer.writerows([list(columns)] if deals[0] == 0 else [])
        writer.writerows(zip(*(column.tolist() for column in columns.values()), strict=True))
        yield text.getvalue()
