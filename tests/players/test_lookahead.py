import pytest

from cluedo_agents import make_agent
from cluedo_env import CluedoError, Deal, Game, IllegalActionError, Rules
from random_variants import random_rules
from support import played, position


def searching(rollouts):
    return make_agent(f"sleuth:search={rollouts}")


def test_it_plays_legally_and_the_same_whatever_the_hidden_cards_and_the_batch():
    agent = searching(8)
    games = [position(rules, 1, 9) for rules in (Rules(), Rules(2), Rules.preset("large"), random_rules(2))]
    games += [position(Rules(), seed, 20 + seed) for seed in range(2)]
    views = [game.view(game.to_move) for game in games if not game.is_over]
    actions = agent.act_batch(views)
    assert all(action in view.legal_actions() for action, view in zip(actions, views, strict=True))
    assert [agent.act(view.sample_game(0).view(view.seat)) for view in views] == actions


def test_action_values_find_a_certain_win_and_a_lost_turn():
    deal = Deal(["plum", "rope", "study"], [["white", "courtyard"], ["dagger", "games_room"]])
    game = Game(Rules.preset("small", max_turns=3), 0, deal=deal, first=0)
    view = played(game, "suggest plum rope study; suggest white dagger courtyard; show white").view(0)
    values = searching(8).action_values(view, ["accuse", "suggest plum rope study"])
    assert (values[view.action("accuse")], values[view.action("suggest plum rope study")]) == (1, 0)
    values = searching(8).action_values(played(game, "accuse").view(0), ["accuse plum rope courtyard"])
    assert values == {view.action("accuse plum rope study"): 1, view.action("accuse plum rope courtyard"): 0}
    with pytest.raises(IllegalActionError, match="not legal"):
        searching(8).action_values(view, ["pass"])


def test_action_values_follow_from_the_view_or_the_generator():
    game, agent = Game(Rules.preset("speed-clue"), 0), searching(16)
    view, wanted = game.view(game.to_move), game.legal_actions()[:2]
    values = agent.action_values(view, wanted)
    assert values == agent.action_values(view, wanted) != agent.action_values(view, wanted, rng=1)
    assert all(0.05 < values[action] < 0.6 for action in wanted)


def test_names_and_versions():
    assert searching(64).version == make_agent("sleuth").version + ":search=64"
    assert searching(0).version == make_agent("sleuth").version
    assert make_agent("Sleuth-v1:search=2").version == "sleuth-v1:search=2"
    with pytest.raises(CluedoError, match="number of rollouts"):
        searching(-1)
