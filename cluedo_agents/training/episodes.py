"""How the games that are played in training end: returns, lengths and wins. The league and the progress use them."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from cluedo_env import Games

Totals = defaultdict[tuple[str, str], float]
"""Sums over the games that have ended, by what is summed and the rival's name. The name is ALL for every game."""
ALL = ""
ITSELF = "itself"
SNAPSHOTS = "snapshots"
SNAPSHOT_PREFIX = "snapshot-"

_RECENT_SEATS = 1000  # enough for a win rate that is good to about 0.03


def summed(parts: Iterable[Totals]) -> Totals:
    totals: Totals = defaultdict(float)
    for part in parts:
        _add(totals, part)
    return totals


def _add(totals: Totals, part: Totals, times: int = 1) -> None:
    for key, value in part.items():
        totals[key] += times * value


class Episodes:
    """It follows one batch of games. An episode is one of the learner's seats in one game."""

    def __init__(self, games: int, seats: int) -> None:
        self._returns = np.zeros((games, seats))
        self._lengths = np.zeros((games, seats), np.int64)
        self._totals: Totals = defaultdict(float)
        self._endings: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []

    def note_step(self, games: Games, seats: np.ndarray, counted: np.ndarray, ended: np.ndarray) -> None:
        """Take in the step that `games` has just made, in which these seats decided."""
        self._lengths[np.arange(len(seats)), seats] += counted
        self._returns += games.rewards
        self._totals["episodes", ALL] += int(ended.sum())
        self._totals["return", ALL] += float(self._returns[ended].sum())
        self._totals["length", ALL] += int(self._lengths[ended].sum())
        done = games.done
        self._returns[done] = 0
        self._lengths[done] = 0
        self._endings.append((games.final_seating, games.players[done], games.winners[done]))

    def take_totals(self, agents: Mapping[str, Any]) -> Totals:
        """Return the totals since the last call. `agents` has the rivals by name."""
        seating, players, winners = map(np.concatenate, zip(*self._endings, strict=True))
        totals = summed([self._totals, count_wins(seating, players, winners, agents)])
        self._totals = defaultdict(float)
        self._endings = []
        return totals


def count_wins(seating: np.ndarray, players: np.ndarray, winners: np.ndarray, agents: Mapping[str, Any]) -> Totals:
    """Total the learner's results in some games. `seating` has their agents by [game, seat], and None for its own.

    `seats` and `wins` count the learner's, in all games that a rival sat in. `met` counts those games by the rival's
    share of the other seats, and `score` weighs in the same way the learner's wins over its fair share of them.
    """
    seats = np.arange(seating.shape[1])
    is_own = np.equal(seating, None) & (seats < players[:, None])  # type: ignore[call-overload]
    own_seats = is_own.sum(1)
    wins = (is_own & (seats == winners[:, None])).sum(1)
    scores = wins * players / own_seats

    totals: Totals = defaultdict(float)
    present = {ALL: own_seats > 0, ITSELF: own_seats > 1}
    for name, agent in agents.items():
        shares = (seating == agent).sum(1) / (players - 1)
        totals["met", name] = float(shares.sum())
        totals["score", name] = float(shares @ scores)
        group = SNAPSHOTS if name.startswith(SNAPSHOT_PREFIX) else name
        present[group] = present.get(group, False) | (shares > 0)
    for name, games in present.items():
        totals["seats", name] = int(own_seats[games].sum())
        totals["wins", name] = int(wins[games].sum())
    return totals


class RecentGames:
    """The results of the latest updates: as few of them as hold a thousand of the learner's seats."""

    def __init__(self) -> None:
        self._updates: deque[Totals] = deque()
        self._totals: Totals = defaultdict(float)

    def add(self, totals: Totals) -> None:
        self._updates.append(totals)
        _add(self._totals, totals)
        while self._totals["seats", ALL] - self._updates[0]["seats", ALL] >= _RECENT_SEATS:
            _add(self._totals, self._updates.popleft(), times=-1)

    @property
    def win_rates(self) -> dict[str, float]:
        """The share of the learner's seats that won, in all games and in those with each rival at the table."""
        return {
            name: self._totals["wins", name] / seats
            for (measure, name), seats in self._totals.items()
            if measure == "seats" and seats
        }

    def figures(self) -> dict[str, float]:
        """Return what is logged, under Stable-Baselines3's names."""
        figures = {}
        episodes = self._totals["episodes", ALL]
        if episodes:
            figures["rollout/ep_rew_mean"] = self._totals["return", ALL] / episodes
            figures["rollout/ep_len_mean"] = self._totals["length", ALL] / episodes
        for name, rate in self.win_rates.items():
            figures["rollout/success_rate" if name == ALL else f"rollout/success_rate/{name}"] = rate
        return figures
