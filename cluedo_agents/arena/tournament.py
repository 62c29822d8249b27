"""A tournament in a folder. It is played chunk by chunk, so that a kill loses only the chunks under way."""

from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from cluedo_agents.arena import workers
from cluedo_agents.arena.chunks import Stored, save_chunk
from cluedo_agents.arena.entrants import Entrant
from cluedo_agents.arena.plan import Plan
from cluedo_agents.arena.report import write_games, write_reports
from cluedo_agents.arena.schedule import Schedule
from cluedo_agents.arena.standings import tournament_results
from cluedo_agents.workspace import check_same, locked
from cluedo_env import CluedoError
from cluedo_env.files import blaming, read_json, write_json
from cluedo_env.rules.chance import derive_seed

PLAN = "plan.json"


def default_folder(plan: Plan) -> Path:
    """It is named after the plan, so that the same command finds it again."""
    return Path("tournaments", f"{derive_seed(0, repr(plan.identity)) % 16**8:08x}")


def run_tournament(
    plan: Plan,
    entrants: Sequence[Entrant],
    folder: Path,
    cores: int = 1,
    ray: str | None = None,
    report: Callable[[int], None] = lambda done: None,
) -> dict[str, Any]:
    """Play the games that the folder lacks, write the reports, and return the results.

    The folder comes from `work_folder`, so it holds a plan only if the user asked to resume. `report` hears how many
    games are done.
    """
    if not (folder / PLAN).is_file():
        write_json(folder / PLAN, plan.to_json())
    first_plan = _read_plan(folder)  # the reports keep the names as they were first spelled
    check_same(folder, first_plan.identity, plan.identity)
    stored = Stored(folder, plan)
    done = int(stored.done.sum())
    schedule = Schedule(plan, entrants, stored.done)
    chunks = workers.on_ray(plan, entrants, schedule, ray) if ray else workers.on_cores(plan, entrants, schedule, cores)
    with closing(chunks):
        for chunk in chunks:
            save_chunk(folder, chunk)
            done += chunk.block.games
            report(done)
    return _write_results(folder, first_plan)


def report_stored(folder: Path) -> dict[str, Any]:
    """Write the reports of a finished tournament anew, from its games alone. It needs none of the agents."""
    plan = _read_plan(folder)
    with locked(folder):
        return _write_results(folder, plan)


def _write_results(folder: Path, plan: Plan) -> dict[str, Any]:
    stored = Stored(folder, plan)
    if lacking := int((~stored.done).sum()):
        raise CluedoError(f"{folder} lacks {lacking:,} of its games; repeat the tournament's command with --resume")
    results = tournament_results(stored)
    write_games(folder, stored)
    write_reports(folder, results)
    return results


def _read_plan(folder: Path) -> Plan:
    content = read_json(folder / PLAN)
    with blaming(folder / PLAN):
        return Plan.from_json(content)
