"""Each numbered rule of docs/rules.md, and each ruling, played out."""

from collections import Counter

import pytest

from cluedo_env import CluedoError, Game, IllegalActionError, Rules
from support import TWO, legal, played, scripted

# A turn that changes nothing much, for a pawn that is still in the centre.
IDLE = "roll; move 13,5"
PLUM_ASKS = "roll; move kitchen; suggest green dagger; show dagger"
WRONG = "roll; move centre; accuse plum rope study"


def test_1_two_to_six_different_pawns_and_everything_starts_in_the_centre():
    for players in range(2, 7):
        game = Game(Rules(players), players)
        assert len(set(game.characters)) == players
        assert list(game.view(0).places.values()) == ["centre"] * 12
    for players in (1, 7):
        with pytest.raises(CluedoError, match="from 2 to 6"):
            Rules(players)


def test_2_the_envelope_has_one_card_of_each_kind_and_every_card_gets_there():
    cards = Rules().cards
    envelopes = [Game(seed=seed).deal.envelope for seed in range(200)]
    assert all(s in cards[:6] and w in cards[6:12] and r in cards[12:] for s, w, r in envelopes)
    assert {card for envelope in envelopes for card in envelope} == set(cards)


@pytest.mark.parametrize(("players", "hand", "face_up"), [(3, 6, 0), (4, 4, 2), (5, 3, 3), (6, 3, 0)])
def test_3_hands_are_equal_and_the_rest_lies_face_up(players, hand, face_up):
    game = Game(Rules(players), 1)
    assert [len(cards) for cards in game.deal.hands] == [hand] * players
    assert len(game.deal.face_up) == face_up
    assert game.view(1).face_up == game.deal.face_up


def test_4_any_seat_may_start_and_play_passes_left():
    starts = Counter(Game(seed=seed).to_move for seed in range(800))
    assert all(160 < starts[seat] < 240 for seat in range(4))
    game = scripted()
    assert [played(game, IDLE).to_move for _ in range(3)] == [1, 2, 0]


def test_5_a_walk_is_the_sum_of_two_dice_in_straight_steps():
    game = scripted("roll; move 13,8", IDLE, IDLE, "roll", dice=[2, 12, 12, 2])
    squares = ["11,8", "12,7", "12,9", "13,6", "13,8", "13,10", "14,7", "14,9", "15,8"]
    assert legal(game) == ["move centre", *(f"move {square}" for square in squares if square != "11,8")]
    rolls = Counter(played(Game(seed=seed), "roll").view(0).roll for seed in range(3600))
    assert set(rolls) == set(range(2, 13))
    assert 520 < rolls[7] < 680
    assert 60 < rolls[12] < 140


def test_6_a_ten_takes_a_pawn_from_the_games_room_to_the_bedroom():
    for roll, arrives in ((7, False), (10, True), (11, True)):
        game = scripted(
            "roll; move games_room; suggest green dagger; show dagger", IDLE, IDLE, "roll", dice=[12, 12, 12, roll]
        )
        assert ("move bedroom" in legal(game)) == arrives
        assert "move games_room" not in legal(game)


def test_6_nobody_walks_through_the_centre():
    # From the west door, the east door is two steps through the centre and nine around it.
    game = scripted("roll; move 10,5", IDLE, IDLE, "roll", dice=[3, 12, 12, 4])
    assert not {"move 10,10", "move dining_room"} & set(legal(game))


def test_7_a_door_or_passage_is_a_whole_move():
    game = scripted("roll; move dining_room; suggest green dagger; show dagger", IDLE, IDLE)
    assert legal(game) == ["roll", "move kitchen"]
    played(game, "move kitchen; suggest green dagger; show dagger", IDLE, IDLE)
    assert legal(game) == ["roll", "move dining_room", "move garage"]
    assert played(game, "move garage").view(0).phase == "suggest"


def test_8_only_a_pawn_that_was_really_moved_may_stay():
    game = scripted("roll; move kitchen; suggest white dagger; show dagger")
    played(game, "stay; suggest plum pistol; show pistol", IDLE)
    assert "stay" not in legal(game), "Plum was named but was in the kitchen already"
    played(game, "move garage; suggest green dagger; show dagger")
    assert "stay" not in legal(game), "White has had a turn since being moved"


def test_9_entering_a_room_forces_a_suggestion_of_any_suspect_and_weapon():
    texts = legal(scripted("roll; move kitchen"))
    assert len(texts) == 36
    assert all(text.startswith("suggest") for text in texts)
    assert "suggest plum rope" in texts


def test_10_the_named_pawn_and_weapon_move_and_stay():
    places = scripted(PLUM_ASKS, IDLE, IDLE).view(2).places
    assert places["green"] == places["dagger"] == "kitchen"


def test_11_the_first_who_can_shows_a_card_of_their_choice_to_the_asker_alone():
    game = scripted("roll; move kitchen; suggest green pistol")
    assert game.to_move == 2
    assert legal(game) == ["show green", "show pistol", "show kitchen"]
    played(game, "show pistol")
    assert game.view(0).seen == {"pistol": 2}
    assert game.view(0).probability("green", 1) == 0
    assert game.view(1).seen == {}
    assert game.view(1).history()[-1] == (2, None, "show", 0)
    assert legal(scripted("roll; move kitchen; suggest green dagger")) == ["show dagger"]


