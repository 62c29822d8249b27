import re
import runpy
import sys

import pytest

from support import ROOT


@pytest.fixture
def example(monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_stock_ppo(example):
    assert re.search(r"win rate: 0\.\d+", example("stock_ppo.py", 4096))


def test_single_file_ppo(example):
    assert re.search(r"16,384 steps: won \d+ of [1-9]", example("single_file_ppo.py", 16384))


def test_own_agent_in_a_tournament(cluedo, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    result = cluedo("tournament", "own_agent:Hunch:odds=0.6", "notetaker", "--deals", 4)
    assert "forfeited" not in result.err
    assert result.out.index("own_agent:Hunch") < result.out.index("notetaker")


@pytest.mark.parametrize("preset", ["small", "speed-clue"])
def test_own_agent_plays_without_a_board(cluedo, monkeypatch, preset):
    monkeypatch.syspath_prepend(ROOT / "examples")
    result = cluedo("evaluate", "own_agent:Hunch", "--preset", preset, "--deals", 4, "--no-isolate")
    assert "forfeited" not in result.err


def test_text_agent(example):
    out = example("text_agent.py")
    assert "Your legal actions" in out
    assert "of 6 games, and forfeited 0." in out
    assert "The solution earns a reward of 1.00." in out
