import dataclasses
import json
import pickle
import re

import pytest

from cluedo_env import CluedoError, Game, Rules
from cluedo_env.batch import kernels
from random_variants import corridor_board, random_rules
from support import DATA, ROOT, position

STATION = DATA / "format-2" / "edition.json"


@pytest.mark.parametrize("counts", [(3, 3, 4), [3, 3, 4], "3x3x4", "3 X 3 X 4", "3\u00d73\u00d74", "3,3,4"])
def test_an_edition_by_its_counts(counts):
    cards = Rules(3, "none", edition=counts).cards
    assert cards == ("plum", "white", "scarlet", "rope", "dagger", "wrench", *Rules().cards[12:16])


def test_the_built_in_editions():
    classic, orchid = Rules(board="classic-1949"), Rules(board="classic-1949", edition="Orchid 2016")
    assert orchid.cards == tuple("orchid" if card == "white" else card for card in classic.cards)
    assert Game(orchid).view(0).places["orchid"] == Game(classic).view(0).places["white"]
    assert Rules.preset("large").card_set.shape == (10, 8, 12)
    assert Rules.preset("speed-clue").cards == classic.cards
    assert Rules(board="none").cards == Rules().cards
    assert Rules(edition="mansion-2012") == Rules()


def test_an_edition_from_a_file_with_other_names():
    rules = Rules(2, "none", edition=STATION, face_down=0)
    assert rules.cards == ("porter", "dr_signal", "stoker", "shovel", "lamp", "platform", "waiting_room", "café")
    game = Game(rules, 0, first=0)
    game.apply("Suggest the Signaller with the spade in the cafe")
    assert game.history()[0].text == "suggest dr_signal shovel café"
    assert Rules(**json.loads(json.dumps(rules.to_json()))) == rules


def test_names_that_differ_only_by_a_title_or_a_vowel_mark():
    edition = Rules(2, **names(suspects=["Mr Smith", "Mrs. Smith", "आर्या", "आर्य"])).card_set
    assert edition.suspects == ("mr_smith", "mrs_smith", "आर्या", "आर्य")
    assert edition.cards_in("mrs smith, आर्य and Mr. Smith") == [1, 3, 0]
    assert edition.find("Smith") is None


def test_an_editions_rooms_keep_their_places_where_the_board_has_them():
    mansion, moved = Game(Rules()).view(0), Game(Rules(edition="classic-1949")).view(0)
    assert moved.rules.cards[12:] == Rules(board="classic-1949").cards[12:]
    assert moved.steps("kitchen", "study") == mansion.steps("kitchen", "study")
    assert moved.steps("ballroom", "centre") == mansion.steps("courtyard", "centre")


def test_a_board_brings_its_own_number_of_rooms():
    assert Rules(board=corridor_board(4)).card_set.shape == (6, 6, 4)
    assert Rules(3, corridor_board(4), edition="3x2x4").cards[-1] == "room_d"


def test_only_given_keywords_override_a_preset():
    assert (
        Rules(preset="tiny")
        == Rules.preset("Tiny")
        == Rules(2, "none", max_turns=4, edition=(1, 1, 5), face_down=0, last_player_wins=True)
    )
    changed = Rules.preset("small", players=4, max_turns=600)
    assert (changed.players, changed.max_turns, changed.card_set.shape) == (4, 600, (2, 2, 3))
    assert dataclasses.replace(Rules.preset("large"), players=6) == Rules.preset("large").with_players(6)


def names(**kinds):
    return {"board": "none", "edition": {"suspects": ["a", "b"], "weapons": ["c", "d"], "rooms": [*"efgh"]} | kinds}


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"board": "none", "edition": "1x1x4"}, "6 cards are too few for 4 players"),
        ({"players": 2, "board": "none", "edition": "2x2x3"}, "shorter face_down row"),
        ({"edition": "master-detective"}, "9 rooms and the edition master-detective has 12"),
        ({"edition": "3x6x9"}, "pawn for each of the 4 players"),
        ({"board": "classic-1949", "edition": "7x6x9"}, "one square for each of"),
        ({"board": "none", "edition": "13x1x1"}, "suspects must be a whole number from 1 to 12"),
        ({"board": "none", "edition": "11x10x10"}, "31 cards and the limit is 30"),
        ({"board": "none", "edition": (3, 3)}, "list of 3"),
        ({"board": "none", "bonus_cards": True}, "give a board"),
        ({"edition": "master-detectiv"}, "did you mean 'master-detective'"),
        ({"board": "speedclue"}, "did you mean 'speed-clue'"),
        ({"board": None}, 'give "none"'),
        (names(suspects=["Mr Smith", "Smith"]), "taken by another"),
        ({"preset": "huge"}, "unknown preset"),
        ({"leftovers": "burnt"}, "unknown leftovers"),
        ({"face_down": 5}, "from 0 to 4"),
        (names(weapons=["c", "A"]), "taken by another, a"),
        (names(weapons=["c", ["d", "b"]]), "taken by another, b"),
        (names(rooms=["centre", *"fgh"]), "cannot be called 'centre'"),
        (names(rooms=[]), "rooms must be a list of 1 to 12"),
    ],
)
def test_an_impossible_variant_gets_one_clear_line(keywords, message):
    with pytest.raises(CluedoError, match=message) as error:
        Rules(**keywords)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize("seed", range(24))
def test_any_variant_survives_a_record_and_a_pickle(seed):
    game = position(random_rules(seed), seed, 30)
    for copy in (
        Game.from_record(json.loads(json.dumps(game.record(), sort_keys=True))),
        pickle.loads(pickle.dumps(game)),
    ):
        assert (copy.rules, copy.deal, copy.history()) == (game.rules, game.deal, game.history())


def test_the_sample_files_in_the_manual():
    edition, deck = map(
        json.loads, re.findall(r"```json\n(.*?)```", (ROOT / "docs" / "rules.md").read_text(), re.DOTALL)
    )
    assert Rules(3, "none", edition=edition).card_set.shape == (3, 2, 4)
    assert sum(Rules(bonus_cards=True, deck=deck).bonus_deck.counts) == 13


def test_a_stored_record_of_format_2():
    game = Game.load(DATA / "format-2" / "record.json")
    assert game.record() == json.loads((DATA / "format-2" / "record.json").read_text()) | {"format": 3}
    assert (game.rules.card_set, game.outcome) == (
        Rules(2, "none", edition=STATION, face_down=0).card_set,
        "last_player",
    )


def test_a_record_names_no_file():
    with pytest.raises(CluedoError, match="not a name or path"):
        record = Game(Rules.preset("tiny")).record()
        Game.from_record(record | {"rules": record["rules"] | {"edition": str(STATION)}})


def test_a_new_edition_needs_no_new_compilation():
    from cluedo_env import Games

    def play(rules):
        games = Games(rules, 2, 0)
        games.step(games.masks.argmax(axis=1))
        return [len(each.signatures) for each in (kernels.begin, kernels.advance, kernels.observe)]

    assert play(Rules()) == play(Rules.preset("large")) == play(random_rules(3))
