"""Options and terminal output that several commands share."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Annotated

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Column, Table
from typer import Option

from cluedo_env import CluedoError

Players = Annotated[int, Option(help="Seats at the table, 2 to 6.")]
Deals = Annotated[int, Option(help="Deals to play; each is played from every seat.")]
Seed = Annotated[int, Option(help="Fixes the deals and the dice.")]
Board = Annotated[str, Option(help="mansion-2012, classic-1949 or a board file.")]
BonusCards = Annotated[bool, Option("--bonus-cards", help="Play with the bonus deck.")]
Deck = Annotated[str | None, Option(help="A bonus deck file.")]
MaxTurns = Annotated[int, Option(help="Turns after which a game is cut off.")]
Language = Annotated[str, Option(help="The language of the cards' names: en or fi.")]
JsonFile = Annotated[Path | None, Option("--json", help="Also write the result to this file.")]


def console(stderr: bool = False) -> Console:
    """Users' names are printed as they are, never read as markup."""
    screen = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not screen.is_terminal:
        screen.width = 160
    return screen


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    heads = [Column(name, justify="right" if index else "left", overflow="fold") for index, name in enumerate(columns)]
    table = Table(*heads, box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*map(str, row))
    print(title)
    console().print(table)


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
    """A bar on stderr, or a line for each tenth if that is a log. Yields `update(done, note)`."""
    screen, tenths = console(stderr=True), [0]
    columns = TextColumn(title), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    bar = Progress(*columns, TextColumn("{task.description}", markup=False), console=screen, transient=True)
    with bar if screen.is_terminal else nullcontext():
        task = bar.add_task("", total=total)

        def update(done: int, note: str = "") -> None:
            bar.update(task, completed=done, description=note)
            if not screen.is_terminal and 10 * done // total > tenths[0]:
                tenths[0] = 10 * done // total
                screen.print(f"{title} {min(done, total):,} of {total:,} {note}".rstrip())

        yield update
