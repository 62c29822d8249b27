"""Which cards a game was played with: as the file says, or else as the cards that it names tell."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from cluedo_agents.solver.words import fold, is_slip, keywords
from cluedo_env import CluedoError, Rules, checks
from cluedo_env.errors import brief
from cluedo_env.files import beside
from cluedo_env.variant.edition import EDITIONS, KIND_NAMES, Edition, load_edition
from cluedo_env.variant.names import common_names, spelling

_OWN_CARDS = "list your set's 'suspects:', 'weapons:' and 'rooms:'"


@dataclass(frozen=True)
class Cards:
    """The editions that a file's cards can be from, the likeliest first. It is one, if the file names it."""

    editions: tuple[Edition, ...]
    typed: tuple[str, ...] = ()  # the names of cards that the file lists, in the edition's order

    def find(self, name: str) -> str | None:
        """The id of a card. A card has the same id in all the built-in editions."""
        return next((each.cards[card] for each in self.editions if (card := each.find(name)) is not None), None)

    def recognise(self, named: Sequence[tuple[str, str]]) -> Edition:
        """The first edition that has all these cards, which are pairs of a place in the file and an id."""
        fitting = self.editions
        for index, (where, card) in enumerate(named):
            if not (fitting := tuple(each for each in fitting if card in each.cards)):
                home = next(each for each in self.editions if card in each.cards)
                other_place, other = next(pair for pair in named[:index] if pair[1] not in home.cards)
                raise CluedoError(
                    f"{where}: {card} is a card of {home.name}, which has no {other} ({other_place}); "
                    f"check both, and if both are right, {_OWN_CARDS}"
                )
        return fitting[0]

    def slip_for(self, name: str) -> str | None:
        """The one card that an unknown name is a slip of the finger for. A card of another edition is no slip."""
        ids = {card for edition in self.editions for card in edition.cards}
        near = {card for card in ids for each in (card, *common_names(card)) if is_slip(spelling(name), spelling(each))}
        return near.pop() if len(near) == 1 and not built_in().find(name) else None

    def unknown(self, name: object) -> CluedoError:
        """It never offers another card in place of a real one, which would make the file wrong and readable."""
        if isinstance(name, str) and (meant := self.slip_for(name)):
            return CluedoError(f"unknown card {brief(name.lower())}: did you mean {meant!r}?")
        homes = [each.name for each in built_in().editions if each.find(name) is not None]
        if self.typed:
            fix = "it is not among the cards that are listed; check both spellings"
        elif homes:
            fix = (
                f"{self.editions[0].name} has none, but {homes[0]} has; "
                f"if that is your set, give 'edition: {homes[0]}' in place of the present board or edition"
            )
        else:
            fix = f"check the spelling, or if it is right, {_OWN_CARDS}"
        return CluedoError(f"unknown card {brief(name)}: {fix}")


@cache
def built_in() -> Cards:
    return Cards(tuple(map(load_edition, EDITIONS)))


def _with_surnames(kinds: Mapping[str, Sequence[Any]]) -> dict[str, Any]:
    """People list 'Oberst von Gatow' and go on to write 'Gatow'."""
    words = [spelling(word) for names in kinds.values() for name in names for word in str(name).split()]

    def names(suspect: Any) -> Any:
        *first, surname = suspect.split() if isinstance(suspect, str) and suspect.strip() else [""]
        distinct = surname.isalpha() and words.count(spelling(surname)) == 1 and fold(surname) not in keywords()
        return [suspect, surname] if first and distinct else suspect

    return {**kinds, "suspects": list(map(names, kinds["suspects"]))}


def listed_cards(listed: object) -> Cards:
    given = checks.fields(listed, "the cards", KIND_NAMES)
    kinds = {kind: checks.items(given[kind], kind, 1, 100) for kind in KIND_NAMES}
    edition = load_edition(_with_surnames(kinds) | {"name": "the listed cards"})
    entries = [entry[0] if isinstance(entry, list) else entry for names in kinds.values() for entry in names]
    typed = (each.strip() if isinstance(each, str) else card for each, card in zip(entries, edition.cards, strict=True))
    return Cards((edition,), tuple(typed))


def edition_cards(source: Any, folder: Path) -> Cards:
    return Cards((load_edition(beside(folder, source)),))


def board_cards(source: Any, folder: Path) -> Cards | None:
    """None for a game without a board, which does not tell what the cards are."""
    rules = Rules(2, board=beside(folder, source))
    return Cards((rules.card_set,)) if rules.floor_plan else None
