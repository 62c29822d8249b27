import json
from pathlib import Path

import numpy as np
import pytest

from cluedo_agents import evaluate
from cluedo_env import Game, Rules


def test_evaluate_rotates_seats_on_the_same_deals(cluedo):
    out = cluedo(
        "evaluate",
        "gambler",
        "--against",
        "logician",
        "--players",
        3,
        "--deals",
        30,
        "--json",
        "r.json",
        "--records",
        "games",
    ).out
    result = json.loads(Path("r.json").read_text())
    assert (result["format"], result["games"], result["fair_share"], result["agent"]) == (1, 90, 1 / 3, "gambler-v1")
    assert result["interval"][0] < result["win_rate"] == result["wins"] / 90 < result["interval"][1]
    assert f"{result['win_rate']:.3f}" in out
    games = [[Game.load(f"games/deal-{deal}-seat-{seat}.json") for seat in range(3)] for deal in range(5)]
    assert all(len({(game.deal, game.first, game.history()[0]) for game in row}) == 1 for row in games)
    assert not {row[0].deal for row in games} & {Game(Rules(3), seed).deal for seed in range(5)}


def test_threads_and_reruns_change_nothing():
    assert evaluate("reader", "support:Drifter", deals=3) == evaluate("reader", "support:Drifter", deals=3)
    assert evaluate("reader", "gambler", deals=100, threads=2) == evaluate("reader", "gambler", deals=100)


def test_the_interval_of_equal_agents_covers_the_fair_share_about_95_times_in_100():
    intervals = [evaluate("logician", "logician-v1", deals=60, seed=seed)["interval"] for seed in range(250)]
    assert 0.91 < np.mean([low <= 0.25 <= high for low, high in intervals]) < 0.99


@pytest.mark.parametrize("agent", ["support:Raiser", "support:Cheat"])
def test_a_faulty_agent_forfeits_and_the_others_finish(cluedo, agent):
    assert "forfeited" in cluedo("evaluate", agent, "--deals", 5, "--json", "r.json").err
    result = json.loads(Path("r.json").read_text())
    assert (result["wins"], result["forfeits"]["against"], result["truncated"]) == (0, 0, 0)
    assert result["forfeits"]["agent"] >= 15


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--players", 9], "from 2 to 6"),
        (["--deals", 0], "--deals"),
        (["--against", "gamler"], "'gambler'"),
        (["--json", "."], "cannot write"),
    ],
)
def test_bad_arguments_get_one_line(refused, arguments, message):
    assert message in refused("evaluate", "logician", *arguments)
