"""The loops over a batch's games. Each takes the batch's arrays, a scratch, and the rows to work on."""

from typing import NamedTuple

import numpy as np

from cluedo_env.agents.compiled import GAME_BITS
from cluedo_env.batch.prefetch import fetch_knowledge, fetch_turn
from cluedo_env.batch.records import CALLER, FINISHED, HISTORY_FULL, LEARNER, TO_MOVE
from cluedo_env.beliefs.infostate import InfoState, sheet_entropy
from cluedo_env.compiler import Record, call_address, entry, inlined, kernel, prefetch
from cluedo_env.encodings.choices import ILLEGAL, action_for, checked_action, list_choices, write_mask
from cluedo_env.encodings.events import write_events
from cluedo_env.encodings.observation import write_observation
from cluedo_env.rules.chance import AGENTS, LINEUP, below, fraction, random_bits
from cluedo_env.rules.history import play, redact
from cluedo_env.rules.setup import begin_game
from cluedo_env.rules.state import PLAYING, TRUNCATED
from cluedo_env.rules.step import BY_CHANCE
from cluedo_env.variant.cards import MAX_SEATS, NOBODY

Array = np.ndarray


class BatchArrays(NamedTuple):
    variants: Array  # one, for all games
    slots: Array  # by slot
    states: Array  # the rest are by game
    seatings: Array
    histories: Array
    beliefs: Array  # and then by seat
    marginals: Array


@inlined
def infostate_of(arrays: BatchArrays, scratch: Array, row: int, seat: int) -> InfoState:
    state = arrays.states[row]
    return InfoState(
        arrays.variants[0],
        state.table,
        state.own[seat],
        arrays.beliefs[row, seat],
        arrays.marginals[row, seat],
        scratch[0],
    )


@kernel
def _observer(table: Record, seating: Record, who: int) -> int:
    return int(seating.learner) if who == LEARNER else max(table.to_move, 0) if who == TO_MOVE else who


@kernel
def _agents_key(state: Record, seating: Record) -> int:
    """Random bits for the seat that decides now."""
    stream = AGENTS + MAX_SEATS * seating.salt + state.table.to_move
    for_game = random_bits(state.key, stream, 0)
    return random_bits(state.key, stream, 1 + state.table.steps) & ~GAME_BITS | for_game & GAME_BITS


@kernel
def _draw_seating(state: Record, lineup: Record, seating: Record) -> None:
    players = state.table.players
    drawn = below(random_bits(state.key, LINEUP, 0), players)
    seating.learner = drawn if lineup.learner == NOBODY else lineup.learner
    seating.slot[seating.learner] = CALLER
    seating.callers = 1 << seating.learner
    for rival in range(1, players):
        draw = fraction(random_bits(state.key, LINEUP, 1 if lineup.one_draw else rival))
        slot, seat = 0, (seating.learner + rival) % players
        while draw >= lineup.bounds[rival - 1, slot]:
            slot += 1
        seating.slot[seat] = slot
        seating.callers |= (slot == CALLER) << seat


@entry
def begin(arrays: BatchArrays, _: Array, scripts: Array, lineups: Array, rows: Array) -> None:
    for row in rows:
        begin_game(arrays.variants[0], arrays.states[row], scripts[0])
        for seat in range(arrays.beliefs.shape[1]):
            arrays.beliefs[row, seat].revision = 0
        if lineups[0].in_use:
            _draw_seating(arrays.states[row], lineups[0], arrays.seatings[row])


@entry
def advance(arrays: BatchArrays, scratch: Array, rows: Array, waits: Array) -> int:
    """Play compiled agents and forced moves. Returns how many games then wait for other than the caller."""
    pending = 0
    for index, row in enumerate(rows):
        state = arrays.states[row]
        seating = arrays.seatings[row]
        history = arrays.histories[row]
        table, wait = state.table, FINISHED
        while table.outcome == PLAYING and (not seating.callers or seating.callers & ~table.out):
            wait = HISTORY_FULL if table.steps == len(history) else seating.slot[table.to_move]
            if wait == HISTORY_FULL:
                break
            slot = arrays.slots[wait]
            infostate = infostate_of(arrays, scratch, row, table.to_move)
            if slot.address:
                if slot.reads_history:
                    redact(infostate.variant, history, table.steps, table.to_move, infostate.scratch.history)
                action = call_address(
                    slot.address, infostate, slot.settings[table.players], _agents_key(state, seating)
                )
            elif slot.skips_forced and list_choices(infostate, slot.encoding) == 1:
                action = action_for(infostate, slot.encoding, infostate.scratch.actions[0])
            else:
                break
            play(infostate.variant, state, history, action, BY_CHANCE)
            wait = FINISHED
        waits[index] = wait
        pending += wait != CALLER and wait != FINISHED
    return pending


