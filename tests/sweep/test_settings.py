import numpy as np
import pytest

from cluedo_agents.sweep.report import over_seeds
from cluedo_agents.sweep.settings import read_settings
from cluedo_env import CluedoError


def test_every_arm_meets_every_combination(tiny):
    keys = ["ppo.entropy=0.01, 0.05", "env.players=[2,3],4", "steps=77"]
    settings = read_settings(tiny, keys, ["all", "plain: policy.network=mlp; env.beliefs=False;"])
    found = [(each.config.policy.network, each.config.ppo.entropy, each.config.env.players) for each in settings]
    assert found == [(a, b, c) for a in ("cards", "mlp") for b in (0.01, 0.05) for c in ([2, 3], [4])]
    assert {each.config.steps for each in settings} == {77}
    assert settings[-1].name == "plain, ppo.entropy=0.05, env.players=4"
    assert settings[-1].changes == {
        "policy.network": "mlp",
        "env.beliefs": False,
        "ppo.entropy": 0.05,
        "env.players": 4,
    }


@pytest.mark.parametrize(
    ("key", "opponents"),
    [
        ("opponents.gambler:threshold=0.2=1,2", [{"logician": 1, "gambler:threshold=0.2": each} for each in (1, 2)]),
        ("opponents={random=1,reader=2},{'a,b'=1}", [{"random": 1, "reader": 2}, {"a,b": 1}]),
    ],
)
def test_commas_and_equals_signs_inside_a_value_are_its_own(tiny, key, opponents):
    assert [each.config.opponents for each in read_settings(tiny, [key], [])] == opponents


def test_a_run_has_one_thread_unless_the_command_says_otherwise():
    assert [read_settings("quick", keys, [])[0].config.threads for keys in ([], ["threads=2"])] == [1, 2]


@pytest.mark.parametrize(
    ("keys", "arms", "cause"),
    [
        (["ppo.entropy"], [], "write KEY=A,B"),
        (["ppo.entropy=0.1,"], [], "write KEY=A,B"),
        (["ppo.entropy=0.1,0.10"], [], "the same setting"),
        (["ppo.entropy=0.1", "PPO.entropy=0.2"], [], "twice"),
        (["ppo.entropy=0.1,-1"], [], "with ppo.entropy=-1"),
        (["ppo.entropi=0.1,0.2"], [], "did you mean 'entropy'"),
        (["seed=1,2"], [], "--seeds"),
        (["ppo.clip=0.1,0.2"], ["a: ppo.clip=0.3"], "twice"),
        ([], ["ppo.clip=0.3"], "cannot read --arm"),
        ([f"{key}={','.join(map(str, range(2, 50)))}" for key in ("steps", "ppo.batch")], [], "limit is 1,000"),
    ],
)
def test_a_bad_setting_is_named(tiny, keys, arms, cause):
    with pytest.raises(CluedoError, match=cause):
        read_settings(tiny, keys, arms)


def test_the_interval_is_students():
    # The standard error is 0.1 / sqrt(3), and t is 4.303 for two degrees of freedom.
    assert over_seeds([0.4, 0.5, 0.6], 4000)["interval"] == pytest.approx([0.2516, 0.7484], abs=1e-4)
    assert over_seeds([0.4], 4000) == {"win_rate": 0.4, "interval": None, "seeds": 1}


@pytest.mark.parametrize(("rate", "spread", "games"), [(0.3, 0.05, 4000), (0.002, 0, 100), (0.99, 0, 20)])
def test_the_interval_covers_the_truth(rate, spread, games):
    samples = (rng := np.random.default_rng(0)).binomial(games, rng.normal(rate, spread, (200, 3))) / games
    intervals = [over_seeds(rates, games)["interval"] for rates in samples]
    assert np.mean([low <= rate <= high for low, high in intervals]) >= 0.92
