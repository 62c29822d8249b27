"""`bayesian`, `gambler` and `reader`: one way of playing by expected information, with different settings."""

import math
from typing import Any, ClassVar

import numpy as np

from cluedo_agents.players.heuristics.builtin import BuiltIn
from cluedo_agents.players.heuristics.habits import routine
from cluedo_agents.players.heuristics.notes import as_notes
from cluedo_agents.players.heuristics.questions import score_cards, score_questions, score_rooms, take_best_question
from cluedo_agents.players.heuristics.reading import best_guess
from cluedo_agents.players.heuristics.sheet import suggests, thinks
from cluedo_agents.players.heuristics.style import READING, SETTINGS, STYLE, progress, racing, reads
from cluedo_agents.players.heuristics.travel import Wishes, travel
from cluedo_agents.players.heuristics.tuned import GAMBLER
from cluedo_env.beliefs.infostate import InfoState, likeliest
from cluedo_env.compiler import Record, addressed, count_bits, kernel
from cluedo_env.rules.legal import place_of
from cluedo_env.rules.state import ACCUSING, NAMING, START
from cluedo_env.variant.actions import DECLARE, ROLL
from cluedo_env.variant.cards import ENVELOPE, KINDS


@kernel
def _accusing_threshold(infostate: InfoState, style: Record) -> float:
    """The odds on which to accuse: lower when rivals are close to it, and certainty when none is left."""
    table, danger = infostate.table, 0.0
    for seat in range(table.players):
        if seat != infostate.own.seat:
            turns = infostate.variant.turns_to_accuse[place_of(table, seat)]
            danger += progress(table, style, seat) ** 2 / max(turns, 1.0)
    left = 1 - count_bits(table.out) / (table.players - 1)
    return style.threshold ** (left**style.solitude * (1 + style.alarm * danger)) if left else 1.0


@kernel
def _is_ready(infostate: InfoState, style: Record, notes: Record) -> tuple[bool, float]:
    """Whether to accuse, and how near the best envelope's odds are to the threshold."""
    threshold, best, least = _accusing_threshold(infostate, style) - 1e-9, 1.0, 1.0
    for kind in range(KINDS):
        top = 0.0
        for card in range(infostate.variant.cards.kind_start[kind], infostate.variant.cards.kind_start[kind + 1]):
            top = max(top, notes.odds[ENVELOPE, card])
        best, least = best * top, min(least, top)
    # An envelope is never likelier than its least likely card, which mostly spares the exact count.
    if least < threshold - 1e-6:
        return False, min(best / threshold, 1.0)
    odds = best_guess(infostate, notes)[1] if reads(style) else likeliest(infostate)[1]
    return odds >= threshold, min(odds / max(threshold, 1e-9), 1.0)


@addressed
def play(infostate: InfoState, style: Record, rng_key: int) -> int:
    variant, table, notes = infostate.variant, infostate.table, as_notes(infostate.scratch.notes)
    if not thinks(infostate):
        return ROLL if table.phase == START else routine(infostate, rng_key)
    if table.phase == ACCUSING and not reads(style):
        return variant.first_action.accuse + likeliest(infostate)[0]
    score_cards(infostate, style, notes, rng_key)
    best, most = 0, -math.inf
    if table.phase == ACCUSING:
        return variant.first_action.accuse + best_guess(infostate, notes)[0]
    if table.phase == NAMING:
        for card in range(variant.cards.count):
            if notes.alone[card] > most:
                best, most = card, notes.alone[card]
        return variant.first_action.name + best
    if suggests(infostate):
        if table.phase == START and variant.accuse_first and _is_ready(infostate, style, notes)[0]:
            return DECLARE
        score_questions(infostate, style, notes)
        return take_best_question(variant, notes)
    ready, nearness = _is_ready(infostate, style, notes)
    if variant.has_board:
        score_rooms(infostate, style, notes)
    pull = max(style.rush, 1e-3) if ready else style.pull * nearness * racing(infostate)
    return travel(infostate, notes.room_worth, Wishes(ready, pull, style.eagerness + 1e-3, style.patience))


class Bayesian(BuiltIn):
    name = "bayesian"

    def kernel(self) -> Any:
        return play

    def defaults(self, players: int) -> dict[str, float]:
        return {name: default for name, (_, _, default) in SETTINGS.items()}

    def settings(self, players: int) -> np.ndarray:
        values = self.defaults(players) | self.given
        return np.array([tuple(values[name] for name in SETTINGS)], STYLE)


class Gambler(Bayesian):
    name = "gambler"
    limits: ClassVar = {name: (low, high) for name, (low, high, _) in SETTINGS.items() if name not in READING}

    def defaults(self, players: int) -> dict[str, float]:
        return super().defaults(players) | GAMBLER[players]


class Reader(Gambler):
    name = "reader"
    limits: ClassVar = {name: (low, high) for name, (low, high, _) in SETTINGS.items()}

    def defaults(self, players: int) -> dict[str, float]:
        return super().defaults(players) | READING
