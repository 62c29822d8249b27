"""How each seat behaved, counted by replaying finished games."""

from collections.abc import Sequence

import numpy as np

from cluedo_env import Rules
from cluedo_env.batch.batch import Batch
from cluedo_env.beliefs.infostate import InfoState, believe, forget_world_beliefs, infostate_in_world, weigh_envelopes
from cluedo_env.beliefs.scratch import thread_scratch
from cluedo_env.compiler import Record, copy_record, entry, kernel
from cluedo_env.rules.legal import place_of
from cluedo_env.rules.setup import begin_game
from cluedo_env.rules.state import SCRIPT, START
from cluedo_env.rules.step import apply_action, seat_of, suggested_triple
from cluedo_env.variant.actions import SUGGEST
from cluedo_env.variant.cards import NOBODY, split_triple

Array = np.ndarray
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
def _count_suggestion(infostate: InfoState, action: int, conduct: Record) -> None:
    variant, table, turns = infostate.variant, infostate.table, infostate.variant.turns_to_accuse
    room = place_of(table, infostate.own.seat)
    suspect, weapon, room_card = split_triple(variant.cards.triple_cards[suggested_triple(variant, action, room)])
    conduct.suggestions += 1
    # On a board, naming one's own room is seldom a choice.
    conduct.bluffs += infostate.own.hand & (1 << suspect | 1 << weapon | (not variant.has_board) << room_card) != 0
    rival = seat_of(table, suspect) if variant.has_board else NOBODY
    if rival != NOBODY and not table.out >> rival & 1 and table.pawn[suspect] != room:
        conduct.summons += 1
        conduct.drags += turns[room] > turns[table.pawn[suspect]]


@kernel
def _count_action(infostate: InfoState, action: int, result: int, conduct: Record) -> None:
    if infostate.table.phase == START:
        if conduct.turns < TURNS_TRACKED:
            believe(infostate)
            conduct.entropy[int(conduct.turns)] = infostate.beliefs.entropy
            conduct.reached[int(conduct.turns)] = 1
        conduct.turns += 1
    first = infostate.variant.first_action
    if SUGGEST <= action < first.show:
        _count_suggestion(infostate, action, conduct)
    elif first.accuse <= action < first.move:
        total = weigh_envelopes(infostate, False)
        odds = infostate.scratch.envelopes[action - first.accuse] / total
        conduct.accusations, conduct.odds, conduct.certain = 1, odds, odds == 1
        conduct.wrong = 1 - result


@entry
def _replay(variants: Array, scratch: Array, scripts: Array, states: Array, history: Array, seats: Array) -> None:
    world, script, finished = scratch[0].worlds[0], scripts[0], states[0]
    copy_record(script.deal, finished.deal)
    script.first = finished.table.first
    for seat in range(finished.table.players):
        script.character[seat] = finished.table.character[seat]
    world.table.players = finished.table.players
    begin_game(variants[0], world, script)
    forget_world_beliefs(scratch[0])
    for step in history:
        infostate = infostate_in_world(variants[0], world, step.seat, scratch[0])
        _count_action(infostate, step.action, step.result, seats[step.seat])
        apply_action(variants[0], world, step.action, step.result)


def measure(batch: Batch) -> Array:
    """CONDUCT as floats, by game and seat."""
    return measure_games(
        batch.rules, [(batch.states[row : row + 1], batch.history(row)) for row in range(len(batch.rows))]
    )


def measure_games(rules: Rules, games: Sequence[tuple[Array, Array]]) -> Array:
    """The same for games as `Game.for_kernels` gives them."""
    conduct, scripts = np.zeros((len(games), rules.players), CONDUCT), np.zeros(1, SCRIPT)
    scripts["fixes_deal"] = scripts["fixes_first"] = scripts["fixes_characters"] = True
    conduct["games"] = 1
    for (states, history), seats in zip(games, conduct, strict=True):
        _replay(rules.compiled, thread_scratch(), scripts, states, history, seats)
    conduct["wins"] = np.array([states["table"]["winner"] for states, _ in games]) == np.arange(rules.players)
    conduct["turns_in_wins"] = conduct["wins"] * conduct["turns"]
    return conduct.view(float).reshape(*conduct.shape, -1)


def summarise(sums: Array, rules: Rules | None = None) -> dict[str, object]:
    """Rates from one agent's sums; None where there was nothing to count, or the rules have no such thing."""
    total = np.ascontiguousarray(sums, float).view(CONDUCT)[0]
    pawns = rules is None or rules.floor_plan is not None
    centre = rules is None or (pawns and not rules.compiled["accuse_anywhere"][0])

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
