"""From games to figures.

Games are added up by *unit*, which is what is independent and so what the intervals are over: a deal in a tournament,
and a participant in a study of people.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from cluedo_agents.arena import behaviour, readability
from cluedo_agents.arena.chunks import Stored
from cluedo_agents.arena.intervals import mean_interval
from cluedo_agents.arena.ratings import anchors, nash_averages, rating_intervals, ratings, sure_cycles
from cluedo_agents.versions import package_versions
from cluedo_env import Rules
from cluedo_env.errors import printable
from cluedo_env.rules.state import OUTCOMES

Array = np.ndarray
FORMAT = 1
SEATS, WINS, DRAWS, SCORE = range(4)


def rates(counts: Array) -> dict[str, Any]:
    """From SEATS, WINS and DRAWS by unit. Every unit that has a seat weighs the same."""
    seated = counts[counts[:, SEATS] > 0]
    wins = seated[:, WINS] / seated[:, SEATS]
    draws = seated[:, DRAWS] / seated[:, SEATS]
    return {"win_rate": float(wins.mean()), "interval": mean_interval(wins), "draw_rate": float(draws.mean())}


class Tally:
    """Games added up by unit. A draw is a game that nobody won, but for a seat that forfeited it is a loss."""

    def __init__(
        self, units: int, labels: Sequence[str], players: int, duels: Sequence[tuple[int, int]], balanced: bool = True
    ) -> None:
        self.labels = labels
        self.players = players
        self.duels = duels
        count = len(labels)
        self.games = np.zeros(units, int)
        self.by_place = np.zeros((units, count, players, 3), np.int16)  # in the turn order
        self.by_duel = np.zeros((units, len(duels), 3), np.int16)
        self.beats = np.zeros((units, count, count), np.float32)
        self.faced = np.zeros((units, count), np.int32)  # the other agents' seats at its tables
        # Unless all meet the same rivals, two agents are compared only in the games that both were in.
        self.together = None if balanced else np.zeros((units, count, count, 4))

    def add(
        self, units: Array, seatings: Array, winners: Array, firsts: Array, forfeited: Array, duels: Array, lone: Array
    ) -> None:
        """By game. `forfeited` has a bit for each seat. Where `duels` is in range, `lone` is the one's seat."""
        seats = np.arange(self.players)
        at = units[:, None]
        won = winners[:, None] == seats
        drawn = (winners[:, None] < 0) & (forfeited[:, None] >> seats & 1 == 0)
        counts = np.stack([np.ones_like(won), won, drawn], axis=-1).astype(np.int16)
        np.add.at(self.games, units, 1)
        np.add.at(self.by_place, (at, seatings, (seats - firsts[:, None]) % self.players), counts)
        in_duel = np.flatnonzero(duels < len(self.duels))
        np.add.at(self.by_duel, (units[in_duel], duels[in_duel]), counts[in_duel, lone[in_duel]])
        # A winner beats each other agent's seat. In a draw, the seats share that win.
        shares = won + drawn / np.maximum(drawn.sum(axis=1, keepdims=True), 1)
        rivals = seatings[:, :, None] != seatings[:, None, :]
        pairs = at[..., None], seatings[:, :, None], seatings[:, None, :]
        np.add.at(self.beats, pairs, (shares[..., None] * rivals).astype(np.float32))
        if self.together is not None:
            np.add.at(self.together, pairs, np.dstack([counts, shares])[:, :, None])
        is_agents_first = ~(~rivals & (seats < seats[:, None])).any(axis=2)
        np.add.at(self.faced, (at, seatings), (rivals.sum(axis=2) * is_agents_first).astype(np.int32))

    def _leads(self, totals: Array, one: int, other: int) -> Array:
        """By unit, one agent's rates minus another's. The SCORE counts a draw as a share of a win."""
        if self.together is None:
            both = totals[:, [one, other]]
            both = np.dstack([both, both[..., WINS] + both[..., DRAWS] / self.players])
        else:
            both = self.together[:, [one, other], [other, one]]
        both = both[both[:, 0, SEATS] > 0]
        return both[:, 0] / both[:, 0, :1] - both[:, 1] / both[:, 1, :1]

    def _ratings(self, totals: Array) -> tuple[Array, Array]:
        """The extreme units are those in which an agent wins all its games, and in which it loses them all."""
        weights = (self.games.mean() / self.games)[:, None]
        rivals = len(self.labels) - 1
        beats = self.beats * weights[..., None].astype(np.float32)
        most_wins = (weights * self.faced).max() / rivals
        most_losses = (weights * totals[..., SEATS]).max() / rivals
        return ratings(beats.sum(axis=0, dtype=float)), rating_intervals(beats, most_wins, most_losses)

    def standings(self, details: Sequence[dict[str, Any]]) -> dict[str, Any]:
        """The part of the results that compares the agents. `details` are more figures of each."""
        labels = self.labels
        totals = self.by_place.sum(axis=2)
        by_place = self.by_place.sum(axis=0)
        rated, bounds = self._ratings(totals)
        is_anchor = anchors(rated)
        ranked = np.argsort(-rated.round(6), kind="stable").tolist()
        leads = {pair: lead for pair in combinations(ranked, 2) if len(lead := self._leads(totals, *pair))}

        def is_behind_first(agent: int) -> bool:
            lead = leads.get((ranked[0], agent))
            return lead is not None and mean_interval(lead[:, SCORE], -1)[0] > 0

        level = [labels[agent] for agent in ranked[1:] if not is_behind_first(agent)]
        return {
            "best": None if level else labels[ranked[0]],
            "level_with_first": level,
            "rating_anchors": [labels[agent] for agent in ranked if is_anchor[agent]],
            "agents": [
                {
                    "name": labels[agent],
                    "version": details[agent]["version"],
                    "rating": round(float(rated[agent]), 3),
                    "rating_interval": bounds[agent].round(3).tolist(),
                    "seats": int(by_place[agent, :, SEATS].sum()),
                    **rates(totals[:, agent]),
                    "win_rate_by_turn_order": [
                        wins / seats if seats else None for seats, wins, _ in by_place[agent].tolist()
                    ],
                    **details[agent],
                }
                for agent in ranked
            ],
            "matchups": [
                {"agent": labels[one], "against": labels[rest], **rates(self.by_duel[:, duel])}
                for duel, (one, rest) in enumerate(self.duels)
            ],
            "differences": [
                {
                    "agent": labels[one],
                    "minus": labels[other],
                    "difference": float(lead[:, WINS].mean()),
                    "interval": mean_interval(lead[:, WINS], -1),
                    "draw_difference": float(lead[:, DRAWS].mean()),
                }
                for (one, other), lead in leads.items()
            ],
            "turn_order": [rates(counts) for counts in self.by_place.sum(axis=1).swapaxes(0, 1)],
        }

    def margins(self) -> Array:
        """By unit, the row's agent's lead over the column's, from -1 to 1, where every pair has met equally.

        It is the one's score against a table of the other, minus the reverse. Without such tables, it is how often
        the one beat the other, for each of its seats, minus the reverse.
        """
        scores = self.beats / self.by_place[0, 0, :, SEATS].sum()
        if self.duels:
            scores[:, *np.transpose(self.duels)] = (
                self.by_duel[..., WINS] + self.by_duel[..., DRAWS] / self.players
            ) / self.players
        return (scores.astype(float) - scores.swapaxes(1, 2)).round(5)


