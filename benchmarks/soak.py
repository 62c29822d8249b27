"""Play many games in many variants with bounds checks on, and check each step: python benchmarks/soak.py GAMES

Half of the games are of the built-in boards, and half of editions and house rules drawn at random. They are played by
the batch, at tables drawn from `random` and all the heuristics, and then replayed step by step against the
invariants. Beliefs and observations are checked in one game of eight.
"""

import os

os.environ["NUMBA_BOUNDSCHECK"] = "1"  # Numba reads it when it is imported

import itertools
import sys
from pathlib import Path

import numba
import numpy as np

from cluedo_env import Rules
from cluedo_env.batch.batch import NO_SCRIPT, Batch
from cluedo_env.beliefs.infostate import envelope_candidates, forget_world_beliefs, infostate_in_world
from cluedo_env.beliefs.scratch import thread_scratch
from cluedo_env.compiler import count_bits
from cluedo_env.encodings.encoding import Encoding
from cluedo_env.encodings.observation import write_observation
from cluedo_env.rules.legal import contains, list_legal
from cluedo_env.rules.setup import begin_game
from cluedo_env.rules.state import LAST_PLAYER, PLAYING, SOLVED, START, TRUNCATED, UNSOLVED
from cluedo_env.rules.step import BY_CHANCE, apply_action
from cluedo_env.variant.board import BOARDS
from cluedo_env.variant.cards import ENVELOPE, HOLDERS

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from random_variants import random_rules

AGENTS = ["random", "notetaker", "logician", "bayesian", "gambler", "reader", "stranger"]
BUILT_IN = [each for each in itertools.product(range(2, 7), BOARDS, (False, True)) if each[0] > 2 or not each[2]]
GAMES_A_RANDOM_VARIANT = 100
CHUNK = 2000


@numba.njit
def check_cards(variant, state):
    table, placed = state.table, np.int64(state.table.face_up)
    for holder in range(HOLDERS):
        cards = state.deal.cards[holder]
        assert count_bits(cards) == table.size[holder] and not cards & placed, "each card lies in one place"
        assert not table.has[holder] & ~cards and not table.lacks[holder] & cards, "public evidence is true"
        for seat in range(table.players):
            assert not state.own[seat].seen[holder] & ~cards, "private evidence is true"
        placed |= cards
    assert placed == variant.cards.all, "no card is lost"


@numba.njit
def check_beliefs(infostate, deal, history, layout, numbers):
    candidates, cards, odds = envelope_candidates(infostate), infostate.variant.cards.count, infostate.marginals
    write_observation(infostate, history, layout, numbers)
    assert candidates == infostate.beliefs.candidates, "the envelope's candidates are those that a count finds"
    assert np.abs(numbers).max() <= 1, "the observation is within its bounds"
    for card in range(cards):
        assert abs(odds[:, card].sum() + (infostate.table.face_up >> card & 1) - 1) < 1e-5, "a card's odds add up"
    for holder in range(HOLDERS):
        assert abs(odds[holder, :cards].sum() - infostate.table.size[holder]) < 1e-4, "a hand's odds add up"
        for card in range(cards):
            assert odds[holder, card] > 0 or not deal.cards[holder] >> card & 1, "the truth stays possible"


@numba.njit
def check_ending(variant, state):
    table, still_in = state.table, state.table.players - count_bits(state.table.out)
    assert (table.outcome in (SOLVED, LAST_PLAYER)) == (table.winner >= 0), "only these endings have a winner"
    assert table.winner < 0 or not table.out >> table.winner & 1, "the winner is not out"
    assert table.outcome != SOLVED or table.accused[table.winner] == state.deal.cards[ENVELOPE], "the winner was right"
    assert (table.outcome == UNSOLVED) == (still_in == 0), "unsolved means all are out"
    assert (table.outcome == LAST_PLAYER) == (variant.last_player_wins != 0 and still_in < 2), "the last one left wins"
    assert table.outcome != TRUNCATED or table.turn == variant.max_turns, "only the limit truncates"


@numba.njit
def check_game(variants, scratches, scripts, finals, history, layouts, numbers, with_beliefs):
    variant, scratch, final = variants[0], scratches[0], finals[0]
    state = scratch.worlds[0]
    state.seed, state.episode, state.table.players = final.seed, 0, final.table.players
    begin_game(variant, state, scripts[0])
    table = state.table
    forget_world_beliefs(scratch)
    for step in history:
        assert table.outcome == PLAYING and step.seat == table.to_move, "the seat to move moves"
        assert not table.out >> table.active & 1, "a seat that is out takes no turn"
        legal = list_legal(variant, table, state.own[step.seat], scratch.actions)
        assert contains(scratch.actions, legal, step.action), "it is legal"
        if with_beliefs and table.phase == START:
            check_beliefs(
                infostate_in_world(variant, state, step.seat, scratch), state.deal, history, layouts[0], numbers
            )
        assert apply_action(variant, state, step.action, BY_CHANCE) == step.result, "the seed gives the same game"
    check_cards(variant, state)  # evidence is never taken back, so the end vouches for every step
    assert table.outcome == final.table.outcome != PLAYING, "the game ends"
    check_ending(variant, state)


def soak(rules: Rules, games: int, rng: np.random.Generator) -> int:
    """Returns the number of decisions."""
    batch, encoding = Batch(rules, [rules.players] * games), Encoding(events=8)
    seatings = rng.integers(len(AGENTS), size=(games, rules.players))
    seatings[::5] = 0  # a fifth of the tables are all random
    batch.seatings["slot"][:, : rules.players] = np.array([batch.slot_for(name) for name in AGENTS])[seatings]
    batch.seed(rng.integers(1 << 62, size=games))
    batch.begin(batch.rows)
    batch.play_on(batch.rows)
    observed = encoding.layout_array(rules), np.zeros(encoding.observation_size(rules), np.float32)
    for row in range(games):
        game = batch.states[row : row + 1], batch.history(row)
        check_game(rules.compiled, thread_scratch(), NO_SCRIPT, *game, *observed, row % 8 == 0)
    tables = batch.states["table"]
    assert (tables["steps"] <= rules.longest_turn * tables["turn"]).all(), "a turn is short"
    return int(tables["steps"].sum())


def main(games: int) -> None:
    rng, each = np.random.default_rng(0), -(-games // (2 * len(BUILT_IN)))
    work = [(Rules(*variant), min(CHUNK, each - done)) for variant in BUILT_IN for done in range(0, each, CHUNK)]
    work += [(random_rules(seed), GAMES_A_RANDOM_VARIANT) for seed in range(-(-games // (2 * GAMES_A_RANDOM_VARIANT)))]
    decisions = sum(soak(rules, count, rng) for rules, count in work)
    played, variants = sum(count for _, count in work), len({rules for rules, _ in work})
    print(f"{played:,} games and {decisions:,} decisions in {variants:,} variants broke no invariant")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
