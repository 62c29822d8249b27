"""The far side of isolation: the process that plays one seat, and the host that such processes are forked from.

A tournament needs hundreds of them, and a new interpreter takes seconds to load the engine and torch. So the host loads
those once. It is a new interpreter that never runs a user's code, which makes forking it safe. (The fork server of
`multiprocessing` would run the user's script again in each child.)

A seat reads pickles from the arena and answers in JSON, so that the arena never unpickles what an agent made.
"""

import gc
import importlib
import json
import os
import pickle
import signal
import sys
import threading
import time
from contextlib import suppress
from dataclasses import asdict, replace
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle
from typing import Any

import numpy as np

from cluedo_agents.arena.profiles import Profile, describe_error
from cluedo_agents.arena.sending import users_modules
from cluedo_agents.registry import make_agent
from cluedo_env import CluedoError, Context, Game, Rules, StopRun, View
from cluedo_env.agents.instances import Arguments, LocalInstance, LocalInstances
from cluedo_env.agents.traits import reraise_if_stopping

_POLL_SECONDS = 0.1
_rules: list[Rules] = []


def rules_in_play() -> Rules:
    """Stands for the rules in each view that is sent here, since they are slow to send and to rebuild."""
    return _rules[-1]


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


class _Seat:
    """Its methods are what the arena can ask of a seat's process."""

    instances: LocalInstances

    def prepare(self, folder: str, path: list[str], environment: dict[str, str], threads: int | None) -> None:
        """Be as the arena's process is now, which may not be as it was when the host began."""
        os.chdir(folder)
        sys.path[:] = path
        importlib.invalidate_caches()
        os.environ.clear()
        os.environ.update(environment)
        # Or every child would draw the same numbers from the libraries' global generators.
        np.random.seed()  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            torch.seed()
            torch.set_num_threads(threads or torch.get_num_threads())

    def make(self, source: str | bytes, rules: bytes, one_game: bool) -> dict[str, Any]:
        """Make the agent from its name or its pickle, and describe it."""
        _rules.append(pickle.loads(rules))
        given = pickle.loads(source) if isinstance(source, bytes) else source
        instances = self.instances = LocalInstances(given, rules_in_play())
        if instances.traits.compiled:  # its kernel cannot run in the arena, so it is asked through `act`
            instances.traits = replace(instances.traits, compiled=False, resets=True)
        if one_game or not instances.per_game:  # the process keeps it apart, so it needs no copy
            instances.only = LocalInstance(instances.agent, instances.traits)
        else:
            instances.check_copies()
            instances.renews = True
        return asdict(replace(Profile.of(instances.agent), traits=instances.traits))

    def begin(self, game: int, seat: int, seed: int) -> None:
        self.instances.release([game])
        self.instances.begin(game, seat, seed)

    def decide(self, arguments: Arguments, context: Context) -> Any:
        return _plain(self.instances.decide(arguments, context))

    def end(self, game: int, seat: int, view: View) -> None:
        self.instances.end(game, seat, view)

    def take_counts(self) -> dict[str, float]:
        return self.instances.take_counts()

    def finish(self) -> None:
        """Let go of the agent and its modules before the process is killed, so that their files are closed."""
        vars(self).clear()
        for module in users_modules():
            vars(module).clear()
        gc.collect()


def _plain(answer: Any) -> Any:
    """An agent's answers as JSON can hold them. The arena judges them, as it does those of any agent."""
    if isinstance(answer, BaseException):
        reraise_if_stopping(answer)
        return {"error": describe_error(answer)}
    if hasattr(answer, "__array__"):
        return np.asarray(answer).tolist()
    if isinstance(answer, list):
        return [_plain(each) for each in answer]
    return repr(answer) if isinstance(answer, dict) else answer


def _reply(seat: _Seat, request: bytes) -> dict[str, Any]:
    try:
        try:
            method, *arguments = pickle.loads(request)
            return {"value": getattr(seat, method)(*arguments)}
        except BaseException as error:
            reraise_if_stopping(error)
            return {"error": describe_error(error), "refusal": str(error) if isinstance(error, CluedoError) else ""}
    except (StopRun, KeyboardInterrupt) as stop:
        return {"stop": str(stop), "interrupt": isinstance(stop, KeyboardInterrupt)}


def serve_as_seat(arena: Connection, parent: int | None = None) -> None:
    """Answer until the arena hangs up. A seat that has no host to end it follows its `parent`."""
    if parent is not None:
        follow_parent(parent)
    seat = _Seat()
    with suppress(EOFError, OSError):
        while True:
            reply = _reply(seat, arena.recv_bytes())
            sys.stdout.flush()
            sys.stderr.flush()
            arena.send_bytes(json.dumps(reply, default=repr).encode())


class _Host:
    """Its methods are the orders that a host takes."""

    def __init__(self, arena: Connection) -> None:
        self.arena = arena
        self.children: set[int] = set()

    def load(self, libraries: list[str], takes_views: bool, heuristics: list[str]) -> None:
        """Load these once, rather than in every child and on the agent's clock."""
        for library in libraries:
            importlib.import_module(library)
        if takes_views:
            game = Game(Rules(), 0)
            view = game.view(game.first)
            for use in (view.observation, view.events, view.probabilities, view.envelopes, view.sample_deal):
                use()
            view.sample_game(0).apply(view.legal_actions()[0])
            view.expand(int(view.action_mask("compact").argmax()))
            for name in heuristics:
                make_agent(name).act(view)

    def fork(self) -> None:
        gc.freeze()  # or each child's collector would touch, and so copy, every page
        with Connection(recv_handle(self.arena)) as channel:
            if not (child := os.fork()):
                try:
                    self.arena.close()
                    os.setpgid(0, 0)  # so that all that it starts can be ended with it
                    serve_as_seat(channel)
                finally:
                    os._exit(0)
        self.children.add(child)
        self.arena.send(child)

    def end(self, child: int) -> None:
        self.arena.send(self._kill(child))

    def _kill(self, child: int) -> int:
        """Returns its exit code, which is its own if it had ended already."""
        self.children.remove(child)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child, signal.SIGKILL)
        os.kill(child, signal.SIGKILL)
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

    def serve(self) -> None:
        """Take orders until the arena hangs up or dies, and then end all seats."""
        try:
            with suppress(EOFError, ConnectionError):
                while True:
                    method, *arguments = self.arena.recv()
                    getattr(self, method)(*arguments)
        finally:
            for child in list(self.children):
                self._kill(child)


def serve_as_host(descriptor: int) -> None:
    _Host(Connection(descriptor)).serve()
    os._exit(0)  # taking torch apart is slow
