import gymnasium
import pytest
from gymnasium.vector import AutoresetMode

from cluedo_env import aec_env

torchrl = pytest.importorskip("torchrl.envs", reason="it needs the torchrl extra")
pytestmark = pytest.mark.filterwarnings("ignore")
KEYWORDS = {"preset": "small", "actions": "compact", "on_illegal": "raise"}


def first_legal(data):
    return data.set("action", data["action_mask"].int().argmax(dim=-1))


@pytest.mark.parametrize(
    "make",
    [
        lambda: gymnasium.make("Cluedo-v0", **KEYWORDS),
        lambda: gymnasium.make_vec("Cluedo-v0", 4, players=[2, 3], **KEYWORDS),
        lambda: gymnasium.make_vec("Cluedo-v0", 4, autoreset_mode=AutoresetMode.DISABLED, **KEYWORDS),
    ],
    ids=["single", "same step", "disabled"],
)
def test_gym_wrapper_plays_legal_actions_through_several_episodes(make):
    env = torchrl.GymWrapper(make(), categorical_action_encoding=True)
    env.auto_register_info_dict()
    env.set_seed(0)
    steps = env.rollout(12, first_legal, break_when_any_done=False)
    assert steps["next", "done"].sum() > 3
    assert set(steps["next", "reward"].unique().tolist()) == {0, 1}


def test_pettingzoo_wrapper_with_the_state():
    env = torchrl.PettingZooWrapper(aec_env(**KEYWORDS), use_mask=True, return_state=True, seed=0)
    torchrl.check_env_specs(env)
    steps = env.rollout(50)
    assert steps["next", "done"][-1]
    assert steps["state"].shape[1:] == env.state_space.shape
