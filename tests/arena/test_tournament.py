import csv
import json
import shutil
import time
from pathlib import Path

import numpy as np
import pandas
import pytest

from cluedo_agents.arena.plan import Plan
from cluedo_agents.arena.standings import Tally
from cluedo_agents.registry import SHIPPED
from cluedo_env import Game, Rules
from support import Raiser, start

HERE = ["--no-isolate", "--workers", 1, "--out", "t"]
AGENTS = ["logician", "gambler", "notetaker"]


def results(folder):
    return json.loads(Path(folder, "results.json").read_text())


@pytest.mark.parametrize(("agents", "players"), [(2, 6), (3, 2), (5, 4)])
def test_every_agent_has_every_seat_equally_often_on_each_deal(agents, players):
    plan = Plan(("random",) * agents, ("random-v1",) * agents, Rules(players), 5, 0, "both", 0, None, None)
    seatings = plan.seatings_at([3], range(players * agents**2))[0]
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
    assert (found["best"], found["level_with_first"]) == (None, ["logician"])
    assert all(each["bits_games"] == 12 and each["known_bits_games"] == 4 for each in found["agents"])
    notetaker = found["agents"][2]  # it never names a card of its own
    assert 0 < notetaker["hand_bits_interval"][0] < notetaker["hand_bits"] < notetaker["hand_bits_interval"][1]
    assert notetaker["hand_known_bits"] is None
    games = pandas.read_csv("t/games.csv")
    assert (len(games), set(games["outcome"]), games["forfeit_0"].sum()) == (found["games"], {"solved"}, 0)
    assert games["winner"].value_counts().to_dict() == {
        each["name"]: round(each["win_rate"] * each["seats"]) for each in found["agents"]
    }
    for row in games[games["deal"] == 0].itertuples():
        game = Game.load(f"t/records/deal-0-table-{row.table}.json")
        assert (game.winner, game.first, game.turn) == (row.winner_seat, row.first_seat, row.turns)
    cluedo("evaluate", "logician", "--against", "gambler", "--deals", 60, "--json", "e.json")
    assert found["matchups"][0]["win_rate"] == pytest.approx(json.loads(Path("e.json").read_text())["win_rate"])


def test_a_killed_tournament_resumes_to_the_same_results_on_any_number_of_cores(cluedo, refused, tmp_path, monkeypatch):
    monkeypatch.setattr("cluedo_agents.arena.workers._WORKER_START_SECONDS", 0)
    command = ["tournament", *AGENTS, "--deals", 40, "--out"]
    process = start("-m", "cluedo_agents", *command, "killed", "--workers", 1, cwd=tmp_path)
    while len(list(Path("killed/chunks").glob("0*.json"))) < 2:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)
    process.kill()
    process.communicate()
    assert not Path("killed/results.json").exists()
    min(Path("killed/chunks").glob("0*.json")).write_text("{}")
    cluedo(*command, "killed", "--workers", 2, "--resume")
    cluedo(*command, "whole", "--workers", 1)
    for name in ("results.json", "agents.csv", "games.csv", "report.html"):
        assert Path("killed", name).read_bytes() == Path("whole", name).read_bytes()
    assert "seed = 0" in refused(*command, "whole", "--seed", 1, "--resume")
    shutil.copy(min(Path("whole/chunks").iterdir()), "whole/chunks/9.json")
    assert "a game twice" in refused(*command, "whole", "--resume")
    assert "not empty" in refused(*command, ".")


def test_a_faulty_agent_is_named_with_a_record_that_reproduces_the_fault(cluedo):
    assert "support:Raiser forfeited" in cluedo("tournament", "support:Raiser", "logician", "--deals", 2, *HERE).err
    (forfeit,) = results("t")["forfeits"]
    game = Game.load(Path("t", forfeit["record"]))
    assert game.to_move == forfeit["seat"]
    with pytest.raises(RuntimeError):
        Raiser().act(game.view(game.to_move))
    assert [agent["win_rate"] > 0 for agent in results("t")["agents"]] == [True, False]
    assert all(np.ptp(agent["rating_interval"]) > 100 for agent in results("t")["agents"])


def test_a_name_like_a_formula_stays_text(cluedo):
    shutil.copytree(SHIPPED["champion-v1"], "=1+1")
    cluedo("tournament", "=1+1", "logician", "--deals", 2, "--out", "t")
    for name in ("agents", "matchups", "differences", "games"):
        cells = {cell for row in csv.reader(Path(f"t/{name}.csv").read_text().splitlines()) for cell in row}
        assert "'=1+1" in cells
        assert "=1+1" not in cells


def test_draws_count_in_the_ratings_and_show_in_the_terminal(cluedo):
    """The gambler's games are never drawn, and it loses most of them. The notetaker wins fewer, and draws most."""
    out = cluedo("tournament", "gambler", "notetaker", "logician", "--preset", "small", "--deals", 100, *HERE).out
    agents = results("t")["agents"]
    scores = [each["win_rate"] + each["draw_rate"] / 2 for each in agents]
    assert scores == sorted(scores, reverse=True)
    assert "Best: logician." in out
    assert np.mean(scores) == pytest.approx(0.5)
    assert all(f"{each['draw_rate']:.3f}" in out for each in agents + results("t")["matchups"])


def test_a_draw_is_half_a_win_for_two_and_a_loss_for_a_forfeit():
    tally = Tally(1, "ab", 2, [])
    zeros, winners, forfeited = np.zeros(4, int), np.array([0, -1, -1, -1]), np.array([0, 0, 0, 0b01])
    tally.add(zeros, np.tile([0, 1], (4, 1)), winners, zeros, forfeited, zeros, zeros)
    assert tally.beats[0].tolist() == [[0, 2], [2, 0]]
    found = tally.standings([{"version": ""}] * 2)
    assert [(each["win_rate"], each["draw_rate"]) for each in found["agents"]] == [(0.25, 0.5), (0, 0.75)]
    assert found["best"] is None
