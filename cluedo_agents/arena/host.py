"""The far side of isolation: the process that plays one seat, and the host that such processes are forked from.

The host is a new interpreter that never runs a user's code, so forking it is safe even if the arena's own process has
threads or uses a GPU. Both read pickles from the arena, which they trust, and answer in lines of JSON, since the arena
does not trust them.
"""

import gc
import importlib
import io
import json
import os
import pickle
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import numpy as np

from cluedo_agents.arena.profiles import Profile, describe_error, fresh_instance, made_for, plays_one_game
from cluedo_env import CluedoError, Context, Game, Rules, StopRun, View
from cluedo_env.agents.traits import Traits, reraise_if_stopping

SLOW_TO_IMPORT = ("torch", "sb3_contrib")
"""The host imports them for its children. Importing them opens no device and starts no thread."""
_LONGEST_ORDER = 1 << 20
_POLL_SECONDS = 0.1
_rules: list[Rules] = []


def rules_in_play() -> Rules:
    """Stands for the rules in each view that is sent here, since they are slow to send and to rebuild."""
    return _rules[-1]


def end_with(parent: int) -> None:
    """End this process when that one ends, however it does."""

    def watch() -> None:
        if os.name == "nt":  # there an orphan keeps its parent's id
            import psutil

            with suppress(psutil.Error):
                psutil.Process(parent).wait()
        else:
            while os.getppid() == parent:
                time.sleep(_POLL_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, name="cluedo-lifeline", daemon=True).start()


def _reply(method: Callable[..., Any], arguments: list[Any]) -> bytes:
    reply: dict[str, Any]
    try:
        try:
            reply = {"value": method(*arguments)}
        except BaseException as error:
            reraise_if_stopping(error)
            reply = {"error": describe_error(error), "refusal": str(error) if isinstance(error, CluedoError) else None}
    except (StopRun, KeyboardInterrupt) as stop:
        reply = {"stop": str(stop), "interrupt": isinstance(stop, KeyboardInterrupt)}
    for stream in (sys.stdout, sys.stderr):
        stream.flush()
    return json.dumps(reply, default=repr).encode() + b"\n"


def _plain(answer: Any) -> Any:
    """An agent's answers as JSON can hold them. The arena judges them, as it does those of any agent."""
    if isinstance(answer, BaseException):
        reraise_if_stopping(answer)
        return {"error": describe_error(answer)}
    if hasattr(answer, "__array__"):
        return np.asarray(answer).tolist()
    if isinstance(answer, dict):
        return repr(answer)
    return [_plain(each) for each in answer] if np.iterable(answer) and not isinstance(answer, str) else answer


def _load_kernels(rules: Rules, parts: list[Any]) -> None:
    """Once before forking, rather than in every child and on the agent's clock."""
    game = Game(rules, 0)
    view = game.view(game.first)
    for use in (view.observation, view.events, view.probabilities, view.envelopes, view.sample_deal):
        use()
    world = view.sample_game(0)
    world.apply(world.legal_actions()[0])
    view.legal_actions()
    view.expand(int(view.action_mask("compact").argmax()))
    for part in parts:
        if Traits.of(part).compiled:
            part.act(view)


