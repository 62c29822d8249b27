"""Text and pictures, in any variant."""

import numpy as np
import pytest
from PIL import ImageColor

from cluedo_env import Game, Rules, view_as_text
from cluedo_env.render import render
from cluedo_env.render.artwork import card_colours
from cluedo_env.render.layout import layout_of, piece_positions
from cluedo_env.render.picture import font
from cluedo_env.render.story import initials, story
from cluedo_env.variant.names import display_name
from random_variants import random_rules
from table_agents import at_random

OWN_CARDS = {
    "suspects": ["Mr Blue", "Mrs Blue Jr", "Väinö", "Captain Nemo"],
    "weapons": ["Banjo", "Banana", "Rope"],
    "rooms": ["Sauna", "Boathouse", "Kitchen"],
}


@pytest.mark.parametrize("rules", [*map(random_rules, range(12)), Rules(3, "none", edition=OWN_CARDS)])
def test_any_variant_is_told_and_drawn(rules):
    view = at_random(rules, 0, 25).view(1)
    assert all(display_name(card) in view_as_text(view) for card in rules.cards)
    for language in ("en", "fi"):
        lines = story(view, language)
        assert len(lines) == len(view.history())
        assert not any("None" in line for line in lines)
    picture = render(view, "rgb_array")
    assert picture.shape == render(Game(rules, 1).view(0), "rgb_array").shape
    assert len(np.unique(picture.reshape(-1, 3)[::7], axis=0)) > 20


def test_without_a_board_seats_go_by_number_and_one_line_stands_for_all_suggestions():
    game = Game(Rules.preset("large", players=5), 0, first=0)
    text = view_as_text(game.view(0), beliefs=False)
    assert "Seat 0 (you): 6 cards\nSeat 1: 6 cards\nSeat 2: 5 cards" in text
    assert "Weapons: Rope, Dagger, Wrench, Pistol, Candlestick, Lead Pipe, Poison, Horseshoe" in text
    assert text.endswith("Your legal actions: accuse; suggest SUSPECT WEAPON ROOM, with any three such cards\n")
    game.apply("suggest " + " ".join(game.deal.envelope))
    assert story(game.view(3))[0].startswith("Seat 0 suggests ")
    assert story(game.view(3))[0].endswith(". Nobody can answer.")


def test_suspects_without_artwork_can_be_told_apart():
    edition = Rules(3, "none", edition=OWN_CARDS | {"suspects": ["Mr Blue", "Lady Navy", "Väinö", "Plum"]}).card_set
    colours = card_colours(edition)
    assert len({colours[card] for card in edition.suspects}) == 4
    assert ImageColor.getrgb(colours["mr_blue"]) == (0, 0, 255)
    assert initials(["Banjo", "Banana", "Rope", "Lead Pipe"]) == ["B1", "B2", "Ro", "LP"]


@pytest.mark.parametrize("board", ["mansion-2012", "classic-1949"])
def test_all_the_pieces_fit_in_any_room_without_overlapping(board):
    rules = Rules(board=board)
    plan, pieces = rules.floor_plan, rules.cards[:12]
    for area in layout_of(plan).areas:
        positions = piece_positions(plan, dict.fromkeys(pieces, plan.place_names[area.place])).values()
        assert all((int(y), int(x)) in plan.place_cells[area.place] for x, y, _ in positions)
        gaps = [max(abs(a.x - b.x), abs(a.y - b.y)) - a.size for a in positions for b in positions if a is not b]
        assert min(gaps) > -0.02


def test_pictures_keep_the_dots_of_finnish_letters():
    shapes = [bytes(font(15).getmask(letter)) for letter in "aäoö\N{SNOWMAN}"]
    assert len(set(shapes)) == 5
