"""What is not a rate: memory, start-up, the slowest belief update, and the environment's share of training."""

import os
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable

import numpy as np

from cluedo_agents.bench.rates import heuristic_actions
from cluedo_agents.workspace import temporary_folder
from cluedo_env import Game, Games, Rules, View
from cluedo_env.variant.actions import Action

# Processor time leaves out what other programs take, but Windows counts it in steps of 16 ms.
_fine_clock = time.perf_counter if sys.platform == "win32" else time.process_time

_FIRST_STEP = """import time; start = time.perf_counter()
import gymnasium, cluedo_env
env = gymnasium.make("Cluedo-v1")
env.step(env.reset(seed=0)[1]["action_mask"].argmax())
print(time.perf_counter() - start)"""


def bytes_per_game(count: int) -> float:
    """The peak while games are played, without the observations."""
    script = heuristic_actions(Rules(), count)
    first = Games(Rules(), 1, 0)  # loading compiled code is no cost of the games
    first.step(first.masks.argmax(axis=1))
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
    with temporary_folder("cluedo-cache-") as empty:
        environment = {**os.environ, **({"CLUEDO_CACHE": str(empty)} if cold else {})}
        done = subprocess.run([sys.executable, "-c", _FIRST_STEP], env=environment, capture_output=True, check=True)
    return float(done.stdout)


def _update_seconds(view: View) -> float:
    start = _fine_clock()
    view.deal_count()
    return _fine_clock() - start


def _without_accusing(game: Game) -> list[int]:
    table, board = game.rules.action_table, game.rules.floor_plan
    return [
        action
        for action in game.legal_actions()
        if table[action].kind != "declare" and not (board and _moves_to(table[action]) == board.centre)
    ]


def _moves_to(action: Action) -> int | None:
    return action.place if action.kind == "move" else None


def at_random(game: Game, rng: np.random.Generator) -> int:
    """Any action but an accusation, so that the game goes on to its turn limit."""
    return int(rng.choice(_without_accusing(game)))


def keeping_clauses_open(game: Game, rng: np.random.Generator) -> int:
    """Head for rooms, and ask only what the next seat can answer, so that nobody is ever seen to lack a card."""
    rules, view, legal = game.rules, game.view(game.to_move or 0), _without_accusing(game)
    table = rules.action_table
    if view.phase != "suggest":
        rooms = range(len(rules.card_set.rooms))
        return int(rng.choice([action for action in legal if _moves_to(table[action]) in rooms] or legal))
    hand = set(game.deal.hands[(view.seat + 1) % rules.players])
    room = view.places[view.characters[view.seat]]
    answered = [action for action in legal if hand & {room, *(rules.cards[card] for card in table[action].cards)}]
    return int(rng.choice(answered or legal))


def slowest_update(rules: Rules, games: int, choose: Callable[[Game, np.random.Generator], int]) -> float:
    """The slowest count of any seat after any question, in seconds."""
    slowest = 0.0
    Game(rules).view(0).deal_count()  # loads the compiled code
    for seed in range(games):
        game, rng = Game(rules, seed), np.random.default_rng(seed)
        while not game.is_over:
            game.apply(action := choose(game, rng))
            if rules.action_table[action].kind == "suggest":
                slowest = max(slowest, *(_update_seconds(game.view(seat)) for seat in range(rules.players)))
    return slowest


def training_share(steps: int) -> float:
    """The part of the quick training's wall time that is spent in calls to the environment."""
    from cluedo_agents.training.config import load_config
    from cluedo_agents.training.trainer import Trainer

    quick = load_config("quick")
    config = quick.model_copy(
        update={"steps": steps, "evaluation": quick.evaluation.model_copy(update={"against": []})}
    )

    trainer, marks = Trainer(config), []
    trainer.train(lambda *_: marks.append((trainer.game_seconds, time.perf_counter())))
    # From the second rollout on, when everything has been compiled and loaded.
    return (marks[-1][0] - marks[1][0]) / (marks[-1][1] - marks[1][1])
