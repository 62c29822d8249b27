"""Weighing worlds by known policies: each decision of a rival's is put to them again, as it looked in each world.

The work is written as generators that yield their questions. `answer_all` runs many side by side, so that a network
is asked about many games at once.
"""

from collections.abc import Generator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from cluedo_agents.inference.worlds import Worlds
from cluedo_env import Rules, View
from cluedo_env.batch.core import BatchCore
from cluedo_env.batch.policies import action_probabilities
from cluedo_env.beliefs.infostate import InfoStateArrays
from cluedo_env.beliefs.scratch import thread_scratch
from cluedo_env.compiler import entry, lowest_bit
from cluedo_env.rules.history import STEP, UNSEEN_SHOW, play
from cluedo_env.rules.legal import list_legal, showable
from cluedo_env.rules.setup import begin_game
from cluedo_env.rules.state import STATE
from cluedo_env.variant.cards import FACE_DOWN, HOLDERS, MAX_SEATS, NOBODY

Array = np.ndarray
_MOST_ROWS = 2048  # positions in memory at a time


@entry
def _replay(
    arrays: InfoStateArrays, history: Array, deals: Array, rows: Array, shows: Array, states: Array, written: Array
) -> None:
    variant, table, script = arrays.variants[0], arrays.tables[0], arrays.scratch[0].script
    script.fixes_deal = script.fixes_first = script.fixes_characters = 1
    script.first = table.first
    for seat in range(MAX_SEATS):
        script.character[seat] = table.character[seat]
    for index in range(len(deals)):
        for holder in range(HOLDERS):
            script.deal.cards[holder] = deals[index, holder]
        unplaced = int(deals[index, FACE_DOWN])
        for position in range(table.size[FACE_DOWN]):
            unplaced &= ~(1 << rows[index, position]) if rows[index, position] != NOBODY else -1
        for position in range(table.size[FACE_DOWN]):  # where nobody has looked, the order does not matter
            script.deal.row[position] = (
                rows[index, position] if rows[index, position] != NOBODY else lowest_bit(unplaced)
            )
            unplaced &= ~(1 << script.deal.row[position])
        state, shown = states[index], 0
        state.table.players = table.players
        begin_game(variant, state, script)
        for step in history:
            action = int(step.action)
            if action == UNSEEN_SHOW or variant.first_action.show <= action < variant.first_action.peek:
                action, shown = variant.first_action.show + shows[index, shown], shown + 1
            play(variant, state, written[index], action, step.result)


@entry
def _list_options(variants: Array, states: Array, actions: Array) -> tuple[int, int]:
    """How many actions the mover has, and which cards it could show if it held them all."""
    table = states[0].table
    own = states[0].own[table.to_move]
    count = list_legal(variants[0], table, own, actions)
    own.hand = variants[0].cards.all
    return count, showable(table, own)


def replay(view: View, worlds: Worlds, indices: Array, steps: int, seeds: Any = 0) -> tuple[Array, Array]:
    """The states and histories of some worlds after so many steps. `seeds` roll the dice to come."""
    arrays, history = view.for_kernels()
    states, written = np.zeros(len(indices), STATE), np.zeros((len(indices), steps), STEP)
    states["seed"] = seeds
    _replay(
        arrays, history[:steps], worlds.deals[indices], worlds.rows[indices], worlds.shows[indices], states, written
    )
    return states, written


class Question(NamedTuple):
    """What would this policy do at this step, in each of these worlds? The answer is by [world, wanted action]."""

    policy: Any
    view: View
    worlds: Worlds
    indices: Array
    step: int
    wanted: slice


Weighing = Generator[Question, Array, Any]


def answer_all(weighings: Sequence[Weighing]) -> list[Any]:
    """Run them to their ends, and return what each returns."""
    results: list[Any] = [None] * len(weighings)
    answers: dict[int, Any] = dict.fromkeys(range(len(weighings)))
    while answers:
        groups: dict[tuple[int, Rules], dict[int, Question]] = {}
        for number, answer in answers.items():
            try:
                question = weighings[number].send(answer)
                groups.setdefault((id(question.policy), question.view.rules), {})[number] = question
            except StopIteration as stop:
                results[number] = stop.value
        answers = {}
        for group in groups.values():
            answers.update(zip(group, _answer(list(group.values())), strict=True))
    return results


