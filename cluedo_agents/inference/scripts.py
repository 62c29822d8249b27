"""The public `Script` of a game, from a seat's view, from a whole game, or from the notes of a real table."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cluedo_agents.inference.choices import Script
from cluedo_env import Rules, View
from cluedo_env.beliefs.scratch import thread_scratch
from cluedo_env.compiler import Record, copy_record, entry, kernel, lowest_bit
from cluedo_env.rules.history import STEP, UNSEEN_SHOW
from cluedo_env.rules.legal import showable
from cluedo_env.rules.setup import begin_game
from cluedo_env.rules.state import OWN, SHOWING, START, STATE, TABLE
from cluedo_env.rules.step import apply_action
from cluedo_env.rules.tallies import add_clause, tally_answer, tally_question
from cluedo_env.variant.actions import SUGGEST
from cluedo_env.variant.cards import FACE_DOWN, HOLDERS, MAX_SEATS, NOBODY, triple_in
from cluedo_env.variant.compiled import compile_variant
from cluedo_env.variant.edition import Edition
from cluedo_env.variant.rules import MAX_TURN_LIMIT

Array = np.ndarray


class Suggestion(NamedTuple):
    """One suggestion in the notes of a real table. Cards are numbers into the edition's."""

    asker: int
    cards: Sequence[int]
    shown: Mapping[int, int | None]
    """By the seat that showed, the card if we saw it."""
    passed: Collection[int] = ()
    """The seats that could not answer."""


@kernel
def begin_again(variant: Record, table: Record, deal: Array, row: Array, scratch: Record, state: Record) -> None:
    """Set up the game that `table` is of, on a deal. In `row`, NOBODY stands for a card that nobody has looked at."""
    script = scratch.script
    script.fixes_deal = script.fixes_first = script.fixes_characters = 1
    script.first = table.first
    for seat in range(MAX_SEATS):
        script.character[seat] = table.character[seat]
    for holder in range(HOLDERS):
        script.deal.cards[holder] = deal[holder]
    unplaced = int(deal[FACE_DOWN])
    for position in range(table.size[FACE_DOWN]):
        if row[position] != NOBODY:
            unplaced &= ~(1 << row[position])
    for position in range(table.size[FACE_DOWN]):
        script.deal.row[position] = row[position] if row[position] != NOBODY else lowest_bit(unplaced)
        unplaced &= ~(1 << script.deal.row[position])
    state.table.players = table.players
    begin_game(variant, state, script)


@entry
def _retrace(script: Script, now: Array, deal: Array, row: Array, scratch: Array, states: Array, owns: Array) -> None:
    variant = script.variants[0]
    state = states[0]
    begin_again(variant, now[0], deal, row, scratch[0], state)
    for index in range(len(script.steps)):
        step = script.steps[index]
        copy_record(script.tables[index], state.table)
        copy_record(owns[index], state.own[step.seat])
        action = int(step.action)
        if action == UNSEEN_SHOW:  # the table is the same whichever card it was
            action = variant.first_action.show + lowest_bit(showable(state.table, state.own[step.seat]))
        apply_action(variant, state, action, step.result)


def _script(rules: Rules, now: Array, steps: Array, deal: Array, row: Array) -> tuple[Script, Array]:
    script = Script(rules.compiled, np.empty(len(steps), TABLE), steps, rules.floor_plan is not None)
    owns = np.empty(len(steps), OWN)
    _retrace(script, now, deal, row, thread_scratch(), np.zeros(1, STATE), owns)
    return script, owns


def script_of_view(view: View, deal: Array) -> Script:
    """Replay a view's history. `deal` is any that fits the view, and the script does not depend on which."""
    arrays, history = view.for_kernels()
    return _script(view.rules, arrays.tables, history, deal, arrays.owns["row"][0])[0]


def script_of_game(rules: Rules, states: Array, history: Array) -> tuple[Script, Array]:
    """Replay a whole game. The second result has, for each step, the OWN record of the seat that made it."""
    deal = states["deal"]
    return _script(rules, states["table"].copy(), history, deal["cards"][0], deal["row"][0])


@entry
def _note_suggestion(card_sets: Array, tables: Array, passed: int, answered: int) -> int:
    """Add the open question and its answers to the table, and return its triple."""
    table = tables[0]
    triple = triple_in(card_sets[0], table.question)
    for seat in range(table.players):
        if passed >> seat & 1:
            table.lacks[seat] |= table.question
        if answered >> seat & 1:
            add_clause(table, seat, triple)
            tally_answer(table, seat)
    table.revision += 1
    nobody_answered = passed | 1 << table.active == (1 << table.players) - 1
    tally_question(table, not nobody_answered)
    return triple


def _mask(members: Collection[int]) -> int:
    return sum(1 << member for member in members)


def script_of_notes(
    edition: Edition, evidence: Array, suggestions: Sequence[Suggestion], players: int, on_board: bool
) -> Script:
    """Write notes as a game of suggestions and shows alone. `evidence` gives the hands' sizes and the face-up cards."""
    answers_all = any(len(each.shown) > 1 for each in suggestions)
    variants = compile_variant(
        edition, "speed-clue", None, max_turns=MAX_TURN_LIMIT, face_down=0, leftovers=0, answers=int(answers_all)
    )
    first_show = int(variants["first_action"]["show"][0])
    table = np.zeros(1, TABLE)
    table["players"] = players
    table["size"] = evidence["size"]
    table["face_up"] = evidence["face_up"]
    tables, steps = [], []
    for asker, cards, shown, passed in suggestions:
        table["active"] = table["to_move"] = asker
        table["phase"] = START
        table["question"] = _mask(cards)
        tables.append(table.copy())
        triple = _note_suggestion(edition.array, table, _mask(passed), _mask(shown))
        steps.append((SUGGEST + triple, asker, NOBODY))
        for seat, card in shown.items():
            table["to_move"] = seat
            table["phase"] = SHOWING
            tables.append(table.copy())
            steps.append((UNSEEN_SHOW if card is None else first_show + card, seat, asker))
    stacked = np.empty(len(tables), TABLE)
    for index, each in enumerate(tables):
        stacked[index] = each[0]
    return Script(variants, stacked, np.array(steps, STEP), on_board, has_moves=False)
