"""How a few scores make the logits of any action space: each logit is a fixed sum of scores."""

import numpy as np

from cluedo_agents.networks.features import CARDS, FIRST_ROOM
from cluedo_env import Rules
from cluedo_env.encodings.encoding import Encoding

# Each card has a score for asking about it or going there, one for picking it, and one for accusing it.
ASK, PICK, ACCUSE = 0, CARDS, 2 * CARDS
WORDS = ("centre", "bonus", "roll", "pass", "peek", "corridor", "stay")
FIRST_WORD = 3 * CARDS
SCORES = FIRST_WORD + len(WORDS)


def score_matrix(rules: Rules, actions: str) -> np.ndarray:
    """Weights by [score, action]."""
    texts, places = [each.text for each in Encoding(actions).action_table(rules)], rules.floor_plan.place_names
    word = {name: FIRST_WORD + number for number, name in enumerate(WORDS)}
    goals = [*range(ASK + FIRST_ROOM, ASK + CARDS), word["centre"]]
    matrix = np.zeros((SCORES, len(texts)), np.float32)
    for action, text in enumerate(texts):
        verb, *objects = text.split()
        if verb == "move" and (place := places.index(objects[0])) > rules.floor_plan.centre:
            # A corridor square is worth what the goals near it are.
            turns = rules.setting["turns"][0, place, : len(goals) - rules.floor_plan.accuse_anywhere]
            matrix[goals[: len(turns)], action] = np.exp(-4 * turns) / np.exp(-4 * turns).sum()
            matrix[word["corridor"], action] = 1
        elif verb in word or not objects:
            matrix[word.get(verb, word["centre"]), action] = 1
        elif verb in ("go", "move") and objects[0] not in rules.cards:
            matrix[word[objects[0]], action] = 1
        else:
            first = ASK if verb in ("go", "move", "suggest") else ACCUSE if verb == "accuse" else PICK
            matrix[[first + rules.cards.index(card) for card in objects], action] = 1
    return matrix
