import numpy as np
import pyspiel
import pytest
from open_spiel.python.algorithms import ismcts, mcts
from pettingzoo.test import api_test, render_test, seed_test

from cluedo_env import Game, aec_env
from cluedo_env.openspiel import AgentBot

TABLES = [{"players": n} for n in range(2, 7)] + [{"players": n, "bonus_cards": True} for n in range(3, 7)]


@pytest.mark.filterwarnings("ignore:.*(Observation|observation).*")
@pytest.mark.parametrize("table", [*TABLES, {"board": "classic-1949", "actions": "compact"}], ids=str)
def test_pettingzoo(table):
    api_test(aec_env(**table), num_cycles=100)
    seed_test(lambda: aec_env(**table), num_cycles=30)
    render_test(lambda render_mode: aec_env(render_mode=render_mode, **table))


def test_pettingzoo_keeps_a_wrong_accuser_and_rewards_the_winner():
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


@pytest.mark.parametrize(
    "table", [{"players": 2}, {"players": 4, "bonus_cards": True}, {"players": 6, "board": "classic-1949"}], ids=str
)
def test_openspiel_random_simulation(table):
    pyspiel.random_sim_test(pyspiel.load_game("cluedo", table | {"max_turns": 16}), 2, serialize=True, verbose=False)


def chance(state, rng):
    outcomes, odds = zip(*state.chance_outcomes(), strict=True)
    return rng.choice(outcomes, p=odds)


@pytest.mark.parametrize("table", [{"players": 2}, {"players": 3, "bonus_cards": True}], ids=str)
def test_resampling_keeps_the_information_state_and_changes_the_rest(table):
    state = pyspiel.load_game("cluedo", table).new_initial_state()
    rng = np.random.default_rng(0)
    changed = 0
    bots = [AgentBot("notetaker", seat, seat) for seat in range(table["players"])]
    for _ in range(100):
        state.apply_action(chance(state, rng) if state.is_chance_node() else bots[state.current_player()].step(state))
        other = state.resample_from_infostate(1, rng.random)
        assert other.information_state_string(1) == state.information_state_string(1)
        assert other.observation_tensor(1) == state.observation_tensor(1)
        assert len(other.history()) == len(state.history())
        changed += other.information_state_string(0) != state.information_state_string(0)
    assert changed > 40


def test_ismcts_plays_a_whole_game_against_our_agent():
    game, rng = pyspiel.load_game("cluedo", {"players": 2}), np.random.RandomState(0)
    bots = [
        ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(1, rng), 2, 2, random_state=rng),
        AgentBot("gambler", 1, 0),
    ]
    state = game.new_initial_state()
    while not state.is_terminal():
        state.apply_action(chance(state, rng) if state.is_chance_node() else bots[state.current_player()].step(state))
    assert Game.from_record(state._game.record()).is_over
    assert sum(state.returns()) in (0, 1)
