"""`process:` and `contest:`, with real programs."""

import copy
import json
import shlex
import shutil
import signal
import sys
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import gymnasium
import numpy as np
import psutil
import pytest

from cluedo_agents import evaluate, make_agent
from cluedo_agents.players.outside import program
from cluedo_agents.players.outside.program import ProgramError
from cluedo_agents.registry import is_built_in
from cluedo_env import CluedoError, Game, Rules, StopRun, View
from support import DATA, ROOT, start

PYTHON, HERE = f"{shlex.quote(sys.executable)} -I -S", shlex.quote(str(Path(__file__).parent))
BOT, ENTRY = f"command={PYTHON} {HERE}/bot.py bot.log", f"command={PYTHON} {HERE}/entry.py {{strict}} %%"
SMALL = Rules(preset="small")


@pytest.fixture(autouse=True)
def in_an_empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def heard():
    text = Path("bot.log").read_text() if Path("bot.log").exists() else ""
    return list(map(json.loads, text.split("\n")[:-1]))


def left_behind():
    return {pid for message in heard() for pid in message["pids"] if psutil.pid_exists(pid)}


def eventually(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def play(agent, rules, seed=0, seat=0, against="logician"):
    game, rival = Game(rules, seed), make_agent(against)
    for each in (agent, rival):
        each.reset(seat, np.random.default_rng(seed))
    while not game.is_over:
        game.apply((agent if game.to_move == seat else rival).act(game.view(game.to_move)))
    agent.game_over(game.view(seat))
    return game


def test_a_program_hears_its_view_each_event_once_and_the_end():
    with closing(make_agent(f"process:{BOT} 'a, b:c/d=e' $HOME ; >x")) as agent:
        game = play(agent, Rules(bonus_cards=True, max_turns=24, answers="all"), seat=2)
        first, *rest, last = heard()
        play(agent, SMALL)
    assert first["arguments"] == ["a, b:c/d=e", "$HOME", ";", ">x"]
    assert (first["type"], first["protocol"], first["seat"], first["hand"]) == ("start", 1, 2, game.deal.hands[2])
    assert (last["type"], last["winner"]) == ("end", game.winner)
    assert View.from_json(json.dumps(last["view"])).history() == game.view(2).history()
    events = [event for message in (*rest, last) for event in message["events"]]
    assert [event["seat"] for event in events] == [event.seat for event in game.history()]
    assert all(bool(each["cards"]) == (2 in (each["seat"], each["other"])) for each in events if each["kind"] == "show")
    ways = [(way, message["legal"]) for message in rest for way in message["toward"].values()]
    assert ways and all(way in legal for way, legal in ways)
    assert len({message["pids"][0] for message in heard()}) == 1
    assert not left_behind()


def test_protocol_1_keeps_its_messages():
    sample = list(map(json.loads, (DATA / "process-1" / "messages.jsonl").read_text().splitlines()))
    with closing(make_agent(f"process:{BOT}")) as agent:
        agent.reset(0, np.random.default_rng(0))
        agent.act(View.from_json(json.dumps(sample[1]["view"])))
        agent.game_over(View.from_json(json.dumps(sample[2]["view"])))
    assert [{key: now[key] for key in then} for then, now in zip(sample, heard(), strict=True)] == sample


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("crash", "exited with status 3"),
        ("abort", "killed by signal 9"),
        ("hang", 'did not reply to "act" .* within 0.2 seconds'),
        ("chatter", "hello.*not one JSON object"),
        ("flood", "longer than the limit"),
        ("illegal", "'roll', which is not among"),
        ("number", "no text"),
    ],
)
def test_a_fault_is_named_and_the_next_game_gets_a_fresh_program(fault, words):
    agent = make_agent(f"process:timeout={0.2 if fault == 'hang' else 60},{BOT} {fault}")
    with pytest.raises(ProgramError, match=words) as error:
        play(agent, SMALL)
    assert str(error.value).isprintable()
    assert not left_behind()
    agent.timeout = 60
    play(agent, SMALL)
    del agent, error
    assert not left_behind()


def test_a_program_starts_under_a_python_whose_posix_spawn_lacks_setsid(monkeypatch):
    """conda-forge's is built so."""
    Path("keeper.py").write_text(
        "import os, runpy\nspawn = os.posix_spawnp\n"
        "def without_setsid(*given, setsid=False, **keywords):\n"
        "    if setsid: raise NotImplementedError('setsid unavailable on this platform')\n"
        "    return spawn(*given, **keywords)\n"
        f"os.posix_spawnp = without_setsid\nrunpy.run_path({str(program._KEEPER)!r}, run_name='__main__')\n"
    )
    monkeypatch.setattr(program, "_KEEPER", Path("keeper.py").absolute())
    assert evaluate(f"process:{BOT}", "random", SMALL, deals=1)["forfeits"]["agent"] == 0
    assert not left_behind()


