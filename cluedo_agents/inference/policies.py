"""Weighing worlds by known policies: each decision of a rival's is put to them again, as it looked in each world.

The work is written as generators that yield their questions. `answer_all` runs many side by side, so that a network
is asked about many games at once.
"""

from collections.abc import Generator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from cluedo_agents.inference.choices import Script
from cluedo_agents.inference.worlds import Worlds, list_shows
from cluedo_env import Rules
from cluedo_env.agents.traits import Traits
from cluedo_env.batch.core import BatchCore
from cluedo_env.batch.policies import action_probabilities
from cluedo_env.beliefs.scratch import thread_scratch
from cluedo_env.compiler import copy_record, entry
from cluedo_env.rules.legal import list_legal
from cluedo_env.rules.state import OWN
from cluedo_env.variant.cards import FACE_DOWN, NOBODY

Array = np.ndarray
_MOST_ROWS = 2048  # positions in memory at a time


class Question(NamedTuple):
    """What would this policy do at one table, in each of some worlds? The answer is by [world, wanted action]."""

    policy: Any
    rules: Rules
    table: Array
    owns: Array
    """By world, what the seat that is to move knows."""
    histories: Array | None
    """By world, the steps so far, if the policy reads them."""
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
                groups.setdefault((id(question.policy), question.rules), {})[number] = question
            except StopIteration as stop:
                results[number] = stop.value
        answers = {}
        for group in groups.values():
            answers.update(zip(group, _answer(list(group.values())), strict=True))
    return results


def _answer(questions: list[Question]) -> list[Array]:
    """They are all for one policy, in one variant. The games that it is asked about have no deal."""
    policy = questions[0].policy
    rules = questions[0].rules
    starts = np.cumsum([0, *(len(each.owns) for each in questions)])
    longest = max(0 if each.histories is None else each.histories.shape[1] for each in questions)
    parts: list[list[Array]] = [[] for _ in questions]
    for first in range(0, starts[-1], _MOST_ROWS):
        bounds = (starts - first).clip(0, _MOST_ROWS)
        games = BatchCore(rules, np.full(bounds[-1], rules.players))
        if (lacking := longest + 1 - games.arrays.histories.shape[1]) > 0:
            games.lengthen_histories(lacking)
        present = [(number, slice(*bounds[number : number + 2])) for number in np.flatnonzero(np.diff(bounds))]
        for number, rows in present:
            question = questions[number]
            worlds = slice(first + rows.start - starts[number], first + rows.stop - starts[number])
            _set_up(games.states[rows], question.table, question.owns[worlds])
            if question.histories is not None:
                games.arrays.histories[rows, : question.histories.shape[1]] = question.histories[worlds]
        chances = action_probabilities(policy, games, games.rows)
        for number, rows in present:
            parts[number].append(chances[rows, questions[number].wanted].copy())
    return [np.concatenate(each) for each in parts]


@entry
def _set_up(states: Array, tables: Array, owns: Array) -> None:
    for index in range(len(states)):
        copy_record(states[index].table, tables[0])
        copy_record(states[index].own[tables[0].to_move], owns[index])


@entry
def _count_legal(variants: Array, tables: Array, blank: Array, actions: Array) -> int:
    """How many actions the mover has. Only the cards that it can show depend on its hand."""
    blank[0].seat = tables[0].to_move
    return list_legal(variants[0], tables[0], blank[0], actions)


def _reads_history(policy: Any) -> bool:
    """Whether it is given the steps, and not only the table and its own cards."""
    traits = Traits.of(policy)
    if traits.compiled:
        return policy.reads_history
    return not (traits.encoding and hasattr(policy, "action_odds")) or traits.encoding.events > 0


def histories_of(script: Script, worlds: Worlds, indices: Array, steps: int) -> Array:
    """By world, the first steps of the script with the cards that were shown in that world."""
    histories = np.tile(script.steps[:steps], (len(indices), 1))
    cards = worlds.shows(indices)
    first_show = script.variants["first_action"]["show"][0]
    histories["action"][:, list_shows(script)[: len(cards), 0]] = first_show + cards.T
    return histories


def weigh_steps(
    rules: Rules,
    script: Script,
    worlds: Worlds,
    policies: Mapping[int, Sequence[Any]],
    smoothing: float,
    start: int,
    hurry: bool,
) -> Weighing:
    """Take in the script from `start` on. `policies` has each seat's candidates, with None for those of another kind.

    In a hurry, faint worlds are thinned out even where all could be weighed.
    """
    first = rules.compiled["first_action"][0]
    show, peek, ask = (int(first[kind]) for kind in ("show", "peek", "ask"))
    shows = {step: (asked, card) for step, _, asked, card in list_shows(script).tolist()}
    in_order = {
        seat: any(_reads_history(each) for each in policies[seat] if each is not None) for seat in worlds.knowledge
    }
    blank = np.zeros(1, OWN)
    for step, (action, seat, result) in enumerate(script.steps[start:].tolist(), start):
        if not len(worlds):
            return
        table = script.tables[step : step + 1]
        if step in shows:
            asked, card = shows[step]
            cards = worlds.branch(worlds.deals[:, seat] & asked) if card == NOBODY else np.full(len(worlds), card)
            ways = np.bitwise_count(worlds.deals[:, seat] & asked)
            if card != NOBODY:
                worlds.prior = worlds.prior / ways
                worlds.prior /= worlds.prior.max()  # or a long game would underflow
            columns = cards
            wanted = slice(show, peek)
        elif seat in worlds.knowledge:
            ways = np.full(len(worlds), _count_legal(rules.compiled, table, blank, thread_scratch()["actions"][0]))
            columns = np.zeros(len(worlds), int)
            wanted = slice(action, action + 1)

        if seat in worlds.knowledge and len(open_ones := np.flatnonzero(ways > 1)):
            # A rival decides alike wherever it knows the same, so one world stands for all of those.
            known, examples, alike = np.unique(worlds.knowledge[seat][open_ones], True, True)
            histories = histories_of(script, worlds, open_ones[examples], step) if in_order[seat] else None
            likelihoods = worlds.likelihoods[seat]
            for number, policy in enumerate(policies[seat]):
                if policy is not None:
                    given = histories if in_order[seat] and _reads_history(policy) else None
                    answer = yield Question(policy, rules, table, worlds.owns[seat][known], given, wanted)
                    ratios = answer[alike, columns[open_ones]] * ways[open_ones]
                    likelihoods[open_ones, number] *= (1 - smoothing) * ratios + smoothing
            scale = likelihoods.max() or 1
            likelihoods /= scale
            worlds.log_scales[seat] += np.log(scale)

        if step in shows:
            worlds.add_shows(cards[None])
            for knower in (seat, result):
                worlds.tell(knower, cards, seat, result, in_order.get(knower, False))
        elif peek <= action < ask:
            worlds.look_at(action - peek)
            worlds.tell(seat, worlds.rows[:, action - peek], FACE_DOWN, action - peek, in_order.get(seat, False))
        if seat in worlds.knowledge:
            worlds.thin(hurry or not worlds.exact)
