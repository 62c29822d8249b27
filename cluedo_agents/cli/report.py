"""`cluedo report`, which makes a report from stored games."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from cluedo_agents.arena import conditions
from cluedo_agents.arena.conditions import NO_LABEL, Help, PersonsGame
from cluedo_agents.cli import common
from cluedo_agents.cli.stopping import stops_at_once
from cluedo_agents.pages import counted
from cluedo_agents.play.saved import open_record
from cluedo_agents.play.sheets import SHEETS
from cluedo_agents.play.web.links import Links, Setup
from cluedo_env import CluedoError, Rules
from cluedo_env.errors import printable, require_extra


@stops_at_once()
def report(folder: Annotated[Path, Argument(help="A folder of people's records, or a finished tournament.")]) -> None:
    """Write the report of a study with people, or of a finished tournament. It needs none of the agents.

    A study gets one report for each condition: the rules, the rivals, the clue sheet and the adviser.
    """
    require_extra("arena", "a report")
    from cluedo_agents.arena.tournament import PLAN, report_stored

    if not folder.is_dir():
        raise CluedoError(f"{folder} is not a folder; give that of a tournament, or of people's records")
    if (folder / PLAN).is_file():
        print_results(folder, report_stored(folder))
    else:
        _report_study(folder)


def _report_study(study: Path) -> None:
    from cluedo_agents.arena.people import study_results
    from cluedo_agents.arena.report import write_reports
    from cluedo_agents.arena.summary import condition_in_words

    games = _peoples_games(study)
    trials = [each for each in games if each.participant == NO_LABEL]
    if trials and (len(trials) < len(games) or _setups_of_links(study)):
        common.note(f"left out {counted(len(trials), 'game')} that no participant played, such as the host's trials")
        games = [each for each in games if each.participant != NO_LABEL]
    if not any(each.is_decided for each in games):
        raise CluedoError(f"{study} holds no tournament, and no finished game of a participant; check the path")

    groups = conditions.by_condition(games, _helps_offered(study, games))
    folders = conditions.report_folders(study, list(groups))
    reports = {}
    for condition, own in groups.items():
        if any(each.is_decided for each in own):
            reports[folders[condition]] = study_results(condition, own)
        else:
            about = condition_in_words(condition.to_json())
            common.note(f"a condition has {counted(len(own), 'unfinished game')} and no report yet: {about}")
    for folder, results in reports.items():
        write_reports(folder, results, {other.name: each for other, each in reports.items() if other != folder})
        print_results(folder, results, records=study)
    for folder in conditions.earlier_reports(study):
        if folder not in reports:
            common.warn(f"{folder} is an older report that matches none of the present conditions; it was not updated")


def _peoples_games(study: Path) -> list[PersonsGame]:
    games = []
    for path in sorted(study.rglob("*.json"), key=lambda path: conditions.natural_order(str(path))):
        if path.name == "results.json":
            continue
        try:
            saved = open_record(path)
            if saved.agents.count(None) != 1:
                raise CluedoError(f"{path} is not the game of one person against agents")
        except CluedoError as error:
            common.warn(f"left out: {error}")
            continue
        games.append(PersonsGame(str(path.relative_to(study)), saved.game, saved.to_json()))
    return conditions.without_copies(games)


def _setups_of_links(folder: Path) -> dict[str | None, Setup]:
    """What each participant's link offers, by label. A published study has no links."""
    try:
        links = Links(folder, Setup(Rules(), (), SHEETS[0], None, "en"))  # the host's own setup is not used
    except (CluedoError, OSError) as error:
        common.warn(f"cannot read the study's links: {error}")
        return {}
    return {link.label: link.setup for link in links.participants.values()}


def _helps_offered(study: Path, games: Sequence[PersonsGame]) -> list[Help]:
    """For each game. Older records do not say, so their participant's link is asked, or else the sheets used."""
    setups_in = cache(_setups_of_links)
    sheets_used = defaultdict(set)
    for each in games:
        is_from_terminal = each.participant == NO_LABEL and not each.person.get("sheets_used")
        sheet = "exact" if is_from_terminal else each.person["sheet"]
        sheets_used[each.participant].update([sheet, *each.person.get("sheets_used", ())])

    def help_of(each: PersonsGame) -> Help:
        if recorded := each.person.get("condition"):
            return Help(recorded["sheet"], recorded["adviser"])
        if each.participant != NO_LABEL:
            beside_participants = study / Path(each.file).parent.parent
            if setup := setups_in(beside_participants).get(each.participant):
                return Help(setup.sheet, setup.adviser)
        return Help(max(sheets_used[each.participant], key=SHEETS.index), None, is_recorded=False)

    return [help_of(each) for each in games]


def print_results(folder: Path, results: dict[str, Any], records: Path | None = None) -> None:
    """Print the main figures of the report in `folder`. The paths of forfeits start from `records`, or from there."""
    from cluedo_agents.arena.summary import condition_in_words, notes_on, rules_in_words, verdict

    if "condition" in results:
        print()
        print(printable(f"Condition: {rules_in_words(results)}; {condition_in_words(results['condition'])}."))
    _print_ranking(results)
    _print_matchups(results)
    print(printable(f"{verdict(results)}."))
    for cycle in results.get("cycles", ()):
        print(printable(f"A cycle: {' beats '.join([*cycle, cycle[0]])}."))
    for sentence in notes_on(results):
        print(printable(sentence))
    for each in results["agents"]:
        common.print_counts(each["name"], each["counts"])
    for each in results["forfeits"]:
        record = common.command((records or folder) / each["record"])
        common.warn(f"{each['agent']} forfeited {counted(each['count'], 'time')} ({each['error']}); see {record}")
    print(printable(f"The full report is {common.command(folder / 'report.html')}, with CSV and JSON beside it."))


def _print_ranking(results: dict[str, Any]) -> None:
    columns = ["agent", "rating", "95% interval", "win rate", "95% interval", "draws", "forfeits"]
    rows = [
        [
            each["name"],
            round(each["rating"]),
            common.span(each["rating_interval"], 0),
            f"{each['win_rate']:.3f}",
            common.span(each["interval"]),
            f"{each['draw_rate']:.3f}",
            each["forfeits"],
        ]
        for each in results["agents"]
    ]
    if "participants" in results:
        basis = f"by {counted(len(results['participants']), 'participant')}"
    else:
        basis = f"on {counted(results['deals'], 'deal')}"
        columns.append("Nash average")
        for row, each in zip(rows, results["agents"], strict=True):
            row.append(f"{each['nash_average']:.3f}")
    title = f"{counted(results['games'], 'game')} {basis}; a fair share is {results['fair_share']:.3f}"
    common.print_table(title, columns, rows)


def _print_matchups(results: dict[str, Any]) -> None:
    if not results["matchups"]:
        return
    has_draws = any(round(each["draw_rate"], 3) for each in results["matchups"])
    cells: dict[str, dict[str, str]] = defaultdict(dict)
    for each in results["matchups"]:
        drawn = f" ({each['draw_rate']:.3f})" if has_draws else ""
        cells[each["agent"]][each["against"]] = f"{each['win_rate']:.3f}{drawn}"
    names = [each["name"] for each in results["agents"]]
    rows = [(one, *(cells[one].get(rest, "") for rest in names)) for one in names if one in cells]
    figures = "Win rate (and draws)" if has_draws else "Win rate"
    common.print_table(f"{figures} of the row's agent, with the column's agent in all other seats", ["", *names], rows)
