"""The bits that each agent's choices give away, on a sample of a tournament's games, since reading one is slow."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from scipy import stats

from cluedo_agents.arena.entrants import Entrant
from cluedo_agents.arena.intervals import TAIL
from cluedo_agents.arena.plan import Block, Plan
from cluedo_agents.arena.tables import Played
from cluedo_agents.inference.readability import bits_given_away
from cluedo_env.batch.policies import check_policy

_DEALS = {"bits": range(4, 1000, 5), "known_bits": range(14, 1000, 15)}
"""On each of these one seat of each agent is read: as a stranger's, and by a reader who knows its policy."""
_LEAST_FOR_INTERVAL = 10


def sample(plan: Plan, entrants: Sequence[Entrant], block: Block, played: Played) -> list[list[Any]]:
    """The block's part of the sample, as rows of the kind of reader, the agent, the deal and the two figures."""
    rows, forfeited = [], played.forfeited
    for kind, deal in ((kind, deal) for kind, deals in _DEALS.items() for deal in deals if deal in block.deals):
        seatings, rng = plan.seatings_at([deal], range(plan.table_count))[0], np.random.default_rng(deal)
        for agent, entrant in enumerate(entrants):
            table, seat = rng.choice(np.argwhere(seatings == agent)).tolist()
            if table not in block.tables:
                continue
            row = block.deals.index(deal) * len(block.tables) + block.tables.index(table)
            with suppress(Exception):  # it is no Policy, or a faulty one, or the game is too large to read
                policy = entrant.agent if kind == "known_bits" else None
                if kind == "known_bits":
                    check_policy(policy)
                if not forfeited[row]:
                    # Rounded, since a network's sums differ a little from one batch to another.
                    bits = np.round(bits_given_away(played.batch.game(row), seat, policy), 4)
                    rows += [[kind, agent, deal, *bits.tolist()]] if np.isfinite(bits).all() else []
    return rows


def summarise(rows: Sequence[list[Any]], agent: int) -> dict[str, Any]:
    """Bits have no bounds, so these are Student's intervals. A sample that is too small for one gives no figure."""
    figures: dict[str, Any] = {}
    for kind in _DEALS:
        games = np.reshape([row[3:] for row in sorted(rows) if row[:2] == [kind, agent]], (-1, 2))
        figures[f"{kind}_games"] = len(games)
        for name, bits in zip((f"envelope_{kind}", f"hand_{kind}"), games.T, strict=True):
            figures |= {name: None, f"{name}_interval": [None, None]}
            if len(bits) >= _LEAST_FOR_INTERVAL:
                mean, margin = float(bits.mean()), float(stats.t.ppf(1 - TAIL, len(bits) - 1) * stats.sem(bits))
                figures |= {name: mean, f"{name}_interval": [mean - margin, mean + margin]}
    return figures
