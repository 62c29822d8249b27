"""A task must stay what it was when people published scores on it.

If one of these tests fails, do not renew its value. Either keep the old behaviour under the old name, or give the task
a new version in cluedo_env/envs/tasks.py, pin that, and measure docs/tasks.md again. The observations are pinned in
tests/encodings/test_digests.py.
"""

import hashlib
import json
import random

import pytest

from cluedo_agents import exact_exploitability, make_agent
from cluedo_agents.tasks.games import play_test_deals
from cluedo_env import Game
from cluedo_env.envs.tasks import TASKS

DECLARATIONS = {
    "race-v1": "11900a86edf8",
    "memory-v1": "2e21e0fb78e9",
    "strangers-v1": "9ec5357bb252",
    "equilibrium-v1": "6cc275d6044a",
}
TEST_GAMES = {"race-v1": "fe0af72bb350", "memory-v1": "74efb43b9bf4", "strangers-v1": "eecbecfb2b9e"}
POLICIES = {"race-v1": "503439af4784", "memory-v1": "2e700273ce5b", "strangers-v1": "1cd939d44c28"}
BY_LABEL = {f"{task.name}-v{task.version}": task for task in TASKS.values()}
WITH_RIVALS = [label for label, task in BY_LABEL.items() if task.rivals]


def digest(value):
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


@pytest.mark.parametrize("label", BY_LABEL)
def test_the_declaration_is_pinned(label):
    task = BY_LABEL[label]
    terms = [task.keywords, task.test_rivals, task.baseline, task.events_only, task.deals, task.budgets]
    assert digest(terms) == DECLARATIONS[label]


@pytest.mark.parametrize("label", WITH_RIVALS)
def test_the_test_deals_and_the_play_on_them_are_pinned(label):
    """Every action of 800 games. In `strangers` they have all the styles, and the baseline."""
    task = BY_LABEL[label]
    games = []

    def note(deals, played, rival):
        for row in range(len(played.table)):
            game = played.batch.game(row)
            games.append([game.deal.hands, [(event.seat, event.action, event.result) for event in game.history()]])

    play_test_deals(task, [(task.baseline or "logician-v1", rival) for rival in task.test_rivals], 200, note)
    assert len(games) == 800
    assert digest(games) == TEST_GAMES[label]


@pytest.mark.parametrize("label", WITH_RIVALS)
def test_the_rivals_probabilities_are_pinned(label):
    """Played games hardly show a small change in a probability, and a reader of the rivals depends on them."""
    task = BY_LABEL[label]
    names = [*task.test_rivals[:10], task.rivals]
    if label == "strangers-v1":
        names[-1:] = [f"{task.rivals}:seed={style}" for style in range(12)]  # the plain one draws a style for each game
    found = []
    for seed in range(22):
        rival = make_agent(names[seed % len(names)])
        game = Game(task.rules, seed)
        rng = random.Random(seed)
        while not game.is_over and game.turn < 30:
            chances = rival.action_probabilities(game.view(game.to_move))
            # In thousandths, and cut at an odd place, so that no processor's rounding errors matter.
            weights = {action: int(1000 * chance + 0.318) for action, chance in sorted(chances.items())}
            found.append({action: weight for action, weight in weights.items() if weight})
            game.apply(rng.choices(list(weights), list(weights.values()))[0])
    assert sum(len(weights) > 1 for weights in found) > 20
    assert digest(found) == POLICIES[label]


def test_the_game_of_equilibrium_is_pinned():
    result = exact_exploitability("random-v1", BY_LABEL["equilibrium-v1"].rules)
    assert result["tree"] == {"deals": 72, "nodes": 5_268_660, "information_states": 312_914}
    assert result["exploitability"] == pytest.approx(0.4613, abs=5e-5)
