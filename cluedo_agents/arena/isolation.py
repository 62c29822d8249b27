"""Agents in processes of their own: a new one for each seat of each game, with a time limit for each decision."""

import json
import os
import pickle
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from typing import Any

import cloudpickle
import numpy as np

from cluedo_agents.arena.host import ORDER_BYTES
from cluedo_agents.arena.profiles import Profile, RemoteError, describe_error
from cluedo_env import ArrayAgent, CluedoError, Context, Rules, StopRun, View
from cluedo_env.errors import brief, printable

_LONGEST_REPLY = 1 << 16
_START_SECONDS = 300  # under a time limit, for importing and making the agent; the engine may have to compile
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class _RefusalError(RemoteError):
    """The other process raised a CluedoError, whose own message is `refusal`."""

    refusal = ""


def _read_line(channel: socket.socket, seconds: float | None) -> bytes:
    line, began = b"", time.monotonic()
    while not line.endswith(b"\n"):
        channel.settimeout(seconds and max(began + seconds - time.monotonic(), 1e-3))
        line += (part := channel.recv(_LONGEST_REPLY))
        if not part or len(line) > _LONGEST_REPLY:
            raise ConnectionError
    return line


def _request(channel: socket.socket, message: object, seconds: float | None) -> Any:
    """The other process's answer. Whatever goes wrong there is a RemoteError."""
    try:
        channel.settimeout(seconds)
        if message is not None:
            channel.sendall(pickle.dumps(message))
        reply = dict(json.loads(_read_line(channel, seconds)))
    except TimeoutError:
        raise RemoteError(f"TimeoutError: no answer within the time limit of {seconds:g} s") from None
    except (OSError, ValueError, TypeError, RecursionError):
        raise RemoteError("its process ended without an answer") from None
    if "stop" in reply:
        raise StopRun(printable(str(reply["stop"])))
    if "error" in reply:
        error = _RefusalError(reply["error"])
        error.refusal = str(reply.get("refusal") or "")
        raise error
    return reply.get("value")


class Host:
    """The process that has imported an agent. This one never does."""

    def __init__(self, given: Any, rules: Rules, time_limit: float | None) -> None:
        if not hasattr(os, "fork"):
            raise CluedoError("isolation needs a system that can fork; use Linux, macOS or WSL")
        try:
            source = os.fspath(given) if isinstance(given, str | os.PathLike) else cloudpickle.dumps(given)
        except Exception as error:
            raise CluedoError(
                f"cannot send {brief(given)} to another process ({describe_error(error)}); name it as module:Class"
            ) from None
        self.time_limit, self.start_limit = time_limit, time_limit and max(time_limit, _START_SECONDS)
        self._children: dict[int, socket.socket] = {}
        self._control, theirs = socket.socketpair()
        with theirs:
            program = f"from cluedo_agents.arena.host import serve; serve({theirs.fileno()}, {os.getpid()})"
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", program],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
                # Libraries' pools of threads do not survive a fork.
                env=os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)},
            )
        try:
            self.description = _request(self._control, (source, rules), self.start_limit)
            self.profile = Profile(**self.description["profile"])
            # Under the agent's own name, which messages give.
            base = _ArraysProxy if self.description["encoding"] else _ViewsProxy
            self._proxy_class = type(self.description["class_name"], (base,), {})
        except BaseException as error:
            self.close()
            if isinstance(error, RemoteError):
                refusal = getattr(error, "refusal", "")
                raise CluedoError(refusal or f"cannot make the agent {brief(given)}: {error}; mend it") from None
            raise

    def proxy(self) -> Any:
        """An agent for one seat of one game. Its `reset` starts the process."""
        return self._proxy_class(self)

    def fork(self) -> tuple[int, socket.socket]:
        ours, theirs = socket.socketpair()
        with theirs:
            try:
                socket.send_fds(self._control, [bytes(ORDER_BYTES)], [theirs.fileno()])
                child = _request(self._control, None, self.start_limit)
            except (OSError, RemoteError):
                ours.close()
                raise StopRun("the process that hosts an isolated agent died; run the same command again") from None
        self._children[child] = ours
        return child, ours

    def end(self, child: int) -> None:
        self._children.pop(child).close()
        with suppress(OSError):  # the next fork reports a dead host
            self._control.sendall(child.to_bytes(ORDER_BYTES))

    def end_children(self) -> None:
        for child in list(self._children):
            self.end(child)

    def close(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        for channel in (self._control, *self._children.values()):
            channel.close()


class _Proxy:
    def __init__(self, host: Host) -> None:
        self._host = host
        self.padded_events = host.description["padded_events"]
        vars(self).update(host.description["encoding"] or {})

    def _call(self, seconds: float | None, *message: Any) -> Any:
        try:
            return _request(self._channel, message, seconds)
        except RemoteError:
            self._host.end(self._child)  # it may still be computing, on the others' time
            raise

    def reset(self, seat: int, rng: np.random.Generator) -> None:
        self._child, self._channel = self._host.fork()
        self._call(self._host.start_limit, "make")
        self._call(self._host.time_limit, "reset", seat, rng)

    def _decide(self, arguments: tuple[Any, ...], context: Context) -> list[Any]:
        return [self._call(self._host.time_limit, "decide", arguments, context._replace(games=0 * context.games))]


class _ViewsProxy(_Proxy):
    def act(self, view: View) -> int:
        raise NotImplementedError("a batch calls act_batch")

    def act_batch(self, views: list[View], context: Context) -> list[Any]:
        return self._decide((views,), context)


class _ArraysProxy(_Proxy, ArrayAgent):
    def act_arrays(self, observations: Any, masks: Any, luck: Any, context: Any = None) -> Any:
        return self._decide((observations, masks, luck), context)
