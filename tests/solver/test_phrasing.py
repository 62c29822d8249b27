"""A line means what its writer meant, or the error names the word that was not understood."""

import re
from pathlib import Path

import pytest

from cluedo_agents.solver.log.read import read_case
from cluedo_env import CluedoError
from notes import meaning

HAND = "Plum, Rope, Wrench, Kitchen, Study, Garage"
TOP = f"players: Red, Blue, Gold\nme: Red\nhand: {HAND}\n"
PAWNS = f"players: Scarlet, Green, White\nme: Scarlet\nhand: {HAND}\n"
ASKED = "Red suggests Green, Dagger, Bedroom"


def pairs(table):
    return [(plain, typed) for plain, forms in table.items() for typed in forms]


def error(log):
    with pytest.raises(CluedoError) as refused:
        read_case(log, Path())
    assert len(str(refused.value).splitlines()) == 1
    return str(refused.value)


SAME = {
    f"{ASKED}; Gold shows Dagger": [
        f"#1 {ASKED}; Blue passes; Gold shows Dagger",
        f"Round 2, turn 3: {ASKED}. Blue couldn't, but Gold showed me the knife!",
        f"Round 1\nT1 {ASKED}\n - Blue: no\n - Gold: yes, Dagger",
        f"19:45 {ASKED}; Blue passes\nGold shows Dagger# at last",
        f"{ASKED} (Dagger shown by Gold)",
        f"{ASKED}; Gold shows the Dagger card ✓",
        "**Red**: Green-Dagger-Bedroom → Gold shows Dagger",
        "I ask: Rev. Green w/ knife @ bedroom? Gold answers with the knife",
        "Red rolls a 7, moves to the bedroom and suggests Green with the dagger; Gold shows Dagger",
        "me,suggests,Green,Dagger,Bed,room,Gold,shows,Dagger,,,",
        "1. vuoro: Ehdotan Viherlevää tikarilla makuuhuoneessa, Bluella ei ole, Gold näytti minulle tikarin",
        "Time,Who,Suspect,Weapon,Room,Red,Blue,Gold\n19:45,Red,Green,Dagger,Bedroom,-,no,Dagger",
        "// round one\n1st turn: Red thinks it's Green, Dagger, Bedroom; Blue answers: no; Gold shows Dagger",
        "Who;Suspect;Weapon;Room;Refuted by;Card\nRed;Green;Dagger;Bedroom;Gold;Dagger",
        f"Player\tSuspect\tWeapon\tRoom\tAnswer\n{ASKED}\tGold shows Dagger",
        "Player,Suspect,Weapon,Room,Answer\nRed,Green,Dagger,Bedroom,Gold shows Dagger",
    ],
    f"{ASKED}; Gold shows": [f"{ASKED}; Gold shows ?", f"{ASKED}; Gold shows him one", f"{ASKED}; Gold shows Red"],
    f"{ASKED}; nobody shows": [
        f"{ASKED}; Blue and Gold pass",
        f"{ASKED}; Blue passes, the others can't",
        f"{ASKED}; no-one had any",
        f"{ASKED}; not disproved",
        f"{ASKED}; kaikki passaavat",
    ],
    "Blue lacks Green, Dagger": [
        "Blue doesn't have Green or Dagger",
        "Blue has neither Green nor Dagger",
        "Blue has none of Green/Dagger",
        "Blue hasn't got any of Green, Dagger",
        "Blue does not have either Green or Dagger",
        "Bluella ei ole Viherlevää eikä tikaria",
    ],
    "Blue has Green\nBlue lacks Dagger": ["Blue has Green but not Dagger", "Blue has Green and lacks Dagger"],
    "Blue has Green or Dagger": [
        "Blue has one of Green/Dagger",
        "Blue has any of Green, Dagger",
        "Bluella on joko Viherlevä tai tikari",
    ],
    "envelope has Green": ["Kuoressa on Viherlevä", "The envelope holds Green"],
    "Blue accuses Green, Dagger, Bedroom; wrong": [
        "Blue accuses Green, Dagger, Bedroom\nWrong. Blue is out.",
        "Blue accuses Green, Dagger, Bedroom ✗",
        "Blue accused incorrectly: Green, Dagger, Bedroom",
    ],
    "Blue accuses Green, Dagger, Bedroom; right": ["Blue accuses Green, Dagger, Bedroom and wins!"],
}


@pytest.mark.parametrize(("plain", "typed"), pairs(SAME))
def test_other_ways_to_say_it(plain, typed):
    assert meaning(TOP + typed) == meaning(TOP + plain) != meaning(TOP)


