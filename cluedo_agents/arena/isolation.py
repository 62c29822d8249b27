"""The arena's side of isolation: an agent's instances, each in a process of its own."""

import atexit
import copyreg
import io
import json
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from multiprocessing.reduction import send_handle
from typing import Any

from cluedo_agents.arena.host import rules_in_play, serve_as_seat
from cluedo_agents.arena.profiles import Profile, RemoteError
from cluedo_agents.arena.sending import WHAT_TO_DECLARE
from cluedo_env import CluedoError, Context, Rules, StopRun, View
from cluedo_env.agents.instances import Arguments, Instances
from cluedo_env.batch.threads import core_count
from cluedo_env.errors import printable

FORKS = hasattr(os, "fork")

_RULES_BY_NAME = copyreg.dispatch_table | {Rules: lambda _: (rules_in_play, ())}
_LONGEST_REPLY = 1 << 24
_FINISH_SECONDS = 5
_START_SECONDS = 300  # under a time limit, for importing and making the agent; the engine may have to compile
_HEURISTICS = ["random", "notetaker", "logician", "bayesian", "gambler", "reader"]  # that a user's agent may consult
# The seats share the cores, and idle threads of one must not spin on those that another needs.
_SHARING = {"OMP_NUM_THREADS": str(max(core_count() // 4, 1)), "GOMP_SPINCOUNT": "10000"}
_HOST_SETTINGS = {
    "MALLOC_MMAP_THRESHOLD_": str(1 << 25),  # keep the memory of one batch for the next
    "MALLOC_TRIM_THRESHOLD_": str(1 << 25),
    "PYTORCH_NVML_BASED_CUDA_CHECK": "1",  # or a library that looks for a GPU would make it unusable after a fork
}


class _Host:
    """The process that forks seats' processes. They end when it does, and it ends when this one hangs up or dies."""

    def __init__(self) -> None:
        self.connection, theirs = Pipe()
        self._lock = threading.Lock()
        program = f"from cluedo_agents.arena import host; host.serve_as_host({theirs.fileno()})"
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", program],
                env=_SHARING | _HOST_SETTINGS | os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        atexit.register(self.close)

    def order(self, *order: Any, channel: Connection | None = None, waits: bool = True) -> Any:
        with self._lock:
            try:
                self.connection.send(order)
                if channel:
                    send_handle(self.connection, channel.fileno(), self._process.pid)
                return self.connection.recv() if waits else None
            except BaseException as error:
                self.close()  # a reply that is still to come would be taken for that to the next order
                if isinstance(error, Exception):
                    raise StopRun("the process that starts the agents' processes died") from error
                raise

    def close(self) -> None:
        self.connection.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(0.5)


_hosts: dict[int, _Host] = {}


def _host() -> _Host:
    """One serves all of this process's evaluations, so that only the first waits for an interpreter to start."""
    if os.getpid() not in _hosts or _hosts[os.getpid()].connection.closed:
        _hosts[os.getpid()] = _Host()
    return _hosts[os.getpid()]


def _start_process() -> tuple[Connection, Callable[[], int | None]]:
    """A connection to a new seat's process, and a function that ends it and returns its exit code."""
    ours, theirs = Pipe()
    with theirs:
        if FORKS:
            host = _host()
            child = host.order("fork", channel=theirs)
            return ours, lambda: host.order("end", child)
        from joblib.externals.loky.backend.process import LokyProcess

        process = LokyProcess(target=serve_as_seat, args=(theirs, os.getpid()), env=_SHARING | os.environ)
        process.start()

    def end() -> int | None:
        process.terminate()
        process.join()
        return process.exitcode

    return ours, end


class _RefusalError(RemoteError):
    """The other process raised a CluedoError, whose own message is `refusal`."""

    refusal = ""


class Process:
    """An `Instance` in a process of its own.

    Args:
        one_game: Whether it plays one game only, so that its loss can be a forfeit.
        time_limit: The seconds that it may take for each decision.
    """

    profile: Profile

    def __init__(self, source: str | bytes, rules: Rules, one_game: bool, time_limit: float | None) -> None:
        self._connection, self._end = _start_process()
        self._is_idle = True
        self._loss_is_forfeit = True
        self._time_limit = time_limit and max(time_limit, _START_SECONDS)
        torch = sys.modules.get("torch")
        threads = torch and max(torch.get_num_threads() // rules.players, 1)  # the seats decide side by side
        try:
            self._call("prepare", os.getcwd(), sys.path, _SHARING | os.environ, threads)  # noqa: PTH109
            self.profile = Profile.from_json(self._call("make", source, pickle.dumps(rules), one_game))
        except BaseException:
            self.close()
            raise
        self._loss_is_forfeit = one_game
        self._time_limit = time_limit

    def begin(self, game: int, seat: int, seed: int) -> None:
        if self.profile.traits.hears_of_games:
            self._call("begin", game, seat, seed)

    def ask(self, arguments: Arguments, context: Context) -> Callable[[], Any]:
        self._send("decide", arguments, context)
        if self._time_limit is None:
            return self._answers
        answers = self._answers()  # a timed agent thinks alone, so that no other takes its time
        return lambda: answers

    def _answers(self) -> Any:
        try:
            return [RemoteError(each.get("error")) if type(each) is dict else each for each in self._receive()]
        except RemoteError as error:
            return error

    def end(self, game: int, seat: int, view: View) -> None:
        self._call("end", game, seat, view)

    def take_counts(self) -> dict[str, float]:
        with suppress(RemoteError):
            return self._call("take_counts") if self._is_idle else {}
        return {}

    def close(self) -> None:
        if self._is_idle:
            self._loss_is_forfeit = True
            self._time_limit = _FINISH_SECONDS
            with suppress(RemoteError):
                self._call("finish")
        self._kill()

    def _kill(self) -> int | None:
        self._is_idle = False
        if not self._connection.closed:
            self._connection.close()
            with suppress(StopRun):  # the next fork reports a dead host
                return self._end()
        return None

    def _call(self, *request: Any) -> Any:
        self._send(*request)
        return self._receive()

    def _send(self, *request: Any) -> None:
        self._is_idle = False
        pickler = pickle.Pickler(written := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
        pickler.dispatch_table = _RULES_BY_NAME
        pickler.dump(request)
        with suppress(OSError):  # it has ended, which `_receive` will say
            self._connection.send_bytes(written.getbuffer())

    def _receive(self) -> Any:
        """The answer. Whatever goes wrong there is a RemoteError, unless it stops the run."""
        try:
            if self._time_limit and not self._connection.poll(self._time_limit):
                self._kill()
                raise RemoteError(f"TimeoutError: no answer within the time limit of {self._time_limit:g} s")
            reply = dict(json.loads(self._connection.recv_bytes(_LONGEST_REPLY)))
        except (EOFError, OSError, ValueError, TypeError, RecursionError):
            raise self._loss() from None
        self._is_idle = True
        if "stop" in reply:
            raise KeyboardInterrupt if reply.get("interrupt") else StopRun(printable(str(reply["stop"])))
        if "error" in reply:
            error = _RefusalError(reply["error"])
            error.refusal = printable(str(reply.get("refusal", "")))
            raise error
        return reply.get("value")

    def _loss(self) -> Exception:
        code = self._kill()
        how = "without an answer" if code is None else f"on signal {-code}" if code < 0 else f"with status {code}"
        if self._loss_is_forfeit:
            return RemoteError(f"its process ended {how}")
        # It had many games under way, and the system may have killed it, so this says nothing of the agent's play.
        return StopRun(
            f"a process of {self.profile.class_name} died (it ended {how}); fix the agent, or use --isolate to make "
            "a crash one forfeit"
        )


class Processes(Instances):
    """A process for each seat of each table, or with `one_game` a new one for each game too.

    `source` is the agent's name, or the pickle of a live one.
    """

    def __init__(
        self, profile: Profile, source: str | bytes, rules: Rules, one_game: bool, time_limit: float | None
    ) -> None:
        super().__init__(profile.class_name, profile.traits)
        self.per_game = one_game
        self._version = profile.version
        self._arguments = (source, rules, one_game, time_limit)
        if FORKS:  # the host loads while this process loads the engine
            takes_views = profile.traits.encoding is None
            _host().order("load", profile.libraries, takes_views, _HEURISTICS if one_game else [], waits=False)

    def _make(self) -> Process:
        try:
            return Process(*self._arguments)
        except RemoteError as error:
            cause = getattr(error, "refusal", "") or f"{error}; {WHAT_TO_DECLARE}"
            raise StopRun(f"{self._version} cannot be made in a seat's own process: {cause}") from None


def described(source: str | bytes, rules: Rules, time_limit: float | None) -> Profile:
    """Make the agent once in another process, so that this one never runs its code."""
    if not FORKS:
        raise CluedoError("--isolate and --time-limit need a system that can fork; use Linux, macOS or WSL")
    try:
        process = Process(source, rules, True, time_limit)
    except RemoteError as error:
        raise CluedoError(getattr(error, "refusal", "") or f"cannot make the agent: {error}; fix it") from None
    process.close()
    return process.profile