def overview(rules: Rules, endings: Counter[Any]) -> dict[str, Any]:
    """Sum up how many games ended in each way. All but the solved ones and the last player's wins are draws."""
    return {
        "players": rules.players,
        "games": endings.total(),
        "draws": endings.total() - endings["solved"] - endings["last_player"],
        "unsolved": endings["unsolved"],
        "truncated": endings["truncated"],
        "last_player": endings["last_player"],
        "fair_share": 1 / rules.players,
    }


def tournament_results(stored: Stored) -> dict[str, Any]:
    """Compute what `results.json` holds, from a finished tournament's games."""
    plan = stored.plan
    labels = plan.labels
    tally = Tally(plan.deals, labels, plan.rules.players, plan.duels)
    for deals, tables, seatings, games in stored.slabs():
        duels_and_lone_seats = np.divmod(tables, plan.rules.players)
        tally.add(
            deals, seatings, games["winners"], stored.first_seats[deals], games["forfeited"], *duels_and_lone_seats
        )
    margins = tally.margins()
    forfeits = {each["agent"]: each["count"] for each in stored.forfeits}
    weights, averages = nash_averages(margins.mean(axis=0))
    details = [
        {
            "version": plan.versions[agent],
            "nash_weight": float(weights[agent]),
            "nash_average": float(averages[agent]),
            "forfeits": forfeits.get(agent, 0),
            **behaviour.summarise(stored.conduct[agent], plan.rules),
            **readability.summarise(stored.readings, agent),
            "counts": dict(stored.counts[agent]),
        }
        for agent in range(len(labels))
    ]
    return {
        "format": FORMAT,
        **{key: getattr(plan, key) for key in ("deals", "seed", "tables", "isolate", "time_limit")},
        **overview(plan.rules, Counter(dict(zip(OUTCOMES, stored.outcomes.tolist(), strict=True)))),
        **tally.standings(details),
        "cycles": [[labels[agent] for agent in cycle] for cycle in sure_cycles(margins)],
        "forfeits": [
            each | {"agent": labels[each["agent"]], "error": printable(each["error"])} for each in stored.forfeits
        ],
        "rules": plan.rules.to_json(),
        "versions": package_versions(),
    }
