"""`Edition`: the cards of a game, and how their typed names are recognised."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from cluedo_env import checks
from cluedo_env.errors import CluedoError, brief, unknown
from cluedo_env.variant.cards import MAX_CARDS, MAX_OF_KIND, card_set_array
from cluedo_env.variant.names import common_names, is_title, spelling

KIND_NAMES = ("suspects", "weapons", "rooms")
_WORD = re.compile(r"[^\s,;/|&+]+")
_FILLERS = ("", "and", "with", "in", "the", "a", "ja")


@dataclass(frozen=True)
class Edition:
    name: str = field(compare=False)
    suspects: tuple[str, ...]
    weapons: tuple[str, ...]
    rooms: tuple[str, ...]
    other_names: tuple[tuple[str, str], ...] = ()  # pairs of a card's id and another name for it

    def __post_init__(self) -> None:
        check_shape(self.shape)
        owners: dict[str, int] = {}
        for card, name in self._given_names():
            if (owner := owners.setdefault(spelling(name, self._needs_title(name)), card)) != card:
                raise CluedoError(
                    f"the name {brief(name)} of one card is taken by another, {self.cards[owner]}; rename one of them"
                )

    def __reduce__(self) -> tuple[Any, ...]:
        return Edition, (self.name, *self.kinds, self.other_names)  # without the cached spellings

    def _needs_title(self, name: str) -> bool:
        """True for Mr Smith beside Mrs Smith, but not beside a plain Smith, who could be either."""
        return spelling(name) in self._shared_surnames

    @cached_property
    def _shared_surnames(self) -> set[str]:
        titled = [spelling(card) for card in self.cards if spelling(card) != spelling(card, with_title=True)]
        plain = {spelling(card, with_title=True) for card in self.cards}
        return {name for name in titled if titled.count(name) > 1} - plain

    def _given_names(self) -> list[tuple[int, str]]:
        return [*enumerate(self.cards), *((self.cards.index(card), name) for card, name in self.other_names)]

    @property
    def kinds(self) -> tuple[tuple[str, ...], ...]:
        return self.suspects, self.weapons, self.rooms

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.suspects), len(self.weapons), len(self.rooms)

    @cached_property
    def cards(self) -> tuple[str, ...]:
        return self.suspects + self.weapons + self.rooms

    @property
    def array(self) -> np.ndarray:
        return card_set_array(*self.shape)

    @cached_property
    def _spellings(self) -> dict[str, int]:
        # The edition's own names come last, so that they win over the common ones.
        common = [(card, name) for card, card_id in enumerate(self.cards) for name in common_names(card_id)]
        return {spelling(name, self._needs_title(name)): card for card, name in common + self._given_names()}

    @cached_property
    def _most_words(self) -> int:
        """In a card's name, with its title."""
        return max(4, *(len(name.replace("_", " ").split()) + 1 for _, name in self._given_names()))

    def find(self, name: object) -> int | None:
        """The number of the card with this id or name, if there is one."""
        if not isinstance(name, str):
            return None
        return self._spellings.get(spelling(name[:100]), self._spellings.get(spelling(name[:100], with_title=True)))

    def card_number(self, name: object) -> int:
        """The number of a card that is given by number, by id or by any of its names."""
        if isinstance(name, Integral):
            return checks.whole(name, "a card's number", 0, len(self.cards) - 1)
        if (card := self.find(name)) is None:
            raise unknown("card", name, self.cards)
        return card

    def cards_in(self, text: str) -> list[int]:
        """The cards named in a text, whatever separates them: `Miss Scarlett, lead pipe in the study`."""
        cards, words = [], _WORD.findall(text)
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
        """Three cards in any order, as suspect, weapon and room."""
        ordered, first_weapon, first_room = sorted(cards), len(self.suspects), len(self.cards) - len(self.rooms)
        if len(ordered) != 3 or not ordered[0] < first_weapon <= ordered[1] < first_room <= ordered[2]:
            given = ", ".join(self.cards[card] for card in ordered[:6]) or "nothing"
            raise CluedoError(f"{what} must be one suspect, one weapon and one room, not {given}")
        return ordered[0], ordered[1], ordered[2]

    def to_json(self) -> dict[str, Any]:
        def entry(card: str) -> str | list[str]:
            others = [name for owner, name in self.other_names if owner == card]
            return [card, *others] if others else card

        kinds = {kind: list(map(entry, cards)) for kind, cards in zip(KIND_NAMES, self.kinds, strict=True)}
        return {"format": 1, "name": self.name, **kinds}


def check_shape(counts: Iterable[object]) -> list[int]:
    shape = [
        checks.whole(count, f"the number of {kind}", 1, MAX_OF_KIND)
        for kind, count in zip(KIND_NAMES, counts, strict=True)
    ]
    if sum(shape) > MAX_CARDS:
        raise CluedoError(f"the edition has {sum(shape)} cards and the limit is {MAX_CARDS}; leave some out")
    return shape
