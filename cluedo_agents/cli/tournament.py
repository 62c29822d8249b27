"""`cluedo tournament`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from cluedo_agents.arena.entrants import checked_isolation, entered
from cluedo_agents.arena.plan import MAX_AGENTS, Plan
from cluedo_agents.cli import common
from cluedo_agents.cli.report import print_results
from cluedo_agents.cli.stopping import resumable
from cluedo_agents.cli.variant import with_rules
from cluedo_agents.workspace import work_folder
from cluedo_env import checks
from cluedo_env.batch.threads import MAX_THREADS, core_count
from cluedo_env.errors import require_extra


@with_rules
def tournament(
    variant: dict[str, Any],
    agents: Annotated[
        list[str], Argument(help="2 to 16 agents: built-in names, run folders, model.zip:trust=true or module:Class.")
    ],
    deals: Annotated[
        int | None, Option(help="Deals to play at every table. [default: 500, and fewer for a language model]")
    ] = None,
    seed: common.Seed = 0,
    out: Annotated[Path | None, Option(help="The folder for results. [default: under tournaments/]")] = None,
    tables: Annotated[
        str, Option(help="rest: each agent against a table of each other. mixed: drawn line-ups. Or both.")
    ] = "both",
    record_deals: Annotated[int, Option(help="Save the records of this many deals.")] = 0,
    workers: Annotated[int | None, Option(help="Processes on this machine. [default: one for each core]")] = None,
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Play on this Ray cluster.")] = None,
    isolate: common.Isolate = None,
    time_limit: common.TimeLimit = None,
    resume: common.Resume = False,
) -> None:
    """Rate agents on shared deals. A tournament that was stopped goes on with --resume."""
    with resumable(resume):
        require_extra("arena", "a tournament")
        from cluedo_agents.arena.tournament import PLAN, default_folder, run_tournament

        checks.items(agents, "the agents", 2, MAX_AGENTS)
        cores = core_count() if workers is None else checks.whole(workers, "--workers", 1, MAX_THREADS)
        rules = common.rules_for(variant, agents)
        isolation = checked_isolation(isolate, time_limit)
        with entered(agents, rules, *isolation) as entrants:
            plan = Plan.of(agents, entrants, rules, deals, seed, tables, record_deals, *isolation)
            with (
                work_folder(out, default_folder(plan), PLAN, resume, common.note) as folder,
                common.progress("games", plan.deals * plan.table_count) as update,
            ):
                results = run_tournament(plan, entrants, folder, cores, ray, update)
        print_results(folder, results)
