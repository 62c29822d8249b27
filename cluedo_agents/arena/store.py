"""A tournament's folder: its plan, and the chunks that are done."""

import hashlib
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from cluedo_agents.arena.chunk import Chunk
from cluedo_agents.arena.plan import FORMAT, Plan
from cluedo_agents.registry import is_ours
from cluedo_agents.workspace import contents
from cluedo_env import CluedoError, checks
from cluedo_env.errors import printable
from cluedo_env.files import blaming, read_json, write_atomic, write_json

_PLAN = "plan.json"
_SINCE_FORMAT_2: dict[str, Any] = {"code": None, "isolate": False, "time_limit": None}
_OTHER_FOLDER = "repeat its command, or choose another --out"


def _stored_plan(folder: Path, plan: Plan) -> dict[str, Any] | None:
    if not (folder / _PLAN).is_file():
        return None
    stored = read_json(folder / _PLAN)
    with blaming(folder / _PLAN):
        checks.version(stored, "the plan", FORMAT)
        required = [key for key in plan.to_json() if key not in _SINCE_FORMAT_2]
        stored = _SINCE_FORMAT_2 | checks.fields(stored, "the plan", required, list(_SINCE_FORMAT_2))
        for key in ("agents", "versions"):
            stored[key] = [str(each) for each in checks.items(stored[key], f"the plan's {key}", 2, 99)]
        if stored["code"] is not None:
            checks.items(stored["code"], "the plan's code", len(stored["agents"]), len(stored["agents"]))
    return stored | {"versions": list(map(printable, stored["versions"]))}


def default_folder(plan: Plan) -> Path:
    """Named after the plan. Once an agent's code has changed, it is another."""
    folder = Path("tournaments", plan.fingerprint)
    stored = _stored_plan(folder, plan)
    if stored and stored["code"] not in (None, list(plan.code)):
        return Path(f"{folder}-{_digest(plan.code)[:6]}")
    return folder


def check_folder(folder: Path, plan: Plan, accept_changes: bool, notify: Callable[[str], None]) -> None:
    """Refuse a folder whose games are not this plan's."""
    stored = _stored_plan(folder, plan)
    if stored is None:
        if contents(folder):
            raise CluedoError(f"{folder} is not empty and holds no tournament; choose another --out")
        return
    if len(stored["agents"]) == len(plan.agents):
        # The versions of our own agents say all, however their names are spelled.
        pairs = zip(stored["agents"], plan.agents, strict=True)
        stored["agents"] = [new if is_ours(old) and is_ours(new) else old for old, new in pairs]
    for key, value in plan.to_json().items():
        if key not in ("format", "code") and stored[key] != value:
            raise CluedoError(f"{folder} holds a tournament with other {key}; {_OTHER_FOLDER}")
    if stored["code"] is None:
        users = ", ".join(name for name, code in zip(plan.labels, plan.code, strict=True) if code)
        doubt = f"; it did not note whether the code of {users} is the same, and let one instance meet a deal twice"
        notify(f"keeping the games in {folder}, which an earlier release played{doubt if users else ''}")
    elif changed := ", ".join(
        name for name, old, new in zip(plan.labels, stored["code"], plan.code, strict=True) if old != new
    ):
        if not accept_changes:
            raise CluedoError(
                f"the code of {changed} has changed since the games in {folder} were played; "
                "choose another --out, or keep them with --accept-changes"
            )
        notify(f"keeping the games in {folder}, though the code of {changed} has changed since")


def save_plan(folder: Path, plan: Plan) -> None:
    write_json(folder / _PLAN, plan.to_json())


def _digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def save_chunk(folder: Path, chunk: Chunk) -> None:
    for name, record in chunk.records.items():
        write_json(folder / name, record)
    name = f"{chunk.block.deals[0]:07}-{chunk.block.tables[0]:04}.json"
    write_atomic(folder / "chunks" / name, json.dumps(chunk.results | {"sha256": _digest(chunk.results)}))


def stored_chunks(folder: Path, plan: Plan) -> Iterator[dict[str, Any]]:
    """A damaged chunk counts as missing, and is played again."""
    for path in sorted(folder.glob("chunks/[0-9]*.json")):
        try:
            results = read_json(path)
        except CluedoError:
            continue
        if isinstance(results, dict) and results.pop("sha256", None) == _digest(results):
            # A chunk of format 1 has all the tables of its deals.
            yield {"tables": range(plan.table_count), "counts": []} | results
