"""The compiled loops over a batch's games.

Each `@entry` takes the batch's arrays, the thread's scratch memory and the rows to work on. Its other arrays have an
item for each of those rows.
"""

from typing import Any, NamedTuple

import numpy as np

from cluedo_env.agents.compiled import GAME_BITS
from cluedo_env.batch.records import CALLER, FINISHED, HISTORY_FULL, LEARNER, NO_CHOICE, TO_MOVE
from cluedo_env.beliefs.infostate import InfoState, InfoStateArrays, believe, infostate_from, sheet_entropy
from cluedo_env.compiler import Record, call_address, entry, inlined, kernel, prefetch
from cluedo_env.encodings.choices import ILLEGAL, action_for, checked_action, list_choices, write_mask
from cluedo_env.encodings.events import write_events
from cluedo_env.encodings.observation import write_observation
from cluedo_env.rules.chance import AGENTS, LINEUP, below, fraction, random_bits
from cluedo_env.rules.history import play, redact
from cluedo_env.rules.setup import begin_game
from cluedo_env.rules.state import PLAYING, STATE, TABLE, TRUNCATED
from cluedo_env.rules.step import BY_CHANCE
from cluedo_env.variant.cards import MAX_SEATS, NOBODY

Array = np.ndarray


class BatchArrays(NamedTuple):
    """All the arrays of a batch, as one argument for the kernels."""

    variants: Array  # one, for all games
    slots: Array  # by slot
    states: Array  # the rest are by game
    seatings: Array
    histories: Array
    beliefs: Array  # and then by seat
    marginals: Array


@inlined
def infostate_of(arrays: BatchArrays, scratch: Array, row: int, seat: int) -> InfoState:
    """Collect what one seat of one game may know."""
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
def _is_finished(table: Record, seating: Record) -> bool:
    """Return whether the game is over, or all of the caller's seats are out."""
    if table.outcome != PLAYING:
        return True
    callers_still_in = seating.callers & ~table.out
    return bool(seating.callers != 0 and callers_still_in == 0)


@kernel
def _observer(table: Record, seating: Record, who: int) -> int:
    """Turn `who`, which is a seat, LEARNER or TO_MOVE, into a seat.

    In a finished game TO_MOVE means the learner, so that the caller is never shown a rival's view.
    """
    if who == LEARNER or (who == TO_MOVE and _is_finished(table, seating)):
        return max(int(seating.learner), 0)
    return int(table.to_move) if who == TO_MOVE else who


@kernel
def _agents_key(state: Record, seating: Record) -> int:
    """Return random bits for the seat that decides now. The GAME_BITS among them stay the same all game."""
    stream = AGENTS + MAX_SEATS * seating.salt + state.table.to_move
    for_game = random_bits(state.key, stream, 0)
    for_decision = random_bits(state.key, stream, 1 + state.table.steps)
    return (for_decision & ~GAME_BITS) | (for_game & GAME_BITS)


@kernel
def _draw_seating(state: Record, lineup: Record, seating: Record) -> None:
    """Draw the learner's seat, and then an agent for each other seat."""
    players = state.table.players
    drawn = below(random_bits(state.key, LINEUP, 0), players)
    seating.learner = drawn if lineup.learner == NOBODY else lineup.learner
    seating.slot[seating.learner] = CALLER
    seating.callers = 1 << seating.learner
    for rival in range(1, players):
        draw = fraction(random_bits(state.key, LINEUP, 1 if lineup.one_draw else rival))
        slot = 0
        seat = (seating.learner + rival) % players
        while draw >= lineup.bounds[rival - 1, slot]:
            slot += 1
        seating.slot[seat] = slot
        if slot == CALLER:
            seating.callers |= 1 << seat


@kernel
def _play_agents(arrays: BatchArrays, scratch: Array, row: int) -> int:
    """Play compiled agents and forced moves. Returns the slot that the game then waits for, or why it stopped."""
    state = arrays.states[row]
    seating = arrays.seatings[row]
    history = arrays.histories[row]
    table = state.table
    while not _is_finished(table, seating):
        if table.steps == len(history):
            return HISTORY_FULL
        slot = arrays.slots[seating.slot[table.to_move]]
        infostate = infostate_of(arrays, scratch, row, table.to_move)
        if slot.address:
            if slot.reads_history:
                redact(infostate.variant, history, table.steps, table.to_move, infostate.scratch.history)
            rng_key = _agents_key(state, seating)
            action = call_address(slot.address, infostate, slot.settings[table.players], rng_key)
        elif slot.skips_forced and list_choices(infostate, slot.encoding) == 1:
            action = action_for(infostate, slot.encoding, infostate.scratch.actions[0])
        else:
            return int(seating.slot[table.to_move])
        play(infostate.variant, state, history, action, BY_CHANCE)
    return FINISHED


