import copy
import pickle
import warnings
from collections import Counter

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers.vector import RecordEpisodeStatistics

from cluedo_env import CluedoError, IllegalActionError, Rules, aec_env, observation_slices
from cluedo_env.variant.rules import PRESETS
from support import THREE, Batcher, Drifter


def make(**keywords):
    return gymnasium.make("Cluedo-v1", **{"actions": "full"} | keywords)


def pick(mask, rng):
    return rng.choice(np.flatnonzero(mask))


def episode(env, seed):
    (observation, info), rng, steps = env.reset(seed=seed), np.random.default_rng(seed), []
    while "won" not in info:
        assert info["action_mask"].sum() > 1
        steps.append(env.step(pick(info["action_mask"], rng)))
        info = steps[-1][4]
    return observation, steps


@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"players": 2, "actions": "compact", "shaping": True},
        {"players": 6, "board": "classic-1949", "beliefs": False},
        {"edition": "3x3x4", "board": "speed-clue", "leftovers": "dealt", "events": 12, "tallies": False},
        *({"preset": name} for name in PRESETS),
    ],
    ids=str,
)
def test_check_env_has_no_warning(keywords):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(make(**keywords).unwrapped)


def test_only_given_keywords_override_a_preset():
    assert make(preset="tiny").unwrapped.rules == Rules.preset("tiny")
    assert make(preset="small", players=4, max_turns=600).unwrapped.rules == Rules.preset(
        "small", players=4, max_turns=600
    )


def test_house_rules_pass_through_every_environment():
    house = {"answers": "all", "summon": False}
    made = make(**house).unwrapped, gymnasium.make_vec("Cluedo-v1", 2, **house), aec_env(**house)
    assert [env.rules for env in made] == [Rules(**house)] * 3
    assert episode(made[0], 0)[1][-1][2]


def test_the_reward_is_one_for_a_win_and_the_last_mask_is_not_empty():
    env, wins, seats = make(opponents="random", actions="compact"), 0, set()
    for seed in range(60):
        steps = episode(env, seed)[1]
        info = steps[-1][4]
        assert [step[1] for step in steps] == [0] * (len(steps) - 1) + [info["won"]]
        assert info["won"] == (env.unwrapped.game().winner == env.unwrapped.view().seat)
        assert info["action_mask"].dtype == np.int8
        assert env.unwrapped.action_masks().any()
        wins += info["won"]
        seats.add(env.unwrapped.view().seat)
    assert wins > 0
    assert seats == {0, 1, 2, 3}


@pytest.mark.parametrize("gamma", [1.0, 0.9])
def test_shaping_adds_only_a_constant_to_the_return(gamma):
    env = make(actions="compact", shaping=True, gamma=gamma)
    for seed in range(5):
        first, steps = episode(env, seed)
        total = sum(gamma**index * (step[1] - step[4].get("won", 0)) for index, step in enumerate(steps))
        assert total == pytest.approx(0.1 * first[observation_slices()["entropy"]][0] * np.log(324), abs=1e-5)


def test_truncation_keeps_the_real_potential():
    _, steps = episode(make(shaping=True, max_turns=4), 0)
    assert steps[-1][2:4] == (False, True)
    assert abs(steps[-1][1]) < 0.3


def test_a_reward_of_the_users_own():
    assert {step[1] for step in episode(make(reward=lambda step: step.won - 0.5), 0)[1]} == {-0.5}
    with pytest.raises(CluedoError, match="one for each row"):
        episode(make(reward=lambda step: "much"), 0)


@pytest.mark.parametrize("action", [0, -1, 10**6, 2.5])
def test_an_illegal_action_forfeits_or_raises(action):
    env, strict = make().unwrapped, make(on_illegal="raise").unwrapped
    for each in (env, strict):
        each.reset(seed=0, options={"seat": 0, "first": 0})
    _, reward, terminated, _, info = env.step(action)
    assert (reward, terminated, info["illegal_action"], info["won"]) == (0, True, True, False)
    with pytest.raises(IllegalActionError):
        strict.step(action)


