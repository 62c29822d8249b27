"""The ways of playing without a board, and the other switches, each in a scripted game."""

import pytest

from cluedo_env import CluedoError, Deal, Game, IllegalActionError, Rules, observation_slices
from cluedo_env.render.story import happenings, story
from support import DATA, legal, played, scripted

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


FIVE = Deal(
    ["plum", "rope", "courtyard"],
    [["green"], ["white"], ["scarlet"], ["dagger"], ["wrench"]],
    face_up=["games_room"],
)


def test_every_rival_who_can_answer_shows_a_card_in_turn():
    game = Game(Rules(5, "none", edition="4x3x2", answers="all"), deal=FIVE, first=0)
    played(game, "suggest white dagger courtyard")
    assert (game.to_move, legal(game), game.view(0).probability("dagger", 2) > 0) == (1, ["show white"], True)
    played(game, "show white")
    assert (game.to_move, legal(game), game.view(0).probability("dagger", 2)) == (3, ["show dagger"], 0)
    assert (happenings(game.view(4))[0].passed, happenings(game.view(4))[0].answered) == ((2,), (1, 3))
    played(game, "show dagger")
    assert (game.turn, game.view(0).seen, game.view(1).seen) == (1, {"white": 1, "dagger": 3}, {})
    assert [event[2:] for event in game.view(1).history()[1:]] == [("show white", 0), ("show", 0)]
    assert (happenings(game.view(4))[0].passed, happenings(game.view(4))[0].answered) == ((2, 4), (1, 3))
    assert story(game.view(0))[1:] == [
        "Seat 1 shows White to Seat 0. Seat 2 cannot answer.",
        "Seat 3 shows Dagger to Seat 0. Seat 4 cannot answer.",
    ]
    answered = game.view(0).observation()[observation_slices(rules=game.rules)["answered"]].reshape(6, -1)
    assert answered.any(axis=1).tolist() == [False, True, False, True, False, False]


@pytest.mark.parametrize("answers", ["first", "all"])
def test_nobody_can_tell_whether_a_refuter_had_a_choice(answers):
    views = []
    for second, third in (("dagger", "wrench"), ("wrench", "dagger")):
        hands = [["green", "games_room"], ["white", second], ["study", third], ["scarlet", "pistol"]]
        deal = Deal(["plum", "rope", "courtyard"], hands)
        game = Game(Rules(4, "none", edition="4x4x3", answers=answers), deal=deal, first=0)
        played(game, "suggest white dagger study; show white" + "; show study" * (answers == "all"))
        views.append([(view.to_json(), view._table.tobytes(), view._own.tobytes()) for view in map(game.view, (0, 3))])
    assert views[0] == views[1]


def test_without_summoning_a_suggestion_moves_no_pawn():
    game = scripted("roll; move kitchen; suggest white dagger; show dagger", summon=False)
    assert (game.view(0).places["white"], legal(game)) == ("centre", ["roll"])
    assert Game.from_record(game.record()).rules == Rules(3, summon=False) != Rules(3)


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


def test_a_stored_record_of_format_3():
    game = Game.load(DATA / "format-3" / "record.json")
    assert (game.rules, len(game.history())) == (Rules(answers="all", summon=False), 40)
