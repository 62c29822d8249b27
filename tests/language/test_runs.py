"""A model in the commands: evaluate, tournament and play."""

import csv
import itertools
import json
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from cluedo_agents import evaluate
from cluedo_agents.language import LanguageAgent
from cluedo_agents.quiz import run_quiz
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
def test_each_game_draws_its_own_replies_and_a_rerun_pays_for_none(server, setting):
    first, again = (evaluate(server.name + setting, "random", Rules(preset="tiny"), deals=12) for _ in range(2))
    assert len(set(server.answered)) < len(server.answered) == first["counts"]["agent"]["replies"]
    assert (again["wins"], again["counts"]) == (first["wins"], first["counts"])
    if setting:
        assert len({(str(each["messages"]), each["seed"]) for each in server.requests}) == len(server.requests)


def test_at_temperature_0_games_share_replies_until_the_servers_model_changes(server):
    def play():
        return evaluate(f"{server.name},temperature=0", "random", Rules(preset="tiny"), deals=12)

    assert play()["counts"]["agent"]["replies"] > len(server.answered) == len(set(server.answered))
    server.reply = lambda messages: "Bananas."
    assert play()["forfeits"]["agent"] > 0


def answer(room):
    return json.dumps({"certain": {}, "odds": {"plum": 1, "rope": 1, room: 1}})


def replies(agent):
    return {each["reply"] for each in run_quiz(agent, Rules(preset="tiny"), 8)["answers"]}


@pytest.mark.parametrize("is_live", [False, True])
def test_a_function_whose_weights_change_is_asked_anew(server, is_live):
    weights, calls = ["study"], []

    def model(messages):
        calls.append(messages)
        return answer(weights[0])

    live = LanguageAgent(model, model="mine")
    agents = (live if is_live else LanguageAgent(model, model="mine") for _ in itertools.count())
    assert replies(next(agents)) == replies(next(agents)) == {answer("study")}
    assert len(calls) == 8 + 3
    weights[0] = "garage"
    assert replies(LanguageAgent(model, model="mine", recheck=False)) == {answer("study")}
    assert replies(next(agents)) == {answer("garage")}
    assert len(list(Path("cluedo-transcripts").glob("*/earlier-*/*.json"))) == 8


def test_a_function_that_samples_keeps_its_replies_until_its_code_changes(server):
    def agent(room):
        return LanguageAgent(lambda messages: f"{next(calls)} {answer(room)}", model="mine")

    calls = itertools.count()
    first = replies(agent("study"))
    assert replies(agent("study")) == first
    assert all("garage" in reply for reply in replies(agent("garage")))


@pytest.mark.parametrize("holder", ["function", "pipeline", "method", "first call"])
def test_a_network_that_samples_keeps_its_replies_until_it_is_trained(server, holder):
    network, calls, loaded = torch.nn.Linear(300, 2), itertools.count(), None

    class Pipeline:
        def __init__(self):
            self.model = network

        def reply(self, messages):
            return f"{next(calls)} {answer('study')}"

    def load_late(messages):
        nonlocal loaded
        loaded = pipelines[0]
        return loaded.reply(messages)

    pipelines = [pipeline := Pipeline()]
    function = {
        "function": lambda messages: f"{next(calls)} {network.training} {answer('study')}",
        "pipeline": lambda messages: pipeline.reply(messages),
        "method": pipeline.reply,
        "first call": load_late,
    }[holder]
    first = replies(agent := LanguageAgent(function, model="mine"))
    loaded = None
    assert replies(agent) == first
    network.weight.data += 0.001
    loaded = None
    assert not replies(agent) & first


def test_an_outage_is_no_loss_and_the_run_resumes(server, cluedo):
    server.faults, server.lasting_fault = [None] * 3, status(503)
    assert "503" in cluedo(*match(f"{server.name},retries=0"), code=2).err
    assert not Path("result.json").exists()
    server.lasting_fault = None
    cluedo(*match(server.name))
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
    cluedo(*command)
    assert len(server.answered) > 3
    assert asked_once(server)


def test_a_tournament_stops_at_the_cap_and_goes_on_with_a_higher_one(server, cluedo):
    rest = "random", *SMALL, "--deals", 4, "--out", "games"
    server.delay = 0.5  # so that one worker meets the cap while the other has calls in flight
    stopped = cluedo("tournament", f"{server.name},max_calls=3", *rest, "--workers", 2, code=2)
    assert "max_calls=3 is reached" in stopped.err
    assert len(server.requests) == len(list(Path("cluedo-transcripts").glob("*/*.json"))) == 3
    server.delay = 0
    assert "forfeit" not in cluedo("tournament", f"{server.name},max_calls=500", *rest, "--workers", 1).err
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
