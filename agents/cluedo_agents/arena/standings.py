"""From a tournament's games to its figures."""

from collections.abc import Iterable
from itertools import combinations
from typing import Any

import choix
import numpy as np

from cluedo_agents.arena import behaviour
from cluedo_agents.arena.intervals import mean_interval, resampled_sums
from cluedo_agents.arena.plan import FORMAT, Plan
from cluedo_agents.versions import package_versions
from cluedo_env.rules.state import TRUNCATED, UNSOLVED

Array = np.ndarray
_ELO = 400 / np.log(10)
_RATING_RESAMPLES = 500
_PRIOR_WINS = 0.5  # for each agent over each other, so that one that never wins has a finite rating


def _ratings(beats: Array, prior: Array | float = _PRIOR_WINS) -> Array:
    return _ELO * choix.ilsr_pairwise_dense(beats + prior * (1 - np.eye(len(beats))), max_iter=10_000)


def _rating_bounds(by_deal: Array) -> Array:
    # The prior is drawn too, or the rating of an agent that never wins would seem certain.
    rng = np.random.default_rng(0)
    samples = [
        _ratings(beats, rng.gamma(_PRIOR_WINS, size=beats.shape).clip(min=1e-3))
        for beats in resampled_sums(by_deal, _RATING_RESAMPLES)
    ]
    return np.quantile(samples, [0.025, 0.975], axis=0)


class _Tally:
    """Counts for each deal, which is the unit that is resampled."""

    def __init__(self, plan: Plan) -> None:
        self.plan, count = plan, len(plan.agents)
        self.beats = np.zeros((plan.deals, count, count), np.int16)
        self.duel_wins = np.zeros((plan.deals, len(plan.duels)), np.int8)
        self.wins_by_turn_order = np.zeros((plan.deals, count, plan.rules.players), np.int16)

    def add(self, deal: int, winners: Array, first: int) -> None:
        seatings = self.plan.seatings(deal)
        players = self.plan.rules.players
        duels = len(self.plan.duels)
        won = np.flatnonzero(winners >= 0)
        victors = seatings[won, winners[won]]
        np.add.at(self.beats[deal], (victors[:, None], seatings[won]), 1)
        np.fill_diagonal(self.beats[deal], 0)
        np.add.at(self.wins_by_turn_order[deal], (victors, (winners[won] - first) % players), 1)
        self.duel_wins[deal] = (winners[: duels * players].reshape(duels, players) == np.arange(players)).sum(axis=1)


def _rate(by_deal: Array) -> dict[str, Any]:
    return {"win_rate": float(by_deal.mean()), "interval": mean_interval(by_deal)}


def summarise(plan: Plan, chunks: Iterable[dict[str, Any]]) -> dict[str, Any]:
    tally = _Tally(plan)
    labels = plan.labels
    players = plan.rules.players
    tables = len(plan.seatings(0))
    outcomes = np.zeros(TRUNCATED + 1, int)
    conduct = np.zeros((len(labels), behaviour.CONDUCT.itemsize // 8))
    forfeits: dict[int, dict[str, Any]] = {}
    for chunk in chunks:
        for offset, winners in enumerate(np.reshape(chunk["winners"], (-1, tables))):
            tally.add(chunk["first_deal"] + offset, winners, chunk["first_seats"][offset])
        outcomes += chunk["outcomes"]
        conduct += chunk["conduct"]
        for each in chunk["forfeits"]:
            first = forfeits.setdefault(each["agent"], each | {"agent": labels[each["agent"]], "count": 0})
            first["count"] += each["count"]
    seats = tables * players // len(labels)
    shares = tally.wins_by_turn_order.sum(axis=2) / seats
    ratings = _ratings(tally.beats.sum(axis=0))
    bounds = _rating_bounds(tally.beats)
    ranked = np.argsort(-ratings.round(6), kind="stable").tolist()
    return {
        "format": FORMAT,
        **{key: value for key, value in plan.to_json().items() if key in ("deals", "seed", "tables")},
        "players": players,
        "games": plan.deals * tables,
        "unsolved": int(outcomes[UNSOLVED]),
        "truncated": int(outcomes[TRUNCATED]),
        "fair_share": 1 / players,
        "agents": [
            {
                "name": labels[agent],
                "version": plan.versions[agent],
                "rating": round(float(ratings[agent]), 3),
                "rating_interval": bounds[:, agent].round(3).tolist(),
                "seats": seats * plan.deals,
                **_rate(shares[:, agent]),
                "win_rate_by_turn_order": (tally.wins_by_turn_order[:, agent].mean(axis=0) * players / seats).tolist(),
                "forfeits": forfeits.get(agent, {}).get("count", 0),
                **behaviour.summarise(conduct[agent]),
            }
            for agent in ranked
        ],
        "matchups": [
            {"agent": labels[one], "against": labels[rest], **_rate(tally.duel_wins[:, duel] / players)}
            for duel, (one, rest) in enumerate(plan.duels)
        ],
        "differences": [
            {
                "agent": labels[one],
                "minus": labels[other],
                "difference": float((shares[:, one] - shares[:, other]).mean()),
                "interval": mean_interval(shares[:, one] - shares[:, other], low=-1.0),
            }
            for one, other in combinations(ranked, 2)
        ],
        "turn_order": [_rate(tally.wins_by_turn_order[..., place].sum(axis=1) / tables) for place in range(players)],
        "forfeits": list(forfeits.values()),
        "rules": plan.rules.to_json(),
        "versions": package_versions(),
    }
