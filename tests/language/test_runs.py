"""A model in the commands: evaluate, tournament and play."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest

from cluedo_agents import evaluate
from cluedo_agents.language import LanguageAgent
from cluedo_env import Rules
from stand_in_server import first_legal, hang, status

SMALL = "--preset", "small"
HOSTILE = '=HYPERLINK("x") <script>alert(1)</script> [red]\x1b[2J\u202e'


def match(name, *more):
    return "evaluate", name, "--against", "random", *SMALL, "--deals", 4, "--json", "result.json", *more


def result():
    return json.loads(Path("result.json").read_text())


def asked_once(server):
    return len(server.answered) == len(list(Path("cluedo-transcripts").glob("*/*.json")))


def test_a_function_plays_whole_games_on_a_board():
    played = evaluate(LanguageAgent(first_legal), "logician", Rules(3, max_turns=30), deals=1)
    assert played["forfeits"]["agent"] == 0
    assert played["counts"]["agent"]["replies"] > 10


def test_games_run_at_once_up_to_the_limit_and_are_counted(server, cluedo):
    server.gathers = 3
    cluedo(*match(f"{server.name},concurrency=3"))
    counts = result()["counts"]["agent"]
    assert server.most_in_flight == 3
    assert result()["forfeits"]["agent"] == counts["unreadable"] == 0
    assert counts["prompt_tokens"] == 100 * counts["replies"] >= 100 * len(server.requests)


@pytest.mark.parametrize("setting", ["", ",seed=1"])
def test_each_game_draws_its_own_replies_and_resuming_pays_for_none(server, setting):
    names = server.name + setting, f"{server.name}{setting},resume=true"
    first, again = (evaluate(name, "random", Rules(preset="tiny"), deals=12) for name in names)
    assert len(set(server.answered)) < len(server.answered) == first["counts"]["agent"]["replies"]
    assert (again["wins"], again["counts"]) == (first["wins"], first["counts"])
    if setting:
        assert len({(str(each["messages"]), each["seed"]) for each in server.requests}) == len(server.requests)


def test_an_outage_is_no_loss_and_the_run_resumes(server, cluedo):
    server.faults, server.lasting_fault = [None] * 3, status(503)
    assert "503" in cluedo(*match(f"{server.name},retries=0"), code=2).err
    assert not Path("result.json").exists()
    server.lasting_fault = None
    cluedo(*match(server.name, "--resume"))
    resumed = result()
    assert asked_once(server)
    cluedo(*match("llm:function=stand_in_server:first_legal"))
    assert (resumed["wins"], resumed["mean_turns"], resumed["forfeits"]["agent"]) == (
        result()["wins"],
        result()["mean_turns"],
        0,
    )


def test_no_reply_is_asked_for_again_after_a_kill(server, cluedo):
    server.faults, server.lasting_fault = [None] * 3, hang
    command = match(f"{server.name},concurrency=1")
    with subprocess.Popen([sys.executable, "-m", "cluedo_agents", *map(str, command)]) as process:
        try:
            server.wait_for_requests(4)
        finally:
            process.kill()
    server.lasting_fault = None
    cluedo(*command, "--resume")
    assert len(server.answered) > 3
    assert asked_once(server)


def test_a_tournament_stops_at_the_cap_and_goes_on_with_a_higher_one(server, cluedo):
    rest = "random", *SMALL, "--deals", 4, "--out", "games"
    server.delay = 0.5  # so that one worker meets the cap while the other has calls in flight
    stopped = cluedo("tournament", f"{server.name},max_calls=3", *rest, "--workers", 2, code=2)
    assert "max_calls=3 is reached" in stopped.err
    assert len(server.requests) == len(list(Path("cluedo-transcripts").glob("*/*.json"))) == 3
    server.delay = 0
    resumed = cluedo("tournament", f"{server.name},max_calls=500", *rest, "--workers", 1, "--resume")
    assert "forfeit" not in resumed.err
    assert asked_once(server)


def test_nonsense_forfeits_and_stays_text(server, cluedo):
    server.reply = lambda messages: HOSTILE
    printed = "".join(
        cluedo("tournament", server.name, "random", *SMALL, "--deals", 2, "--workers", 1, "--out", "games")[1:]
    )
    assert "forfeited" in printed
    assert "<script>" in printed
    files = {path: path.read_text() for path in Path("games").glob("*.*") if path.suffix in (".csv", ".html")}
    assert not any(letter in text for text in [printed, *files.values()] for letter in "\x1b\u202e")
    page = files[Path("games/report.html")]
    assert "&lt;script&gt;alert" in page
    assert "<script>alert" not in page
    cells = [
        cell
        for path, text in files.items()
        if path.suffix == ".csv"
        for row in csv.reader(text.splitlines())
        for cell in row
    ]
    assert cells
    assert not any(cell.startswith("=") for cell in cells)


def test_it_plays_a_person_through_an_outage_and_a_saved_game_cannot_call_it(server, cluedo, refused):
    typed = "suggest plum rope study\n"
    server.lasting_fault = status(503)
    start = "play", *SMALL, "--seed", 1, "--save", "game.json"
    assert "503" in cluedo(*start, "--against", f"{server.name},retries=0", typed=typed, code=2).err
    server.lasting_fault, calls = None, len(server.requests)
    assert "--against" in refused("play", "--resume", "game.json")
    assert len(server.requests) == calls
    cluedo("play", "--resume", "game.json", "--against", server.name, typed=typed)
    assert json.loads(Path("game.json").read_text())["actions"][-2:] == ["accuse", "accuse plum rope courtyard"]
