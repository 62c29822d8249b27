"""The results of one condition of a study: people's games against agents, with all the people as one entrant.

One person's games are not independent, since skill differs from person to person. So each participant is one unit of
the intervals, and weighs the same however many games they played. Seats are not rotated, but the first seat is drawn.
"""

import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from cluedo_agents.arena import behaviour
from cluedo_agents.arena.conditions import Condition, PersonsGame, natural_order
from cluedo_agents.arena.standings import FORMAT, Tally, overview, rates
from cluedo_agents.versions import package_versions
from cluedo_env.errors import printable

PEOPLE = "people"


def _rival_labels(condition: Condition) -> list[str]:
    """What the report calls each rival, in seat order: its version, or its name where two share a version."""
    uses = Counter(version for _, version in set(condition.rivals))
    labels = [printable(version if uses[version] == 1 else name) for name, version in condition.rivals]
    return [f"{label} (agent)" if label == PEOPLE else label for label in labels]


def _ending(each: PersonsGame) -> str:
    """The game's outcome, or one of the two further ways in which a study's game has no winner."""
    if each.game.outcome is None:
        return "abandoned"
    if each.game.winner in each.forfeited:
        return "stand_in_wins"
    return each.game.outcome


def _participant(name: str, games: Sequence[PersonsGame], condition: Condition) -> dict[str, Any]:
    """The figures of one person, who has a decided game. For that person alone, the games are independent."""
    decided = [each for each in games if each.is_decided]
    counts = [(1, each.winner == each.seat, each.winner < 0 and each.seat not in each.cannot_draw) for each in decided]
    times = [step["seconds"] for each in games for step in each.person.get("decisions", ()) if step["seconds"]]
    described = condition.to_json()
    return {
        "name": name,
        "games": len(decided),
        **rates(np.array(counts)),
        "unfinished": len(games) - len(decided),
        "games_with_hints": sum(bool(each.person.get("hints")) for each in decided),
        "median_seconds": statistics.median(times) if times else None,
        "rivals": "; ".join(described["rivals"]),
        "sheet": described["sheet"],
        "adviser": described["adviser"],
    }


def _tally(games: Sequence[PersonsGame], labels: list[str], seatings: np.ndarray) -> Tally:
    units = np.unique([each.participant for each in games], return_inverse=True)[1]
    duels = [(0, 1)] if len(labels) == 2 else []  # people against a table of one agent
    tally = Tally(units.max() + 1, labels, seatings.shape[1], duels, balanced=False)
    tally.add(
        units,
        seatings,
        winners=np.array([each.winner for each in games]),
        firsts=np.array([each.game.first for each in games]),
        forfeited=np.array([sum(1 << seat for seat in each.cannot_draw) for each in games]),
        duels=np.zeros(len(games), int),
        lone=np.array([each.seat for each in games]),
    )
    return tally


def _forfeits(games: Sequence[PersonsGame], labels: list[str], seatings: np.ndarray) -> dict[str, dict[str, Any]]:
    """By agent, its first forfeit and how many it had."""
    forfeits: dict[str, dict[str, Any]] = {}
    for each, seating in zip(games, seatings, strict=True):
        for forfeit in each.record.get("forfeits", ()):
            name = labels[seating[forfeit["seat"]]]
            first = {
                "agent": name,
                "count": 0,
                "error": printable(forfeit["error"]),
                "seat": forfeit["seat"],
                "record": printable(each.file),
            }
            forfeits.setdefault(name, first)["count"] += 1
    return forfeits


def _people(games: Sequence[PersonsGame], condition: Condition) -> dict[str, Any]:
    """Who took part, and how much their unfinished games could matter."""
    by_name = defaultdict(list)
    for each in sorted(games, key=lambda each: natural_order(each.participant)):
        by_name[each.participant].append(each)
    counted = [name for name, own in by_name.items() if any(each.is_decided for each in own)]
    rates_if_lost = [statistics.fmean(each.winner == each.seat for each in own) for own in by_name.values()]
    return {
        "participants": [_participant(name, by_name[name], condition) for name in counted],
        "without_a_result": [name for name in by_name if name not in counted],
        "unfinished": sum(not each.is_decided for each in games),
        "win_rate_if_unfinished_lost": statistics.fmean(rates_if_lost),
    }


def study_results(condition: Condition, every_game: Sequence[PersonsGame]) -> dict[str, Any]:
    """Compute what `results.json` holds, from the games of one condition. At least one must be decided."""
    games = [each for each in every_game if each.is_decided]
    rules = condition.rules
    rivals = _rival_labels(condition)
    labels = [PEOPLE, *sorted(set(rivals), key=natural_order)]
    rival_numbers = [labels.index(rival) for rival in rivals]
    seatings = np.array([np.insert(rival_numbers, each.seat, 0) for each in games])

    conduct = behaviour.measure_games(rules, [each.game.for_kernels() for each in games])
    for row, each in enumerate(games):
        conduct[row, list(each.forfeited)] = 0  # a stand-in's play says nothing about the agent
    forfeits = _forfeits(games, labels, seatings)
    details = [
        {
            "version": name,
            "forfeits": forfeits[name]["count"] if name in forfeits else 0,
            **behaviour.summarise(conduct[seatings == agent].sum(axis=0), rules),
            "counts": {},
        }
        for agent, name in enumerate(labels)
    ]

    endings = Counter(map(_ending, games))
    return {
        "format": FORMAT,
        "condition": condition.to_json(),
        **overview(rules, endings),
        "abandoned": endings["abandoned"],
        "stand_in_wins": endings["stand_in_wins"],
        **_tally(games, labels, seatings).standings(details),
        **_people(every_game, condition),
        "deals": len({(each.game.deal, each.game.first) for each in games}),
        "forfeits": list(forfeits.values()),
        "rules": rules.to_json(),
        "versions": package_versions(),
    }
