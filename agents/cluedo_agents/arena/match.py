"""One agent against a table of another, with seats rotated on the same deals."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cluedo_agents.arena.intervals import mean_interval
from cluedo_agents.arena.tables import MAX_DEALS, Played, deal_seeds, entrant, play_tables, rotations
from cluedo_agents.registry import make_agent, version_of
from cluedo_agents.versions import package_versions
from cluedo_env import Rules, checks
from cluedo_env.rules.state import OUTCOMES, TRUNCATED, UNSOLVED
from cluedo_env.variant.rules import checked_rules

FORMAT = 1
_CHUNK = 250
_FORFEITS_SHOWN = 3


def evaluate(
    agent: Any,
    against: Any,
    rules: Rules | None = None,
    deals: int = 1000,
    seed: int = 0,
    *,
    threads: int = 1,
    stream: str = "evaluation",
    on_played: Callable[[int, Played], None] | None = None,
) -> dict[str, Any]:
    """Play each deal with `agent` in each seat in turn, and return what `cluedo evaluate --json` writes."""
    rules, deals = checked_rules(rules), checks.whole(deals, "deals", 1, MAX_DEALS)
    agents, players = [make_agent(agent), make_agent(against)], rules.players
    entrants = [entrant(agent, agents[0]), entrant(against, agents[1])]
    tables = rotations([0] + [1] * (players - 1))
    seeds = deal_seeds(checks.seed(seed), np.arange(deals), stream)
    won, outcomes = np.zeros((deals, players), bool), np.zeros(len(OUTCOMES), int)
    turns, forfeits, examples = 0, [0, 0], []
    for first in range(0, deals, _CHUNK):
        chunk = seeds[first : first + _CHUNK]
        played = play_tables(rules, entrants, np.tile(tables, (len(chunk), 1, 1)), chunk, threads)
        won[first : first + _CHUNK] = played.winners.reshape(-1, players) == np.arange(players)
        outcomes += np.bincount(played.table["outcome"], minlength=len(outcomes))
        turns += int(played.table["turn"].sum())
        for forfeit in played.forfeits:
            side = int(forfeit.seat != forfeit.row % players)
            forfeits[side] += 1
            if forfeits[side] <= _FORFEITS_SHOWN:
                examples.append(
                    {
                        "by": ("agent", "against")[side],
                        "seat": forfeit.seat,
                        "error": forfeit.error,
                        "record": forfeit.record,
                    }
                )
        if on_played:
            on_played(first, played)
    return {
        "format": FORMAT,
        "agent": version_of(agents[0]),
        "against": version_of(agents[1]),
        "greedy": getattr(agents[0], "greedy", None),
        "against_greedy": getattr(agents[1], "greedy", None),
        "players": players,
        "deals": deals,
        "seed": int(seed),
        "games": won.size,
        "wins": int(won.sum()),
        "win_rate": float(won.mean()),
        "interval": mean_interval(won.mean(axis=1)),
        "fair_share": 1 / players,
        "win_rate_by_seat": won.mean(axis=0).tolist(),
        "unsolved": int(outcomes[UNSOLVED]),
        "truncated": int(outcomes[TRUNCATED]),
        "mean_turns": turns / won.size,
        "forfeits": {"agent": forfeits[0], "against": forfeits[1], "examples": examples},
        "rules": rules.to_json(),
        "versions": package_versions(),
    }
