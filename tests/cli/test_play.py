import json
import re
import signal
from pathlib import Path

import pytest

from cluedo_agents import make_agent
from cluedo_agents.networks.stored import trained_rules
from cluedo_agents.play.saved import open_record
from cluedo_env import Game, Rules
from support import DATA, THREE, TWO, played, scripted, start
from table_agents import Guest


@pytest.mark.parametrize(
    "table",
    [
        ["--players", 2, "--language", "fi"],
        ["--bonus-cards", "--players", 3],
        ["--board", "classic-1949", "--players", 3, "--answers", "all", "--no-summon"],
        ["--preset", "large", "--against", "logician", "--against", "notetaker"],
    ],
)
def test_a_person_who_follows_the_hints_plays_a_whole_game(cluedo, monkeypatch, capsys, table):
    asked = []

    def person(prompt):
        said = capsys.readouterr().out
        asked.append(said)
        assert len(asked) < 1000
        hint = re.search("(?:Hint|Vihje): (.*)", said)
        return hint[1] if hint else "hint" if "hnit" in said or len(asked) > 1 else "hnit"

    monkeypatch.setattr("builtins.input", person)
    assert ("Peli päättyi" if "fi" in table else "The game is over") in cluedo("play", "--seed", 1, *table).out
    saved = open_record(Path("cluedo-game-1.json"))
    assert saved.game.outcome == "solved"
    mine = [step for step, event in enumerate(saved.game.history()) if event.seat == 0]
    assert [decision.step for decision in saved.person.decisions] == mine
    assert saved.person.hints and "Seat" not in "".join(asked)
    assert ("Köysi" in "".join(asked)) == ("fi" in table)


def test_quitting_saves_a_game_that_can_be_continued(cluedo, refused):
    scripted("roll").save("game.json")
    out = cluedo("play", "--resume", "game.json", typed="kitchn\n0,0\nKeittiö\nknife, Mr Green, kitchen\nquit\n").out
    assert "did you mean 'kitchen'" in out
    assert "White shows you the Dagger." in out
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
    assert "the Pistol to White" not in out


def test_a_saved_game_cannot_name_code_to_import(refused):
    extras = {"agents": [None, *["support:Drifter"] * 2], "forfeits": [{"seat": 1, "step": 0, "error": "it left"}]}
    Path("game.json").write_text(json.dumps(scripted().record() | extras))
    assert "--against" in refused("play", "--resume", "game.json")


def test_without_a_board_one_types_three_cards_to_suggest_or_accuse(cluedo):
    Game(Rules(3, "speed-clue"), deal=THREE, first=0).save("game.json")
    typed = "go kitchen\ngreen, pistol\ngreen, pistol, bathroom\naccuse peacock pipe bathroom\n"
    out = cluedo("play", "--resume", "game.json", typed=typed).out
    assert out.count("Try again") == 2
    assert "suggest SUSPECT WEAPON ROOM" in out
    assert "You suggest Green with the Pistol in the Bathroom. Player 2 cannot answer. Player 3 can answer." in out
    assert Game.load("game.json").winner == 0


def test_a_signal_loses_nothing_and_a_second_game_takes_another_file(cluedo, tmp_path):
    process = start("-u", "-m", "cluedo_agents", "play", "--seed", 1, cwd=tmp_path, stdin=-1)
    next(line for line in process.stdout if "go ROOM" in line)
    cluedo("play", "--seed", 2)
    process.send_signal(signal.SIGHUP)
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


def test_notes_in_a_rivals_class_do_not_reach_its_other_seats(cluedo):
    Game(Rules(3, "none"), deal=THREE, first=1).save("game.json")
    cluedo("play", "--resume", "game.json", "--against", "table_agents:Gossip", typed="quit")
    assert {event.seat for event in Game.load("game.json").history()} == {1, 2}


@pytest.mark.parametrize(("has_torch", "adviser"), [(True, "detective"), (False, "gambler")])
def test_the_default_adviser_is_the_strongest_that_can_run(cluedo, monkeypatch, has_torch, adviser):
    made = []
    monkeypatch.setattr("cluedo_agents.play.table.has_torch", lambda: has_torch)
    monkeypatch.setattr("cluedo_agents.play.table.make_agent", lambda name: made.append(name) or make_agent(name))
    scripted().save("game.json")
    assert "Hint: " in cluedo("play", "--resume", "game.json", "--against", "random", typed="hint").out
    assert made == ["random", "random", adviser]


def test_bad_flags_leave_no_file(refused):
    assert "--web" in refused("play", "--port", 80)
    assert "unknown agent" in refused("play", "--against", "gamblr")
    assert "unknown agent" in refused("play", "--web", "--against", "gamblr")
    assert "--web" in refused("play", "--participants", 3)
    for labels, cause in (("../anna", "label"), ("anna,Anna", "case"), (",", "nobody"), (5000, "1,000")):
        assert cause in refused("play", "--web", "--participants", labels)
    assert list(Path().iterdir()) == []


def test_face_down_cards_count_from_one(cluedo):
    scripted("roll; move kitchen; suggest peacock lead_pipe", deal=TWO).save("game.json")
    out = cluedo("play", "--resume", "game.json", typed="peek 0\npeek 4\n").out
    assert "1) peek 1" in out and "from 1 to 4" in out
    assert "You look at face-down card 4: the Candlestick." in out


def test_a_hint_to_accuse_says_how_likely_it_is(cluedo):
    played(Game(Rules(3, "none"), deal=THREE, first=0), "accuse").save("game.json")
    out = cluedo("play", "--resume", "game.json", typed="hint").out
    assert re.search(r"This is a gamble: <1% on the facts\. Reading the rivals puts it at ~\d%\.", out)


def test_a_run_is_played_on_its_own_rules(cluedo):
    run = DATA / "format-2" / "run"
    cluedo("play", "--against", run)
    cluedo("play", "--against", run, "--max-turns", 77)
    first, second = Game.load("cluedo-game-1.json").rules, Game.load("cluedo-game-2.json").rules
    assert first == trained_rules(run) != Rules()
    assert (second.cards, second.max_turns) == (first.cards, 77)


def test_a_finished_record_and_the_agents_own_are_never_rewritten(cluedo):
    game = played(Game(Rules(3, "none"), deal=THREE, first=0), "accuse")
    over = played(game.copy(), "accuse peacock lead_pipe bathroom")
    for each, agents in ((over, [None, "logician", "logician"]), (game, ["reader"] * 3)):
        Path("game.json").write_text(record := json.dumps(each.record() | {"agents": agents}))
        cluedo("play", "--resume", "game.json", "--against", "random", typed="accuse peacock pipe bathroom")
        assert Path("game.json").read_text() == record
    assert Game.load("cluedo-game-1.json").winner == 0


def test_rivals_hear_the_end_and_are_closed_however_the_person_leaves(cluedo):
    played(Game(Rules(3, "none"), deal=THREE, first=0), "accuse").save("game.json")
    for typed, heard in (("quit", []), ("peacock pipe bathroom", [(1, True), (2, True)])):
        Guest.heard.clear()
        cluedo("play", "--resume", "game.json", "--against", "table_agents:Guest", typed=typed)
        assert Guest.heard == [*heard, "closed", "closed"]
