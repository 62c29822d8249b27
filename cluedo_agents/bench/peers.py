"""Other environments that play one game at a time, at random, through their usual Python interfaces."""

import random

import gymnasium

from cluedo_agents.bench.timing import Workload


def open_spiel(name: str, parameters: dict[str, int]) -> Workload | None:
    """A decision is an action with the observation tensor and legal actions. Chance nodes are extra work."""
    try:
        import pyspiel
    except ImportError:
        return None
    game, rng = pyspiel.load_game(name, parameters), random.Random(0)

    def play() -> int:
        state, decisions = game.new_initial_state(), 0
        while not state.is_terminal():
            if not state.is_chance_node():
                state.observation_tensor()
                decisions += 1
            state.apply_action(rng.choice(state.legal_actions()))
        return decisions

    return play


def cartpole() -> Workload:
    env, rng, steps = gymnasium.make("CartPole-v1"), random.Random(0), 100
    env.reset(seed=0)

    def play() -> int:
        for _ in range(steps):
            if any(env.step(rng.getrandbits(1))[2:4]):
                env.reset()
        return steps

    return play
