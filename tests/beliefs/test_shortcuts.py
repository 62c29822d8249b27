"""The envelope's candidates and its likeliest cards are found by shortcuts, which must agree with a full count."""

import numpy as np
import pytest

from cluedo_agents import make_agent
from cluedo_env import Game, Rules

VARIANTS = [
    *({"players": players, "board": "speed-clue"} for players in (2, 3, 6)),
    {"players": 4, "board": "speed-clue", "edition": "3x3x5", "leftovers": "dealt"},
    {"players": 5, "board": "speed-clue", "answers": "all"},
]


def accusers(rules, seed):
    """At each turn of a game of random questions, the view of a seat that has just declared. Some accuse at random."""
    game, rng = Game(rules, seed), np.random.default_rng(seed)
    while not game.is_over and game.turn < 30:
        if game.view(0).phase == "end":
            declared = game.copy()
            declared.apply("accuse")
            yield declared.view(declared.to_move)
            game = declared if rng.random() < 0.05 else game
        game.apply("pass" if game.view(0).phase == "end" else rng.choice(game.legal_actions()))


@pytest.mark.parametrize("keywords", VARIANTS, ids=str)
def test_shortcuts_agree_with_the_count_of_every_envelope(keywords, games=3):
    logician = make_agent("logician")  # handed a declared game, it accuses any three of its candidates
    for seed in range(games):
        for view in accusers(Rules(**keywords), seed):
            accused = np.array(list(logician.action_probabilities(view).values())) > 0
            chances = view.envelopes()
            suspects, weapons, rooms = (chances.any(axis=others) for others in ((1, 2), (0, 2), (0, 1)))
            assert (accused == (suspects[:, None, None] & weapons[:, None] & rooms).ravel()).all()
            likeliest = view.expand(view.action_mask("compact").argmax()) - view.legal_actions()[0]
            assert chances.ravel()[likeliest] == chances.max()
