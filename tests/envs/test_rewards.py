"""`reward=` where seats take turns: in `Games` and in `aec_env`."""

import numpy as np
import pytest

from cluedo_env import CluedoError, Games, Rules, aec_env


def random_actions(masks, rng):
    return (masks * (1 + rng.random(masks.shape))).argmax(axis=-1)


def mixed(step):
    """It uses every field that can differ."""
    change = (step.next_observation - 0.5 * step.observation).mean(axis=1) + step.entropy - 0.3 * step.next_entropy
    flags = step.won - 0.5 * step.eliminated + 0.25 * step.terminated + 0.125 * step.truncated
    return change + flags + step.action / 100 + step.turn / 50


@pytest.mark.parametrize("opponents", [None, "gambler"])
def test_the_usual_reward_as_a_function_changes_nothing(opponents):
    keywords = {"actions": "compact", "opponents": opponents, "players": [2, 4], "shaping": True}
    plain, own = Games(None, 8, 0, **keywords), Games(None, 8, 0, reward=lambda step: step.won, **keywords)
    rng, wins = np.random.default_rng(0), 0
    for _ in range(150):
        actions = random_actions(plain.masks, rng)
        assert (plain.step(actions) == own.step(actions)).all()
        wins += (plain.winners >= 0).sum()
    assert wins


def test_each_decision_is_paid_once_with_what_its_own_seat_saw():
    steps = []
    games = Games(Rules(3), 1, 0, actions="compact", reward=lambda step: steps.append(step) or step.action + 1)
    rng, decided, paid, endings = np.random.default_rng(0), {}, 0, 0
    for _ in range(300):
        seat, action, steps[:] = games.to_move[0], random_actions(games.masks, rng), []
        if not games.out[0]:
            assert seat not in decided
            decided[seat] = games.observations[0], action[0]
        for seat in np.flatnonzero(games.step(action)[0]):
            observation, chosen = decided.pop(seat)
            [row] = np.flatnonzero((steps[0].observation == observation).all(axis=1))
            assert games.rewards[0, seat] == steps[0].action[row] + 1 == chosen + 1
            assert steps[0].terminated[row] == games.ended[0, seat]
            if not games.ended[0, seat]:
                assert (steps[0].next_observation[row] == games.observations[0]).all()
            paid += 1
        endings += games.done[0]
        assert not (games.done[0] and decided)
    assert paid > 200
    assert endings


def test_a_seat_that_never_decided_is_paid_for_the_ending():
    games = Games(Rules(max_turns=1), 1, 0, reward=lambda step: -1.0 * step.truncated * (step.action == -1))
    while not games.done[0]:
        games.step(games.masks.argmax(axis=1))
    assert games.rewards[0].tolist() == (-1.0 * ~games.ended[0]).tolist()
    assert games.rewards.sum() < 0


@pytest.mark.parametrize(("max_turns", "beliefs"), [(9, False), (600, True)])
def test_pettingzoo_pays_what_games_pays(max_turns, beliefs):
    keywords = {"actions": "compact", "beliefs": beliefs, "reward": mixed, "shaping": True, "gamma": 0.9}
    for seed in range(3):
        games, env = (
            Games(Rules(3, max_turns=max_turns), 1, seed, **keywords),
            aec_env(players=3, max_turns=max_turns, **keywords),
        )
        env.reset(seed=seed)
        rng, due = np.random.default_rng(seed), np.zeros(3)
        while not games.done[0]:
            seat, action = games.to_move[0], random_actions(games.masks, rng)
            assert env.last()[1] == pytest.approx(due[seat], abs=1e-5)
            due[seat] = 0
            due += games.step(action)[0]
            env.step(action[0])
            assert list(env.rewards.values()) == pytest.approx(games.rewards[0], abs=1e-5)


@pytest.mark.parametrize("make", [Games, aec_env])
def test_a_reward_that_is_no_function_is_refused(make):
    with pytest.raises(CluedoError, match="function of a Transition"):
        make(reward=1)
