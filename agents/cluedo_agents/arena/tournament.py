"""Running a tournament in a folder, chunk by chunk, so that a kill loses only the chunks under way."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from cluedo_agents.arena import workers
from cluedo_agents.arena.plan import FORMAT, Plan
from cluedo_agents.arena.report import write_reports
from cluedo_agents.arena.standings import summarise
from cluedo_agents.workspace import contents, locked
from cluedo_env import CluedoError, checks
from cluedo_env.files import blaming, read_json, write_atomic, write_json

_PLAN = "plan.json"


def _chunk_file(folder: Path, first_deal: int) -> Path:
    return folder / "chunks" / f"{first_deal:07}.json"


def _digest(chunk: object) -> str:
    return hashlib.sha256(json.dumps(chunk).encode()).hexdigest()


def _stored_chunk(folder: Path, deals: range) -> dict[str, Any] | None:
    """A damaged chunk counts as missing, and is played again."""
    try:
        chunk = read_json(_chunk_file(folder, deals[0]))
    except CluedoError:
        return None
    whole = isinstance(chunk, dict) and chunk.pop("sha256", None) == _digest(chunk) and chunk["first_deal"] == deals[0]
    return chunk if whole else None


def _check_folder(plan: Plan, folder: Path) -> None:
    if (folder / _PLAN).is_file():
        stored = read_json(folder / _PLAN)
        with blaming(folder / _PLAN):
            checks.version(stored, "the plan", FORMAT)
            stored = checks.fields(stored, "the plan", list(plan.to_json()))
        for key, value in plan.to_json().items():
            if stored[key] != value:
                raise CluedoError(
                    f"{folder} holds a tournament with other {key}; repeat its command, or choose another --out"
                )
    elif contents(folder):
        raise CluedoError(f"{folder} is not empty and holds no tournament; choose another --out")


def run_tournament(
    plan: Plan, folder: Path, cores: int, ray: str | None, report: Callable[[int], None]
) -> dict[str, Any]:
    """Play what the folder still lacks, write the reports, and return the results."""
    _check_folder(plan, folder)
    with locked(folder):
        write_json(folder / _PLAN, plan.to_json())
        missing = [deals for deals in plan.chunks if _stored_chunk(folder, deals) is None]
        done = plan.deals - sum(map(len, missing))
        for chunk in workers.on_ray(plan, missing, ray) if ray else workers.on_cores(plan, missing, cores):
            for name, record in chunk.pop("records").items():
                write_json(folder / name, record)
            write_atomic(_chunk_file(folder, chunk["first_deal"]), json.dumps(chunk | {"sha256": _digest(chunk)}))
            done += len(chunk["first_seats"])
            report(done)
        results = summarise(plan, (_stored_chunk(folder, deals) or {} for deals in plan.chunks))
        write_reports(folder, results)
    return results
