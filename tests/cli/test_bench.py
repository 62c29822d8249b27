import json
import sys
from pathlib import Path

from cluedo_agents.speed import peers


def test_bench_reports_ratios_to_a_peer_of_the_same_run(cluedo):
    assert "gin_rummy" in cluedo("bench", "--games", 8, "--seconds", 0.05, "--json", "bench.json").out
    result = json.loads(Path("bench.json").read_text())
    assert [row["name"] for row in result["rates"][:3]] == ["hanabi", "gin_rummy", "CartPole"]
    assert all(row["ratio"] > 0 for row in result["rates"][3:])
    assert all(row["value"] > 0 for row in result["costs"])


def test_a_peer_that_is_not_installed_is_skipped(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    assert peers.open_spiel("hanabi", {}) is None
