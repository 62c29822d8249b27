"""`bayesian`, `gambler` and `reader`: one way of playing by expected information, with different settings."""

from typing import Any, ClassVar

import numpy as np

from cluedo_agents.players.heuristics.builtin import BuiltIn
from cluedo_agents.players.heuristics.notes import as_notes
from cluedo_agents.players.heuristics.questions import note_marginals, score_cards, score_questions, score_rooms
from cluedo_agents.players.heuristics.reading import best_guess, lean
from cluedo_agents.players.heuristics.routine import offer_routine, suggests, thinks
from cluedo_agents.players.heuristics.style import GAMBLER, READING, SETTINGS, SOUND, STYLE, progress, racing, reads
from cluedo_agents.players.heuristics.travel import Wishes, offer_travel
from cluedo_env.agents.compiled import CompiledPolicy, clear_offers, draw, offer, offer_if_best
from cluedo_env.beliefs.infostate import InfoState, likeliest
from cluedo_env.compiler import Record, addressed, count_bits, kernel
from cluedo_env.rules.legal import place_of
from cluedo_env.rules.state import ACCUSING, ENDING, NAMING, START
from cluedo_env.variant.actions import DECLARE, SUGGEST
from cluedo_env.variant.cards import ENVELOPE, KINDS

_CAUTION = 0.4  # how much of the way to certainty the threshold moves at a table of bluffers


@kernel
def is_last_chance(infostate: InfoState) -> bool:
    """Whether the turn limit would come first if the seat did not make for an accusation now."""
    variant, table = infostate.variant, infostate.table
    turns_left = (variant.max_turns - table.turn - 1) // (table.players - count_bits(table.out))  # after this one
    if variant.accuse_anywhere:
        return bool(turns_left == 0 and (table.phase == ENDING or not variant.accuse_last))
    return bool(turns_left < variant.turns_to_accuse[place_of(table, infostate.own.seat)])


@kernel
def _accusing_threshold(infostate: InfoState, style: Record) -> float:
    """The chance on which to accuse: lower when rivals are close to it, and certainty when none is left."""
    if style.deadline and is_last_chance(infostate):
        return 0.0
    table, danger = infostate.table, 0.0
    for seat in range(table.players):
        if seat != infostate.own.seat:
            turns = infostate.variant.turns_to_accuse[place_of(table, seat)]
            danger += progress(table, style, seat) ** 2 / max(turns, 1.0)
    left = 1 - count_bits(table.out) / (table.players - 1)
    return style.threshold ** (left**style.solitude * (1 + style.alarm * danger)) if left else 1.0


@kernel
def _guess(infostate: InfoState, style: Record, notes: Record) -> tuple[int, float]:
    """The envelope that it would accuse, and the chance that it gives it. This uses up the noted marginals."""
    if not reads(style):
        triple, chance = likeliest(infostate)
        if not style.suspicion or chance == 1:
            return triple, chance
        note_marginals(infostate, notes)
        lean(infostate, style, notes)
    return best_guess(infostate, style, notes)


@kernel
def _share_of_bluffers(infostate: InfoState, notes: Record) -> float:
    """Of the rivals, beyond the doubt that there always is."""
    total = 0.0
    for seat in range(infostate.table.players):
        total += 0.0 if seat == infostate.own.seat else notes.suspicion[seat]
    return max(2 * total / (infostate.table.players - 1) - 1, 0.0)


@kernel
def _is_ready(infostate: InfoState, style: Record, notes: Record) -> tuple[bool, float]:
    """Whether to accuse, and how near the best envelope's chance is to the threshold."""
    threshold, best, least = _accusing_threshold(infostate, style) - 1e-9, 1.0, 1.0
    for kind in range(KINDS):
        top = 0.0
        for card in range(infostate.variant.cards.kind_start[kind], infostate.variant.cards.kind_start[kind + 1]):
            top = max(top, notes.marginals[ENVELOPE, card])
        best, least = best * top, min(least, top)
    # An envelope is never likelier than its least likely card, which mostly spares the exact count.
    if least < threshold - 1e-6:
        return False, min(best / threshold, 1.0)
    # The gambler looks for bluffs only when the exact count says to accuse.
    chance = 1.0 if reads(style) else likeliest(infostate)[1]
    if chance >= threshold:
        chance = _guess(infostate, style, notes)[1]
        if style.suspicion and threshold > 0 and chance < 1:
            # Bluffers learn slowly and are easily misread, so against them there is time to make surer.
            threshold += (1 - threshold) * _CAUTION * _share_of_bluffers(infostate, notes)
    return chance >= threshold, min(chance / max(threshold, 1e-9), 1.0)