def _answer(questions: list[Question]) -> list[Array]:
    """They are all for one policy, in one variant."""
    policy, rules = questions[0].policy, questions[0].view.rules
    sizes = [len(each.indices) for each in questions]
    starts, parts = np.cumsum([0, *sizes]), [[] for _ in questions]  # type: ignore[var-annotated]
    for first in range(0, starts[-1], _MOST_ROWS):
        bounds = (starts - first).clip(0, _MOST_ROWS)
        games = BatchCore(rules, np.full(bounds[-1], rules.players))
        if (lacking := max(each.step for each in questions) + 1 - games.arrays.histories.shape[1]) > 0:
            games.lengthen_histories(lacking)
        present = [(number, slice(*bounds[number : number + 2])) for number in np.flatnonzero(np.diff(bounds))]
        for number, rows in present:
            _, view, worlds, indices, step, _ = questions[number]
            indices = indices[first + rows.start - starts[number] : first + rows.stop - starts[number]]
            games.states[rows], games.arrays.histories[rows, :step] = replay(view, worlds, indices, step)
        chances = action_probabilities(policy, games, games.rows)
        for number, rows in present:
            parts[number].append(chances[rows, questions[number].wanted].copy())
    return [np.concatenate(each) for each in parts]


def weigh_steps(
    view: View, worlds: Worlds, policies: Mapping[int, Sequence[Any]], smoothing: float, start: int, hurry: bool
) -> Weighing:
    """Take in the history from `start` on. `policies` has each seat's candidates, with None for those of another kind.

    In a hurry, faint worlds are thinned out even where all could be weighed.
    """
    first, history = view.rules.compiled["first_action"][0], view.for_kernels()[1]
    show, peek, ask = (int(first[kind]) for kind in ("show", "peek", "ask"))
    for step, (action, seat, result) in enumerate(history[start:].tolist(), start):
        candidates = policies.get(seat, ())
        is_read, is_show = any(each is not None for each in candidates), action == UNSEEN_SHOW or show <= action < peek
        if not len(worlds) or not (is_read or is_show or peek <= action < ask):
            continue
        spare = thread_scratch()["actions"][0]
        count, asked = _list_options(view.rules.compiled, replay(view, worlds, np.arange(1), step)[0], spare)
        counts, columns, wanted = (
            np.broadcast_to(count, len(worlds)),
            np.zeros(len(worlds), int),
            slice(action, action + 1),
        )
        if is_show:
            if action == UNSEEN_SHOW:
                cards = worlds.branch(worlds.deals[:, seat] & asked)
            else:
                cards = np.full(len(worlds), action - show)
            counts, columns, wanted = np.bitwise_count(worlds.deals[:, seat] & asked), cards, slice(show, peek)
            worlds.prior /= 1 if action == UNSEEN_SHOW else counts
        if is_read and len(open_ones := np.flatnonzero(counts > 1)):
            # A rival decides alike wherever it knows the same, so one world stands for all of those.
            _, examples, alike = np.unique(worlds.knowledge[seat][open_ones], return_index=True, return_inverse=True)
            for number, policy in enumerate(candidates):
                if policy is not None:
                    answer = yield Question(policy, view, worlds, open_ones[examples], step, wanted)
                    chances = answer[alike, columns[open_ones]]
                    worlds.likelihoods[seat][open_ones, number] *= (1 - smoothing) * chances * counts[
                        open_ones
                    ] + smoothing
            worlds.likelihoods[seat] /= worlds.likelihoods[seat].max() or 1  # or a long game would underflow
        if is_show:
            worlds.add_show(cards)
            if action == UNSEEN_SHOW:
                worlds.tell(seat, cards)
                worlds.tell(result, cards)
        elif peek <= action < ask:
            _peek(worlds, seat, action - peek)
        if is_read:
            worlds.thin(hurry or not worlds.exact)


def _peek(worlds: Worlds, seat: int, position: int) -> None:
    if len(worlds) and worlds.rows[0, position] == NOBODY:
        placed = np.where(worlds.rows == NOBODY, 0, 1 << worlds.rows.astype(np.int32).clip(0)).sum(1, dtype=np.int32)
        cards = worlds.branch(worlds.deals[:, FACE_DOWN] & ~placed)
        worlds.rows[:, position] = cards
    worlds.tell(seat, worlds.rows[:, position])
