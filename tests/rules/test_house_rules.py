"""The ways of playing without a board, and the other switches, each in a scripted game."""

import pytest

from cluedo_env import CluedoError, Deal, Game, IllegalActionError, Rules
from support import legal, played

CARDS = {"edition": "2x2x3", "face_down": 0}
DEAL = Deal(["plum", "rope", "study"], [["white", "courtyard"], ["dagger", "games_room"]])


def two(board, **rules):
    return Game(Rules(2, board, **CARDS | rules), 0, deal=DEAL, first=0)


def test_without_a_board_a_turn_is_a_question_or_an_accusation():
    game = two("none")
    assert legal(game)[:2] == ["accuse", "suggest plum rope courtyard"]
    assert len(legal(game)) == 13
    assert (game.characters, game.view(0).places) == ([], {})
    played(game, "suggest plum dagger games_room")
    assert legal(game) == ["show dagger", "show games_room"]
    played(game, "show dagger")
    assert (game.turn, game.to_move, game.view(0).seen) == (1, 1, {"dagger": 1})
    played(game, "accuse; accuse plum rope study")
    assert (game.outcome, game.winner) == ("solved", 1)


def test_in_speed_clue_a_turn_is_a_question_and_then_a_chance_to_accuse():
    game = two("speed-clue")
    assert all(text.startswith("suggest") for text in legal(game))
    assert legal(played(game, "suggest plum rope study")) == ["pass", "accuse"]
    assert played(game, "pass").to_move == 1
    played(game, "suggest white rope study; show white; accuse; accuse plum rope study")
    assert game.winner == 1


@pytest.mark.parametrize("text", ["roll", "move study", "suggest plum rope", "send plum study"])
def test_a_boards_actions_are_refused_without_one(text):
    with pytest.raises(IllegalActionError):
        two("none").apply(text)


def test_the_last_player_wins_only_where_the_rules_say_so():
    wrong = "accuse; accuse white rope study"
    assert played(two("none"), wrong).outcome is None
    game = played(two("none", last_player_wins=True, max_turns=1), wrong)
    assert (game.outcome, game.winner) == ("last_player", 1)
    assert game.view(1).probability("plum", "envelope") < 1  # nobody has looked in the envelope for the winner


def test_dealt_leftovers_make_the_first_seats_hands_longer():
    rules, firsts = Rules(5, leftovers="dealt"), set()
    for seed in range(20):
        game = Game(rules, seed)
        sizes = [len(game.deal.hands[(game.first + order) % 5]) for order in range(5)]
        assert (sizes, game.deal.face_up) == ([4, 4, 4, 3, 3], [])
        assert game.view(0).hand_sizes == list(map(len, game.deal.hands))
        assert Game(rules, seed + 1, deal=game.deal).first == game.first
        with pytest.raises(CluedoError, match="longer hands go from the first seat"):
            Game(rules, deal=game.deal, first=(game.first + 1) % 5)
        firsts.add(game.first)
    assert len(firsts) > 3


@pytest.mark.parametrize(("row", "hand", "face_up"), [(0, 9, 0), (1, 8, 1), (2, 8, 0), (4, 7, 0)])
def test_the_length_of_the_row(row, hand, face_up):
    game = Game(Rules(2, "none", face_down=row), 0, first=0)
    deal = game.deal
    assert (len(deal.face_down), len(deal.hands[1]), len(deal.face_up)) == (row, hand, face_up)
    game.apply("suggest " + " ".join(deal.envelope))
    assert [text for text in legal(game) if text.startswith("peek")] == [f"peek {position}" for position in range(row)]


def test_a_seat_can_ask_for_the_geometry():
    view = Game(Rules()).view(0)
    assert view.steps("Games Room", "bedroom") == view.steps("bedroom", "games_room") <= 10
    square = next(iter(view.rules.floor_plan.squares))
    assert view.steps(square, "{},{}".format(*square)) == view.expected_turns("study", "study") == 0
    assert view.expected_turns("dining_room", "kitchen") == 1  # a door joins them
    assert 1 < view.expected_turns("garage", "centre") < 3
    for bad in (lambda: view.steps("rope", "study"), lambda: view.expected_turns("study", square)):
        with pytest.raises(CluedoError):
            bad()
    with pytest.raises(CluedoError, match="without a board"):
        two("none").view(0).steps("study", "study")
