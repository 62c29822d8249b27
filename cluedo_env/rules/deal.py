"""`Deal`, and the scripted set-up of a game."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from cluedo_env import checks
from cluedo_env.compiler import Record
from cluedo_env.errors import CluedoError, brief
from cluedo_env.rules.state import SCRIPT
from cluedo_env.variant.cards import ENVELOPE, FACE_DOWN, KINDS, members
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


def read_deal(rules: Rules, deal: Record) -> Deal:
    def ids(mask: int) -> list[str]:
        return [rules.cards[card] for card in members(mask)]

    cards = deal["cards"]
    return Deal(
        envelope=ids(cards[ENVELOPE]),
        hands=[ids(cards[seat]) for seat in range(rules.players)],
        face_up=ids((1 << len(rules.cards)) - 1 - cards.sum()),
        face_down=[rules.cards[card] for card in deal["row"][: rules.row_length]],
    )


def _first_seat_of(rules: Rules, deal: Deal) -> int | None:
    """Where hands are unequal, the longer ones tell who begins."""
    hands = checks.items(deal.hands, "the deal's hands", rules.players, rules.players)
    if len(set(rules.hand_sizes())) == 1:
        return None
    sizes = [len(hand) if isinstance(hand, list | tuple | np.ndarray) else 0 for hand in hands]
    return next((first for first in range(rules.players) if rules.hand_sizes(first) == sizes), 0)


def _write_deal(rules: Rules, deal: Deal, first: int, target: Record) -> None:
    def numbers(names: object, what: str, size: int) -> list[int]:
        return [rules.card_set.card_number(name) for name in checks.items(names, what, size, size)]

    sizes, face_down = rules.hand_sizes(first), rules.row_length
    face_up = len(rules.cards) - KINDS - face_down - sum(sizes)
    why = f" (the longer hands go from the first seat, {first}, on)" * (len(set(sizes)) > 1)
    hands = checks.items(deal.hands, "the deal's hands", rules.players, rules.players)
    piles = {seat: numbers(cards, f"the hand of seat {seat}{why}", sizes[seat]) for seat, cards in enumerate(hands)}
    piles[FACE_DOWN] = numbers(deal.face_down, "face_down", face_down)
    piles[ENVELOPE] = list(rules.card_set.one_of_each(numbers(deal.envelope, "the envelope", KINDS), "the envelope"))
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
    if deal is not None and not isinstance(deal, Deal):
        raise CluedoError(f"deal must be a cluedo_env.Deal, not {brief(deal)}")
    if deal is not None and first is None:
        first = _first_seat_of(rules, deal)
    if first is not None:
        script["fixes_first"] = True
        script["first"] = checks.whole(first, "first", 0, rules.players - 1)
    if deal is not None:
        script["fixes_deal"] = True
        _write_deal(rules, deal, int(script["first"]), script["deal"])
    if characters is not None and rules.floor_plan is None:
        if checks.items(characters, "characters", 0, rules.players):
            raise CluedoError("a game without a board has no pawns; leave characters out")
    elif characters is not None:
        names = checks.items(characters, "characters", rules.players, rules.players)
        pawns = [rules.card_set.card_number(name) for name in names]
        if max(pawns) >= len(rules.card_set.suspects) or len(set(pawns)) < len(pawns):
            raise CluedoError(f"characters must be different suspects, not {brief(characters)}")
        script["fixes_characters"] = True
        script["character"][: rules.players] = pawns
    return array
