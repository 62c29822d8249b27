"""`Encoding`: an action space and a kind of observation, as users name them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cluedo_env import checks
from cluedo_env.encodings import choices
from cluedo_env.encodings.layout import observation_size
from cluedo_env.variant import actions
from cluedo_env.variant.names import SUSPECT_IDS
from cluedo_env.variant.notation import action_texts
from cluedo_env.variant.rules import Rules


@dataclass(frozen=True)
class Encoding:
    actions: str = "full"
    beliefs: bool = True

    def __post_init__(self) -> None:
        super().__setattr__("actions", checks.choice(self.actions, "action space", choices.SPACES))
        super().__setattr__("beliefs", checks.flag(self.beliefs, "beliefs"))

    @cached_property
    def array(self) -> np.ndarray:
        return np.array([(choices.SPACES.index(self.actions), self.beliefs)], choices.ENCODING)

    @cached_property
    def observation_size(self) -> int:
        return observation_size(self.beliefs)

    def describe(self, rules: Rules, action: int) -> str:
        texts = self.texts(rules)
        return texts[checks.whole(action, "an action", 0, len(texts) - 1)]

    def texts(self, rules: Rules) -> tuple[str, ...]:
        """The text of every action of this space, by its number."""
        full = action_texts(rules.floor_plan)
        if self.actions == "full":
            return full
        return (
            *(f"go {goal}" for goal in (*rules.floor_plan.rooms, "centre", "bonus")),
            *("roll", "pass", "peek"),
            *full[actions.SUGGEST : actions.SHOW],
            *(f"card {card}" for card in rules.cards),
            *(f"pawn {suspect}" for suspect in SUSPECT_IDS),
            *(full[actions.ACCUSE : actions.MOVE] if self.actions == "compact-accuse" else ()),
        )
