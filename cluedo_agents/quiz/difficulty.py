"""How hard each certain card is to find: by the simplest reasoning that gets there."""

from collections.abc import Iterator
from typing import NamedTuple

from cluedo_agents.language.history import witnessed
from cluedo_env import View

DIFFICULTIES = ("seen", "elimination", "chain", "counting")

Holder = int | str
Fact = tuple[Holder, str]  # a holder and a card


class _Sheet(NamedTuple):
    """A player's clue sheet, with its ticks and crosses."""

    has: set[Fact]
    lacks: set[Fact]


class _Quota(NamedTuple):
    """Between `least` and `most` of these facts are true. Every rule of the game, and every clue, is one."""

    facts: list[Fact]
    least: int
    most: int


def certain_cards(view: View) -> dict[str, Holder]:
    """Each card whose place is the same in every deal that fits, besides the seat's own and those face up."""
    odds = {holder: chances for holder, chances in view.probabilities().items() if holder not in (view.seat, "face_up")}
    dealt, certain = {*view.hand, *view.face_up}, {}
    for number, card in enumerate(view.rules.cards):
        # A zero is exact even where the count of deals is too large for a one to be.
        holders = [holder for holder, chances in odds.items() if chances[number] > 0]
        if len(holders) == 1 and card not in dealt:
            certain[card] = holders[0]
    return certain


def difficulties(view: View) -> dict[str, str]:
    """The difficulty of each of `certain_cards`. What no chain of steps finds is left to counting the deals."""
    rounds = pencil_rounds(view)
    return {
        card: DIFFICULTIES[min(rounds[holder, card], 2) if (holder, card) in rounds else 3]
        for card, holder in certain_cards(view).items()
    }


def pencil_rounds(view: View) -> dict[Fact, int]:
    """The round in which each tick is made, if a round draws all one-step conclusions from the marks before it."""
    sheet, quotas = _observed(view)
    rounds, number = dict.fromkeys(sheet.has, 0), 0
    while True:
        _cross_off(view, sheet)
        ticks, crosses = set(), set()
        for facts, least, most in quotas:
            true = sum(fact in sheet.has for fact in facts)
            unknown = [fact for fact in facts if fact not in sheet.has and fact not in sheet.lacks]
            if true + len(unknown) == least:
                ticks.update(unknown)
            elif true == most:
                crosses.update(unknown)
        if not ticks and not crosses:
            return rounds
        number += 1
        rounds |= dict.fromkeys(ticks, number)
        sheet.has.update(ticks)
        sheet.lacks.update(crosses)


def _holders(view: View) -> list[Holder]:
    return [*range(view.rules.players), "envelope", "face_up", *(["face_down"] if view.rules.row_length else [])]


def _cross_off(view: View, sheet: _Sheet) -> None:
    """That a card with one holder is with no other takes no step."""
    holders = _holders(view)
    sheet.lacks.update((other, card) for holder, card in sheet.has for other in holders if other != holder)


def _observed(view: View) -> tuple[_Sheet, list[_Quota]]:
    cards, sheet = view.rules.cards, _Sheet({(holder, card) for card, holder in view.seen.items()}, set())
    in_sight: dict[Holder, list[str]] = {view.seat: view.hand, "face_up": view.face_up}
    for holder, held in in_sight.items():
        for card in cards:
            (sheet.has if card in held else sheet.lacks).add((holder, card))
    quotas = list(_quotas_of_the_deal(view))
    for event in witnessed(view):
        if event.kind == "suggest":
            sheet.lacks.update((seat, card) for seat in event.passed for card in event.cards)
            if event.result is not None:
                quotas.append(_Quota([(event.result, card) for card in event.cards], 1, 3))
        elif event.kind == "name" and event.result is None:
            sheet.lacks.update((seat, event.cards[0]) for seat in range(view.rules.players))
        elif event.kind == "accuse" and not event.result:
            quotas.append(_Quota([("envelope", card) for card in event.cards], 0, 2))
    return sheet, quotas


def _quotas_of_the_deal(view: View) -> Iterator[_Quota]:
    rules, holders = view.rules, _holders(view)
    for card in rules.cards:
        yield _Quota([(holder, card) for holder in holders], 1, 1)
    for kind in rules.card_set.kinds:
        yield _Quota([("envelope", card) for card in kind], 1, 1)
    sizes: dict[Holder, int] = {**dict(enumerate(view.hand_sizes)), "face_down": rules.row_length}
    for holder, size in sizes.items():
        if size:
            yield _Quota([(holder, card) for card in rules.cards], size, size)