PAWNS_SAME = {
    "Green suggests Green, Dagger, Bedroom; White shows": [
        "Green suggests Green, Dagger, Bedroom; White shows Green a card",
        "Mr Green suggests Dagger, Bedroom, Green, Mrs White shows a card to Green",
    ],
    "Green suggests Mustard, Dagger, Bedroom; White shows": ["Green asks Mustard, Dagger, Bedroom; White shows Green"],
    "Green has Mustard\nGreen lacks Dagger; White lacks Dagger": [
        "Green has Mustard\nGreen lacks Dagger\nWhite has no knife"
    ],
    "Green has Mustard\nWhite and Scarlet lack Dagger": ["Green has Mustard; White and Scarlet lack Dagger"],
    "Green has Mustard, White": ["Green has Mustard and White ✓"],
}


@pytest.mark.parametrize(("plain", "typed"), pairs(PAWNS_SAME))
def test_players_who_are_called_after_cards(plain, typed):
    assert meaning(PAWNS + typed) == meaning(PAWNS + plain) != meaning(PAWNS)


def test_a_shown_card_that_the_asker_is_called_after():
    asked = "Green suggests Green, Dagger, Bedroom; White shows "
    assert "'shows Green a card'" in error(PAWNS + asked + "Green")
    for typed in ("the card green", "Green to Green", "Green Green", "the Green card"):
        assert read_case(PAWNS + asked + typed, Path()).entries[-1].options == ((("has", 2, (3,)),),)
    assert "'White' can be a card or a player" in error(PAWNS + "Green has Mustard, White and Scarlet lack Dagger")


@pytest.mark.parametrize(
    "top",
    [
        f"I am Red\nMy cards: {HAND}\nplayers: Red, Blue & Gold",
        f"Cluedo with Red, Blue and Gold\nDate: 2024-05-01\n#pizza\n=====\nEvents:\n{TOP}",
        f"Kitchen table game\nPlayers - Red and Blue and Gold.\nI'm Red\nmy hand is {HAND.replace(', ', '/')}",
        f"Pelaajat: Red -> Blue -> Gold\nOlen Red\nKorttini: {HAND}\nAvoimet kortit: ei mitään",
        f"key,value\n{TOP}hand sizes: Gold 6, Blue: ?\nFace-up: none\nanswers: first\nformat: 1",
        f"{TOP}hand sizes: 6 each\nface down: 0\nboard: none",
        f"```text\n{TOP}```",
        f"{TOP}hands: 6/?/6\nedition: Mansion 2012",
    ],
)
def test_settings_as_people_write_them(top):
    assert meaning(top) == meaning(TOP)


@pytest.mark.parametrize(
    ("players", "event", "names"),
    [
        ("Ann B., Tom, Ann C.", "Ann C has Green", ["Ann B.", "Tom", "Ann C."]),
        ("Ann, Tom, Mum & Dad", "Mum & Dad have Green", ["Ann", "Tom", "Mum & Dad"]),
        ("Mum & Dad, Tom, Ann", "Ann has Green", ["Mum & Dad", "Tom", "Ann"]),
        ("Ann (Plum), Tom (me), Päivi (White)", "Paivi has Green", ["Ann (Plum)", "Tom (me)", "Päivi (White)"]),
        ("1 2 3", "1. 3 has Green", ["1", "2", "3"]),
        ("F#, A+, A-", "A- has Green", ["F#", "A+", "A-"]),
        ("S, R, T", "1. T has Green", ["S", "R", "T"]),
        ("Pass, One, No", "No has Green", ["Pass", "One", "No"]),
        ("आर्या, 李, 🙂", "🙂 has Green", ["आर्या", "李", "🙂"]),
    ],
)
def test_players_names(players, event, names):
    case = read_case(f"players: {players}\n{event}", Path())
    assert case.players == names
    assert case.entries[-1].options == ((("has", 2, (3,)),),)


def test_a_name_does_not_run_into_the_next():
    asked = "players: R, T, S\nR suggests Rope, Study, "
    assert meaning(asked + "Scarlet T shows") == meaning(asked + "Scarlett; T shows")
    asked = TOP + "Gold suggests Plum, Study, "
    assert meaning(asked + "Revolver, I show") == meaning(asked + "Pistol; Red shows")


