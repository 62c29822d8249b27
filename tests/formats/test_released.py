"""What has been released stays: stored files open, and the environment and agents play as they did.

The files under data/format-1 are never regenerated. A new format or version gets new files.
"""

import hashlib
import json
import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from cluedo_agents import evaluate
from cluedo_agents.solver.solve import solve_file
from cluedo_env import Game, Rules, view_as_text
from support import DATA

STORED = DATA / "format-1"


def stored(name):
    return json.loads((STORED / name).read_text())


def test_a_record_with_its_board_and_deck():
    game = Game.load(STORED / "record.json")
    assert game.record() == stored("record.json")
    assert game.rules == Rules(game.rules.players, STORED / "board.json", True, STORED / "deck.json")
    assert view_as_text(game.view(0)) == (STORED / "playthrough.txt").read_text()


def test_a_case_and_a_log():
    assert solve_file(STORED / "case.json")["probabilities"] == stored("solution.json")["probabilities"]
    assert solve_file(STORED / "case.log")["probabilities"] == stored("solution.json")["probabilities"]


def test_a_run_plays_and_resumes(cluedo):
    shutil.copytree(STORED / "run", "run")
    cluedo("evaluate", "run", "--deals", 2)
    assert "Trained for 384 steps" in cluedo("train", "--out", "run", "--resume", "--steps", 384).out


def test_a_tournament_resumes_to_its_results(cluedo):
    shutil.copytree(STORED / "tournament", "t")
    cluedo("tournament", "logician", "gambler", "--deals", 4, "--out", "t")
    found = json.loads(Path("t/results.json").read_text())
    expected = stored("tournament/results.json")
    assert [each["win_rate"] for each in found["matchups"]] == [each["win_rate"] for each in expected["matchups"]]
    assert found.keys() >= expected.keys()


def test_an_evaluation_repeats():
    expected = stored("evaluation.json")
    found = evaluate(
        expected["agent"], expected["against"], Rules(**expected["rules"]), expected["deals"], expected["seed"]
    )
    assert found.keys() >= expected.keys()
    assert found["wins"] == expected["wins"]


def fingerprint(opponents):
    """Of the masks and observations that a fixed learner meets at tables of every size."""
    envs = gymnasium.make_vec("Cluedo-v0", 10, players=[2, 3, 4, 5, 6], opponents=opponents, actions="compact")
    info, digest = envs.reset(seed=0)[1], hashlib.sha256()
    for step in range(40):
        choices = [np.flatnonzero(mask)[step % mask.sum()] for mask in info["action_mask"]]
        observations, *_, info = envs.step(choices)
        digest.update(info["action_mask"].tobytes() + np.rint(observations * 997).astype("<i2").tobytes())
    return digest.hexdigest()[:16]


@pytest.mark.parametrize(("agent", "expected"), stored("fingerprints.json").items())
def test_cluedo_v0_and_the_agents_play_as_they_did(agent, expected):
    assert fingerprint(agent) == expected
