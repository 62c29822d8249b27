import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env

from cluedo_agents import make_agent
from cluedo_agents.players.heuristics.stranger import is_kept_out
from cluedo_env import TASKS, CluedoError, MaskInObservation, Rules, observation_slices
from support import python

IDS = {"Cluedo-Race-v1": "race", "Cluedo-Memory-v1": "memory", "Cluedo-Strangers-v1": "strangers"}


def test_importing_the_game_registers_the_ids(tmp_path):
    program = f"""
import sys, gymnasium, cluedo_env
for name in {list(IDS)}:
    one, _ = gymnasium.make(name).reset(seed=1)
    many, _ = gymnasium.make_vec(name, num_envs=2).reset(seed=1)
    assert (one == many[0]).all()
assert "torch" not in sys.modules
"""
    python("-c", program, cwd=tmp_path)


@pytest.mark.parametrize(("env_id", "name"), IDS.items())
def test_an_id_is_its_declaration(env_id, name):
    env, task = gymnasium.make(env_id), TASKS[name]
    check_env(env.unwrapped, skip_render_check=True)
    observation, _ = env.reset(seed=3)
    assert env.unwrapped.rules == task.rules
    assert env.unwrapped.rivals() == [task.rivals] * 3
    np.testing.assert_array_equal(observation, gymnasium.make("Cluedo-v1", **task.keywords).reset(seed=3)[0])
    assert pickle.loads(pickle.dumps(env)).unwrapped.rules == task.rules


def test_memory_offers_no_deduction():
    """Neither the observation nor the mask: an envelope is offered unless the learner has seen one of its cards."""
    env, rules = gymnasium.make("Cluedo-Memory-v1"), Rules.preset("speed-clue")
    sections = observation_slices(False, rules, 96, False)
    assert env.observation_space.shape == (sections["events"].stop,)
    assert not {"odds", "envelope", "known", "seen"} & sections.keys()

    offered_but_impossible = 0
    for seed in range(20):
        _, info = env.reset(seed=seed)
        while "won" not in info:
            legal = {env.unwrapped.describe(action): action for action in np.flatnonzero(info["action_mask"])}
            view = env.unwrapped.view()
            if accusations := [text for text in legal if text.startswith("accuse ")]:
                offered_but_impossible += len(accusations) > np.count_nonzero(view.envelopes())
            choice = legal.get("accuse" if view.turn > 8 else "pass", list(legal.values())[seed % len(legal)])
            *_, info = env.step(choice)
    assert offered_but_impossible > 5


def test_the_test_styles_are_kept_out_of_training():
    task = TASKS["strangers"]
    assert make_agent(task.rivals).draws_a_style
    assert all(is_kept_out(make_agent(name).seed) for name in task.test_rivals)


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
@pytest.mark.parametrize(
    ("keywords", "fixed"),
    [
        ({"beliefs": True}, "beliefs"),
        ({"tallies": True}, "tallies"),
        ({"players": 3}, "rules"),
        ({"opponents": "random"}, "opponents"),
    ],
)
def test_a_keyword_cannot_turn_an_id_into_another_task(make, keywords, fixed):
    with pytest.raises(CluedoError, match=f"Cluedo-Memory-v1 fixes the {fixed}"):
        make("Cluedo-Memory-v1", **keywords)


def test_what_a_task_leaves_free_can_be_chosen():
    env = gymnasium.make("Cluedo-Memory-v1", events=8, actions="compact", shaping=True, render_mode="ansi_list")
    assert env.reset(seed=0)[0].shape == (gymnasium.make("Cluedo-Memory-v1").observation_space.shape[0] - 880,)
    assert env.render()


@pytest.mark.parametrize("keys", [("observations", "action_mask"), ("obs", "mask")])
@pytest.mark.filterwarnings("ignore:.*forfeited", "ignore:.*different from the unwrapped")
def test_the_wrapper_has_the_form_that_rllib_tianshou_and_minari_need(keys):
    plain = gymnasium.make("Cluedo-Race-v1")
    env = MaskInObservation(copy.deepcopy(plain), keys)
    check_env(env, skip_render_check=True)
    mask_space = spaces.Box(0, 1, (plain.action_space.n,), np.int8)
    assert env.observation_space == spaces.Dict({keys[0]: plain.observation_space, keys[1]: mask_space})

    env.action_space.seed(0)
    infos = []
    for seed in range(6):
        wrapped, unwrapped = env.reset(seed=seed), plain.reset(seed=seed)
        while True:
            observation, info = wrapped[0], wrapped[-1]
            assert observation in env.observation_space
            np.testing.assert_array_equal(observation[keys[0]], unwrapped[0])
            np.testing.assert_array_equal(observation[keys[1]], unwrapped[-1]["action_mask"])
            assert wrapped[1:-1] == unwrapped[1:-1]
            infos.append(info)
            if "won" in unwrapped[-1]:
                assert info["won"] == unwrapped[-1]["won"]
                break
            # RLlib's check of an environment plays an action that the mask forbids.
            action = env.action_space.sample(observation[keys[1]] if seed else 1 - observation[keys[1]])
            wrapped, unwrapped = env.step(action), plain.step(action)
    assert infos[1]["illegal_action"]
    forms = {tuple((key, type(value), np.shape(value)) for key, value in info.items()) for info in infos}
    assert forms == {(("action_mask", np.ndarray, mask_space.shape), ("illegal_action", bool, ()), ("won", bool, ()))}


def test_a_wrapped_environment_is_made_again_from_its_stored_spec():
    env = MaskInObservation(gymnasium.make("Cluedo-Strangers-v1"), keys=("obs", "mask"))
    again = gymnasium.make(EnvSpec.from_json(env.spec.to_json()))
    np.testing.assert_equal(again.reset(seed=0), env.reset(seed=0))


def test_the_wrapper_explains_what_it_cannot_wrap():
    with pytest.raises(CluedoError, match="wraps one environment"):
        MaskInObservation(gymnasium.make_vec("Cluedo-v1", 2))
    envs = gymnasium.make_vec("Cluedo-v1", 2, vectorization_mode="sync", wrappers=[MaskInObservation])
    assert envs.reset(seed=0)[0]["action_mask"].shape == (2, 77)
    for keys in ("ab", ("mask", "mask"), ("mask",), (0, 1)):
        with pytest.raises(CluedoError, match="keys must be"):
            MaskInObservation(gymnasium.make("Cluedo-v1"), keys)
