"""What seats and cards are called where there is little room."""

from collections import Counter
from collections.abc import Sequence

from cluedo_env.game.game import View
from cluedo_env.variant.names import display_name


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
