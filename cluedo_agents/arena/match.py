"""One agent against a table of another, with seats rotated on the same deals."""

import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from cluedo_agents.arena.entrants import Entrant, checked_isolation, deals_for, entered, own_rules
from cluedo_agents.arena.intervals import mean_interval
from cluedo_agents.arena.profiles import Profile
from cluedo_agents.arena.schedule import Pace
from cluedo_agents.arena.tables import MAX_DEALS, Played, deal_seeds, play_tables, rotations
from cluedo_agents.versions import package_versions
from cluedo_env import CluedoError, Rules, checks
from cluedo_env.rules.state import LAST_PLAYER, OUTCOMES, TRUNCATED, UNSOLVED
from cluedo_env.variant.cards import NOBODY
from cluedo_env.variant.rules import checked_rules

FORMAT = 1
SIDES = ("agent", "against")
_USUAL_DEALS = 1000
_CHUNK_SECONDS = 3.0
_FORFEITS_SHOWN = 3


def _play(rules: Rules, entrants: Sequence[Entrant], seeds: np.ndarray, threads: int) -> Iterator[tuple[int, Played]]:
    """Chunks of whole deals, each with the number of its first."""
    players = rules.players
    first = 0
    tables = rotations([0] + [1] * (players - 1))
    # Nothing is saved between chunks, so they can be larger than a tournament's, which saves calls of array agents.
    slow = any(each.searches or each.one_game_at_a_time for each in entrants)
    pace = Pace(entrants, max(players, threads if slow else 1), _CHUNK_SECONDS)
    while first < len(seeds):
        chunk = seeds[first : first + max(pace.games // players, 1)]
        began = time.monotonic()
        played = play_tables(rules, entrants, np.tile(tables, (len(chunk), 1, 1)), chunk, threads)
        pace.note(len(played.table), time.monotonic() - began, int(played.table["steps"].max()))
        yield first, played
        first += len(chunk)


def _sides_that_played(played: Played) -> set[str]:
    """Those that were asked in some game and did not forfeit it. A game can end before a seat is asked at all."""
    players = played.batch.rules.players
    seats = np.arange(players)
    finished = played.batch.asked()[:, :players] & (played.forfeited[:, None] >> seats & 1 == 0)
    is_agent = played.batch.rows[:, None] % players == seats
    return {side for side, places in zip(SIDES, (is_agent, ~is_agent), strict=True) if finished[places].any()}


def _never_played(profile: Profile, error: str) -> str:
    message = (
        f"{profile.version} forfeited every game in which it was asked, so the score says nothing of its play. "
        f"The first error: {error}"
    )
    if (encoding := profile.traits.encoding) and encoding.actions == "full":
        message += '. It is given full actions; if it was trained on Cluedo-v1, set `actions = "compact"` in its class'
    return message


def evaluate(
    agent: Any,
    against: Any,
    rules: Rules | None = None,
    deals: int | None = None,
    seed: int = 0,
    *,
    threads: int = 1,
    stream: str = "evaluation",
    on_played: Callable[[int, Played], None] | None = None,
    isolate: bool | None = None,
    time_limit: float | None = None,
    must_play: bool = False,
) -> dict[str, Any]:
    """Measure an agent's win rate at a table of another, playing each deal from every seat with the same dice.

    Args:
        agent: An agent's name, or a live agent.
        against: The agent in all other seats.
        rules: The variant. By default a run plays the one that it was trained on, and others the standard game.
        deals: How many deals to play. The default is 1,000, and fewer for a language model.
        seed: Fixes the deals and the dice.
        threads: How many threads step the games. It changes no result.
        stream: The family of deals. Each name has deals of its own, so evaluation never meets those of training.
        on_played: Is called after each batch of games, with the number of its first deal and the games.
        isolate: By default each seat of a user's agent runs in a process of its own, unless the agent is `stateless`.
            True starts a new process for each game too, and False keeps all instances in this process.
        time_limit: The seconds that a user's agent may take for a decision before it forfeits. It implies `isolate`.
        must_play: Whether to raise an error, rather than warn, if a side forfeits every game in which it is asked.

    Returns:
        What `cluedo evaluate --json` writes, with these keys.

        - `games`, `wins`, `win_rate`, `fair_share`, and `interval`, the 95% interval of the win rate.
        - `draws`, `draw_rate`: the games that nobody won, except those that the agent forfeited.
        - `unsolved`, `truncated`, `last_player`: how many games ended with all players out, at the turn limit, and with
          a win for the last player left.
        - `win_rate_by_seat`, `mean_turns`.
        - `forfeits`: the counts for `agent` and `against`, and `examples`, each with its `error` and a `record`.
        - `agent`, `against`, `greedy`, `against_greedy`: the versions, and whether a network played greedily.
        - `counts`: for each side, a language model's calls, tokens and seconds.
        - `format`, `players`, `deals`, `seed`, `rules`, `isolate`, `time_limit`, `versions`: what repeats the result.

    Raises:
        CluedoError: For a bad argument, or an agent that can be neither made nor sent to its seats' processes.
        StopRun: If an agent raises it, or if one of its processes dies and `isolate` is not True.
    """
    rules = checked_rules((own_rules(agent) or own_rules(against)) if rules is None else rules)
    isolate, time_limit = checked_isolation(isolate, time_limit)
    players = rules.players
    outcomes = np.zeros(len(OUTCOMES), int)
    turns = 0
    forfeits: Counter[str] = Counter()
    examples: list[dict[str, Any]] = []
    sides_that_played: set[str] = set()
    with entered([agent, against], rules, isolate, time_limit) as entrants:
        deals = checks.whole(deals_for(entrants, _USUAL_DEALS) if deals is None else deals, "deals", 1, MAX_DEALS)
        seeds = deal_seeds(checks.seed(seed), np.arange(deals), stream)
        won, drawn = np.zeros((2, deals, players), bool)  # by deal, and the agent's seat
        one, rest = (entrant.profile for entrant in entrants)
        for entrant in entrants:
            entrant.take_counts()  # those of a live agent's earlier games
        for first, played in _play(rules, entrants, seeds, threads):
            winners = played.winners.reshape(-1, players)
            forfeited = played.forfeited.reshape(-1, players)
            won[first : first + len(winners)] = winners == np.arange(players)
            drawn[first : first + len(winners)] = (winners == NOBODY) & (forfeited >> np.arange(players) & 1 == 0)
            outcomes += np.bincount(played.outcomes, minlength=len(OUTCOMES))
            turns += int(played.table["turn"].sum())
            sides_that_played |= _sides_that_played(played)
            for forfeit in played.forfeits:
                side = SIDES[forfeit.seat != forfeit.row % players]
                forfeits[side] += 1
                if forfeits[side] <= _FORFEITS_SHOWN:
                    names = [(one if seat == forfeit.row % players else rest).version for seat in range(players)]
                    record = forfeit.record | {"agents": names}
                    examples.append({"by": side, "seat": forfeit.seat, "error": forfeit.error, "record": record})
            if on_played:
                on_played(first, played)
        counts = {side: entrant.take_counts() for side, entrant in zip(SIDES, entrants, strict=True)}
    for side, profile in zip(SIDES, (one, rest), strict=True):
        if forfeits[side] and side not in sides_that_played:
            message = _never_played(profile, next(each["error"] for each in examples if each["by"] == side))
            if must_play:
                raise CluedoError(message)
            warnings.warn(message, stacklevel=2)
    return {
        "format": FORMAT,
        "agent": one.version,
        "against": rest.version,
        "greedy": one.greedy,
        "against_greedy": rest.greedy,
        "players": players,
        "deals": deals,
        "seed": int(seed),
        "isolate": isolate,
        "time_limit": time_limit,
        "games": won.size,
        "wins": int(won.sum()),
        "win_rate": float(won.mean()),
        "interval": mean_interval(won.mean(axis=1)),
        "draws": int(drawn.sum()),
        "draw_rate": float(drawn.mean()),
        "fair_share": 1 / players,
        "win_rate_by_seat": won.mean(axis=0).tolist(),
        "unsolved": int(outcomes[UNSOLVED]),
        "truncated": int(outcomes[TRUNCATED]),
        "last_player": int(outcomes[LAST_PLAYER]),
        "mean_turns": turns / won.size,
        "forfeits": {**{side: forfeits[side] for side in SIDES}, "examples": examples},
        "counts": counts,
        "rules": rules.to_json(),
        "versions": package_versions(),
    }
