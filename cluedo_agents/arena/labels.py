"""Short labels for long names, which keep the parts that tell the names apart."""

import re
from collections.abc import Sequence

LONGEST = 31
_PARTS = re.compile(r"[^/\\:,;_\s-]+[/\\:,;_\s-]*|[/\\:,;_\s-]+")
"""A word or a setting, with the separators after it."""


def _joined(parts: Sequence[str], kept: set[int]) -> str:
    pieces = (part if index in kept else "\0" for index, part in enumerate(parts))
    return re.sub(r"[/\\:,;_\s-]*\0+", "…", "".join(pieces))


def _by_worth(parts: Sequence[str], others: Sequence[set[str]]) -> list[int]:
    """First the fewest parts that no other name has together, then the name's start, and then the rest from its end."""
    order: list[int] = []
    alike, backwards = [other for other in others if not other.issuperset(parts)], range(len(parts))[::-1]
    while alike:
        sharing = {index: [other for other in alike if parts[index] in other] for index in backwards}
        order.append(min(sharing, key=lambda index: len(sharing[index])))
        alike = sharing[order[-1]]
    return [*order, 0, *backwards]


def _shortened(parts: Sequence[str], others: Sequence[set[str]]) -> str:
    kept: set[int] = set()
    for index in _by_worth(parts, others):
        if not kept or len(_joined(parts, kept | {index})) <= LONGEST:
            kept.add(index)
    label, half = _joined(parts, kept), LONGEST // 2
    return label if len(label) <= LONGEST else f"{label[:half]}…{label[-half:]}"


def short_labels(names: Sequence[str]) -> list[str]:
    """They can still be equal, so show them with the agent's rank."""
    every = [set(_PARTS.findall(name)) for name in names]
    return [name if len(name) <= LONGEST else _shortened(_PARTS.findall(name), every) for name in names]
