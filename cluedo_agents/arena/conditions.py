"""A study's games, sorted by the condition that they were played under, and the folder of each condition's report.

Games of different conditions are never pooled: a win rate against a mix of strong and weak rivals means nothing.
"""

import itertools
import json
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from cluedo_agents.workspace import contents
from cluedo_env import CluedoError, Game, Rules
from cluedo_env.errors import printable
from cluedo_env.files import read_json

NO_LABEL = "(no label)"
_REPORT_FOLDER = re.compile(r"report(-\d+)?")
_MAX_RESULTS_BYTES = 64 << 20


class Help(NamedTuple):
    """The help that a participant was offered."""

    sheet: str
    """The strongest clue sheet that they could choose."""
    adviser: str | None
    """The agent that gave hints on request."""
    is_recorded: bool = True
    """If not, `sheet` is the strongest that they used, and the adviser is unknown."""


class PersonsGame(NamedTuple):
    """One person's game against agents."""

    file: str
    game: Game
    record: dict[str, Any]
    """It has been checked, and its `agents` have one None, which is the person."""

    @property
    def person(self) -> dict[str, Any]:
        return self.record.get("person") or {}

    @property
    def participant(self) -> str:
        """The person's label. Games without one may all be one person's, so they count as that."""
        return printable(self.person.get("label") or NO_LABEL)

    @property
    def seat(self) -> int:
        return self.record["agents"].index(None)

    @property
    def rivals(self) -> list[tuple[str, str | None]]:
        """The name and version of each agent, in seat order. The version is None if the record lacks it."""
        names = self.record["agents"]
        versions = self.person.get("versions") or [None] * len(names)
        rivals = []
        for seat, (name, version) in enumerate(itertools.zip_longest(names, versions)):
            is_lost = seat in self.forfeited and version == name  # older records lose it when the game is resumed
            if name is not None:
                rivals.append((name, None if is_lost else version))
        return rivals

    @property
    def out(self) -> set[int]:
        return set(self.game.view(self.seat).out)

    @property
    def is_decided(self) -> bool:
        """Whether the person's result is known. Somebody who is out has lost, even if they left before the end."""
        return self.game.is_over or self.seat in self.out

    @property
    def forfeited(self) -> set[int]:
        return {each["seat"] for each in self.record.get("forfeits", ())}

    @property
    def winner(self) -> int:
        """The winning seat, or -1. A stand-in wins nothing."""
        if self.game.winner is None or self.game.winner in self.forfeited:
            return -1
        return self.game.winner

    @property
    def cannot_draw(self) -> set[int]:
        """The seats that have lost even if nobody wins."""
        return self.forfeited if self.game.is_over else self.forfeited | self.out


class Condition(NamedTuple):
    """What must be equal for games to share a report."""

    rules: Rules
    rivals: tuple[tuple[str, str], ...]
    """The name and version of each agent, in seat order."""
    help: Help

    def to_json(self) -> dict[str, Any]:
        """All but the rules, which results have under a key of their own."""
        return {
            "rivals": [printable(name) for name, _ in self.rivals],
            "rival_versions": [printable(version) for _, version in self.rivals],
            "sheet": self.help.sheet,
            "adviser": self.help.adviser and printable(self.help.adviser),
            "help_recorded": self.help.is_recorded,
        }


def natural_order(text: str) -> tuple[list[Any], str]:
    """A sort key that puts p2 before p10, and ignores letter case."""
    parts = re.split(r"(\d+)", text.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], text


def without_copies(games: Sequence[PersonsGame]) -> list[PersonsGame]:
    """Keep each game once. Of a record and an earlier backup of it, the longer one counts."""
    kept: dict[str, PersonsGame] = {}
    for each in games:
        if started := each.person.get("started"):
            identity = [each.participant, started, *(each.record[key] for key in ("rules", "deal", "first", "agents"))]
        else:
            identity = [each.record]
        key = json.dumps(identity)
        if key not in kept or len(each.record["actions"]) > len(kept[key].record["actions"]):
            kept[key] = each
    return list(kept.values())


def by_condition(games: Sequence[PersonsGame], helps: Sequence[Help]) -> dict[Condition, list[PersonsGame]]:
    """Group games by condition, in the order in which the conditions began. `helps` has an entry for each game."""
    known_versions = defaultdict(set)
    for each in games:
        for name, version in each.rivals:
            if version:
                known_versions[name].add(version)

    def version_of(name: str) -> str:
        """For a record that lacks it: the only version that this agent has in the study, or else its name."""
        versions = known_versions[name]
        return next(iter(versions)) if len(versions) == 1 else name

    groups = defaultdict(list)
    for each, offered in sorted(zip(games, helps, strict=True), key=lambda pair: pair[0].person.get("started") or ""):
        rivals = tuple((name, version or version_of(name)) for name, version in each.rivals)
        groups[Condition(each.game.rules, rivals, offered)].append(each)
    return dict(groups)


def earlier_reports(study: Path) -> dict[Path, dict[str, Any]]:
    """The results in each of a study's report folders."""
    reports = {}
    for folder in sorted(study.iterdir(), key=lambda path: natural_order(path.name)):
        if _REPORT_FOLDER.fullmatch(folder.name):
            with suppress(CluedoError, OSError):
                results = read_json(folder / "results.json", _MAX_RESULTS_BYTES)
                if isinstance(results, dict) and {"participants", "rules"} <= results.keys():
                    reports[folder] = results
    return reports


def report_folders(study: Path, conditions: Sequence[Condition]) -> dict[Condition, Path]:
    """Give each condition the folder that already has its report, or else the first free of report, report-2, ...

    A folder that holds anything else is passed over, so nothing of the user's is overwritten.
    """
    reports = earlier_reports(study)
    folders: dict[Condition, Path] = {}
    for condition in conditions:
        wanted = (condition.rules.to_json(), condition.to_json())
        for folder, results in reports.items():
            if (results["rules"], results.get("condition")) == wanted:
                folders.setdefault(condition, folder)

    def is_free(folder: Path, condition: Condition) -> bool:
        if folder in folders.values():
            return False
        if folder not in reports:
            return not folder.is_file() and not contents(folder)
        results = reports[folder]
        pooled_this_condition = "condition" not in results and results["rules"] == condition.rules.to_json()
        is_of_trial_games = [each.get("name") for each in results["participants"]] == [NO_LABEL]
        return pooled_this_condition or is_of_trial_games

    for condition in conditions:
        if condition not in folders:
            names = itertools.chain(["report"], (f"report-{number}" for number in itertools.count(2)))
            folders[condition] = next(study / name for name in names if is_free(study / name, condition))
    return folders
