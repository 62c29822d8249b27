import gymnasium
import pytest
from gymnasium.vector import AutoresetMode

from cluedo_env import aec_env

torchrl = pytest.importorskip("torchrl.envs", reason="it needs the torchrl extra")
pytestmark = pytest.mark.filterwarnings("ignore")
KEYWORDS = {"preset": "small", "actions": "compact", "reward": lambda step: 1.0 * step.won - step.illegal}


def first_legal(tensordict):
    return tensordict.set("action", tensordict["action_mask"].int().argmax(dim=-1))


def single():
    import torch
    from torchrl.data import Unbounded

    env = torchrl.GymWrapper(gymnasium.make("Cluedo-v0", **KEYWORDS), categorical_action_encoding=True)
    mask = Unbounded((env.action_space.n,), dtype=torch.int8)
    return env.set_info_dict_reader(torchrl.default_info_dict_reader(["action_mask"], [mask]))


def same_step():
    return torchrl.GymWrapper(gymnasium.make_vec("Cluedo-v0", 4, **KEYWORDS), categorical_action_encoding=True)


def disabled():
    envs = gymnasium.make_vec("Cluedo-v0", 4, players=[2, 3], autoreset_mode=AutoresetMode.DISABLED, **KEYWORDS)
    return torchrl.GymWrapper(envs, categorical_action_encoding=True).auto_register_info_dict()


@pytest.mark.parametrize("make", [single, same_step, disabled])
def test_gym_wrapper_plays_legal_actions_through_several_episodes(make):
    torchrl.check_env_specs(make())
    env = make()  # a used one may begin with stale rows: see docs/environments.md
    env.set_seed(0)
    steps = env.rollout(12, first_legal, break_when_any_done=False)
    assert steps["next", "done"].sum() > 3
    assert set(steps["next", "reward"].unique().tolist()) == {0, 1}


def test_a_reset_with_flags_leaves_no_stale_rows():
    import torch
    from tensordict import TensorDict

    env = same_step()
    env.set_seed(0)
    first = env.reset()
    for _ in range(10):
        env.step(first_legal(first))
        first = env.reset(TensorDict({"_reset": torch.ones(4, 1, dtype=torch.bool)}, [4]))
        assert (first["action_mask"].numpy() == env.base_env._env.action_masks()).all()


def test_pettingzoo_wrapper_with_the_state():
    env = torchrl.PettingZooWrapper(
        aec_env(preset="small", on_illegal="raise"), use_mask=True, return_state=True, seed=0
    )
    torchrl.check_env_specs(env)
    steps = env.rollout(50)
    assert steps["next", "done"][-1]
    assert steps["state"].shape[1:] == env.state_space.shape
