"""What cards are called, in ids, English and Finnish, and how typed names are recognised."""

import re
import unicodedata

LANGUAGES = ("en", "fi")

_FINNISH = {
    "plum": "Pekka Purppuravalo",
    "white": "Aino Valkopesu",
    "scarlet": "Marjaana Punakulta",
    "green": "Juhani Viherlevä",
    "mustard": "Jaska Keltanokka",
    "peacock": "Regina Päiväperhonen",
    "peach": "Persikka",
    "brunette": "Ruskea",
    "rose": "Ruusu",
    "gray": "Harmaa",
    "orchid": "Orkidea",
    "azure": "Asuuri",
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
    "poison": "Myrkky",
    "horseshoe": "Hevosenkenkä",
    "axe": "Kirves",
    "bat": "Maila",
    "poker": "Hiilihanko",
    "hammer": "Vasara",
    "gazebo": "Huvimaja",
    "drawing_room": "Seurusteluhuone",
    "carriage_house": "Vaunuvaja",
    "trophy_room": "Palkintohuone",
    "studio": "Ateljee",
    "fountain": "Suihkulähde",
    "centre": "Keskusta",
}
_ALSO_CALLED = {
    "scarlet": ("scarlett",),
    "green": ("mayor green",),
    "white": ("chef white",),
    "peacock": ("solicitor peacock",),
    "rose": ("madam rose",),
    "gray": ("grey",),
    "brunette": ("m. brunette",),
    "dagger": ("knife", "veitsi"),
    "wrench": ("spanner",),
    "pistol": ("revolver", "gun", "revolveri"),
    "candlestick": ("candle",),
    "lead_pipe": ("pipe", "lead piping", "lyijyputki"),
    "bat": ("baseball bat",),
    "axe": ("ax",),
    "study": ("office", "toimisto"),
    "games_room": ("game room",),
    "billiard_room": ("billiards room", "billiards", "billiard"),
    "dining_room": ("dining",),
}
_ACCENTS = re.compile("[\u0300-\u036f]")
_TITLE = re.compile(
    r"^(?:the|miss|ms|mrs|mr|prof|professor|col|colonel|rev|reverend|dr|doctor|madame|mme|monsieur|sergeant|sgt)[\s._]+"
)


def display_name(card_id: str, language: str = "en") -> str:
    """Return a card's name as it is shown to people."""
    english = card_id.replace("_", " ").title()
    return _FINNISH.get(card_id, english) if language == "fi" else english


def is_part_of_word(letter: str) -> bool:
    """Return whether a character belongs to a word. Many scripts write vowels as marks, which `isalnum` misses."""
    return letter.isalnum() or unicodedata.category(letter).startswith("M")


def spelling(name: str, with_title: bool = False) -> str:
    """Strip a name of what people vary: case, accents, spaces, punctuation and a title."""
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", name)).casefold().strip()
    return "".join(filter(is_part_of_word, plain if with_title else _TITLE.sub("", plain)))


def common_names(card_id: str) -> tuple[str, ...]:
    """List what else people call a card of the built-in editions."""
    finnish = _FINNISH.get(card_id, card_id)
    return finnish, *finnish.split(), *_ALSO_CALLED.get(card_id, ())


def is_title(word: str) -> bool:
    """Return whether a word is a title, such as Miss or Colonel."""
    return bool(_TITLE.match(word.casefold() + " "))
