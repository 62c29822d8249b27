import numpy as np
import pytest

from cluedo_agents import make_agent
from cluedo_agents.players import lookahead
from cluedo_env import CluedoError, Deal, Game, Rules
from random_variants import random_rules
from support import played, position


def searching(rollouts):
    return make_agent(f"sleuth:search={rollouts}")


def test_it_plays_legally_and_the_same_whatever_the_hidden_cards_and_the_batch():
    agent = searching(8)
    games = [position(rules, 1, 9) for rules in (Rules(), Rules(2), Rules.preset("large"), random_rules(2))]
    games += [position(Rules(), seed, 20 + seed) for seed in range(4)]
    views = [game.view(game.to_move) for game in games if not game.is_over]
    actions = agent.act_batch(views)
    assert all(action in view.legal_actions() for action, view in zip(actions, views, strict=True))
    assert [agent.act(view.sample_game(0).view(view.seat)) for view in views] == actions


def test_worlds_fit_the_view_and_follow_the_guess():
    view = position(Rules(), 3, 10).view(0)
    exact = view.probabilities()["envelope"]
    favourite = int(np.flatnonzero((exact[:6] > 0) & (exact[:6] < 0.5))[0])
    guess = exact * np.where(np.arange(21) == favourite, 1000, 1)
    states, histories = lookahead._worlds(
        lookahead._Decision(view, [], np.empty(0), guess, np.random.default_rng(0)), 20
    )
    games = [Game.from_state(view.rules, states[row : row + 1], histories[row]) for row in range(20)]
    assert all(game.view(0).history() == view.history() for game in games)
    assert sum(view.rules.cards[favourite] in game.deal.envelope for game in games) >= 19
    assert view.probabilities()["envelope"].tolist() == exact.tolist()


def test_rollouts_find_a_certain_win_and_a_lost_turn():
    deal = Deal(["plum", "rope", "study"], [["white", "courtyard"], ["dagger", "games_room"]])
    game = Game(Rules.preset("small", max_turns=3), 0, deal=deal, first=0)
    view = played(game, "suggest plum rope study; suggest white dagger courtyard; show white").view(0)
    actions = [view.action("accuse"), view.action("suggest plum rope study")]
    decision = lookahead._Decision(
        view, actions, np.zeros(2), view.probabilities()["envelope"], np.random.default_rng(0)
    )
    assert searching(8)._action_values(view.rules, [decision])[0].tolist() == [[1] * 4, [0] * 4]


def test_names_and_versions():
    assert searching(64).version == "sleuth-v1:search=64"
    assert searching(0).version == make_agent("Sleuth-v1").version == "sleuth-v1"
    with pytest.raises(CluedoError, match="number of rollouts"):
        searching(-1)
