"""The server's games. Their files are the truth, and the latest few are also kept in memory."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from cluedo_agents.play.saved import FILE_NAME, SavedGame, open_record
from cluedo_agents.play.table import Options, Table, seat_person
from cluedo_env import CluedoError, Game, Rules, checks

MAX_GAMES = 10_000
MAX_OPEN = 32
LISTED = 12
RESUMED = 0
"""The number of the game that `--resume` names, wherever its file is."""


class NoSuchGame(CluedoError):
    pass


@dataclass
class Sitting:
    table: Table
    thinking: threading.Lock = field(default_factory=threading.Lock)
    """Held while one of its agents decides."""
    trouble: str | None = None
    """Why the rival who is to move has stopped. It is not for the browser."""
    hints: dict[int, list[int]] = field(default_factory=dict)
    """The adviser's latest advice, by its step."""

    def __post_init__(self) -> None:
        self.table.saved.aids.use_sheet(self.table.saved.aids.sheet)


class Folder:
    def __init__(self, path: Path, options: Options, against: Sequence[str], resume: Path | None = None) -> None:
        self.path, self._options, self._against, self._resume = path, options, against, resume
        self._open: dict[int, Sitting] = {}  # the least recently used first
        self._started: dict[str, int] = {}

    def _files(self) -> dict[int, Path]:
        numbers = {path.stem.rpartition("-")[2]: path for path in self.path.glob(FILE_NAME.format("*"))}
        return {int(number): path for number, path in numbers.items() if number.isdecimal()}

    def start(self, key: str, rules: Rules, rivals: Sequence[str], sheet: str) -> int:
        """Deal a game and return its number. The same `key` again gives the same game."""
        if key not in self._started:
            if len(self._files()) >= MAX_GAMES:
                raise CluedoError(f"the folder holds the limit of {MAX_GAMES:,} games; move some away")
            seed = self._options.seed
            options = replace(self._options, seed=None if seed is None else seed + len(self._started) & checks.MAX_SEED)
            self.path.mkdir(parents=True, exist_ok=True)
            table = Table(SavedGame(Game(rules, options.seed), [None, *rivals]), options, self.path)
            table.saved.aids.use_sheet(sheet)
            table.seat_agents()
            table.save()
            self._started[key] = int(table.path.stem.rpartition("-")[2])
            self._keep(self._started[key], Sitting(table))
        return self._started[key]

    def sitting(self, number: int) -> Sitting:
        sitting = self._open.pop(number, None)
        if sitting is None or sitting.table.is_stale():
            sitting = Sitting(self._load(number))
        self._keep(number, sitting)
        return sitting

    def _load(self, number: int) -> Table:
        path = self._resume if number == RESUMED else self._files().get(number)
        if path is None:
            raise NoSuchGame(f"there is no game {number}; go back to the start page")
        try:
            saved = open_record(path)
        except CluedoError as error:
            print(f"warning: {error}", flush=True)  # it may name hidden cards
            raise CluedoError(f"{path.name} cannot be opened; the server's terminal says why") from None
        # Nobody is seated at a finished game, so its agents' names do no harm.
        trusted = [name or "" for name in saved.agents] if saved.game.is_over else self._against
        saved.agents = seat_person(saved.agents, trusted=trusted)
        return Table(saved, replace(self._options, seed=None), path)

    def adopt(self, table: Table) -> None:
        """Serve the game that `--resume` names."""
        self._keep(RESUMED, Sitting(table))

    def _keep(self, number: int, sitting: Sitting) -> None:
        idle = [other for other, each in self._open.items() if not each.thinking.locked()]
        for other in idle[: max(len(self._open) + 1 - MAX_OPEN, 0)]:
            del self._open[other]
        self._open[number] = sitting

    def latest(self) -> dict[int, SavedGame]:
        """The games that were played last, but for those that cannot be read."""
        files, games = self._files() | ({RESUMED: self._resume} if self._resume else {}), {}
        for number in sorted(files, key=lambda number: -files[number].stat().st_mtime_ns)[:LISTED]:
            with suppress(CluedoError):
                games[number] = open_record(files[number])
        return games
