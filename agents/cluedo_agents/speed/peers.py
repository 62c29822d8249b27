"""Other environments, played at random through their usual Python interfaces."""

import random
import time
from collections.abc import Callable

import gymnasium

Timed = Callable[[float], tuple[int, float]]
"""Works for about that many seconds, and returns how much it did and how long that took."""


def open_spiel(name: str, parameters: dict[str, int]) -> Timed | None:
    """A decision is an action with the observation tensor and legal actions. Chance nodes are extra work."""
    try:
        import pyspiel
    except ImportError:
        return None
    game, rng = pyspiel.load_game(name, parameters), random.Random(0)

    def run(seconds: float) -> tuple[int, float]:
        decisions, start = 0, time.perf_counter()
        while time.perf_counter() - start < seconds:
            state = game.new_initial_state()
            while not state.is_terminal():
                if state.is_chance_node():
                    state.apply_action(rng.choice(state.legal_actions()))
                else:
                    state.observation_tensor()
                    state.apply_action(rng.choice(state.legal_actions()))
                    decisions += 1
        return decisions, time.perf_counter() - start

    return run


def cartpole() -> Timed:
    env, rng = gymnasium.make("CartPole-v1"), random.Random(0)
    env.reset(seed=0)

    def run(seconds: float) -> tuple[int, float]:
        steps, start = 0, time.perf_counter()
        while time.perf_counter() - start < seconds:
            if any(env.step(rng.getrandbits(1))[2:4]):
                env.reset()
            steps += 1
        return steps, time.perf_counter() - start

    return run
