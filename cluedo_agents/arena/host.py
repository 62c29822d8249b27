"""Starting and ending seats' processes, which are forked from a host process.

A tournament needs hundreds of them, and a new interpreter takes seconds to load the engine and torch. So the host loads
those once. It is a new interpreter that never runs a user's code, which makes forking it safe.

The fork server of `multiprocessing` cannot do this. It runs the user's script again in each child, the user's own
processes share it, it loads nothing after its start, and its children outlive a kill.
"""

import atexit
import gc
import importlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle, send_handle
from typing import Any

from cluedo_agents.arena import seat
from cluedo_agents.registry import make_agent
from cluedo_env import Game, Rules, StopRun
from cluedo_env.batch.threads import core_count

FORKS = hasattr(os, "fork")
SHARED_CORES = {"OMP_NUM_THREADS": str(max(core_count() // 4, 1)), "GOMP_SPINCOUNT": "10000"}
"""The seats share the cores, and idle threads of one must not spin on those that another needs."""

_HOST_SETTINGS = {
    "MALLOC_MMAP_THRESHOLD_": str(1 << 25),  # keep the memory of one batch for the next
    "MALLOC_TRIM_THRESHOLD_": str(1 << 25),
    "PYTORCH_NVML_BASED_CUDA_CHECK": "1",  # or a library that looks for a GPU would make it unusable after a fork
}
_HEURISTICS = ("random", "notetaker", "logician", "bayesian", "gambler", "reader")  # that a user's agent may consult
_POLL_SECONDS = 0.1


def start_seat() -> tuple[Connection, Callable[[], int | None]]:
    """Return a connection to a new seat's process, and a function that ends it and returns its exit code."""
    ours, theirs = Pipe()
    with theirs:
        if FORKS:
            host = _connection_to_host()
            child = host.order("fork", channel=theirs)
            return ours, lambda: host.order("kill", child)
        from joblib.externals.loky.backend.process import LokyProcess

        process = LokyProcess(target=_serve_without_host, args=(theirs, os.getpid()), env=SHARED_CORES | os.environ)
        process.start()

    def end() -> int | None:
        process.terminate()
        process.join()
        return process.exitcode

    return ours, end


def preload(libraries: list[str], takes_views: bool, with_heuristics: bool) -> None:
    """Have the host load what an agent will use, so that no seat does so on the agent's clock. This does not wait."""
    if FORKS:
        _connection_to_host().order("load", libraries, takes_views, with_heuristics, waits=False)


def follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent process, and end when it ends, however it does."""

    def watch() -> None:
        if os.name == "nt":  # there an orphan keeps its parent's id
            import psutil

            with suppress(psutil.Error):
                psutil.Process(parent).wait()
        else:
            while os.getppid() == parent:
                time.sleep(_POLL_SECONDS)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, name="cluedo-lifeline", daemon=True).start()


def _serve_without_host(arena: Connection, parent: int) -> None:
    follow_parent(parent)
    seat.serve(arena)


class _HostConnection:
    """The arena's side. It starts a host, which ends with all its seats when the arena hangs up or dies."""

    def __init__(self) -> None:
        self.pipe, theirs = Pipe()
        self._lock = threading.Lock()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"from {__name__} import Host; Host({theirs.fileno()}).serve()"],
                env=SHARED_CORES | _HOST_SETTINGS | os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        atexit.register(self.close)

    def order(self, method: str, *arguments: Any, channel: Connection | None = None, waits: bool = True) -> Any:
        """Call a method of the `Host`."""
        with self._lock:
            try:
                self.pipe.send((method, arguments))
                if channel:
                    send_handle(self.pipe, channel.fileno(), self._process.pid)
                return self.pipe.recv() if waits else None
            except BaseException as error:
                self.close()  # a reply that is still to come would be taken for that to the next order
                if isinstance(error, Exception):
                    raise StopRun("the process that starts the agents' processes died") from error
                raise

    def close(self) -> None:
        self.pipe.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(0.5)


_connections: dict[int, _HostConnection] = {}  # by process, since a fork must not talk to its parent's host


def _connection_to_host() -> _HostConnection:
    """One host serves all of this process's evaluations, so that only the first waits for an interpreter to start."""
    if os.getpid() not in _connections or _connections[os.getpid()].pipe.closed:
        _connections[os.getpid()] = _HostConnection()
    return _connections[os.getpid()]


class Host:
    """The host's own side."""

    def __init__(self, descriptor: int) -> None:
        self._arena = Connection(descriptor)
        self._children: set[int] = set()

    def serve(self) -> None:
        """Take orders until the arena hangs up or dies, and then end all seats."""
        try:
            with suppress(EOFError, ConnectionError):
                while True:
                    method, arguments = self._arena.recv()
                    if (result := getattr(self, method)(*arguments)) is not None:
                        self._arena.send(result)
        finally:
            for child in list(self._children):
                self.kill(child)
        os._exit(0)  # taking torch apart is slow

    def load(self, libraries: list[str], takes_views: bool, with_heuristics: bool) -> None:
        for library in libraries:
            importlib.import_module(library)
        if takes_views:  # a kernel is loaded at its first use
            game = Game(Rules(), 0)
            view = game.view(game.first)
            for use in (view.observation, view.events, view.probabilities, view.envelopes, view.sample_deal):
                use()
            view.sample_game(0).apply(view.legal_actions()[0])
            view.expand(int(view.action_mask("compact").argmax()))
            for name in _HEURISTICS if with_heuristics else ():
                make_agent(name).act(view)

    def fork(self) -> int:
        """Start a seat on the channel that follows this order, and return its process id."""
        gc.freeze()  # or each child's collector would touch, and so copy, every page
        with Connection(recv_handle(self._arena)) as channel:
            if not (child := os.fork()):
                try:
                    self._arena.close()
                    os.setpgid(0, 0)  # so that all that it starts can be ended with it
                    seat.serve(channel)
                finally:
                    os._exit(0)
        self._children.add(child)
        return child

    def kill(self, child: int) -> int:
        """End a seat, and return its exit code, which is its own if it had ended already."""
        self._children.remove(child)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child, signal.SIGKILL)
        os.kill(child, signal.SIGKILL)
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
