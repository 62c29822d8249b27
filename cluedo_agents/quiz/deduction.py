"""What can be deduced from a view, how hard each card is to find, and how the built-in agents answer."""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from cluedo_agents.language.prompts import holder_name
from cluedo_env import View
from cluedo_env.render.story import happenings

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
    for event in happenings(view):
        named = [cards[card] for card in event.cards]
        sheet.lacks.update((seat, card) for seat in event.passed for card in named)
        quotas += [_Quota([(seat, card) for card in named], 1, 3) for seat in event.answered]
        if event.kind == "name" and event.other is None:
            sheet.lacks.update((seat, named[0]) for seat in range(view.rules.players))
        elif event.kind == "accuse" and not event.result:
            quotas.append(_Quota([("envelope", card) for card in named], 0, 2))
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


def envelope_odds(view: View) -> dict[str, float]:
    return dict(zip(view.rules.cards, view.probabilities()["envelope"].tolist(), strict=True))


def _written(certain: Mapping[str, Holder], odds: Mapping[str, float]) -> str:
    """Our own agents' answers are written out as replies, and graded as a model's are."""
    places = {card: holder_name(holder) for card, holder in certain.items()}
    return json.dumps(
        {"certain": places, "odds": {card: odds[card] for card in odds if odds[card]}}, ensure_ascii=False
    )


def _even_odds(view: View, candidates: set[str]) -> dict[str, float]:
    kinds = [[card for card in kind if card in candidates] for kind in view.rules.card_set.kinds]
    return {card: 1 / len(kind) for kind in kinds for card in kind}


def take_notes(view: View) -> str:
    """The cards seen, and the last unseen card of a kind. All unseen cards are equally likely."""
    odds = _even_odds(view, set(view.rules.cards) - {*view.hand, *view.face_up, *view.seen})
    return _written(view.seen | {card: "envelope" for card, chance in odds.items() if chance == 1}, odds)


def use_logic(view: View) -> str:
    """Every certain conclusion. All cards that can be in the envelope are equally likely."""
    candidates = {card for card, chance in envelope_odds(view).items() if chance}
    return _written(certain_cards(view), _even_odds(view, candidates))


def count_deals(view: View) -> str:
    """The exact answer."""
    return _written(certain_cards(view), envelope_odds(view))


def state_guess(network: Any, view: View) -> str:
    """A network's own guess at the envelope, with the certain cards that its observation shows it."""
    guess = dict(zip(view.rules.cards, network.envelope_guess(view).tolist(), strict=True))
    return _written(certain_cards(view) if network.beliefs else view.seen, guess)


DEDUCERS: dict[str, Callable[[View], str]] = {
    "notetaker": take_notes,
    "logician": use_logic,
    "bayesian": count_deals,
    "gambler": count_deals,
}
YARDSTICKS = ("notetaker", "logician")
