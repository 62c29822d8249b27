"""Other editions, one's own cards, hand sizes and ways of answering, in both forms of file."""

import json
from math import comb
from pathlib import Path

import pytest

from cluedo_agents.solver import from_json
from cluedo_agents.solver.log.read import read_case
from cluedo_agents.solver.solve import solve_case
from cluedo_env import CluedoError
from notes import meaning

FOUR = "players: Ann, Ben, Cat, Dev\n"
MINE = "me: Ann\nhand: Plum, Rope, Kitchen, Dagger\n"
SWEDISH = {
    "suspects": ["Överste Senap", "Fru Påfågel", "Prof. Plommon"],
    "weapons": ["Rep", "Pil och båge", "Kniv"],
    "rooms": ["Kök", "Rose", "Rose Garden", "Garden"],
}
LISTED = "".join(f"{kind}: {', '.join(names)}\n" for kind, names in SWEDISH.items())


def read(content):
    return read_case(content, Path()) if isinstance(content, str) else from_json.read_case(content, Path())


def solved(content):
    return solve_case(read(content))


@pytest.mark.parametrize(
    ("cards", "edition"),
    [
        (["Kitchen"], "mansion-2012"),
        (["Kitchen", "Lounge"], "classic-1949"),
        (["Library", "Dr. Orchid"], "orchid-2016"),
        (["Courtyard", "Library"], "master-detective"),
        (["Sgt. Grey"], "master-detective"),
    ],
)
def test_an_edition_is_recognised_from_the_cards_named(cards, edition):
    events = [{"has": {"player": "b", "card": card}} for card in cards]
    assert read({"players": ["a", "b", "c"], "events": events}).edition.name == edition
    assert read(f"players: a, b, c\nb has {', '.join(cards)}").edition.name == edition


def test_accents_as_separate_characters():
    assert read({"players": ["a", "b"], "face_up": ["Keittio\u0308", "Ko\u0308ysi"]}).face_up == [18, 6]


def test_a_players_name_is_no_sign_of_an_edition():
    log = "players: Rose, Hall, Ben\nRose suggests Plum, Rope, Kitchen; Hall shows Rose"
    assert read(log).edition.name == "mansion-2012"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            FOUR + "Ben has Garage\nCat has Lounge",
            r"line 3: lounge is a card of classic-1949, which has no garage \(line 2\)",
        ),
        (FOUR + "board: mansion-2012\nCat has Lounge", "'edition: classic-1949'"),
        (FOUR + LISTED + "Cat has Lounge", "not among the cards that are listed"),
        (FOUR + LISTED + "edition: orchid-2016", "both listed and named"),
        (FOUR + "hand sizes: 6, ?, ?, ?", "hands of 6, ., ., . .* do not make 18"),
        (FOUR + "face up: Rope", "1 face up"),
        (FOUR + MINE.replace(", Dagger", ""), "the hand has 3 cards but Ann holds 4 or 5"),
        (FOUR + MINE + "hand sizes: 5, ?, ?, ?", "the hand has 4 cards but Ann holds 5"),
        ({"players": ["a", "b"], "events": [{"has": {"player": "b", "card": "Green?"}}]}, r"event 1: .*'Green\?'"),
        ({"players": ["a", "b"], "board": "mansion-2012", "face_up": ["Ballroom"]}, "classic-1949 has"),
    ],
)
def test_cards_and_sizes_that_do_not_fit(content, message):
    with pytest.raises(CluedoError, match=message):
        read(content)


def test_listed_cards_keep_their_names():
    result = solved(
        LISTED + "players: Ann, Ben, Cat\nme: Ann\nhand: Senap, Rose, Garden\n"
        "Ann suggests prof plommon, PIL OCH BAGE, Rose Garden; nobody shows"
    )
    assert list(result["probabilities"]) == [name for names in SWEDISH.values() for name in names]
    assert result["envelopes"] == [{"cards": ["Prof. Plommon", "Pil och båge", "Rose Garden"], "probability": 1}]
    assert result["deals"] == comb(4, 2)
    asked = {"by": "Ann", "cards": ["Prof. Plommon", "Pil och båge", "Rose Garden"], "refuted_by": None}
    game = {"players": ["Ann", "Ben", "Cat"], "me": "Ann", "hand": ["Överste Senap", "Rose", "Garden"]}
    assert solved(game | {"cards": SWEDISH, "events": [{"suggestion": asked}]}) == result


CREW = "Tilda Otter, Morgan Finch, Morgan Lee, Dr. Barnaby Reed"
SHIP = "{}: " + CREW + "\n{}: Cutlass, Hook, Musket\n{}: Deck, Galley, Hold\nplayers: Ann, Ben, Cy\n"
OUR_SHIP = SHIP.format("suspects", "weapons", "rooms")


