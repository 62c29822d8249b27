"""`cluedo evaluate`."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from cluedo_agents.arena import match
from cluedo_agents.arena.entrants import checked_isolation, deals_for, entered
from cluedo_agents.arena.tables import MAX_DEALS, Played
from cluedo_agents.cli import common
from cluedo_agents.cli.stopping import stops_at_once
from cluedo_agents.cli.variant import with_rules
from cluedo_agents.pages import counted
from cluedo_env import CluedoError, checks
from cluedo_env.batch.threads import core_count
from cluedo_env.files import read_json, write_json
from cluedo_env.game.record import MAX_BYTES

_USUAL_DEALS = 2000
_FIRST_RECORD = "deal-0-seat-0.json"


@with_rules
@stops_at_once()
def evaluate(
    variant: dict[str, Any],
    agent: Annotated[str, Argument(help="A built-in name, a run folder or checkpoint, or module:Class.")],
    against: Annotated[
        list[str] | None, Option(help="The agent in all other seats; repeat it for more matches. [default: logician]")
    ] = None,
    deals: Annotated[
        int | None, Option(help="Deals to play from every seat. [default: 2000, and fewer for a language model]")
    ] = None,
    seed: common.Seed = 0,
    json_file: common.JsonFile = None,
    records: Annotated[Path | None, Option(help="Save the games of the first deals in this folder.")] = None,
    record_deals: Annotated[int, Option(help="How many deals --records saves.")] = 5,
    isolate: common.Isolate = None,
    time_limit: common.TimeLimit = None,
) -> None:
    """Play each deal with AGENT in each seat in turn, and report its win rate. A run plays its own variant."""
    rivals = against or ["logician"]
    if len(rivals) > 1 and (json_file or records):
        raise CluedoError("--json and --records are for one match; give --against once")
    checks.whole(record_deals, "--record-deals", 0, MAX_DEALS)
    common.check_output(json_file, '\n "win_rate_by_seat":', *_checked_records(records))
    rules, results = common.rules_for(variant, [agent], rivals), []
    isolate, time_limit = checked_isolation(isolate, time_limit)
    with entered([agent, *rivals], rules, isolate, time_limit) as (entrant, *others):
        deals = deals_for([entrant, *others], _USUAL_DEALS) if deals is None else deals
        for rival, other in zip(rivals, others, strict=True):
            with common.progress("deals", checks.whole(deals, "--deals", 1, MAX_DEALS)) as update:
                on_played = partial(_on_played, update, records, record_deals, agent, rival)
                settings: Any = {"threads": core_count(), "isolate": isolate, "time_limit": time_limit}
                results.append(match.evaluate(entrant, other, rules, deals, seed, on_played=on_played, **settings))
            entrant.keep_tables(())  # the next match has the same deals
            other.keep_tables(())
    _print_results(results)
    if json_file:
        common.write_output(json_file, results[0])


def _checked_records(folder: Path | None) -> list[Path]:
    """Those that are there already. If they are this run's, the first is among them, and is compared first."""
    if folder is None:
        return []
    common.check_output(folder / _FIRST_RECORD, '"actions":')
    found = list(folder.glob("deal-*.json"))
    if found and folder / _FIRST_RECORD not in found:
        raise CluedoError(f"{folder} holds the games of another run; choose another folder for --records")
    return [folder, folder / _FIRST_RECORD, *found]


def _on_played(
    update: Callable[[int], None], folder: Path | None, deals: int, agent: str, rival: str, first: int, played: Played
) -> None:
    players, records = played.batch.rules.players, {}
    for row in range(min((deals - first) * players, len(played.table)) if folder else 0):
        deal, seat = divmod(first * players + row, players)
        names = [agent if each == seat else rival for each in range(players)]
        records[Path(folder or "", f"deal-{deal}-seat-{seat}.json")] = played.record(row, names)
    if any(
        path.exists() and json.dumps(read_json(path, MAX_BYTES)) != json.dumps(each) for path, each in records.items()
    ):
        raise CluedoError(f"{folder} holds the games of another run; choose another folder for --records")
    for path, record in records.items():
        write_json(path, record)
    update(first + len(played.table) // players)


def _print_results(results: list[dict[str, Any]]) -> None:
    first = results[0]
    common.print_table(
        f"{first['agent']} at a table of {first['players']}, {counted(first['deals'], 'deal')} from every seat",
        ["against", "win rate", "95% interval", "draws", "fair share", "games", "unsolved", "truncated"],
        [
            (
                *(each["against"], f"{each['win_rate']:.3f}", common.span(each["interval"])),
                *(f"{each['draw_rate']:.3f}", f"{each['fair_share']:.3f}"),
                *(each["games"], each["unsolved"], each["truncated"]),
            )
            for each in results
        ],
    )
    for result in results:
        for side, counts in result["counts"].items():
            common.print_counts(result[side], counts)
        forfeits = result["forfeits"]
        for side, example in {each["by"]: each for each in reversed(forfeits["examples"])}.items():
            common.warn(f"{result[side]} forfeited {counted(forfeits[side], 'time')}: {example['error']}")
