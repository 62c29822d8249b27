"""A seat's events as data and in words, and what seats and cards are called in them."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from cluedo_env.encodings.events import EVENT_FIELDS, EVENT_KINDS
from cluedo_env.game.game import View
from cluedo_env.variant.deck import EFFECTS
from cluedo_env.variant.names import LANGUAGES, display_name

# English, then Finnish. The Finnish is worded so that no name needs a case ending.
_SENTENCES = {
    "roll": ("{who} rolls {result}.", "{who} heittää {result}."),
    "stay": ("{who} stays in {place}.", "{who} jää huoneeseen {place}."),
    "pass": ("{who} ends the turn.", "{who} päättää vuoronsa."),
    "declare": ("{who} decides to accuse.", "{who} päättää syyttää."),
    "walk": ("{who} walks to square {place}{draw}.", "{who} kävelee ruutuun {place}{draw}."),
    "enter": ("{who} enters {place}.", "{who} astuu huoneeseen {place}."),
    "enter centre": ("{who} enters {place}.", "{who} astuu keskustaan."),
    "draw": (" and draws a bonus card: {}", " ja nostaa bonuskortin: {}"),
    "roll_again": ("roll again", "heitä uudelleen"),
    "go_anywhere": ("go to any room", "siirry mihin tahansa huoneeseen"),
    "ask_opponent": ("ask a rival for a card", "pyydä vastustajalta kortti"),
    "name_card": ("name a card", "nimeä kortti"),
    "send_pawn": ("send a pawn to a room", "lähetä nappula huoneeseen"),
    "suggest": (
        "{who} suggests {cards}. {passes}{other} can answer.",
        "{who} epäilee: {cards}. {passes}{other} vastaa.",
    ),
    "one passes": ("{} cannot answer", "{} ei voi vastata"),
    "several pass": ("{} cannot answer", "{} eivät voi vastata"),
    "suggest alone": ("{who} suggests {cards}. Nobody can answer.", "{who} epäilee: {cards}. Kukaan ei voi vastata."),
    "show": ("{who} shows {cards} to {other}.", "{who} näyttää kortin {cards}, ja {other} näkee sen."),
    "show unseen": ("{who} shows a card to {other}.", "{who} näyttää kortin, jonka vain {other} näkee."),
    "peek": ("{who} looks at face-down card {place}: {cards}.", "{who} katsoo piilokortin {place}: {cards}."),
    "peek unseen": ("{who} looks at face-down card {place}.", "{who} katsoo piilokortin {place}."),
    "ask": ("{who} asks {other} for a card.", "{who} pyytää kortin pelaajalta {other}."),
    "name": (
        "{who} names {cards}; {other} shows it to all.",
        "{who} nimeää kortin {cards}; {other} näyttää sen kaikille.",
    ),
    "name alone": ("{who} names {cards}; nobody holds it.", "{who} nimeää kortin {cards}; se ei ole kenelläkään."),
    "send": ("{who} sends {first} to {place}.", "{who} lähettää nappulan {first} huoneeseen {place}."),
    "accuse rightly": ("{who} accuses {cards}: right, and wins.", "{who} syyttää: {cards}. Syytös on oikea."),
    "accuse wrongly": ("{who} accuses {cards}: wrong, and is out.", "{who} syyttää: {cards}. Syytös on väärä."),
    "and": ("and", "ja"),
}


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


class Narrator:
    """Tells the happenings of one game. `language` is that of the names, and `grammar` that of the sentences."""

    def __init__(self, view: View, language: str = "en", grammar: str = "en") -> None:
        board = view.rules.floor_plan
        self._seats = seat_names(view, language)
        self._cards = [display_name(card, language) for card in view.rules.cards]
        self._places = [display_name(place, language) for place in board.place_names] if board else []
        self._centre = len(view.rules.card_set.rooms)
        self._sentences = {key: forms[LANGUAGES.index(grammar)] for key, forms in _SENTENCES.items()}

    def _form(self, event: Happening) -> str:
        if event.kind == "move" and event.place is not None:
            return "walk" if event.place > self._centre else "enter" if event.place < self._centre else "enter centre"
        if event.kind == "accuse":
            return "accuse rightly" if event.result else "accuse wrongly"
        if event.kind in ("suggest", "name") and event.other is None:
            return f"{event.kind} alone"
        return f"{event.kind} unseen" if event.kind in ("show", "peek") and not event.cards else event.kind

    def tell(self, event: Happening) -> str:
        say, cards = self._sentences, [self._cards[card] for card in event.cards]
        passed = listed([self._seats[seat] for seat in event.passed_next], say["and"])
        passes = passed and say["one passes" if len(event.passed_next) == 1 else "several pass"].format(passed)
        effect = EFFECTS[event.result] if event.kind == "move" and event.result is not None else None
        sentence = say[self._form(event)].format(
            who=self._seats[event.seat],
            other=None if event.other is None else self._seats[event.other],
            cards=", ".join(cards),
            first=cards[0] if cards else None,
            place=event.place if event.place is None or event.kind == "peek" else self._places[event.place],
            result=event.result,
            passes=passes and f"{passes}; ",
            draw=say["draw"].format(say[effect]) if effect else "",
        )
        return f"{sentence} {passes}." if passes and event.kind == "show" else sentence


def story(view: View, language: str = "en") -> list[str]:
    """An English sentence for each event, with the cards' names in `language`."""
    return list(map(Narrator(view, language).tell, happenings(view)))