@pytest.mark.parametrize(
    "top",
    [
        SHIP.format("pirates", "weapons", "rooms"),
        SHIP.format("Crew", "Tools", "Places"),
        "Place: Oulu, home\n" + SHIP.format("pirates", "weapons", "decks").replace(": ", ","),
    ],
)
def test_own_kinds_first_names_and_other_prepositions(top):
    typed = read(top + "Ann suggests Tilda with the Cutlass on the Deck; Ben shows Tilda\nCy has Barnaby, Lee and Hold")
    plain = "Ann suggests Tilda Otter, Cutlass, Deck; Ben shows Otter\nCy has Dr. Barnaby Reed, Morgan Lee, Hold"
    assert meaning(typed) == meaning(OUR_SHIP + plain)
    assert " as suspects" in typed.edition.name


@pytest.mark.parametrize(
    ("name", "message"), [("Morgan", "morgan_finch or morgan_lee"), ("Tilda Finch", "'Tilda Finch'"), ("Dr", "'Dr'")]
)
def test_a_short_name_must_be_one_cards(name, message):
    with pytest.raises(CluedoError, match=message):
        read(f"{OUR_SHIP}Ben has {name}")


def test_an_edition_file_is_found_beside_the_log(tmp_path):
    (tmp_path / "ours.json").write_text(json.dumps(SWEDISH))
    assert read_case(FOUR + "edition: ours.json", tmp_path).edition.shape == (3, 3, 4)


def test_unknown_sizes_sum_over_the_ways_that_they_can_be():
    log = FOUR + MINE + "Ben suggests Green, Pistol, Study; Dev shows\nCat has Garage\n"
    parts = [solved(log + f"hand sizes: 4, {sizes}") for sizes in ("4, 5, 5", "5, 4, 5", "5, 5, 4")]
    result = solved(log)
    assert result == solved(log + "hand sizes: 4, ?, ?, ?") == solved(log + "hand sizes: ?")
    assert result["deals"] == sum(part["deals"] for part in parts)
    weighted = sum(part["deals"] * part["probabilities"]["green"]["Dev"] for part in parts) / result["deals"]
    assert result["probabilities"]["green"]["Dev"] == pytest.approx(weighted, rel=1e-12)
    assert solved(log + "hand sizes: ?, 4, ?, ?") == parts[0]
    assert read({"players": list("abcd"), "hand_sizes": [4, "?", None, 4]}).sizes == [(4, 5, 5, 4)]


@pytest.mark.parametrize(
    ("lines", "sizes", "row"),
    [
        ("", [(7, 7)], 4),
        ("hand sizes: 9, ?", [(9, 9)], 0),
        ("face down: 1", [(8, 9), (9, 8)], 1),
        ("edition: master-detective\nhand sizes: ?, 13", [(14, 13)], 0),
        ("edition: 2x2x3", [(2, 2)], 0),
    ],
)
def test_two_players_have_a_row_unless_their_hands_take_every_card(lines, sizes, row):
    case = read("players: Ann, Ben\n" + lines)
    assert (case.sizes, case.face_down) == (sizes, row)


@pytest.mark.parametrize(
    ("answers", "ben", "dev"), [("first", False, True), ("all", False, False), ("partial", True, True)]
)
def test_who_can_still_hold_a_card_depends_on_how_the_table_answers(answers, ben, dev):
    odds = solved(f"{FOUR}answers: {answers}\nAnn suggests Green, Pistol, Study; Cat shows")["probabilities"]["green"]
    assert (odds["Ben"] > 0, odds["Dev"] > 0) == (ben, dev)


def test_where_everybody_answers_my_own_answers_can_be_left_out():
    asked = FOUR + MINE + "answers: all\nDev suggests Plum, Pistol, Study"
    assert solved(asked) == solved(asked + "; Ben passes; I show; Cat passes")
    with pytest.raises(CluedoError, match="no deal fits"):
        solved(asked + "; I pass")


def test_a_contradiction_with_an_or_is_told_where():
    with pytest.raises(CluedoError, match="line 4: no deal fits"):
        solved(FOUR + "Ben has Green or Plum\nCat has Green\nDev has Plum\nDev has Rope")


def test_too_many_open_alternatives_are_refused(monkeypatch):
    monkeypatch.setattr("cluedo_agents.solver.solve.MAX_BRANCHES", 30)
    with pytest.raises(CluedoError, match=r"line 3: .* limit of 30 cases"):
        solved(FOUR + "Ben has Green or Plum\nCat has Rope or Dagger")
