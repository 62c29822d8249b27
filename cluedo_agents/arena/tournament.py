"""Running a tournament in a folder, chunk by chunk, so that a kill loses only the chunks under way."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from cluedo_agents.arena import store, workers
from cluedo_agents.arena.chunk import block_of, check_unchanged
from cluedo_agents.arena.entrants import entered
from cluedo_agents.arena.plan import Plan
from cluedo_agents.arena.report import write_reports
from cluedo_agents.arena.schedule import Schedule
from cluedo_agents.arena.standings import summarise
from cluedo_agents.workspace import locked


def run_tournament(
    plan: Plan,
    folder: Path,
    cores: int,
    ray: str | None,
    report: Callable[[int], None],
    notify: Callable[[str], None] = print,
    accept_changes: bool = False,
) -> dict[str, Any]:
    """Play what the folder still lacks, write the reports, and return the results. `report` hears of games done."""
    store.check_folder(folder, plan, accept_changes, notify=lambda _: None)  # the lock would put a file in it
    with locked(folder):
        store.check_folder(folder, plan, accept_changes, notify)
        store.save_plan(folder, plan)
        with entered(plan.agents, plan.rules, plan.isolate, plan.time_limit) as entrants:
            check_unchanged(plan, entrants)
            schedule = Schedule(plan, entrants, map(block_of, store.stored_chunks(folder, plan)))
            done = plan.deals * plan.table_count - schedule.games_left
            chunks = workers.on_ray(plan, schedule, ray) if ray else workers.on_cores(plan, entrants, schedule, cores)
            with closing(chunks):
                for chunk in chunks:
                    store.save_chunk(folder, chunk)
                    report(done := done + chunk.block.games)
        results = summarise(plan, store.stored_chunks(folder, plan))
        write_reports(folder, results)
    return results