@entry
def translate(
    arrays: BatchArrays, scratch: Array, encodings: Array, rows: Array, choices: Array, actions: Array
) -> int:
    """Find the full action for each choice, and return how many are illegal."""
    illegal = 0
    for index, row in enumerate(rows):
        fetch_turn(arrays.states, rows, index)
        infostate = infostate_of(arrays, scratch, row, max(arrays.states[row].table.to_move, 0))
        actions[index] = checked_action(infostate, encodings[0], choices[index])
        illegal += actions[index] == ILLEGAL
    return illegal


@entry
def apply(arrays: BatchArrays, _: Array, rows: Array, actions: Array) -> None:
    for index, row in enumerate(rows):
        if actions[index] != ILLEGAL:
            play(arrays.variants[0], arrays.states[row], arrays.histories[row], actions[index], BY_CHANCE)


@entry
def decide(
    arrays: BatchArrays, scratch: Array, rows: Array, actions: Array, deciding: Array, waits: Array, outs: Array
) -> int:
    """`apply` and then `advance`, in one pass over the games' memory.

    The seat that acts joins the mask `deciding`, unless it is out. `outs` gets the mask of the seats that end up out.
    """
    pending = 0
    for index, row in enumerate(rows):
        fetch_turn(arrays.states, rows, index)
        table, one = arrays.states[row].table, slice(index, index + 1)
        deciding[index] |= 1 << table.to_move & ~table.out
        apply(arrays, scratch, rows[one], actions[one])
        pending += advance(arrays, scratch, rows[one], waits[one])
        outs[index] = table.out
    return pending


@kernel
def _fetch_for_observer(arrays: BatchArrays, row: int, who: int, with_beliefs: bool) -> None:
    table = arrays.states[row].table
    seat = _observer(table, arrays.seatings[row], who)
    fetch_knowledge(table, arrays.beliefs[row, seat], arrays.marginals[row, seat], with_beliefs)


@entry
def observe(
    arrays: BatchArrays,
    scratch: Array,
    encodings: Array,
    layouts: Array,
    who: int,
    rows: Array,
    observations: Array,
    masks: Array,
    reports: Array,
) -> None:
    """Encode each game for a seat, its LEARNER or the seat TO_MOVE."""
    encoding = encodings[0]
    for index, row in enumerate(rows):
        fetch_turn(arrays.states, rows, index)
        next_index = min(index + 1, len(rows) - 1)
        if next_index > index:
            _fetch_for_observer(arrays, rows[next_index], who, encoding.beliefs != 0)
        table, report = arrays.states[row].table, reports[index]
        seat = _observer(table, arrays.seatings[row], who)
        infostate = infostate_of(arrays, scratch, row, seat)
        write_observation(infostate, arrays.histories[row], layouts[0], observations[index])
        if next_index > index:
            prefetch(observations[next_index], observations[next_index].nbytes)
        write_mask(infostate, encoding, masks[index])
        report.won = table.winner == seat
        report.eliminated = table.out >> seat & 1 == 1
        report.truncated = table.outcome == TRUNCATED and not report.eliminated
        report.terminated = report.eliminated or table.outcome not in (PLAYING, TRUNCATED)
        report.turn = table.turn
        report.entropy = infostate.beliefs.entropy if encoding.beliefs else sheet_entropy(infostate)


@entry
def list_events(arrays: BatchArrays, _: Array, who: int, rows: Array, events: Array) -> None:
    for index, row in enumerate(rows):
        state = arrays.states[row]
        own = state.own[_observer(state.table, arrays.seatings[row], who)]
        write_events(arrays.variants[0], state.table, own, arrays.histories[row], events[index])


@entry
def draw_fractions(arrays: BatchArrays, _: Array, rows: Array, fractions: Array) -> None:
    """A few random bits for each deciding seat: too few to tell anything of the game's key."""
    for index, row in enumerate(rows):
        fractions[index] = (_agents_key(arrays.states[row], arrays.seatings[row]) >> 43) / (1 << 20)
