"""A policy that ignores the action mask is told so, once. The checkers' own tests require that they are not."""

import warnings

import gymnasium
import pytest

from cluedo_env import aec_env


def mask_warnings(caught):
    return [each for each in caught if "sb3_contrib.common.maskable" in str(each.message)]


@pytest.mark.parametrize("games", [None, 3])
def test_only_the_first_illegal_action_warns(games):
    env = gymnasium.make_vec("Cluedo-v1", games) if games else gymnasium.make("Cluedo-v1")
    for choose, expected in (("argmax", 0), ("argmin", 1), ("argmin", 0)):
        _, info = env.reset(seed=0)
        with warnings.catch_warnings(record=True, action="always") as caught:
            env.step(getattr(info["action_mask"], choose)(axis=-1))
        assert len(mask_warnings(caught)) == expected


def test_pettingzoo_warns_too():
    pytest.importorskip("pettingzoo")
    env = aec_env()
    env.reset(seed=0)
    with pytest.warns(UserWarning, match="mask is probably being ignored"):
        env.step(env.last()[0]["action_mask"].argmin())


@pytest.mark.parametrize("kind", ["single", "stock", "native"])
def test_plain_evaluate_policy_gets_one_warning(kind):
    sb3_contrib = pytest.importorskip("sb3_contrib")
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.evaluation import evaluate_policy

    from cluedo_agents import make_sb3_env

    if kind == "native":
        env = make_sb3_env(8)
    else:
        env = make_vec_env(lambda: gymnasium.make("Cluedo-v1"), 1 if kind == "single" else 4)
    model = sb3_contrib.MaskablePPO("MlpPolicy", env, seed=0)
    with warnings.catch_warnings(record=True, action="default") as caught:
        evaluate_policy(model, env)
    assert len(mask_warnings(caught)) == 1
