"""A view as JSON, and the way back from a full action to a compact one."""

import json

import pytest

from cluedo_env import CluedoError, Game, Rules, View
from random_variants import random_rules
from support import DATA, TWO, played, position, scripted, variant_id

RULES = [Rules(2), Rules(5, bonus_cards=True, answers="all"), *(random_rules(seed, 21) for seed in range(12))]


@pytest.mark.parametrize("rules", RULES, ids=variant_id)
def test_a_view_comes_back_from_json_with_nothing_hidden(rules):
    for steps in (0, 4, 9, 14, 33, 90):
        view = position(rules, steps, steps).view(steps % rules.players)
        again = View.from_json(view.to_json())
        for name in ("_table", "_own", "_history"):
            assert getattr(again, name).tobytes() == getattr(view, name).tobytes()
        assert (again.rules, again.seat, again.legal_actions()) == (view.rules, view.seat, view.legal_actions())
        assert view.sample_game(0).view(view.seat).to_json() == view.to_json()


def test_a_stored_view_opens():
    text = (DATA / "view-1" / "view.json").read_text()
    view = View.from_json(text)
    assert json.loads(view.to_json())["history"] == json.loads(text)["history"]
    assert (view.phase, view.deal_count()) == ("show", 174)


def spoiled(view, index=None, **change):
    content = json.loads(view.to_json())
    (content if index is None else content["history"][index]).update(change)
    return json.dumps(content)


@pytest.mark.parametrize(
    ("index", "change", "message"),
    [
        (None, {"format": 2}, "upgrade"),
        (None, {"seat": 3}, "seat must be"),
        (None, {"hand": ["plum"] * 6}, "plum twice"),
        (None, {"hand": ["plum", "white", "scarlet", "green", "mustard", "peacock"]}, "no card of some kind"),
        (None, {"rules": {"players": 3, "board": "a.json"}}, "whole board"),
        (None, {"to_move": 0}, "leaves to_move at 1"),
        (None, {"history": [3]}, "event 1 .* must be an object"),
        (0, {"result": 13}, "event 1 .* a roll must be"),
        (0, {"seat": 1}, "event 1 of the view cannot be so"),
        (1, {"action": "stay"}, "event 2 .* not legal"),
        (2, {"result": 0}, "event 3 of the view cannot be so"),
        (3, {"action": "show"}, "event 4 of the view cannot be so"),
        (3, {"action": "show white"}, "no deal fits"),
    ],
)
def test_a_bad_or_impossible_view_is_explained(index, change, message):
    view = scripted("roll; move kitchen; suggest white dagger; show dagger").view(0)
    with pytest.raises(CluedoError, match=message):
        View.from_json(spoiled(view, index, **change))


@pytest.mark.parametrize("text", [None, "", "[]", "{", "{}"])
def test_what_is_no_view_is_refused(text):
    with pytest.raises(CluedoError, match="view"):
        View.from_json(text)


def test_a_card_cannot_lie_at_two_places_in_the_row():
    asks = "suggest plum rope study; peek 0; suggest scarlet dagger garage; peek 0; suggest plum rope study; peek 1"
    view = played(Game(Rules(2, "none"), deal=TWO, first=0), asks).view(0)
    with pytest.raises(CluedoError, match="two places"):
        View.from_json(spoiled(view, -1, result="green"))


@pytest.mark.parametrize("space", ["full", "compact", "compact-accuse"])
@pytest.mark.parametrize("rules", RULES[:6], ids=variant_id)
def test_compact_undoes_expand(rules, space):
    for steps in range(0, 42, 3):
        game = position(rules, 1, steps)
        view = game.view(game.to_move or 0)
        offered = {choice: view.expand(choice, space) for choice in view.action_mask(space).nonzero()[0][:50]}
        for action in {*offered.values(), 0, 1}:
            if action in offered.values():
                assert view.expand(view.compact(action, space), space) == action
            else:
                assert view.compact(action, space) is None


def test_of_several_goals_compact_gives_the_one_that_is_reached():
    view = scripted("roll").view(0)
    rooms = view.rules.card_set.rooms
    assert [view.compact(f"move {room}", "compact") for room in rooms] == list(range(len(rooms)))
    squares = [action for action in view.legal_actions() if "," in view.describe(action)]
    assert {view.compact(action) for action in squares} == {None}
