"""Whole games that fit what one seat knows."""

import numpy as np

from cluedo_env.beliefs.counting import sample_cards
from cluedo_env.beliefs.evidence import gather
from cluedo_env.beliefs.infostate import InfoState
from cluedo_env.compiler import Record, kernel
from cluedo_env.rules.chance import pick, random_bits
from cluedo_env.rules.history import UNSEEN_SHOW, play
from cluedo_env.rules.legal import showable
from cluedo_env.rules.setup import begin_game
from cluedo_env.variant.cards import FACE_DOWN, MAX_SEATS, NOBODY


@kernel
def sample_deal(infostate: InfoState, rng_key: int, deal: Record) -> None:
    """Draw a deal uniformly from those that fit what the seat knows, with the order of the face-down row."""
    gather(infostate.variant.cards, infostate.table, infostate.own, infostate.scratch.evidence)
    sample_cards(infostate.variant.cards, infostate.scratch, rng_key, deal)
    unseen = deal.cards[FACE_DOWN] & ~infostate.own.seen[FACE_DOWN]
    for position in range(infostate.table.size[FACE_DOWN]):
        card = infostate.own.row[position]
        if card == NOBODY:
            deal.row[position] = pick(random_bits(rng_key, 1, position), unseen)
        else:
            deal.row[position] = card
        unseen &= ~(1 << deal.row[position])


@kernel
def imagine(infostate: InfoState, history: np.ndarray, rng_key: int, world: Record, written: np.ndarray) -> None:
    """Replay the seat's history on a sampled deal, so that the rivals know what they then would.

    A card that the seat did not see shown is drawn uniformly from those that could have been.
    The dice to come depend on `rng_key` alone.
    """
    table = infostate.table
    script = infostate.scratch.script
    sample_deal(infostate, rng_key, script.deal)
    script.fixes_deal = script.fixes_first = script.fixes_characters = 1
    script.first = table.first
    for seat in range(MAX_SEATS):
        script.character[seat] = table.character[seat]
    world.seed = rng_key
    world.episode = 0
    world.table.players = table.players
    begin_game(infostate.variant, world, script)
    for step in range(table.steps):
        action = int(history[step].action)
        seat = history[step].seat
        result = history[step].result
        if action == UNSEEN_SHOW:
            card = pick(random_bits(rng_key, 2, step), showable(world.table, world.own[seat]))
            action = infostate.variant.first_action.show + card
        play(infostate.variant, world, written, action, result)
