"""Options and terminal output that several commands share."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Annotated

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Column, Table
from typer import Option

from cluedo_env import CluedoError
from cluedo_env.errors import printable

Players = Annotated[int, Option(help="Seats at the table, 2 to 6.")]
Deals = Annotated[int, Option(help="Deals to play; each is played from every seat.")]
Seed = Annotated[int, Option(help="Fixes the deals and the dice.")]
Board = Annotated[str, Option(help="mansion-2012, classic-1949 or a board file.")]
BonusCards = Annotated[bool, Option("--bonus-cards", help="Play with the bonus deck.")]
Deck = Annotated[str | None, Option(help="A bonus deck file.")]
MaxTurns = Annotated[int, Option(help="Turns after which a game is cut off.")]
Language = Annotated[str, Option(help="The language of the cards' names: en or fi.")]
JsonFile = Annotated[Path | None, Option("--json", help="Also write the result to this file.")]
Isolate = Annotated[bool, Option("--isolate", help="Run users' agents in a new process for each seat of each game.")]
TimeLimit = Annotated[
    float | None, Option(metavar="SECONDS", help="Forfeit a user's agent that takes longer to decide. It isolates.")
]

_FIRST_LOG_SECONDS, _LOG_SECONDS = 1, 15


def console(stderr: bool = False) -> Console:
    """Users' names are printed as they are, never read as markup."""
    screen = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not screen.is_terminal:
        screen.width = 160
    return screen


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    heads = [
        Column(printable(name), justify="right" if index else "left", overflow="fold")
        for index, name in enumerate(columns)
    ]
    table = Table(*heads, box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*(printable(str(cell)) for cell in row))
    print(printable(title))
    console().print(table)


def warn(message: str, kind: str = "warning") -> None:
    print(f"{kind}: {printable(message)}", file=sys.stderr)


def print_counts(name: str, counts: Mapping[str, float]) -> None:
    """What an agent counted of itself, such as a language model's tokens."""
    if counts:
        figures = (f"{key.replace('_', ' ')} {round(value, 1):,}" for key, value in counts.items())
        print(printable(f"{name}: {', '.join(figures)}"))


def span(interval: Sequence[float], digits: int = 3) -> str:
    return f"{interval[0]:.{digits}f} to {interval[1]:.{digits}f}"


def check_writable(path: Path | None, *others: Path) -> None:
    """Refuse a bad output path before the work, not after it. It must be none of the `others`."""
    if path is not None:
        if any(path.resolve() == other.resolve() for other in others):
            raise CluedoError(f"writing {path} would replace a file that this command uses; choose another name")
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if path.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
            raise CluedoError(f"cannot write {path}; give the path of a file in a folder that you can write to")


@contextmanager
def progress(title: str, total: int) -> Iterator[Callable[..., None]]:
    """A bar on stderr, or if that is a log, a line for each tenth and now and then. Yields `update(done, note)`."""
    screen, tenths, due = console(stderr=True), 0, time.monotonic() + _FIRST_LOG_SECONDS
    columns = TextColumn(title), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    bar = Progress(*columns, TextColumn("{task.description}", markup=False), console=screen, transient=True)
    with bar if screen.is_terminal else nullcontext():
        task = bar.add_task("", total=total)

        def update(done: int, note: str = "") -> None:
            nonlocal tenths, due
            bar.update(task, completed=done, description=note)
            if not screen.is_terminal and (10 * done // total > tenths or time.monotonic() > due):
                tenths, due = 10 * done // total, time.monotonic() + _LOG_SECONDS
                screen.print(f"{title} {min(done, total):,} of {total:,} {note}".rstrip())

        yield update
