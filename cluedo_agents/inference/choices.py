"""A decision as a style sees it: one or more *choices*, each among a few *options*.

A suggestion is a choice of a room, then of a suspect, then of a weapon. A move is a choice of a goal, and a show one
of a card. An option's score depends on its public features, on its mark, and on the choice's private *context*.
"""

from typing import NamedTuple

import numpy as np

from cluedo_agents.inference.features import (
    FEATURE_COUNT,
    FEATURES,
    describe_card,
    describe_pawn,
    describe_table,
    describe_way,
)
from cluedo_agents.inference.marks import LEVELS, READINESS, mark_for_showing, use_of
from cluedo_env.beliefs.scratch import thread_scratch
from cluedo_env.compiler import Record, copy_record, entry, kernel, lowest_bit
from cluedo_env.encodings.choices import goal_count
from cluedo_env.rules.history import UNSEEN_SHOW
from cluedo_env.rules.legal import draws_at, list_legal, place_of, showable
from cluedo_env.rules.state import ACCUSING, ENDING, GOING_ANYWHERE, MOVING, OWN, REVEALING, SHOWING, START
from cluedo_env.rules.step import suggested_triple
from cluedo_env.variant.actions import DECLARE, ROLL, STAY, SUGGEST
from cluedo_env.variant.cards import KINDS, MAX_CARDS, ROOM, SUSPECT, WEAPON, split_triple

Array = np.ndarray

# What a choice is about. The first three are the kinds of card in a suggestion.
TRAVEL, ACCUSATION, SHOW = range(KINDS, KINDS + 3)
TOPICS = SHOW + 1
CONTEXTS = LEVELS**3

# A player may ask like one style, move like another and show cards like a third, so these are weighed apart.
CHANNELS = ("questions", "moves", "shows")
CHANNEL_OF_TOPIC = (0, 0, 0, 1, 1, 2)

BY_CARD = -2
"""In place of an option's action: it is taken if the action names its card."""
ANY_OTHER = -3
"""In place of an option's action: it is taken if no other is. It comes last."""
NOT_OFFERED = -1
"""In place of the mark of a card that the player cannot show."""

OPTION = np.dtype([("card", "i2"), ("action", "i2")])
"""`card` is READINESS for an option that is no card."""

CHOICE = np.dtype(
    [
        ("step", "i4"),
        ("seat", "i4"),
        ("topic", "i4"),
        ("first", "i4"),  # its options are those from `first` up to `end`
        ("end", "i4"),
        ("ways", "i4"),  # in how many ways a player at random could make it
        ("others", "i4"),  # how many of those ANY_OTHER stands for
    ]
)

_MOST_CHOICES, _MOST_OPTIONS = KINDS + 1, MAX_CARDS + 2  # of one decision


class Script(NamedTuple):
    """A game as everybody saw it."""

    variants: Array
    """An array of one VARIANT."""
    tables: Array
    """The public TABLE before each step."""
    steps: Array
    """The STEPs."""
    on_board: bool
    """Whether a suggestion's room is where the pawn stands, and so no free choice."""
    has_moves: bool = True
    """False for the notes of a real table, which hold only suggestions and their answers."""


class Choices(NamedTuple):
    """The choices of some seats in one script."""

    choices: Array
    options: Array
    features: Array
    """By [option, feature]."""


class _Lists(NamedTuple):
    """Where `_list_choices` writes. The last of `features` holds what a decision's options share."""

    choices: Array
    options: Array
    features: Array
    counts: Array  # of the choices and of the options so far


@kernel
def _begin_choice(lists: _Lists, topic: int, ways: int) -> None:
    choice = lists.choices[lists.counts[0]]
    choice.topic = topic
    choice.first = choice.end = lists.counts[1]
    choice.ways = ways
    choice.others = 1
    lists.counts[0] += 1


