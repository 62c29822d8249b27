"""`ArrayAgent`: an agent that decides from observations and masks."""

import inspect
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cluedo_env.agents.interface import Context, Seeded, check_to_move
from cluedo_env.encodings.encoding import Encoding
from cluedo_env.game.game import View
from cluedo_env.variant.rules import Rules


class ArrayAgent(Seeded, ABC):
    """The base of agents that decide for many games at once from observations and masks, as a network does.

    A subclass defines `act_arrays`, and sets the attributes to the keywords of the environment that it was trained in.
    It is not asked where only one action is legal. It becomes a `Policy` if it also defines
    `action_odds(observations, masks)`, which returns probabilities by [row, action].

    Attributes:
        actions: Its action space: `"full"` (the default, as in `Cluedo-v0`), `"compact"` (as in `Cluedo-v1`) or
            `"compact-accuse"`.
        beliefs: Whether its observation has the exact beliefs. True by default.
        events: How many of the latest events its observation has. 0 by default.
        tallies: Whether its observation has the counts of who asked and answered what. True by default.
        padded_events: Whether its `Context` has each seat's whole list of events. False by default.
    """

    actions: str = "full"
    beliefs: bool = True
    events: int = 0
    tallies: bool = True
    padded_events: bool = False
    _seats_asked: frozenset[int] = frozenset()

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if hasattr(cls, "action_odds") and not hasattr(cls, "action_probabilities"):
            cls.action_probabilities = _probabilities_from_odds  # type: ignore[attr-defined]

    @abstractmethod
    def act_arrays(
        self, observations: NDArray[np.float32], masks: NDArray[np.bool_], luck: NDArray[np.float32]
    ) -> NDArray[np.integer]:
        """Choose an action in each of several games.

        Add a parameter named `context` to get a `Context` as well.

        Args:
            observations: By [row, input], what the seat to move sees in each game.
            masks: By [row, action], whether the action is legal.
            luck: By row, a uniform random number in [0, 1). Sample with it, and results repeat.

        Returns:
            For each row, an action of the agent's own space. In a list, an exception fails that game alone.
        """

    def check_rules(self, rules: Rules) -> None:
        """Raise a `CluedoError` if this agent cannot play that variant. By default it can play any."""

    def reset(self, seat: int, rng: np.random.Generator) -> None:
        """Get ready for a new game that is played through `act`."""
        self._rng = rng
        self._seats_asked = frozenset()

    def act(self, view: View) -> int:
        """Ask `act_arrays` about one view, and return its choice as a full action."""
        mask = _mask_for(self, view)
        uniforms = self.generator.random(1, np.float32)
        choice = mask.argmax()
        if mask.sum() > 1:
            context = {"context": self._context_of(view)} if has_context(self.act_arrays) else {}
            choice = self.act_arrays(_observation_for(self, view), mask[None], uniforms, **context)[0]
            if isinstance(choice, BaseException):
                raise choice
        return view.expand(int(choice), self.actions, self.beliefs)

    def _context_of(self, view: View) -> Context:
        """Through `act` there is one game, and `reset` says when it is new."""
        context = Context(np.zeros(1, np.int64), np.array([view.seat]), np.array([view.seat not in self._seats_asked]))
        self._seats_asked |= {view.seat}
        if not self.padded_events:
            return context
        events = view.events()
        return context._replace(events=events[None], lengths=np.array([len(events)]))


def draw_by_weight(weights: NDArray[np.floating], luck: NDArray[np.floating]) -> NDArray[np.intp]:
    """Draw a column in each row in proportion to its weight, with one uniform random number in [0, 1) for each row."""
    sums = weights.cumsum(axis=1, dtype=np.float64)
    return (sums > luck[:, None] * sums[:, -1:]).argmax(axis=1)


def encoding_of(agent: ArrayAgent) -> Encoding:
    return Encoding(agent.actions, agent.beliefs, agent.events, agent.tallies)


def has_context(method: Any) -> bool:
    try:
        return "context" in inspect.signature(method).parameters
    except (TypeError, ValueError):  # no method at all, or one from an extension module
        return False


def _mask_for(agent: ArrayAgent, view: View) -> NDArray[np.bool_]:
    agent.check_rules(view.rules)
    check_to_move(view)
    return view.action_mask(agent.actions, agent.beliefs)


def _observation_for(agent: ArrayAgent, view: View) -> NDArray[np.float32]:
    return view.observation(agent.beliefs, agent.events, agent.tallies)[None]


def _probabilities_from_odds(agent: Any, view: View) -> dict[int, float]:
    """By full action. Several compact choices may stand for one."""
    mask = _mask_for(agent, view)
    chances = np.asarray(agent.action_odds(_observation_for(agent, view), mask[None])[0] if mask.sum() > 1 else mask)
    found = dict.fromkeys(view.legal_actions(), 0.0)
    total = chances.sum(dtype=float)
    for choice in np.flatnonzero(chances).tolist():
        found[view.expand(choice, agent.actions, agent.beliefs)] += float(chances[choice] / total)
    return found
