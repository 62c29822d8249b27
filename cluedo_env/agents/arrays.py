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
    """It decides for many games at once, as a network does. With `action_odds(observations, masks)` it is a Policy."""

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
        """One action for each row. `luck` is uniform in [0, 1), for agents that sample."""

    def check_rules(self, rules: Rules) -> None:
        """Raise a `CluedoError` if this agent cannot play that variant. By default it can play any."""

    def reset(self, seat: int, rng: np.random.Generator) -> None:
        self._rng, self._seats_asked = rng, frozenset()

    def act(self, view: View) -> int:
        mask, uniforms = _mask_for(self, view), self.generator.random(1, np.float32)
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
    found, total = dict.fromkeys(view.legal_actions(), 0.0), chances.sum(dtype=float)
    for choice in np.flatnonzero(chances).tolist():
        found[view.expand(choice, agent.actions, agent.beliefs)] += float(chances[choice] / total)
    return found
