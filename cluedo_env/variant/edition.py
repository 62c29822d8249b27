"""`Edition`, the cards of a game: recognising their typed names, reading one, and putting it on a board."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from cluedo_env import checks
from cluedo_env.errors import CluedoError, brief, unknown
from cluedo_env.variant import data_files
from cluedo_env.variant.board import BOARDS, RESERVED_NAMES, Board, Square, load_board
from cluedo_env.variant.cards import MAX_CARDS, MAX_OF_KIND, card_set_array
from cluedo_env.variant.names import common_names, is_part_of_word, is_title, spelling

KIND_NAMES = ("suspects", "weapons", "rooms")
EDITIONS = (*BOARDS, "orchid-2016", "master-detective")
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
_WORD = re.compile(r"[^\s,;/|&+]+")
_FILLERS = ("", "and", "with", "in", "the", "a", "ja")


@dataclass(frozen=True)
class Edition:
    """The cards of a game, by id. They are numbered in this order: suspects, weapons, rooms."""

    name: str = field(compare=False)
    suspects: tuple[str, ...]
    weapons: tuple[str, ...]
    rooms: tuple[str, ...]
    other_names: tuple[tuple[str, str], ...] = ()  # pairs of a card's id and another name for it

    def __post_init__(self) -> None:
        _checked_shape(self.shape)
        owners: dict[str, int] = {}
        for card, name in self._given_names():
            owner = owners.setdefault(spelling(name, self._needs_title(name)), card)
            if owner != card:
                raise CluedoError(
                    f"the name {brief(name)} of one card is taken by another, {self.cards[owner]}; rename one of them"
                )

    def __reduce__(self) -> tuple[Any, ...]:
        return Edition, (self.name, *self.kinds, self.other_names)  # without the cached spellings

    def _needs_title(self, name: str) -> bool:
        """Return True for Mr Smith beside Mrs Smith, but not beside a plain Smith, who could be either."""
        return spelling(name) in self._shared_surnames

    @cached_property
    def _shared_surnames(self) -> set[str]:
        titled = [spelling(card) for card in self.cards if spelling(card) != spelling(card, with_title=True)]
        plain = {spelling(card, with_title=True) for card in self.cards}
        return {name for name in titled if titled.count(name) > 1} - plain

    def _given_names(self) -> list[tuple[int, str]]:
        """List each card's number with its id, and then with each of its other names."""
        return [*enumerate(self.cards), *((self.cards.index(card), name) for card, name in self.other_names)]

    @property
    def kinds(self) -> tuple[tuple[str, ...], ...]:
        """The suspects, the weapons and the rooms."""
        return self.suspects, self.weapons, self.rooms

    @property
    def shape(self) -> tuple[int, int, int]:
        """The numbers of suspects, weapons and rooms."""
        return len(self.suspects), len(self.weapons), len(self.rooms)

    @cached_property
    def cards(self) -> tuple[str, ...]:
        """Every card's id, by its number."""
        return self.suspects + self.weapons + self.rooms

    @property
    def array(self) -> np.ndarray:
        """An array of one CARD_SET, for the kernels."""
        return card_set_array(*self.shape)

    @cached_property
    def _spellings(self) -> dict[str, int]:
        # The edition's own names come last, so that they win over the common ones.
        common = [(card, name) for card, card_id in enumerate(self.cards) for name in common_names(card_id)]
        return {spelling(name, self._needs_title(name)): card for card, name in common + self._given_names()}

    @cached_property
    def _most_words(self) -> int:
        """An upper bound on the words in a card's name, with its title."""
        return max(4, *(len(name.replace("_", " ").split()) + 1 for _, name in self._given_names()))

    def find(self, name: object) -> int | None:
        """Return the number of the card with this id or name, or None."""
        if not isinstance(name, str):
            return None
        card = self._spellings.get(spelling(name[:100]))
        if card is None:
            card = self._spellings.get(spelling(name[:100], with_title=True))
        return card

    def card_number(self, name: object) -> int:
        """Return the number of a card that is given by number, by id or by any of its names."""
        if isinstance(name, Integral):
            return checks.whole(name, "a card's number", 0, len(self.cards) - 1)
        if (card := self.find(name)) is None:
            raise unknown("card", name, self.cards)
        return card

    def cards_in(self, text: str) -> list[int]:
        """List the cards named in a text, whatever separates them: `Miss Scarlett, lead pipe in the study`."""
        cards = []
        words = _WORD.findall(text)
        while words:
            for length in range(self._most_words, 0, -1):
                if (card := self.find(" ".join(words[:length]))) is not None:
                    cards.append(card)
                    del words[:length]
                    break
            else:
                stray = words.pop(0)
                if spelling(stray) not in _FILLERS:
                    raise unknown("card", words[0] if words and is_title(stray) else stray, self.cards)
        return cards

    def one_of_each(self, cards: Iterable[int], what: str) -> tuple[int, int, int]:
        """Sort three cards into suspect, weapon and room, and refuse them unless there is one of each."""
        ordered = sorted(cards)
        first_weapon = len(self.suspects)
        first_room = len(self.cards) - len(self.rooms)
        if len(ordered) != 3 or not ordered[0] < first_weapon <= ordered[1] < first_room <= ordered[2]:
            given = ", ".join(self.cards[card] for card in ordered[:6]) or "nothing"
            raise CluedoError(f"{what} must be one suspect, one weapon and one room, not {given}")
        return ordered[0], ordered[1], ordered[2]

    def to_json(self) -> dict[str, Any]:
        """Return the content of a file that describes this edition."""

        def entry(card: str) -> str | list[str]:
            others = [name for owner, name in self.other_names if owner == card]
            return [card, *others] if others else card

        kinds = {kind: list(map(entry, cards)) for kind, cards in zip(KIND_NAMES, self.kinds, strict=True)}
        return {"format": 1, "name": self.name, **kinds}