class _Seat:
    """Its methods are what the arena can ask of a seat's process. A game is known by its row in the arena's batch."""

    def __init__(self) -> None:
        self.games: dict[int, Any] = {}
        self.agent: Any = None

    def start(self, folder: str, path: list[str], environment: dict[str, str], threads: int | None) -> None:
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

    def make(self, source: str | bytes, rules: bytes) -> list[str]:
        """From the agent's name, or from the pickle of a live one. It returns the slow libraries that this needed."""
        _rules[:] = _rules or [pickle.loads(rules)]
        self.given = pickle.loads(source) if isinstance(source, bytes) else source
        self.agent = made_for(self.given, rules_in_play())
        self.traits = Traits.of(self.agent)
        return [name for name in SLOW_TO_IMPORT if name in sys.modules]

    def describe(self) -> dict[str, Any]:
        _load_kernels(rules_in_play(), list(getattr(self.agent, "__dict__", {}).values()))
        on_gpu = "torch" in sys.modules and sys.modules["torch"].cuda.is_initialized()
        return {"profile": asdict(Profile.of(self.agent, self.given)), "can_fork": not on_gpu}

    def begin(self, game: int, seat: int, rng: np.random.Generator, only_game: bool) -> None:
        apart = plays_one_game(self.traits) and not only_game
        self.games[game] = fresh_instance(self.given, rules_in_play(), True) if apart else self.agent
        if self.traits.resets:
            self.games[game].reset(seat, rng)

    def decide(self, arguments: tuple[Any, ...], context: Context) -> Any:
        if not self.traits.encoding:
            arguments = (list(arguments[0]),)
        if self.traits.batched:
            return _plain(self.traits.call(self.agent, arguments, context))
        answers = []
        for game, view in zip(context.games.tolist(), arguments[0], strict=True):
            try:
                answers += _plain(self.traits.call(self.games.get(game, self.agent), ([view],)))
            except BaseException as error:
                answers.append(_plain(error))
        return answers

    def game_over(self, game: int, view: View) -> None:
        self.games.pop(game).game_over(view)

    def finish(self) -> None:
        """The process is about to be killed, so write out what the agent has left in its files' buffers."""
        for each in gc.get_objects():
            if issubclass(type(each), io.IOBase):
                with suppress(OSError, ValueError):
                    each.flush()


def _play(requests: Any, replies: Any) -> bool:
    """Answer until the arena hangs up, or asks this process to become a host, and say whether it did that."""
    seat = _Seat()
    while requests.peek(1):
        method, *arguments = pickle.load(requests)
        replies.write(b"{}\n" if method == "host" else _reply(getattr(seat, method), arguments))
        replies.flush()
        if method == "host":
            return True
    return False


class _Host:
    """Its methods are the orders that a host takes."""

    def __init__(self, control: socket.socket, outermost: bool) -> None:
        self.control, self.outermost = control, outermost
        self.children: set[int] = set()

    def serve(self) -> None:
        try:
            while (order := socket.recv_fds(self.control, _LONGEST_ORDER, 1))[0]:
                method, *arguments = pickle.loads(order[0])
                self.control.sendall(_reply(getattr(self, method), arguments + order[1]))
        finally:
            for child in list(self.children):
                self.end(child)

    def load(self, libraries: list[str], kernels: bool) -> None:
        for library in libraries:
            importlib.import_module(library)
        if kernels:
            _load_kernels(Rules(), [])

    def fork(self, descriptor: int) -> int:
        gc.freeze()  # or each child's collector would touch, and so copy, every page
        with socket.socket(fileno=descriptor) as channel:
            if not (child := os.fork()):
                try:
                    self.control.close()
                    if self.outermost:
                        os.setpgid(0, 0)  # so that all that it starts can be ended with it
                    channel.setblocking(True)
                    if _play(channel.makefile("rb"), channel.makefile("wb")):
                        _Host(channel, outermost=False).serve()
                finally:
                    os._exit(0)
        self.children.add(child)
        return child

    def end(self, child: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child, signal.SIGKILL)
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
        self.children.remove(child)


def serve_as_host(descriptor: int, libraries: list[str]) -> None:
    host = _Host(socket.socket(fileno=descriptor), outermost=True)
    host.load(libraries, kernels=False)
    with suppress(ConnectionError):  # the arena was killed
        host.serve()
    os._exit(0)


def serve_as_seat(parent: int) -> None:
    """Where nothing can fork, each seat is a new interpreter that talks on its standard streams."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    end_with(parent)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what the agent prints must not be taken for a reply
    _play(sys.stdin.buffer, replies)
