"""How many cards each player holds, where a file gives all, some or none of the sizes."""

from collections.abc import Sequence
from itertools import product

from cluedo_env import CluedoError, checks
from cluedo_env.variant.cards import MAX_CARDS, MAX_ROW, MIN_SEATS

Sizes = tuple[int, ...]
_UNKNOWN = (None, "?")


def _completions(known: Sequence[int | None], total: int) -> list[Sizes]:
    """The ways to fill in unknown sizes so that all hands are within one card of each other."""
    even = {total // len(known), -(-total // len(known))}
    ways = product(*([size] if size else sorted(even) for size in known))
    return [way for way in ways if sum(way) == total and min(way) > 0 and (all(known) or set(way) <= even)]


def _text(sizes: Sequence[int | None]) -> str:
    return ", ".join(str(size or "?") for size in sizes)


def checked_sizes(sizes: object, players: int) -> list[int | None]:
    return [
        None if size in _UNKNOWN else checks.whole(size, "a hand's size (or ?)", 1, MAX_CARDS)
        for size in checks.items(sizes, "the hand sizes, one for each player,", players, players)
    ]


def row_length(known: Sequence[int | None], dealt: int) -> int:
    """Two players lay a row face down, unless the hands that we know of leave no cards for it."""
    all_in_hands = _completions(known, dealt) if any(known) else not _completions(known, dealt - MAX_ROW)
    return MAX_ROW if len(known) == MIN_SEATS and not all_in_hands else 0


def possible_sizes(known: Sequence[int | None], dealt: int, face_up: int, face_down: int, given: bool) -> list[Sizes]:
    """`dealt` is all the cards outside the envelope. Unless sizes are `given`, face-up cards leave the hands equal."""
    total = dealt - face_up - face_down
    ways = _completions(known, total)
    if not ways or (face_up and not given and total % len(known)):
        raise CluedoError(
            f"hands of {_text(known)} with {face_up} face up and {face_down} face down do not make {dealt} cards"
            f"{'' if all(known) else ' in an even deal'}; check the players, the edition and the cards that lie "
            "face up, or give the size of every hand"
        )
    return ways
