"""How likely a rival's choices are under each style, in each world.

A rival's play depends only on what it knows: its hand, and the cards that it has seen and shown. Many worlds agree on
that, so the work is done once for each distinct *knowledge*, which splits whenever a hidden card changes hands.
"""

from typing import NamedTuple

import numpy as np

from cluedo_agents.inference.choices import (
    ANY_OTHER,
    CHANNEL_OF_TOPIC,
    CHANNELS,
    NOT_OFFERED,
    SHOW,
    Script,
    cards_named,
    context_of,
    is_show,
    is_taken,
    list_choices,
    mark_of,
)
from cluedo_agents.inference.marks import MARKS, READINESS, SHEET, mark_cards
from cluedo_agents.inference.styles import Styles
from cluedo_agents.inference.worlds import Worlds, note_peek, note_show
from cluedo_env.beliefs.scratch import thread_scratch
from cluedo_env.compiler import Record, clear, copy_record, count_bits, entry, kernel
from cluedo_env.rules.state import OWN
from cluedo_env.variant.cards import HOLDERS, MAX_CARDS

Array = np.ndarray
_LEAST = np.float32(1e-25)  # of the best likelihood. Smaller numbers would soon be denormal, and slow.
_LEAST_SMOOTHING = 1e-9


class Scores(NamedTuple):
    """The choices in a script, with what each style makes of their options."""

    choices: Array
    options: Array
    option_weights: Array
    situation_weights: Array
    sums: Array
    """Room for `weigh_choice`, by [what was taken or else all, style]."""


class Likelihoods(NamedTuple):
    """Of one rival's choices, relative to play at random."""

    by_knowledge: Array
    """By [knowledge, channel, style], scaled so that the largest are near 1."""
    knowledge: Array
    """By world, the rival's."""
    log_scale: float
    """What was divided out of the product of the channels."""


class _Knowledge(NamedTuple):
    """All but `of_world` are by knowledge."""

    of_world: Array
    example: Array  # one world that has it
    owns: Array
    sheets: Array
    likelihoods: Array
    successors: Array  # by card, while it is split


def score(script: Script, seats: int, styles: Styles) -> Scores:
    """Score the options of some seats, given as a mask."""
    choices, options, features = list_choices(script, seats)
    sums = np.empty((2, len(styles.names)), np.float32)
    return Scores(choices, options, styles.option_weights(features), styles.situation_weights, sums)


@kernel
def weigh_choice(
    scores: Scores, choice: Record, table: Record, own: Record, sheet: Record, action: int, named: int
) -> float:
    """Fill `scores.sums`. Their ratio, times the result, is the action's chance over its chance at random."""
    sums = scores.sums
    styles = sums.shape[1]
    context = context_of(choice.topic, sheet, named)
    for style in range(styles):
        sums[0, style] = 0
        sums[1, style] = 0
    ways = count_bits(own.hand & (table.question or -1)) if choice.topic == SHOW else choice.ways
    factor = float(ways)
    any_taken = False
    for index in range(choice.first, choice.end):
        option = scores.options[index]
        mark = mark_of(choice.topic, option.card, table, own, sheet)
        if mark == NOT_OFFERED:
            continue
        public = scores.option_weights[index, mark]
        private = scores.situation_weights[choice.topic, context, mark + MARKS * (option.card == READINESS)]
        for style in range(styles):
            sums[1, style] += public[style] * private[style]
        if is_taken(option, action, named, any_taken):
            any_taken = True
            factor = ways / choice.others if option.action == ANY_OTHER else factor
            for style in range(styles):
                sums[0, style] += public[style] * private[style]
    return factor


@kernel
def _split(known: _Knowledge, count: int, cards: Array) -> int:
    """Give worlds a knowledge of their own where they differ in these cards. Returns the new count."""
    for number in range(count):
        for card in range(MAX_CARDS):
            known.successors[number, card] = -1
        known.successors[number, cards[known.example[number]]] = number
    for world in range(len(cards)):
        parent = known.of_world[world]
        if known.successors[parent, cards[world]] < 0:
            known.successors[parent, cards[world]] = count
            known.example[count] = world
            copy_record(known.owns[count], known.owns[parent])
            for channel in range(known.likelihoods.shape[1]):
                for style in range(known.likelihoods.shape[2]):
                    known.likelihoods[count, channel, style] = known.likelihoods[parent, channel, style]
            count += 1
        known.of_world[world] = known.successors[parent, cards[world]]
    return count


