"""Our own throughput. Each function sets a workload up, and returns it ready to be timed."""

import time

import gymnasium
import numpy as np

from cluedo_agents.speed.peers import Timed
from cluedo_env import Games, Rules
from cluedo_env.batch.batch import Batch

STEPS = 120


def seated(name: str, rules: Rules, count: int) -> Batch:
    batch = Batch(rules, [rules.players] * count)
    batch.seatings["driver"] = batch.driver_for(name)
    batch.seed(batch.rows)
    return batch


def heuristic_actions(rules: Rules, count: int) -> np.ndarray:
    """By step and game, what gamblers play in `Games(rules, count, seed=0)`, game after game."""
    batch = seated("gambler", rules, count)
    actions = np.zeros((STEPS, count), np.int64)
    filled = np.zeros(count, int)
    while len(rows := np.flatnonzero(filled < STEPS)):
        batch.begin(rows)
        batch.play_on(rows)
        for row in rows.tolist():
            played = batch.history(row)["action"][: STEPS - filled[row]]
            actions[filled[row] : filled[row] + len(played), row] = played
            filled[row] += len(played)
    return actions


def batched(count: int, players: int = 4, beliefs: bool = True, threads: int = 1) -> Timed:
    rules = Rules(players)
    games = Games(rules, count, 0, beliefs=beliefs, threads=threads)
    script = heuristic_actions(rules, count)

    def run(seconds: float) -> tuple[int, float]:
        decisions, start = 0, time.perf_counter()
        while not decisions or time.perf_counter() - start < seconds:
            games.reset(0)
            for actions in script:
                games.step(actions)
                decisions += len(games.observations)
        return decisions, time.perf_counter() - start

    return run


def vector(count: int) -> Timed:
    """The learner plays at random; picking its actions is timed too."""
    envs = gymnasium.make_vec("Cluedo-v0", count, actions="compact", opponents="logician")
    rng = np.random.default_rng(0)
    preferences = rng.integers(1, 128, (64, *envs.reset(seed=0)[1]["action_mask"].shape), np.int8)

    def run(seconds: float) -> tuple[int, float]:
        info, steps, start = envs.reset(seed=0)[1], 0, time.perf_counter()
        while time.perf_counter() - start < seconds:
            info = envs.step((info["action_mask"] * preferences[rng.integers(len(preferences))]).argmax(axis=1))[4]
            steps += count
        return steps, time.perf_counter() - start

    return run


def single() -> Timed:
    env, rng = gymnasium.make("Cluedo-v0", opponents="logician"), np.random.default_rng(0)

    def run(seconds: float) -> tuple[int, float]:
        info, steps, start = env.reset(seed=0)[1], 0, time.perf_counter()
        while time.perf_counter() - start < seconds:
            legal = info["action_mask"].nonzero()[0]
            _, _, terminated, truncated, info = env.step(legal[int(rng.random() * len(legal))])
            if terminated or truncated:
                info = env.reset()[1]
            steps += 1
        return steps, time.perf_counter() - start

    return run


def whole_games(count: int) -> Timed:
    batch = seated("gambler", Rules(), count)

    def run(seconds: float) -> tuple[int, float]:
        games, start = 0, time.perf_counter()
        while time.perf_counter() - start < seconds:
            batch.begin(batch.rows)
            batch.play_on(batch.rows)
            games += count
        return games, time.perf_counter() - start

    return run
