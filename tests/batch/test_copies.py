"""Every seat has an instance of its own, whatever its notes look like, and a live agent plays its newest weights."""

import random
import threading
import warnings
from contextlib import closing
from functools import partial

import gymnasium
import numpy as np
import pyspiel
import pytest
import torch

from cluedo_agents import evaluate, exact_exploitability, make_agent
from cluedo_agents.language import LanguageAgent
from cluedo_env import ArrayAgent, CluedoError, Games, Policy, Rules
from cluedo_env.agents.traits import Traits
from cluedo_env.openspiel import AgentBot, AgentPolicy
from noting_agents import SHAPES, InAnArray

RULES = Rules(board="speed-clue", max_turns=8)
SMALLEST = Rules.preset("tiny", edition="1x1x3", max_turns=2)
SEEN = []


@pytest.fixture(autouse=True)
def _nothing_seen():
    SEEN.clear()


def step(games, times=6):
    for _ in range(times):
        games.step(games.masks.argmax(1))


def in_games(agent):
    step(Games(RULES, 3, 0, opponents=agent))


def in_gymnasium(agent):
    env = gymnasium.make("Cluedo-v1", board="speed-clue", opponents=agent)
    for seed in range(2):
        env.step(env.reset(seed=seed)[1]["action_mask"].nonzero()[0][-1])


def in_the_arena(agent, isolate=False):
    if examples := evaluate(agent, agent, RULES, deals=2, isolate=isolate)["forfeits"]["examples"]:
        raise AssertionError(examples[0]["error"])


def as_bots(agent):
    game = pyspiel.load_game("cluedo(board=speed-clue,max_turns=8)")
    pyspiel.evaluate_bots(game.new_initial_state(), [AgentBot(agent, seat) for seat in range(4)], 0)


def as_a_policy(agent):
    AgentPolicy(pyspiel.load_game("cluedo(preset=tiny,edition=1x1x3,max_turns=2)"), agent, samples=1).to_tabular()


def in_the_solver(agent):
    exact_exploitability(agent, SMALLEST, samples=2)


PLACES = [in_games, in_gymnasium, in_the_arena, as_bots, as_a_policy, in_the_solver]


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("shape", SHAPES)
def test_notes_of_any_shape_stay_with_their_seat(shape, place):
    place(shape())
    place(f"noting_agents:{shape.__name__}")


@pytest.mark.filterwarnings("ignore:.*forfeited every game")
@pytest.mark.parametrize("place", [in_games, in_gymnasium, in_the_arena, as_bots, in_the_solver])
def test_those_agents_do_notice_a_shared_instance(place):
    agent = InAnArray()
    agent.stateless = True
    with pytest.raises((AssertionError, CluedoError), match="another seat's notes"):
        place(agent)


@pytest.mark.parametrize("place", [as_a_policy, in_the_solver])
def test_a_policy_has_an_instance_for_each_seat_too(place):
    class NotingPolicy(InAnArray, Policy):
        def action_probabilities(self, view):
            return {self.act(view): 1.0}

    place(NotingPolicy())


class Weighted:
    """Reports its weights at each decision."""

    def __init__(self):
        self.network = torch.nn.Linear(1, 1, bias=False).requires_grad_(False)
        self.network.weight.fill_(0)
        self.array, self.number = np.zeros(1), 0

    def train(self):
        self.network.weight += 1
        self.array += 1
        self.number += 1

    def act(self, view):
        SEEN.append((self.network.weight.item(), self.array[0], self.number))
        return view.legal_actions()[-1]


class WeightedWithReset(Weighted):
    def reset(self, seat, rng):
        pass


class WeightedArrays(Weighted, ArrayAgent):
    def act_arrays(self, observations, masks, luck):
        SEEN.append((self.network.weight.item(), self.array[0], self.number))
        return masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)


