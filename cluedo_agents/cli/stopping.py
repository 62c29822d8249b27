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

from cluedo_agents.workspace import remove_temporary_folders

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_GRACE_SECONDS = 0.8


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
