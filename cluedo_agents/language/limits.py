"""The limits on calls to one model. They are file locks, so that they hold for all threads and processes."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from cluedo_agents.language.transcripts import HOW_TO_RESUME
from cluedo_env import StopRun
from cluedo_env.files import write_atomic

_POLL_SECONDS = 0.05


class Limits(NamedTuple):
    folder: Path
    concurrency: int
    max_calls: int | None

    @contextmanager
    def one_call(self) -> Iterator[None]:
        """A call counts before it is made, so that one in flight at a kill counts too. One that fails does not."""
        with self._free_slot():
            self._add_calls(1)
            try:
                yield
            except Exception:
                self._add_calls(-1)
                raise

    def wait_for_calls_in_flight(self) -> None:
        """A stop ends the other worker processes too, which would lose the replies that they have paid for."""
        for slot in range(self.concurrency):
            with suppress(OSError), self._lock(f"slot-{slot}"):
                pass

    def _lock(self, name: str) -> FileLock:
        (self.folder / ".locks").mkdir(parents=True, exist_ok=True)
        return FileLock(self.folder / ".locks" / name)

    def _free_slot(self) -> Any:
        """One of `concurrency` locks. The system frees those of a process that is killed."""
        while True:
            for slot in range(self.concurrency):
                with suppress(Timeout):
                    return self._lock(f"slot-{slot}").acquire(timeout=0)
            time.sleep(_POLL_SECONDS)

    def _add_calls(self, more: int) -> None:
        path = self.folder / "calls.txt"
        with self._lock("calls"):
            try:
                calls = int(path.read_bytes()) if path.exists() else 0
            except ValueError:
                raise StopRun(f"{path} should hold the number of calls so far; mend it, or delete it") from None
            if more > 0 and self.max_calls is not None and calls >= self.max_calls:
                raise StopRun(
                    f"max_calls={self.max_calls} is reached, counting all calls to this model in {self.folder}; "
                    f"raise max_calls, {HOW_TO_RESUME}"
                )
            write_atomic(path, f"{calls + more}\n")
