"""`Program`, a running command that is never waited for past a deadline, and `ProgramAgent`, which seats one."""

import os
import select
import shlex
import shutil
import socket
import subprocess
import sys
import time
import weakref
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from cluedo_env import CluedoError, StopRun, View, checks
from cluedo_env.agents.interface import check_to_move
from cluedo_env.errors import brief

MAX_PROGRAMS = 128
_GRACE_SECONDS = 0.5
_KEEPER = Path(__file__).with_name("keeper.py")
_running: "weakref.WeakSet[Program]" = weakref.WeakSet()


class ProgramError(CluedoError):
    """A program crashed, hung or talked nonsense, which forfeits its game."""


def _stop(owner: int, keeper: subprocess.Popen[bytes], lifeline: socket.socket, files: ExitStack) -> None:
    if os.getpid() == owner:  # and not a fork of it
        with suppress(OSError):
            lifeline.send(b".")
        keeper.wait()
        files.close()


class Program:
    """It ends with all its descendants at `stop()`, when it is collected, and when this process dies."""

    def __init__(self, command: list[str], folder: Path, piped: bool) -> None:
        if sum(each.stop.alive for each in list(_running)) >= MAX_PROGRAMS:
            raise StopRun(
                f"at most {MAX_PROGRAMS} outside programs may run at once, and each seat of each game under way needs "
                "its own; play fewer games at a time"
            )
        self.files = ExitStack()
        self._lifeline, theirs = socket.socketpair()
        with theirs:
            try:
                self._keeper = subprocess.Popen(
                    [sys.executable, "-I", "-S", _KEEPER, str(theirs.fileno()), *command],
                    stdin=subprocess.PIPE if piped else subprocess.DEVNULL,
                    stdout=subprocess.PIPE if piped else 2,  # its chatter must not mix with our results
                    cwd=folder,
                    pass_fds=[theirs.fileno()],
                    start_new_session=True,  # so that no signal to our group ends it before it has cleaned up
                )
            except OSError as error:
                self._lifeline.close()
                raise StopRun(f"this machine cannot start another process: {error}; play fewer games at once") from None
        self.input: Any = self._keeper.stdin
        self.output: Any = self._keeper.stdout
        for file in (self._lifeline, self.input, self.output):
            if file is not None:
                self.files.enter_context(file)
        self.stop: weakref.finalize = weakref.finalize(
            self, _stop, os.getpid(), self._keeper, self._lifeline, self.files
        )
        _running.add(self)

    def start_clock(self, seconds: float, awaited: str) -> None:
        self._deadline = time.monotonic() + seconds
        self._late = f"the program did not {awaited} within {seconds:g} seconds"

    def wait_for(self, *files: Any, writing: bool = False) -> Any:
        """The first of these that is ready."""
        poll = select.poll()
        poll.register(self._lifeline, select.POLLIN)
        for file in files:
            poll.register(file, select.POLLOUT if writing else select.POLLIN)
        ready = dict(poll.poll(max(self._deadline - time.monotonic(), 0) * 1000))
        for file in files:
            if file.fileno() in ready:
                return file
        raise self._gone() if ready else ProgramError(self._late)

    def send(self, data: bytes) -> None:
        os.set_blocking(self.input.fileno(), False)
        while data:
            try:
                data = data[os.write(self.wait_for(self.input, writing=True).fileno(), data) :]
            except BlockingIOError:
                continue
            except OSError:
                raise self._gone() from None

    def receive(self, most: int) -> bytes:
        """What one read gives."""
        with suppress(OSError):
            if data := os.read(self.wait_for(self.output).fileno(), most):
                return data
        raise self._gone()

    def exit_status(self, seconds: float = _GRACE_SECONDS) -> int | None:
        with suppress(subprocess.TimeoutExpired):
            return self._keeper.wait(seconds)
        return None

    def _gone(self) -> ProgramError:
        if (status := self.exit_status(4 * _GRACE_SECONDS)) is None:
            return ProgramError("the program closed its connection")
        how = f"was killed by signal {status - 128}" if 128 < status < 160 else f"exited with status {status}"
        return ProgramError(f"the program {how} without replying")


class ProgramAgent(ABC):
    """One program, which plays one seat of one game at a time. After a fault the next game gets a fresh one."""

    name: ClassVar[str]
    runs_program = True

    def __init__(self, **settings: Any) -> None:
        given = checks.fields(settings, f"the settings of {self.name}", ["command"], ["timeout"])
        if os.name != "posix":
            raise CluedoError("outside programs need Linux, macOS or WSL")
        self.timeout = checks.number(given.get("timeout", 10), "timeout", 0.001, 86_400)
        try:
            self.command = shlex.split(line := str(given["command"]).strip())
        except ValueError as error:
            raise CluedoError(f"cannot split the command {brief(line)}: {error}; fix its quotes") from None
        if not self.command or "\0" in line or not shutil.which(self.command[0]):
            raise CluedoError(
                f"the command {brief(line)} does not begin with a program that can be run; no shell is used, so "
                "begin with an executable or an interpreter, like command=node bot.js"
            )
        self.version = f"{self.name}-v1:command={line}"
        self._folder = Path.cwd()
        self._program: Program | None = None
        self._rng = np.random.default_rng()
        self._seat: int | None = None  # in the game that the program has been told of
        self._told = 0  # how many of that game's events it knows

    def __repr__(self) -> str:
        return f"<{self.version}>"

    def __getstate__(self) -> dict[str, Any]:
        """A copy gets a program of its own."""
        return vars(self) | {"_program": None, "_seat": None}

    def reset(self, seat: int, rng: np.random.Generator) -> None:
        if self._seat is not None:  # its game was left unfinished, and this may be the same deal
            self._kill()
        self._rng = rng

    def act(self, view: View) -> int:
        check_to_move(view)
        with self._playing(view) as program:
            return self._decide(program, view)

    def game_over(self, view: View) -> None:
        """A fault comes too late to cost the game, and a program that has forfeited is not started again for this."""
        if self._seat is not None:
            with suppress(ProgramError), self._playing(view) as program:
                self._finish(program, view)
        self._seat = None

    def close(self) -> None:
        if self._program:
            with suppress(ProgramError):
                self._program.start_clock(_GRACE_SECONDS, "leave")
                self._dismiss(self._program)
                self._program.exit_status()
        self._kill()

    def _kill(self) -> None:
        if self._program:
            self._program.stop()
        self._program = self._seat = None

    @contextmanager
    def _playing(self, view: View) -> Iterator[Program]:
        try:
            if self._seat is not None and (view.seat != self._seat or len(view.events()) < self._told):
                self._kill()  # a loop that uses one agent for all seats would show it every hand
            if self._seat is None:
                self._join(view)
            assert self._program is not None
            yield self._program
        except BaseException:
            self._kill()
            raise

    def _join(self, view: View) -> None:
        self._told = 0
        seed = int(self._rng.integers(2**31))
        if self._program:
            try:
                self._begin(self._program, view, seed)
            except ProgramError:  # it may have left since its last game, which is no fault in this one
                self._kill()
        if not self._program:
            self._program = self._launch()
            self._begin(self._program, view, seed)
        self._seat = view.seat

    @abstractmethod
    def _launch(self) -> Program: ...

    @abstractmethod
    def _begin(self, program: Program, view: View, seed: int) -> None: ...

    @abstractmethod
    def _decide(self, program: Program, view: View) -> int: ...

    @abstractmethod
    def _finish(self, program: Program, view: View) -> None: ...

    @abstractmethod
    def _dismiss(self, program: Program) -> None: ...
