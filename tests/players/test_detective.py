import numpy as np
import pytest

from cluedo_agents import evaluate, make_agent, posterior
from cluedo_agents.inference.posterior import QUICK_DEALS
from cluedo_env import CluedoError, Game, Rules
from random_variants import random_rules

LITTLE = Rules.preset("speed-clue", edition="4x4x5", players=3)


def views_of(rules, seed):
    """Each decision of a detective in seat 0 against logicians, with its action."""
    game, detective, rival = Game(rules, seed), make_agent("detective"), make_agent("logician")
    rival.reset(0, np.random.default_rng(seed))
    detective.reset(0, np.random.default_rng(seed))
    while not game.is_over and game.turn < 24:
        view = game.view(game.to_move)
        action = (rival if view.seat else detective).act(view)
        if view.seat == 0:
            yield view, action
        game.apply(action)


@pytest.mark.parametrize("rules", [Rules(), Rules(2), Rules(3, bonus_cards=True), random_rules(3)], ids=range(4))
def test_its_play_follows_from_the_view_alone(rules):
    views, actions = zip(*views_of(rules, 1), strict=True)
    dealt_again = [view.sample_game(0).view(0) for view in views]
    detective = make_agent("detective")
    detective.reset(0, np.random.default_rng(1))
    assert detective.act_batch(dealt_again) == list(actions)


def test_it_accuses_and_advises_by_the_posterior():
    detective, accusations = make_agent("detective"), 0
    for seed in range(4):
        for view, action in views_of(LITTLE, seed):
            belief = posterior(view, deals=QUICK_DEALS)
            assert detective.advice(view, belief) == detective.advice(view)
            if view.phase == "accuse":
                assert detective.advice(view) == {action: 1.0}
                assert belief.envelopes().flat[view.legal_actions().index(action)] == belief.envelopes().max()
                accusations += 1
    assert accusations


def test_it_wins_more_than_its_network_alone():
    reading, plain = (evaluate(name, "bayesian", LITTLE, 100)["win_rate"] for name in ("detective", "sleuth"))
    assert reading > plain + 0.03


def test_it_has_a_version_and_no_settings():
    assert make_agent("Detective").version == "detective-v1"
    with pytest.raises(CluedoError, match="detective"):
        make_agent("detective:depth=2")
