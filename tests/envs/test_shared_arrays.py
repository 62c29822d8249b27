"""An array that an environment hands out is the receiver's own, to keep or to change."""

import gymnasium
import numpy as np
import pytest

from cluedo_env import Games, Rules, aec_env

MODES = ["next_step", "same_step", "disabled"]


def arrays_in(value):
    if isinstance(value, np.ndarray) and value.dtype != object:
        yield value
    elif isinstance(value, dict | tuple | np.ndarray):
        for part in value.values() if isinstance(value, dict) else value:
            yield from arrays_in(part)


def spoil(*values):
    for array in arrays_in(values):
        array[...] = 0


def play(mode, meddle):
    """Everything that the caller and the reward function are given in some short games."""
    seen = []

    def receive(*values):
        seen.extend(array.copy() for array in arrays_in(values))
        meddle(*values)

    def reward(transition):
        receive(transition)
        return np.zeros(len(transition.action))

    keywords = {"preset": "small", "reward": reward}
    if mode is None:
        env = gymnasium.make("Cluedo-v1", **keywords).unwrapped
    else:
        env = gymnasium.make_vec("Cluedo-v1", 3, autoreset_mode=mode, **keywords)
    receive(env.reset(seed=0))
    for _ in range(12):
        result = env.step(env.action_masks().argmax(axis=-1))
        done = result[2] | result[3]
        receive(result)
        receive(env.state(), env.action_masks(), env.events())
        if np.any(done) and mode in (None, "disabled"):
            receive(env.reset(options={"reset_mask": done} if mode else None))
    return seen


@pytest.mark.parametrize("mode", [None, *MODES])
def test_changing_a_result_changes_no_later_one(mode):
    np.testing.assert_equal(play(mode, spoil), play(mode, lambda *_: None))


@pytest.mark.parametrize("mode", [None, *MODES])
def test_a_result_that_is_kept_stays_as_it_was(mode):
    kept = []
    copies = play(mode, lambda *values: kept.extend(arrays_in(values)))
    np.testing.assert_equal(kept, copies)


def test_changing_the_arrays_of_games_changes_no_later_result():
    def play_games(meddle):
        games = Games(Rules.preset("small"), 3, seed=0, reward=lambda step: step.observation.sum(axis=1))
        seen = []
        for _ in range(12):
            actions = games.masks.argmax(axis=1)
            meddle(games.observations, games.masks, games.done, games.players, games.to_move)
            seen += [games.state(), games.final_observations, games.step(actions).copy()]
        return seen

    np.testing.assert_equal(play_games(spoil), play_games(lambda *_: None))


def test_the_copy_can_be_turned_off():
    envs = gymnasium.make_vec("Cluedo-v1", 2, copy=False)
    first, _ = envs.reset(seed=0)
    assert first is envs.episodes.observations
    as_it_was = first.copy()
    envs.reset(options={"reset_mask": np.array([True, False])})
    np.testing.assert_equal(first, as_it_was)


def test_pettingzoo_hands_out_new_arrays():
    pytest.importorskip("pettingzoo")
    env = aec_env()
    env.reset(seed=0)
    before = env.observe(env.agent_selection), env.state()
    spoil(env.observe(env.agent_selection), env.state())
    np.testing.assert_equal((env.observe(env.agent_selection), env.state()), before)
    assert all(array.any() for array in arrays_in(before))
