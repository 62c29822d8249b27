"""The folder of a model's conversations. It is the record of a run, and the reason why no reply is paid for twice.

The limits on calls live here too, as file locks, so that they hold for all threads and processes that use the folder.
"""

import hashlib
import json
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from cluedo_agents.language.chat import Messages, Reply
from cluedo_env import StopRun, checks
from cluedo_env.files import write_atomic

FORMAT = 2
"""Format 2 adds the reply's `reasoning`, and the `draw` that it was for."""
_POLL_SECONDS = 0.05
_LOCK_DIGITS = 3  # conversations share 4,096 lock files, so that those do not pile up
_RECHECKED, _REPEATS = 3, 5

Call = Callable[[Messages, int | None], Reply]
"""The second argument is the draw: a number for one game or question, which has replies of its own."""


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


@dataclass
class Transcripts:
    root: Path
    identity: dict[str, Any]
    """All that we know a reply to depend on, besides the messages: the model, its address and its sampling."""
    concurrency: int
    max_calls: int | None
    rechecks: bool
    servers_fault: Callable[[Reply], object] | None = None
    """Tells the outages that format 1 may hold as replies."""
    code: str = ""
    """The digest of a function's code."""
    weights: Callable[[], str] = str
    """Gives that of its networks, which may be trained between two calls."""
    _met: dict[Path, set[int | None]] = field(default_factory=dict)
    _is_rechecked: bool = False

    def __post_init__(self) -> None:
        name = re.sub(r"[^A-Za-z0-9]+", "-", self.identity["model"]).strip("-")[-60:]
        self.folder = self.root.absolute() / f"{name}-{digest(self.identity)[:12]}".lstrip("-")

    def reply_to(self, messages: Messages, draw: int | None, call: Call) -> Reply:
        """The stored reply, or else a new one from `call`, which is on disk before anybody acts on it."""
        prompt = digest(messages)[:32]
        own_draw = None if self.identity.get("temperature") == 0 else draw  # all would draw the same
        path = self._path(prompt, own_draw)
        # Two games may need one reply at once. The second waits here, and finds the first one's.
        with self._lock(digest(path.name)[:_LOCK_DIGITS]):
            if not path.exists():
                with suppress(FileNotFoundError):  # a reply that is no draw's goes to the first that asks
                    (self.folder / f"{prompt}.json").rename(path)
            if self.rechecks:
                self._recheck(path, draw, call)
            with suppress(FileNotFoundError):
                reply = read_reply(path)
                if not (self.servers_fault and self.servers_fault(reply)):
                    return reply
            with self._paying():
                reply = call(messages, own_draw)
                # A function may have loaded its network only now.
                if (later := self._path(prompt, own_draw)) != path and later.exists():
                    return read_reply(later)
                content = {"format": FORMAT, **self.identity, "draw": own_draw, "messages": messages}
                write_atomic(later, json.dumps(content | {"reply": reply._asdict()}, indent=1) + "\n")
            return reply

    def _path(self, *parts: object) -> Path:
        return self.folder / f"{'-'.join(str(part) for part in (*parts, self.weights(), self.code) if part)}.json"

    def _recheck(self, wanted: Path, draw: int | None, call: Call) -> None:
        """Before a run first reuses a reply, ask a few again. If the model has changed, set them all aside."""
        with self._lock("recheck"):
            if draw is not None and draw in self._met.get(wanted, ()):  # a live agent has begun the same run again
                self._met, self._is_rechecked = {}, False
            if wanted.exists() and not self._is_rechecked and wanted not in self._met:
                others = sorted(set(self.folder.glob(self._path("*").name)) - {wanted})
                if self._has_changed([wanted, *others[: _RECHECKED - 1]], call):
                    aside = Path(tempfile.mkdtemp(prefix="earlier-", dir=self.folder))
                    for path in self.folder.glob("*.json"):
                        with suppress(FileNotFoundError):
                            path.rename(aside / path.name)
                self._is_rechecked = True
            self._met.setdefault(wanted, set()).add(draw)

    def _has_changed(self, paths: list[Path], call: Call) -> bool:
        for path in paths:
            stored, content, new = read_reply(path).text, json.loads(path.read_bytes()), set()
            for _ in range(_REPEATS):
                with self._paying():
                    new.add(call(content["messages"], content.get("draw")).text)
                if len(new) > 1:
                    return False  # it samples, so another reply proves nothing
                if stored in new:
                    break
            else:
                return True
        return False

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

    @contextmanager
    def _paying(self) -> Iterator[None]:
        """A call counts before it is made, so that one in flight at a kill counts too. One that fails does not."""
        with self._free_slot():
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
                raise StopRun(
                    f"max_calls={self.max_calls} is reached, counting all calls to this model in {self.folder}; "
                    "raise max_calls and run the command again, which reuses their replies"
                )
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
