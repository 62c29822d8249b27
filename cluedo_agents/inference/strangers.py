"""Weighing worlds by rivals whom we do not know: each is one of some simple styles, or one whose choices say nothing.

A style says how a player chooses the cards of a suggestion, by what each card is to that player: its own, known to be
a rival's, or open. styles.json holds those that best explain many kinds of play; benchmarks/fit_styles.py fits them.
"""

import json
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cluedo_agents.inference.worlds import Worlds
from cluedo_env import View
from cluedo_env.compiler import Record, count_bits, entry, kernel
from cluedo_env.render.story import happenings
from cluedo_env.variant.cards import FACE_DOWN, HOLDERS, KINDS, MAX_SEATS, NOBODY, ROOM
from cluedo_env.variant.edition import Edition

Array = np.ndarray
STYLES_FILE = Path(__file__).with_name("styles.json")

HABITS = (
    "own",  # the weight of naming one of its own or the face-up cards, where an open card's is 1
    "elsewhere",  # of one that it knows to be a rival's
    "fills",  # of its own, in a kind that it has solved
    "own_again",  # the factor on a card of its own that it has named before
    "open_again",  # and on an open one
    "focus",  # the factor on a question for each open card beyond the first
    "wastes",  # and on one with none
    "room_own",  # the weights of a room on a board, which the dice half choose
    "room_elsewhere",
    "noise",  # the share of its questions that are random
)
_OWN, _ELSEWHERE, _FILLS, _OWN_AGAIN, _OPEN_AGAIN, _FOCUS, _WASTES, _ROOM_OWN, _ROOM_ELSEWHERE, _NOISE = range(10)

NOTE = np.dtype([(name, "i8") for name in ("kind", "seat", "other", "cards", "number")])
_ASKS, _ASKS_HERE, _LACKS, _SHOWS, _DECLINES, _ACCUSES = range(6)
_MOST_QUESTIONS = 16  # of each rival. More would overflow, and by then the hard evidence says nearly all.
_SITS = 0.08  # the chance that it knows the envelope and lets a chance to accuse go by
_ACCUSES_BLINDLY = 0.02  # with a card that it knows not to be in the envelope


class Suggestion(NamedTuple):
    """Cards are numbers into the edition's."""

    asker: int
    cards: Sequence[int]
    shown: Mapping[int, int | None]
    """By the seat that showed, the card if we saw it."""
    passed: Collection[int] = ()
    """The seats that could not answer."""
    declined: bool = False
    """The asker has since let a chance to accuse go by."""
    accused: Sequence[int] = ()
    """The cards that it accused before it asked again."""


class Styles(NamedTuple):
    names: list[str]
    prior: Array
    habits: Array  # by [habit, style]
    deducers: int  # the first so many draw conclusions from others' questions; the rest only note what they are shown


@cache
def built_in_styles() -> Styles:
    styles = json.loads(STYLES_FILE.read_text())["styles"]
    bluffs = [each["own"] / (1 + each["own"]) for each in styles]
    ways = ["deduces" if each["deduces"] else "takes notes" for each in styles]
    names = [f"style {number}: {way}, bluffs {bluffs[number]:.0%}" for number, way in enumerate(ways)]
    prior, habits = (np.array([[each[key] for each in styles] for key in keys]) for keys in (["prior"], HABITS))
    return Styles(names, prior[0], habits, sum(each["deduces"] for each in styles))


def suggestions_in(view: View) -> tuple[list[Suggestion], list[int]]:
    """The suggestions so far, and for each card shown in answer its number among all the shows."""
    found: list[Suggestion] = []
    columns, answering, shows, latest = [], list[int](), 0, dict[int, int]()
    accuses_first = view.rules.boardless == "none"  # so a suggestion is made in place of an accusation
    for event in happenings(view):
        if event.kind in ("pass", "suggest" * accuses_first) and event.seat in latest:
            found[latest[event.seat]] = found[latest[event.seat]]._replace(declined=True)
        if event.kind == "suggest":
            latest[event.seat], answering = len(found), list(event.answered)
            found.append(Suggestion(event.seat, event.cards, {}, event.passed))
        elif event.kind == "show":
            if found and event.other == found[-1].asker and answering[:1] == [event.seat]:
                found[-1].shown[answering.pop(0)] = event.cards[0] if event.cards else None  # type: ignore[index]
                columns.append(shows)
            shows += 1
        elif event.kind == "accuse" and event.seat in latest:
            found[latest[event.seat]] = found[latest[event.seat]]._replace(accused=event.cards)
    return found, columns


