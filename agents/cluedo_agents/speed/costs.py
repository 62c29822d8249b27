"""What is not a rate: memory, start-up, the slowest belief update, and the environment's share of training."""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from cluedo_agents.speed.rates import heuristic_actions
from cluedo_env import Game, Games, Rules, View

MOVE, CENTRE = int(Rules().setting["first_action"]["move"][0]), len(Rules().card_set.rooms)

_FIRST_STEP = """import time; start = time.perf_counter()
import gymnasium, cluedo_env
env = gymnasium.make("Cluedo-v0")
env.step(env.reset(seed=0)[1]["action_mask"].argmax())
print(time.perf_counter() - start)"""


def bytes_per_game(count: int) -> float:
    """The peak while games are played, without the observations."""
    script = heuristic_actions(Rules(), count)
    tracemalloc.start()
    try:
        games = Games(Rules(), count, 0)
        for actions in script:
            games.step(actions)
            size = games.observations.nbytes
        return (tracemalloc.get_traced_memory()[1] - size) / count
    finally:
        tracemalloc.stop()


def start_seconds(cold: bool) -> float:
    with tempfile.TemporaryDirectory() as empty:
        environment = {**os.environ, **({"CLUEDO_CACHE": empty} if cold else {})}
        done = subprocess.run([sys.executable, "-c", _FIRST_STEP], env=environment, capture_output=True, check=True)
    return float(done.stdout)


def _update_seconds(view: View) -> float:
    start = time.perf_counter()
    view.deal_count()
    return time.perf_counter() - start


def _keeps_clauses_open(game: Game, rng: np.random.Generator) -> int:
    """Ask only what the next seat can answer, so that nobody is ever seen to lack a card."""
    view = game.view(game.to_move or 0)
    if view.phase != "suggest":
        legal = [action for action in view.legal_actions() if action != MOVE + CENTRE]
        return int(rng.choice([action for action in legal if MOVE <= action < MOVE + CENTRE] or legal))
    hand = set(game.deal.hands[(view.seat + 1) % 6])
    room = view.places[view.characters[view.seat]]
    answered = [action for action in view.legal_actions() if hand & {room, *view.describe(action).split()}]
    return int(rng.choice(answered or view.legal_actions()))


def _never_accuses(game: Game, rng: np.random.Generator) -> int:
    return int(rng.choice([action for action in game.legal_actions() if action != MOVE + CENTRE]))


def slowest_update(games: int, open_clauses: bool) -> float:
    """The slowest count of any seat after any question, with six seats playing to the turn limit."""
    choose, slowest = _keeps_clauses_open if open_clauses else _never_accuses, 0.0
    Game().view(0).deal_count()
    for seed in range(games):
        game, rng = Game(Rules(6), seed), np.random.default_rng(seed)
        while not game.is_over:
            game.apply(action := choose(game, rng))
            if game.describe(action).startswith("suggest"):
                slowest = max(slowest, *(_update_seconds(game.view(seat)) for seat in range(6)))
    return slowest


def training_share(steps: int) -> float:
    """The part of the quick training's wall time that is spent in calls to the environment."""
    from cluedo_agents.training.config import load_config
    from cluedo_agents.training.trainer import Trainer

    quick, spent = load_config("quick"), [0.0]
    config = quick.model_copy(
        update={"steps": steps, "evaluation": quick.evaluation.model_copy(update={"against": []})}
    )

    def timed(method: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            start = time.perf_counter()
            result = method(*arguments)
            spent[0] += time.perf_counter() - start
            return result

        return call

    with tempfile.TemporaryDirectory() as folder:
        trainer = Trainer(config, Path(folder))
        vector = trainer.games.games
        for owner, name in ((trainer.games, "step_wait"), (vector, "action_masks"), (vector._episodes, "envelopes")):
            setattr(owner, name, timed(getattr(owner, name)))
        marks = []
        trainer.train(lambda *_: marks.append((spent[0], time.perf_counter())))
    # From the second rollout on, when everything has been compiled and loaded.
    return (marks[-1][0] - marks[1][0]) / (marks[-1][1] - marks[1][1])
