"""Waiting for another process that is compiling the same function, rather than doing its work again."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

if sys.platform != "win32":
    import fcntl

PATIENCE_SECONDS = 90.0
_POLL_SECONDS = 0.1
_gave_up = False


@contextmanager
def turn_to_compile(lock: Path) -> Iterator[None]:
    """Hold a lock file if that is possible. The lock only saves work: nothing is wrong without it."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            with suppress(OSError):  # a full disk, or a file system without locks
                file = stack.enter_context(lock.open("ab"))
                if _acquire(file):
                    stack.callback(_release, file, lock)
        yield


def _acquire(file: IO[bytes]) -> bool:
    global _gave_up
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not _gave_up:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        except BlockingIOError:
            # A holder that is suspended also holds the locks of its callees, so we give up on all of them.
            _gave_up = time.monotonic() > deadline
            time.sleep(_POLL_SECONDS)
    return False


def _release(file: IO[bytes], lock: Path) -> None:
    with suppress(OSError):
        fcntl.flock(file, fcntl.LOCK_UN)  # closing would not do it, if a forked child has the file too
        lock.unlink()
