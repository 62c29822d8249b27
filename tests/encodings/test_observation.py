import re

import numpy as np
import pytest

from cluedo_env import Rules, observation_slices
from cluedo_env.encodings.layout import sections
from cluedo_env.variant.actions import SPACES
from random_variants import random_rules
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


def test_the_docstring_lists_every_section_in_order():
    listed = re.findall(r"^- `(\w+)` \(.+?\): (.*)$", observation_slices.__doc__, re.M)
    for tallies in (True, False):
        used = [(each.name, each.meaning) for each in sections(Rules(leftovers="dealt"), events=1, tallies=tallies)]
        assert [each for each in listed if each in used] == used


def test_without_beliefs_the_observation_is_the_rest():
    view = position(Rules(), 1, 40).view(0)
    assert "envelope" not in observation_slices(beliefs=False)
    assert view.observation(beliefs=False).tolist() == view.observation()[: observation_slices()["odds"].start].tolist()


@pytest.mark.parametrize("rules", VARIANTS + [random_rules(seed) for seed in range(16)], ids=variant_id)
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


@pytest.mark.parametrize("seed", range(12))
def test_the_sections_follow_the_variant(seed):
    rules = random_rules(seed, most_cards=7 if seed < 2 else 30)
    view = position(rules, seed, 9).view(1)
    part = {name: view.observation()[where] for name, where in observation_slices(rules=rules).items()}
    holders = [(1 + order) % rules.players for order in range(rules.players)]
    assert part["odds"].reshape(6, -1)[: rules.players] == pytest.approx(
        np.array([view.probabilities()[each] for each in holders])
    )
    assert part["known"][: len(rules.cards)].tolist() == [1 if card in view.hand else -1 for card in rules.cards]
    assert part["character"].sum() == len(view.characters)
    if rules.leftovers == "dealt":
        assert (16 * part["hand_size"][: rules.players]).tolist() == [view.hand_sizes[each] for each in holders]
