import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from cluedo_agents import evaluate
from cluedo_agents.cli.common import rules_for
from cluedo_agents.networks.stored import trained_rules
from cluedo_env import Game, Rules
from support import DATA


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
    assert (result["format"], result["games"], result["fair_share"], result["agent"]) == (1, 90, 1 / 3, "gambler-v2")
    assert result["interval"][0] < result["win_rate"] == result["wins"] / 90 < result["interval"][1]
    assert f"{result['win_rate']:.3f}" in out
    games = [[Game.load(f"games/deal-{deal}-seat-{seat}.json") for seat in range(3)] for deal in range(5)]
    assert all(len({(game.deal, game.first, game.history()[0]) for game in row}) == 1 for row in games)
    assert not {row[0].deal for row in games} & {Game(Rules(3), seed).deal for seed in range(5)}


def test_threads_and_reruns_change_nothing():
    assert evaluate("reader", "gambler", deals=100, threads=2) == evaluate("reader", "gambler", deals=100)


def test_the_interval_of_equal_agents_covers_the_fair_share_and_is_narrow():
    intervals = [evaluate("logician", "logician-v1", deals=60, seed=seed)["interval"] for seed in range(120)]
    assert np.mean([low <= 0.25 <= high for low, high in intervals]) > 0.92
    assert np.ptp(intervals, axis=1).mean() < 0.15


def test_a_faulty_agent_forfeits_and_the_others_finish(cluedo):
    command = ["evaluate", "arena_agents:FailsInSeatZero", "--deals", 5, "--json", "r.json", "--no-isolate"]
    assert "forfeited 5 times" in cluedo(*command).err
    result = json.loads(Path("r.json").read_text())
    assert (result["win_rate_by_seat"][0], result["forfeits"]["agent"], result["forfeits"]["against"]) == (0, 5, 0)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["arena_agents:Loud", "--no-isolate"], "RuntimeError"),
        (["logician", "--against", "support:Cheat", "--no-isolate"], "Cheat played 'stay'"),
        (["arena_agents:TrainedOnCompact", "--no-isolate"], 'set `actions = "compact"`'),
        (["process:command=false"], "exited with status 1"),
        (["arena_agents:Dies"], "ended with status 3"),
        (["arena_agents:Dies", "--isolate"], "ended with status 3"),
    ],
)
def test_an_agent_that_fails_in_every_game_gets_the_cause_and_no_score(cluedo, arguments, cause):
    run = cluedo("evaluate", *arguments, "--deals", 1, "--json", "r.json", code=2)
    assert cause in run.err.splitlines()[-1]
    assert (run.out, Path("r.json").exists()) == ("", False)


def test_so_does_one_that_some_games_never_ask():
    with pytest.warns(UserWarning, match="forfeited every game.*RuntimeError"):
        result = evaluate("arena_agents:Loud", "random", Rules.preset("tiny"), deals=50, isolate=False)
    assert result["forfeits"]["agent"] < result["games"]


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


def test_draws_show_beside_the_win_rate(cluedo):
    out = cluedo("evaluate", "notetaker", "--preset", "small", "--deals", 50, "--json", "r.json").out
    result = json.loads(Path("r.json").read_text())
    assert result["draws"] == result["unsolved"] + result["truncated"] == round(100 * result["draw_rate"]) > 20
    assert "draws" in out
    assert f"{result['draw_rate']:.3f}" in out


def test_a_run_is_judged_on_its_own_rules_unless_flags_say_otherwise(cluedo, refused):
    def rules_of(*arguments):
        cluedo("evaluate", *arguments, "--deals", 1, "--json", "r.json")
        return Rules(**json.loads(Path("r.json").read_text())["rules"])

    run = DATA / "format-2" / "run"
    own = trained_rules(run)
    assert own != Rules()
    assert rules_of(run) == rules_of("logician", "--against", f"{run}:greedy=false") == own
    assert Rules(**evaluate(run, "logician", deals=1)["rules"]) == own
    assert rules_of(run, "--max-turns", 7) == Rules(**own.to_json() | {"max_turns": 7})
    assert rules_for({"preset": "standard"}, [str(run)]) == rules_for({}, ["champion"]) == Rules()
    assert rules_for({"board": "classic-1949"}, [str(run)]).cards == Rules(board="classic-1949").cards
    assert "different rules" in refused("tournament", run, DATA / "format-1" / "run")


def test_no_file_of_another_kind_or_run_is_destroyed(cluedo, refused):
    board = Path(shutil.copy(DATA / "format-1" / "board.json", "f.json"))
    cluedo("evaluate", "logician", "--deals", 1, "--board", board, "--json", board)
    assert Path("f.1.json").read_bytes() == (DATA / "format-1" / "board.json").read_bytes()
    command = ["evaluate", "logician", "--deals", 2, "--json", "r.json", "--records"]
    cluedo(*command, "games")
    first = {path: path.read_bytes() for path in Path().rglob("*.json")}
    cluedo(*command, "games")
    assert "another run" in refused(*command, "games", "--seed", 1)
    assert "another run" in refused(*command, "games", "--against", "gambler", "--deals", 5)
    assert {path: path.read_bytes() for path in Path().rglob("*.json")} == first
    assert "kept as r.1.json" in cluedo(*command, "others", "--seed", 1).err
    assert Path("r.1.json").read_bytes() == first[Path("r.json")] != Path("r.json").read_bytes()


def test_a_stored_evaluation_can_be_repeated_from_its_own_keys():
    stored = json.loads((DATA / "format-1" / "evaluation.json").read_text())
    found = evaluate(stored["agent"], stored["against"], Rules(**stored["rules"]), stored["deals"], stored["seed"])
    assert found.keys() >= stored.keys()
    assert all(found[key] == stored[key] for key in ("format", "agent", "against", "games", "rules"))
    assert found["interval"][0] < stored["win_rate"] < found["interval"][1]
