import copy
import json
import pickle

import pytest

from cluedo_env import CluedoError, Deal, Game, IllegalActionError, Rules
from support import THREE, VARIANTS, played, position, scripted, variant_id


@pytest.mark.parametrize("rules", VARIANTS, ids=variant_id)
def test_a_record_replays_exactly(rules):
    game = position(rules, 3, 150)
    record = json.loads(json.dumps(game.record(), sort_keys=True))
    again = Game.from_record(record)
    assert again.record() == record
    assert "seed" not in record
    for seat in range(rules.players):
        assert (again.view(seat).observation() == game.view(seat).observation()).all()


@pytest.mark.parametrize("action", ["stay", "move nowhere", "dance", -1, 10**30, 2.0, None, True, "suggest rope"])
def test_an_illegal_action_changes_nothing(action):
    game = scripted()
    before = pickle.dumps(game)
    with pytest.raises(IllegalActionError):
        game.apply(action)
    assert pickle.dumps(game) == before


@pytest.mark.parametrize("clone", [Game.copy, copy.deepcopy, lambda game: pickle.loads(pickle.dumps(game))])
def test_a_copy_is_independent_and_has_the_same_dice(clone):
    game = Game(seed=5)
    other = played(clone(game), "roll")
    assert game.history() == []
    assert played(game, "roll").history() == other.history()


def test_cards_go_by_any_name_in_any_order():
    game = scripted("ROLL", "Move Keittiö", "suggest Knife, Miss Scarlett", "show tikari")
    assert [event.text for event in game.history()][1:] == ["move kitchen", "suggest scarlet dagger", "show dagger"]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"deal": Deal(["plum", "lead_pipe", "bathroom"], THREE.hands)}, "plum twice"),
        ({"deal": Deal(["pluum", "lead_pipe", "bathroom"], THREE.hands)}, "did you mean 'plum'"),
        ({"characters": ["plum", "plum", "white"]}, "different suspects"),
        ({"dice": [13]}, "from 2 to 12"),
        ({"first": 3}, "from 0 to 2"),
        ({"seed": -1}, "the seed"),
    ],
)
def test_a_bad_script_is_explained(keywords, message):
    with pytest.raises(CluedoError, match=message):
        Game(Rules(3), **keywords)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"dice": []}, "0 dice"), ({"format": 4}, "upgrade"), ({"actions": ["roll", "stay"]}, "action 2")],
)
def test_a_damaged_record_is_explained(change, message):
    with pytest.raises(CluedoError, match=message):
        Game.from_record(scripted("roll").record() | change)
