"""Programs written against a release still run. The copies under data/release-0.1 are never edited."""

import importlib
import re
import runpy
import sys

import numpy as np
import pytest

from support import DATA

EXAMPLES = DATA / "release-0.1" / "examples"
PUBLIC = {
    "cluedo_env": "Agent ArrayAgent CluedoError Deal Event Game Games IllegalActionError Rules Transition View "
    "aec_env observation_slices view_as_text",
    "cluedo_env.openspiel": "AgentBot",
    "cluedo_agents": "CardPolicy evaluate make_agent make_sb3_env",
}


@pytest.fixture
def example(monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize("module", PUBLIC)
def test_the_public_names_are_there(module):
    found = importlib.import_module(module)
    for name in PUBLIC[module].split():
        assert name in found.__all__
        assert callable(getattr(found, name))


def test_stock_ppo(example):
    assert re.search(r"win rate: 0\.\d+", example("stock_ppo.py", 1))


def test_single_file_ppo(example):
    assert re.search(r"8,192 steps: won \d+ of [1-9]", example("single_file_ppo.py", 1))


def test_own_agent(cluedo, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.delitem(sys.modules, "own_agent", raising=False)
    result = cluedo("evaluate", "own_agent:Hunch:odds=0.6", "--against", "notetaker", "--deals", 4)
    assert "forfeited" not in result.err
    assert "own_agent:Hunch" in result.out


def test_text_agent(example):
    assert "The game ended solved" in example("text_agent.py")


def test_offline_dataset(example, tmp_path):
    example("offline_dataset.py", tmp_path / "games.npz", 2)
    data = np.load(tmp_path / "games.npz")
    assert data["mask"][range(len(data["won"])), data["action"]].all()


def test_a_typed_log(cluedo):
    assert "Deals that fit" in cluedo("solve", EXAMPLES / "table.log").out
