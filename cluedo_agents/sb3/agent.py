"""A trained MaskablePPO as an agent."""

import hashlib
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy

from cluedo_agents.importing import search_current_folder
from cluedo_agents.sb3.policy import CardPolicy
from cluedo_env import EVENT_FIELDS, ArrayAgent, CluedoError, Rules, checks
from cluedo_env.agents.arrays import draw_by_weight
from cluedo_env.encodings.encoding import MAX_EVENTS, Encoding
from cluedo_env.errors import brief
from cluedo_env.variant.actions import SPACES
from cluedo_env.variant.rules import PRESETS

_KEYWORDS = ("actions", "beliefs", "events", "tallies")


class SB3Agent(ArrayAgent):
    """Play a trained MaskablePPO, as in `evaluate(SB3Agent(model), "logician")`.

    The action space and the observation follow from the sizes of the model's spaces. The agent is `stateless`, so it
    plays the model's weights as they are at each decision, and can be an opponent while the model trains. It is also
    a `Policy`. A saved model can be named instead, as `model.zip:trust=true`.

    Args:
        model: A `MaskablePPO` of sb3-contrib with any policy, trained on a Cluedo environment, with or without
            `MaskInObservation`. If its environment is a `VecNormalize`, observations are normalised by that.
        greedy: Whether to play the likeliest legal action, as `evaluate_policy` does, rather than to sample one.
        **encoding: The environment's `actions`, `beliefs`, `events` and `tallies`, if you want them checked.

    Attributes:
        training_steps: The model's `num_timesteps` when the agent was made.

    Raises:
        CluedoError: If the model is of another kind. Also when it is seated, if it was trained on another variant.
    """

    stateless = True

    def __init__(self, model: MaskablePPO, greedy: bool = True, **encoding: Any) -> None:
        if not isinstance(getattr(model, "policy", None), MaskableActorCriticPolicy):
            raise CluedoError(
                f"SB3Agent takes a MaskablePPO of sb3-contrib, not {brief(model)}; "
                "for a saved one, give make_agent('model.zip:trust=true')"
            )
        self._policy = model.policy
        self.greedy = checks.flag(greedy, "greedy")
        self.training_steps = int(model.num_timesteps)
        self._normaliser = model.get_vec_normalize_env()
        self._keys, self._sizes = _read_spaces(model.observation_space, model.action_space)
        self._example = _last_observation(model, self._keys)
        if self._normaliser is None and self._example is not None and np.abs(self._example).max() > 1:
            raise CluedoError(
                "the model was trained on normalised observations; load its VecNormalize, and give SB3Agent "
                "MaskablePPO.load(path, env=that)"
            )
        given = checks.fields(encoding, "the keywords of SB3Agent", [], _KEYWORDS)
        stated = self._policy.design.spec.encoding if isinstance(self._policy, CardPolicy) else Encoding(**given)
        known = _KEYWORDS if isinstance(self._policy, CardPolicy) else given
        self._known = tuple((key, getattr(stated, key)) for key in known)
        for preset in self._fitting_presets()[:1]:
            self.check_rules(Rules.preset(preset))

    @property
    def version(self) -> str:
        """A digest of the weights, so that results say which model played."""
        digest = hashlib.sha256()
        for weights in self._policy.state_dict().values():
            digest.update(weights.float().numpy(force=True).tobytes())
        return f"sb3-{digest.hexdigest()[:12]}" + ("" if self.greedy else ":greedy=false")

    def check_rules(self, rules: Rules) -> None:
        """Take the action space and observation that have the model's sizes in this variant, or refuse the variant."""
        found = _encodings(rules, self._sizes, self._known)
        if not found:
            presets = " or ".join(self._fitting_presets())
            raise CluedoError(
                f"the model has {self._sizes[0]:,} inputs and {self._sizes[1]:,} actions, which fit no observation and "
                "action space of these rules; play the variant that it was trained on"
                + (f", perhaps the preset {presets}" if presets else ", and train it with no wrapper that resizes them")
            )
        # A number of events can be exactly as long as the beliefs or tallies that it replaces.
        if len(found) > 1 and self._example is not None:
            found = [each for each in found if _can_be_read(self._example, each, rules)] or found
        for key in _KEYWORDS:
            setattr(self, key, getattr(found[0], key))

    def _fitting_presets(self) -> list[str]:
        return [name for name in PRESETS if _encodings(Rules.preset(name), self._sizes, self._known)]

    def action_odds(self, observations: NDArray[np.float32], masks: NDArray[np.bool_]) -> NDArray[np.float32]:
        """Return the probability of each action, by [row, action]."""
        logits = self._logits(observations, masks)
        if self.greedy:
            return (np.arange(masks.shape[1]) == logits.argmax(axis=1, keepdims=True)).astype(np.float32)
        weights = np.exp(logits - logits.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)

    def act_arrays(
        self, observations: NDArray[np.float32], masks: NDArray[np.bool_], luck: NDArray[np.float32]
    ) -> NDArray[np.integer]:
        """Return one legal action for each row."""
        return draw_by_weight(self.action_odds(observations, masks), luck)

    @torch.no_grad()
    def _logits(self, observations: NDArray[np.float32], masks: NDArray[np.bool_]) -> NDArray[np.float32]:
        inputs: Any = observations
        if self._keys:
            inputs = dict(zip(self._keys, (observations, masks.astype(np.int8)), strict=True))
        if self._normaliser is not None:
            inputs = self._normaliser.normalize_obs(inputs)
        if self._policy.training:
            self._policy.set_training_mode(False)  # as `predict` does
        distribution: Any = self._policy.get_distribution(self._policy.obs_to_tensor(inputs)[0])
        return np.where(masks, distribution.distribution.logits.float().numpy(force=True), -np.inf)


