"""Isolation and signals, in real processes."""

import os
import signal
import time
from pathlib import Path

import pytest

from arena_agents import Diarist, Nasty
from cluedo_agents import evaluate
from cluedo_env import Rules
from support import start

PATIENCE = 120  # the agents here would take hours


def wait_until(condition, process=None):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        assert process is None or process.poll() is None, process.stderr.read()
        time.sleep(0.05)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def play(*arguments, **keywords):
    records = []

    def keep(_, played):
        records.extend(played.record(row, []) for row in range(len(played.winners)))

    evaluate(*arguments, **keywords, on_played=keep)
    return records


def test_an_isolated_agent_that_hangs_or_dies_forfeits_that_game_alone():
    records = play(Nasty(), "logician", deals=1, time_limit=2)
    hang, death, error, illegal = (forfeit["error"] for record in records for forfeit in record["forfeits"])
    assert "time limit of 2 s" in hang
    assert "its process ended" in death
    assert error.startswith("RuntimeError: in process")
    assert "Nasty played 'stay'" in illegal
    child = int(error.split()[-1])
    assert child != os.getpid()
    wait_until(lambda: not is_running(child))
    assert Nasty.seen == []


def test_honest_agents_play_the_same_games_when_isolated():
    match = Diarist(), "support:Drifter", Rules(3, max_turns=12), 2
    records = play(*match, isolate=True)
    assert records == play(*match)
    assert not any("forfeits" in record for record in records)


def test_isolation_refuses_a_bad_name_or_limit_in_one_line(refused):
    assert "cannot make the agent nowhere:Agent" in refused("evaluate", "nowhere:Agent", "--isolate")
    assert "time limit" in refused("evaluate", "logician", "--time-limit", 0)


def test_ctrl_c_stops_a_search_inside_its_kernel(tmp_path):
    # The line is printed just before the first kernel that never returns.
    program = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "from cluedo_agents.cli import main; from cluedo_env.batch.batch import Batch; play_on = Batch.play_on\n"
        "Batch.play_on = lambda *given: print('playing', flush=True) or play_on(*given)\n"
        "main(['evaluate', 'search:rollouts=10000000', '--against', 'search:rollouts=10000000'])"
    )
    process = start("-c", program, cwd=tmp_path)
    try:
        assert process.stdout.readline() == "playing\n"
        time.sleep(1)
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 130
    finally:
        process.kill()
    assert "Traceback" not in process.communicate()[1]


@pytest.mark.skipif(not Path("/proc/self").exists(), reason="it looks for processes in /proc")
def test_a_tiny_tournament_uses_all_workers_and_sigterm_ends_them(tmp_path):
    command = ["tournament", "arena_agents:Hung", "logician", "--deals", 1, "--workers", 2]
    process = start("-m", "cluedo_agents", *command, cwd=tmp_path)
    try:
        wait_until(lambda: len(list(tmp_path.glob("*.pid"))) == 2, process)
        process.terminate()
        assert process.wait(PATIENCE) == 143
    finally:
        process.kill()
    wait_until(lambda: not any(is_running(file.stem) for file in tmp_path.glob("*.pid")))
    assert "the same command continues" in process.communicate()[1]
