"""The released game and agents behave as they did. tests/fingerprints.py says what is measured."""

import json

import numpy as np
import pytest

from fingerprints import EXACT, MOSTLY, NEAR_TIES
from support import DATA

RECORDED = json.loads((DATA / "release-0.1" / "fingerprints.json").read_text())
# A correction: through `act`, picks at random had one bit too few, and so never took the later half of the choices.
RECORDED |= json.loads((DATA / "corrections" / "act-fingerprints.json").read_text())


def cases(groups):
    return [(group, name) for group, measures in groups.items() for name in measures]


@pytest.mark.parametrize(("group", "name"), cases(EXACT))
def test_it_is_unchanged(group, name):
    assert EXACT[group][name]() == RECORDED[f"{group}: {name}"]


@pytest.mark.parametrize(("group", "name"), cases(MOSTLY))
def test_it_is_unchanged_but_for_near_ties(group, name):
    same = np.equal(MOSTLY[group][name](), RECORDED[f"{group}: {name}"])
    assert same.mean() >= (0.95 if name in NEAR_TIES else 1)
