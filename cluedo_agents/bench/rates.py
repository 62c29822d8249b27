"""Our own throughput. Each function sets a workload up, and returns it ready to be timed."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

from cluedo_env import Games, Rules
from cluedo_env.batch.batch import Batch
from cluedo_env.batch.core import game_seeds

Workload = Callable[[], int]
"""Does a little work, and returns how many decisions (or games) that was."""
STEPS = 120
_SETTLING_STEPS = 100  # played before timing, so that games of all ages are in the batch


def seated(name: str, rules: Rules, count: int) -> Batch:
    batch = Batch(rules, [rules.players] * count)
    batch.seatings["slot"] = batch.slot_for(name)
    batch.seed(game_seeds(0, count))
    return batch


def heuristic_actions(rules: Rules, count: int) -> np.ndarray:
    """By step and game, what gamblers play in `Games(rules, count, seed=0)`, game after game."""
    batch = seated("gambler-v1", rules, count)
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


def random_legal(masks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One legal action for each row, each as likely as the others."""
    rows, width = masks.shape
    legal = np.flatnonzero(masks)
    starts = np.searchsorted(legal, np.arange(rows + 1) * width)
    return legal[starts[:-1] + (rng.random(rows) * np.diff(starts)).astype(int)] % width


def _settled(step: Workload) -> Workload:
    for _ in range(_SETTLING_STEPS):
        step()
    return step


def batched(rules: Rules, count: int, beliefs: bool = True, threads: int = 1) -> Workload:
    """Sensible play, which gives the beliefs real work. It is recorded first, so that choosing is not timed."""
    games = Games(rules, count, 0, beliefs=beliefs, threads=threads)
    script = heuristic_actions(rules, count)

    def replay() -> int:
        games.reset(0)
        decisions = 0
        for actions in script:
            games.step(actions)
            decisions += len(games.observations)
        return decisions

    return replay


def batched_at_random(count: int, beliefs: bool) -> Workload:
    """The same work that the batched peers are given."""
    games, rng = Games(Rules(), count, 0, beliefs=beliefs), np.random.default_rng(0)

    def step() -> int:
        games.step(random_legal(games.masks, rng))
        return len(games.observations)

    return _settled(step)


def vector(count: int, **keywords: Any) -> Workload:
    """The learner plays at random. Its actions are drawn inside the timed loop, in the way that people write it."""
    envs = gymnasium.make_vec("Cluedo-v1", count, **keywords)
    info, rng, ended = envs.reset(seed=0)[1], np.random.default_rng(0), 0

    def step() -> int:
        nonlocal info, ended
        masks, decisions = info["action_mask"], count - ended  # a step that only begins a game again is no decision
        _, _, terminated, truncated, info = envs.step((rng.random(masks.shape) * masks).argmax(axis=1))
        ended = int(np.count_nonzero(terminated | truncated))
        return decisions

    return _settled(step)


def single() -> Workload:
    env, rng = gymnasium.make("Cluedo-v1", actions="full"), np.random.default_rng(0)
    env.reset(seed=0)

    def episode() -> int:
        info, steps, over = env.reset()[1], 0, False
        while not over:
            _, _, terminated, truncated, info = env.step(rng.choice(np.flatnonzero(info["action_mask"])))
            steps, over = steps + 1, terminated or truncated
        return steps

    return episode


def whole_games(count: int) -> Workload:
    batch = seated("gambler-v1", Rules(), count)

    def play() -> int:
        batch.begin(batch.rows)
        batch.play_on(batch.rows)
        return count

    return play