@pytest.mark.parametrize("kind", [Weighted, WeightedWithReset, WeightedArrays])
def test_a_live_opponent_plays_torch_weights_at_once_and_any_others_from_its_next_games(kind):
    agent = kind()
    games = Games(RULES, 4, 0, opponents={agent: 2, "logician": 1})

    def weights_seen(steps):
        SEEN.clear()
        step(games, steps)
        return set(SEEN)

    agent.train()
    assert {weights[0] for weights in weights_seen(2)} == {1}
    step(games, 20)
    assert weights_seen(4) == {(1, 1, 1)}
    agent.train()
    games.reset(seed=0)
    assert weights_seen(4) == {(2, 2, 2)}


def test_so_it_does_under_gymnasiums_own_vectoriser():
    envs = gymnasium.make_vec("Cluedo-v1", 2, vectorization_mode="sync", opponents=(agent := Weighted()))
    agent.train()
    envs.step(envs.reset(seed=0)[1]["action_mask"].argmax(axis=1))
    assert set(SEEN) == {(1, 1, 1)}


def test_in_a_vectorisers_own_process_it_is_frozen_and_says_so():
    def make(opponents):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            env = gymnasium.make("Cluedo-v1", opponents=opponents)
        env.said = [str(each.message) for each in caught if "frozen" in str(each.message)]
        return env

    makers = [partial(make, each) for each in ({Weighted(): 1, "logician": 1}, "noting_agents:InAnArray")]
    assert makers[0]().said == []
    with closing(gymnasium.vector.AsyncVectorEnv(makers, context="fork")) as envs:
        (live,), named = envs.get_attr("said")
    assert live.startswith("the opponent Weighted is a frozen copy")
    assert named == []


@pytest.mark.parametrize("generator", [np.random.default_rng(0), np.random.RandomState(0), random.Random(0)])
def test_copies_do_not_repeat_the_numbers_of_an_agents_own_generator(generator):
    class Dicer:
        def act(self, view):
            SEEN.append(self.generator.random())
            return view.legal_actions()[-1]

    agent = Dicer()
    agent.generator = generator
    in_gymnasium(agent)
    assert len(set(SEEN)) == len(SEEN) > 4


def test_a_stateless_agent_plays_itself():
    class Counter:
        stateless, decisions = True, 0

        def act(self, view):
            self.decisions += 1
            return view.legal_actions()[-1]

    in_games(agent := Counter())
    assert agent.decisions > 6


@pytest.mark.parametrize("name", ["logician", "sleuth", "sleuth:search=2", "llm"])
def test_our_promise_of_no_state_is_not_made_for_a_subclass(name):
    agent = LanguageAgent(lambda messages: "") if name == "llm" else make_agent(name)
    assert Traits.of(agent).stateless
    agent.__class__ = type("Mine", (type(agent),), {"act": lambda self, view: 0, "__module__": "mine"})
    assert not Traits.of(agent).stateless
    type(agent).stateless = True
    assert Traits.of(agent).stateless


def test_a_subclass_of_a_heuristic_plays_by_its_own_act():
    class Watched(type(make_agent("logician"))):
        def act(self, view):
            SEEN.append((self, view.seat))
            return super().act(view)

    in_games(Watched())
    assert len({instance for instance, _ in SEEN}) == len(set(SEEN)) >= 9


@pytest.mark.parametrize("place", PLACES)
def test_an_agent_that_cannot_be_copied_is_told_what_to_declare(place):
    agent = InAnArray()
    agent.lock = threading.Lock()
    with pytest.raises(CluedoError, match=r"cannot be copied.*lock.*stateless = True"):
        place(agent)


def test_a_sentinel_stays_itself():
    missing = object()

    class Waiting:
        plan = missing

        def act(self, view):
            assert self.plan is missing
            return view.legal_actions()[-1]

    in_games(Waiting())


def test_its_own_deepcopy_decides_what_is_shared():
    class Connection:
        def __init__(self):
            self.lock = threading.Lock()

        def __deepcopy__(self, memo):
            return self

    agent = InAnArray()
    agent.connection = Connection()
    in_games(agent)