def test_a_player_can_be_marked_as_me():
    assert read_case(f"players: Ann, Tom (me), Eva\nhand: {HAND}", Path()).me == 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Blue has Green?", "'?' after 'Green'"),
        ("Blue has Green ✗", "'✗' after 'Green' can deny it"),
        ("Blue has Green (-)", "a dash"),
        ("Blue has Green\\Dagger", "can mean 'or' or 'and'"),
        ("Blue lacks one of Green, Dagger", "'one of'"),
        ("Blue lacks either Green or Dagger", "'either'"),
        ("Blue is out", "'out' follows no accusation"),
        ("6, 6, 6", "line 4"),
        (f"{ASKED}; Blue/Gold shows", "'/'"),
        ("Blue has -Green", "'-'"),
        ("Blue has !Green", "'!'"),
        ("Blue has Green*", "'*'"),
        ("~~Blue has Green~~", "'~'"),
        ("Blue has Green/Dagger/Bedroom", "can mean 'or' or 'and'"),
        ("Blue has Green and Dagger or Bedroom", "'or'"),
        ("Blue probably has Green", "'probably'"),
        ("Blue has Green maybe", "'maybe'"),
        ("Blue could have Green", "'could'"),
        ("Blue on Green", "stops too soon"),
        ("Blue has", "stops"),
        ("#Blue has Green", "'#' and a space"),
        ("#hand sizes: 6, 6, 6", "'#' and a space"),
        ("#2 pizza", "'pizza'"),
        ("Pizza break", "'Pizza break'"),
        ("Blue: Green, Dagger, Bedroom", "line 4"),
        ("Blue passes", "follows no open suggestion"),
        ("Red sugests Green, Dagger, Bedroom; Blue shows", "did you mean 'suggests'"),
        ("Red suggests Green, Dagger, Leda Pipe; Blue shows", "did you mean 'lead_pipe'"),
        ("Red suggests Green, Dagger, Guest House; Blue shows", "unknown card 'Guest House'"),
        ("Red suggests Green, Dagger; Blue shows", "one suspect, one weapon and one room"),
        ("Red guesses Green, Dagger, Bedroom; Blue shows; wrong", "follows no accusation"),
        (f"{ASKED}; Blue", "say what that player did"),
        (f"{ASKED}; Blue shows Dagger?", "'?'"),
        (f"{ASKED}; Blue shows Dagger or Green", "'or'"),
        (f"{ASKED}; Blue doesn't show Dagger", "'Dagger'"),
        (f"{ASKED}; Blue shows Gold a card", "it is Red who asked"),
        (f"{ASKED}; Blue shows Green a card", "'a card'"),
        (f"{ASKED}; nobody passes", "'passes'"),
        (f"{ASKED}; Blue passes", "the answer of Gold is missing"),
        (f"{ASKED}; Gold passes; Blue shows", "asked only after Blue"),
        (f"{ASKED}; Blue shows; nobody else shows", "'answers: all'"),
        (f"{ASKED}; Blue shows; Gold shows", "'answers: all'"),
        (f"{ASKED}; Blue shows; nobody shows", "and yet nobody does"),
        (f"{ASKED}; Blue passes; Blue shows", "twice"),
        (f"{ASKED}; Red shows", "their own suggestion"),
        ("Blue accuses Green, Dagger, Bedroom", "'wrong' or 'right'"),
        ("Blue accuses Green, Dagger, Bedroom; not right", "'not'"),
        ("Blue accuses Green, Dagger, Bedroom; Gold wins", "it is Blue who accused"),
        ("players: Red, Blue", "each game its own file"),
        ("hand sizes: 6, 6, six", "'six'"),
        ("answers: most", "'most'"),
        ("hnad sizes: 6, 6, 6", "did you mean 'hand sizes'"),
        ("Seen: Green", "unknown key 'Seen'"),
        ("rooms: Hall, Cellar", "list all three kinds"),
    ],
)
def test_what_is_not_understood_is_named(line, message):
    assert re.match("line 4: .*" + re.escape(message.removeprefix("line 4")), error(TOP + line))


def test_a_pass_after_an_answered_suggestion_may_mean_a_turn():
    assert "line 6" in error(f"{TOP}answers: partial\n{ASKED}; Gold shows\nBlue passes")


@pytest.mark.parametrize(
    "line",
    [
        f"Dealt to me: {HAND}",
        "Rope is face up",
        "Seen: Rope",
        "Everybody answers tonight",
        "Blue probably has Green",
        "Rde sugests Gren, Dager, Bedrom",
        "Red 6, Blue 6, Gold 6",
        "Red is me",
        "Editon: classic-1949",
        "Blue shows",
    ],
)
def test_a_line_that_could_matter_is_never_a_title(line):
    assert error(f"{line}\n{TOP}").startswith("line 1: ")


@pytest.mark.parametrize("card", ["Ballroom", "Poison", "Studio", "Rose", "Observatory", "Boardroom", "Dr. Orchid"])
@pytest.mark.parametrize("board", ["board: mansion-2012\n", ""])
def test_advice_never_swaps_one_real_card_for_another(card, board):
    message = error(f"{board}{TOP}Blue has {card}")
    assert card.split()[-1].lower() in message.lower()
    assert "did you mean" not in message


def test_advice_never_swaps_one_player_for_another():
    assert "unknown player 'Anna': the players are Ann, Anne, Tom" in error("players: Ann, Anne, Tom\nAnna has Green")
