"""Logs kept in columns: every way of writing one gives the same case, or a message that names the cause."""

from pathlib import Path

import pytest

from cluedo_agents.solver.log.read import read_case
from cluedo_env import CluedoError
from notes import meaning

TOP = "players: Ann, Ben, Cy\nme: Ann\nhand: Plum, Rope, Wrench, Kitchen, Study, Lounge\n"
PLAIN = "Ann suggests Green, Lead Pipe, Hall; Ben shows Hall\nBen suggests White, Rope, Library; Cy shows"
HEAD = "Player,Suspect,Weapon,Room,Shown by"
FIRST, SECOND = "Ann,Green,Lead Pipe,Hall", "Ben,White,Rope,Library"


@pytest.mark.parametrize(
    "cell", ["Ben (Hall)", "Ben: the hall", "Ben - Hall", "Ben/Hall", '"Ben, Hall"', "Hall (Ben)", "Ben [Hall],Hall"]
)
def test_one_cell_says_who_showed_what(cell):
    assert meaning(f"{TOP}{HEAD},Card\n{FIRST},{cell}\n{SECOND},Cy (?)") == meaning(TOP + PLAIN)


def test_and_so_where_all_answer_or_players_are_called_after_cards():
    top = "players: Plum, Green, White\nanswers: all\n"
    asked = f"{top}Plum suggests White, Rope, Hall; "
    row = f"{top}{HEAD}\nPlum,White,Rope,Hall,"
    assert meaning(row + "Green (White)") == meaning(asked + "Green shows the card White")
    assert meaning(row + '"Green, White"') == meaning(asked + "Green shows; White shows")
    assert meaning(row + '"Green (Rope), White (Hall)"') == meaning(asked + "Green shows Rope; White shows Hall")


@pytest.mark.parametrize(
    "table",
    [
        """
Player   Suspect   Weapon      Room      Passed   Shown by   Card
Ann      Green     Lead Pipe   Hall               Ben        Hall
Ben      White     Rope        Library            Cy""",
        """
Player Suspect Weapon    Room    Shown by   Notes
Ann    Green   Lead Pipe Hall    Ben (Hall) after a while
Ben    White   Rope      Library Cy""",
        """
Player  Suspect     Weapon     Room  Shown by  Card
   Ann    Green  Lead Pipe     Hall       Ben  Hall
   Ben    White       Rope  Library        Cy     -""",
        """
Who  Suggestion              Answer
Ann  Green, Lead Pipe, Hall  Ben shows Hall
Ben suggests White, Rope, Library; Cy shows""",
    ],
)
def test_columns_lined_up_with_spaces(table):
    assert meaning(TOP + table) == meaning(TOP + PLAIN)


@pytest.mark.parametrize(
    ("table", "skipped"),
    [
        (f"{HEAD},Card,Notes\n{FIRST},Ben,Hall,slow, as ever\n{SECOND},Cy,,Cy has Green", "Notes"),
        (f'{HEAD},Notes\n{FIRST},Ben (Hall),"slow\n""Cy has Green"" said he"\n{SECOND},Cy,', "Notes"),
        (f"Date,{HEAD},Card\n3 May,{FIRST},Ben,Hall\n,{SECOND},Cy,", "Date"),
        (f"{HEAD},My hunch\n{FIRST},Ben (Hall),\n{SECOND},Cy,Library", "My hunch"),
        (f"{HEAD},Done\n{FIRST},Ben (Hall),✓\n{SECOND},Cy,✓", "Done"),
        ("Who;Roll;Guess;Answer\nAnn;7;Green, Lead Pipe, Hall;Ben (Hall)\nBen;9;White, Rope, Library;Cy", "Roll"),
        ("Event\tComment\n" + PLAIN.replace("\n", "\tha!\n") + "\t", "Comment"),
    ],
)
def test_a_column_that_is_not_known_is_named_as_skipped(table, skipped):
    case = read_case(TOP + table, Path())
    assert meaning(case) == meaning(TOP + PLAIN)
    assert ("line 4", f"the whole column {skipped!r}") in case.skipped


def test_notes_that_are_all_in_the_words_of_a_log_are_read():
    table = f"{HEAD},Notes\n{FIRST},Ben (Hall),\n{SECOND},Cy,Cy has Green"
    assert meaning(TOP + table) == meaning(f"{TOP}{PLAIN}\nCy has Green")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("Player  Suspect  Weapon  Room  Passed  Shown by\nAnn  Green  Rope  Hall  Ben", "line 5: .* separator"),
        (f"answers: all\nPlayer,Suspect,Weapon,Room,Helper\n{FIRST},Ben", "line 5: the column 'Helper' names players"),
        (f"{HEAD}\n{FIRST},Ben (Hall?)", "line 5"),
        (f"answers: all\nPlayer,Suspect,Weapon,Room,Benny,Cy\n{FIRST},yes,no", "unknown player 'Benny'"),
        (f"{HEAD}\n{FIRST},Ben?", "line 5"),
        (f"{HEAD}\n{FIRST},Ben/Cy", "line 5"),
        (f"{HEAD},Card\n{FIRST},Ben (Hall),Green", "line 5"),
        (f"{HEAD}\n{FIRST},Ben (Library)", "line 5: library cannot have been shown"),
    ],
)
def test_a_table_with_two_readings_is_refused(table, message):
    with pytest.raises(CluedoError, match=message):
        read_case(TOP + table, Path())
