"""What cards are called, in ids, English and Finnish, and how typed names are recognised."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from numbers import Integral

from cluedo_env import checks
from cluedo_env.errors import CluedoError, unknown
from cluedo_env.variant.cards import CARDS, FIRST_ROOM, FIRST_WEAPON

SUSPECT_IDS = ("plum", "white", "scarlet", "green", "mustard", "peacock")
WEAPON_IDS = ("rope", "dagger", "wrench", "pistol", "candlestick", "lead_pipe")
LANGUAGES = ("en", "fi")

_FINNISH = {
    "plum": "Pekka Purppuravalo",
    "white": "Aino Valkopesu",
    "scarlet": "Marjaana Punakulta",
    "green": "Juhani Viherlevä",
    "mustard": "Jaska Keltanokka",
    "peacock": "Regina Päiväperhonen",
    "rope": "Köysi",
    "dagger": "Tikari",
    "wrench": "Jakoavain",
    "pistol": "Pistooli",
    "candlestick": "Kynttilänjalka",
    "lead_pipe": "Putki",
    "courtyard": "Veranta",
    "games_room": "Pelihuone",
    "study": "Työhuone",
    "dining_room": "Ruokasali",
    "garage": "Autotalli",
    "living_room": "Olohuone",
    "kitchen": "Keittiö",
    "bedroom": "Makuuhuone",
    "bathroom": "Kylpyhuone",
    "ballroom": "Tanssisali",
    "conservatory": "Talvipuutarha",
    "billiard_room": "Biljardihuone",
    "library": "Kirjasto",
    "hall": "Eteishalli",
    "lounge": "Salonki",
    "centre": "Keskusta",
}
_ALSO_CALLED = {
    "scarlet": ("scarlett",),
    "dagger": ("knife", "veitsi"),
    "wrench": ("spanner",),
    "pistol": ("revolver", "gun", "revolveri"),
    "candlestick": ("candle",),
    "lead_pipe": ("pipe", "lead piping", "lyijyputki"),
    "games_room": ("game room",),
    "billiard_room": ("billiards room", "billiards", "billiard"),
    "dining_room": ("dining",),
}
_TITLE = re.compile(r"^(?:the|miss|ms|mrs|mr|prof|professor|col|colonel|rev|reverend|dr)[\s._]+")


def display_name(card_id: str, language: str = "en") -> str:
    english = card_id.replace("_", " ").title()
    return _FINNISH.get(card_id, english) if language == "fi" else english


def spelling(name: str) -> str:
    """A name without what people vary: case, accents, spaces, punctuation and a title."""
    plain = _TITLE.sub("", unicodedata.normalize("NFKD", name).casefold().strip())
    return "".join(letter for letter in plain if letter.isalnum())


@lru_cache(maxsize=32)
def _spellings(ids: tuple[str, ...]) -> dict[str, int]:
    found = {}
    for card, card_id in enumerate(ids):
        finnish = _FINNISH.get(card_id, card_id)
        for name in (finnish, *finnish.split(), *_ALSO_CALLED.get(card_id, ())):
            found[spelling(name)] = card
    return found | {spelling(card_id): card for card, card_id in enumerate(ids)}


def card_number(ids: tuple[str, ...], name: object) -> int:
    """The number of a card that is given by number, id, or English or Finnish name."""
    if isinstance(name, Integral):
        return checks.whole(name, "a card's number", 0, CARDS - 1)
    card = _spellings(ids).get(spelling(name[:100])) if isinstance(name, str) else None
    if card is None:
        raise unknown("card", name, ids)
    return card


def cards_in(ids: tuple[str, ...], text: str) -> list[int]:
    """The cards named in a text, whatever separates them: `Miss Scarlett, lead pipe in the study`."""
    spellings, cards = _spellings(ids), []
    words = re.findall(r"[^\s,;/|&+]+", text)
    while words:
        for length in (4, 3, 2, 1):
            card = spellings.get(spelling(" ".join(words[:length])))
            if card is not None:
                cards.append(card)
                del words[:length]
                break
        else:
            stray = words.pop(0)
            if spelling(stray) not in ("", "and", "with", "in", "the", "a", "ja"):
                raise unknown("card", words[0] if words and _TITLE.match(stray.casefold() + " ") else stray, ids)
    return cards


def one_of_each(ids: Sequence[str], cards: Iterable[int], what: str) -> tuple[int, int, int]:
    """Three cards in any order, as suspect, weapon and room."""
    ordered = sorted(cards)
    if len(ordered) != 3 or not ordered[0] < FIRST_WEAPON <= ordered[1] < FIRST_ROOM <= ordered[2]:
        given = ", ".join(ids[card] for card in ordered[:6]) or "nothing"
        raise CluedoError(f"{what} must be one suspect, one weapon and one room, not {given}")
    return ordered[0], ordered[1], ordered[2]
