"""The results of a study: people's games against agents, with all the people as one entrant.

One person's games are not independent, since skill differs from person to person. So each participant is one unit of
the intervals, and weighs the same however many games they played. Seats are not rotated, but the first seat is drawn.
"""

import statistics
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cluedo_agents.arena import behaviour
from cluedo_agents.arena.standings import FORMAT, Tally, overview, rates
from cluedo_agents.versions import package_versions
from cluedo_env import Game
from cluedo_env.errors import printable
from cluedo_env.rules.state import OUTCOMES

PEOPLE = "people"


class PersonsGame(NamedTuple):
    file: str
    game: Game
    record: dict[str, Any]
    """It has been checked, and its `agents` have one None, which is the person."""

    @property
    def person(self) -> dict[str, Any]:
        return self.record.get("person") or {}

    @property
    def participant(self) -> str:
        """Games without a label may all be one person's, so they count as that."""
        return printable(self.person.get("label") or "(no label)")

    @property
    def seat(self) -> int:
        return self.record["agents"].index(None)

    @property
    def names(self) -> list[str]:
        agents = self.record["agents"]
        names = (version or name for name, version in zip(agents, self.person.get("versions") or agents, strict=True))
        return [PEOPLE if name is None else printable(name) + " (agent)" * (name == PEOPLE) for name in names]

    @property
    def is_decided(self) -> bool:
        """Somebody who is out has lost, whether or not they stayed to the end."""
        return self.game.is_over or self.seat in self.game.view(self.seat).out

    @property
    def forfeited(self) -> set[int]:
        return {each["seat"] for each in self.record.get("forfeits", ())}

    @property
    def winner(self) -> int:
        """A stand-in wins nothing."""
        return -1 if self.game.winner is None or self.game.winner in self.forfeited else self.game.winner

    @property
    def cannot_draw(self) -> set[int]:
        return self.forfeited | (set() if self.game.is_over else {self.seat})


def _participant(name: str, games: Sequence[PersonsGame]) -> dict[str, Any]:
    """For this one person, the games are independent."""
    decided = [each for each in games if each.is_decided]
    counts = [(1, each.winner == each.seat, each.winner < 0 and each.seat not in each.cannot_draw) for each in decided]
    times = [step["seconds"] for each in games for step in each.person.get("decisions", ()) if step["seconds"]]
    return {
        "name": name,
        "games": len(decided),
        **(rates(np.array(counts)) if counts else {"win_rate": None, "interval": [0.0, 1.0], "draw_rate": None}),
        "unfinished": len(games) - len(decided),
        "games_with_hints": sum(bool(each.person.get("hints")) for each in decided),
        "median_seconds": statistics.median(times) if times else None,
    }


def _tally(games: Sequence[PersonsGame], labels: list[str], seatings: np.ndarray) -> Tally:
    units = np.unique([each.participant for each in games], return_inverse=True)[1]
    rivals = [set(row) - {0} for row in seatings.tolist()]
    alone = [(0, min(each)) if len(each) == 1 else None for each in rivals]
    duels = sorted(set(filter(None, alone)))
    tally = Tally(units.max() + 1, labels, seatings.shape[1], duels, balanced=False)
    by_game = [
        (
            each.winner,
            each.game.first,
            sum(1 << seat for seat in each.cannot_draw),
            [*duels, None].index(duel),
            each.seat,
        )
        for each, duel in zip(games, alone, strict=True)
    ]
    tally.add(units, seatings, *np.transpose(by_game))
    return tally


def study_results(every: Sequence[PersonsGame]) -> dict[str, Any]:
    """The games are of one variant, and at least one is decided."""
    games = [each for each in every if each.is_decided]
    rules, labels = games[0].game.rules, [PEOPLE, *sorted({name for each in games for name in each.names} - {PEOPLE})]
    seatings = np.array([[labels.index(name) for name in each.names] for each in games])
    conduct = behaviour.measure_games(rules, [each.game.for_kernels() for each in games])
    forfeits: dict[str, dict[str, Any]] = {}
    for row, each in enumerate(games):
        for forfeit in each.record.get("forfeits", ()):
            name, conduct[row, forfeit["seat"]] = each.names[forfeit["seat"]], 0
            first = {"agent": name, "count": 0, "error": printable(forfeit["error"]), "seat": forfeit["seat"]}
            forfeits.setdefault(name, first | {"record": printable(each.file)})["count"] += 1
    details = [
        {
            "version": name,
            "forfeits": forfeits[name]["count"] if name in forfeits else 0,
            **behaviour.summarise(conduct[seatings == agent].sum(axis=0), rules),
            "counts": {},
        }
        for agent, name in enumerate(labels)
    ]
    endings = ["unsolved" if each.winner < 0 and each.game.winner is not None else each.game.outcome for each in games]
    names = sorted({each.participant for each in every})
    participants = [_participant(name, [each for each in every if each.participant == name]) for name in names]
    worst = [(each["win_rate"] or 0) * each["games"] / (each["games"] + each["unfinished"]) for each in participants]
    return {
        "format": FORMAT,
        **overview(rules, np.bincount([OUTCOMES.index(each) for each in endings], minlength=len(OUTCOMES))),
        **_tally(games, labels, seatings).standings(details),
        "participants": participants,
        "unfinished": len(every) - len(games),
        "win_rate_if_unfinished_lost": float(np.mean(worst)),
        "deals": len({(each.game.deal, each.game.first) for each in games}),
        "forfeits": list(forfeits.values()),
        "rules": rules.to_json(),
        "versions": package_versions(),
    }
