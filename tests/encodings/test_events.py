import numpy as np
import pytest

from cluedo_env import EVENT_FIELDS, EVENT_KINDS, EVENT_SCALES, Games, Rules, observation_slices
from random_variants import random_rules
from support import TWO, VARIANTS, position, scripted, variant_id


def told(view):
    """Each event without its empty cells, and with cards and kinds by name."""
    names = {"kind": EVENT_KINDS} | dict.fromkeys(("suspect", "weapon", "room", "card", "pawn"), view.rules.cards)
    return [
        {
            field: names[field][cell] if field in names else cell
            for field, cell in zip(EVENT_FIELDS, row, strict=True)
            if cell >= 0
        }
        for row in view.events().tolist()
    ]


def test_events_count_seats_from_the_observer_and_hide_what_it_did_not_see():
    game = scripted("roll; move kitchen; suggest scarlet pistol; show scarlet")
    asked = {"kind": "suggest", "suspect": "scarlet", "weapon": "pistol", "room": "kitchen", "pawn": "plum"}
    assert told(game.view(2)) == [
        {"kind": "roll", "seat": 1, "result": 12, "pawn": "plum"},
        {"kind": "move", "seat": 1, "room": "kitchen", "place": 6, "pawn": "plum"},
        asked | {"seat": 1, "other": 2},
        {"kind": "show", "seat": 2, "other": 1, "pawn": "white"},
    ]
    assert told(game.view(0))[-1] == {"kind": "show", "seat": 1, "other": 0, "card": "scarlet", "pawn": "white"}


def test_a_suggestion_after_staying_has_its_room_and_only_ones_own_peek_has_its_card():
    game = scripted("roll; move kitchen; suggest white rope; peek 2; stay; suggest green rope", deal=TWO)
    assert told(game.view(0))[3] == {"kind": "peek", "seat": 0, "card": "pistol", "place": 2, "pawn": "plum"}
    assert "card" not in told(game.view(1))[3]
    assert told(game.view(1))[-1]["room"] == "kitchen"


@pytest.mark.parametrize("rules", VARIANTS[::2] + [random_rules(seed) for seed in range(8)], ids=variant_id)
def test_events_say_what_the_history_says(rules):
    view = position(rules, 1, 150).view(1)
    for event, cells in zip(view.history(), told(view), strict=True):
        assert (cells["seat"] + 1) % rules.players == event.seat
        assert cells["kind"] == ("show" if event.action is None else rules.action_table[event.action].kind)
        named = {word for word in event.text.split()[1:] if word in rules.cards}
        assert named <= {cells.get(field) for field in ("suspect", "weapon", "room", "card")}
        if cells["kind"] in ("suggest", "show", "name"):
            assert event.result == ((cells["other"] + 1) % rules.players if "other" in cells else None)


@pytest.mark.parametrize("room", [5, 400])
def test_an_observation_has_the_latest_events(room):
    view = position(Rules(bonus_cards=True), 0, 60).view(2)
    keywords = {"beliefs": False, "events": room, "tallies": False}
    numbers, slices = view.observation(**keywords), observation_slices(**keywords)
    cells = numbers[slices["events"]].reshape(room, -1) * EVENT_SCALES - 1
    latest = view.events()[-room:]
    assert cells[: len(latest)].tolist() == latest.tolist()
    assert (cells[len(latest) :] == -1).all()
    assert np.abs(numbers).max() <= 1
    assert not {"known", "named", "odds"} & slices.keys()
    assert [card for card, held in zip(view.rules.cards, numbers[slices["hand"]], strict=True) if held] == view.hand


def test_a_batch_gives_the_same_events_padded():
    games, rng = Games(Rules(), 6, 0, actions="compact", players=[2, 4, 6], events=30), np.random.default_rng(0)
    for _ in range(50):
        games.step((games.masks * rng.random(games.masks.shape)).argmax(axis=1))
    events, lengths = games.events()
    for row, length in enumerate(lengths):
        assert events[row, :length].tolist() == games.view(row).events().tolist()
        assert (events[row, length:] == -1).all()
        assert (games.observations[row] == games.view(row).observation(events=30)).all()
    assert len(set(lengths)) > 1