@kernel
def _mark_sheets(cards: Record, table: Record, deals: Array, known: _Knowledge, count: int, scratch: Record) -> None:
    for number in range(count):
        # Notes may leave the hands' sizes open. In a game they are public, and this changes nothing.
        for holder in range(HOLDERS):
            table.size[holder] = count_bits(deals[known.example[number], holder])
        mark_cards(cards, table, known.owns[number], scratch, known.sheets[number])


@kernel
def _rescale(likelihoods: Array, count: int, channel: int, largest: Array) -> float:
    """Divide a channel by its largest likelihood, and return that. `largest` is room for one of each style."""
    largest[:] = 0
    for number in range(count):
        for style in range(len(largest)):
            largest[style] = max(largest[style], likelihoods[number, channel, style])
    scale = float(_LEAST)
    for each in largest:
        scale = max(scale, each)
    inverse = np.float32(1 / scale)
    for number in range(count):
        for style in range(len(largest)):
            likelihoods[number, channel, style] = max(likelihoods[number, channel, style] * inverse, _LEAST)
    return float(scale)


@entry
def _weigh_seat(
    script: Script,
    scores: Scores,
    seat: int,
    smoothing: float,
    worlds: tuple,
    known: _Knowledge,
    count: int,
    work: Array,
) -> tuple[int, float]:
    """Go through the script, and return the final number of knowledges and the log of the scale."""
    deals, rows, shows = worlds
    variant = script.variants[0]
    first = variant.first_action
    for number in range(count):
        clear(known.owns[number])
        known.owns[number].seat = seat
        known.owns[number].hand = deals[known.example[number], seat]
        known.likelihoods[number] = 1
    log_scale = 0.0
    next_choice = column = weighed = 0
    marked_at = -1  # the table's revision, if the sheets are up to date
    for index in range(len(script.steps)):
        step = script.steps[index]
        table = script.tables[index]
        shows_card = is_show(variant, step.action)
        sees_card = shows_card and (step.seat == seat or step.result == seat)
        if sees_card:
            count = _split(known, count, shows[column])
            marked_at = -1

        while next_choice < len(scores.choices) and scores.choices[next_choice].step == index:
            choice = scores.choices[next_choice]
            next_choice += 1
            if choice.seat != seat:
                continue
            if choice.topic != SHOW and marked_at != table.revision:
                _mark_sheets(variant.cards, table, deals, known, count, work[0])
                marked_at = table.revision
            channel = CHANNEL_OF_TOPIC[choice.topic]
            named = cards_named(variant, table, step.action)
            for number in range(count):
                if shows_card:
                    named = 1 << shows[column, known.example[number]]
                factor = weigh_choice(
                    scores, choice, table, known.owns[number], known.sheets[number], step.action, named
                )
                read = np.float32((1 - smoothing) * factor)
                likelihoods = known.likelihoods[number, channel]
                for style in range(len(likelihoods)):
                    likelihoods[style] *= read * scores.sums[0, style] / scores.sums[1, style] + np.float32(smoothing)
            weighed += 1
            if weighed % 6 == 0:  # often enough for the range of float32
                for each in range(len(CHANNELS)):
                    log_scale += np.log(_rescale(known.likelihoods, count, each, scores.sums[0]))

        if sees_card:
            for number in range(count):
                note_show(known.owns[number], step.seat, step.result, shows[column, known.example[number]])
        elif first.peek <= step.action < first.ask and step.seat == seat:
            position = step.action - first.peek
            count = _split(known, count, rows[position])
            for number in range(count):
                note_peek(known.owns[number], position, rows[position, known.example[number]])
            marked_at = -1
        column += shows_card
    return count, log_scale


def likelihoods_of(script: Script, scores: Scores, worlds: Worlds, seat: int, smoothing: float) -> Likelihoods:
    """Weigh one rival's choices in every world. `smoothing` is the share of them taken to be random."""
    hands, of_world = np.unique(worlds.deals[:, seat], return_inverse=True)
    most = len(worlds)
    example = np.empty(most, np.intp)
    example[of_world] = np.arange(most)
    known = _Knowledge(
        of_world=of_world,
        example=example,
        owns=np.empty(most, OWN),
        sheets=np.empty(most, SHEET),
        likelihoods=np.empty((most, len(CHANNELS), scores.sums.shape[1]), np.float32),
        successors=np.empty((most, MAX_CARDS), np.int32),
    )
    hidden = (worlds.deals, worlds.rows.T.copy(), worlds.shows())
    smoothing = max(smoothing, _LEAST_SMOOTHING)
    count, log_scale = _weigh_seat(script, scores, seat, smoothing, hidden, known, len(hands), thread_scratch())
    return Likelihoods(known.likelihoods[:count], of_world, log_scale)
