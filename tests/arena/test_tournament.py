import csv
import json
import shutil
import time
from pathlib import Path

import numpy as np
import pytest

from cluedo_agents.arena.plan import Plan
from cluedo_agents.registry import CHAMPION
from cluedo_env import Game, Rules
from support import Raiser, start

AGENTS = ["logician", "gambler", "notetaker"]


def results(folder):
    return json.loads(Path(folder, "results.json").read_text())


@pytest.mark.parametrize(("agents", "players"), [(2, 6), (3, 2), (5, 4)])
def test_every_agent_has_every_seat_equally_often_on_each_deal(agents, players):
    seatings = Plan.checked(["random"] * agents, Rules(players), 5, 0, "both", 0).seatings(3)
    assert {tuple(np.bincount(column)) for column in seatings.T} == {(len(seatings) // agents,) * agents}


def test_the_figures_agree_with_each_other_and_with_evaluate(cluedo):
    assert (
        "gambler" in cluedo("tournament", *AGENTS, "--deals", 60, "--out", "t", "--workers", 1, "--record-deals", 1).out
    )
    found = results("t")
    assert [agent["name"] for agent in found["agents"]] == ["gambler", "logician", "notetaker"]
    assert all(each["rating_interval"][0] < each["rating"] < each["rating_interval"][1] for each in found["agents"])
    assert sum(each["win_rate"] * each["seats"] for each in found["agents"]) == pytest.approx(found["games"])
    assert sum(each["win_rate"] for each in found["turn_order"]) == pytest.approx(1)
    assert found["differences"][0]["difference"] == pytest.approx(
        found["agents"][0]["win_rate"] - found["agents"][1]["win_rate"]
    )
    assert found["agents"][0]["entropy_by_turn"][0] > found["agents"][0]["entropy_by_turn"][3]
    assert len({Game.load(path).deal for path in Path("t/records").iterdir()}) == 1
    cluedo("evaluate", "logician", "--against", "gambler", "--deals", 60, "--json", "e.json")
    assert found["matchups"][0]["win_rate"] == pytest.approx(json.loads(Path("e.json").read_text())["win_rate"])


def test_a_killed_tournament_resumes_to_the_same_results_on_any_number_of_cores(cluedo, refused, tmp_path, monkeypatch):
    monkeypatch.setattr("cluedo_agents.arena.workers._WORKER_START_SECONDS", 0)
    command = ["tournament", *AGENTS, "--deals", 400, "--out"]
    process = start("-m", "cluedo_agents", *command, "killed", "--workers", 1, cwd=tmp_path)
    while len(list(Path("killed/chunks").glob("0*.json"))) < 2:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)
    process.kill()
    process.communicate()
    assert not Path("killed/results.json").exists()
    min(Path("killed/chunks").glob("0*.json")).write_text("{}")
    cluedo(*command, "killed", "--workers", 2)
    cluedo(*command, "whole", "--workers", 1)
    for name in ("results.json", "agents.csv", "report.html"):
        assert Path("killed", name).read_bytes() == Path("whole", name).read_bytes()
    assert "other seed" in refused(*command, "whole", "--seed", 1)
    assert "not empty" in refused(*command, ".")


def test_a_faulty_agent_is_named_with_a_record_that_reproduces_the_fault(cluedo):
    assert (
        "support:Raiser forfeited" in cluedo("tournament", "support:Raiser", "logician", "--deals", 2, "--out", "t").err
    )
    (forfeit,) = results("t")["forfeits"]
    game = Game.load(Path("t", forfeit["record"]))
    assert game.to_move == forfeit["seat"]
    with pytest.raises(RuntimeError):
        Raiser().act(game.view(game.to_move))
    assert [agent["win_rate"] > 0 for agent in results("t")["agents"]] == [True, False]
    assert all(np.ptp(agent["rating_interval"]) > 100 for agent in results("t")["agents"])


def test_a_name_like_a_formula_stays_text(cluedo):
    shutil.copytree(CHAMPION, "=1+1")
    cluedo("tournament", "=1+1", "logician", "--deals", 2, "--out", "t")
    for name in ("agents", "matchups", "differences"):
        cells = {cell for row in csv.reader(Path(f"t/{name}.csv").read_text().splitlines()) for cell in row}
        assert "'=1+1" in cells
        assert "=1+1" not in cells
