"""`Case`: what is known of a game at a real table, as a list of facts. Both input formats build one."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Literal, NamedTuple

from cluedo_agents.inference.scripts import Suggestion
from cluedo_agents.solver.card_names import Cards
from cluedo_env import CluedoError, checks
from cluedo_env.errors import brief
from cluedo_env.variant.cards import ENVELOPE, FACE_DOWN, KINDS, MAX_CARDS, MAX_ROW, MAX_SEATS, MIN_SEATS
from cluedo_env.variant.edition import Edition
from cluedo_env.variant.rules import BOARDLESS

MAX_EVENTS = 1000
MAX_BYTES = 300_000
NOBODY_WORDS = ("nobody", "no one", "noone", "no-one", "none")
ANSWERS = {
    "first": "the first player who can answer does",
    "all": "everybody who can answer does",
    "partial": "only the answers that are written are known",
}
_PILES = ("envelope", "face_up", "face_down")

Sizes = tuple[int, ...]


class Fact(NamedTuple):
    """A holder has all the cards or lacks them all. A clause is one of a triple; for the envelope, not that triple."""

    kind: Literal["has", "lacks", "clause"]
    holder: int
    cards: tuple[int, ...]


class Entry(NamedTuple):
    """Exactly one of the `options` is true. Most entries have only one."""

    where: str
    options: tuple[tuple[Fact, ...], ...]


@dataclass
class Replies:
    """What is written of the answers to one suggestion."""

    showed: list[tuple[int, int | None]] = field(default_factory=list)  # a seat, and the card if it was seen
    passed: list[int] = field(default_factory=list)
    rest_passed: bool = False
    somebody_showed: bool = False


def name_key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def checked_players(names: object) -> list[str]:
    players = [checks.label(name, "a player's name") for name in checks.items(names, "players", MIN_SEATS, MAX_SEATS)]
    for index, name in enumerate(players):
        if name_key(name) in (*map(name_key, players[:index]), *NOBODY_WORDS) or checks.word(name) in _PILES:
            raise CluedoError(f"the player's name {brief(name)} is taken; give each player a name of their own")
    return players


def unknown_player(name: object, players: Sequence[str]) -> CluedoError:
    """It offers no nearest name: that of 'Ann D.' would be another Ann."""
    return CluedoError(f"unknown player {brief(name)}: the players are {', '.join(players)}; check both spellings")


def too_many_events() -> CluedoError:
    return CluedoError(f"there are more than the limit of {MAX_EVENTS:,} events; give each game its own file")


def checked_sizes(sizes: object, players: int) -> list[int | None]:
    return [
        None if size in (None, "?") else checks.whole(size, "a hand's size (or ?)", 1, MAX_CARDS)
        for size in checks.items(sizes, "the hand sizes, one for each player,", players, players)
    ]


def _completions(known: Sequence[int | None], total: int) -> list[Sizes]:
    """The ways to fill in unknown sizes so that all hands are within one card of each other."""
    even = {total // len(known), -(-total // len(known))}
    ways = product(*([size] if size else sorted(even) for size in known))
    return [way for way in ways if sum(way) == total and min(way) > 0 and (all(known) or set(way) <= even)]


@dataclass
class Case:
    """Make one, `deal` the cards, and then add what happened."""

    edition: Edition
    card_names: Cards
    players: list[str]
    me: int | None = None
    answers: str = "first"
    board: object = None  # as the file names it

    sizes: list[Sizes] = field(init=False, default_factory=list)  # every way that the hands' sizes can be
    face_up: list[int] = field(init=False, default_factory=list)
    face_down: int = field(init=False, default=0)
    entries: list[Entry] = field(init=False, default_factory=list)
    suggestions: list[Suggestion] = field(init=False, default_factory=list)  # in order
    events: list[str] = field(init=False, default_factory=list)  # the kind of each event that was read
    skipped: list[tuple[str, str]] = field(init=False, default_factory=list)  # where, and what

    @property
    def cards(self) -> tuple[str, ...]:
        return self.card_names.typed or self.edition.cards

    @property
    def on_board(self) -> bool:
        """Whether the room of a suggestion is where the pawn stands, and no free choice."""
        return checks.word(self.board) not in map(checks.word, BOARDLESS)

    def distinct(self, cards: Sequence[int], what: str) -> list[int]:
        for card in cards:
            if cards.count(card) > 1:
                raise CluedoError(f"{self.cards[card]} is twice in {what}; check which cards they are")
        return list(cards)

    def deal(self, sizes: Sequence[int | None] | None, face_up: list[int], face_down: object, hand: int) -> None:
        """`hand` is how many cards of my own are listed. They settle my hand's size if they can."""
        dealt, known = len(self.cards) - KINDS, list(sizes or [None] * len(self.players))
        hidden = dealt - len(face_up)
        if face_down is None:  # two players lay a row, unless the hands that we know of leave no cards for it
            mine = [size or (hand or None if seat == self.me else None) for seat, size in enumerate(known)]
            all_in_hands = _completions(mine, hidden) if any(mine) else not _completions(mine, hidden - MAX_ROW)
            face_down = MAX_ROW if len(known) == MIN_SEATS and not all_in_hands else 0
        self.face_up = face_up
        self.face_down = checks.whole(face_down, "the number of face-down cards", 0, MAX_CARDS)
        self.sizes = _completions(known, hidden - self.face_down)
        # Unless sizes are given, cards lie face up so that the hands are equal.
        if not self.sizes or (face_up and sizes is None and (hidden - self.face_down) % len(known)):
            raise CluedoError(
                f"hands of {', '.join(str(size or '?') for size in known)} with {len(face_up)} face up and "
                f"{self.face_down} face down do not make {dealt} cards{'' if all(known) else ' in an even deal'}; "
                "check the players, the edition and the cards that lie face up, or give the size of every hand"
            )

    def hand(self, where: str, cards: list[int]) -> None:
        if self.me is None:
            if cards:
                raise CluedoError("a hand is given but not whose it is; name that player as 'me'")
            return
        self.distinct(cards, "the hand")
        fitting = [sizes for sizes in self.sizes if sizes[self.me] == len(cards)]
        if not fitting:
            expected = " or ".join(map(str, sorted({sizes[self.me] for sizes in self.sizes})))
            raise CluedoError(
                f"the hand has {len(cards)} cards but {self.players[self.me]} holds {expected} "
                f"of the {len(self.cards)} in {self.edition.name}; list the whole hand, "
                "and check the players, the edition, the cards that lie face up and the hand sizes"
            )
        self.sizes = fitting
        self._know(where, Fact("has", self.me, tuple(cards)))

    def _know(self, where: str, *facts: Fact) -> None:
        self.entries.append(Entry(where, (facts,)))

    def _count(self, event: str) -> None:
        if len(self.events) == MAX_EVENTS:
            raise too_many_events()
        self.events.append(event)

    def holding(self, where: str, kind: Literal["has", "lacks"], holders: Sequence[int], cards: Sequence[int]) -> None:
        self._count("fact")
        self._know(where, *(Fact(kind, holder, tuple(cards)) for holder in holders))

    def has_one_of(self, where: str, holder: int, cards: Sequence[int]) -> None:
        self._count("fact")
        named = tuple(sorted(set(cards)))
        kinds = [sum(self.edition.cards[card] in kind for card in named) for kind in self.edition.kinds]
        if kinds == [1] * KINDS and holder != ENVELOPE:
            return self._know(where, Fact("clause", holder, named))
        # The engine's clauses are whole triples, so any other is split by the first of its cards that is held.
        options = ((Fact("lacks", holder, named[:n]), Fact("has", holder, (card,))) for n, card in enumerate(named))
        self.entries.append(Entry(where, tuple(options)))

    def peek(self, where: str, cards: Sequence[int]) -> None:
        self._count("peek")
        if not self.face_down:
            raise CluedoError("there is a peek but no card lies face down; give the number of face-down cards")
        self._know(where, Fact("has", FACE_DOWN, tuple(cards)))

    def move(self) -> None:
        self._count("move")

    def accusation(self, where: str, cards: Sequence[int], right: bool) -> None:
        self._count("accusation")
        named = self.edition.one_of_each(cards, "an accusation")
        self._know(where, Fact("has" if right else "clause", ENVELOPE, named))

    def rivals(self, seat: int) -> list[int]:
        """In the order that they are asked."""
        return [(seat + step) % len(self.players) for step in range(1, len(self.players))]

    def suggestion(self, where: str, by: int, cards: Sequence[int], replies: Replies) -> None:
        self._count("suggestion")
        named, rivals = self.edition.one_of_each(cards, "a suggestion"), self.rivals(by)
        self._check_replies(by, named, replies)
        showed = dict(replies.showed)
        if replies.somebody_showed:
            self.suggestions.append(Suggestion(by, named, {}, tuple(replies.passed)))
            return self._somebody_showed(where, named, rivals, replies)
        passed = replies.passed
        if replies.rest_passed:
            passed = [seat for seat in rivals if seat not in showed]
        elif self.answers == "all":  # people do not write down their own answers, which tell them nothing
            passed = [seat for seat in rivals if seat not in showed and (seat != self.me or seat in passed)]
        if self.answers == "first":
            passed = self._passed_in_turn(rivals, list(showed), passed)
        self.suggestions.append(Suggestion(by, named, showed, tuple(passed)))
        shows = [
            Fact("clause", seat, named) if card is None else Fact("has", seat, (card,)) for seat, card in showed.items()
        ]
        self._know(where, *(Fact("lacks", seat, named) for seat in passed), *shows)

    def _check_replies(self, by: int, named: Sequence[int], replies: Replies) -> None:
        seats = [*(seat for seat, _ in replies.showed), *replies.passed]
        if not (seats or replies.rest_passed or replies.somebody_showed or self.answers != "first"):
            raise CluedoError(
                "a suggestion must say who shows, or 'nobody shows'; if that was not noted, leave the suggestion out"
            )
        if by in seats:
            raise CluedoError(
                f"{self.players[by]} cannot answer their own suggestion; check who asked and who answered"
            )
        if twice := [seat for seat in seats if seats.count(seat) > 1]:
            raise CluedoError(f"{self.players[twice[0]]} answers one suggestion twice; check the names")
        for _, card in replies.showed:
            if card is not None and card not in named:
                raise CluedoError(f"{self.cards[card]} cannot have been shown, as it was not named; check the cards")

    def _passed_in_turn(self, rivals: list[int], showed: list[int], passed: list[int]) -> list[int]:
        """Those who were asked before the one who showed. The passes that are written must agree with that."""
        if len(showed) > 1:
            raise CluedoError(
                f"both {self.players[showed[0]]} and {self.players[showed[1]]} show a card; "
                "if everybody who can answer does at this table, add 'answers: all'"
            )
        asked = rivals[: rivals.index(showed[0])] if showed else rivals
        if late := [seat for seat in passed if seat not in asked]:
            raise CluedoError(
                f"{self.players[late[0]]} passes, but is asked only after {self.players[showed[0]]}, who shows; "
                "list the players in the order that they are asked, or if everybody is asked, add 'answers: all'"
            )
        if silent := [seat for seat in rivals if not showed and seat not in passed]:
            raise CluedoError(
                f"nobody shows, and the answer of {self.players[silent[0]]} is missing; "
                "add it, or if only some answers were noted, add 'answers: partial'"
            )
        return asked

    def _somebody_showed(self, where: str, named: tuple[int, ...], rivals: list[int], replies: Replies) -> None:
        if replies.showed or replies.rest_passed or set(rivals) <= set(replies.passed):
            raise CluedoError("'somebody shows' cannot stand beside these other answers; write who it was")
        # Split by the first rival who holds one of the cards.
        unknown = [seat for seat in rivals if seat not in replies.passed]
        options = (
            (*(Fact("lacks", other, named) for other in [*replies.passed, *unknown[:n]]), Fact("clause", seat, named))
            for n, seat in enumerate(unknown)
        )
        self.entries.append(Entry(where, tuple(options)))
