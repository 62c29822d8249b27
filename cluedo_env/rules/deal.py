"""`Deal`, and the scripted set-up of a game."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from cluedo_env import checks
from cluedo_env.compiler import Record
from cluedo_env.errors import CluedoError, brief
from cluedo_env.rules import setup
from cluedo_env.rules.state import SCRIPT
from cluedo_env.variant.cards import ALL_CARDS, CARDS, ENVELOPE, FACE_DOWN, SUSPECTS, members
from cluedo_env.variant.names import card_number, one_of_each
from cluedo_env.variant.rules import Rules


@dataclass(eq=False)
class Deal:
    """Where every card lies, as card ids. Order matters only in the face-down row."""

    envelope: list[str]
    hands: list[list[str]]
    face_up: list[str] = field(default_factory=list)
    face_down: list[str] = field(default_factory=list)

    def _contents(self) -> tuple[object, ...]:
        return *map(frozenset, (self.envelope, *self.hands, self.face_up)), tuple(self.face_down)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Deal) and self._contents() == other._contents()

    def __hash__(self) -> int:
        return hash(self._contents())


def deal_sizes(players: int) -> tuple[int, int, int]:
    """How many cards lie in each hand, face up and face down."""
    face_down = setup.row_length.py_func(players)  # type: ignore[attr-defined]
    hand = setup.hand_size.py_func(players, face_down)  # type: ignore[attr-defined]
    return hand, CARDS - 3 - face_down - hand * players, face_down


def read_deal(rules: Rules, deal: Record) -> Deal:
    def ids(mask: int) -> list[str]:
        return [rules.cards[card] for card in members(mask)]

    cards = deal["cards"]
    return Deal(
        envelope=ids(cards[ENVELOPE]),
        hands=[ids(cards[seat]) for seat in range(rules.players)],
        face_up=ids(ALL_CARDS - cards.sum()),
        face_down=[rules.cards[card] for card in deal["row"]] if cards[FACE_DOWN] else [],
    )


def _write_deal(rules: Rules, deal: Deal, target: Record) -> None:
    def numbers(names: object, what: str, size: int) -> list[int]:
        return [card_number(rules.cards, name) for name in checks.items(names, what, size, size)]

    if not isinstance(deal, Deal):
        raise CluedoError(f"deal must be a cluedo_env.Deal, not {brief(deal)}")
    hand, face_up, face_down = deal_sizes(rules.players)
    hands = checks.items(deal.hands, "the deal's hands", rules.players, rules.players)
    piles = {seat: numbers(cards, f"the hand of seat {seat}", hand) for seat, cards in enumerate(hands)}
    piles[FACE_DOWN] = numbers(deal.face_down, "face_down", face_down)
    piles[ENVELOPE] = list(one_of_each(rules.cards, numbers(deal.envelope, "the envelope", 3), "the envelope"))
    dealt = numbers(deal.face_up, "face_up", face_up) + [card for pile in piles.values() for card in pile]
    for card in dealt:
        if dealt.count(card) > 1:
            raise CluedoError(f"the deal has {rules.cards[card]} twice; each card lies in exactly one place")
    for holder, pile in piles.items():
        target["cards"][holder] = sum(1 << card for card in pile)
    target["row"][:face_down] = piles[FACE_DOWN]


def build_script(
    rules: Rules, deal: Deal | None = None, first: int | None = None, characters: Sequence[str] | None = None
) -> np.ndarray:
    """An array of one SCRIPT that fixes whatever is given."""
    array = np.zeros(1, SCRIPT)
    script = array[0]
    if deal is not None:
        script["fixes_deal"] = True
        _write_deal(rules, deal, script["deal"])
    if first is not None:
        script["fixes_first"] = True
        script["first"] = checks.whole(first, "first", 0, rules.players - 1)
    if characters is not None:
        names = checks.items(characters, "characters", rules.players, rules.players)
        pawns = [card_number(rules.cards, name) for name in names]
        if max(pawns) >= SUSPECTS or len(set(pawns)) < len(pawns):
            raise CluedoError(f"characters must be different suspects, not {brief(characters)}")
        script["fixes_characters"] = True
        script["character"][: rules.players] = pawns
    return array
