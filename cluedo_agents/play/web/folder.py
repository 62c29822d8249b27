"""The server's games. Their files are the truth, and the latest few are also kept in memory.

The host's games lie in the folder itself, and each participant's in a folder of their own inside it.
"""

import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from cluedo_agents.play.saved import FILE_NAME, Person, SavedGame, open_record
from cluedo_agents.play.table import Hint, Options, Table, seat_person
from cluedo_agents.play.web.links import Link, Links
from cluedo_env import CluedoError, Game, Rules

MAX_GAMES = 10_000
MAX_OPEN = 32
LISTED = 12
RESUMED = 0
"""The number of the game that `--resume` names, wherever its file is."""


class NoSuchGame(CluedoError):
    pass


class MissingAgent(CluedoError):
    """A game's rival is not built in, and the server was started without it."""


class Damaged(CluedoError):
    """A record cannot be opened. The message may name hidden cards."""


@dataclass
class Sitting:
    table: Table
    thinking: threading.Lock = field(default_factory=threading.Lock)
    """Held while one of its agents decides."""
    trouble: str | None = None
    """Why the rival who is to move has stopped. It is not for the browser."""
    hints: dict[int, Hint] = field(default_factory=dict)
    """The adviser's latest advice, by its step."""

    def __post_init__(self) -> None:
        self.table.saved.person.use_sheet(self.table.saved.person.sheet)

    def close_soon(self) -> None:
        """No request waits for what agents do after a game."""

        def close() -> None:
            with self.thinking:
                self.table.close()

        threading.Thread(target=close, daemon=True).start()


class Folder:
    def __init__(self, links: Links, options: Options) -> None:
        self.path, self.links, self._options = links.folder, links, options
        self._resume: Path | None = None
        self._open: dict[tuple[str | None, int], Sitting] = {}  # by label and number, the least recently used first
        self._started: dict[str, int] = {}

    def _files(self, link: Link) -> dict[int, Path]:
        paths = (self.path / (link.label or "")).glob(FILE_NAME.format("*"))
        numbers = {path.stem.rpartition("-")[2]: path for path in paths}
        resumed = {RESUMED: self._resume} if self._resume and not link.label else {}
        return {int(number): path for number, path in numbers.items() if number.isdecimal()} | resumed

    def start(self, link: Link, key: str, rules: Rules, rivals: Sequence[str], sheet: str) -> int:
        """Deal a game and return its number. The same `key` again gives the same game.

        A participant gets the game that they have not finished, since dropping bad hands would raise their win rate.
        """
        if link.label and (waiting := [number for number, each in self.latest(link).items() if not each.game.is_over]):
            return waiting[0]
        if (key := f"{link.label} {key}") not in self._started:
            if (games := len(self._files(link).keys() - {RESUMED})) >= MAX_GAMES:
                raise CluedoError(f"the folder holds the limit of {MAX_GAMES:,} games; move some away")
            seed = None if self._options.seed is None else self.links.take_seed(self._options.seed + games)
            (folder := self.path / (link.label or "")).mkdir(parents=True, exist_ok=True)
            person = Person(link.label, sheet=sheet)
            if link.label:
                person.condition = {"sheet": link.setup.sheet, "adviser": link.setup.adviser}
            saved = SavedGame(Game(rules, seed), [None, *rivals], person=person)
            sitting = Sitting(Table(saved, replace(self._options, seed=seed, adviser=link.setup.adviser), folder))
            sitting.table.seat_agents()
            sitting.table.save()
            self._started[key] = int(sitting.table.path.stem.rpartition("-")[2])
            self._keep((link.label, self._started[key]), sitting)
        return self._started[key]

    def sitting(self, link: Link, number: int) -> Sitting:
        sitting = self._open.pop((link.label, number), None)
        if sitting and sitting.table.is_stale():
            sitting.close_soon()
            sitting = None
        self._keep((link.label, number), sitting := sitting or Sitting(self._load(link, number)))
        return sitting

    def _load(self, link: Link, number: int) -> Table:
        if (path := self._files(link).get(number)) is None:
            raise NoSuchGame(f"there is no game {number}; go back to the start page")
        try:
            saved = open_record(path)
        except CluedoError as error:
            raise Damaged(str(error)) from None
        try:
            seat_person(saved, trusted=link.setup.against)
        except CluedoError as error:
            raise MissingAgent(f"{path}: {error}") from None
        return Table(saved, replace(self._options, seed=None, adviser=link.setup.adviser), path)

    def adopt(self, table: Table) -> None:
        """Serve the game that `--resume` names to the host."""
        self._resume = table.path
        self._keep((None, RESUMED), Sitting(table))

    def _keep(self, key: tuple[str | None, int], sitting: Sitting) -> None:
        idle = [other for other, each in self._open.items() if not each.thinking.locked()]
        for other in idle[: max(len(self._open) + 1 - MAX_OPEN, 0)]:
            self._open.pop(other).close_soon()
        self._open[key] = sitting

    def latest(self, link: Link) -> dict[int, SavedGame]:
        """The games that were played last, but for those that cannot be read."""
        files, games = self._files(link), {}
        for number in sorted(files, key=lambda number: -files[number].stat().st_mtime_ns)[:LISTED]:
            with suppress(CluedoError):
                games[number] = open_record(files[number])
        return games

    def close(self) -> None:
        for sitting in list(self._open.values()):
            sitting.table.close()