def _read_spaces(observations: spaces.Space, actions: spaces.Space) -> tuple[tuple[str, ...], tuple[int, int]]:
    """The keys of the observation and the mask, if they are in a Dict, and the numbers of inputs and actions."""
    keys: tuple[str, ...] = ()
    vector = observations
    if isinstance(observations, spaces.Dict) and len(observations) == 2:
        keys = tuple(sorted(observations, key=lambda key: observations[key].dtype != np.float32))
        vector = observations[keys[0]]
    if not (isinstance(vector, spaces.Box) and len(vector.shape) == 1 and isinstance(actions, spaces.Discrete)):
        raise CluedoError(
            f"the model's spaces, {brief(observations)} and {brief(actions)}, are not those of a Cluedo environment; "
            "for a model that needs wrappers of your own, write an ArrayAgent"
        )
    return keys, (vector.shape[0], int(actions.n))


def _last_observation(model: MaskablePPO, keys: tuple[str, ...]) -> np.ndarray | None:
    """One that the model saw in training, which a saved model keeps too. It is normalised only if that is lost."""
    last: Any = model._last_obs if model.get_vec_normalize_env() is None else model._last_original_obs
    if last is None:
        return None
    return np.array((last[keys[0]] if keys else last)[0])


def _can_be_read(observation: np.ndarray, encoding: Encoding, rules: Rules) -> bool:
    """Whether the sections that are one-hot are so, in this layout."""
    sections = (observation[encoding.slices(rules)[name]] for name in ("phase", "players", "active"))
    return all(section[section != 0].tolist() == [1] for section in sections)


@lru_cache(maxsize=256)
def _encodings(rules: Rules, sizes: tuple[int, int], known: tuple[tuple[str, Any], ...]) -> list[Encoding]:
    """Those that have these numbers of inputs and actions, and agree with what is known, the fewest events first."""
    found = []
    for actions, beliefs, tallies in product(SPACES, (True, False), (True, False)):
        plain = Encoding(actions, beliefs, 0, tallies)
        events, rest = divmod(sizes[0] - plain.observation_size(rules), len(EVENT_FIELDS))
        if not rest and 0 <= events <= MAX_EVENTS and len(plain.action_table(rules)) == sizes[1]:
            found.append(Encoding(actions, beliefs, events, tallies))
    found.sort(key=lambda each: each.events)
    return [each for each in found if all(getattr(each, key) == value for key, value in known)]


def load_zip(path: Path, **keywords: Any) -> SB3Agent:
    """Load a saved MaskablePPO. This unpickles the file, so the user must have said to trust it."""
    search_current_folder()  # its policy may be a class of the user's
    try:
        # With the stored seed, loading would seed the global generators.
        model = MaskablePPO.load(path, device="cpu", seed=None)
    except Exception as error:
        cause = f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"
        raise CluedoError(f"cannot load {path} ({cause}); give a zip that MaskablePPO.save wrote") from error
    return SB3Agent(model, **keywords)
