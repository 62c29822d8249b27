"""Play many games in every variant with bounds checks on, and check each step: python benchmarks/soak.py GAMES

The games are played by the batch, at tables drawn from `random` and all the heuristics, and then replayed
step by step against the invariants. Beliefs and observations are checked in one game of eight.
"""

import os

os.environ["NUMBA_BOUNDSCHECK"] = "1"  # Numba reads it when it is imported

import itertools
import sys

import numba
import numpy as np

from cluedo_agents.arena.tables import deal_seeds, play_tables
from cluedo_env import Rules
from cluedo_env.batch.batch import NO_SCRIPT
from cluedo_env.beliefs.scratch import thread_scratch
from cluedo_env.beliefs.sight import Sight, envelope_candidates
from cluedo_env.compiler import count_bits
from cluedo_env.encodings.layout import observation_size
from cluedo_env.encodings.observation import write_observation
from cluedo_env.rules.history import STEPS_PER_TURN, decode
from cluedo_env.rules.legal import contains, list_legal
from cluedo_env.rules.setup import begin_game
from cluedo_env.rules.state import PLAYING, SOLVED, START, TRUNCATED, UNSOLVED
from cluedo_env.rules.step import BY_CHANCE, apply_action
from cluedo_env.variant.board import BOARDS
from cluedo_env.variant.cards import ALL_CARDS, CARDS, ENVELOPE, HOLDERS, MAX_SEATS

AGENTS = ["random", "notetaker", "logician", "bayesian", "gambler", "reader"]
VARIANTS = [each for each in itertools.product(range(2, 7), BOARDS, (False, True)) if each[0] > 2 or not each[2]]
CHUNK = 2000


@numba.njit
def check_cards(state):
    table, placed = state.table, np.int64(state.table.face_up)
    for holder in range(HOLDERS):
        cards = state.deal.cards[holder]
        assert count_bits(cards) == table.size[holder] and not cards & placed, "each card lies in one place"
        assert not table.has[holder] & ~cards and not table.lacks[holder] & cards, "public evidence is true"
        for seat in range(table.players):
            assert not state.own[seat].seen[holder] & ~cards, "private evidence is true"
        placed |= cards
    assert placed == ALL_CARDS, "no card is lost"


@numba.njit
def check_beliefs(sight, deal, numbers):
    candidates = envelope_candidates(sight)
    write_observation(sight, True, numbers)
    assert candidates == sight.beliefs.candidates, "the envelope's candidates are those that a count finds"
    assert np.abs(numbers).max() <= 1, "the observation is within its bounds"
    odds = sight.beliefs.odds
    for card in range(CARDS):
        assert abs(odds[:, card].sum() + (sight.table.face_up >> card & 1) - 1) < 1e-5, "a card's odds add up"
    for holder in range(HOLDERS):
        assert abs(odds[holder].sum() - sight.table.size[holder]) < 1e-4, "a hand's odds add up"
        for card in range(CARDS):
            assert odds[holder, card] > 0 or not deal.cards[holder] >> card & 1, "the truth stays possible"


@numba.njit
def check_game(settings, scratches, scripts, finals, history, with_beliefs):
    setting, scratch, final = settings[0], scratches[0], finals[0]
    state, numbers = scratch.worlds[0], np.zeros(OBSERVATION_SIZE, np.float32)
    state.seed, state.episode, state.table.players = final.seed, 0, final.table.players
    begin_game(setting, state, scripts[0])
    table = state.table
    for seat in range(MAX_SEATS):
        scratch.minds[seat].revision = 0
    for code in history:
        action, seat, result = decode(code)
        assert table.outcome == PLAYING and seat == table.to_move, "the seat to move moves"
        assert not table.out >> table.active & 1, "a seat that is out takes no turn"
        own = state.own[seat]
        assert contains(scratch.actions, list_legal(setting, table, own, scratch.actions), action), "it is legal"
        if with_beliefs and table.phase == START:
            check_beliefs(Sight(setting, table, own, scratch.minds[seat], scratch), state.deal, numbers)
        assert apply_action(setting, state, action, BY_CHANCE) == result, "the seed gives the same game"
    check_cards(state)  # evidence is never taken back, so the end vouches for every step
    assert table.outcome == final.table.outcome != PLAYING, "the game ends"
    assert table.steps <= STEPS_PER_TURN * table.turn, "a turn is short"
    assert (table.outcome == SOLVED) == (table.winner >= 0), "only a solved game has a winner"
    assert table.outcome != SOLVED or table.accused[table.winner] == state.deal.cards[ENVELOPE], "the winner was right"
    assert (table.outcome == UNSOLVED) == (count_bits(table.out) == table.players), "unsolved means all are out"
    assert table.outcome != TRUNCATED or table.turn == setting.max_turns, "only the limit truncates"


OBSERVATION_SIZE = observation_size()


def main(games: int) -> None:
    rng, each, decisions = np.random.default_rng(0), -(-games // len(VARIANTS)), 0
    for number, variant in enumerate(VARIANTS):
        rules = Rules(*variant)
        for first in range(0, each, CHUNK):
            deals = np.arange(first, min(first + CHUNK, each))
            seatings = rng.integers(len(AGENTS), size=(len(deals), 1, rules.players))
            seatings[deals % 5 == 0] = 0  # a fifth of the tables are all random
            batch = play_tables(rules, AGENTS, seatings, deal_seeds(number, deals, "soak")).batch
            setting = rules.setting
            for row in range(len(deals)):
                check_game(
                    setting, thread_scratch(), NO_SCRIPT, batch.states[row : row + 1], batch.history(row), row % 8 == 0
                )
            decisions += int(batch.states["table"]["steps"].sum())
    print(f"{each * len(VARIANTS):,} games and {decisions:,} decisions in {len(VARIANTS)} variants broke no invariant")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
