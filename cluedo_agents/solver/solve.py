"""From a file to its case, and from a case to the clue sheet.

The engine's counting needs every hand's size, and knows no "or" but that of a suggestion's three cards. So the deals
are split into *branches*, one for each way that the sizes and the entries' options can be. No deal is in two.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from operator import add
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cluedo_agents.inference.reading import read_table
from cluedo_agents.players.heuristics.information import question_gains
from cluedo_agents.solver import from_json
from cluedo_agents.solver.case import MAX_BYTES, Case, Entry, Fact, Sizes
from cluedo_agents.solver.log import read
from cluedo_env import CluedoError
from cluedo_env.beliefs.by_hand import ALWAYS_FITS
from cluedo_env.beliefs.counting import CountingLimitError
from cluedo_env.beliefs.given import Counts, Evidence, exact_if_possible
from cluedo_env.files import PathLike, blaming, parse_json, read_text, user_path
from cluedo_env.variant.cards import ENVELOPE, FACE_DOWN, MAX_ROW

FORMAT = 1
MAX_BRANCHES = 5000  # tried in all
_ENVELOPES_LISTED = 10
_OPENS_AS_JSON = re.compile(r"(?:\s|(?://|#).*+|/\*(?s:.*?)\*/)*+\{")


class Branch(NamedTuple):
    sizes: Sizes
    facts: frozenset[Fact]

    def evidence(self, case: Case) -> Evidence:
        evidence = Evidence(case.edition, self.sizes, case.face_down, case.face_up)
        note = {"has": evidence.has, "lacks": evidence.lacks, "clause": evidence.holds_one_of}
        for fact in self.facts:
            note[fact.kind](fact.holder, fact.cards)
        return evidence

    def counts(self, case: Case, with_envelopes: bool = False) -> Counts:
        try:
            return self.evidence(case).count(with_envelopes)
        except CountingLimitError:
            raise CluedoError(
                "so many cards with so few known places are past the limit of exact counting; "
                "add your hand or who passed, or leave out some suggestions whose card you did not see"
            ) from None


Tracker = Callable[[Sequence[Branch]], Iterable[Branch]]
"""Gives back the branches as they are counted, so that it can show progress."""


def _split(branches: Sequence[Branch], options: Sequence[Iterable[Fact]]) -> list[Branch]:
    return [Branch(sizes, facts.union(option)) for sizes, facts in branches for option in options]


def _branches(case: Case, entries: Sequence[Entry], track: Tracker) -> list[Branch]:
    """Those that some deal fits."""

    def fitting(branches: Sequence[Branch]) -> list[Branch]:
        return [branch for branch in track(branches) if branch.counts(case).total]

    certain = frozenset(fact for entry in entries if len(entry.options) == 1 for fact in entry.options[0])
    branches, tried = fitting([Branch(sizes, certain) for sizes in case.sizes]), 0
    for entry in (entry for entry in entries if len(entry.options) > 1):
        if (tried := tried + len(branches) * len(entry.options)) > MAX_BRANCHES:
            raise CluedoError(
                f"{entry.where}: the lines with 'or' or 'somebody' leave more than the limit of {MAX_BRANCHES:,} "
                "cases to count; leave some of those lines out"
            )
        branches = fitting(_split(branches, entry.options))
    return branches


def _contradiction(case: Case, track: Tracker) -> CluedoError:
    # More entries never allow more deals, so the first bad one can be found by halving.
    enough = bisect_left(range(len(case.entries)), True, key=lambda n: not _branches(case, case.entries[:n], track))
    return CluedoError(
        f"{case.entries[enough - 1].where if enough else 'the face-up cards'}: no deal fits this together with "
        "what came before; check it, the earlier entries and the order of the players"
    )


def _names(case: Case, triple: int) -> list[str]:
    shape = case.edition.shape
    return [case.cards[card] for card in np.add(np.unravel_index(triple, shape), np.cumsum((0, *shape[:-1])))]


def _questions(case: Case, me: int, odds: np.ndarray) -> list[dict[str, Any]]:
    """The best question in each room, best first, as the bayesian rates them."""
    facts = [fact for entry in case.entries for fact in entry.options[0]]
    peeks = len({card for fact in facts if fact.holder == FACE_DOWN for card in fact.cards})
    gains = question_gains(case.edition, odds, len(case.players), me, MAX_ROW - peeks).round(9).ravel()
    rooms = len(case.edition.rooms)
    best = gains.reshape(-1, rooms).argmax(axis=0) * rooms + np.arange(rooms)
    ranked = sorted(best, key=lambda triple: -gains[triple])
    return [
        {"cards": _names(case, triple), "bits": gains[triple] / np.log(2)} for triple in ranked if gains[triple] > 0
    ]


def _sheet(case: Case, odds: np.ndarray) -> dict[str, dict[str, float]]:
    holders = dict(zip(case.players, odds, strict=False)) | {"envelope": odds[ENVELOPE]}
    if case.face_up:
        holders["face_up"] = np.isin(range(len(case.cards)), case.face_up)
    if case.face_down:
        holders["face_down"] = odds[FACE_DOWN]
    return {card: {holder: float(row[n]) for holder, row in holders.items()} for n, card in enumerate(case.cards)}


def _read(case: Case, branches: Sequence[Branch], counted: np.ndarray) -> dict[str, Any]:
    """The sheet again, with each deal weighed by how likely it makes the rivals' suggestions."""
    if all(each.asker == case.me for each in case.suggestions):
        return {"read": _sheet(case, counted), "reasons": []}
    evidences = [branch.evidence(case) for branch in branches]
    reading = read_table(case.edition, evidences, case.suggestions, len(case.players), case.me, case.on_board)
    reasons = [
        {
            "card": case.cards[each.card],
            "player": case.players[each.seat],
            "times": each.times,
            "inference": each.inference,
            "words": each.in_words(case.players[each.seat]),
        }
        for each in reading.reasons()
    ]
    return {"read": _sheet(case, reading.marginals), "reasons": reasons}


