"""What Gymnasium's environments promise about refused input, errors, seeds and memory."""

import sys

import gymnasium
import numpy as np
import pytest

from cluedo_env import CluedoError, Game, Games, IllegalActionError, independent_seeds
from support import python

LAST = {"seat": 3, "first": 0}


def single(**keywords):
    return gymnasium.make("Cluedo-v1", **keywords).unwrapped


def vector(**keywords):
    return gymnasium.make_vec("Cluedo-v1", 3, **keywords)


def same_step(**keywords):
    return vector(autoreset_mode="same_step", **keywords)


def step(env):
    return env.step(env.action_masks().argmax(axis=-1))


class Fragile:
    stateless = True  # so that the instance which a test breaks is the one that plays
    error = None

    def act(self, view):
        if self.error:
            raise self.error
        return view.legal_actions()[0]


def assert_unusable_until_reset(env, fresh):
    row = () if isinstance(env, gymnasium.Env) else (0,)
    calls = [env.action_masks, env.state, env.events, lambda: env.view(*row), lambda: env.game(*row)]
    for call in (*calls, lambda: env.step([0] * 3 if row else 0)):
        with pytest.raises(CluedoError, match=r"broke off.*call reset"):
            call()
    assert (env.reset(seed=4)[0] == fresh.reset(seed=4)[0]).all()
    assert (step(env)[0] == step(fresh)[0]).all()


@pytest.mark.parametrize("make", [single, vector, same_step])
@pytest.mark.parametrize("error", [RuntimeError, KeyboardInterrupt])
@pytest.mark.parametrize("during", [lambda env: [step(env) for _ in range(9)], lambda env: env.reset(options=LAST)])
def test_after_an_opponent_raises_only_reset_works(make, error, during):
    rival = Fragile()
    env = make(opponents=rival)
    env.reset(seed=0)
    rival.error = error
    with pytest.raises(error):
        during(env)
    rival.error = None
    assert_unusable_until_reset(env, make(opponents=Fragile()))


@pytest.mark.parametrize("make", [single, vector])
def test_after_a_reward_fails_only_reset_works(make):
    rewards = iter([np.nan, 0])
    env = make(reward=lambda step: step.won + next(rewards))
    env.reset(seed=0)
    with pytest.raises(CluedoError, match="finite"):
        step(env)
    assert_unusable_until_reset(env, make())


def test_a_partial_reset_cannot_mend_a_broken_batch():
    envs = vector(reward=lambda step: None)
    envs.reset(seed=0)
    with pytest.raises(CluedoError, match="finite"):
        step(envs)
    with pytest.raises(CluedoError, match="broke off"):
        envs.reset(options={"reset_mask": np.array([True, False, False])})


@pytest.mark.parametrize(
    ("make", "keywords", "refused"),
    [
        *((single, {}, action) for action in (None, "roll", True, [1, 2], [[1], 2], {})),
        *((single, {"on_illegal": "raise"}, action) for action in (76, 2.5, -1, 10**30, float("nan"))),
        *((vector, {}, actions) for actions in ([[1], 2, 3], [1, 2], [0.5] * 3, [np.inf] * 3, None, np.ones((3, 2)))),
        (vector, {"on_illegal": "raise"}, [76] * 3),
    ],
)
def test_a_refused_action_is_named_and_changes_nothing(make, keywords, refused):
    env, twin = make(**keywords), make()
    for each in (env, twin):
        each.reset(seed=0)
    with pytest.raises(IllegalActionError) as caught:
        env.step(refused)
    assert "\n" not in str(caught.value)
    assert ("action 76" if keywords and make is vector else repr(refused)[:5]) in str(caught.value)
    assert (step(env)[0] == step(twin)[0]).all()


@pytest.mark.parametrize("make", [single, vector])
def test_a_whole_float_is_its_action(make):
    env, twin = make(), make()
    actions = env.reset(seed=0)[1]["action_mask"].argmax(axis=-1)
    twin.reset(seed=0)
    assert (env.step(actions.astype(np.float32))[0] == twin.step(actions)[0]).all()


@pytest.mark.parametrize("make", [single, vector])
@pytest.mark.parametrize("keywords", [{"seed": 9, "options": {"seat": 7}}, {"seed": -1}, {"seed": "1"}], ids=str)
def test_a_refused_reset_changes_nothing(make, keywords):
    env, twin = make(), make()
    for each in (env, twin):
        each.reset(seed=0)
    with pytest.raises(CluedoError):
        env.reset(**keywords)
    assert (step(env)[0] == step(twin)[0]).all()
    assert (env.reset()[0] == twin.reset()[0]).all()


def test_the_rules_are_those_of_the_tables_in_play():
    assert single(players=[3]).rules.players == 3
    assert vector(players=[5, 4, 6, 2]).rules.players == 4
    with pytest.raises(CluedoError, match="one table size"):
        single(players=[4, 2])


@pytest.mark.parametrize("make", [single, vector])
def test_np_random_seed_repeats_an_unseeded_run(make):
    env = make()
    first = env.reset()[0]
    assert (make().reset(seed=env.np_random_seed)[0] == first).all()
    assert (make().reset()[0] != first).any()


def reset_vector(seed):
    envs = gymnasium.make_vec("Cluedo-v1", 64)
    envs.reset(seed=seed)
    return envs


@pytest.mark.parametrize("make", [reset_vector, lambda seed: Games(count=64, seed=seed)])
def test_different_seeds_share_no_deal_and_a_list_names_each_games(make):
    def deals(seed):
        games = make(seed)
        return [games.game(index).deal for index in range(64)]

    assert len({deal for seed in (*independent_seeds(3), 64) for deal in deals(seed)}) == 4 * 64
    assert deals(5)[0] == Game(seed=5).deal
    assert deals(list(range(7, 71))) == [Game(seed=seed).deal for seed in range(7, 71)]
    with pytest.raises(CluedoError, match="a list of 64"):
        make([1, 2])


def test_a_games_seed_does_not_depend_on_the_size_of_its_batch():
    assert Games(count=3, seed=1).game(2).deal == Games(count=9, seed=1).game(2).deal


UNDER_A_CAP = """
import resource, gymnasium, cluedo_env
with open("/proc/self/statm") as sizes:
    cap = int(sizes.read().split()[0]) * resource.getpagesize() + 900_000_000
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for attempt in (
    lambda: gymnasium.make_vec("Cluedo-v1", 1_000_000),
    lambda: gymnasium.make_vec("Cluedo-v1", 10_000, events=4096).observation_space,
    lambda: gymnasium.make_vec("Cluedo-v1", 10_000, events=4096).reset(),
):
    try:
        attempt()
    except cluedo_env.CluedoError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_memory_cap_gives_a_clear_error(tmp_path):
    lines = python("-c", UNDER_A_CAP, cwd=tmp_path).splitlines()
    assert [line.split(";")[0] for line in lines] == [
        f"there is not enough memory for a batch of {count} games" for count in ("1,000,000", "10,000", "10,000")
    ]
