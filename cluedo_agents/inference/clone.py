"""`Clone`: one learned style as a `Policy`, and the folder that holds it."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np

from cluedo_agents.inference.choices import BY_CARD, Script, cards_named
from cluedo_agents.inference.likelihoods import Scores, score, weigh_choice
from cluedo_agents.inference.marks import SHEET, mark_cards
from cluedo_agents.inference.styles import FORMAT, Styles
from cluedo_env import CluedoError, Policy, View, checks
from cluedo_env.agents.interface import check_to_move
from cluedo_env.beliefs.infostate import InfoStateArrays
from cluedo_env.compiler import entry
from cluedo_env.files import PathLike, blaming, read_json, user_path, write_atomic
from cluedo_env.rules.history import STEP

Array = np.ndarray
FILE = "clone.json"


@entry
def _weigh_actions(arrays: InfoStateArrays, scores: Scores, sheets: Array, actions: Array, weights: Array) -> None:
    variant = arrays.variants[0]
    table = arrays.tables[0]
    own = arrays.owns[0]
    mark_cards(variant.cards, table, own, arrays.scratch[0], sheets[0])
    for index in range(len(actions)):
        named = cards_named(variant, table, actions[index])
        for choice in scores.choices:
            # Without a board, an accusation may be declared in place of a suggestion. It then names no cards.
            if named or scores.options[choice.first].action != BY_CARD:
                factor = weigh_choice(scores, choice, table, own, sheets[0], actions[index], named)
                weights[index] *= factor * scores.sums[0, 0] / scores.sums[1, 0]


class Clone(Policy):
    """A model of how one agent or person plays, as `cluedo clone` learns it.

    It plays any variant, needs no torch, and is read by `posterior` much faster than another Python policy. It peeks
    and uses bonus cards at random.

    Attributes:
        styles: The learned network, with one style.
        report: What `cluedo clone` measured.
        version: A name that changes with the weights.
    """

    stateless = True

    def __init__(self, styles: Styles, report: dict[str, Any]) -> None:
        self.styles = styles
        self.report = report
        digest = hashlib.sha256(json.dumps(styles.to_json()["weights"]).encode()).hexdigest()
        self.version = f"clone-{digest[:12]}"

    def action_probabilities(self, view: View) -> dict[int, float]:
        """Give the chance of each legal action."""
        check_to_move(view)
        actions = view.legal_actions()
        weights = np.ones(len(actions))
        if len(actions) > 1:
            arrays = view.for_kernels()[0]
            # The last action is a suggestion wherever one is on offer, so the script has all the decision's choices.
            steps = np.array([(actions[-1], view.seat, 0)], STEP)
            script = Script(arrays.variants, arrays.tables, steps, view.rules.floor_plan is not None)
            scores = score(script, 1 << view.seat, self.styles)
            _weigh_actions(arrays, scores, np.zeros(1, SHEET), np.array(actions), weights)
        return dict(zip(actions, (weights / weights.sum()).tolist(), strict=True))

    def save(self, folder: PathLike) -> None:
        """Write the clone into a folder."""
        content = {"format": FORMAT, "report": self.report, "styles": self.styles.to_json()}
        write_atomic(Path(folder) / FILE, json.dumps(content, allow_nan=False) + "\n")

    @classmethod
    def load(cls, folder: PathLike) -> "Clone":
        """Read the folder that `cluedo clone` wrote. It holds only numbers, and no code is run."""
        path = user_path(folder) / FILE
        content = read_json(path)
        with blaming(path):
            checks.version(content, "the clone", FORMAT)
            found = checks.fields(content, "the clone", ["format", "report", "styles"])
            styles = Styles.from_json(found["styles"])
            if len(styles.names) != 1:
                raise CluedoError(f"a clone has one style, not {len(styles.names)}; restore a copy")
        return cls(styles, found["report"])


def is_clone_folder(path: Path) -> bool:
    return (path / FILE).is_file()