EditionSource = data_files.Source | Sequence[int] | Edition


def _checked_shape(counts: Iterable[object]) -> list[int]:
    shape = [
        checks.whole(count, f"the number of {kind}", 1, MAX_OF_KIND)
        for kind, count in zip(KIND_NAMES, counts, strict=True)
    ]
    if sum(shape) > MAX_CARDS:
        raise CluedoError(f"the edition has {sum(shape)} cards and the limit is {MAX_CARDS}; leave some out")
    return shape


def edition_of(board: Board) -> Edition:
    """Return a board's own cards: its rooms, with the usual suspects and weapons."""
    return Edition(board.name, SUSPECTS[:_USUAL], WEAPONS[:_USUAL], board.rooms)


def has_usual_cards(edition: Edition) -> bool:
    """Return whether an edition has the usual suspects and weapons, so that its board alone describes it."""
    return (edition.suspects, edition.weapons, edition.other_names) == (SUSPECTS[:_USUAL], WEAPONS[:_USUAL], ())


def load_edition(source: EditionSource, board: Board | None = None) -> Edition:
    """Load an edition by name, counts, path or content. One given by counts takes its rooms' names from `board`."""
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
    suspects, weapons, rooms = _checked_shape(counts)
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
    """Turn nothing, one name or several names into a list."""
    if names is None:
        return []
    return list(names) if isinstance(names, list | tuple) else [names]


def _parse_card(card: object) -> tuple[str, list[str]]:
    """Return the id and the other names of a card, which is given as a name, a list of names, or an object."""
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


def _match(cards: range, found: Sequence[int | None]) -> list[int]:
    """Assign each card a position on the board, given the card that was `found` by name at each position.

    A card keeps the position where it was found. The others take the spare positions in order.
    """
    spare = (index for index, card in enumerate(found) if card not in cards or found.index(card) != index)
    return [found.index(card) if card in found else next(spare) for card in cards]


def _starts(starts: Sequence[tuple[str, Square]], edition: Edition) -> tuple[tuple[str, Square], ...]:
    """Give each of the edition's suspects one of a board's starting squares."""
    suspects = range(len(edition.suspects))
    found = [edition.card_number(name) if isinstance(name, int) else edition.find(name) for name, _ in starts]
    built_in = Edition("every suspect", SUSPECTS, WEAPONS[:1], ("hall",))
    fix = f"starts must give one square for each of {', '.join(edition.suspects)}"
    for (name, _), card in zip(starts, found, strict=True):
        # Only a suspect of another edition gives up a square, so that a misspelt name is not taken for one.
        if card not in suspects and built_in.find(name) not in range(len(SUSPECTS)):
            raise CluedoError(f"{fix}, and {brief(name)} is none of them")
    if len(starts) < len(suspects):
        raise CluedoError(f"it has {len(starts)} starting squares, and {fix}; add squares, or use fewer suspects")
    if any(found.count(card) > 1 for card in suspects):
        raise CluedoError(fix)
    return tuple(zip(edition.suspects, (starts[index][1] for index in _match(suspects, found)), strict=True))


def fit_board(board: Board, edition: Edition) -> Board:
    """Return the board with the edition's rooms and suspects, in the order of its cards.

    A room or suspect that both know keeps its place, and the others take the remaining places in order.
    """
    if len(board.rooms) != len(edition.rooms):
        raise CluedoError(
            f"it has {len(board.rooms)} rooms and the edition {edition.name} has {len(edition.rooms)}; "
            "give a board with as many, or play with board none or speed-clue"
        )
    rooms = range(len(edition.cards) - len(edition.rooms), len(edition.cards))
    old_places = [*_match(rooms, [edition.find(room) for room in board.rooms]), board.centre]
    new_place = old_places.index
    return replace(
        board,
        rooms=edition.rooms,
        letters=tuple(board.letters[room] for room in old_places[:-1]),
        doors=tuple((new_place(room), square) for room, square in board.doors),
        connections=tuple((new_place(one), new_place(other), kind) for one, other, kind in board.connections),
        starts=board.starts and _starts(board.starts, edition),
    )
