"""`cluedo tournament`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from cluedo_agents.arena.plan import Plan
from cluedo_agents.cli import common
from cluedo_agents.cli.stopping import stops_at_once
from cluedo_agents.cli.variant import with_rules
from cluedo_env import Rules, checks
from cluedo_env.batch.threads import MAX_THREADS, core_count
from cluedo_env.errors import require_extra


@with_rules
@stops_at_once("stopped; the same command continues")
def tournament(
    rules: Rules,
    agents: Annotated[list[str], Argument(help="2 to 16 built-in names, run folders or module:Class.")],
    deals: common.Deals = 500,
    seed: common.Seed = 0,
    out: Annotated[Path | None, Option(help="The folder for results. [default: under tournaments/]")] = None,
    tables: Annotated[str, Option(help="mixed, rest (one against the rest) or both.")] = "both",
    record_deals: Annotated[int, Option(help="Save the records of this many deals.")] = 0,
    workers: Annotated[int | None, Option(help="Processes on this machine. [default: one for each core]")] = None,
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Play on this Ray cluster.")] = None,
    isolate: common.Isolate = False,
    time_limit: common.TimeLimit = None,
    accept_changes: Annotated[
        bool, Option("--accept-changes", help="Keep the stored games although an agent's code has changed.")
    ] = False,
) -> None:
    """Rate agents on shared deals. After a kill, the same command continues."""
    require_extra("arena", "a tournament")
    from cluedo_agents.arena.store import default_folder
    from cluedo_agents.arena.tournament import run_tournament

    plan = Plan.checked(agents, rules, deals, seed, tables, record_deals, isolate, time_limit)
    cores = core_count() if workers is None else checks.whole(workers, "--workers", 1, MAX_THREADS)
    folder = out or default_folder(plan)
    with common.progress("games", plan.deals * plan.table_count) as update:
        results = run_tournament(plan, folder, cores, ray, update, partial(common.warn, kind="note"), accept_changes)
    _print_results(results)
    for each in results["agents"]:
        common.print_counts(each["name"], each["counts"])
    for each in results["forfeits"]:
        common.warn(
            f"{each['agent']} forfeited {each['count']:,} times ({each['error']}); see {folder / each['record']}"
        )
    print(f"The full report is {folder / 'report.html'}, with CSV and JSON beside it.")


def _print_results(results: dict[str, Any]) -> None:
    agents = results["agents"]
    common.print_table(
        f"{results['games']:,} games on {results['deals']:,} deals; a fair share is {results['fair_share']:.3f}",
        ["agent", "rating", "95% interval", "win rate", "95% interval", "forfeits"],
        [
            (
                *(each["name"], f"{each['rating']:.0f}", common.span(each["rating_interval"], 0)),
                *(f"{each['win_rate']:.3f}", common.span(each["interval"]), each["forfeits"]),
            )
            for each in agents
        ],
    )
    rates = {(each["agent"], each["against"]): f"{each['win_rate']:.3f}" for each in results["matchups"]}
    if rates:
        names = [each["name"] for each in agents]
        rows = [(one, *(rates.get((one, rest), "") for rest in names)) for one in names]
        common.print_table("One (the row) against the rest (the column)", ["", *names], rows)
