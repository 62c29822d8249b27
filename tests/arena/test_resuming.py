"""Stored games are reused only for the agents that played them."""

import json
import shutil
import sys
from pathlib import Path

import pandas
import pytest

from arena_agents import Outage
from cluedo_agents.arena import tournament
from cluedo_agents.arena.tables import play_digest
from cluedo_env import Rules
from support import DATA

QUICK = ["--deals", 1, "--max-turns", 8, "--workers", 1]


@pytest.fixture(autouse=True)
def _no_reports(monkeypatch):
    """The figures alone, since drawing is slow."""
    monkeypatch.setattr(
        tournament, "write_reports", lambda to, found: (to / "results.json").write_text(json.dumps(found))
    )


def results(folder):
    return json.loads(Path(folder, "results.json").read_text())


def files(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*.*") if path.name != ".lock"}


def test_the_games_of_other_weights_are_never_reused(cluedo, refused):
    command = ["tournament", "arena_agents:Weighted", "logician", *QUICK, "--players", 2, "--no-isolate"]
    Path("weights.txt").write_text("0")
    cluedo(*command)
    (first,) = Path("tournaments").iterdir()
    stored, digest = files(first), play_digest("arena_agents:Weighted", Rules(2, max_turns=8), 2)
    assert "games" not in cluedo(*command).err
    assert play_digest("arena_agents:Weighted", Rules(2, max_turns=8), 2) == digest
    Path("weights.txt").write_text("-1")
    assert play_digest("arena_agents:Weighted", Rules(2, max_turns=8), 2) != digest
    assert "games 8 of 8" in cluedo(*command).err
    assert "games" not in cluedo(*command).err
    assert sorted(Path("tournaments").iterdir()) == [first, Path(f"{first}-2")]
    assert "differently now" in refused(*command, "--out", first)
    assert files(first) == stored
    assert "note: keeping the games" in cluedo(*command, "--out", first, "--accept-changes").err


def test_nor_are_those_of_edited_code(cluedo, refused, monkeypatch, tmp_path):
    source = Path("edited.py")
    source.write_text("class Agent:\n stateless = True\n def act(self, view):\n  return view.legal_actions()[0]\n")
    monkeypatch.syspath_prepend(tmp_path)
    command = ["tournament", "edited:Agent", "logician", *QUICK, "--out", "t"]
    cluedo(*command)
    source.write_text(source.read_text() + "RARE_BRANCH = True\n")
    assert "the code of edited:Agent has changed" in refused(*command)
    del sys.modules["edited"]


def test_games_without_isolation_are_not_reused_with_it(cluedo, refused):
    command = ["tournament", "gambler", "logician", *QUICK, "--out", "t"]
    cluedo(*command)
    assert "other isolate" in refused(*command, "--time-limit", 5)


@pytest.mark.parametrize("command", [["tournament", "logician", "gambler", "--deals", 4, "--out"], ["report"]])
def test_a_tournament_of_format_1_opens_whole(cluedo, command):
    shutil.copytree(DATA / "format-1" / "tournament", "t")
    before = files("t")
    assert ("an earlier release played" in cluedo(*command, "t").err) == (command != ["report"])
    stored, found = results(DATA / "format-1" / "tournament"), results("t")
    assert found.keys() >= stored.keys()
    for part in ("agents", "matchups", "differences"):
        for old, new in zip(stored[part], found[part], strict=True):
            assert all(new[key] == pytest.approx(value) for key, value in old.items() if "interval" not in key)
    assert all(path.read_bytes() == data for path, data in before.items() if path.name != "results.json")
    assert len(pandas.read_csv("t/games.csv").dropna(subset="winner")) == 64


def test_one_of_format_2_opens_under_other_spellings_and_is_never_mixed_with_todays_play(cluedo, refused):
    shutil.copytree(DATA / "tournament-2", "t")
    command = ["tournament", "Logician", "search-v1:rollouts=2", "--deals", 2, "--workers", 1, "--out", "t"]
    cluedo(*command)
    assert sorted(each["win_rate"] for each in results("t")["matchups"]) == [0.125, 0.625]
    Path("t/chunks/0000000-0002.json").unlink()
    assert "lacks 1 of its games" in refused("report", "t")
    assert "other versions" in refused(*command)


def test_an_unfinished_one_whose_agents_keep_their_versions_is_not_mixed_either(cluedo, refused):
    plan = Path(shutil.copytree(DATA / "format-1" / "tournament", "t"), "plan.json")
    plan.write_text(json.dumps(json.loads(plan.read_text()) | {"deals": 5}))
    command = ["tournament", "logician", "gambler-v1", "--deals", 5, "--workers", 1, "--out", "t"]
    assert "differently now" in refused(*command)
    assert "games 80 of 80" in cluedo(*command, "--accept-changes").err


def test_one_of_format_3_opens_whole(cluedo):
    shutil.copytree(DATA / "tournament-3", "t")
    cluedo("report", "t")
    stored, found = results(DATA / "tournament-3"), results("t")
    for old, new in zip(stored["agents"], found["agents"], strict=True):
        assert all(new[key] == pytest.approx(value, abs=1e-3) for key, value in old.items() if "interval" not in key)
    assert (found["forfeits"], found["draws"]) == (stored["forfeits"], stored["draws"])
    assert pandas.read_csv("t/games.csv").equals(pandas.read_csv(DATA / "tournament-3" / "games.csv"))


def test_stop_run_keeps_the_finished_games_and_forfeits_nothing(cluedo):
    command = ["tournament", "arena_agents:Outage", "logician", *QUICK, "--out"]
    Outage.decisions = 0
    Path("down").touch()
    assert "error: the service is down" in cluedo(*command, "stopped", code=2).err
    saved = {path: path.read_bytes() for path in Path("stopped/chunks").iterdir()}
    Path("down").unlink()
    cluedo(*command, "stopped")
    cluedo(*command, "whole")
    assert saved
    assert saved == {path: path.read_bytes() for path in saved}
    assert results("stopped") == results("whole")
    assert results("whole")["forfeits"] == []


def test_a_tournament_leaves_torchs_threads_as_they_were(cluedo):
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        cluedo("tournament", "gambler", "logician", *QUICK)
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(before)


@pytest.mark.parametrize("flags", [["--preset", "tiny"], ["--preset", "large"], ["--board", "classic-1949"]])
def test_the_arena_follows_the_variant(cluedo, flags):
    cluedo("tournament", "logician", "random", *flags, "--deals", 4, "--out", "t")
    cluedo("evaluate", "logician", "--against", "random", *flags, "--deals", 4, "--json", "e.json")
    found, match = results("t"), json.loads(Path("e.json").read_text())
    assert found["matchups"][0]["win_rate"] == match["win_rate"]
    assert (found["last_player"] > 0) == (match["last_player"] > 0) == ("tiny" in flags)
    for agent in found["agents"]:
        assert (agent["summons"] is None, agent["drags"]) == ("--preset" in flags, None)
        assert (agent["turns_to_win"] is None) == (agent["win_rate"] == 0)
