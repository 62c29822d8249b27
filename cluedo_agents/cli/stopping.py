"""Ctrl-C and SIGTERM end a command promptly, whatever its agents are doing."""

import atexit
import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from cluedo_agents.workspace import one_run, remove_temporary_folders
from cluedo_env import StopRun

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_GRACE_SECONDS = 0.8
_HOW_TO_GO_ON = "to go on, repeat the command with --resume"


@contextmanager
def resumable(resume: bool) -> Iterator[None]:
    """Run the body of a command that has --resume.

    It stops at once on a signal, and any stop says how to go on. Language models that are built inside reuse their
    stored replies if `resume` is set.
    """
    with one_run(resume), stops_at_once(f"stopped; {_HOW_TO_GO_ON}"):
        try:
            yield
        except StopRun as stop:
            if "--resume" in str(stop):
                raise
            raise StopRun(f"{stop}; {_HOW_TO_GO_ON}") from stop


def _interrupt(*_: object) -> NoReturn:
    raise KeyboardInterrupt


def _exit_now(code: int) -> NoReturn:
    remove_temporary_folders()
    if os.isatty(2):
        os.write(2, b"\x1b[?25h")  # the progress bar hides the cursor
    os._exit(code)


@contextmanager
def stops_at_once(farewell: str = "stopped") -> Iterator[None]:
    """Raise KeyboardInterrupt for either signal, and exit with 130 or 143.

    Python runs a handler only between the main thread's instructions, so not during a long kernel, and an agent may
    swallow the exception or leave threads running. So another thread hears of the signal too, through a socket, and
    ends the process after a short grace. Files are written atomically and workers die with us, so that is safe.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    received: list[int] = []
    listened = threading.Event()

    def watch() -> None:
        with reader:
            while (byte := reader.recv(1)) and byte[0] not in _SIGNALS:
                pass
        received.extend(byte)
        if byte:
            os.write(2, f"\n{farewell}\n".encode(errors="replace"))
        listened.set()
        if byte:
            threading.Event().wait(_GRACE_SECONDS)
            _exit_now(128 + byte[0])

    # A shell starts background jobs with Ctrl-C ignored, and that is left so.
    handlers = {each: signal.signal(each, _interrupt) for each in _SIGNALS if signal.getsignal(each) != signal.SIG_IGN}
    previous = signal.set_wakeup_fd(writer.fileno())
    threading.Thread(target=watch, name="cluedo-signals", daemon=True).start()
    try:
        yield
    finally:
        signal.set_wakeup_fd(previous)
        writer.shutdown(socket.SHUT_WR)  # unlike closing, this holds though a forked child has the socket too
        writer.close()
        listened.wait()
        if received:
            for each in handlers:
                signal.signal(each, signal.SIG_IGN)
            sys.stdout.flush()
            atexit.register(_exit_now, 128 + received[0])  # taking the interpreter apart is slow, and stops that thread
            sys.exit(128 + received[0])
        for each, handler in handlers.items():
            signal.signal(each, handler)