@kernel
def offer_informed(infostate: InfoState, style: Record) -> None:
    variant, table, scratch = infostate.variant, infostate.table, infostate.scratch
    notes = as_notes(scratch.notes)
    score_cards(infostate, style, notes)
    if table.phase == ACCUSING:
        offer(scratch, variant.first_action.accuse + _guess(infostate, style, notes)[0], 1.0)
    elif table.phase == NAMING:
        for card in range(variant.cards.count):
            offer_if_best(scratch, variant.first_action.name + card, notes.alone[card])
    elif not suggests(infostate):
        ready, nearness = _is_ready(infostate, style, notes)
        if variant.has_board:
            score_rooms(infostate, style, notes)
        pull = max(style.rush, 1e-3) if ready else style.pull * nearness * racing(infostate)
        offer_travel(infostate, notes.room_worth, Wishes(ready, pull, style.eagerness + 1e-3, style.patience))
    elif table.phase == START and variant.accuse_first and _is_ready(infostate, style, notes)[0]:
        offer(scratch, DECLARE, 1.0)
    else:
        score_questions(infostate, style, notes)
        for question in range(variant.first_action.show - SUGGEST):
            offer_if_best(scratch, SUGGEST + question, notes.question_worth[question])


@addressed
def _play(infostate: InfoState, style: Record, rng_key: int) -> int:
    clear_offers(infostate.scratch)
    if thinks(infostate):
        offer_informed(infostate, style)
    else:
        offer_routine(infostate)
    return draw(infostate.scratch, rng_key)


class Bayesian(BuiltIn, CompiledPolicy):
    """`bayesian`: chooses rooms and questions by the information about the envelope that it expects for each turn.

    It uses exact beliefs, shows the card that gives least away, and accuses when it is certain.
    """

    name = "bayesian"

    def kernel(self) -> Any:
        return _play

    def defaults(self, players: int) -> dict[str, float]:
        return {name: default for name, (_, _, default) in SETTINGS.items()}

    def settings(self, players: int) -> np.ndarray:
        values = self.defaults(players) | self.given
        return np.array([tuple(values[name] for name in SETTINGS)], STYLE)


class Gambler(Bayesian):
    """`gambler`: the `bayesian` in a race. Give its settings in its name, as in `gambler:threshold=0.3,drag=0`.

    The defaults depend on the table size, and are in `style.py`. Those from `threshold` to `doubt` come from a
    cross-entropy search (`benchmarks/tune_gambler.py`), on deals used for nothing else. `gambler-v1` is the settings
    `suspicion=0,deadline=0`.

    Args:
        threshold: The probability at which it accuses while no rival is a danger. At 1 it never gambles.
        alarm: How far that threshold falls when rivals are far along and near the centre.
        solitude: How fast the threshold rises as rivals go out. The last player left waits for certainty.
        pace: The number of questions after which a rival is taken to be ready.
        pull: How much it prefers places near the centre before it is ready to accuse.
        rush: The same, once it is ready.
        eagerness: How much it values asking a question now.
        patience: How much it values reaching a better room later.
        drag: The value of moving a rival away from the centre.
        gift: The cost of giving a rival a free suggestion.
        secrecy: The value of naming its own cards, and of not naming likely envelope cards.
        rooms: The extra value of asking about rooms.
        doubt: The extra value of asking about any undecided card.
        suspicion: The prior probability that a rival often names its own cards. Above 0, it also doubts an envelope
            that a rival has named, unanswered, and has not accused.
        deadline: 1 to accuse at any probability when the turn limit leaves no other chance.
    """

    name = "gambler"
    limits: ClassVar = {name: (low, high) for name, (low, high, _) in SETTINGS.items() if name not in READING}
    earlier: ClassVar = {1: dict.fromkeys(SOUND, 0.0)}

    def defaults(self, players: int) -> dict[str, float]:
        return super().defaults(players) | GAMBLER[players] | SOUND


class Reader(Gambler):
    """`reader`: the `gambler`, who also chooses its questions by what the rivals have named.

    It is strong against rivals who never bluff. It takes the gambler's settings, and two more.

    Args:
        lean: How much more likely a card becomes each time that a rival names it again.
        trust: How strongly it assumes that a rival who is no bluffer does not name its own cards.
    """

    name = "reader"
    limits: ClassVar = {name: (low, high) for name, (low, high, _) in SETTINGS.items()}

    def defaults(self, players: int) -> dict[str, float]:
        return super().defaults(players) | READING
