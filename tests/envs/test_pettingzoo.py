import importlib

import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import api_test, render_test, seed_test

from cluedo_env import CluedoError, IllegalActionError, aec_env, observation_slices
from cluedo_env.variant.rules import PRESETS

TABLES = [{"players": 2}, {"players": 6, "bonus_cards": True}, {"shaping": True, "reward": lambda step: step.won - 0.1}]
OTHERS = [{"board": "classic-1949", "actions": "compact"}, {"preset": "small", "events": 8, "tallies": False}]


@pytest.mark.filterwarnings("ignore:.*(Observation|observation).*")
@pytest.mark.parametrize(
    "table",
    [*TABLES, *OTHERS, *({"preset": name} for name in PRESETS)],
    ids=lambda keywords: str({key: value for key, value in keywords.items() if not callable(value)}),
)
def test_pettingzoos_own_checks(table):
    state_checks = importlib.import_module("pettingzoo.test.state_test")
    api_test(aec_env(**table), num_cycles=100)
    seed_test(lambda: aec_env(**table), num_cycles=30)
    render_test(lambda render_mode: aec_env(render_mode=render_mode, **table))
    state_checks.test_state_space(aec_env(**table))
    state_checks.test_state(aec_env(**table), num_cycles=5)


def test_a_wrong_accuser_stays_and_the_winner_is_rewarded():
    env = aec_env(players=3, board="classic-1949")
    env.reset(seed=0, options={"first": 0, "unknown": 1})
    game = env.unwrapped.game()
    wrong = [game.rules.cards[game.deal.envelope[0] == "plum"], *game.deal.envelope[1:]]
    for cards in (wrong, game.deal.envelope):
        assert len(env.agents) == 3
        assert not any(env.terminations.values())
        for text in ("accuse", "accuse " + " ".join(cards)):
            env.step(game.view(0).action(text))
    assert env.rewards == {"player_0": 0, "player_1": 1, "player_2": 0}


def test_the_state_has_every_hand_from_the_selected_seat_on():
    env = aec_env(preset="speed-clue", players=3)
    env.reset(seed=0, options={"first": 1})
    deal, cards = env.game().deal, env.rules.cards
    holders = [[cards[card] for card in np.flatnonzero(row)] for row in env.state()[:168].reshape(8, 21)]
    assert holders == [deal.hands[1], deal.hands[2], deal.hands[0], [], [], [], [], deal.envelope]
    assert (env.state()[14 * 21 :] == env.observe("player_1")["observation"]).all()


def test_only_given_keywords_override_a_preset():
    env = aec_env(preset="tiny", max_turns=2, events=3)
    assert (env.possible_agents, env.rules.max_turns, len(env.rules.cards)) == (["player_0", "player_1"], 2, 7)
    end = observation_slices(rules=env.rules, events=3)["events"].stop
    assert env.observation_space("player_0")["observation"].shape == (end,)


@pytest.mark.parametrize(
    ("keywords", "paid"), [({}, -1), ({"illegal_reward": -3}, -3), ({"reward": lambda step: -1.0 * step.illegal}, -2)]
)
def test_an_offender_is_paid_less_than_a_loser(keywords, paid):
    env, seen = aec_env(players=3, **keywords), {}
    env.reset(seed=0, options={"first": 1})
    env.step(env.game().view(1).action("accuse plum rope kitchen"))
    for agent in env.agent_iter():
        _, seen[agent], terminated, _, info = env.last()
        assert (terminated, info["illegal_action"]) == (True, agent == "player_1")
        env.step(None)
    assert seen == {"player_0": 0, "player_1": paid, "player_2": 0}


@pytest.mark.parametrize(("keywords", "action"), [({"on_illegal": "raise"}, 200), ({}, None), ({}, [1, [2]])])
def test_a_refused_action_may_be_tried_again(keywords, action):
    env = aec_env(**keywords)
    env.reset(seed=0)
    with pytest.raises(IllegalActionError):
        env.step(action)
    env.step(float(env.last()[0]["action_mask"].argmax()))
    assert (len(env.game().history()), any(env.terminations.values())) == (1, False)


def test_human_rendering_draws_at_reset_and_after_every_action(capsys):
    env = aec_env(max_turns=2, render_mode="human")
    env.reset(seed=0)
    assert capsys.readouterr().out
    while not any(env.truncations.values()):
        env.step(env.last()[0]["action_mask"].argmax())
        assert capsys.readouterr().out


def test_the_registry():
    if hasattr(pettingzoo, "make"):
        importlib.import_module("cluedo_env.pettingzoo")
        assert pettingzoo.make("aec", "cluedo_v0", players=5).max_num_agents == 5
    else:
        with pytest.raises(CluedoError, match="has no registry"):
            importlib.import_module("cluedo_env.pettingzoo")
