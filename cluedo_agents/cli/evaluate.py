"""`cluedo evaluate`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from cluedo_agents.arena import match
from cluedo_agents.arena.entrants import checked_isolation, enter
from cluedo_agents.arena.tables import Played
from cluedo_agents.cli import common
from cluedo_agents.cli.stopping import stops_at_once
from cluedo_agents.cli.variant import with_rules
from cluedo_env import CluedoError, Rules, checks
from cluedo_env.batch.threads import core_count
from cluedo_env.files import write_json


@with_rules
@stops_at_once()
def evaluate(
    rules: Rules,
    agent: Annotated[str, Argument(help="A built-in name, a run folder or checkpoint, or module:Class.")],
    against: Annotated[
        list[str] | None, Option(help="The agent in all other seats; repeat it for more matches. [default: logician]")
    ] = None,
    deals: common.Deals = 2000,
    seed: common.Seed = 0,
    json_file: common.JsonFile = None,
    records: Annotated[Path | None, Option(help="Save the games of the first deals in this folder.")] = None,
    record_deals: Annotated[int, Option(help="How many deals --records saves.")] = 5,
    isolate: common.Isolate = False,
    time_limit: common.TimeLimit = None,
) -> None:
    """Play each deal with AGENT in each seat in turn, and report its win rate."""
    players, rivals = rules.players, against or ["logician"]
    if len(rivals) > 1 and (json_file or records):
        raise CluedoError("--json and --records are for one match; give --against once")
    common.check_writable(json_file)
    common.check_writable(records and records / "deal-0-seat-0.json")
    checks.whole(record_deals, "--record-deals", 0, match.MAX_DEALS)
    for name in rivals[1:]:
        enter(name, rules, *checked_isolation(isolate, time_limit)).close()
    results = []
    for rival in rivals:
        with common.progress("deals", checks.whole(deals, "--deals", 1, match.MAX_DEALS)) as update:

            def on_played(first: int, played: Played, rival: str = rival, update: Any = update) -> None:
                update(first + len(played.table) // players)
                for row in range(min((record_deals - first) * players, len(played.table)) if records else 0):
                    deal, seat = divmod(first * players + row, players)
                    names = [agent if each == seat else rival for each in range(players)]
                    write_json(Path(records or "", f"deal-{deal}-seat-{seat}.json"), played.record(row, names))

            results.append(
                match.evaluate(
                    agent,
                    rival,
                    rules,
                    deals,
                    seed,
                    threads=core_count(),
                    on_played=on_played,
                    isolate=isolate,
                    time_limit=time_limit,
                )
            )
    _print_results(results)
    if json_file:
        write_json(json_file, results[0])


def _print_results(results: list[dict[str, Any]]) -> None:
    first = results[0]
    common.print_table(
        f"{first['agent']} at a table of {first['players']}, {first['deals']:,} deals from every seat",
        ["against", "win rate", "95% interval", "fair share", "games", "unsolved", "truncated"],
        [
            (
                *(each["against"], f"{each['win_rate']:.3f}", common.span(each["interval"])),
                *(f"{each['fair_share']:.3f}", each["games"], each["unsolved"], each["truncated"]),
            )
            for each in results
        ],
    )
    for result in results:
        for side, counts in result["counts"].items():
            common.print_counts(result[side], counts)
        forfeits = result["forfeits"]
        for side, example in {each["by"]: each for each in reversed(forfeits["examples"])}.items():
            common.warn(f"{result[side]} forfeited {forfeits[side]:,} times: {example['error']}")
