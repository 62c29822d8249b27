from itertools import pairwise

import numpy as np
import pytest

from cluedo_agents import evaluate, make_agent
from cluedo_agents.arena import behaviour
from cluedo_agents.arena.tables import play_tables
from cluedo_env import CluedoError, Game, IllegalActionError, Rules
from random_variants import random_rules
from support import VARIANTS, position, variant_id

LADDER = ["random", "notetaker", "logician", "bayesian", "gambler"]
COMPILED = [*LADDER, "reader", "search:rollouts=12", "search:rollouts=6,policy=logician"]


@pytest.mark.parametrize(("weaker", "stronger"), list(pairwise(LADDER)))
def test_each_heuristic_beats_three_of_the_one_before(weaker, stronger):
    assert evaluate(stronger, weaker, deals=800)["interval"][0] > 0.25


def test_the_reader_gains_on_those_who_never_bluff():
    reader, gambler = (evaluate(name, "logician", deals=1500)["win_rate"] for name in ("reader", "gambler"))
    assert reader > gambler


@pytest.mark.parametrize("rules", VARIANTS, ids=variant_id)
def test_deducers_finish_their_games(rules):
    for name in COMPILED[1:6]:
        result = evaluate(name, name, rules, deals=8)
        assert (result["truncated"], result["unsolved"]) == (0, 0), name


def conduct(name):
    played = play_tables(Rules(), [name], np.zeros((100, 1, 4), int), np.arange(100))
    return behaviour.summarise(behaviour.measure(played.batch).sum(axis=(0, 1)))


def test_each_plays_as_its_name_says():
    assert conduct("logician")["bluffs"] == 0 < conduct("gambler")["bluffs"]
    for name in ("notetaker", "logician", "bayesian", "gambler:threshold=1"):
        assert conduct(name)["certain_when_accusing"] == 1
    assert conduct("gambler:threshold=0.1")["wrong_accusations"] > conduct("gambler:threshold=0.6")["wrong_accusations"]


@pytest.mark.parametrize("name", [*COMPILED, "champion"])
def test_an_agent_plays_legally_and_the_same_whatever_the_hidden_cards(name):
    agent = make_agent(name)
    for seed, rules in enumerate(VARIANTS * 2):
        game = position(rules, seed, 7 + 2 * seed)
        if not game.is_over:
            seat, actions = game.to_move, []
            for world in (game, game.view(seat).sample_game(seed)):
                agent.reset(seat, np.random.default_rng(seed))
                actions.append(agent.act(world.view(seat)))
            assert actions[0] == actions[1]
            assert actions[0] in game.legal_actions()


def test_an_agent_refuses_a_view_with_nothing_to_decide():
    with pytest.raises(IllegalActionError, match="nothing to decide"):
        make_agent("gambler").act(Game(first=0).view(1))


def test_names_with_settings_and_versions():
    assert make_agent(" Gambler-v1 : threshold = 0.3 ").version == "gambler-v1:threshold=0.3"
    assert (
        make_agent(make_agent("search:policy=reader,rollouts=5").version).version
        == "search-v1:rollouts=5,policy=reader"
    )


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gamblr", "did you mean 'gambler'"),
        ("gambler:treshold=0.3", "did you mean 'threshold'"),
        ("gambler:threshold=2", "from 0 to 1"),
        ("gambler:0.3", "write them like"),
        ("logician:threshold=0.3", "unknown key"),
        ("runs/none", "no run folder"),
        ("no_such_module:Agent", "No module named"),
        ("collections:Counter", "no act"),
    ],
)
def test_a_bad_name_is_explained(name, message):
    with pytest.raises(CluedoError, match=message):
        make_agent(name)


@pytest.mark.parametrize("seed", range(12))
def test_every_heuristic_plays_any_variant_legally(seed):
    rules = random_rules(seed)
    agents = [make_agent(COMPILED[(seed + seat) % len(COMPILED)]) for seat in range(rules.players)]
    game = Game(rules, seed)
    while not game.is_over and game.turn < 40:
        game.apply(agents[game.to_move].act(game.view(game.to_move)))  # an illegal action would raise
    assert game.turn > 0


@pytest.mark.parametrize("preset", ["speed-clue", "large"])
def test_the_ladder_holds_without_a_board(preset):
    for weaker, stronger in [("random", "notetaker"), ("notetaker", "logician"), ("logician", "gambler")]:
        result = evaluate(stronger, weaker, Rules.preset(preset), deals=60)
        assert result["interval"][0] > 0.25
        assert result["truncated"] == 0
