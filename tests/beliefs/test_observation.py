import numpy as np
import pytest

from cluedo_env import Rules, observation_slices
from cluedo_env.variant.actions import SPACES
from support import VARIANTS, position, scripted, variant_id


def test_sections_count_seats_from_the_observer():
    view = scripted("roll; move kitchen; suggest green pistol; show pistol").view(2)
    cards = Rules().cards
    part = {name: view.observation()[where] for name, where in observation_slices().items()}
    green, pistol = cards.index("green"), cards.index("pistol")
    assert part["known"].reshape(6, 21)[:, green].tolist() == [1, 0, -1, 0, 0, 0]
    assert part["named"].reshape(6, 21)[:, green].tolist() == [0, 0.25, 0, 0, 0, 0]
    assert np.flatnonzero(part["shown"]).tolist() == [21 + pistol]
    assert part["present"].tolist() == [1, 1, 1, 0, 0, 0]
    assert part["active"].tolist() == [0, 0, 1, 0, 0, 0]
    assert part["envelope"] == pytest.approx(view.probabilities()["envelope"])
    assert part["odds"].reshape(6, 21)[1] == pytest.approx(view.probabilities()[0])


def test_without_beliefs_the_observation_is_the_rest():
    view = position(Rules(), 1, 40).view(0)
    assert "envelope" not in observation_slices(beliefs=False)
    assert view.observation(beliefs=False).tolist() == view.observation()[: observation_slices()["odds"].start].tolist()


@pytest.mark.parametrize("rules", VARIANTS, ids=variant_id)
def test_every_offered_choice_stands_for_a_legal_action(rules):
    game, rng = position(rules, 0, 0), np.random.default_rng(0)
    for step in range(120):
        game = position(rules, step, 0) if game.is_over else game
        view, space, beliefs = game.view(game.to_move), SPACES[1 + step % 2], step % 3 > 0
        offered = np.flatnonzero(view.action_mask(space, beliefs))
        actions = [view.expand(choice, space, beliefs) for choice in offered[-12:]]
        assert set(actions) <= set(view.legal_actions())
        assert np.abs(view.observation()).max() <= 1
        game.apply(rng.choice(actions))


def test_compact_accusing_takes_the_likeliest_whole_envelope():
    checked = 0
    for seed in range(40):
        game = position(Rules(4, "classic-1949"), seed, 60)
        if not game.is_over and game.view(game.to_move).phase in ("start", "end"):
            game.apply("accuse")
            view = game.view(game.to_move)
            assert view.envelopes().ravel()[view.expand(9) - view.legal_actions()[0]] == view.envelopes().max()
            checked += 1
    assert checked > 5