@kernel
def _add_option(lists: _Lists, card: int, action: int) -> int:
    """Add an option to the latest choice, and return its number."""
    number = lists.counts[1]
    lists.options[number].card = card
    lists.options[number].action = action
    copy_record(lists.features[number], lists.features[-1])
    lists.counts[1] += 1
    lists.choices[lists.counts[0] - 1].end = number + 1
    return int(number)


@kernel
def _add_cards(lists: _Lists, variant: Record, table: Record, topic: int, cards: int, ways: int) -> None:
    _begin_choice(lists, topic, ways)
    while cards:
        card = lowest_bit(cards)
        cards &= cards - 1
        features = lists.features[_add_option(lists, card, BY_CARD)]
        features.ask = topic < KINDS
        features.accuse = topic == ACCUSATION
        features.show = topic == SHOW
        describe_card(variant.cards, table, card, features)
        if topic == SUSPECT and features.places_known:
            describe_pawn(variant, table, card, features)


@kernel
def _add_goal(lists: _Lists, variant: Record, table: Record, stop: int, goal: int, action: int) -> None:
    is_room = goal < variant.centre
    card = variant.cards.first_room + goal if is_room else READINESS
    features = lists.features[_add_option(lists, card, action)]
    features.centre = not is_room
    describe_way(variant, stop, goal, features)
    if is_room:
        describe_card(variant.cards, table, card, features)
    if action == ROLL:
        features.roll = 1
        features.reached = variant.reach_odds[stop, goal]
    elif action == STAY:
        features.stay = 1
    else:
        features.go = 1
        features.bonus = draws_at(variant, table, stop)


@kernel
def _is_listed(lists: _Lists, action: int) -> bool:
    found = False
    for number in range(lists.choices[lists.counts[0] - 1].first, lists.counts[1]):
        found |= lists.options[number].action == action
    return found


@kernel
def _add_travel(lists: _Lists, variant: Record, table: Record, legal: Array, count: int) -> None:
    """Where to go, or whether to accuse. To roll is to head for one of the goals, so it is an option for each."""
    here = place_of(table, table.to_move)
    first_move = variant.first_action.move
    _begin_choice(lists, TRAVEL, count)
    choice = lists.choices[lists.counts[0] - 1]
    for goal in range(goal_count(variant)):
        if goal != here and table.phase == MOVING:
            stop = variant.toward[here, table.roll, goal]
            _add_goal(lists, variant, table, stop, goal, first_move + stop)
        elif goal != here and legal[0] == ROLL:
            _add_goal(lists, variant, table, here, goal, ROLL)
    others = 0
    for index in range(count):
        action = int(legal[index])
        stop = here if action == STAY else action - first_move
        has_room = choice.end - choice.first < _MOST_OPTIONS - 1
        if _is_listed(lists, action):
            continue
        if action == DECLARE:
            features = lists.features[_add_option(lists, READINESS, action)]
            features.centre = features.reached = 1
        elif 0 <= stop <= variant.centre and has_room:
            _add_goal(lists, variant, table, stop, stop, action)
        elif stop > variant.centre and draws_at(variant, table, stop) and has_room:
            features = lists.features[_add_option(lists, READINESS, action)]
            features.bonus = 1
            features.stop_to_centre = min(variant.turns_to_accuse[stop], 3.0) * 2 / 3
        else:
            others += 1
    if others:
        choice.others = others
        lists.features[_add_option(lists, READINESS, ANY_OTHER)].other = 1