@kernel
def _write_report(infostate: InfoState, encoding: Record, report: Record) -> None:
    """Write how the game stands for the seat."""
    table = infostate.table
    seat = infostate.own.seat
    report.won = table.winner == seat
    report.eliminated = ((table.out >> seat) & 1) == 1
    report.truncated = table.outcome == TRUNCATED and not report.eliminated
    report.terminated = report.eliminated or table.outcome not in (PLAYING, TRUNCATED)
    report.illegal = report.pending = False
    report.turn = table.turn
    if encoding.beliefs:
        believe(infostate)
        report.entropy = infostate.beliefs.entropy
    else:
        report.entropy = sheet_entropy(infostate)


# A large batch does not fit in the CPU's cache, and waiting for memory would be a third of the cost of a step.
# So the loops prefetch a game's memory a little before they need it. These hints change no result.
def _start_of(record: Any, field: str) -> int:
    return int(record.fields[field][1])


_GAMES_AHEAD = 4
_TURN_BYTES = _start_of(STATE, "table") + _start_of(TABLE, "has")
_OWN_BYTES = STATE["own"].itemsize
_TALLY_BYTES = _start_of(TABLE, "clauses")
_TABLE_BYTES = TABLE.itemsize


@kernel
def _fetch_turn(states: Array, rows: Array, index: int) -> None:
    """Prefetch what listing or playing actions needs, for a game that comes a little after `rows[index]`."""
    if index + _GAMES_AHEAD < len(rows):
        state = states[rows[index + _GAMES_AHEAD]]
        prefetch(state, _TURN_BYTES)
        prefetch(state.own[0], _OWN_BYTES)


@kernel
def _fetch_knowledge(arrays: BatchArrays, row: int, who: int, with_beliefs: bool) -> None:
    """Prefetch the rest of what an observation is made from."""
    table = arrays.states[row].table
    prefetch(table, _TABLE_BYTES if with_beliefs else _TALLY_BYTES)
    if with_beliefs:
        seat = _observer(table, arrays.seatings[row], who)
        prefetch(arrays.beliefs[row, seat], 1)
        prefetch(arrays.marginals[row, seat], arrays.marginals[row, seat].nbytes)


