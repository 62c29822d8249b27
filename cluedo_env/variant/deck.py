"""The bonus deck: how many cards there are of each effect."""

from dataclasses import dataclass
from typing import Any

from cluedo_env import checks
from cluedo_env.variant import data_files

EFFECTS = ("roll_again", "go_anywhere", "ask_opponent", "name_card", "send_pawn")
DEFAULT_DECK = "house-deck"
MAX_DECK = 100


@dataclass(frozen=True)
class Deck:
    """A bonus deck. `counts` is in the order of EFFECTS."""

    name: str
    counts: tuple[int, ...]

    def to_json(self) -> dict[str, Any]:
        """Return the content of a file that describes this deck."""
        cards = [{"effect": e, "count": count} for e, count in zip(EFFECTS, self.counts, strict=True) if count]
        return {"format": 1, "name": self.name, "cards": cards}


def load_deck(source: data_files.Source) -> Deck:
    """Load a deck by its built-in name, its path or its content."""
    return data_files.load(source, "deck", [DEFAULT_DECK], _parse)


def _parse(content: object) -> Deck:
    checks.version(content, "the deck")
    deck = checks.fields(content, "the deck", ["cards"], ["format", "name", "note"])
    counts = dict.fromkeys(EFFECTS, 0)
    for entry in checks.items(deck["cards"], "the deck's cards", 1, MAX_DECK):
        card = checks.fields(entry, "a bonus card", ["effect"], ["count", "note"])
        effect = checks.choice(card["effect"], "effect", EFFECTS)
        counts[effect] += checks.whole(card.get("count", 1), f"the count of {effect}", 0, MAX_DECK)
    checks.whole(sum(counts.values()), "the number of cards in the deck", 1, MAX_DECK)
    return Deck(checks.label(deck.get("name", "custom"), "the deck's name"), tuple(counts.values()))