@kernel
def _add_decision(lists: _Lists, script: Script, step: int, own: Record, legal: Array) -> None:
    """`own` is a blank record, since only public knowledge may be used."""
    variant = script.variants[0]
    cards = variant.cards
    table = script.tables[step]
    describe_table(variant, table, script.on_board, script.on_board and script.has_moves, lists.features[-1])
    own.seat = table.to_move
    own.hand = cards.all
    if table.phase == SHOWING or table.phase == REVEALING:
        _add_cards(lists, variant, table, SHOW, showable(table, own), 0)
        return
    if script.has_moves and table.phase in (START, MOVING, ENDING, GOING_ANYWHERE):
        count = list_legal(variant, table, own, legal)
        only_suggests = table.phase == START and not (variant.has_board or variant.accuse_first)
        if count > 1 and not only_suggests:
            _add_travel(lists, variant, table, legal, count)
    suggests = SUGGEST <= script.steps[step].action < variant.first_action.show
    for kind in (ROOM, SUSPECT, WEAPON):
        size = cards.kind_start[kind + 1] - cards.kind_start[kind]
        if table.phase == ACCUSING and script.has_moves and size > 1:
            _add_cards(lists, variant, table, ACCUSATION, cards.kind_mask[kind], size)
        elif suggests and size > 1 and not (kind == ROOM and script.on_board):
            _add_cards(lists, variant, table, kind, cards.kind_mask[kind], size)


@entry
def _list_choices(script: Script, seats: int, lists: _Lists, blank: Array, legal: Array) -> None:
    for step in range(len(script.steps)):
        seat = script.steps[step].seat
        if seats >> seat & 1:
            first = lists.counts[0]
            _add_decision(lists, script, step, blank[0], legal)
            for number in range(first, lists.counts[0]):
                lists.choices[number].step = step
                lists.choices[number].seat = seat


def list_choices(script: Script, seats: int) -> Choices:
    """List the choices that some seats, given as a mask, made in a script."""
    room = len(script.steps) * _MOST_OPTIONS + 1
    lists = _Lists(
        choices=np.empty(len(script.steps) * _MOST_CHOICES, CHOICE),
        options=np.empty(room, OPTION),
        features=np.empty(room, FEATURES),
        counts=np.zeros(2, np.int64),
    )
    _list_choices(script, seats, lists, np.zeros(1, OWN), thread_scratch()["actions"][0])
    choices, options = lists.counts
    features = lists.features[:options].view(np.float32).reshape(options, FEATURE_COUNT)
    return Choices(lists.choices[:choices], lists.options[:options], features)


@kernel
def is_show(variant: Record, action: int) -> bool:
    return bool(action == UNSEEN_SHOW or variant.first_action.show <= action < variant.first_action.peek)


@kernel
def cards_named(variant: Record, table: Record, action: int) -> int:
    """The mask of the cards that a suggestion, a show or an accusation names. Other actions name none."""
    first = variant.first_action
    if SUGGEST <= action < first.show:
        return int(variant.cards.triple_cards[suggested_triple(variant, action, place_of(table, table.to_move))])
    if first.show <= action < first.peek:
        return 1 << action - first.show
    if first.accuse <= action < first.move:
        return int(variant.cards.triple_cards[action - first.accuse])
    return 0


@kernel
def context_of(topic: int, sheet: Record, named: int) -> int:
    """Three LEVELS as one number: what the cards already chosen do, and how far the kinds are solved."""
    if topic == SHOW:
        return 0
    first = int(sheet.level[SUSPECT])
    second = int(sheet.level[WEAPON])
    third = int(sheet.level[ROOM])
    if topic in (SUSPECT, WEAPON):
        suspect, _, room = split_triple(named)
        third = use_of(sheet.mark[room])
        if topic == WEAPON:
            first = use_of(sheet.mark[suspect])
    return (first * LEVELS + second) * LEVELS + third


@kernel
def mark_of(topic: int, card: int, table: Record, own: Record, sheet: Record) -> int:
    if topic != SHOW:
        return int(sheet.mark[card])
    return mark_for_showing(own, table.active, card) if own.hand >> card & 1 else NOT_OFFERED


@kernel
def is_taken(option: Record, action: int, named: int, any_so_far: bool) -> bool:
    """Whether an action, which names the cards `named`, is this option."""
    if option.action == BY_CARD:
        return named >> option.card & 1 == 1
    return not any_so_far if option.action == ANY_OTHER else bool(option.action == action)
