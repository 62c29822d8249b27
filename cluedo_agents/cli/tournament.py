"""`cluedo tournament`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from cluedo_agents.arena.plan import Plan
from cluedo_agents.cli import common
from cluedo_agents.cli.report import print_results
from cluedo_agents.cli.stopping import stops_at_once
from cluedo_agents.cli.variant import with_rules
from cluedo_env import checks
from cluedo_env.batch.threads import MAX_THREADS, core_count
from cluedo_env.errors import require_extra


@with_rules
@stops_at_once("stopped; the same command continues")
def tournament(
    variant: dict[str, Any],
    agents: Annotated[list[str], Argument(help="2 to 16 built-in names, run folders or module:Class.")],
    deals: Annotated[
        int | None, Option(help="Deals to play at every table. [default: 500, and fewer for a language model]")
    ] = None,
    seed: common.Seed = 0,
    out: Annotated[Path | None, Option(help="The folder for results. [default: under tournaments/]")] = None,
    tables: Annotated[str, Option(help="mixed, rest (one against the rest) or both.")] = "both",
    record_deals: Annotated[int, Option(help="Save the records of this many deals.")] = 0,
    workers: Annotated[int | None, Option(help="Processes on this machine. [default: one for each core]")] = None,
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Play on this Ray cluster.")] = None,
    isolate: common.Isolate = None,
    time_limit: common.TimeLimit = None,
    accept_changes: Annotated[
        bool, Option("--accept-changes", help="Keep the stored games although an agent no longer repeats them.")
    ] = False,
) -> None:
    """Rate agents on shared deals. After a kill, the same command continues."""
    require_extra("arena", "a tournament")
    from cluedo_agents.arena.tournament import run_tournament

    cores = core_count() if workers is None else checks.whole(workers, "--workers", 1, MAX_THREADS)
    rules = common.rules_for(variant, agents)
    plan = Plan.checked(agents, rules, deals, seed, tables, record_deals, isolate, time_limit)
    with common.progress("games", plan.deals * plan.table_count) as update:
        found = run_tournament(plan, out, cores, ray, update, partial(common.warn, kind="note"), accept_changes)
    print_results(*found)
