"""How many games to play at a time, so that a chunk takes about a second whoever plays."""

from collections.abc import Sequence

from cluedo_agents.arena.entrants import Entrant

CHUNK_SECONDS = 1.0
_MOST_GAMES = 2048
_QUICK_GAMES = 512  # at the least, since a network is slow on small batches
_GROWTH = 4
_GAMES_A_SLOT = 4  # of a concurrent agent, so that its slots stay full while the first games end
_BATCHING_ALLOWANCE = 3


class Pace:
    """`games` is the size of the next chunk. No result depends on it."""

    def __init__(self, entrants: Sequence[Entrant], least: int = 1) -> None:
        concurrency = max(each.concurrency for each in entrants)
        self._most = min(each.most_games or _MOST_GAMES for each in entrants)
        least = max(least, _GAMES_A_SLOT * concurrency, _QUICK_GAMES * all(each.quick for each in entrants))
        self.games = self._least = min(least, self._most)
        self._batches = not concurrency and any(each.batched and not each.quick for each in entrants)
        self._seconds_a_step = 0.0

    def note(self, games: int, seconds: float, steps: int) -> None:
        """Learn from a chunk that took so long, and whose longest game had so many steps."""
        if self._batches and games <= self._least:
            self._seconds_a_step = seconds / max(steps, 1)
        # A batched agent may be as slow for one game as for a hundred. Then a smaller chunk would be no sooner done.
        allowed = max(CHUNK_SECONDS, _BATCHING_ALLOWANCE * self._seconds_a_step * steps)
        fitting = int(games * allowed / max(seconds, 1e-6))
        self.games = max(self._least, min(fitting, max(_GROWTH * games, self.games), self._most))
