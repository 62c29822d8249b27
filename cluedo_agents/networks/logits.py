"""How a few scores make the logits of any action space: each logit is a fixed sum of scores."""

import numpy as np

from cluedo_agents.networks.interface import NetworkSpec

CARD_SCORES = ("ask", "pick", "accuse")
"""Each card has a score for asking about it or going there, one for picking it, and one for accusing it."""
WORDS = ("centre", "bonus", "roll", "pass", "peek", "corridor", "stay")
"""The scores that belong to no card. They follow the cards'. Declaring an accusation counts as going to the centre."""


def score_matrix(spec: NetworkSpec) -> np.ndarray:
    """Weights by [score, action]."""
    rules, table = spec.rules, spec.encoding.action_table(spec.rules)
    cards, centre = len(rules.cards), len(rules.card_set.rooms)
    first = {name: number * cards for number, name in enumerate(CARD_SCORES)}
    word = {name: len(first) * cards + number for number, name in enumerate(WORDS)}
    goals = [*range(first["ask"] + cards - centre, first["ask"] + cards), word["centre"]]
    matrix = np.zeros((len(first) * cards + len(word), len(table)), np.float32)
    for scores, action in zip(matrix.T, table, strict=True):
        if action.cards:
            start = first[{"suggest": "ask", "accuse": "accuse"}.get(action.kind, "pick")]
            scores[[start + card for card in action.cards]] = 1
        elif action.kind not in ("go", "move"):
            scores[word["centre" if action.kind == "declare" else action.kind]] = 1
        elif action.place <= centre:  # type: ignore[operator]
            scores[goals[action.place]] = 1  # type: ignore[index]
        else:
            # A corridor square is worth what the goals near it are.
            near = goals[: len(goals) - rules.floor_plan.accuse_anywhere]  # type: ignore[union-attr]
            nearness = np.exp(-4 * rules.compiled["turns"][0, action.place, : len(near)])
            scores[near], scores[word["corridor"]] = nearness / nearness.sum(), 1
    return matrix
