"""`cluedo bench`."""

import sys
from typing import Annotated, Any

from typer import Option

from cluedo_agents.cli import common
from cluedo_agents.cli.stopping import stops_at_once
from cluedo_env import checks


@stops_at_once("stopped")
def bench(
    json_file: common.JsonFile = None,
    games: Annotated[int, Option(help="Games in a batch.")] = 4000,
    seconds: Annotated[float, Option(help="The least time spent on each rate.")] = 2.0,
    peers: Annotated[bool, Option("--peers", help="Add the batched peers that are installed.")] = False,
    full: Annotated[bool, Option("--full", help="Add those, larger games, a cold start and training.")] = False,
) -> None:
    """Measure this machine's speed on Cluedo and on peers."""
    from cluedo_agents.bench.suite import run_suite

    common.check_writable(json_file)
    games = checks.whole(games, "--games", 1, 20_000)
    seconds = checks.number(seconds, "--seconds", 0.01, 600)
    result = run_suite(games, seconds, full, peers or full, lambda name: print(f"measuring {name}", file=sys.stderr))
    common.print_table(
        "Decisions a second, with observation and mask; four players and one core unless stated",
        ["what", "a second", "ratio", "by round", "to", "target"],
        [(row["name"], f"{row['per_second']:,.0f}", *_comparison(row)) for row in result["rates"]],
    )
    rows = [(row["name"], f"{row['value']:.2f}", row["at_most"] or "") for row in result["costs"]]
    common.print_table("Costs", ["what", "measured", "at most"], rows)
    for note in result["notes"]:
        print(f"note: {note}")
    if json_file:
        common.write_output(json_file, result)


def _comparison(row: dict[str, Any]) -> tuple[object, ...]:
    if not row["ratio"]:
        return ()
    return f"{row['ratio']:.2f}", common.span(row["ratio_range"], 2), row["ratio_to"], row["at_least"] or ""