def test_in_the_arena_a_fault_costs_one_game_and_no_program_meets_a_deal_twice():
    result = evaluate(f"process:{BOT}", "random", Rules(3, "none", max_turns=3), deals=12)
    assert result["forfeits"]["agent"] == 0
    seats = defaultdict(list)
    for message in heard():
        if message["type"] == "start":
            seats[message["pids"][0]].append((message["seat"], tuple(message["hand"])))
    assert sum(map(len, seats.values())) == 36
    assert all(len({seat for seat, _ in games}) == 1 and len(set(games)) == len(games) for games in seats.values())
    assert len(seats) <= 16
    assert not left_behind()
    Path("bot.log").unlink()
    assert evaluate(f"process:{BOT} crash", "random", SMALL, deals=3)["forfeits"]["agent"] == 1
    assert not left_behind()


def test_each_seat_of_an_environment_has_a_program_until_it_closes():
    with gymnasium.make("Cluedo-v1", board="none", players=3, opponents=f"process:{BOT}") as env:
        _, info = env.reset(seed=0)
        for _ in range(2):
            info = env.step(int(np.flatnonzero(info["action_mask"])[-1]))[-1]
        assert len({(message["pids"][0], message["seat"]) for message in heard() if "seat" in message}) == 2
        assert len(left_behind()) == 2 * 3
    assert not left_behind()


def test_no_program_is_shown_two_hands_and_their_number_is_limited(monkeypatch):
    game, agent = Game(SMALL, 0), make_agent(f"process:{BOT}")
    for _ in range(2):
        game.apply(agent.act(view := game.view(game.to_move)))
    assert len({message["pids"][0] for message in heard()}) == 2
    monkeypatch.setattr("cluedo_agents.players.outside.program.MAX_PROGRAMS", 1)
    with pytest.raises(StopRun, match="at most 1 outside programs"):
        copy.copy(agent).act(view)
    agent.close()


def test_nothing_is_left_behind_even_by_a_kill(tmp_path):
    """Ctrl-C and SIGTERM end in the same way at worst."""
    command = "-m", "cluedo_agents", "evaluate", f"process:timeout=600,{BOT} hang", "--preset", "small", "--deals", 1
    with start(*command, cwd=tmp_path) as process:
        try:
            eventually(lambda: any(message["type"] == "act" for message in heard()))
            assert left_behind()
        finally:
            process.send_signal(signal.SIGKILL)
    eventually(lambda: not left_behind())


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("process:command=no-such-bot", "does not begin with"),
        ("process:command=a 'b", "quotes"),
        ("contest", "command"),
    ],
)
def test_a_bad_command_is_refused(name, words):
    with pytest.raises(CluedoError, match=words):
        make_agent(name)
    assert not is_built_in(name)


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_the_example_in_javascript_solves_games():
    with closing(make_agent(f"process:command=node {shlex.quote(str(ROOT / 'examples' / 'bot.js'))}")) as agent:
        for keywords in ({"players": 2}, {"bonus_cards": True}, {"board": "classic-1949"}, {"preset": "speed-clue"}):
            assert 0 not in play(agent, Rules(**keywords)).view(0).out
        assert evaluate(agent, "random", Rules(2, "none"), deals=1)["forfeits"]["agent"] == 0


def test_a_strict_entry_plays_at_every_size_on_one_connection():
    with closing(make_agent(f"contest:{ENTRY}")) as agent:
        games = [
            play(agent, Rules(players, preset="speed-clue", last_player_wins=seed == 0), seed, seed, against)
            for players in (3, 4, 5, 6)
            for seed, against in enumerate(["logician", "gambler", "random"])
        ]
    messages = Path("entry.log").read_text().splitlines()
    kinds = [message.split()[0] for message in messages]
    texts = [event.text for game in games for event in game.history()]
    assert (kinds.count("reset"), kinds[-1]) == (12, "done")
    assert kinds.count("suggestion") == sum(text.startswith("suggest ") for text in texts)
    assert kinds.count("accusation") == sum(text.startswith("accuse ") for text in texts)
    assert "disprove" in kinds
    assert any(game.winner == seed % 3 for seed, game in enumerate(games))


def test_an_entry_that_is_out_still_answers_and_one_without_markers_gets_its_two_arguments():
    rules = Rules(3, preset="speed-clue")
    result = evaluate(f"contest:{ENTRY} rash", f"contest:command={PYTHON} {HERE}/entry.py", rules, deals=1)
    assert (result["wins"], result["forfeits"]["agent"], result["forfeits"]["against"]) == (0, 0, 0)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("absent", "exited with status 4"),
        ("newline", r"'OK\\n', where"),
        ("order", "wants 'suggest S W R'"),
        ("hang", "did not reply to '.*' within 1 seconds"),
    ],
)
def test_an_entrys_fault_is_named(fault, words):
    with pytest.raises(ProgramError, match=words):
        play(make_agent(f"contest:timeout={1 if fault == 'hang' else 60},{ENTRY} {fault}"), Rules(preset="speed-clue"))


@pytest.mark.parametrize(
    "keywords", [{"players": 2}, {"board": "none"}, {"edition": "6x6x9"}, {"leftovers": "face_up"}, {"answers": "all"}]
)
def test_a_game_that_the_contest_cannot_express_is_refused(keywords):
    with pytest.raises(CluedoError, match=f"cannot express.*{next(iter(keywords))}"):
        evaluate(f"contest:{ENTRY}", "random", Rules(preset="speed-clue", **keywords), deals=1)
