"""Stored games are used only with --resume, which compares names, versions and settings."""

import json
import shutil
from pathlib import Path

import pandas
import pytest

from arena_agents import Outage, OwnChance
from cluedo_agents.arena import tournament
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


def test_the_same_command_plays_anew_and_says_what_it_could_have_used(cluedo):
    command = ["tournament", "arena_agents:Weighted", "logician", *QUICK, "--players", 2, "--no-isolate"]
    Path("weights.txt").write_text("0")
    assert "note" not in cluedo(*command).err
    (first,) = Path("tournaments").iterdir()
    stored = files(first)
    Path("weights.txt").write_text("99")  # no game has so many actions, so it now forfeits
    assert f"--resume --out {first}" in cluedo(*command).err
    assert files(first) == stored
    assert (results(first)["forfeits"], results(f"{first}-2")["forfeits"][0]["count"]) == ([], 8)
    assert "games" not in cluedo(*command, "--resume").err
    assert sorted(Path("tournaments").iterdir()) == [first, Path(f"{first}-2")]


def test_a_named_folder_is_left_alone_without_resume_or_with_other_settings(cluedo, refused):
    def command(*agents):
        return ["tournament", *(agents or ("gambler", "logician")), *QUICK, "--out", "t"]

    cluedo(*command())
    stored = files("t")
    assert "add --resume" in refused(*command())
    assert "isolate = False" in refused(*command(), "--resume", "--time-limit", 5)
    assert "rules.players = 4" in refused(*command(), "--resume", "--players", 3)
    assert "'gambler-v1'" in refused(*command("gambler-v1", "logician"), "--resume")
    assert files("t") == stored
    assert "games" not in cluedo(*command("Gambler-v2", "logician"), "--resume").err


def test_resuming_plays_nothing_twice_even_for_an_agent_with_chance_of_its_own(cluedo):
    command = ["tournament", "arena_agents:OwnChance", "logician", *QUICK, "--players", 2, "--out", "t"]
    cluedo(*command)
    lost = json.loads((path := min(Path("t/chunks").iterdir())).read_text())
    path.unlink()
    kept = files("t/chunks")
    OwnChance.games = 0
    cluedo(*command, "--resume")
    assert OwnChance.games == len(lost["winners"])
    assert files("t/chunks").items() > kept.items()


@pytest.mark.parametrize(
    "command", [["tournament", "logician", "gambler-v1", "--deals", 4, "--resume", "--out"], ["report"]]
)
def test_a_tournament_of_format_1_opens_whole(cluedo, command):
    shutil.copytree(DATA / "format-1" / "tournament", "t")
    before = files("t")
    cluedo(*command, "t")
    stored, found = results(DATA / "format-1" / "tournament"), results("t")
    assert found.keys() >= stored.keys()
    for part in ("agents", "matchups", "differences"):
        for old, new in zip(stored[part], found[part], strict=True):
            assert all(new[key] == pytest.approx(value) for key, value in old.items() if "interval" not in key)
    assert all(path.read_bytes() == data for path, data in before.items() if path.name != "results.json")
    assert len(pandas.read_csv("t/games.csv").dropna(subset="winner")) == 64


def test_one_of_format_2_opens_and_is_not_resumed_by_newer_agents(cluedo, refused):
    shutil.copytree(DATA / "tournament-2", "t")
    cluedo("report", "t")
    assert sorted(each["win_rate"] for each in results("t")["matchups"]) == [0.125, 0.625]
    Path("t/chunks/0000000-0002.json").unlink()
    assert "lacks 1 of its games; repeat the tournament's command with --resume" in refused("report", "t")
    assert "search-v1" in refused("tournament", "logician", "search:rollouts=2", "--deals", 2, "--out", "t", "--resume")


def test_one_of_format_3_can_be_resumed(cluedo):
    shutil.copytree(DATA / "tournament-3", "t")
    min(Path("t/chunks").iterdir()).unlink()
    flags = ["--preset", "small", "--max-turns", 4, "--deals", 50, "--tables", "mixed", "--no-isolate", "--workers", 1]
    cluedo("tournament", "logician", "notetaker", "support:Cheat", *flags, "--out", "t", "--resume")
    assert results("t")["games"] == results(DATA / "tournament-3")["games"]


@pytest.mark.parametrize("sample", ["tournament-3", "tournament-4"])
def test_one_of_format_3_or_4_opens_whole(cluedo, sample):
    shutil.copytree(DATA / sample, "t")
    cluedo("report", "t")
    stored, found = results(DATA / sample), results("t")
    shift = found["agents"][0]["rating"] - stored["agents"][0]["rating"]  # only differences of ratings mean anything
    for old, new in zip(stored["agents"], found["agents"], strict=True):
        old["rating"] += shift
        assert all(new[key] == pytest.approx(value, abs=2e-3) for key, value in old.items() if "interval" not in key)
    assert (found["forfeits"], found["draws"]) == (stored["forfeits"], stored["draws"])
    assert pandas.read_csv("t/games.csv").equals(pandas.read_csv(DATA / sample / "games.csv"))


def test_stop_run_keeps_the_finished_games_and_forfeits_nothing(cluedo):
    command = ["tournament", "arena_agents:Outage", "logician", *QUICK, "--out"]
    Outage.decisions = 0
    Path("down").touch()
    error = cluedo(*command, "stopped", code=2).err
    assert "error: the service is down; to go on, repeat the command with --resume" in error
    saved = {path: path.read_bytes() for path in Path("stopped/chunks").iterdir()}
    Path("down").unlink()
    cluedo(*command, "stopped", "--resume")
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
