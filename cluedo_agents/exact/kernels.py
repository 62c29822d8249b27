"""The compiled loops of the exact best response. A *node* is a deal and the steps played on it."""

from typing import NamedTuple

import numpy as np

from cluedo_env.compiler import Record, copy_record, entry, kernel
from cluedo_env.rules.history import play, redact
from cluedo_env.rules.legal import list_legal
from cluedo_env.rules.setup import begin_game
from cluedo_env.rules.state import PLAYING
from cluedo_env.rules.step import BY_CHANCE, apply_action
from cluedo_env.variant.cards import MAX_ROW

Array = np.ndarray

PRIVATE = np.dtype([("hand", "i4"), ("face_up", "i4"), ("row", "i1", MAX_ROW)])
"""What the deciding seat knows besides the steps."""

OPEN = -2
"""In place of a winner: the decisions to come still matter."""


class Walker(NamedTuple):
    """The variant and its deals, with room to play in."""

    variants: Array  # one
    players: int
    scripts: Array  # by deal
    states: Array  # a node, its child and its grandchild
    actions: Array  # the legal actions of a node, and of its child
    history: Array


class Decisions(NamedTuple):
    """For each node, who decides, among how many legal actions, and what that seat knows."""

    seats: Array
    counts: Array
    privates: Array
    seen: Array  # the steps, without the cards that others showed each other


class Children(NamedTuple):
    parents: Array
    positions: Array  # of the action among the parent's legal ones
    steps: Array
    winners: Array  # a seat, NOBODY or OPEN


@kernel
def _replay(walker: Walker, deal: int, steps: Array, state: Record) -> None:
    state.table.players = walker.players
    begin_game(walker.variants[0], state, walker.scripts[deal])
    for index in range(len(steps)):
        play(walker.variants[0], state, walker.history, steps[index].action, BY_CHANCE)


@kernel
def _list_actions(variant: Record, state: Record, actions: Array) -> int:
    return list_legal(variant, state.table, state.own[state.table.to_move], actions)


@kernel
def _settled_winner(variant: Record, state: Record, spare: Record, actions: Array) -> int:
    """The winner if the game is over, or if every action ends it alike, as the last turn's answer does. Else OPEN."""
    if state.table.outcome != PLAYING:
        return int(state.table.winner)
    winner = OPEN
    for position in range(_list_actions(variant, state, actions)):
        copy_record(spare, state)
        apply_action(variant, spare, actions[position], BY_CHANCE)
        if spare.table.outcome == PLAYING or (position > 0 and spare.table.winner != winner):
            return OPEN
        winner = spare.table.winner
    return winner


@entry
def describe(walker: Walker, deals: Array, histories: Array, decisions: Decisions) -> None:
    variant, state = walker.variants[0], walker.states[0]
    for node, deal in enumerate(deals):
        _replay(walker, deal, histories[node], state)
        own, private = state.own[state.table.to_move], decisions.privates[node]
        decisions.seats[node], decisions.counts[node] = own.seat, _list_actions(variant, state, walker.actions[0])
        redact(variant, histories[node], state.table.steps, own.seat, decisions.seen[node])
        private.hand, private.face_up = own.hand, state.table.face_up
        for position in range(MAX_ROW):
            private.row[position] = own.row[position]


@entry
def expand(walker: Walker, deals: Array, histories: Array, children: Children) -> None:
    """Play every legal action of each node."""
    variant, state, child, written = walker.variants[0], walker.states[0], walker.states[1], 0
    for node, deal in enumerate(deals):
        _replay(walker, deal, histories[node], state)
        for position in range(_list_actions(variant, state, walker.actions[0])):
            copy_record(child, state)
            play(variant, child, walker.history, walker.actions[0, position], BY_CHANCE)
            children.parents[written], children.positions[written] = node, position
            children.steps[written] = walker.history[state.table.steps]
            children.winners[written] = _settled_winner(variant, child, walker.states[2], walker.actions[1])
            written += 1


@entry
def restore(walker: Walker, deals: Array, histories: Array, states: Array) -> None:
    """The whole state of each node."""
    for node, deal in enumerate(deals):
        _replay(walker, deal, histories[node], states[node])
