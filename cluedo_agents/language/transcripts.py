"""The folder of a model's conversations. It is the record of a run, and the reason why no reply is paid for twice.

The limits on calls live here too, as file locks, so that they hold for all threads and processes that use the folder.
"""

import hashlib
import json
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from cluedo_agents.language.chat import Messages, Reply
from cluedo_env import StopRun, checks
from cluedo_env.files import write_atomic

FORMAT = 1
_POLL_SECONDS = 0.05
_LOCK_DIGITS = 3  # conversations share 4,096 lock files, so that those do not pile up


class _CapReached(Exception):
    pass


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


class Transcripts:
    """`identity` is all that a reply depends on besides the messages: the model, its address and its sampling."""

    def __init__(self, root: Path, identity: dict[str, Any], concurrency: int, max_calls: int | None) -> None:
        name = re.sub(r"[^A-Za-z0-9]+", "-", identity["model"]).strip("-")[-60:]
        self.folder = root.absolute() / f"{name}-{_digest(identity)[:12]}".lstrip("-")
        self.identity, self.concurrency, self.max_calls = identity, concurrency, max_calls

    def reply_to(self, messages: Messages, call: Callable[[Messages], Reply]) -> Reply:
        """The stored reply, or else a new one from `call`, which is on disk before anybody acts on it."""
        digest = _digest(messages)
        path = self.folder / f"{digest[:32]}.json"
        if not path.exists():
            try:
                # Two games may reach one position at once. The second waits here, and finds the first one's reply.
                with self._lock(digest[:_LOCK_DIGITS]):
                    if not path.exists():
                        self._fetch(messages, call, path)
            except _CapReached:
                self._wait_for_calls_in_flight()
                raise StopRun(
                    f"max_calls={self.max_calls} is reached, counting all calls to this model in {self.folder}; "
                    "raise max_calls and run the command again, which reuses their replies"
                ) from None
        return read_reply(path)

    def _fetch(self, messages: Messages, call: Callable[[Messages], Reply], path: Path) -> None:
        with self._slot():
            with self._counted():
                reply = call(messages)
            content = {"format": FORMAT, **self.identity, "messages": messages, "reply": reply._asdict()}
            write_atomic(path, json.dumps(content, indent=1) + "\n")

    def _wait_for_calls_in_flight(self) -> None:
        """A stop ends the other worker processes too, which would lose the replies that they have paid for."""
        for slot in range(self.concurrency):
            with self._lock(f"slot-{slot}"):
                pass

    def _lock(self, name: str) -> FileLock:
        (self.folder / ".locks").mkdir(parents=True, exist_ok=True)
        return FileLock(self.folder / ".locks" / name)

    @contextmanager
    def _slot(self) -> Iterator[None]:
        """One of `concurrency` locks. The system frees those of a process that is killed."""
        while True:
            for slot in range(self.concurrency):
                try:
                    held = self._lock(f"slot-{slot}").acquire(timeout=0)
                except Timeout:
                    continue
                with held:
                    yield
                return
            time.sleep(_POLL_SECONDS)

    @contextmanager
    def _counted(self) -> Iterator[None]:
        """A call counts before it is made, so that one in flight at a kill counts too. One that fails does not."""
        self._add_calls(1)
        try:
            yield
        except Exception:
            self._add_calls(-1)
            raise

    def _add_calls(self, more: int) -> None:
        path = self.folder / "calls.txt"
        with self._lock("calls"):
            try:
                calls = int(path.read_bytes()) if path.exists() else 0
            except ValueError:
                raise StopRun(f"{path} should hold the number of calls so far; mend it, or delete it") from None
            if more > 0 and self.max_calls is not None and calls >= self.max_calls:
                raise _CapReached
            write_atomic(path, f"{calls + more}\n")


def read_reply(path: Path) -> Reply:
    try:
        content = json.loads(path.read_bytes())
        checks.version(content, "the transcript", FORMAT)
        reply = Reply(**content["reply"])
        if not isinstance(reply.text, str):
            raise TypeError("its reply is not text")
    except (ValueError, KeyError, TypeError) as error:
        raise StopRun(f"cannot use {path} ({error}); deleting it has that question asked again") from None
    return reply
