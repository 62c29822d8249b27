"""Every deal is an episode, even one that is over before the learner's first choice."""

import gymnasium
import numpy as np
import pytest

from cluedo_env import Games, Rules

RULES = {"board": "speed-clue", "edition": "3x3x4", "players": 4}
SEEDS, EPISODES = list(range(16)), 6


def from_single():
    env, returns = gymnasium.make("Cluedo-v1", on_illegal="raise", **RULES), []
    for seed in SEEDS:
        for episode in range(EPISODES):
            info, total = env.reset(seed=None if episode else seed)[1], 0
            while "won" not in info:
                _, reward, _, _, info = env.step(info["action_mask"].argmax())
                total += reward
            returns.append(total)
    return returns


def from_vector(mode):
    envs = gymnasium.make_vec("Cluedo-v1", len(SEEDS), autoreset_mode=mode, on_illegal="raise", **RULES)
    info, returns = envs.reset(seed=SEEDS)[1], [[] for _ in SEEDS]
    while min(map(len, returns)) < EPISODES:
        _, rewards, terminated, _, info = envs.step(info["action_mask"].argmax(axis=1))
        for row in np.flatnonzero(terminated):
            returns[row].append(rewards[row])
    return [each for row in returns for each in row[:EPISODES]]


def from_games():
    games = Games(Rules(**RULES), len(SEEDS), SEEDS, actions="compact", opponents="logician", skip_forced=True)
    returns = [[] for _ in SEEDS]
    while min(map(len, returns)) < EPISODES:
        assert (games.seating()[range(len(SEEDS)), games.to_move] == None).all()  # noqa: E711 - item by item
        assert all((games.observations[row] == games.view(row).observation()).all() for row in range(len(SEEDS)))
        games.step(games.masks.argmax(axis=1))
        assert (games.ended.sum(axis=1) == games.done).all()
        for row, seat in np.argwhere(games.ended):
            returns[row].append(games.rewards[row, seat])
    return [each for row in returns for each in row[:EPISODES]]


def test_no_deal_is_skipped():
    env, over = gymnasium.make("Cluedo-v1", **RULES).unwrapped, 0
    for seed in range(40):
        mask = env.reset(seed=seed)[1]["action_mask"]
        assert env.game().deal == Games(Rules(**RULES), 1, seed).game(0).deal
        if env.game().is_over:
            assert np.flatnonzero(mask).tolist() == [0]
            _, reward, terminated, _, info = env.step(5)
            assert (reward, terminated, info["won"], info["illegal_action"]) == (0, True, False, False)
            over += 1
    assert over > 4


def test_every_environment_counts_the_same_returns():
    expected = from_single()
    assert 0 < np.mean(expected) < 1
    assert from_vector("next_step") == from_vector("same_step") == from_games() == expected


def test_a_turn_limit_before_the_first_choice_truncates():
    env = gymnasium.make("Cluedo-v1", max_turns=1)
    env.reset(seed=0, options={"seat": 2, "first": 0})
    assert env.step(0)[1:4] == pytest.approx((0, False, True))
