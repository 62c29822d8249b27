"""Which cards a game was played with: as the file says, or else as the cards that it names tell."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from cluedo_agents.solver.lexicon import fold, is_slip, keywords
from cluedo_env import CluedoError, Rules, checks
from cluedo_env.errors import brief
from cluedo_env.files import beside
from cluedo_env.variant.edition import EDITIONS, KIND_NAMES, Edition, load_edition
from cluedo_env.variant.names import common_names, is_title, spelling

_OWN_CARDS = "list your set's 'suspects:', 'weapons:' and 'rooms:'"


@dataclass(frozen=True)
class Cards:
    """The editions that a file's cards can be from, the likeliest first. It is one, if the file names it."""

    editions: tuple[Edition, ...]
    typed: tuple[str, ...] = ()  # the names of cards that the file lists, in the edition's order

    @cached_property
    def _by_word(self) -> dict[str, set[str]]:
        """The cards that have each word in their name."""
        found = defaultdict(set)
        for card in self.editions[0].cards:
            for word in card.split("_"):
                found[spelling(word)].add(card)
        return dict(found)

    def by_short_name(self, name: str) -> str | None:
        """People list 'Tilda Otter' and go on to write 'Tilda' or 'Otter'. No other card may have that word."""
        card, *others = self._by_word.get(spelling(name), [""])
        words = card.split("_")
        is_name = spelling(name) in (spelling(words[is_title(words[0]) and len(words) > 1]), spelling(words[-1]))
        is_plain = spelling(name).isalpha() and fold(name) not in keywords()
        return card if card in self.editions[0].suspects and is_name and is_plain and not others else None

    def find(self, name: str) -> str | None:
        """The id of a card. A card has the same id in all the built-in editions."""
        whole = (each.cards[card] for each in self.editions if (card := each.find(name)) is not None)
        return next(whole, None) or self.by_short_name(name)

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
        if len(sharing := self._by_word.get(spelling(str(name)), ())) > 1:
            fix = f"it can be {' or '.join(sorted(sharing))}; write the whole name"
        elif self.typed:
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


def listed_cards(listed: object, name: str = "the listed cards") -> Cards:
    given = checks.fields(listed, "the cards", KIND_NAMES)
    kinds = {kind: checks.items(given[kind], kind, 1, 100) for kind in KIND_NAMES}
    edition = load_edition(kinds | {"name": name})
    entries = [entry[0] if isinstance(entry, list) else entry for names in kinds.values() for entry in names]
    typed = (each.strip() if isinstance(each, str) else card for each, card in zip(entries, edition.cards, strict=True))
    return Cards((edition,), tuple(typed))


def edition_cards(source: Any, folder: Path) -> Cards:
    return Cards((load_edition(beside(folder, source)),))


def board_cards(source: Any, folder: Path) -> Cards | None:
    """None for a game without a board, which does not tell what the cards are."""
    rules = Rules(2, board=beside(folder, source))
    return Cards((rules.card_set,)) if rules.floor_plan else None
