import json
from pathlib import Path

import pytest

from cluedo_env import Game
from support import scripted


@pytest.mark.parametrize(
    "table",
    [
        [],
        ["--players", 2, "--language", "fi"],
        ["--bonus-cards", "--against", "notetaker"],
        ["--board", "classic-1949"],
    ],
)
def test_a_person_who_follows_the_hints_plays_a_whole_game(cluedo, monkeypatch, capsys, table):
    asked = []

    def person(prompt):
        said = capsys.readouterr().out
        asked.append(said)
        assert len(asked) < 1000
        return said.split("Hint: ")[1].splitlines()[0] if "Hint: " in said else ["hnit", "hint"]["Try again" in said]

    monkeypatch.setattr("builtins.input", person)
    assert "The game is over" in cluedo("play", "--seed", 1, *table).out
    assert Game.load("cluedo-game-1.json").outcome == "solved"
    assert len(asked) > 9
    assert ("Köysi" in "".join(asked)) == ("fi" in table)


def test_quitting_saves_a_game_that_can_be_continued(cluedo, refused):
    scripted("roll").save("game.json")
    out = cluedo("play", "--resume", "game.json", typed="kitchn\n0,0\nKeittiö\nknife, Mr Green, kitchen\nquit\n").out
    assert "did you mean 'kitchen'" in out
    assert "White shows Dagger to Plum" in out
    before = Game.load("game.json").history()
    assert [event.text for event in before[1:3]] == ["move kitchen", "suggest green dagger"]
    cluedo("play", "--resume", "game.json", typed="1\n1\ngo study\n")
    after = Game.load("game.json").history()
    assert after[: len(before)] == before != after
    assert "exists" in refused("play", "--save", "game.json")


def test_the_person_is_not_told_what_others_show_each_other(cluedo):
    scripted("roll; move 13,5; roll; move kitchen; suggest green pistol; show pistol").save("game.json")
    out = cluedo("play", "--resume", "game.json").out
    assert "Scarlet shows a card to White" in out
    assert "shows Pistol to White" not in out


def test_a_saved_game_cannot_name_code_to_import(refused):
    Path("game.json").write_text(json.dumps(scripted().record() | {"agents": [None, "support:Drifter", "gambler"]}))
    assert "--against" in refused("play", "--resume", "game.json")
