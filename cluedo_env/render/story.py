"""A seat's events as data and in words, and what seats and cards are called in them."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from cluedo_env.encodings.events import EVENT_FIELDS, EVENT_KINDS
from cluedo_env.game.game import View
from cluedo_env.variant.names import display_name

_SENTENCES = {
    "roll": "rolls {result}.",
    "stay": "stays in {place}.",
    "pass": "ends the turn.",
    "declare": "decides to accuse.",
    "walk": "walks to square {place}{draw}.",
    "enter": "enters {place}.",
    "suggest": "suggests {cards}. {passes}{other} can answer.",
    "suggest alone": "suggests {cards}. Nobody can answer.",
    "show": "shows {cards} to {other}.{then}",
    "show unseen": "shows a card to {other}.{then}",
    "peek": "looks at face-down card {place}: {cards}.",
    "peek unseen": "looks at face-down card {place}.",
    "ask": "asks {other} for a card.",
    "name": "names {cards}; {other} shows it to all.",
    "name alone": "names {cards}; nobody holds it.",
    "send": "sends {first} to {place}.",
    "accuse rightly": "accuses {cards}: right, and wins.",
    "accuse wrongly": "accuses {cards}: wrong, and is out.",
}
_DRAWS = ("roll again", "go to any room", "ask a rival for a card", "name a card", "send a pawn to a room")  # by effect


class Happening(NamedTuple):
    """A row of `View.events()`, with seats by their own numbers and None for what does not apply."""

    kind: str
    seat: int
    other: int | None
    cards: tuple[int, ...]
    place: int | None
    result: int | None
    passed: tuple[int, ...]
    """The seats that could not answer a suggestion."""
    answered: tuple[int, ...] = ()
    """And those that could. Under `answers="all"` both grow until the last rival has been asked."""
    passed_next: tuple[int, ...] = ()
    """The seats that were asked right after this event and could not answer: after a suggestion, or an answer to it."""


def happenings(view: View) -> list[Happening]:
    players, found = view.rules.players, []
    for row in view.events().tolist():
        cells = {field: value for field, value in zip(EVENT_FIELDS, row, strict=True) if value >= 0}
        kind, seat = EVENT_KINDS[cells["kind"]], (view.seat + cells["seat"]) % players
        other = (view.seat + cells["other"]) % players if "other" in cells else None
        cards = tuple(cells[field] for field in ("suspect", "weapon", "room", "card") if field in cells)
        found.append(Happening(kind, seat, other, cards, cells.get("place"), cells.get("result"), ()))
    for index, event in enumerate(found):
        if event.kind == "suggest":
            _add_answers(view, found, index)
    return found


def _add_answers(view: View, found: list[Happening], index: int) -> None:
    """Who could not answer a suggestion is told by who showed a card after it."""
    asker, players, end = found[index].seat, view.rules.players, index + 1
    while end < len(found) and found[end].kind == "show":
        end += 1
    answered = [event.seat for event in found[index + 1 : end]]
    stops = [*answered, asker] if view.rules.answers == "all" or not answered else answered
    if end == len(found) and view.phase == "show" and view.to_move is not None:
        stops = answered = [*answered, view.to_move]
    passed: tuple[int, ...] = ()
    for at, stop in enumerate(stops, index):
        last = found[at].seat
        between = tuple((last + step) % players for step in range(1, (stop - last - 1) % players + 1))
        found[at], passed = found[at]._replace(passed_next=between), passed + between
    found[index] = found[index]._replace(passed=passed, answered=tuple(answered))


def short_name(card: str, language: str = "en") -> str:
    """A suspect's first name in Finnish. Any other name is short as it is."""
    name = display_name(card, language)
    return name if name == display_name(card) else name.split()[0]


def seat_names(view: View, language: str = "en", *, short: bool = False) -> list[str]:
    """Seats go by their pawns, and by their numbers in a game without a board."""
    if not view.characters:
        return [f"{'Pelaaja' if language == 'fi' else 'Seat'} {seat}" for seat in range(view.rules.players)]
    return [(short_name if short else display_name)(pawn, language) for pawn in view.characters]


def initials(names: Sequence[str], length: int = 2) -> list[str]:
    """A few letters for each name, all different."""
    letters = ["".join(word[0] for word in name.split())[:length] if " " in name else name[:length] for name in names]
    repeats = Counter(letters)
    return [each if repeats[each] == 1 else f"{each[0]}{number}" for number, each in enumerate(letters, 1)]


def listed(names: Sequence[str], conjunction: str = "and") -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _form(event: Happening, centre: int) -> str:
    if event.kind == "move" and event.place is not None:
        return "walk" if event.place > centre else "enter"
    if event.kind == "accuse":
        return "accuse rightly" if event.result else "accuse wrongly"
    if event.kind in ("suggest", "name") and event.other is None:
        return f"{event.kind} alone"
    return f"{event.kind} unseen" if event.kind in ("show", "peek") and not event.cards else event.kind


def story(view: View, language: str = "en") -> list[str]:
    """An English sentence for each event, with the cards' names in `language`."""
    rules, seats, lines = view.rules, seat_names(view, language), []
    places = [display_name(place, language) for place in rules.floor_plan.place_names] if rules.floor_plan else []
    for event in happenings(view):
        cards = [display_name(rules.cards[card], language) for card in event.cards]
        passed = listed([seats[seat] for seat in event.passed_next])
        drawn = _DRAWS[event.result] if event.kind == "move" and event.result is not None else ""
        deed = _SENTENCES[_form(event, len(rules.card_set.rooms))].format(
            other=None if event.other is None else seats[event.other],
            cards=", ".join(cards),
            first=cards[0] if cards else None,
            place=event.place if event.place is None or event.kind == "peek" else places[event.place],
            result=event.result,
            passes=passed and f"{passed} cannot answer; ",
            then=passed and f" {passed} cannot answer.",
            draw=drawn and f" and draws a bonus card: {drawn}",
        )
        lines.append(f"{seats[event.seat]} {deed}")
    return lines
