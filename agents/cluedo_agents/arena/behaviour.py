"""How each seat behaved, counted by replaying finished games."""

import numpy as np

from cluedo_env import Rules
from cluedo_env.inner.batches import NO_SCRIPT, Batch
from cluedo_env.inner.kernels import (
    START,
    SUGGEST,
    Record,
    Sight,
    apply_action,
    begin_game,
    believe,
    entry,
    forget_world_beliefs,
    kernel,
    place_of,
    seat_of,
    sight_in_world,
    split_triple,
    suggested_triple,
    thread_scratch,
    weigh_envelopes,
)
from cluedo_env.inner.variants import NOBODY

TURNS_TRACKED = 20
_COUNTS = (
    *("games", "turns", "wins", "turns_in_wins"),
    *("suggestions", "bluffs", "summons", "drags"),
    *("accusations", "wrong", "certain", "odds"),
)
CONDUCT = np.dtype(
    [*((name, "f8") for name in _COUNTS), ("entropy", "f8", TURNS_TRACKED), ("reached", "f8", TURNS_TRACKED)]
)
"""Sums, so that those of many games can be added as rows of floats."""


@kernel
def _count_suggestion(sight: Sight, action: int, conduct: Record) -> None:
    setting, table, turns = sight.setting, sight.table, sight.setting.turns_to_accuse
    room = place_of(table, sight.own.seat)
    suspect, weapon, room_card = split_triple(setting.cards.triple_cards[suggested_triple(setting, action, room)])
    conduct.suggestions += 1
    # On a board, naming one's own room is seldom a choice.
    conduct.bluffs += sight.own.hand & (1 << suspect | 1 << weapon | (not setting.has_board) << room_card) != 0
    rival = seat_of(table, suspect) if setting.has_board else NOBODY
    if rival != NOBODY and not table.out >> rival & 1 and table.pawn[suspect] != room:
        conduct.summons += 1
        conduct.drags += turns[room] > turns[table.pawn[suspect]]


@kernel
def _count_action(sight: Sight, action: int, result: int, conduct: Record) -> None:
    if sight.table.phase == START:
        if conduct.turns < TURNS_TRACKED:
            believe(sight)
            conduct.entropy[int(conduct.turns)] = sight.beliefs.entropy
            conduct.reached[int(conduct.turns)] = 1
        conduct.turns += 1
    first = sight.setting.first_action
    if SUGGEST <= action < first.show:
        _count_suggestion(sight, action, conduct)
    elif first.accuse <= action < first.move:
        total = weigh_envelopes(sight, False)
        odds = sight.scratch.envelopes[action - first.accuse] / total
        conduct.accusations, conduct.odds, conduct.certain = 1, odds, odds == 1
        conduct.wrong = 1 - result


@entry
def _replay(
    settings: np.ndarray,
    scratch: np.ndarray,
    scripts: np.ndarray,
    states: np.ndarray,
    history: np.ndarray,
    seats: np.ndarray,
) -> None:
    world = scratch[0].worlds[0]
    world.seed = states[0].seed
    world.episode = states[0].episode - 1
    world.table.players = states[0].table.players
    begin_game(settings[0], world, scripts[0])
    forget_world_beliefs(scratch[0])
    for step in history:
        sight = sight_in_world(settings[0], world, step.seat, scratch[0])
        _count_action(sight, step.action, step.result, seats[step.seat])
        apply_action(settings[0], world, step.action, step.result)


def measure(batch: Batch) -> np.ndarray:
    """CONDUCT as floats, by game and seat, for games that began without a script."""
    conduct = np.zeros((len(batch.rows), batch.rules.players), CONDUCT)
    setting = batch.rules.setting
    conduct["games"] = 1
    for row, seats in enumerate(conduct):
        _replay(setting, thread_scratch(), NO_SCRIPT, batch.states[row : row + 1], batch.history(row), seats)
    conduct["wins"] = batch.states["table"]["winner"][:, None] == np.arange(batch.rules.players)
    conduct["turns_in_wins"] = conduct["wins"] * conduct["turns"]
    return conduct.view(float).reshape(*conduct.shape, -1)


def summarise(sums: np.ndarray, rules: Rules | None = None) -> dict[str, object]:
    """Rates from one agent's sums; None where there was nothing to count, or the rules have no such thing."""
    total = np.ascontiguousarray(sums, float).view(CONDUCT)[0]
    pawns = rules is None or rules.floor_plan is not None
    centre = rules is None or (pawns and not rules.setting["accuse_anywhere"][0])

    def rate(part: float, whole: float) -> float | None:
        return float(part / whole) if whole else None

    return {
        "turns_to_win": rate(total["turns_in_wins"], total["wins"]),
        "wrong_accusations": rate(total["wrong"], total["games"]),
        "odds_when_accusing": rate(total["odds"], total["accusations"]),
        "certain_when_accusing": rate(total["certain"], total["accusations"]),
        "bluffs": rate(total["bluffs"], total["suggestions"]),
        "summons": rate(total["summons"], total["suggestions"]) if pawns else None,
        "drags": rate(total["drags"], total["suggestions"]) if centre else None,
        "entropy_by_turn": [rate(*pair) for pair in zip(total["entropy"], total["reached"], strict=True) if pair[1]],
        "games_by_turn": [int(games) for games in total["reached"] if games],
    }
