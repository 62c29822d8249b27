"""A record as people's commands keep it: the game, who played it, when, and with what help."""

import itertools
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from cluedo_agents.play.sheets import MARKS, SHEETS, holders
from cluedo_env import CluedoError, Game, checks
from cluedo_env.files import blaming, read_json
from cluedo_env.game.record import MAX_BYTES as MAX_RECORD_BYTES
from cluedo_env.game.record import read as read_record

FILE_NAME = "cluedo-game-{}.json"
_MOST = 1_000_000


@dataclass
class Forfeit:
    seat: int
    step: int
    """How many actions had been played when the seat's agent failed."""
    error: str


@dataclass
class Decision:
    step: int
    at: str
    """When it was played, by the server's clock."""
    seconds: float | None
    """How long it had been on screen since the last reload. None if they had no choice, or left it to the page."""


@dataclass
class Person:
    """The record's `person`: who played, when, and with what help.

    A step is the number of actions played before it, and times are in UTC. An older record may lack any of these keys.

    Attributes:
        label: The participant of a study, or None.
        started: The time of the deal.
        versions: Each rival's version, by seat.
        decisions: The step and the timing of each of the person's actions.
        sheet: The clue sheet last chosen.
        sheets_used: All that were chosen. The terminal always prints the exact one, and lists none.
        marks: The person's own marks, by card and holder: `yes`, `no` or `maybe`.
        hints: The steps at which they asked for a hint.
        shown_for: By seat, why the table chose the cards that it showed.
        condition: For a participant, what their link allows: the strongest `sheet`, and the `adviser` or None.
    """

    label: str | None = None
    started: str | None = None
    versions: list[str | None] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)
    sheet: str = "filled"
    sheets_used: list[str] = field(default_factory=list)
    marks: dict[str, dict[str, str]] = field(default_factory=dict)
    hints: list[int] = field(default_factory=list)
    shown_for: dict[str, str] = field(default_factory=dict)
    condition: dict[str, str | None] | None = None

    def use_sheet(self, sheet: str) -> None:
        self.sheet = sheet
        self.sheets_used = [each for each in SHEETS if each == sheet or each in self.sheets_used]

    def mark(self, card: str, holder: str, mark: str) -> None:
        """An empty mark rubs the cell out."""
        row = self.marks.get(card, {}) | {holder: mark}
        self.marks[card] = {column: each for column, each in row.items() if each}


@dataclass
class SavedGame:
    game: Game
    agents: list[str | None]
    """By seat. None is the person, or a seat that the record says nothing of."""
    forfeits: list[Forfeit] = field(default_factory=list)
    person: Person = field(default_factory=Person)

    @property
    def seat(self) -> int | None:
        """The person's, if just one seat has no agent."""
        return self.agents.index(None) if self.agents.count(None) == 1 else None

    @property
    def forfeited(self) -> list[int]:
        return [forfeit.seat for forfeit in self.forfeits]

    def stood_in_at(self, step: int) -> list[int]:
        """List the seats that a stand-in had taken over when so many actions had been played."""
        return [forfeit.seat for forfeit in self.forfeits if forfeit.step <= step]

    @property
    def winner(self) -> int | None:
        """A stand-in wins nothing."""
        return None if self.game.winner in self.forfeited else self.game.winner

    def to_json(self) -> dict[str, Any]:
        forfeits = {"forfeits": list(map(asdict, self.forfeits))} if self.forfeits else {}
        person = {"person": asdict(self.person)} if self.person != Person() else {}
        return self.game.record() | {"agents": self.agents} | forfeits | person


def positions(finished: Game) -> Iterator[Game]:
    """Yield one game object, before the first action and after each."""
    rules, script, actions = read_record(finished.record())
    game = Game(rules, 0, **script)
    yield game
    for action in actions:
        game.apply(action)
        yield game


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def open_record(path: Path, seed: int | None = None) -> SavedGame:
    content = read_json(path, MAX_RECORD_BYTES)
    with blaming(path):
        game = Game.from_record(content, seed)
        extras, players = {checks.word(key): value for key, value in content.items()}, game.rules.players
        agents = checks.items(extras.get("agents") or [None] * players, "the record's agents", players, players)
        if not all(name is None or isinstance(name, str) for name in agents):
            raise CluedoError("the record's agents must be names; restore a copy")
        forfeits = checks.items(extras.get("forfeits") or [], "the record's forfeits", 0, _MOST)
        person = _person(extras.get("person") or {}, game)
        return SavedGame(game, agents, [_forfeit(each, game) for each in forfeits], person)


def _forfeit(content: object, game: Game) -> Forfeit:
    found = checks.fields(content, "a forfeit", ["seat", "step", "error"])
    seat = checks.whole(found["seat"], "a forfeit's seat", 0, game.rules.players - 1)
    return Forfeit(seat, checks.whole(found["step"], "a forfeit's step", 0, _MOST), str(found["error"]))


def _decision(content: object) -> Decision:
    found = checks.fields(content, "a decision", ["step", "at", "seconds"])
    step = checks.whole(found["step"], "a decision's step", 0, _MOST)
    return Decision(step, checks.label(found["at"], "a decision's time"), checked_seconds(found["seconds"]))


def checked_seconds(seconds: object) -> float | None:
    return None if seconds is None else round(checks.number(seconds, "a decision's seconds", 0, 1e9), 3)


def _person(content: object, game: Game) -> Person:
    defaults, columns = asdict(Person()), list(map(str, holders(game.view(0))))
    found = defaults | checks.fields(content, "the record's person", [], list(defaults))
    marks = {
        card: {
            holder: checks.choice(mark, "mark", MARKS)
            for holder, mark in checks.fields(row, "a card's marks", [], columns).items()
        }
        for card, row in checks.fields(found["marks"], "the marks", [], game.rules.cards).items()
    }
    return Person(
        None if found["label"] is None else checks.label(found["label"], "the person's label"),
        None if found["started"] is None else checks.label(found["started"], "the time of the deal"),
        [each and str(each) for each in checks.items(found["versions"], "versions", 0, game.rules.players)],
        list(map(_decision, checks.items(found["decisions"], "decisions", 0, _MOST))),
        checks.choice(found["sheet"], "sheet", SHEETS),
        [checks.choice(each, "sheet", SHEETS) for each in checks.items(found["sheets_used"], "sheets_used", 0, 3)],
        marks,
        [checks.whole(step, "a hint's step", 0, _MOST) for step in checks.items(found["hints"], "hints", 0, _MOST)],
        {seat: str(why) for seat, why in checks.fields(found["shown_for"], "shown_for", [], columns).items()},
        None if found["condition"] is None else _condition(found["condition"]),
    )


def _condition(content: object) -> dict[str, str | None]:
    found = checks.fields(content, "the person's condition", ["sheet", "adviser"])
    adviser = None if found["adviser"] is None else str(found["adviser"])
    return {"sheet": checks.choice(found["sheet"], "sheet", SHEETS), "adviser": adviser}


def claim_file(folder: Path) -> Path:
    """Create the first free `cluedo-game-N.json`, so that no other game can take the name."""
    folder.mkdir(parents=True, exist_ok=True)
    numbers = itertools.count(1)
    while True:
        path = folder / FILE_NAME.format(next(numbers))
        try:
            path.touch(exist_ok=False)
        except FileExistsError:
            continue
        return path