def solve_case(case: Case, track: Tracker = iter, *, read_rivals: bool = False) -> dict[str, Any]:
    branches = parts = _branches(case, case.entries, track)
    if not branches:
        raise _contradiction(case, track)
    if len(case.cards) > ALWAYS_FITS:  # one count can then be long, and envelopes are counted suspect by suspect anyway
        parts = _split(branches, [[Fact("has", ENVELOPE, (card,))] for card in range(len(case.edition.suspects))])
    counts = (part.counts(case, with_envelopes=True) for part in track(parts))
    # All are added in one order, so that a certain card's count stays equal to the total even where both are rounded.
    total, by_holder, by_envelope = reduce(lambda one, other: Counts(*map(add, one, other)), counts)
    # Above 2**53 the counts are rounded, and a card's could come out a little over the total.
    odds, envelopes = np.minimum(by_holder / total, 1), np.ravel(by_envelope) / total  # type: ignore[arg-type]
    likeliest = np.argsort(-envelopes, kind="stable")[:_ENVELOPES_LISTED]
    return {
        "format": FORMAT,
        "deals": exact_if_possible(total),
        "probabilities": _sheet(case, odds),
        "envelopes": [
            {"cards": _names(case, n), "probability": float(envelopes[n])} for n in likeliest if envelopes[n]
        ],
        "questions": [] if case.me is None else _questions(case, case.me, odds),
        **(_read(case, branches, odds) if read_rivals else {}),
    }


def read_file(path: PathLike) -> Case:
    text, folder = read_text(path, MAX_BYTES), user_path(path).parent
    if _OPENS_AS_JSON.match(text) or Path(path).suffix.lower() == ".json":
        content = parse_json(text, path)
        with blaming(path):
            return from_json.read_case(content, folder)
    with blaming(path):
        return read.read_case(text, folder)
