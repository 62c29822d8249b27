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
    """Where every card lies. Give one to `Game` or to `reset` to fix a game's cards.

    Cards are given by id, such as `"lead_pipe"`, or by any of their names. Two deals are equal if each place has the
    same cards; order matters only in the face-down row.

    Attributes:
        envelope: The suspect, the weapon and the room that the players try to find.
        hands: One list of cards for each seat. `Rules.hand_sizes` gives their lengths.
        face_up: The cards left over after dealing, which everybody sees.
        face_down: The face-down row of a two-player game, by position.
    """

    envelope: list[str]
    hands: list[list[str]]
    face_up: list[str] = field(default_factory=list)
    face_down: list[str] = field(default_factory=list)

    def _contents(self) -> tuple[object, ...]:
        piles = [frozenset(pile) for pile in (self.envelope, *self.hands, self.face_up)]
        return *piles, tuple(self.face_down)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Deal) and self._contents() == other._contents()

    def __hash__(self) -> int:
        return hash(self._contents())


def read_deal(rules: Rules, deal: Record) -> Deal:
    """Turn a DEAL record into a `Deal`."""

    def ids(mask: int) -> list[str]:
        return [rules.cards[card] for card in members(mask)]

    cards = deal["cards"]
    every_card = (1 << len(rules.cards)) - 1
    return Deal(
        envelope=ids(cards[ENVELOPE]),
        hands=[ids(cards[seat]) for seat in range(rules.players)],
        face_up=ids(every_card - cards.sum()),
        face_down=[rules.cards[card] for card in deal["row"][: rules.row_length]],
    )


def _first_seat_of(rules: Rules, deal: Deal) -> int | None:
    """Infer the first seat from which hands are the longer ones. Returns None where all hands are equal."""
    hands = checks.items(deal.hands, "the deal's hands", rules.players, rules.players)
    if len(set(rules.hand_sizes())) == 1:
        return None
    sizes = [len(hand) if isinstance(hand, list | tuple | np.ndarray) else 0 for hand in hands]
    return next((first for first in range(rules.players) if rules.hand_sizes(first) == sizes), 0)


def _write_deal(rules: Rules, deal: Deal, first: int, target: Record) -> None:
    """Check a user's `Deal`, and write it into a DEAL record."""

    def numbers(names: object, what: str, size: int) -> list[int]:
        return [rules.card_set.card_number(name) for name in checks.items(names, what, size, size)]

    sizes = rules.hand_sizes(first)
    why = f" (the longer hands go from the first seat, {first}, on)" if len(set(sizes)) > 1 else ""
    hands = checks.items(deal.hands, "the deal's hands", rules.players, rules.players)
    piles = {seat: numbers(cards, f"the hand of seat {seat}{why}", sizes[seat]) for seat, cards in enumerate(hands)}
    piles[FACE_DOWN] = numbers(deal.face_down, "face_down", rules.row_length)
    envelope = numbers(deal.envelope, "the envelope", KINDS)
    piles[ENVELOPE] = list(rules.card_set.one_of_each(envelope, "the envelope"))
    left_over = len(rules.cards) - KINDS - rules.row_length - sum(sizes)
    face_up = numbers(deal.face_up, "face_up", left_over)

    dealt = face_up + [card for pile in piles.values() for card in pile]
    for card in dealt:
        if dealt.count(card) > 1:
            raise CluedoError(f"the deal has {rules.cards[card]} twice; each card lies in exactly one place")
    for holder, pile in piles.items():
        target["cards"][holder] = sum(1 << card for card in pile)
    target["row"][: rules.row_length] = piles[FACE_DOWN]


def build_script(
    rules: Rules, deal: Deal | None = None, first: int | None = None, characters: Sequence[str] | None = None
) -> np.ndarray:
    """Make an array of one SCRIPT that fixes the parts of the set-up that are given."""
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
