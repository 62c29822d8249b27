"""Isolation and signals, in real processes."""

import importlib
import os
import random
import shutil
import signal
import socket
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import arena_agents
from arena_agents import FAULTS, Diarist, ModulePooler, Nasty, Pooler, failing, throw
from cluedo_agents import evaluate
from cluedo_agents.arena import host
from cluedo_agents.arena.entrants import entered
from cluedo_agents.arena.tables import play_tables
from cluedo_env import CluedoError, Rules, StopRun
from support import start

pytestmark = pytest.mark.filterwarnings("ignore:.*forfeited every game")
SHORT, TWO = Rules(3, max_turns=12), Rules(2, max_turns=4)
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
    assert "its process ended with status 0" in death
    assert error.startswith("RuntimeError: in process")
    assert "Nasty played 'stay'" in illegal
    child = int(error.split()[-1])
    assert child != os.getpid()
    wait_until(lambda: not is_running(child))
    assert Nasty.seen == []


def test_an_isolated_agent_has_a_new_process_for_every_game_of_a_batch():
    class Telling:
        def act(self, view):
            raise RuntimeError(os.getpid())

    with entered([Telling(), "logician"], TWO, isolate=True) as entrants:
        played = play_tables(TWO, entrants, np.tile([0, 1], (5, 1, 1)), np.arange(5))
        processes = [forfeit.error.split()[-1] for forfeit in played.forfeits]
        assert len(set(processes)) == 5
        assert not any(map(is_running, processes[:-1]))


@pytest.mark.parametrize("agent", ["arena_agents:ModulePooler", ModulePooler()])
def test_notes_in_a_module_reach_no_other_seat_or_table_or_match(agent):
    for _ in range(2):
        assert evaluate(agent, agent, SHORT, deals=3)["forfeits"]["examples"] == []
    assert not arena_agents.MET
    assert evaluate(agent, "logician", SHORT, deals=1, isolate=False)["forfeits"]["agent"] == 2
    arena_agents.MET.clear()


def test_nor_do_they_in_a_tournament(cluedo):
    command = ["tournament", "arena_agents:ModulePooler", "logician", "--deals", 2, "--players", 2, "--max-turns", 4]
    assert "warning" not in cluedo(*command, "--workers", 1, "--out", "t").err


def test_a_live_agent_plays_with_its_class_as_it_is_now(monkeypatch):
    notebook = {"__name__": "__main__"}
    exec(
        "import functools\n@functools.cache\ndef weights(): return []\nweights().append('mine')\n"
        "class Agent:\n def act(self, view):\n  raise ValueError(*weights())",
        notebook,
    )
    monkeypatch.setattr(Pooler, "act", lambda *_: throw(ValueError("mine")))
    for agent in (notebook["Agent"](), Pooler()):
        assert evaluate(agent, "logician", TWO, deals=1)["forfeits"]["examples"][0]["error"] == "ValueError: mine"


