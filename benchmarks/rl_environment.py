"""Steps a second of OpenSpiel's rl_environment under random play, in ratio to Leduc poker in the same run."""

import random
import time

from open_spiel.python import rl_environment

import cluedo_env.openspiel  # noqa: F401 - registers the game

GAMES = ("leduc_poker", "cluedo(preset=tiny)", "cluedo(preset=small)", "cluedo")
ROUNDS, SECONDS = 5, 0.4


def rate(env, rng):
    steps, start = 0, time.process_time()
    while time.process_time() < start + SECONDS:
        step = env.reset()
        while not step.last():
            step, steps = env.step([rng.choice(step.observations["legal_actions"][step.current_player()])]), steps + 1
    return steps / (time.process_time() - start)


if __name__ == "__main__":
    envs, rng = [rl_environment.Environment(game) for game in GAMES], random.Random(0)
    best = [max(rates) for rates in zip(*([rate(env, rng) for env in envs] for _ in range(ROUNDS)), strict=True)]
    for game, steps in zip(GAMES, best, strict=True):
        print(f"{game:22}{steps:8,.0f} steps a second, {steps / best[0]:.3f} of Leduc poker's")