def test_12_accusations_are_made_in_the_centre_alone():
    game = scripted()
    assert legal(game) == ["roll"]
    assert "move centre" not in legal(played(game, "roll"))
    played(game, "move 13,5", IDLE, IDLE, "roll; move centre")
    assert len(legal(game)) == 324


def test_13_a_right_accusation_wins():
    game = scripted(IDLE, IDLE, IDLE, "roll; move centre; accuse peacock lead_pipe bathroom")
    assert (game.outcome, game.winner, game.to_move, game.legal_actions()) == ("solved", 0, None, [])


def test_13_a_wrong_accuser_is_out_but_still_answers_and_is_still_moved():
    game = scripted(IDLE, IDLE, IDLE, "roll; move centre; accuse peacock lead_pipe kitchen", IDLE)
    for seat in (0, 1):
        odds = game.view(seat).envelopes()
        assert odds[5, 5, 6] == 0
        assert 0 < odds[5, 5, 8] < 1
        assert odds[:, :, 6].sum() > 0
    played(game, "roll; move garage; suggest plum rope; show rope")
    assert (game.to_move, game.view(1).out, game.view(1).places["plum"]) == (1, [0], "garage")


def test_14_the_last_player_does_not_win_by_default():
    game = scripted(IDLE, IDLE, IDLE, WRONG, WRONG)
    assert not game.is_over
    assert (played(game, WRONG).outcome, game.winner) == ("unsolved", None)


def bonus(effect, *actions):
    return scripted("roll; move 5,8", *actions, bonus_cards=True, draws=[effect])


def test_15_a_bonus_square_needs_no_exact_roll_and_is_plain_without_the_cards():
    assert {"move 5,8", "move 12,7"} <= set(legal(scripted("roll", bonus_cards=True, dice=[5])))
    assert "move 5,8" not in legal(scripted("roll", dice=[5]))
    assert scripted("roll; move 5,8").to_move == 1


def test_15_each_effect():
    assert bonus("roll_again", "roll; move 7,5").to_move == 1, "a second square draws no second card"
    assert bonus("go_anywhere", "move garage").view(0).phase == "suggest"
    assert legal(bonus("ask_opponent")) == ["ask white", "ask scarlet"]
    asked = bonus("ask_opponent", "ask scarlet; show bedroom")
    assert (asked.view(0).seen, asked.view(1).seen) == ({"bedroom": 2}, {})
    assert bonus("name_card", "name kitchen").view(1).probability("kitchen", 2) == 1
    assert bonus("name_card", "name peacock").view(1).probability("peacock", "envelope") == 1
    assert "stay" in legal(bonus("send_pawn", "send white garage"))


def test_15_no_card_is_drawn_where_the_turn_began_and_an_empty_deck_is_refilled():
    deck = {"cards": [{"effect": "name_card"}]}
    game = scripted("roll; move 5,8; name rope", "roll; move 5,8; name rope", IDLE, bonus_cards=True, deck=deck)
    assert played(game, "roll; move 5,8").to_move == 1
    with pytest.raises(IllegalActionError, match="no send_pawn card"):
        scripted("roll; move 5,8", bonus_cards=True, deck=deck, draws=["send_pawn"])


def test_16_two_players_have_seven_cards_and_a_row_of_four():
    deal = Game(Rules(2), 0).deal
    assert (len(deal.hands[0]), len(deal.hands[1]), len(deal.face_down), deal.face_up) == (7, 7, 4, [])


def test_17_an_unanswered_question_earns_a_secret_look_at_a_new_card():
    game = scripted(deal=TWO)
    for position, room in enumerate(["courtyard", "games_room"] * 2):
        played(game, f"roll; move {room}; suggest plum rope")
        assert legal(game) == [f"peek {each}" for each in range(position, 4)]
        played(game, f"peek {position}", IDLE)
    assert game.view(0).seen == dict.fromkeys(TWO.face_down, "face_down")
    assert [event.result for event in game.view(1).history() if "peek" in event.text] == [None] * 4
    assert played(game, "roll; move study; suggest plum rope").to_move == 1


def test_18_two_players_have_no_bonus_cards():
    with pytest.raises(CluedoError, match="never used with two"):
        Rules(2, bonus_cards=True)


def test_the_turn_limit_truncates():
    game = scripted(IDLE, IDLE, max_turns=2)
    assert (game.outcome, game.winner) == ("truncated", None)


def test_the_classic_board_allows_accusing_before_moving_and_at_the_end_of_a_turn():
    game = Game(Rules(3, "classic-1949"), 0, first=0, dice=[2])
    assert legal(game) == ["roll", "accuse"]
    game.apply(played(game, "roll").legal_actions()[0])
    assert legal(game) == ["pass", "accuse"]
    assert played(game.copy(), "pass").to_move == 1
    assert played(game, "accuse", "accuse " + " ".join(game.deal.envelope)).winner == 0
