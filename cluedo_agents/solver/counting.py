"""Counting the deals that fit a case, on the engine's own counting.

The engine needs every hand's size, and knows no "or" but that of a suggestion's three cards. So the deals are split
into branches, one for each way that the sizes and the entries' options can be. No deal is in two, so counts add.
"""

from bisect import bisect_left
from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import NamedTuple

from cluedo_agents.solver.case import Case, Entry, Fact
from cluedo_agents.solver.sizes import Sizes
from cluedo_env import CluedoError
from cluedo_env.beliefs.given import Counts, Evidence

MAX_BRANCHES = 5000  # tried in all


class _Branch(NamedTuple):
    sizes: Sizes
    facts: frozenset[Fact]


def _count(case: Case, branch: _Branch, with_envelopes: bool = False) -> Counts:
    evidence = Evidence(case.edition, branch.sizes, case.face_down, case.face_up)
    note = {"has": evidence.has, "lacks": evidence.lacks, "clause": evidence.holds_one_of}
    for fact in branch.facts:
        note[fact.kind](fact.holder, fact.cards)
    return evidence.count(with_envelopes)


def _branches(case: Case, entries: Sequence[Entry]) -> list[_Branch]:
    """Those that some deal fits."""
    certain = frozenset(fact for entry in entries if len(entry.options) == 1 for fact in entry.options[0])
    branches = [branch for sizes in case.sizes if _count(case, branch := _Branch(sizes, certain)).total]
    tried = 0
    for entry in (entry for entry in entries if len(entry.options) > 1):
        split = [_Branch(sizes, facts.union(option)) for sizes, facts in branches for option in entry.options]
        if (tried := tried + len(split)) > MAX_BRANCHES:
            raise CluedoError(
                f"{entry.where}: the lines with 'or' or 'somebody' leave more than the limit of {MAX_BRANCHES:,} "
                "cases to count; leave some of those lines out"
            )
        branches = [branch for branch in split if _count(case, branch).total]
    return branches


def count_deals(case: Case) -> Counts:
    branches = _branches(case, case.entries)
    if not branches:
        # More entries never allow more deals, so the first bad one can be found by halving.
        enough = bisect_left(range(len(case.entries)), True, key=lambda n: not _branches(case, case.entries[:n]))
        where = case.entries[enough - 1].where if enough else "the face-up cards"
        raise CluedoError(
            f"{where}: no deal fits this together with what came before; "
            "check it, the earlier entries and the order of the players"
        )
    totals, by_holder, envelopes = zip(*(_count(case, branch, with_envelopes=True) for branch in branches), strict=True)
    # All are added in one order, so that a certain card's count stays equal to the total even where both are rounded.
    return Counts(reduce(add, totals), reduce(add, by_holder), reduce(add, envelopes))
