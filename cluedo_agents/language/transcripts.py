"""The folder of a model's replies. Each is stored as it arrives, never overwritten, and reused only on request.

A reply is the file PROMPT-DRAW.RUN.NUMBER.json: the digest of its messages, the game or question that it was for, the
run that asked, and a number that tells repeats apart. Earlier releases wrote PROMPT[-DRAW][-DIGESTS].json.

A run that does not resume may ask what an earlier run was asked. The model may have changed between them, so that run
leaves the file RUN.anew, and resuming never goes back past the latest such run.
"""

import hashlib
import json
import re
import secrets
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from cluedo_agents.language.chat import Messages, Reply
from cluedo_env import StopRun, checks
from cluedo_env.errors import printable
from cluedo_env.files import remove_drafts, write_atomic

FORMAT = 2
"""Format 2 adds the reply's `reasoning`, and the `draw` that it was for."""
HOW_TO_RESUME = "then go on with --resume, or the model's resume=true, which reuses the replies so far"

_FILE_NAME = re.compile(r"(?P<prompt>[0-9a-f]{32})(?:-(?P<draw>\d+))?(?:-[0-9a-f]+)*(?:\.(?P<run>[^.]+)\.\w+)?\.json")
_Question = tuple[str, int | None]
"""The digest of a prompt, and the draw: a number for one game or quiz question, which has replies of its own."""


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


@dataclass
class Transcripts:
    root: Path
    identity: dict[str, Any]
    """The names and settings that resuming compares: the model or function, its address and its sampling."""
    run: str
    resume: bool
    servers_fault: Callable[[Reply], object] | None = None
    """Tells the outages that format 1 may hold as replies."""

    def __post_init__(self) -> None:
        name = self.identity.get("model") or self.identity["function"]
        name = re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")[-60:]
        self.folder = self.root.absolute() / f"{name}-{digest(self.identity)[:12]}".lstrip("-")

    def stored_reply(self, messages: Messages, draw: int | None) -> Reply | None:
        """When resuming, the reply that this question got, if any. Otherwise None."""
        prompt = digest(messages)[:32]
        # Earlier releases stored some replies for all draws.
        files = self._files.get((prompt, draw)) or self._files.get((prompt, None))
        if not files:
            return None
        if not self.resume:
            self._begin_anew()
            return None
        # A run that asked this several times gets its replies again in order.
        reply = read_reply(files.pop(0) if len(files) > 1 else files[0])
        return None if self.servers_fault and self.servers_fault(reply) else reply

    def store(self, messages: Messages, draw: int | None, reply: Reply) -> None:
        prompt = digest(messages)[:32]
        question = prompt if draw is None else f"{prompt}-{draw}"
        path = self.folder / f"{question}.{self.run}.{time.time_ns():x}{secrets.token_hex(2)}.json"
        content = {"format": FORMAT, **self.identity, "draw": draw, "messages": messages, "reply": reply._asdict()}
        write_atomic(path, json.dumps(content, indent=1) + "\n")
        if self.resume:
            self._files[prompt, draw] = [path]

    @cached_property
    def _files(self) -> dict[_Question, list[Path]]:
        """The replies that resuming may use, oldest first. For a fresh run, only those of earlier runs."""
        remove_drafts(self.folder)
        first_run = max((path.stem for path in self.folder.glob("*.anew")), default="")
        files: dict[_Question, list[Path]] = {}
        names = filter(None, (_FILE_NAME.fullmatch(path.name) for path in self.folder.glob("*.json")))
        for name in sorted(names, key=lambda name: (name["run"] or "", name.string)):
            path = self.folder / name.string
            run = name["run"] or ""
            if run < first_run or (run >= self.run and not self.resume):
                continue
            found = files.setdefault((name["prompt"], int(name["draw"]) if name["draw"] else None), [])
            if run:
                found.append(path)
            else:  # an earlier release kept one for each state of a function's code and weights
                found[:] = [max([*found, path], key=lambda each: each.stat().st_mtime)]
        return files

    def _begin_anew(self) -> None:
        mark = self.folder / f"{self.run}.anew"
        with suppress(FileExistsError):  # so that all threads and workers of a run say it once
            mark.touch(exist_ok=False)
            note = (
                "note: the model is asked anew, though replies to these prompts are stored; to reuse those, stop, "
                f"delete {mark} and add --resume, or the model's resume=true"
            )
            print(printable(note), file=sys.stderr)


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
