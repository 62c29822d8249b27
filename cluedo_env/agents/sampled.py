"""A Policy made of an agent that only acts, by asking it again and again."""

import inspect
import io
import pickle
import random
from collections import Counter
from dataclasses import asdict
from typing import Any

import numpy as np

from cluedo_env import checks
from cluedo_env.agents.arrays import ArrayAgent
from cluedo_env.agents.interface import Policy
from cluedo_env.agents.traits import Traits, check_plays
from cluedo_env.errors import CluedoError, brief
from cluedo_env.game.game import View
from cluedo_env.rules.chance import derive_seed
from cluedo_env.variant.rules import Rules

SAMPLES, MAX_SAMPLES = 32, 1_000_000
_WATCHED_FIRST, _WATCHED_EVERY = 64, 64  # the views at which an agent is watched for a memory


def as_policy(agent: Any, samples: int = SAMPLES, seed: int = 0) -> Any:
    """A Policy as it is. Any other agent's probabilities are the shares of `samples` answers, alike at each visit."""
    traits, samples, seed = Traits.of(agent), checks.whole(samples, "samples", 1, MAX_SAMPLES), checks.seed(seed)
    if traits.is_policy:
        return agent
    if traits.runs_program:
        raise CluedoError("a program follows one game at a time, so it is no policy; measure it by playing games")
    kind = _SampledArrays if traits.encoding and not traits.takes_context else _SampledViews
    return kind(agent, traits, samples, seed)


class _SampledArrays(ArrayAgent):
    def __init__(self, agent: Any, traits: Any, samples: int, seed: int) -> None:
        vars(self).update(asdict(traits.encoding))
        self._agent, self._samples, self._seed = agent, samples, seed

    def check_rules(self, rules: Rules) -> None:
        check_plays(self._agent, rules)

    def act_arrays(self, observations: np.ndarray, masks: np.ndarray, luck: np.ndarray) -> np.ndarray:
        return self._agent.act_arrays(observations, masks, luck)

    def action_odds(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        shares, rows = np.zeros(masks.shape), np.arange(len(masks))
        # One number from each equal part of [0, 1) estimates better than independent ones do.
        for part, offset in enumerate(np.random.default_rng(self._seed).random(self._samples)):
            luck = np.full(len(masks), (part + offset) / self._samples * (1 - 1e-7), np.float32)
            choices = np.asarray(self.act_arrays(observations, masks, luck))
            if choices.shape != rows.shape or choices.min() < 0 or choices.max() >= masks.shape[1]:
                raise CluedoError(f"act_arrays gives {brief(choices.tolist())}; return an action for each row")
            shares[rows, choices] += 1 / self._samples
        return shares


class _SampledViews(Policy):
    def __init__(self, agent: Any, traits: Traits, samples: int, seed: int) -> None:
        self._agent, self._samples, self._seed = agent, samples, seed
        self._stateless, self._views_seen = traits.stateless, 0

    def action_probabilities(self, view: View) -> dict[int, float]:
        rng = np.random.default_rng(derive_seed(self._seed, f"{view.seat} {view.hand} {view.events().tobytes()!r}"))
        self._views_seen += 1
        if not self._stateless and (self._views_seen <= _WATCHED_FIRST or self._views_seen % _WATCHED_EVERY == 0):
            self._refuse_a_memory(view)
        counts = Counter[int]()
        for _ in range(self._samples):
            self._reset(view, rng)
            counts[view.action(self._agent.act(view))] += 1
        return {action: count / self._samples for action, count in counts.items()}

    def _reset(self, view: View, rng: np.random.Generator) -> None:
        if hasattr(self._agent, "reset"):
            self._agent.reset(view.seat, rng)

    def _refuse_a_memory(self, view: View) -> None:
        """Solvers ask about information states out of order, which is right only if the view alone decides."""
        self._reset(view, rng := np.random.default_rng(self._views_seen))
        before = _attributes(self._agent)
        for step in (lambda: self._agent.act(view), lambda: self._reset(view, rng)):
            step()
            if changed := [name for name, value in _attributes(self._agent).items() if value != before.get(name)]:
                raise CluedoError(
                    f"the agent has a memory (its {brief(changed[0])} changes), and a policy's play must follow from "
                    "the view alone; give it action_probabilities(view), or `stateless = True` if that attribute does "
                    "not affect its play"
                )


class _WithoutGenerators(pickle.Pickler):
    """Drawing a random number is no memory."""

    def persistent_id(self, value: object) -> str | None:
        return "generator" if isinstance(value, np.random.Generator | np.random.RandomState | random.Random) else None


def _attributes(agent: object) -> dict[str, bytes | int]:
    """Each as bytes that change when it does. They are only compared, never loaded."""
    found: dict[str, bytes | int] = {}
    for name, value in inspect.getmembers_static(agent):
        if not name.startswith("__") and not inspect.isroutine(value):
            try:
                is_slot = inspect.ismemberdescriptor(value)
                _WithoutGenerators(written := io.BytesIO()).dump(getattr(agent, name) if is_slot else value)
                found[name] = written.getvalue()
            except Exception:  # a lock or a connection, say
                found[name] = id(value)
    return found
