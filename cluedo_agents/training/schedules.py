"""How the step size and the entropy weight change over a run."""

import math

from cluedo_agents.training.config import Config


def learning_rate(config: Config, steps: int) -> float:
    done = min(steps / config.steps, 1)
    return (1 - done) * config.ppo.learning_rate + done * config.ppo.final_learning_rate


def entropy_weight(config: Config, steps: int) -> float:
    first, last, done = config.ppo.entropy, config.ppo.final_entropy, min(steps / config.steps, 1)
    if config.ppo.entropy_schedule == "linear":
        return (1 - done) * first + done * last
    if config.ppo.entropy_schedule == "power":
        # first / updates ** exponent, with the exponent that ends at `last`.
        done = math.log1p(steps / config.rollout_size) / math.log1p(config.steps / config.rollout_size)
    return first * (last / first) ** done
