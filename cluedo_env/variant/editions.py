"""Finding an edition: by built-in name, by its counts, in a user's file, or given whole."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cluedo_env import checks
from cluedo_env.errors import CluedoError, brief
from cluedo_env.variant import data_files
from cluedo_env.variant.board import BOARDS, RESERVED_NAMES, Board, load_board
from cluedo_env.variant.cards import MAX_OF_KIND
from cluedo_env.variant.edition import KIND_NAMES, Edition, check_shape
from cluedo_env.variant.names import is_part_of_word, spelling

EDITIONS = (*BOARDS, "orchid-2016", "master-detective")
EditionSource = data_files.Source | Sequence[int] | Edition
MAX_NAMES = 20

# An edition that is given by its counts takes its cards from the start of these lists.
SUSPECTS = (
    *("plum", "white", "scarlet", "green", "mustard", "peacock"),
    *("peach", "brunette", "rose", "gray", "orchid", "azure"),
)
WEAPONS = (
    *("rope", "dagger", "wrench", "pistol", "candlestick", "lead_pipe"),
    *("poison", "horseshoe", "axe", "bat", "poker", "hammer"),
)
_FURTHER_ROOMS = ("ballroom", "conservatory", "library")
_USUAL = 6
_COUNTS = re.compile(r"[(\[\s]*(\d{1,9})\s*[x\u00d7,]\s*(\d{1,9})\s*[x\u00d7,]\s*(\d{1,9})[)\]\s]*", re.IGNORECASE)


def edition_of(board: Board) -> Edition:
    """A board's own cards: its rooms, with the usual suspects and weapons."""
    return Edition(board.name, SUSPECTS[:_USUAL], WEAPONS[:_USUAL], board.rooms)


def has_usual_cards(edition: Edition) -> bool:
    """Whether a board with the edition's rooms has it as its own."""
    return (edition.suspects, edition.weapons, edition.other_names) == (SUSPECTS[:_USUAL], WEAPONS[:_USUAL], ())


def load_edition(source: EditionSource, board: Board | None = None) -> Edition:
    """An edition that is given by its counts takes the names of its rooms from `board`."""
    if isinstance(source, Edition):
        return source
    if isinstance(source, str) and (counts := _COUNTS.fullmatch(source)):
        return _by_counts(list(map(int, counts.groups())), board)
    if isinstance(source, list | tuple | np.ndarray):
        return _by_counts(checks.items(source, "an edition's counts of suspects, weapons and rooms", 3, 3), board)
    if checks.word(source) in map(checks.word, BOARDS):
        return edition_of(load_board(str(source)))
    return data_files.load(source, "edition", EDITIONS, _parse, others=["counts such as 3x3x4"])  # type: ignore[arg-type]


def _by_counts(counts: Sequence[object], board: Board | None) -> Edition:
    suspects, weapons, rooms = check_shape(counts)
    names = board.rooms if board and len(board.rooms) == rooms else load_board(BOARDS[0]).rooms + _FURTHER_ROOMS
    return Edition(f"{suspects}x{weapons}x{rooms}", SUSPECTS[:suspects], WEAPONS[:weapons], names[:rooms])


def _parse(content: object) -> Edition:
    checks.version(content, "the edition")
    edition = checks.fields(content, "the edition", KIND_NAMES, ["format", "name", "note"])
    kinds = [_parse_kind(edition[kind], kind) for kind in KIND_NAMES]
    suspects, weapons, rooms = (tuple(card for card, _ in kind) for kind in kinds)
    other_names = tuple((card, name) for kind in kinds for card, names in kind for name in names)
    name = checks.label(edition.get("name", "custom"), "the edition's name")
    return Edition(name, suspects, weapons, rooms, other_names)


def _parse_kind(cards: object, kind: str) -> list[tuple[str, list[str]]]:
    if isinstance(cards, Mapping):
        cards = [[card, *_listed(names)] for card, names in cards.items()]
    return [_parse_card(card) for card in checks.items(cards, kind, 1, MAX_OF_KIND)]


def _listed(names: Any) -> list[Any]:
    return [] if names is None else list(names) if isinstance(names, list | tuple) else [names]


def _parse_card(card: object) -> tuple[str, list[str]]:
    """The id and other names of a card, which is a name, a list of names, or an object."""
    if isinstance(card, Mapping):
        given = checks.fields(card, "a card", [], ["id", "name", "names", "other_names", "aliases"])
        card = [name for key in ("id", "name", "names", "other_names", "aliases") for name in _listed(given.get(key))]
    names = [
        checks.label(name, "a card's name") for name in checks.items(_listed(card), "a card's names", 1, MAX_NAMES)
    ]
    for name in names:
        if spelling(name) in ("", *RESERVED_NAMES) or not re.match(r"\W*[^\W\d_]", name):
            raise CluedoError(f"a card cannot be called {brief(name)}; give it another name, starting with a letter")
    letters = (each if is_part_of_word(each) else " " for each in unicodedata.normalize("NFC", names[0]).lower())
    return "_".join("".join(letters).split()), names[1:]
