"""Options and terminal output that several commands share."""

import functools
import itertools
import json
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Annotated, Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Column, Table
from typer import Option

from cluedo_agents.arena.entrants import own_rules
from cluedo_env import CluedoError, Rules
from cluedo_env.errors import printable
from cluedo_env.files import user_path, write_atomic

Seed = Annotated[int, Option(help="Fixes the deals and the dice.")]
Language = Annotated[str, Option(help="The language of the cards' names: en or fi.")]
JsonFile = Annotated[Path | None, Option("--json", help="Also write the result to this file.")]
Isolate = Annotated[
    bool | None,
    Option(
        "--isolate/--no-isolate",
        help="Run users' agents in a new process for each game too, or all in this one. [default: one for each seat]",
        show_default=False,
    ),
]
TimeLimit = Annotated[
    float | None, Option(metavar="SECONDS", help="Forfeit a user's agent that takes longer to decide. It isolates.")
]
Resume = Annotated[
    bool, Option("--resume", help="Go on with stored work, and reuse a language model's stored replies.")
]

_FIRST_LOG_SECONDS = 1
_LOG_SECONDS = 15


def with_user_paths(command: Callable[..., None]) -> Callable[..., None]:
    """Expand `~` in all of a command's paths. A shell does not in `--out=~/run` or in quotes, and Windows never."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        command(**{name: user_path(value) if isinstance(value, Path) else value for name, value in arguments.items()})

    return run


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


def note(message: str) -> None:
    warn(message, "note")


def print_counts(name: str, counts: Mapping[str, float]) -> None:
    """What an agent counted of itself, such as a language model's tokens."""
    if counts:
        figures = (f"{key.replace('_', ' ')} {round(value, 1):,}" for key, value in counts.items())
        print(printable(f"{name}: {', '.join(figures)}"))


def span(interval: Sequence[float], digits: int = 3) -> str:
    return f"{interval[0]:.{digits}f} to {interval[1]:.{digits}f}"


def command(*words: object) -> str:
    """A command, or a part of one, that can be pasted into this system's shell."""
    return (subprocess.list2cmdline if os.name == "nt" else shlex.join)([str(word) for word in words])


def rules_for(variant: Mapping[str, Any], agents: Sequence[str], rivals: Sequence[str] = ()) -> Rules:
    """The rules of the runs among the agents, or else among the rivals, with the flags that were given on top."""
    if "preset" in variant:
        return Rules(**variant)
    runs = _rules_by_run(agents, variant) or _rules_by_run(rivals, variant)
    if not runs:
        return Rules(**variant)
    if len(set(runs.values())) > 1:
        raise CluedoError(
            f"{' and '.join(runs)} were trained on different rules; choose the game with --preset or other flags"
        )
    name, rules = next(iter(runs.items()))
    if rules != Rules():
        print(printable(f"The rules are those of {name}{', but for the flags given' if variant else ''}."))
    return rules


def _rules_by_run(names: Sequence[str], variant: Mapping[str, Any]) -> dict[str, Rules]:
    return {name: _with_flags(own, variant) for name in names if (own := own_rules(name))}


def _with_flags(own: Rules, variant: Mapping[str, Any]) -> Rules:
    """A flag also takes away what cannot go with it."""
    keywords = own.to_json()
    if "board" in variant:
        if Rules(board=variant["board"], edition=variant.get("edition"), players=2, face_down=0).floor_plan:
            keywords.pop("edition", None)  # a board brings its own cards
        else:
            keywords["bonus_cards"] = False
    if variant.get("players") == 2:
        keywords["bonus_cards"] = False
    if not variant.get("bonus_cards", keywords["bonus_cards"]):
        keywords["deck"] = None
    return Rules(**keywords | dict(variant))


def check_writable(path: Path | None, *others: Path | None) -> None:
    """Refuse a bad path for `write_output` before the work, not after it. It must be none of the `others`."""
    if path is None:
        return
    if any(other and path.resolve() == other.resolve() for other in others):
        raise CluedoError(f"writing {path} would replace a file that this command uses; choose another name")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if (path.exists() and not path.is_file()) or not folder.is_dir() or not os.access(folder, os.W_OK):
        raise CluedoError(f"cannot write {path}; give the path of a file in a folder that you can write to")


def write_output(path: Path, content: Any) -> None:
    """Write text or bytes, or anything else as JSON. An earlier file of that name is kept, as NAME.1.json."""
    if not isinstance(content, str | bytes):
        content = json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False) + "\n"
    content = content.encode(errors="replace") if isinstance(content, str) else content
    size = path.stat().st_size if path.is_file() else 0
    if size and (size != len(content) or path.read_bytes() != content):
        names = (path.with_stem(f"{path.stem}.{number}") for number in itertools.count(1))
        kept = path.rename(next(name for name in names if not name.exists()))
        note(f"the earlier {path} is kept as {kept}")
    write_atomic(path, content)


@contextmanager
def progress(title: str, total: int) -> Iterator[Callable[..., None]]:
    """A bar on stderr, or if that is a log, a line for each tenth and now and then. Yields `update(done, note)`."""
    screen = console(stderr=True)
    tenths = 0
    due = time.monotonic() + _FIRST_LOG_SECONDS
    columns = TextColumn(title), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    bar = Progress(*columns, TextColumn("{task.description}", markup=False), console=screen, transient=True)
    with bar if screen.is_terminal else nullcontext():
        task = bar.add_task("", total=total)

        def update(done: int, note: str = "") -> None:
            nonlocal tenths, due
            bar.update(task, completed=done, description=note)
            if not screen.is_terminal and (10 * done // total > tenths or time.monotonic() > due):
                tenths = 10 * done // total
                due = time.monotonic() + _LOG_SECONDS
                screen.print(f"{title} {min(done, total):,} of {total:,} {note}".rstrip())

        yield update
