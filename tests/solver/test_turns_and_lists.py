"""Headings that say whose turn it is, lists of those who answered, and the names on other sets' cards."""

from pathlib import Path

import pytest

from cluedo_agents.solver.log.read import read_case
from cluedo_env import CluedoError
from notes import meaning

TOP = "players: Eva, Kim, Lou, Max\nme: Eva\nanswers: all\nhand: Plum, Rope, Kitchen, Garage\nface up: Wrench, White\n"
PAWNS = "players: Scarlet, Green, White, Plum\nanswers: all\n"
CARDS = "Green, Dagger, Bedroom"
ASKED = f"Eva suggests {CARDS}"


def error(log):
    with pytest.raises(CluedoError) as refused:
        read_case(log, Path())
    return str(refused.value)


@pytest.mark.parametrize(
    "heading",
    [
        *("{n}) {name}", "#{n} {name}", "Turn {n}: {name}", "Round 1, turn {n} ({name})", "{name}, turn {n}"),
        *("{name}'s turn", "{n}. {name}\u2019s turn:", "**{name}:**", "Turn: {name}", "Vuoro {n} - {name}"),
    ],
)
@pytest.mark.parametrize("subject", ["{name} ", "- "])
def test_a_heading_only_says_whose_turn_it_is(heading, subject):
    first = f"{heading}\n{subject}suggests {CARDS}\nLou shows Dagger\n".format(n=1, name="Eva")
    second = f"{heading}\n{subject}asks Mustard, Pistol, Study; Max shows\n".format(n=2, name="Kim")
    nothing = heading.format(n=3, name="Lou")
    plain = f"{ASKED}; Lou shows Dagger\nKim suggests Mustard, Pistol, Study; Max shows"
    assert meaning(TOP + first + second + nothing) == meaning(TOP + plain)
    assert sum("a heading" in what for _, what in read_case(TOP + first + second, Path()).skipped) == 2


SAME = {
    f"{ASKED}; Kim shows; Lou shows": [
        f"{ASKED}; refuted by Lou, Kim",
        f"{ASKED} (disproved by Kim & Lou)",
        f"{ASKED}\nShown by: Kim,Lou\nPassed: Max",
        f"{ASKED}; answered by Kim and Lou, Max passes",
        f"{ASKED}; shown by Kim, Lou; passed by Max",
        f"{ASKED}; showed: Kim, Lou, Max nothing",
        f"{ASKED}; shown by Kim, Lou; nobody else",
        f"My turn\n{CARDS}; shown by Kim, Lou",
        f"Evan vuoro: {CARDS}; Kim ja Lou näyttävät",
        f"Eva's turn: I ask {CARDS}; shown by Kim, Lou",
    ],
    f"{ASKED}; everybody shows": [f"{ASKED}; shown by Kim, Lou, and Max", f"{ASKED}; refuted by all"],
    f"{ASKED}; Kim shows": [f"{ASKED}; shown by Kim, Lou and Max pass", f"{ASKED}; passed: Lou, Max; shown by Kim"],
    f"{ASKED}; nobody shows": [f"{ASKED}; shown by nobody", f"{ASKED}; passed by Kim, Lou, Max"],
    f"{ASKED}; Kim shows Dagger; Max shows Bedroom": [f"{ASKED}; shown by Kim (knife), Max (Bedroom)"],
    "Kim has Study, Games Room, Green": ["Kim has the office, the game room and Mayor Green"],
}


@pytest.mark.parametrize(("plain", "typed"), [(plain, typed) for plain, forms in SAME.items() for typed in forms])
def test_other_ways_to_say_it(plain, typed):
    assert meaning(TOP + typed) == meaning(TOP + plain) != meaning(TOP)


def test_a_list_of_players_who_are_called_after_cards():
    asked = f"{PAWNS}Scarlet suggests {CARDS}; "
    assert meaning(asked + "shown by Green, Plum") == meaning(asked + "Green shows; Plum shows")
    headed = f"{PAWNS}1. Scarlet\nGreen with the dagger in the bedroom; shown by Green, Plum"
    assert meaning(headed) == meaning(asked + "Green shows; Plum shows")
    assert "can be the card that is shown or another player" in error(asked + "shown by Plum, Green")


def test_a_set_with_an_office_and_a_study_keeps_them_apart():
    top = "players: A, B\nsuspects: X, Y, Z\nweapons: Axe, Saw, Pin\nrooms: Study, Office, Attic\nface down: 0\n"
    assert meaning(top + "A has Office") != meaning(top + "A has Study")


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (f"{ASKED}\n1. Kim", "'Kim' alone can answer the suggestion on line 6"),
        (f"{ASKED}\nKim shows\nLou:", "'Lou' alone can answer"),
        (f"Turn 1: Eva\n{ASKED}\n1. Kim\n2. Lou", "'Kim' alone can answer"),
        (f"{ASKED}\nKim", "say what that player did"),
        (f"1. Eva\n{ASKED}\n2. Kim\nLou shows", "follows no open suggestion"),
        (f"1. Eva\n{CARDS}; Kim shows\nMustard, Pistol, Study; Lou shows", "line 8"),
        ("1. Kim\nhas Green", "line 7"),
        ("1. Kim\nsuggests Green, Dagger, Bedrom; Lou shows", "did you mean 'bedroom'"),
        ("Player,Suspect,Weapon,Room,Card\nEva,Green,Dagger,Bedroom,Dagger", "but not who showed it"),
        ("1. Kin", "'Kin'"),
        (f"{ASKED}; shown by Kim, Lou, Max passes", "'Lou' can belong to the list before it"),
        (f"{ASKED}; shown by Kim, and Lou, Max passes", "'Lou' can belong to the list before it"),
        (f"{ASKED}; Dagger shown by Kim, Lou", "it is unclear who shows dagger"),
        (f"{ASKED}; shown by Kim, Kim", "twice"),
    ],
)
def test_what_has_two_readings_is_refused(lines, message):
    assert message in error(TOP + lines)