def test_options_fix_the_deal_and_the_seat_and_the_state_holds_them():
    env = make(players=3).unwrapped
    observation, _ = env.reset(seed=0, options={"deal": THREE, "seat": 2})
    assert (env.view().seat, env.view().hand) == (2, THREE.hands[2])
    holders = [[env.rules.cards[card] for card in np.flatnonzero(row)] for row in env.state()[:168].reshape(8, 21)]
    assert holders == [THREE.hands[2], THREE.hands[0], THREE.hands[1], [], [], [], [], THREE.envelope]
    assert (env.state()[-len(observation) :] == observation).all()


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"opponents": "logican"}, "did you mean 'logician'"),
        ({"oponents": "logician"}, "did you mean 'opponents'"),
        ({"board": "mansion-2021"}, "did you mean 'mansion-2012'"),
        ({"opponents": ["random"]}, "give 3"),
        ({"opponents": {"random": 0}}, "weight above 0"),
        ({"players": 7}, "from 2 to 6"),
    ],
)
def test_bad_keywords_are_explained(keywords, message):
    with pytest.raises(CluedoError, match=message):
        make(**keywords)


def test_rendering():
    text, picture = make(render_mode="ansi"), make(render_mode="rgb_array")
    for env in (text, picture):
        env.reset(seed=0)
    assert "(you)" in text.render()
    assert "Your legal actions: " in text.render()
    before = picture.render()
    for _ in range(3):
        picture.step(picture.unwrapped.action_masks().argmax())
    assert before.dtype == np.uint8
    assert (picture.render() != before).any()


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_an_environment_survives_copying_mid_game(clone):
    env = make(opponents=["gambler", "search:rollouts=4", Drifter()])
    env.step(env.reset(seed=1)[1]["action_mask"].argmax())
    other = clone(env)
    for _ in range(3):
        action = env.unwrapped.action_masks().argmax()
        assert (env.step(action)[0] == other.step(action)[0]).all()


@pytest.mark.filterwarnings("ignore:.*out of date")
def test_the_versions_differ_only_in_their_actions():
    old, new = (gymnasium.make(name).unwrapped for name in ("Cluedo-v0", "Cluedo-v1"))
    assert (old.action_space.n, new.action_space.n) == (len(Rules().action_table), 77)
    assert (old.reset(seed=0)[0] == new.reset(seed=0)[0]).all()


def test_a_beginner_is_sometimes_rewarded_with_no_keyword():
    envs, rng, rewards = gymnasium.make_vec("Cluedo-v1", 64), np.random.default_rng(0), []
    info = envs.reset(seed=0)[1]
    for _ in range(100):
        _, paid, terminated, _, info = envs.step([pick(mask, rng) for mask in info["action_mask"]])
        rewards += paid[terminated].tolist()
    assert set(rewards) == {0, 1}


def same_step(count, **keywords):
    return gymnasium.make_vec("Cluedo-v1", count, actions="full", autoreset_mode="same_step", **keywords)


def rivals_met(envs, steps):
    met = Counter()
    for _ in range(steps):
        info = envs.step(envs.unwrapped.action_masks().argmax(axis=1))[4]
        met.update(tuple(names) for names in info.get("final_info", {}).get("opponents", ()) if names)
    return met


def test_opponents_are_drawn_by_weight_and_can_be_changed():
    envs = RecordEpisodeStatistics(same_step(200, players=[2, 3], opponents={"logician": 3, "gambler": 1}))
    envs.reset(seed=0)
    met = rivals_met(envs, 80)
    assert set(met) == {(name,) * rivals for name in ("logician", "gambler") for rivals in (1, 2)}
    assert 2 < met["logician", "logician"] / met["gambler", "gambler"] < 4
    envs.unwrapped.set_opponents("bayesian")
    rivals_met(envs, 150)
    assert {names[0] for names in rivals_met(envs, 10)} == {"bayesian"}


def test_users_agents_are_batched_or_copied_for_each_seat():
    batcher = Batcher()
    envs = same_step(8, opponents=[batcher, Drifter(), "support:Drifter"])
    envs.reset(seed=0)
    rivals_met(envs, 5)
    assert max(batcher.sizes) > 1
