import pkgutil
import warnings

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecMonitor, VecNormalize

from cluedo_agents import CardPolicy, make_agent, make_sb3_env
from cluedo_agents.networks.design import Design
from cluedo_env import TASKS, CluedoError, Rules
from support import position

torch.set_num_threads(1)


def monitored():
    return Monitor(gymnasium.make("cluedo_env:Cluedo-v1", reward=lambda step: step.action == 14))


def test_check_env_has_no_warning():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gymnasium.make("Cluedo-v1").unwrapped)


@pytest.mark.parametrize(
    "make",
    [
        monitored,
        lambda: DummyVecEnv([monitored] * 2),
        lambda: SubprocVecEnv([monitored] * 2, start_method="fork"),
        lambda: VecMonitor(make_sb3_env(8, actions="compact", reward=lambda step: step.action == 14)),
    ],
    ids=["Monitor", "DummyVecEnv", "SubprocVecEnv", "native"],
)
@pytest.mark.filterwarnings("ignore:.*already wrapped")
def test_stock_maskable_ppo_learns(make):
    env = make()
    steps = 256 // getattr(env, "num_envs", 1)
    model = MaskablePPO("MlpPolicy", env, n_steps=steps, batch_size=128, gamma=0.1, learning_rate=3e-3, seed=0).learn(
        2048
    )
    env.close()
    view = next(
        v for seed in range(50) if (v := position(Rules(), seed, 2).view(0)).phase == "suggest" and v.to_move == 0
    )
    assert model.predict(view.observation(), action_masks=view.action_mask("compact"), deterministic=True)[0] == 14


@pytest.mark.parametrize(
    "keywords",
    [
        {"actions": "compact", "beliefs": False},
        {"players": [2, 6], "actions": "full"},
        {"board": "classic-1949", "bonus_cards": True},
    ],
)
def test_the_card_policy_trains_saves_and_loads_in_any_space(keywords, tmp_path):
    env = make_sb3_env(4, seed=0, on_illegal="raise", **keywords)
    model = MaskablePPO(CardPolicy, env, n_steps=16, batch_size=32, n_epochs=1)
    before = model.policy.network.card.weight.clone()
    model.learn(128).save(tmp_path / "model")
    assert not torch.equal(before, model.policy.network.card.weight)
    observations, masks = env.reset(), env.action_masks()
    ours, loaded = (
        each.predict(observations, action_masks=masks, deterministic=True)[0]
        for each in (model, MaskablePPO.load(tmp_path / "model"))
    )
    assert (ours == loaded).all()
    assert masks[range(4), ours].all()


def test_a_games_output_does_not_depend_on_the_larger_tables_in_its_batch():
    network = Design().build()
    observations = torch.tensor(np.array([position(Rules(players), 0, 30).view(0).observation() for players in (2, 6)]))
    assert torch.allclose(network(observations).logits[0], network(observations[:1]).logits[0], atol=1e-4)


def test_truncation_is_reported_as_sb3_expects():
    env = make_sb3_env(2, seed=0, max_turns=4)
    env.reset()
    infos = [info for _ in range(6) for info in env.step(env.action_masks().argmax(axis=1))[3] if "won" in info]
    assert infos
    assert all(
        info["TimeLimit.truncated"] and info["terminal_observation"].shape == env.observation_space.shape
        for info in infos
    )


def test_an_exported_zip_plays_as_the_checkpoint_does(cluedo, refused):
    cluedo("export", "champion", "model.zip")
    env = make_sb3_env(32, seed=0, actions="compact-accuse")
    observations, masks = env.reset(), env.action_masks()
    loaded = MaskablePPO.load("model.zip").predict(observations, action_masks=masks, deterministic=True)[0]
    assert (loaded == make_agent("champion").act_arrays(observations, masks, np.zeros(32, np.float32))).all()
    assert "exists" in refused("export", "champion", "model.zip")


def test_the_labels_are_the_envelopes_of_the_state():
    env = make_sb3_env(4, seed=0)
    env.reset()
    assert (env.envelopes() == env.state()[:, 7 * 21 : 8 * 21]).all()


def test_evaluation_under_vec_normalize_reports_the_true_rewards():
    class FirstLegal:
        def predict(self, observations, action_masks, **_):
            return action_masks.argmax(axis=1), None

    plain, scaled = (make_sb3_env(8, seed=0, preset="tiny", opponents="random") for _ in range(2))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        true, reported = (
            evaluate_policy(FirstLegal(), env, 64, return_episode_rewards=True)[0]
            for env in (plain, VecNormalize(scaled))
        )
    assert reported == true
    assert set(true) == {0, 1}


