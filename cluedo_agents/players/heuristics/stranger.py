"""`stranger`: a wide family of styles, modelled on how people and bots play. A style is a function of its number.

Every fourth number (3, 7, 11, ...) is *kept out*: plain `stranger` never draws it, and nothing that we ship was trained
or tuned on it. Only those styles can work through their sheet in order, or begin to bluff late.
"""

from typing import Any, ClassVar

import numpy as np

from cluedo_agents.players.heuristics.builtin import BuiltIn
from cluedo_agents.players.heuristics.informed import is_last_chance, offer_informed
from cluedo_agents.players.heuristics.notes import NOTES, as_notes
from cluedo_agents.players.heuristics.routine import offer_routine, suggests, thinks
from cluedo_agents.players.heuristics.sheet import (
    cards_deduced,
    cards_shown,
    offer_errands,
    pursue,
    suggestion_of,
    undecided_among,
)
from cluedo_agents.players.heuristics.style import STYLE, racing
from cluedo_env import checks
from cluedo_env.agents.compiled import GAME_BITS, CompiledPolicy, clear_offers, draw, offer
from cluedo_env.beliefs.infostate import InfoState, believe, envelope_candidates, likeliest, unseen_cards
from cluedo_env.compiler import Record, addressed, as_record, clear, count_bits, kernel, lowest_bit
from cluedo_env.rules.chance import fraction, random_bits
from cluedo_env.rules.legal import place_of, showable
from cluedo_env.rules.state import ACCUSING, ENDING, NAMING, REVEALING, SHOWING, START
from cluedo_env.variant.actions import DECLARE, PASS
from cluedo_env.variant.cards import ENVELOPE, KINDS, ROOM

# How much it deduces: it crosses off what it is shown; draws every certain conclusion; also prefers the likelier
# cards; or asks for the most information, as `gambler` does.
_NOTES_ONLY, _LOGIC, _CHANCES, _INFORMATION = range(4)
# Which card it shows: any; one that the asker has seen; the first on the sheet; or the least telling.
_ANY, _SAME, _FIRST, _CAREFUL = range(4)

HABITS = np.dtype(
    [
        ("deduction", "i8"),
        ("showing", "i8"),
        ("own", "f8"),  # the chance that, of each kind, it names a card of its own
        ("elsewhere", "f8"),  # one that it knows to be a rival's
        ("copies", "f8"),  # the one that the seat before it has just named
        ("slips", "f8"),  # any card at all
        ("own_again", "f8"),  # the factor on a card's weight once it has named it, for its own cards
        ("open_again", "f8"),  # and for those that may be in the envelope
        ("fills", "f8"),  # the chance of naming its own card of a kind that it has solved
        ("focus", "f8"),  # the factor on a question for each open card beyond the first
        ("wastes", "f8"),  # and on one with no open card
        ("sits", "f8"),  # the chance that it lets a chance to accuse go by
        ("threshold", "f8"),  # the envelope's chance on which it accuses
        ("in_order", "i8"),  # it asks about the first open card on its sheet
        ("bluffs_from", "i8"),  # the number of questions that it asks straight
        ("informed", STYLE),
    ]
)
_as_habits = as_record(HABITS)
_AFTER_NOTES = NOTES.itemsize // 8  # where the habits lie in `scratch.notes`
_FOR_EACH_GAME = -1


def is_kept_out(seed: int) -> bool:
    return seed % 4 == 3


@kernel
def _uniform(style: int, habit: int, low: float, high: float) -> float:
    return low + (high - low) * fraction(random_bits(style, 1, habit))


@kernel
def _sometimes(style: int, habit: int, chance: float, low: float, high: float) -> float:
    """With some chance a number between the two, and else 0."""
    return _uniform(style, habit, low, high) if fraction(random_bits(style, 2, habit)) < chance else 0.0


