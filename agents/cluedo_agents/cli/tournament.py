"""`cluedo tournament`."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from cluedo_agents.arena.plan import Plan
from cluedo_agents.cli import common
from cluedo_env import Rules, checks
from cluedo_env.batch.threads import MAX_THREADS, core_count
from cluedo_env.errors import require_extra
from cluedo_env.variant.board import BOARDS


def tournament(
    agents: Annotated[list[str], Argument(help="2 to 16 built-in names, run folders or module:Class.")],
    players: common.Players = 4,
    deals: common.Deals = 500,
    seed: common.Seed = 0,
    out: Annotated[Path | None, Option(help="The folder for results. [default: under tournaments/]")] = None,
    tables: Annotated[str, Option(help="mixed, rest (one against the rest) or both.")] = "both",
    board: common.Board = BOARDS[0],
    bonus_cards: common.BonusCards = False,
    deck: common.Deck = None,
    max_turns: common.MaxTurns = 600,
    record_deals: Annotated[int, Option(help="Save the records of this many deals.")] = 0,
    workers: Annotated[int | None, Option(help="Processes on this machine. [default: one for each core]")] = None,
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Play on this Ray cluster.")] = None,
) -> None:
    """Rate agents on shared deals. After a kill, the same command continues."""
    require_extra("arena", "a tournament")
    from cluedo_agents.arena.tournament import run_tournament

    plan = Plan.checked(agents, Rules(players, board, bonus_cards, deck, max_turns), deals, seed, tables, record_deals)
    cores = core_count() if workers is None else checks.whole(workers, "--workers", 1, MAX_THREADS)
    folder = out or Path("tournaments", plan.fingerprint)
    with common.progress("deals", plan.deals) as update:
        results = run_tournament(plan, folder, cores, ray, update)
    _print_results(results)
    for each in results["forfeits"]:
        print(
            f"warning: {each['agent']} forfeited {each['count']:,} times ({each['error']}); "
            f"see {folder / each['record']}",
            file=sys.stderr,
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
