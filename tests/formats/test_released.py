"""What has been released stays: stored files open.

The files under data/format-1 are never regenerated. A new format or version gets new files.
"""

import json
import shutil

from cluedo_agents.solver.solve import read_file, solve_case
from cluedo_env import Game, Rules, view_as_text
from support import DATA

STORED = DATA / "format-1"


def stored(name):
    return json.loads((STORED / name).read_text())


def test_a_record_with_its_board_and_deck():
    game = Game.load(STORED / "record.json")
    assert game.record() == stored("record.json") | {"format": 3}
    assert game.rules == Rules(game.rules.players, STORED / "board.json", True, STORED / "deck.json")
    assert view_as_text(game.view(0)) == (STORED / "playthrough.txt").read_text()


def test_a_case_and_a_log():
    assert solve_case(read_file(STORED / "case.json"))["probabilities"] == stored("solution.json")["probabilities"]
    assert solve_case(read_file(STORED / "case.log"))["probabilities"] == stored("solution.json")["probabilities"]


def test_a_run_plays_and_resumes(cluedo):
    shutil.copytree(STORED / "run", "run")
    cluedo("evaluate", "run", "--deals", 2)
    assert "Trained for 384 steps" in cluedo("train", "--out", "run", "--resume", "--steps", 384).out