def native_and_dummy(**keywords):
    pair = make_sb3_env(3, **keywords), DummyVecEnv([lambda: Monitor(gymnasium.make("Cluedo-v1", **keywords))] * 3)
    pair[1]._seeds = list(pair[0].seed(5))
    for env in pair:
        env.reset()
    return pair


def test_episodes_and_reset_infos_are_those_of_monitored_single_environments():
    (native, dummy), endings = native_and_dummy(preset="small", shaping=True), 0
    for _ in range(8):
        np.testing.assert_equal(native.reset_infos, dummy.reset_infos)
        actions = native.action_masks().argmax(axis=1)
        (*arrays, infos), (*expected, expected_infos) = native.step(actions), dummy.step(actions)
        np.testing.assert_equal(arrays, expected)
        for row in np.flatnonzero(arrays[2]):
            ours, theirs, endings = infos[row], expected_infos[row], endings + 1
            assert ours.keys() >= theirs.keys()
            assert ours["episode"] == pytest.approx(theirs["episode"] | {"t": ours["episode"]["t"]}, abs=1e-6)
            assert (ours["terminal_observation"] == theirs["terminal_observation"]).all()
    assert endings > 3


@pytest.mark.parametrize("indices", [None, 1, [2, 0], -1])
def test_attribute_calls_answer_for_single_games(indices):
    native, dummy = native_and_dummy(render_mode="ansi")
    for name in ("observation_space", "action_space", "state_space", "rules", "render_mode"):
        assert native.get_attr(name, indices) == dummy.get_attr(name, indices)
    for name, *arguments in (["render"], ["action_masks"], ["state"], ["events"], ["describe", 5], ["reset"]):
        ours, theirs = (env.env_method(name, *arguments, indices=indices) for env in (native, dummy))
        np.testing.assert_equal(ours, theirs)
    assert [game.deal for game in native.env_method("game")] == [game.deal for game in dummy.env_method("game")]
    np.testing.assert_equal(
        *([method() for method in env.get_attr("action_masks", indices)] for env in (native, dummy))
    )
    assert not native.has_attr("nothing")


def test_neighbouring_seeds_share_no_game():
    deals = []
    for seed in (0, 1):
        env = make_sb3_env(64, seed=seed)
        env.reset()
        deals.append({repr(game.deal) for game in env.env_method("game")})
    assert len(deals[0] | deals[1]) == 128


def test_with_no_keyword_a_beginner_wins_some_games():
    env, rng, wins = make_sb3_env(64, seed=0), np.random.default_rng(0), 0
    env.reset()
    for _ in range(150):
        wins += env.step((rng.random((64, env.action_space.n)) * env.action_masks()).argmax(1))[1].sum()
    assert wins > 3


def test_zips_of_the_last_release_find_their_policy():
    assert pkgutil.resolve_name("cluedo_agents.training.policy:CardPolicy") is CardPolicy


def test_each_table_has_its_own_rules():
    assert [rules.players for rules in make_sb3_env(3, players=[4, 2]).get_attr("rules")] == [4, 2, 4]


def test_set_attr_takes_effect_or_is_refused():
    env = make_sb3_env(2, seed=0)
    env.set_attr("opponents", "random")
    env.set_attr("reward", lambda step: step.won + 7)
    env.set_attr("render_mode", "ansi")
    env.reset()
    assert env.env_method("rivals") == [["random"] * 3] * 2
    assert env.step(env.action_masks().argmax(axis=1))[1].tolist() == [7, 7]
    assert "(you)" in env.env_method("render")[0]
    env.set_attr("level", 1)
    env.set_attr("level", 2, indices=1)
    assert (env.get_attr("level"), env.get_attr("opponents", 0)) == ([1, 2], ["random"])
    for name, value, indices, message in (
        ("players", 3, None, "is fixed"),
        ("gamma", 0.5, 0, "all games"),
        ("gamma", 2, None, "from 0 to 1"),
    ):
        with pytest.raises(CluedoError, match=message):
            env.set_attr(name, value, indices)
    with pytest.raises(CluedoError, match="2 whole numbers"):
        env.step([[1], 2])


@pytest.mark.parametrize(("name", "network"), [("race", "cards"), ("memory", "sequence"), ("strangers", "cards")])
def test_card_policy_finds_a_tasks_observation_from_its_spaces(name, network):
    task = TASKS[name]
    model = MaskablePPO(CardPolicy, gymnasium.make(task.env_id), policy_kwargs={"network": network})
    assert model.policy.design.spec.encoding == task.encoding
    assert model.policy.design.rules == task.rules
