"""`Case`: what is known of a game at a real table, as a list of facts. Both input formats build one."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cluedo_env import CluedoError, Rules, checks
from cluedo_env.errors import brief, unknown
from cluedo_env.variant.cards import ENVELOPE, FACE_DOWN, MAX_ROW, MAX_SEATS, MIN_SEATS

MAX_EVENTS = 1000
MAX_BYTES = 300_000
PILES = ("envelope", "face_up", "face_down")
NOBODY_WORDS = ("nobody", "no one", "noone", "no-one", "none")

_DEALT = 18
MAX_HAND = 15


class Fact(NamedTuple):
    where: str
    kind: str  # "has" all of the cards, "lacks" them all, or the "clause" of the holder on three
    holder: int
    cards: tuple[int, ...]


def name_key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def checked_players(names: object) -> list[str]:
    players = [checks.label(name, "a player's name") for name in checks.items(names, "players", MIN_SEATS, MAX_SEATS)]
    for index, name in enumerate(players):
        if name_key(name) in (*map(name_key, players[:index]), *NOBODY_WORDS) or checks.word(name) in PILES:
            raise CluedoError(f"the player's name {brief(name)} is taken; give each player a name of their own")
    return players


def seat_named(players: Sequence[str], name: object) -> int:
    keys = [name_key(player) for player in players]
    if not isinstance(name, str) or name_key(name) not in keys:
        raise unknown("player", name, players)
    return keys.index(name_key(name))


def pile_sizes(players: int, sizes: object, face_down: object, face_up: int, hand: int | None) -> tuple[list[int], int]:
    """The size of each hand and of the face-down row, from whichever of them were given."""
    hands = None
    if sizes is not None:
        hands = [
            checks.whole(n, "a hand's size", 1, MAX_HAND)
            for n in checks.items(sizes, "the hand sizes", players, players)
        ]
    if face_down is None:
        in_hands = sum(hands) if hands else players * (hand or 0)
        face_down = MAX_ROW if players == MIN_SEATS and in_hands + face_up != _DEALT else 0
    row = checks.whole(face_down, "the number of face-down cards", 0, MAX_HAND)
    hands = hands or [(_DEALT - face_up - row) // players] * players
    if sum(hands) + face_up + row != _DEALT or min(hands) < 1:
        raise CluedoError(
            f"hands of {', '.join(map(str, hands))} with {face_up} face up and {row} face down "
            f"do not make {_DEALT} cards; list the cards that lie face up, or give the hand sizes"
        )
    return hands, row


@dataclass
class Case:
    rules: Rules
    players: list[str]
    sizes: list[int]
    face_down: int
    face_up: list[int]
    me: int | None

    def __post_init__(self) -> None:
        self.facts: list[Fact] = []
        self._require_distinct(self.face_up, "the face-up cards")

    def _require_distinct(self, cards: Sequence[int], what: str) -> None:
        for card in cards:
            if cards.count(card) > 1:
                raise CluedoError(f"{self.rules.cards[card]} is twice in {what}; list each card once")

    def hand(self, where: str, cards: list[int]) -> None:
        if self.me is None:
            if cards:
                raise CluedoError("a hand is given but not whose it is; name that player as 'me'")
            return
        self._require_distinct(cards, "the hand")
        if len(cards) != self.sizes[self.me]:
            raise CluedoError(
                f"the hand has {len(cards)} cards but {self.players[self.me]} holds {self.sizes[self.me]}; "
                "list the whole hand, or give the hand sizes"
            )
        self.has(where, self.me, cards)

    def has(self, where: str, holder: int, cards: Sequence[int]) -> None:
        self.facts.append(Fact(where, "has", holder, tuple(cards)))

    def lacks(self, where: str, holder: int, cards: Sequence[int]) -> None:
        self.facts.append(Fact(where, "lacks", holder, tuple(cards)))

    def peek(self, where: str, cards: Sequence[int]) -> None:
        if not self.face_down:
            raise CluedoError("there is a peek but no card lies face down; give the number of face-down cards")
        self.has(where, FACE_DOWN, cards)

    def suggestion(self, where: str, by: int, cards: Sequence[int], refuter: int | None, shown: int | None) -> None:
        named = self.rules.card_set.one_of_each(cards, "a suggestion")
        if refuter == by:
            raise CluedoError(f"{self.players[by]} cannot answer their own suggestion; name who showed a card")
        if shown is not None and (refuter is None or shown not in named):
            raise CluedoError(
                f"{self.rules.cards[shown]} cannot have been shown; it must be a named card, shown by a player"
            )
        for step in range(1, len(self.players)):
            if (seat := (by + step) % len(self.players)) == refuter:
                self.facts.append(
                    Fact(where, "clause", seat, named) if shown is None else Fact(where, "has", seat, (shown,))
                )
                return
            self.lacks(where, seat, named)

    def accusation(self, where: str, cards: Sequence[int], right: bool) -> None:
        named = self.rules.card_set.one_of_each(cards, "an accusation")
        self.facts.append(Fact(where, "has" if right else "clause", ENVELOPE, named))
