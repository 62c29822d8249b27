"""`cluedo report`, which makes a report from games that are stored."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from cluedo_agents.cli import common
from cluedo_agents.cli.stopping import stops_at_once
from cluedo_agents.pages import counted
from cluedo_agents.play.saved import open_record
from cluedo_agents.workspace import contents
from cluedo_env import CluedoError
from cluedo_env.errors import printable, require_extra


@stops_at_once()
def report(folder: Annotated[Path, Argument(help="A folder of people's records, or a finished tournament.")]) -> None:
    """Report on people's games against agents, or on a stored tournament without its agents."""
    require_extra("arena", "a report")
    from cluedo_agents.arena.people import study_results
    from cluedo_agents.arena.report import write_reports
    from cluedo_agents.arena.tournament import PLAN, report_stored

    if not folder.is_dir():
        raise CluedoError(f"{folder} is no folder; give that of a tournament, or of people's records")
    if (folder / PLAN).is_file():
        return print_results(folder, report_stored(folder))
    for number, games in enumerate(_peoples_games(folder), 1):
        out = folder / ("report" + f"-{number}" * (number > 1))
        common.check_output(out / "results.json", '\n "participants":')
        if contents(out) and not (out / "results.json").exists():
            raise CluedoError(f"{out} holds other files, which the report would be mixed with; move them away")
        write_reports(out, results := study_results(games))
        print_results(out, results, records=folder)


def _peoples_games(folder: Path) -> list[list[Any]]:
    """By variant, the most played first."""
    from cluedo_agents.arena.people import PersonsGame

    variants: dict[Any, dict[str, PersonsGame]] = defaultdict(dict)
    for path in sorted(set(folder.rglob("*.json")) - set(folder.rglob("results.json"))):
        try:
            saved = open_record(path)
            if saved.agents.count(None) != 1:
                raise CluedoError(f"{path} is not the game of one person against agents")
        except CluedoError as error:
            common.warn(f"left out: {error}")
            continue
        game = PersonsGame(str(path.relative_to(folder)), saved.game, saved.to_json())
        variants[saved.game.rules].setdefault(json.dumps(game.record), game)  # a copy of a file counts once
    found = [list(games.values()) for games in variants.values() if any(each.is_decided for each in games.values())]
    if not found:
        raise CluedoError(f"{folder} holds no tournament, and no finished game of a person; check the path")
    return sorted(found, key=len, reverse=True)


def print_results(folder: Path, results: dict[str, Any], records: Path | None = None) -> None:
    from cluedo_agents.arena.report import verdict

    agents, people, nash = results["agents"], results.get("participants"), "cycles" in results
    basis = f"by {counted(len(people), 'participant')}" if people else f"on {counted(results['deals'], 'deal')}"
    common.print_table(
        f"{counted(results['games'], 'game')} {basis}; a fair share is {results['fair_share']:.3f}",
        ["agent", "rating", "95% interval", "win rate", "95% interval", "draws", "forfeits", *["Nash average"] * nash],
        [
            (
                *(each["name"], round(each["rating"]), common.span(each["rating_interval"], 0)),
                *(f"{each['win_rate']:.3f}", common.span(each["interval"]), f"{each['draw_rate']:.3f}"),
                *(each["forfeits"], *([f"{each['nash_average']:.3f}"] if nash else [])),
            )
            for each in agents
        ],
    )
    cells: dict[str, dict[str, str]] = defaultdict(dict)
    has_draws = any(round(each["draw_rate"], 3) for each in results["matchups"])
    for each in results["matchups"]:
        drawn = f" ({each['draw_rate']:.3f})" * has_draws
        cells[each["agent"]][each["against"]] = f"{each['win_rate']:.3f}{drawn}"
    if cells:
        names = [each["name"] for each in agents]
        rows = [(one, *(cells[one].get(rest, "") for rest in names)) for one in names if one in cells]
        title = f"Wins{' (and draws)' * has_draws} of one, the row, against the rest, the column"
        common.print_table(title, ["", *names], rows)
    print(printable(f"{verdict(results)}."))
    for cycle in results.get("cycles", ()):
        print(printable(f"Strength is no ladder: {' beats '.join([*cycle, cycle[0]])}."))
    if results.get("unfinished"):
        print(f"The figures leave out {counted(results['unfinished'], 'unfinished game')}.")
    for each in agents:
        common.print_counts(each["name"], each["counts"])
    for each in results["forfeits"]:
        record = common.command((records or folder) / each["record"])
        common.warn(f"{each['agent']} forfeited {counted(each['count'], 'time')} ({each['error']}); see {record}")
    print(printable(f"The full report is {common.command(folder / 'report.html')}, with CSV and JSON beside it."))
