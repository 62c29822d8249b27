"""Python agents as rivals, in every environment: each seat's memory is its own, and each hears how its game ended."""

import gymnasium
import numpy as np
import pytest

from cluedo_env import ArrayAgent, Games, Rules, observation_slices

RULES = {"board": "speed-clue", "players": 4, "max_turns": 8}
HAND = slice(0, 21)  # the observer's row of the section `known`
assert observation_slices(rules=Rules(**RULES))["known"].start == 0
MEMORIES, HEARD = [], []


class Noting:
    """It makes a set in `__init__` and clears it in `reset`, so shallow copies of it would pool their hands."""

    def __init__(self):
        self.hands = set()

    def reset(self, seat, rng):
        self.hands.clear()
        self.seat = seat

    def note(self, seat, hand):
        self.hands.add((seat, hand))
        MEMORIES.append({seat for seat, _ in self.hands})

    def act(self, view):
        self.note(view.seat, tuple(view.hand))
        return view.legal_actions()[-1]


class NotingBatches(Noting):
    def act_batch(self, views):
        return [self.act(view) for view in views]


class NotingArrays(Noting, ArrayAgent):
    def act_arrays(self, observations, masks, luck):
        for observation in observations:
            self.note(self.seat, observation[HAND].tobytes())
        return masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)


class Listener:
    def reset(self, seat, rng):
        self.game = len(HEARD)
        HEARD.append([])

    def act(self, view):
        return view.legal_actions()[0 if view.phase == "accuse" else -1]

    def game_over(self, view):
        HEARD[self.game].append(view)


def single(opponents, **keywords):
    env = gymnasium.make("Cluedo-v1", opponents=opponents, **RULES, **keywords)
    env.reset(seed=0)

    def step():
        if any(env.step(76 if keywords else env.unwrapped.action_masks().argmax())[2:4]):
            return env.reset() and 1
        return 0

    return step


def vector(opponents, **keywords):
    envs = gymnasium.make_vec("Cluedo-v1", 3, opponents=opponents, **RULES, **keywords)
    envs.reset(seed=0)
    return lambda: np.logical_or(*envs.step(envs.action_masks().argmax(axis=1))[2:4]).sum()


def same_step(opponents):
    return vector(opponents, autoreset_mode="same_step")


def games(opponents):
    batch = Games(Rules(**RULES), 3, 0, opponents=opponents)
    return lambda: (batch.step(batch.masks.argmax(axis=1)), batch.done.sum())[1]


def sb3(opponents):
    from cluedo_agents import make_sb3_env

    envs = make_sb3_env(3, seed=0, opponents=opponents, **RULES)
    envs.reset()
    return lambda: envs.step(envs.action_masks().argmax(axis=1))[2].sum()


@pytest.mark.parametrize("make", [single, vector, sb3, games])
@pytest.mark.parametrize("kind", [Noting, NotingBatches, NotingArrays])
@pytest.mark.parametrize("named", [False, True])
def test_no_seat_sees_what_another_noted(make, kind, named, monkeypatch):
    monkeypatch.setattr("support.Noting", kind, raising=False)
    MEMORIES.clear()
    step = make("support:Noting" if named else kind())
    for _ in range(6):
        step()
    assert len(set().union(*MEMORIES)) >= 3
    assert {len(seats) for seats in MEMORIES} == {1}


@pytest.mark.parametrize(
    "make",
    [
        *(single, vector, same_step, sb3, games),
        pytest.param(lambda agent: single(agent, on_illegal="forfeit"), id="forfeit"),
        pytest.param(lambda agent: vector(agent, max_episode_steps=1), id="time limit"),
    ],
)
def test_each_seat_hears_once_in_the_step_that_ends_its_game(make):
    HEARD.clear()
    step, endings = make(Listener()), 0
    for _ in range(12):
        endings += step()
        assert sum(map(len, HEARD)) == 3 * endings
    assert endings
    assert max(map(len, HEARD)) == 1


def test_a_reset_tells_of_the_game_that_it_breaks_off():
    HEARD.clear()
    env = gymnasium.make("Cluedo-v1", opponents=Listener(), **RULES)
    for _ in range(2):
        env.reset(seed=0)
    assert [[view.is_over for view in views] for views in HEARD] == [[False]] * 3 + [[]] * 3
