import gymnasium
import numpy as np
import pytest

from cluedo_env import aec_env

torchrl = pytest.importorskip("torchrl.envs", reason="it needs the torchrl extra")
pytestmark = pytest.mark.filterwarnings("ignore")
KEYWORDS = {"preset": "small", "reward": lambda step: 1.0 * step.won - step.illegal}


def first_legal(tensordict):
    return tensordict.set("action", tensordict["action_mask"].int().argmax(dim=-1))


def single():
    import torch
    from torchrl.data import Unbounded

    env = torchrl.GymWrapper(gymnasium.make("Cluedo-v1", **KEYWORDS), categorical_action_encoding=True)
    mask = Unbounded((env.action_space.n,), dtype=torch.int8)
    return env.set_info_dict_reader(torchrl.default_info_dict_reader(["action_mask"], [mask]))


def wrapped(envs):
    return torchrl.GymWrapper(envs, categorical_action_encoding=True).auto_register_info_dict()


def vector():
    return wrapped(gymnasium.make_vec("Cluedo-v1", 4, players=[2, 3], **KEYWORDS))


@pytest.mark.parametrize("make", [single, vector])
def test_gym_wrapper_plays_legal_actions_through_several_episodes(make):
    env = make()
    torchrl.check_env_specs(env)
    env.set_seed(0)
    steps = env.rollout(12, first_legal, break_when_any_done=False)
    assert steps["next", "done"].sum() > 3
    assert set(steps["next", "reward"].unique().tolist()) == {0, 1}


def test_with_the_default_autoreset_torchrl_sees_what_the_games_are_at():
    envs, endings = gymnasium.make_vec("Cluedo-v1", 4, **KEYWORDS), 0
    env = wrapped(envs)
    env.set_seed(0)
    now = env.reset()
    for step in range(24):
        assert (now["observation"].numpy() == np.stack([view.observation() for view in envs.call("view")])).all()
        assert (now["action_mask"].numpy() == envs.action_masks()).all()
        played, now = env.step_and_maybe_reset(first_legal(now))
        endings += int(played["next", "done"].sum())
        now = env.reset() if step % 3 == 2 else now
    assert endings > 8


def test_pettingzoo_wrapper_with_the_state():
    env = torchrl.PettingZooWrapper(
        aec_env(preset="small", on_illegal="raise"), use_mask=True, return_state=True, seed=0
    )
    torchrl.check_env_specs(env)
    steps = env.rollout(50)
    assert steps["next", "done"][-1]
    assert steps["state"].shape[1:] == env.state_space.shape
