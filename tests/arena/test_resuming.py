"""Stored games are reused only for the agents that played them."""

import importlib
import json
import shutil
import sys
from pathlib import Path

import pytest

from arena_agents import Outage
from cluedo_agents import make_agent
from cluedo_agents.arena import tournament
from cluedo_agents.arena.sources import code_digest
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


@pytest.fixture
def package(monkeypatch, tmp_path):
    files = {
        "mine/__init__.py": "",
        "mine/agent.py": "import os\nfrom .base import Base\nclass Agent(Base):\n def later(self):\n  import helper\n",
        "mine/base.py": "from . import rule\nclass Base:\n def act(self, view):\n  return rule.choose(view)\n",
        "mine/rule.py": "def choose(view):\n return view.legal_actions()[0]\n",
        "helper.py": "",
        "unrelated.py": "",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    importlib.invalidate_caches()
    yield [tmp_path / name for name in files]
    for name in [name for name in sys.modules if name.partition(".")[0] == "mine"]:
        del sys.modules[name]


def test_the_digest_follows_all_the_code_that_an_agent_imports(package):
    agent = make_agent("mine.agent:Agent")
    for file in package:
        before = code_digest(agent)
        file.write_text(file.read_text() + "EDITED = True\n")
        assert (code_digest(agent) == before) == (file.stem == "unrelated")
    assert code_digest(make_agent("gambler")) is None


def test_the_games_of_changed_code_are_not_reused_in_silence(cluedo, refused, package):
    command = ["tournament", "mine.agent:Agent", "logician", *QUICK]
    cluedo(*command)
    (first,) = Path("tournaments").iterdir()
    assert "games" not in cluedo(*command).err
    package[3].write_text("def choose(view):\n return view.legal_actions()[-1]\n")
    assert "games 16 of 16" in cluedo(*command).err
    assert len(list(Path("tournaments").iterdir())) == 2
    assert "the code of mine.agent:Agent has changed" in refused(*command, "--out", first)
    assert "note: keeping the games" in cluedo(*command, "--out", first, "--accept-changes").err


def test_games_without_isolation_are_not_reused_with_it(cluedo, refused):
    command = ["tournament", "gambler", "logician", *QUICK, "--out", "t"]
    cluedo(*command)
    assert "other isolate" in refused(*command, "--time-limit", 5)


def test_a_released_tournament_is_found_and_resumes_with_a_notice(cluedo):
    shutil.copytree(DATA / "format-1" / "tournament", "tournaments/74fdf0e4")
    run = cluedo("tournament", "logician", "gambler", "--deals", 4)
    assert "an earlier release played" in run.err
    assert "of 64" not in run.err
    stored, found = results(DATA / "format-1" / "tournament"), results("tournaments/74fdf0e4")
    for old, new in zip(stored["agents"], found["agents"], strict=True):
        assert all(new[key] == pytest.approx(value) for key, value in old.items() if "interval" not in key)


def test_a_tournament_of_format_2_resumes_under_other_spellings_of_our_names(cluedo):
    shutil.copytree(DATA / "tournament-2", "t")
    cluedo("tournament", "Logician", "search-v1:rollouts=2", "--deals", 2, "--workers", 1, "--out", "t")
    cluedo("tournament", "Logician", "search-v1:rollouts=2", "--deals", 2, "--workers", 1, "--out", "anew")
    assert [each["win_rate"] for each in results("t")["matchups"]] == [
        each["win_rate"] for each in results("anew")["matchups"]
    ]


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
