"""From a tournament's games to its figures."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import combinations
from typing import Any

import numpy as np

from cluedo_agents.arena import behaviour
from cluedo_agents.arena.chunk import block_of
from cluedo_agents.arena.intervals import mean_interval
from cluedo_agents.arena.plan import Plan
from cluedo_agents.arena.ratings import rating_intervals, ratings
from cluedo_agents.versions import package_versions
from cluedo_env import CluedoError
from cluedo_env.errors import printable
from cluedo_env.rules.state import LAST_PLAYER, OUTCOMES, TRUNCATED, UNSOLVED

Array = np.ndarray
FORMAT = 1


def _place(forfeit: dict[str, Any]) -> list[int]:
    """Its deal, table and seat."""
    return [int(number) for number in re.findall(r"\d+", forfeit["record"])]


class _Tally:
    """The chunks added up. Wins are kept by deal, which is the unit of the intervals."""

    def __init__(self, plan: Plan) -> None:
        self.plan, count = plan, len(plan.agents)
        self.beats = np.zeros((plan.deals, count, count), np.int16)
        self.duel_wins = np.zeros((plan.deals, len(plan.duels)), np.int8)
        self.wins_by_turn_order = np.zeros((plan.deals, count, plan.rules.players), np.int16)
        self.outcomes = np.zeros(len(OUTCOMES), int)
        self.conduct = np.zeros((count, behaviour.CONDUCT.itemsize // 8))
        self.counts: list[Counter[str]] = [Counter() for _ in range(count)]
        self.forfeit_counts: Counter[int] = Counter()
        self.first_forfeits: dict[int, dict[str, Any]] = {}

    def add(self, chunk: dict[str, Any]) -> None:
        self._add_wins(chunk)
        self.outcomes[: len(chunk["outcomes"])] += chunk["outcomes"]
        self.conduct += chunk["conduct"]
        for agent, counts in enumerate(chunk["counts"]):
            self.counts[agent].update(counts)
        for each in chunk["forfeits"]:
            agent = each["agent"]
            self.forfeit_counts[agent] += each["count"]
            self.first_forfeits[agent] = min(self.first_forfeits.get(agent, each), each, key=_place)

    def _add_wins(self, chunk: dict[str, Any]) -> None:
        block, players = block_of(chunk), self.plan.rules.players
        winners = np.reshape(chunk["winners"], (len(block.deals), len(block.tables)))
        rows, columns = np.nonzero(winners >= 0)
        seats, deals = winners[rows, columns], block.deals.start + rows
        seatings = self.plan.seatings_at(block.deals, block.tables)[rows, columns]
        victors = seatings[np.arange(len(seats)), seats][:, None]
        np.add.at(self.beats, (deals[:, None], victors, seatings), seatings != victors)
        places = (seats - np.array(chunk["first_seats"])[rows]) % players
        np.add.at(self.wins_by_turn_order, (deals, victors[:, 0], places), 1)
        duels, lone_seats = np.divmod(np.array(block.tables)[columns], players)
        lone_wins = (duels < len(self.plan.duels)) & (seats == lone_seats)
        np.add.at(self.duel_wins, (deals[lone_wins], duels[lone_wins]), 1)


def _rating_intervals(plan: Plan, beats: Array) -> Array:
    """The extreme deals are those on which an agent wins all its games, and on which it loses them all."""
    own = plan.seatings(0) == 0
    rivals = len(plan.agents) - 1
    return rating_intervals(beats, (~own[own.any(axis=1)]).sum() / rivals, own.sum() / rivals)


def _rate(by_deal: Array) -> dict[str, Any]:
    return {"win_rate": float(by_deal.mean()), "interval": mean_interval(by_deal)}


def summarise(plan: Plan, chunks: Iterable[dict[str, Any]]) -> dict[str, Any]:
    tally, labels, players, tables = _Tally(plan), plan.labels, plan.rules.players, plan.table_count
    for chunk in chunks:
        tally.add(chunk)
    if tally.outcomes.sum() != plan.deals * tables:
        raise CluedoError("some of the tournament's chunks were lost while it ran; run the same command again")
    seats = tables * players // len(labels)
    shares = tally.wins_by_turn_order.sum(axis=2) / seats
    rated, bounds = ratings(tally.beats.sum(axis=0)), _rating_intervals(plan, tally.beats)
    ranked = np.argsort(-rated.round(6), kind="stable").tolist()
    return {
        "format": FORMAT,
        **{key: getattr(plan, key) for key in ("deals", "seed", "tables", "isolate", "time_limit")},
        "players": players,
        "games": plan.deals * tables,
        "unsolved": int(tally.outcomes[UNSOLVED]),
        "truncated": int(tally.outcomes[TRUNCATED]),
        "last_player": int(tally.outcomes[LAST_PLAYER]),
        "fair_share": 1 / players,
        "agents": [
            {
                "name": labels[agent],
                "version": plan.versions[agent],
                "rating": round(float(rated[agent]), 3),
                "rating_interval": bounds[agent].round(3).tolist(),
                "seats": seats * plan.deals,
                **_rate(shares[:, agent]),
                "win_rate_by_turn_order": (tally.wins_by_turn_order[:, agent].mean(axis=0) * players / seats).tolist(),
                "forfeits": tally.forfeit_counts[agent],
                **behaviour.summarise(tally.conduct[agent], plan.rules),
                "counts": dict(tally.counts[agent]),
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
        "forfeits": [
            each
            | {
                "agent": labels[each["agent"]],
                "count": tally.forfeit_counts[each["agent"]],
                "error": printable(each["error"]),
            }
            for each in sorted(tally.first_forfeits.values(), key=_place)
        ],
        "rules": plan.rules.to_json(),
        "versions": package_versions(),
    }
