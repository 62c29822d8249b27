import json
import signal
from pathlib import Path

import pytest

from cluedo_env import Game, Rules
from support import THREE, scripted, start


@pytest.mark.parametrize(
    "table",
    [
        [],
        ["--players", 2, "--language", "fi"],
        ["--bonus-cards", "--against", "notetaker"],
        ["--board", "classic-1949"],
        ["--preset", "large", "--players", 3],
        ["--preset", "speed-clue", "--against", "logician", "--against", "notetaker"],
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
    assert len(asked) >= 6  # three prompts for each decision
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


def test_without_a_board_one_types_three_cards_to_suggest_or_accuse(cluedo):
    Game(Rules(3, "speed-clue"), deal=THREE, first=0).save("game.json")
    typed = "go kitchen\ngreen, pistol\ngreen, pistol, bathroom\naccuse peacock pipe bathroom\n"
    out = cluedo("play", "--resume", "game.json", typed=typed).out
    assert out.count("Try again") == 2
    assert "suggest SUSPECT WEAPON ROOM" in out
    assert "Seat 0 suggests Green, Pistol, Bathroom. Seat 1 cannot answer; Seat 2 can answer." in out
    assert Game.load("game.json").winner == 0


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_loses_nothing_and_a_second_game_takes_another_file(cluedo, tmp_path, stop):
    process = start("-u", "-m", "cluedo_agents", "play", "--seed", 1, cwd=tmp_path, stdin=-1)
    next(line for line in process.stdout if "go ROOM" in line)
    cluedo("play", "--seed", 2)
    process.send_signal(stop)
    assert process.wait(timeout=120) == 0
    assert "--resume cluedo-game-1.json" in process.communicate()[0]
    first, second = Game.load("cluedo-game-1.json"), Game.load("cluedo-game-2.json")
    assert (first.deal, second.deal) == (Game(seed=1).deal, Game(seed=2).deal)
    assert first.view(0).phase == "move"


def test_a_game_whose_file_another_program_has_written_moves_to_a_new_one(cluedo, monkeypatch):
    scripted("roll").save("game.json")
    typed = iter(["kitchen", "quit"])
    monkeypatch.setattr("builtins.input", lambda _: scripted("roll; move study").save("game.json") or next(typed))
    assert "--resume cluedo-game-1.json" in cluedo("play", "--resume", "game.json").out
    assert Game.load("cluedo-game-1.json").history()[-1].text == "move kitchen"
    assert Game.load("game.json").history()[-1].text == "move study"


@pytest.mark.parametrize(
    ("agent", "said"), [("table_agents:Blabber", "stopped: the service is down"), ("support:Cheat", "not legal")]
)
def test_a_rival_that_stops_gets_one_line_and_the_game_is_kept(refused, agent, said):
    scripted("roll; move 13,5").save("game.json")
    assert said in refused("play", "--resume", "game.json", "--against", agent)
    assert len(Game.load("game.json").history()) == 2


def test_bad_flags_leave_no_file(refused):
    assert "--web" in refused("play", "--port", 80)
    assert "unknown agent" in refused("play", "--against", "gamblr")
    assert "unknown agent" in refused("play", "--web", "--against", "gamblr")
    assert list(Path().iterdir()) == []