def notes_of(suggestions: Sequence[Suggestion], columns: Sequence[int], on_board: bool) -> Array:
    """What everybody saw, in order. `columns` says where in the worlds' `shows` each shown card is."""
    notes, column = [], iter(columns)
    for asker, cards, shown, passed, declined, accused in suggestions:
        mask = sum(1 << card for card in cards)
        notes.append((_ASKS_HERE if on_board else _ASKS, asker, NOBODY, mask, 0))
        notes += [(_LACKS, seat, NOBODY, mask, 0) for seat in passed]
        notes += [(_SHOWS, seat, asker, mask, next(column)) for seat in shown]
        notes += [(_DECLINES, asker, NOBODY, 0, 0)] * declined
        notes += [(_ACCUSES, asker, NOBODY, sum(1 << card for card in accused), 0)] * bool(accused)
    return np.array(notes, NOTE)


@kernel
def _deduce(cards: Record, notes: Array, upto: int, seat: int, has: Array, lacks: Array, unanswered: int) -> int:
    """The candidates for the envelope after simple conclusions, which are added to `has`.

    `unanswered` are the cards that the seat knows to be in no rival's hand.
    """
    placed = 0
    for holder in range(HOLDERS):
        placed |= has[holder]
    for index in range(upto):
        note = notes[index]
        if note.kind == _SHOWS and not note.cards & has[note.seat]:
            possible = note.cards & ~(placed | lacks[note.seat])
            if count_bits(possible) == 1:
                has[note.seat] |= possible
                placed |= possible
    candidates = cards.all & ~placed
    for kind in range(KINDS):
        if unanswered & candidates & cards.kind_mask[kind]:
            candidates &= unanswered | ~cards.kind_mask[kind]
    return int(candidates)


@kernel
def _weigh_question(
    cards: Record,
    note: Record,
    own: int,
    candidates: int,
    named: int,
    habits: Array,
    first: int,
    last: int,
    work: Array,
) -> None:
    """Into `work[0]`, by style, the chance of a question over its chance at random."""
    probes, ratio, none, one, two, three = 0, work[0], work[1], work[2], work[3], work[4]
    for style in range(first, last):
        ratio[style], none[style], one[style], two[style], three[style] = cards.triples, 1.0, 0.0, 0.0, 0.0
    for kind in range(KINDS):
        of_kind, is_here = cards.kind_mask[kind], kind == ROOM and note.kind == _ASKS_HERE
        card, mine, opens = note.cards & of_kind, own & of_kind, candidates & of_kind
        others, is_solved = of_kind & ~(mine | opens), count_bits(opens) == 1
        probes += (card & opens != 0) and not is_solved
        group = mine if card & mine else opens if card & opens else others
        before = 0.0 if group == others else 1.0 * count_bits(group & named)
        fresh, is_again = count_bits(group) - before, group != others and card & named != 0
        again = habits[_OWN_AGAIN if group == mine else _OPEN_AGAIN]
        own_weights = habits[_ROOM_OWN if is_here else _FILLS if is_solved else _OWN]
        other_weights = habits[_ROOM_ELSEWHERE if is_here else _ELSEWHERE]
        # On a board each room has its weight. Elsewhere a player first chooses what sort of card to name.
        mine_scale = 1.0 * (count_bits(mine) if is_here else mine != 0)
        other_scale = 1.0 * (count_bits(others) if is_here else others != 0)
        open_scale = 1.0 * (count_bits(opens) if is_here else 1)
        by_mine, by_other, by_open = (
            mine_scale * (group == mine),
            other_scale * (group == others),
            open_scale * (group == opens),
        )
        probing, filling = (0.0, open_scale) if is_solved else (open_scale, 0.0)
        for style in range(first, last):
            weight = by_mine * own_weights[style] + by_other * other_weights[style] + by_open
            ratio[style] *= weight * (again[style] if is_again else 1.0) / (fresh + before * again[style])
            # The weights of all questions, by how many open cards they have.
            filler = filling + mine_scale * own_weights[style] + other_scale * other_weights[style]
            three[style] = two[style] * probing
            two[style] = two[style] * filler + one[style] * probing
            one[style] = one[style] * filler + none[style] * probing
            none[style] *= filler
    wastes, focus, noise = habits[_WASTES], habits[_FOCUS], habits[_NOISE]
    for style in range(first, last):
        total = none[style] * wastes[style] + one[style] + focus[style] * (two[style] + focus[style] * three[style])
        factor = wastes[style] if probes == 0 else 1.0 if probes == 1 else focus[style]
        factor *= focus[style] if probes == 3 else 1.0
        ratio[style] = (1 - noise[style]) * ratio[style] * factor / total + noise[style]


