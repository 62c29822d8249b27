"""Batched agents with events and a memory, wherever they can be seated."""

import runpy

import gymnasium
import numpy as np
import pytest

from arena_agents import Diarist, Pooler, Sampler, first_legal
from cluedo_agents import evaluate
from cluedo_env import Game, Games, Rules
from support import ROOT

RULES = Rules(max_turns=10)


@pytest.fixture(autouse=True)
def _no_counts():
    Diarist.counts.clear()


@pytest.mark.parametrize("mode", ["vector_entry_point", "sync"])
def test_a_memory_follows_its_game_and_seat_in_a_vector_environment(mode):
    agent = Diarist()
    envs = gymnasium.make_vec("Cluedo-v1", 5, vectorization_mode=mode, opponents=agent, max_turns=10)
    for _ in range(2):  # the same seed deals the same games, which are new all the same
        info = envs.reset(seed=0)[1]
        for _ in range(25):
            info = envs.step(info["action_mask"].argmax(axis=1))[-1]
    assert 5 * 3 < Diarist.counts["games"] < Diarist.counts["continued"]


def test_a_memory_follows_its_game_and_seat_in_games():
    agent = Diarist()
    games = Games(RULES, 5, 0, opponents={agent: 1, None: 1})
    for _ in range(60):
        games.step(games.masks.argmax(axis=1))
    assert 5 * 3 < Diarist.counts["games"] < Diarist.counts["continued"]


def test_a_memory_follows_its_game_and_seat_in_the_arena_and_through_act():
    assert evaluate(Diarist(), Diarist(), RULES, deals=8, isolate=False)["forfeits"]["examples"] == []
    agent = Diarist()
    Diarist.counts.clear()
    for seed in range(2):
        game = Game(RULES, seed)
        agent.reset(0, np.random.default_rng(seed))
        while not game.is_over:
            game.apply(agent.act(game.view(game.to_move)))
    assert Diarist.counts["games"] == 8 < Diarist.counts["continued"]


def test_the_context_of_act_batch_agrees_with_its_views():
    class Checker(Pooler):
        padded_events, stateless, rows = True, True, 0

        def act_batch(self, views, context):
            assert context.seats.tolist() == [view.seat for view in views]
            for view, events, length, new in zip(views, context.events, context.lengths, context.new, strict=True):
                assert np.array_equal(events[:length], view.events())
                assert new == all(event.seat != view.seat for event in view.history())
            self.rows += len(views)
            return [first_legal(view) for view in views]

    agent = Checker()
    assert evaluate(agent, "logician", RULES, deals=3)["forfeits"]["examples"] == []
    assert agent.rows > 24


def test_an_array_agents_own_reset_is_called_before_each_game():
    seats = []

    class Resetter(Sampler):
        def reset(self, seat, rng):
            seats.append(seat)

    evaluate(Resetter(), "logician", RULES, deals=3, isolate=False)
    assert sorted(seats) == sorted([0, 1, 2, 3] * 3)
    seats.clear()
    gymnasium.make_vec("Cluedo-v1", 2, opponents=Resetter()).reset(seed=0)
    assert len(seats) == 6


def test_in_an_environment_the_error_of_one_game_is_raised():
    class Refuser(Pooler):
        def act_batch(self, views):
            return [LookupError("mine")] * len(views)

    env = gymnasium.make("Cluedo-v1", opponents=Refuser())
    with pytest.raises(LookupError, match="mine"):
        info = env.reset(seed=0)[1]
        for _ in range(5):
            info = env.step(info["action_mask"].argmax())[-1]


def test_the_recurrent_example_plays_without_a_forfeit(capsys):
    runpy.run_path(str(ROOT / "examples" / "recurrent_agent.py"), run_name="__main__")
    assert "of 40 games, and forfeited 0." in capsys.readouterr().out
