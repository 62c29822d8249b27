import json
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from cluedo_agents.bench import peers, rates, suite
from cluedo_agents.bench.suite import Rate


def test_bench_reports_ratios_to_a_peer_of_the_same_run(cluedo):
    assert "gin_rummy" in cluedo("bench", "--games", 8, "--seconds", 0.05, "--json", "bench.json").out
    result = json.loads(Path("bench.json").read_text())
    rows = {row["name"]: row for row in result["rates"]}
    assert list(rows)[:3] == ["hanabi", "gin_rummy", "CartPole"]
    assert all(row["ratio"] > 0 for row in result["rates"][3:])
    ours = rows["batched, with beliefs"]
    assert ours["ratio"] == pytest.approx(ours["per_second"] / rows["hanabi"]["per_second"])
    assert {"name", "per_second", "ratio", "ratio_to", "at_least"} <= ours.keys()
    assert all(row["value"] > 0 and "at_most" in row for row in result["costs"])


def test_threads_are_compared_by_the_clock_and_all_else_by_processor_time():
    rounds = {"one": [Rate(100, 50), Rate(110, 40), Rate(90, 60)], "two": [Rate(90, 90), Rate(80, 80), Rate(99, 90)]}
    by_clock = suite.summarise("two", suite.Row(None, "one", by_clock=True), rounds)
    assert (by_clock["per_second"], by_clock["ratio"], by_clock["ratio_range"]) == (90, 1.8, [1.5, 2.0])
    assert suite.summarise("two", suite.Row(None, "one"), rounds)["ratio"] == 0.9


def test_a_step_that_only_begins_a_game_is_not_counted():
    step = rates.vector(50, max_episode_steps=1)
    assert step() + step() == 50


def test_random_actions_are_legal_and_equally_likely():
    masks = np.tile([[False, True, False, True, True], [True, False, False, False, False]], (3000, 1))
    actions = rates.random_legal(masks, np.random.default_rng(0))
    assert set(actions[1::2]) == {0}
    assert Counter(actions[::2]) == pytest.approx({1: 1000, 3: 1000, 4: 1000}, abs=80)


def test_a_peer_that_is_missing_or_broken_is_skipped(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    assert peers.open_spiel("hanabi", {}) is None
    broken = {"absent": ("no_such_peer", None), "old": ("json", lambda count: {}["hanabi"])}
    monkeypatch.setattr(peers, "BATCHED", broken)
    workloads, notes = peers.batched(4)
    assert not workloads
    assert "pip install no_such_peer" in notes[0]
    assert "'hanabi'" in notes[1]


@pytest.mark.parametrize("name", peers.BATCHED)
def test_an_installed_batched_peer_steps(name):
    package, make = peers.BATCHED[name]
    pytest.importorskip(package)
    step = make(4)
    assert sum(step() for _ in range(40)) == 160