@entry
def step(
    arrays: BatchArrays,
    scratch: Array,
    encodings: Array,
    layouts: Array,
    rows: Array,
    choices: Array,
    observations: Array,
    masks: Array,
    reports: Array,
) -> int:
    """Play each learner's choice and then the compiled rivals, and write what the learner observes.

    All of this is done for one game at a time, while its memory is in the CPU's cache. An illegal choice is not
    played, and terminates the episode. A finished game ignores its choice. Returns how many games are pending, which
    means that they stopped at a Python agent or at a full history.
    """
    encoding = encodings[0]
    pending = 0
    for index, row in enumerate(rows):
        if index + 1 < len(rows):
            later = rows[index + 1]
            prefetch(arrays.states[later], arrays.states.itemsize)
            prefetch(arrays.beliefs[later], arrays.beliefs[later].nbytes)
            marginals = arrays.marginals[later, arrays.seatings[later].learner]
            prefetch(marginals, marginals.nbytes)
        state = arrays.states[row]
        seating = arrays.seatings[row]
        report = reports[index]
        infostate = infostate_of(arrays, scratch, row, seating.learner)
        illegal = False
        if choices[index] != NO_CHOICE and not _is_finished(state.table, seating):
            action = checked_action(infostate, encoding, choices[index])
            illegal = action == ILLEGAL
            if not illegal:
                play(infostate.variant, state, arrays.histories[row], action, BY_CHANCE)
        observation = observations[index]
        prefetch(observation, observation.nbytes // 2)  # in halves, each followed by work that hides the wait
        if _play_agents(arrays, scratch, row) not in (CALLER, FINISHED):
            report.pending = True
            pending += 1
            continue
        prefetch(observation[len(observation) // 2 :], observation.nbytes // 2)
        _write_report(infostate, encoding, report)
        write_observation(infostate, arrays.histories[row], layouts[0], observation)
        write_mask(infostate, encoding, masks[index])
        if illegal:
            report.illegal = report.terminated = True
    return pending


@entry
def begin(arrays: BatchArrays, _: Array, scripts: Array, lineups: Array, rows: Array) -> None:
    """Deal the next game in each row, and draw its seating if a lineup is in use."""
    for row in rows:
        begin_game(arrays.variants[0], arrays.states[row], scripts[0])
        for seat in range(arrays.beliefs.shape[1]):
            arrays.beliefs[row, seat].revision = 0
        if lineups[0].in_use:
            _draw_seating(arrays.states[row], lineups[0], arrays.seatings[row])


@entry
def advance(arrays: BatchArrays, scratch: Array, rows: Array, waits: Array) -> int:
    """Play compiled agents and forced moves, and write what each game waits for. Returns how many are pending."""
    pending = 0
    for index, row in enumerate(rows):
        waits[index] = _play_agents(arrays, scratch, row)
        if waits[index] not in (CALLER, FINISHED):
            pending += 1
    return pending


@entry
def translate(
    arrays: BatchArrays, scratch: Array, encodings: Array, rows: Array, choices: Array, actions: Array
) -> int:
    """Find the full action for each choice, and return how many are illegal. A finished game gets NO_CHOICE."""
    illegal = 0
    for index, row in enumerate(rows):
        _fetch_turn(arrays.states, rows, index)
        table = arrays.states[row].table
        actions[index] = NO_CHOICE
        if not _is_finished(table, arrays.seatings[row]):
            infostate = infostate_of(arrays, scratch, row, table.to_move)
            actions[index] = checked_action(infostate, encodings[0], choices[index])
        if actions[index] == ILLEGAL:
            illegal += 1
    return illegal


@entry
def apply(arrays: BatchArrays, _: Array, rows: Array, actions: Array) -> None:
    """Play one full action in each game, passing over those that have ILLEGAL or NO_CHOICE."""
    for index, row in enumerate(rows):
        if actions[index] not in (ILLEGAL, NO_CHOICE):
            play(arrays.variants[0], arrays.states[row], arrays.histories[row], actions[index], BY_CHANCE)


@entry
def decide(
    arrays: BatchArrays, scratch: Array, rows: Array, actions: Array, deciding: Array, waits: Array, outs: Array
) -> int:
    """Do `apply` and then `advance`, in one pass over the games' memory.

    The seat that acts is added to the game's mask in `deciding`, unless it is out. `outs` gets the mask of the seats
    that are out afterwards.
    """
    pending = 0
    for index, row in enumerate(rows):
        _fetch_turn(arrays.states, rows, index)
        state = arrays.states[row]
        seat = _observer(state.table, arrays.seatings[row], TO_MOVE)
        deciding[index] |= (1 << seat) & ~state.table.out
        if actions[index] != NO_CHOICE:
            play(arrays.variants[0], state, arrays.histories[row], actions[index], BY_CHANCE)
        waits[index] = _play_agents(arrays, scratch, row)
        outs[index] = state.table.out
        if waits[index] not in (CALLER, FINISHED):
            pending += 1
    return pending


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
    """Write each game's observation, mask and report. `who` is a seat, LEARNER or TO_MOVE."""
    encoding = encodings[0]
    for index, row in enumerate(rows):
        _fetch_turn(arrays.states, rows, index)
        if index + 1 < len(rows):
            _fetch_knowledge(arrays, rows[index + 1], who, encoding.beliefs != 0)
        seat = _observer(arrays.states[row].table, arrays.seatings[row], who)
        infostate = infostate_of(arrays, scratch, row, seat)
        write_observation(infostate, arrays.histories[row], layouts[0], observations[index])
        if index + 1 < len(rows):
            prefetch(observations[index + 1], observations[index + 1].nbytes)
        write_mask(infostate, encoding, masks[index])
        _write_report(infostate, encoding, reports[index])


@entry
def report_on(arrays: InfoStateArrays, encodings: Array, reports: Array) -> None:
    """Write the report for a `View`, outside any batch."""
    _write_report(infostate_from(arrays), encodings[0], reports[0])


@entry
def list_events(arrays: BatchArrays, _: Array, who: int, rows: Array, events: Array) -> None:
    """Write each game's events as `who` saw them. `who` is a seat, LEARNER or TO_MOVE."""
    for index, row in enumerate(rows):
        state = arrays.states[row]
        own = state.own[_observer(state.table, arrays.seatings[row], who)]
        write_events(arrays.variants[0], state.table, own, arrays.histories[row], events[index])


@entry
def draw_fractions(arrays: BatchArrays, _: Array, rows: Array, fractions: Array) -> None:
    """Draw a uniform number for each deciding seat. It has only 20 bits, too few to reveal the game's key."""
    for index, row in enumerate(rows):
        bits = _agents_key(arrays.states[row], arrays.seatings[row])
        fractions[index] = (bits >> 43) / (1 << 20)
