"""Work is cut by time. These tests make the times up, and play nothing."""

import numpy as np
import pytest

from arena_agents import BatchPooler, Pooler
from cluedo_agents.arena.entrants import enter
from cluedo_agents.arena.plan import Plan
from cluedo_agents.arena.schedule import Pace, Schedule
from cluedo_env import Rules


def planned(names, deals, tables="both"):
    entrants = [enter(name, Rules(), False) for name in names]
    return Plan.of(names, entrants, Rules(), deals, tables=tables), entrants


def settled(agent, seconds):
    pace = Pace([enter(agent, Rules(), False), enter("logician", Rules())])
    sizes = []
    for _ in range(12):
        sizes.append(pace.games)
        pace.note(pace.games, seconds(pace.games), 100)
    return sizes[0], sizes[-1]


def test_a_chunk_takes_about_a_second():
    assert settled(Pooler(), lambda games: 0.02 * games) == (1, pytest.approx(50, abs=1))
    assert settled("search", lambda games: 3 * games) == (1, 1)
    assert settled("gambler", lambda games: 1e-4 * games) == (512, 2048)


def test_batches_grow_where_that_costs_no_time():
    assert settled(BatchPooler(), lambda games: 5 + 0.001 * games) == (1, 2048)
    assert settled(BatchPooler(), lambda games: 2 * games) == (1, 3)
    concurrent = BatchPooler()
    concurrent.concurrency = 8
    assert settled(concurrent, lambda games: 60 * games) == (32, 32)


@pytest.mark.parametrize("seed", range(8))
def test_every_game_is_handed_out_once_whatever_was_lost(seed):
    rng = np.random.default_rng(seed)
    names = ["logician", "search", "arena_agents:BatchPooler" if seed % 2 else "random"]
    plan, entrants = planned(names, int(rng.integers(1, 40)), ("both", "mixed", "rest")[seed % 3])
    times = np.zeros((plan.table_count, plan.deals), int)
    for kept in (0.3, 0.6, 1):
        schedule = Schedule(plan, entrants, times > 0)
        while schedule.games_left:
            block = schedule.take(int(rng.integers(1, 4)))
            schedule.note(block, block.games / rng.integers(1, 90), 100)
            times[np.ix_(block.tables, block.deals)] += rng.random() < kept
    assert (times == 1).all()


def test_a_users_agent_plays_one_table_on_many_deals():
    plan, entrants = planned(["arena_agents:BatchPooler", "logician"], 500)
    schedule = Schedule(plan, entrants, np.zeros((plan.table_count, 500), bool))
    for _ in range(4):
        schedule.note(block := schedule.take(), 0.01, 100)
    assert (len(block.tables), len(block.deals)) == (1, 64)


def test_a_large_tournament_begins_with_a_small_chunk():
    plan, entrants = planned(["random"] * 16, 10_000)
    schedule = Schedule(plan, entrants, np.tile(np.arange(10_000) < 999, (1024, 1)))
    assert schedule.games_left == 1024 * (10_000 - 999)
    block = schedule.take(2)
    assert (block.games, block.deals) == (512, range(999, 1000))