@entry
def _weigh(
    card_sets: Array,
    notes: Array,
    habits: Array,
    deducers: int,
    smoothing: float,
    seat: int,
    players: int,
    deals: Array,
    shows: Array,
    masks: Array,
    work: Array,
    likelihoods: Array,
) -> None:
    cards, has, lacks, styles = card_sets[0], masks[0], masks[1], habits.shape[1]
    for world in range(len(deals)):
        deal, likelihood = deals[world], likelihoods[world]
        own, named, shown, asked = int(cards.all), 0, 0, 0
        for holder in range(HOLDERS):
            own &= -1 if holder == seat else ~deal[holder]  # which leaves the face-up cards too
            has[holder] = lacks[holder] = 0
        has[seat] = own
        for index in range(len(notes)):
            note = notes[index]
            if note.kind == _LACKS:
                lacks[note.seat] |= note.cards
            elif note.kind == _SHOWS:
                card = 1 << shows[world, note.number] if note.other == seat else 0
                has[note.seat], shown = has[note.seat] | card, shown | card
            elif note.seat == seat and asked < _MOST_QUESTIONS:
                unanswered = 0 if deal[FACE_DOWN] else int(cards.all)
                for other in range(players):
                    unanswered &= -1 if other == seat else lacks[other]
                deduced = _deduce(cards, notes, index, seat, has, lacks, unanswered)
                for deduces in range(2):
                    first, last = (0, deducers) if deduces else (deducers, styles)
                    candidates = deduced if deduces else cards.all & ~(own | shown)
                    if note.kind <= _ASKS_HERE:
                        _weigh_question(cards, note, own, candidates, named, habits, first, last, work)
                        for style in range(first, last):
                            likelihood[style] *= (1 - smoothing) * work[0, style] + smoothing
                    elif note.kind == _DECLINES and count_bits(candidates) == KINDS:
                        for style in range(first, last):
                            likelihood[style] *= (1 - smoothing) * _SITS + smoothing
                    elif note.kind == _ACCUSES and note.cards & ~candidates:
                        for style in range(first, last):
                            likelihood[style] *= _ACCUSES_BLINDLY
                if note.kind <= _ASKS_HERE:
                    named, asked = named | note.cards, asked + 1


def style_likelihoods(
    edition: Edition, notes: Array, worlds: Worlds, seat: int, players: int, smoothing: float, styles: Styles
) -> Array:
    """By [world, style], how much likelier the seat's suggestions are than those of a player at random."""
    likelihoods = np.ones((len(worlds), len(styles.prior)))
    masks, work = np.zeros((2, max(HOLDERS, MAX_SEATS)), np.int64), np.zeros((5, len(styles.prior)))
    style_table = styles.habits, styles.deducers, float(smoothing)
    _weigh(edition.array, notes, *style_table, seat, players, worlds.deals, worlds.shows, masks, work, likelihoods)
    return likelihoods
