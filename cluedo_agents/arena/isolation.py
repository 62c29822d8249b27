"""The arena's side of isolation: processes for a user's agent, and the proxies that sit at the tables for them."""

import atexit
import copyreg
import inspect
import io
import json
import operator
import os
import pickle
import socket
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict
from functools import cache, partial
from typing import Any

import cloudpickle
import numpy as np

from cluedo_agents.arena.host import rules_in_play
from cluedo_agents.arena.profiles import Profile, RemoteError, describe_error, users_modules
from cluedo_env import ArrayAgent, CluedoError, Context, IllegalActionError, Rules, StopRun, View
from cluedo_env.batch.threads import core_count
from cluedo_env.errors import brief, printable
from cluedo_env.variant.cards import MAX_SEATS

Array = np.ndarray
FORKS = hasattr(os, "fork")
OPT_OUT = "name it as module:Class, set `stateless = True` if it keeps nothing between decisions, or pass isolate=False"

_CACHED = type(cache(print))
_RULES_BY_NAME = copyreg.dispatch_table | {Rules: lambda _: (rules_in_play, ())}
_LONGEST_REPLY = 1 << 24
_KEEP_MEMORY = dict.fromkeys(("MALLOC_MMAP_THRESHOLD_", "MALLOC_TRIM_THRESHOLD_"), str(1 << 25))  # for the next batch
_BUFFER_BYTES = 1 << 22
_FINISH_SECONDS = 5
# The seats share the cores, and idle threads of one must not spin on those that another needs.
_SHARING = {"OMP_NUM_THREADS": str(max(core_count() // 4, 1)), "GOMP_SPINCOUNT": "10000"}
_HOST_DIED = "the process that starts the agents' processes died; run the same command again"


class ProcessLostError(RemoteError):
    """It ended, or ran out of time and was ended."""


class RefusalError(RemoteError):
    """The other process raised a CluedoError, whose own message is `refusal`."""

    refusal = ""


class _AgentPickler(cloudpickle.Pickler):
    def reducer_override(self, part: Any) -> Any:
        """A cached function goes by its name otherwise, which loses a network that it made and that was trained."""
        if isinstance(part, _CACHED) and part.__module__ in {"__main__", *cloudpickle.list_registry_pickle_by_value()}:
            has_value = part.cache_info().currsize and not inspect.signature(part).parameters
            return cache, (partial(operator.getitem, [part()], 0) if has_value else part.__wrapped__,)
        return super().reducer_override(part)


def pickled(agent: Any) -> bytes:
    """With the user's modules as they are now, since a notebook or a script may have changed what is in them.

    If they hold something that cannot be sent, fewer of them are, and the other process imports the rest.
    """
    own = users_modules(kind.__module__ for kind in type(agent).__mro__)
    for modules in (users_modules(list(sys.modules)), own, []):
        with ExitStack() as stack:
            for module in modules:
                if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                    cloudpickle.register_pickle_by_value(module)
                    stack.callback(cloudpickle.unregister_pickle_by_value, module)
            try:
                _AgentPickler(written := io.BytesIO()).dump(agent)
                return written.getvalue()
            except Exception as error:
                cause = describe_error(error)
    raise CluedoError(
        f"{type(agent).__name__} cannot be sent to the processes that keep its seats apart ({cause}); {OPT_OUT}"
    )


def _value(line: bytes) -> Any:
    reply = dict(json.loads(line))
    if "stop" in reply:
        raise KeyboardInterrupt if reply.get("interrupt") else StopRun(printable(str(reply["stop"])))
    if "error" in reply:
        error = RefusalError(reply["error"])
        error.refusal = printable(str(reply.get("refusal") or ""))
        raise error
    return reply.get("value")


class Process:
    """One that plays a seat."""

    def __init__(self, reader: Any, writer: Any, kill: Callable[[], Any], channel: socket.socket | None = None) -> None:
        self._reader, self._writer, self._kill, self.channel = reader, writer, kill, channel
        self._open, self._idle = True, True

    def start(self, source: str | bytes, rules: Rules, seconds: float | None, threads: int | None = None) -> Any:
        if threads is None and "torch" in sys.modules:
            threads = max(sys.modules["torch"].get_num_threads() // rules.players, 1)  # the seats decide side by side
        self.ask("start", os.getcwd(), sys.path, _SHARING | os.environ, threads)  # noqa: PTH109
        return self.ask("make", source, pickle.dumps(rules), seconds=seconds)

    def send(self, *request: Any) -> None:
        self._idle = False
        pickler = pickle.Pickler(self._writer, pickle.HIGHEST_PROTOCOL)
        pickler.dispatch_table = _RULES_BY_NAME
        with suppress(OSError, ValueError):  # it has ended, which `receive` will say
            pickler.dump(request)
            self._writer.flush()

    def receive(self, seconds: float | None = None) -> Any:
        """The answer. Whatever goes wrong there is a RemoteError."""
        try:
            if self.channel:
                self.channel.settimeout(seconds)
            line = self._reader.readline(_LONGEST_REPLY)
            self._idle = True
            return _value(line)
        except StopRun:
            raise
        except (OSError, ValueError, TypeError, RecursionError) as error:
            self._idle = False
            self.close()  # it may still be computing, on the others' time
            if isinstance(error, TimeoutError):
                raise ProcessLostError(f"TimeoutError: no answer within the time limit of {seconds:g} s") from None
            raise ProcessLostError("its process ended without an answer") from None

    def ask(self, *request: Any, seconds: float | None = None) -> Any:
        self.send(*request)
        return self.receive(seconds)

    def close(self) -> None:
        if self._open:
            self._open = False
            if self._idle:
                with suppress(RemoteError):
                    self.ask("finish", seconds=_FINISH_SECONDS)
            self._kill()
            for stream in filter(None, (self._reader, self._writer, self.channel)):
                with suppress(OSError):
                    stream.close()

    def as_host(self) -> "Host":
        """From now on it only forks, so that its children find the agent's module imported."""
        self.ask("host")
        self._idle = False
        assert self.channel is not None
        return Host(self.channel, self.close)


class Host:
    """A process that forks seats' processes. They end when it does, and it ends when this one hangs up or dies."""

    def __init__(self, control: socket.socket, end: Callable[[], Any]) -> None:
        self._control, self._end, self._lock = control, end, threading.Lock()
        self.loaded: set[str] = set()
        self.is_open = True

    def order(self, *order: Any, channel: socket.socket | None = None) -> Any:
        with self._lock:
            try:
                socket.send_fds(self._control, [pickle.dumps(order)], [channel.fileno()] if channel else [])
                with self._control.makefile("rb") as replies:
                    return _value(replies.readline())
            except BaseException as error:
                self.close()  # a reply that is still to come would be taken for that to the next order
                if isinstance(error, Exception):
                    raise StopRun(_HOST_DIED) from error
                raise

    def fork(self) -> Process:
        ours, theirs = socket.socketpair()
        with theirs:
            child = self.order("fork", channel=theirs)
        ours.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BUFFER_BYTES)
        return Process(ours.makefile("rb"), ours.makefile("wb"), partial(self._end_child, child), ours)

    def _end_child(self, child: int) -> None:
        with suppress(StopRun):  # the next fork reports a dead host
            self.order("end", child)

    def close(self) -> None:
        if self.is_open:
            self.is_open = False
            self._end()


_hosts: dict[int, Host] = {}


def _python(call: str, **keywords: Any) -> subprocess.Popen[bytes]:
    environment = _SHARING | _KEEP_MEMORY | os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    program = f"from cluedo_agents.arena import host; host.{call}"
    return subprocess.Popen([sys.executable, "-P", "-c", program], env=environment, **keywords)


def _kill(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.wait()


def common_host(libraries: Sequence[str] = ()) -> Host:
    """It serves all of this process's evaluations, so that only the first waits for an interpreter to start."""
    host = _hosts.get(os.getpid())
    if host is None or not host.is_open:
        control, theirs = socket.socketpair()
        with theirs:
            pipes = {"stdin": subprocess.DEVNULL, "pass_fds": [theirs.fileno()]}
            process = _python(f"serve_as_host({theirs.fileno()}, {list(libraries)})", **pipes, start_new_session=True)

        def end() -> None:
            control.close()
            with suppress(subprocess.TimeoutExpired):
                process.wait(_FINISH_SECONDS / 10)

        host = _hosts[os.getpid()] = Host(control, end)
        atexit.register(host.close)
    return host


def new_process(libraries: list[str], takes_views: bool) -> Process:
    if not FORKS:
        process = _python(f"serve_as_seat({os.getpid()})", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        return Process(process.stdout, process.stdin, partial(_kill, process))
    host = common_host()
    if (wanted := {*libraries, *["kernels"] * takes_views}) - host.loaded:
        host.order("load", libraries, takes_views)
        host.loaded |= wanted
    return host.fork()


class Proxy:
    """An agent in a batch, which passes each decision on to the process of its table and seat.

    `tables` is by row. With `strict`, a process has one game, so that its loss can be a forfeit.
    """

    def __init__(
        self, process: Callable[[int, int], Process], tables: Array, strict: bool, limit: float | None
    ) -> None:
        self._process, self._tables, self._strict, self._limit = process, tables, strict, limit
        self.begun: deque[tuple[int, Process]] = deque()
        """The games' rows, oldest first. A batch announces their ends in that order."""

    def _receive(self, process: Process) -> Any:
        try:
            return process.receive(self._limit)
        except ProcessLostError:
            if self._strict:
                raise
            # It had many games under way, and the system may have killed it, so this says nothing of the agent's play.
            raise StopRun(
                f"a process of {type(self).__name__} died; mend the agent, or use --isolate to make a crash one forfeit"
            ) from None

    def _decide(self, arguments: tuple[Any, ...], context: Context) -> Any:
        places = self._tables[context.games] * MAX_SEATS + context.seats
        parts = [
            (self._process(*divmod(int(each), MAX_SEATS)), np.flatnonzero(places == each)) for each in np.unique(places)
        ]
        answers: list[Any] = []
        # All think at once, unless they are timed.
        for together in [[part] for part in parts] if self._limit else [parts]:
            for process, rows in together:
                process.send("decide", tuple(each[rows] for each in arguments), _part_of(context, rows))
            for process, rows in together:
                answers += self._answers(process, len(rows))
        order = np.argsort(np.concatenate([rows for _, rows in parts]))
        if set(map(type, answers)) == {int}:
            return np.array(answers)[order]
        return [RemoteError(each.get("error")) if type(each := answers[row]) is dict else each for row in order]

    def _answers(self, process: Process, count: int) -> list[Any]:
        """An error is in place of each answer that it costs."""
        try:
            answers = self._receive(process)
        except RemoteError as error:
            return [error] * count
        if isinstance(answers, list) and len(answers) == count:
            return answers
        return [IllegalActionError(f"give {count} actions, one for each game, not {brief(answers)}")] * count


def _part_of(context: Context, rows: Array) -> Context:
    part = Context._make(each if each is None else each[rows] for each in context)
    if part.events is None or part.lengths is None:
        return part
    return part._replace(events=part.events[:, : part.lengths.max()])  # more padding would tell of other seats' games


class _TakesViews(Proxy):
    def act(self, view: View) -> int:
        raise NotImplementedError("a batch calls act_batch")

    def act_batch(self, views: list[View], context: Context) -> Any:
        return self._decide((np.fromiter(views, object),), context)


class _TakesArrays(Proxy, ArrayAgent):
    def act_arrays(self, observations: Any, masks: Any, luck: Any, context: Any = None) -> Any:
        return self._decide((observations, masks, luck), context)


class _HearsOfStart(Proxy):
    def reset(self, seat: int, rng: np.random.Generator) -> None:
        row, process = self.begun[-1]
        process.send("begin", row, seat, rng, self._strict)
        self._receive(process)


class _HearsOfEnd(Proxy):
    def game_over(self, view: View) -> None:
        row, process = self.begun.popleft()
        process.send("game_over", row, view)
        self._receive(process)


def proxy_class(profile: Profile) -> Any:
    """With the agent's own ways of being asked, and its name, which messages give."""
    traits = profile.traits
    bases = [_HearsOfStart] * (traits.resets or traits.hears_game_over) + [_HearsOfEnd] * traits.hears_game_over
    attributes = {"padded_events": traits.padded_events, **(asdict(traits.encoding) if traits.encoding else {})}
    return type(profile.class_name, (*bases, _TakesArrays if traits.encoding else _TakesViews), attributes)