@kernel
def draw_habits(style: int, habits: Record) -> None:
    clear(habits)
    level = _uniform(style, 0, 0, 1)
    habits.deduction = (level > 0.15) + (level > 0.55) + (level > 0.8)
    habits.showing = int(_uniform(style, 1, 0, 4))
    habits.own = _sometimes(style, 2, 0.7, 0.05, 0.9)
    habits.elsewhere = _sometimes(style, 3, 0.3, 0.02, 0.3)
    habits.copies = _sometimes(style, 4, 0.2, 0.1, 0.6)
    habits.slips = _sometimes(style, 5, 0.3, 0.01, 0.2)
    habits.own_again = np.exp(_uniform(style, 6, -2, 4))
    habits.open_again = np.exp(_uniform(style, 7, -4, 3))
    habits.fills = min(_uniform(style, 8, -0.4, 1.8), 1.0)
    habits.focus = 1 - min(_sometimes(style, 9, 0.3, 0.5, 1.3), 0.999)
    habits.wastes = 1e-4 + _sometimes(style, 10, 0.3, 0.1, 1)
    habits.sits = _sometimes(style, 11, 0.15, 0.2, 0.6)
    habits.threshold = 1 - _sometimes(style, 12, 0.5, 0.1, 0.7)
    if style % 4 == 3:
        habits.in_order = _uniform(style, 13, 0, 1) < 0.4
        habits.bluffs_from = int(_sometimes(style, 14, 0.4, 1, 4))
    informed = habits.informed
    informed.threshold, informed.secrecy = habits.threshold, 0.4 * habits.own
    informed.solitude, informed.pace, informed.rush, informed.eagerness, informed.patience = 0.3, 8.0, 1.0, 1.0, 1.0
    informed.doubt, informed.deadline = 0.05, 1.0
    informed.pull, informed.drag = _uniform(style, 15, 0, 0.6), _sometimes(style, 16, 0.5, 0, 0.3)


@kernel
def _like(infostate: InfoState, cards: int, chance: float, again: float, by_chances: bool) -> float:
    """Share a chance of being named among some cards. Returns it, or 0 if there are none."""
    liking, total = as_notes(infostate.scratch.notes).liking, 0.0
    for adding in (False, True):
        left = cards if chance > 0 else 0
        while left:
            card = lowest_bit(left)
            left &= left - 1
            weight = again if infostate.table.named[infostate.own.seat, card] else 1.0
            weight *= infostate.marginals[ENVELOPE, card] ** 2 + 1e-9 if by_chances else 1.0
            liking[card] += chance * weight / total if adding else 0.0
            total += 0.0 if adding else weight
    return chance if total else 0.0


@kernel
def _note_liking(infostate: InfoState, habits: Record, candidates: int, elsewhere: int, kind: int) -> None:
    """The chance that it names each card of one kind."""
    table, cards, seat = infostate.table, infostate.variant.cards, infostate.own.seat
    of_kind, liking, copied = cards.kind_mask[kind], as_notes(infostate.scratch.notes).liking, 0
    for card in range(cards.kind_start[kind], cards.kind_start[kind + 1]):
        liking[card] = 0.0
        copied |= (table.recent[(seat + table.players - 1) % table.players, card] >> 7) << card
    left, targets = 1.0, candidates & of_kind
    own_rate = habits.own if table.asked[seat] >= habits.bluffs_from else 0.0
    own_rate = max(habits.fills, 0.0) if count_bits(targets) == 1 else own_rate
    if racing(infostate):  # or its habits could hold a game up for ever
        left -= _like(infostate, of_kind, left * habits.slips, 1.0, False)
        left -= _like(infostate, copied, left * habits.copies, 1.0, False)
        left -= _like(infostate, elsewhere & of_kind, left * habits.elsewhere, 1.0, False)
        left -= _like(
            infostate, (infostate.own.hand | table.face_up) & of_kind, left * own_rate, habits.own_again, False
        )
        targets &= -targets if habits.in_order else -1
    _like(infostate, targets, max(left, 1e-9), habits.open_again, habits.deduction == _CHANCES)


@kernel
def _offer_questions(infostate: InfoState, habits: Record, candidates: int, elsewhere: int) -> None:
    variant, cards, liking = infostate.variant, infostate.variant.cards, as_notes(infostate.scratch.notes).liking
    for kind in range(KINDS):
        _note_liking(infostate, habits, candidates, elsewhere, kind)
    undecided, rooms = undecided_among(cards, candidates), range(cards.first_room, cards.count)
    if variant.has_board:
        here = cards.first_room + place_of(infostate.table, infostate.own.seat)
        rooms, liking[here] = range(here, here + 1), 1.0
    for suspect in range(cards.suspects):
        for weapon in range(cards.first_weapon, cards.first_room if liking[suspect] else 0):
            for room in rooms:
                probes = count_bits(undecided & (1 << suspect | 1 << weapon | 1 << room))
                factor = habits.wastes if probes == 0 else habits.focus ** (probes - 1)
                weight = factor * liking[suspect] * liking[weapon] * liking[room]
                offer(infostate.scratch, suggestion_of(variant, suspect, weapon, room), weight)


