"""Playing a task's test deals."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from cluedo_agents.arena import match
from cluedo_agents.arena.intervals import mean_interval
from cluedo_agents.arena.tables import Played
from cluedo_env.envs.tasks import Task

OnPlayed = Callable[[Sequence[int], Played, Any], None]
"""Hears of each batch of games: the numbers of its deals, the games, and the rival as it was given."""

_COUNTS = ("deals", "games", "wins", "draws", "unsolved", "truncated", "last_player")
_FORFEITS_SHOWN = 6


class Outcome(NamedTuple):
    """How an agent did on the test deals."""

    result: dict[str, Any]
    """As from `evaluate`, with `wrong_accusation_rate`."""
    win_rates: np.ndarray
    """What an interval is taken over: the win rate against each rival, or on each deal if there is only one rival."""


def play_test_deals(
    task: Task, matches: Sequence[tuple[Any, Any]], deals: int, on_played: OnPlayed | None = None, **settings: Any
) -> Outcome:
    """Play the first test deals of a task, each from every seat.

    Args:
        task: Its name and version fix the deals, which no training or validation can meet.
        matches: Pairs of the agent and the rival that fills the other seats. They take the deals in turn.
        deals: How many of the test deals to play.
        on_played: Called after each batch of games.
        settings: Further keywords of `evaluate`.
    """
    seats = np.arange(task.rules.players)
    won = np.zeros((deals, len(seats)), bool)  # by deal, and the agent's seat
    accused_wrongly = np.zeros_like(won)

    def play_match(index: int, agent: Any, rival: Any) -> dict[str, Any]:
        numbers = range(index, deals, len(matches))

        def note(first: int, played: Played) -> None:
            winners = played.winners.reshape(-1, len(seats))
            # After a forfeit, a stand-in plays the seat, and its accusation is not the agent's.
            out = (played.table["out"] & ~played.forfeited).reshape(winners.shape)
            these = numbers[first : first + len(winners)]
            won[these] = winners == seats
            accused_wrongly[these] = (out >> seats) & 1
            if on_played:
                on_played(these, played, rival)

        # An agent that cannot play at all shows that in the first match. Later ones only count their forfeits.
        options = {"stream": f"test of {task.name}-v{task.version}", "must_play": index == 0, **settings}
        return match.evaluate(agent, rival, task.rules, len(numbers), seed=index, on_played=note, **options)

    results = [play_match(index, agent, rival) for index, (agent, rival) in enumerate(matches[:deals])]
    if len(matches) == 1:
        result = results[0]
        win_rates = won.mean(axis=1)
    else:
        win_rates = np.array([each["win_rate"] for each in results])
        result = _joined(results) | {
            "against": f"{len(results)} kept-out styles",
            "win_rate": float(win_rates.mean()),
            "interval": mean_interval(win_rates),
            "win_rate_by_seat": won.mean(axis=0).tolist(),
            "win_rate_by_rival": {each["against"]: each["win_rate"] for each in results},
        }
    return Outcome(result | {"wrong_accusation_rate": float(accused_wrongly.mean())}, win_rates)


def paired_difference(own: np.ndarray, other: np.ndarray) -> dict[str, Any]:
    """Compare two agents' win rates rival by rival, or deal by deal, so that how hard each one is cancels out."""
    differences = own - other
    return {"difference": float(differences.mean()), "interval": mean_interval(differences, low=-1, high=1)}


def _joined(results: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Add up the counts of several matches."""
    joined: dict[str, Any] = results[0] | {key: sum(each[key] for each in results) for key in _COUNTS}
    joined["draw_rate"] = joined["draws"] / joined["games"]
    joined["mean_turns"] = sum(each["mean_turns"] * each["games"] for each in results) / joined["games"]
    examples = [example for each in results for example in each["forfeits"]["examples"]]
    joined["forfeits"] = {"examples": examples[:_FORFEITS_SHOWN]}
    joined["counts"] = {}
    for side in match.SIDES:
        joined["forfeits"][side] = sum(each["forfeits"][side] for each in results)
        joined["counts"][side] = dict(sum((Counter(each["counts"][side]) for each in results), Counter()))
    return joined