@pytest.fixture
def module_from(tmp_path, monkeypatch):
    """Write a user's module, and import it."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)

    def write(name, source):
        Path(f"{name}.py").write_text(source)
        importlib.invalidate_caches()
        return importlib.import_module(name)

    yield write
    for file in tmp_path.glob("*.py"):
        del sys.modules[file.stem]


def test_a_live_agent_is_sent_with_its_modules_as_they_are_now_or_not_at_all(module_from, monkeypatch):
    # Behind a symlink, as with Homebrew, the standard library's files are not where `sysconfig` says.
    Path("cellar").mkdir()
    monkeypatch.setattr(random, "__file__", shutil.copy(random.__file__, Path("cellar").absolute()))
    settings = module_from("my_settings", "WORD = 'old'")
    agent = module_from(
        "my_bot", "import my_settings\nclass Agent:\n def act(self, view):\n  raise ValueError(my_settings.WORD)"
    ).Agent()
    agent.rng, settings.WORD = random.Random(0), "new"
    assert evaluate(agent, "logician", TWO, deals=1)["forfeits"]["examples"][0]["error"] == "ValueError: new"
    settings.LOCK = threading.Lock()
    with pytest.raises(CluedoError, match=r"cannot be sent.*stateless = True"):
        evaluate(agent, "logician", TWO, deals=1)


@pytest.mark.parametrize("isolate", [None, True])
def test_no_process_is_forked_after_an_agents_module_has_run(module_from, isolate):
    """As with CUDA or a pool of threads, what its import sets up holds only there. And what it writes is not lost."""
    module = module_from(
        "on_device",
        "import os\nOWNER, LOG = os.getpid(), open('log', 'a')\n"
        "class Agent:\n def act(self, view):\n  assert OWNER == os.getpid()\n  LOG.write(str(view.seat))\n"
        "  return view.legal_actions()[0]\n",
    )
    module.LOG.close()
    assert evaluate("on_device:Agent", "logician", TWO, deals=1, isolate=isolate)["forfeits"]["examples"] == []
    assert set(Path("log").read_text()) == {"0", "1"}


def test_seats_start_where_a_socket_cannot_be_tuned(monkeypatch):
    """FreeBSD refuses a large SO_SNDBUF."""
    monkeypatch.setattr(socket.socket, "setsockopt", lambda *_: throw(OSError("No buffer space available")))
    assert evaluate("support:Drifter", "logician", TWO, deals=1)["forfeits"]["examples"] == []


def test_a_batched_agent_that_declares_nothing_is_told_once_of_stateless(capsys):
    class Wrapper(arena_agents.Sampler):
        pass

    class Declared(Wrapper):
        stateless = False

    for agent in (Wrapper(), Wrapper(), Declared(), Diarist(), Pooler()):
        with entered([agent], TWO):
            pass
    (note,) = capsys.readouterr().err.splitlines()
    assert note.startswith("note: Wrapper runs in a process for each seat")
    assert "set `stateless = True`" in note


def test_what_instances_count_is_added_up_across_processes():
    class Counting(Pooler):
        def take_counts(self):
            met, self.met = self.met, set()
            return {"deals": len(met)}

    for isolate in (None, True, False):
        assert evaluate(Counting(), "logician", SHORT, deals=2, isolate=isolate)["counts"]["agent"] == {"deals": 6}


@pytest.mark.parametrize(("isolate", "forks"), [(None, True), (True, True), (None, False)])
def test_honest_agents_play_the_same_games_at_every_level(monkeypatch, isolate, forks):
    monkeypatch.setattr(host, "FORKS", forks)
    match = (Diarist(), "arena_agents:Listener", SHORT, 3) if forks else ("arena_agents:Listener", "logician", TWO, 3)
    records = play(*match, isolate=isolate)
    assert records == play(*match, isolate=False)
    errors = [each["error"] for record in records for each in record["forfeits"]]
    assert errors == ["LookupError: heard"] * (18 if forks else 6)


def test_faults_cross_from_a_seats_process_as_they_are():
    for method, fault in [
        ("act", "SystemExit: 0"),
        ("act_arrays", "ValueError: no"),
        ("act_batch", "IllegalActionError"),
    ]:
        match = failing(method, FAULTS[fault])[0], "logician", TWO, 1
        assert play(*match) == play(*match, isolate=False)
    with pytest.raises(StopRun, match="later"):
        evaluate(failing("act", lambda: throw(StopRun("later")))[0], "logician", TWO, 1)
    with pytest.raises(StopRun, match=r"a process of Failing died \(it ended with status 1\)"):
        evaluate(failing("act", lambda: os._exit(1))[0], "logician", TWO, 1)


def test_a_program_plays_one_game_at_a_time_and_no_deal_twice_and_is_closed():
    live = set()

    class Program(Pooler):
        runs_program, timeout, playing = True, 10, False

        def reset(self, seat, rng):
            assert not self.playing
            self.playing = True
            live.add(self)

        def game_over(self, view):
            self.playing = False

        def close(self):
            live.discard(self)

    sizes = []
    result = evaluate(Program(), Program(), Rules(max_turns=8), deals=6, on_played=lambda *_: sizes.append(len(live)))
    assert (result["forfeits"]["examples"], set(sizes), live) == ([], {16}, set())


def test_a_temporary_folder_goes_with_a_command_that_will_not_unwind(tmp_path):
    program = (
        "import time; from cluedo_agents.cli.stopping import stops_at_once; from cluedo_agents import workspace\n"
        "with stops_at_once(), workspace.temporary_folder('x') as folder:\n"
        " while True:\n  try: print(folder, flush=True); time.sleep(3600)\n  except BaseException: pass"
    )
    process = start("-c", program, cwd=tmp_path)
    folder = Path(process.stdout.readline().strip())
    assert folder.is_dir()
    process.terminate()
    assert "stopped" in process.communicate()[1]
    assert (process.returncode, folder.exists()) == (143, False)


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
    process = start("-m", "cluedo_agents", *command, cwd=tmp_path, env={"PATH": ""})  # as in a container with no pgrep
    try:
        wait_until(lambda: len(list(tmp_path.glob("*.pid"))) == 2, process)
        process.terminate()
        assert process.wait(PATIENCE) == 143
    finally:
        process.kill()
    wait_until(lambda: not any(is_running(file.stem) for file in tmp_path.glob("*.pid")))
    assert "repeat the command with --resume" in process.communicate()[1]