@kernel
def _is_ready(infostate: InfoState, habits: Record, candidates: int) -> bool:
    cards = infostate.variant.cards
    if not undecided_among(cards, candidates) or is_last_chance(infostate):
        return True
    if habits.threshold == 1:
        return False
    if habits.deduction == _NOTES_ONLY:
        envelopes = count_bits(candidates & cards.kind_mask[0]) * count_bits(candidates & cards.kind_mask[1])
        return bool(envelopes * count_bits(candidates & cards.kind_mask[ROOM]) * habits.threshold <= 1)
    believe(infostate)
    return bool(infostate.beliefs.best > habits.threshold / 2 and likeliest(infostate)[1] >= habits.threshold)


@kernel
def _offer_by_habit(infostate: InfoState, habits: Record) -> None:
    variant, table, scratch = infostate.variant, infostate.table, infostate.scratch
    deduces = habits.deduction != _NOTES_ONLY
    if habits.deduction == _CHANCES:
        believe(infostate)
    elsewhere = cards_deduced(infostate) if deduces else cards_shown(infostate)
    candidates = envelope_candidates(infostate) if deduces else unseen_cards(infostate)
    if table.phase == ACCUSING and deduces:
        return offer(scratch, variant.first_action.accuse + likeliest(infostate)[0], 1.0)
    if table.phase in (ACCUSING, NAMING):
        return pursue(infostate, candidates, elsewhere)
    may_declare = table.phase == (ENDING if variant.accuse_last else START) and variant.accuse_anywhere
    ready = (may_declare or not suggests(infostate)) and _is_ready(infostate, habits, candidates)
    if suggests(infostate):
        _offer_questions(infostate, habits, candidates, elsewhere)
    elif table.phase == ENDING:
        offer(scratch, PASS, 1.0)
    else:
        offer_errands(infostate, undecided_among(variant.cards, candidates), elsewhere, ready)
    if ready and may_declare:
        waiting = scratch.offers.total * habits.sits
        for index in range(scratch.offers.count):
            scratch.offers.list[index].weight *= habits.sits
        accusing, scratch.offers.total = scratch.offers.total - waiting, waiting
        offer(scratch, DECLARE, accusing)
    return None


@kernel
def _offer_cards(infostate: InfoState, habits: Record) -> None:
    cards = showable(infostate.table, infostate.own)
    if habits.showing == _SAME:
        cards = cards & infostate.own.shown[infostate.table.active] or cards
    elif habits.showing == _FIRST:
        cards &= -cards
    while cards:
        offer(infostate.scratch, infostate.variant.first_action.show + lowest_bit(cards), 1.0)
        cards &= cards - 1


@addressed
def _play(infostate: InfoState, settings: Record, rng_key: int) -> int:
    style = settings.style
    if style == _FOR_EACH_GAME:
        style = 4 * ((rng_key & GAME_BITS) // 3) + (rng_key & GAME_BITS) % 3
    habits = _as_habits(infostate.scratch.notes[_AFTER_NOTES:])
    draw_habits(style, habits)
    clear_offers(infostate.scratch)
    if infostate.table.phase in (SHOWING, REVEALING) and habits.showing != _CAREFUL:
        _offer_cards(infostate, habits)
    elif not thinks(infostate):
        offer_routine(infostate)
    elif habits.deduction == _INFORMATION:
        offer_informed(infostate, habits.informed)
    else:
        _offer_by_habit(infostate, habits)
    return draw(infostate.scratch, rng_key)


class Stranger(BuiltIn, CompiledPolicy):
    """`stranger`: plays one of a wide family of styles, on any variant. A style is a draw of seven habits.

    - Deduction: it notes only what it is shown, draws every certain conclusion, also prefers likelier cards, or asks
      for the most information.
    - Bluffing: it names its own cards never, or for up to 90% of its cards, and fresh ones or always the same.
    - Other cards: it may name cards known to be elsewhere, copy the player before it, or slip.
    - Persistence: it moves on from an open card, or keeps asking about it.
    - Focus: it asks about three open cards at once, or only ever one.
    - Showing: it shows a card at random, the same card again, the first on its sheet, or the least telling.
    - Accusing: it accuses at a probability from 0.3 to 1. Where accusing needs no walk, some delay when sure.

    Args:
        seed: The number of the style to play in every game. Without it, each game draws a style, but never number 3,
            7, 11 or any fourth one after. Only those kept-out styles can work through their sheet in order, or begin
            to bluff late.
    """

    name = "stranger"
    limits: ClassVar = {"seed": (0, 2**53)}

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.seed = checks.whole(self.given["seed"], "seed", 0, 2**53) if self.given else None
        self.draws_a_style = self.seed is None
        """Its probabilities are then those of the style that it has in the present game."""

    def kernel(self) -> Any:
        return _play

    def settings(self, players: int) -> np.ndarray:
        return np.array([(_FOR_EACH_GAME if self.seed is None else self.seed,)], [("style", "i8")])
