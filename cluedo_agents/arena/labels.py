"""Short labels for agents' long names. A label always keeps a part that tells its name from each other name."""

import difflib
import re
from collections.abc import Sequence

USUAL_LENGTH = 31
"""A label is longer only if nothing shorter tells the names apart."""

_SEPARATORS = "/\\:,;_ -"
_LETTER = f"[^{re.escape(_SEPARATORS)}]"
# A word with the separators before it. A number stays with the word that explains it, as in `seed-3`.
_WORD = re.compile(rf"[{re.escape(_SEPARATORS)}]*{_LETTER}{{1,20}}(?:[-_]\d{_LETTER}{{0,19}})?|.+", re.DOTALL)


def _joined(words: Sequence[str], kept: set[int]) -> str:
    label = ""
    for index, word in enumerate(words):
        if index not in kept:
            label = label.removesuffix("…") + "…"
        elif index and index - 1 not in kept:
            label += word.lstrip(_SEPARATORS)
        else:
            label += word
    return label


def _differences(words: Sequence[str], other: Sequence[str]) -> list[int]:
    """The places of the words that differ from the other name's. Where that has more, they are those around the gap."""
    places: list[int] = []
    for change, start, end, _, _ in difflib.SequenceMatcher(None, words, other, autojunk=False).get_opcodes():
        if change == "insert":
            places += [place for place in (start - 1, start) if 0 <= place < len(words)]
        elif change != "equal":
            places += range(start, end)
    return places


def _shortened(words: Sequence[str], others: Sequence[Sequence[str]]) -> str:
    """Keep a difference from each other name. Then add further differences, the start and the end, while they fit."""
    differences = sorted(filter(None, (_differences(words, other) for other in others)), key=len)
    kept: set[int] = set()
    for places in differences:
        if kept.isdisjoint(places):
            kept.add(places[0])

    def keep_if_it_fits(place: int) -> bool:
        fits = not kept or place in kept or len(_joined(words, kept | {place})) <= USUAL_LENGTH
        if fits:
            kept.add(place)
        return fits

    from_similar_names = [place for places in differences if len(places) <= len(words) / 2 for place in places]
    for place in [*from_similar_names, 0]:
        keep_if_it_fits(place)
    for place in reversed(range(len(words))):
        if not keep_if_it_fits(place):
            break
    return _joined(words, kept)


def short_labels(names: Sequence[str]) -> list[str]:
    """Shorten the long ones among some different names. No two labels are equal."""
    every = [_WORD.findall(name) for name in names]
    labels = [
        name if len(name) <= USUAL_LENGTH else _shortened(words, every)
        for name, words in zip(names, every, strict=True)
    ]
    return [label if labels.count(label) == 1 else name for name, label in zip(names, labels, strict=True)]
