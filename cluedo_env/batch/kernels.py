"""The loops over a batch's games. Each takes the batch's arrays, a scratch, and the rows to work on."""

import numpy as np

from cluedo_env.batch.records import CALLER, FINISHED, HISTORY_FULL
from cluedo_env.beliefs.sight import Sight, sheet_entropy, unseen_cards
from cluedo_env.compiler import Record, call_address, entry, inlined, kernel
from cluedo_env.encodings.choices import ILLEGAL, action_for, checked_action, list_choices, write_mask
from cluedo_env.encodings.observation import write_observation
from cluedo_env.rules.chance import LINEUP, LUCK, below, fraction, noise
from cluedo_env.rules.history import play, redact
from cluedo_env.rules.setup import begin_game
from cluedo_env.rules.state import PLAYING, TRUNCATED
from cluedo_env.rules.step import BY_CHANCE
from cluedo_env.variant.cards import MAX_SEATS, NOBODY

Array = np.ndarray
Arrays = tuple[Array, Array, Array, Array, Array, Array]
SETTINGS, STATES, BELIEFS, HISTORIES, SEATINGS, DRIVERS = range(6)


@inlined
def _sight(arrays: Arrays, scratch: Array, row: int, seat: int) -> Sight:
    state = arrays[STATES][row]
    return Sight(arrays[SETTINGS][0], state.table, state.own[seat], arrays[BELIEFS][row, seat], scratch[0])


@kernel
def _luck(state: Record, seating: Record) -> int:
    return noise(state.key, LUCK + MAX_SEATS * seating.salt + state.table.to_move, state.table.steps)


@kernel
def _draw_seating(state: Record, lineup: Record, seating: Record) -> None:
    players = state.table.players
    seating.learner = below(noise(state.key, LINEUP, 0), players) if lineup.learner == NOBODY else lineup.learner
    seating.driver[seating.learner] = CALLER
    for rival in range(1, players):
        draw = fraction(noise(state.key, LINEUP, 1 if lineup.one_draw else rival))
        driver = 0
        while draw >= lineup.bounds[rival - 1, driver]:
            driver += 1
        seating.driver[(seating.learner + rival) % players] = driver


@entry
def begin(arrays: Arrays, _: Array, scripts: Array, lineups: Array, rows: Array) -> None:
    for row in rows:
        begin_game(arrays[SETTINGS][0], arrays[STATES][row], scripts[0])
        for seat in range(MAX_SEATS):
            arrays[BELIEFS][row, seat].revision = 0
        if lineups[0].in_use:
            _draw_seating(arrays[STATES][row], lineups[0], arrays[SEATINGS][row])


@entry
def advance(arrays: Arrays, scratch: Array, rows: Array, waits: Array) -> int:
    """Play compiled agents and forced moves. Returns how many games then wait for other than the caller."""
    pending = 0
    for index, row in enumerate(rows):
        state = arrays[STATES][row]
        seating = arrays[SEATINGS][row]
        history = arrays[HISTORIES][row]
        table, wait = state.table, FINISHED
        while table.outcome == PLAYING and (seating.learner == NOBODY or not table.out >> seating.learner & 1):
            wait = HISTORY_FULL if table.steps == len(history) else seating.driver[table.to_move]
            if wait == HISTORY_FULL:
                break
            driver = arrays[DRIVERS][wait]
            sight = _sight(arrays, scratch, row, table.to_move)
            if driver.address:
                if driver.reads_history:
                    redact(history, table.steps, table.to_move, sight.scratch.history)
                action = call_address(driver.address, sight, driver.settings[table.players], _luck(state, seating))
            elif driver.skips_forced and list_choices(sight, driver.encoding) == 1:
                action = action_for(sight, driver.encoding, sight.scratch.actions[0])
            else:
                break
            play(sight.setting, state, history, action, BY_CHANCE)
            wait = FINISHED
        waits[index] = wait
        pending += wait != CALLER and wait != FINISHED
    return pending


@entry
def translate(arrays: Arrays, scratch: Array, encodings: Array, rows: Array, choices: Array, actions: Array) -> int:
    """Find the engine's action for each choice, and return how many are illegal."""
    illegal = 0
    for index, row in enumerate(rows):
        sight = _sight(arrays, scratch, row, max(arrays[STATES][row].table.to_move, 0))
        actions[index] = checked_action(sight, encodings[0], choices[index])
        illegal += actions[index] == ILLEGAL
    return illegal


@entry
def apply(arrays: Arrays, _: Array, rows: Array, actions: Array) -> None:
    for index, row in enumerate(rows):
        if actions[index] != ILLEGAL:
            play(arrays[SETTINGS][0], arrays[STATES][row], arrays[HISTORIES][row], actions[index], BY_CHANCE)


@entry
def observe(
    arrays: Arrays,
    scratch: Array,
    encodings: Array,
    as_learner: bool,
    rows: Array,
    observations: Array,
    masks: Array,
    reports: Array,
) -> None:
    """Encode each game for its learner, or else for the seat to move."""
    encoding = encodings[0]
    for index, row in enumerate(rows):
        table, report = arrays[STATES][row].table, reports[index]
        seat = arrays[SEATINGS][row].learner if as_learner else max(table.to_move, 0)
        sight = _sight(arrays, scratch, row, seat)
        write_observation(sight, encoding.beliefs != 0, observations[index])
        write_mask(sight, encoding, masks[index])
        report.won = table.winner == seat
        report.eliminated = table.out >> seat & 1 == 1
        report.truncated = table.outcome == TRUNCATED and not report.eliminated
        report.terminated = report.eliminated or table.outcome not in (PLAYING, TRUNCATED)
        report.turn = table.turn
        report.entropy = sight.beliefs.entropy if encoding.beliefs else sheet_entropy(unseen_cards(table, sight.own))


@entry
def draw_fractions(arrays: Arrays, _: Array, rows: Array, fractions: Array) -> None:
    """A few random bits for each deciding seat: too few to tell anything of the game's key."""
    for index, row in enumerate(rows):
        fractions[index] = (_luck(arrays[STATES][row], arrays[SEATINGS][row]) >> 43) / (1 << 20)
