"""`Encoding`: an action space and a kind of observation, as users name them."""

import inspect
from dataclasses import dataclass
from functools import cached_property, lru_cache
from types import MappingProxyType

import numpy as np

from cluedo_env import checks
from cluedo_env.encodings import layout
from cluedo_env.encodings.choices import ENCODING
from cluedo_env.variant.actions import SPACES, Action, action_table
from cluedo_env.variant.rules import Rules, checked_rules

MAX_EVENTS = 4096


@dataclass(frozen=True)
class Encoding:
    """How a seat is asked for a decision. The fields are the environments' keywords of the same names."""

    actions: str = "full"
    beliefs: bool = True
    events: int = 0
    tallies: bool = True

    def __post_init__(self) -> None:
        super().__setattr__("actions", checks.choice(self.actions, "action space", SPACES))
        super().__setattr__("beliefs", checks.flag(self.beliefs, "beliefs"))
        super().__setattr__("events", checks.whole(self.events, "events (how many to observe)", 0, MAX_EVENTS))
        super().__setattr__("tallies", checks.flag(self.tallies, "tallies"))

    @cached_property
    def array(self) -> np.ndarray:
        """An array of one ENCODING, for the kernels."""
        return np.array([(SPACES.index(self.actions), self.beliefs)], ENCODING)

    def sections(self, rules: Rules) -> tuple[layout.Section, ...]:
        """List the observation's sections, in order."""
        return layout.sections(rules, self.beliefs, self.events, self.tallies)

    def slices(self, rules: Rules) -> MappingProxyType[str, slice]:
        """Return the slice of each section by name."""
        return _laid_out(self, rules)[0]

    def layout_array(self, rules: Rules) -> np.ndarray:
        """Return an array of one LAYOUT, which tells the kernels where each section begins."""
        return _laid_out(self, rules)[1]

    def observation_size(self, rules: Rules) -> int:
        """Return the length of the observation."""
        return list(self.slices(rules).values())[-1].stop

    def action_table(self, rules: Rules) -> tuple[Action, ...]:
        """Return every action of this space, by its number."""
        return _actions(self.actions, rules)

    def describe(self, rules: Rules, action: int) -> str:
        """Return the text of an action of this space."""
        table = self.action_table(rules)
        return table[checks.whole(action, "an action", 0, len(table) - 1)].text


@lru_cache(maxsize=256)
def _actions(space: str, rules: Rules) -> tuple[Action, ...]:
    return action_table(rules.card_set, rules.floor_plan, space)


@lru_cache(maxsize=256)
def _laid_out(encoding: Encoding, rules: Rules) -> tuple[MappingProxyType[str, slice], np.ndarray]:
    slices = layout.slices_of(encoding.sections(rules))
    starts = tuple(slices[name].start if name in slices else layout.ABSENT for name in layout.LAYOUT.names or ())
    return MappingProxyType(slices), np.array([starts], layout.LAYOUT)


_default_rules = lru_cache(Rules)


def observation_slices(
    beliefs: bool = True, rules: Rules | None = None, events: int = 0, tallies: bool = True
) -> MappingProxyType[str, slice]:
    """Return where each named section lies in the observation.

    Args:
        beliefs: The environment's `beliefs`. Without them, the sections from `odds` to `best_odds` are left out.
        rules: The variant. The default is `Rules()`. Only variants with `leftovers="dealt"` have `hand_size`.
        events: The environment's `events`. With 0, there is no section `events`.
        tallies: The environment's `tallies`. Without them, `hand` replaces `known`, `named`, `recent`, `answered`,
            `shown`, `seen`, `face_down`, `accused`, `asked` and `unanswered`.

    Returns:
        A read-only mapping from each section's name to its slice, in the order of the observation.

    The sections are listed below, with their shapes. A first axis of 6 is the seats, counted to the left from the
    observer, and empty seats are zero. The standard game has 21 cards, 6 suspects and 10 goals, which are the rooms
    and the centre. A question is a suggestion. "Over 4" means divided by 4 and capped at 1, and a statement is a flag
    that is 1 where it is true. The phases are in the order that `View.phase` lists.
    """
    encoding = Encoding(beliefs=bool(beliefs), events=events, tallies=tallies)
    return encoding.slices(_default_rules() if rules is None else checked_rules(rules))


observation_slices.__doc__ = f"{inspect.getdoc(observation_slices)}\n\n{layout.describe_sections()}"
