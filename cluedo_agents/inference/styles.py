"""`Styles`: a small network that scores a player's options, once for each of several ways of playing.

It runs on NumPy. The functions that score also take torch tensors, so `cluedo_agents.cloning` fits the same code.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from cluedo_agents.inference.choices import CHANNELS, CONTEXTS, TOPICS
from cluedo_agents.inference.features import FEATURE_COUNT
from cluedo_agents.inference.marks import LEVELS, MARKS
from cluedo_env import CluedoError, checks
from cluedo_env.files import PathLike, blaming, read_json, write_atomic

Array = np.ndarray
FORMAT = 1
SHIPPED_FILE = Path(__file__).with_name("styles.json")

_WIDTH = 128
_CONTEXT_WIDTH = 48
_LARGEST_SCORE = 15.0  # two such scores add up within the range of float32's exp
_OPTIONS_AT_A_TIME = 1024

SITUATIONS = (TOPICS, CONTEXTS, 2 * MARKS)
"""All that is private about an option: its choice's topic and context, and its mark as a card or else as readiness."""
_SITUATION_INPUTS = TOPICS + 3 * LEVELS + 2 * MARKS


def weight_shapes(styles: int) -> dict[str, tuple[int, ...]]:
    """The shape of each weight, for so many styles. Only those whose name ends in `out` have a column for each."""
    return {
        "first": (FEATURE_COUNT, _WIDTH),
        "first_bias": (_WIDTH,),
        "second": (_WIDTH, _WIDTH),
        "second_bias": (_WIDTH,),
        "gates": (MARKS, _WIDTH),
        "out": (_WIDTH, styles),
        "situation": (_SITUATION_INPUTS, _CONTEXT_WIDTH),
        "situation_out": (_CONTEXT_WIDTH, styles),
    }


@cache
def situation_inputs() -> Array:
    """One-hot inputs for every situation, in the order of SITUATIONS."""
    sizes = (TOPICS, LEVELS, LEVELS, LEVELS, 2 * MARKS)
    parts = np.indices(sizes).reshape(len(sizes), -1)
    return np.hstack([np.eye(size, dtype=np.float32)[part] for size, part in zip(sizes, parts, strict=True)])


def embed(weights: Mapping[str, Any], features: Any) -> Any:
    """The hidden units of some options. Times a mark's `gates`, and then `out`, they give the public scores."""
    hidden = (features @ weights["first"] + weights["first_bias"]).clip(0, None)
    return (hidden @ weights["second"] + weights["second_bias"]).clip(0, None)


def situation_scores(weights: Mapping[str, Any], inputs: Any) -> Any:
    """By [situation, style], the part of an option's score that needs no public feature."""
    return bounded((inputs @ weights["situation"]).clip(0, None) @ weights["situation_out"])


def bounded(scores: Any) -> Any:
    return scores.clip(-_LARGEST_SCORE, _LARGEST_SCORE)


@dataclass(frozen=True, eq=False)
class Styles:
    """One or more styles. An option is chosen in proportion to its public weight times its situation's weight."""

    names: list[str]
    weights: dict[str, Array]

    @cached_property
    def _out_by_mark(self) -> Array:
        """The gates and the last layer as one matrix, so that one product scores all marks."""
        by_mark = self.weights["gates"].T[:, :, None] * self.weights["out"][:, None, :]
        return by_mark.reshape(_WIDTH, -1)

    @cached_property
    def situation_weights(self) -> Array:
        """By [topic, context, mark, style]."""
        return np.exp(situation_scores(self.weights, situation_inputs())).reshape(*SITUATIONS, -1)

    def option_weights(self, features: Array) -> Array:
        """By [option, mark, style]."""
        found = np.empty((len(features), MARKS * len(self.names)), np.float32)
        for start in range(0, len(features), _OPTIONS_AT_A_TIME):
            part = found[start : start + _OPTIONS_AT_A_TIME]
            np.matmul(embed(self.weights, features[start : start + len(part)]), self._out_by_mark, out=part)
            np.exp(part.clip(-_LARGEST_SCORE, _LARGEST_SCORE, out=part), out=part)
        return found.reshape(len(features), MARKS, len(self.names))

    def to_json(self) -> dict[str, Any]:
        weights = {name: each.astype(float).round(4).tolist() for name, each in self.weights.items()}
        return {"names": self.names, "weights": weights}

    @classmethod
    def from_json(cls, content: object) -> "Styles":
        found = checks.fields(content, "the styles", ["names", "weights"])
        names = [str(name) for name in checks.items(found["names"], "the styles' names", 1, 1000)]
        shapes = weight_shapes(len(names))
        weights = {}
        for name, values in checks.fields(found["weights"], "the styles' weights", list(shapes)).items():
            try:
                numbers = np.array(values, float)
            except (TypeError, ValueError, OverflowError):
                numbers = np.array(np.nan)
            if numbers.shape != shapes[name] or not (np.abs(numbers) < 1e3).all():
                raise CluedoError(f"the weights {name!r} must be {shapes[name]} small numbers; restore a copy")
            weights[name] = numbers.astype(np.float32)
        return cls(names, weights)


@dataclass(frozen=True, eq=False)
class Population:
    """What is believed of a stranger before it has played: the styles, their priors, and how far to trust them."""

    styles: Styles
    whole: Array
    """By style, the prior that a stranger plays it in every channel. With `mixed` it sums to 1."""
    mixed: float
    """The prior that a stranger has a style of its own for each channel."""
    by_channel: Array
    """By [channel, style], the prior of those styles. Each row sums to 1."""
    alike: float
    """The prior that the strangers at a table all play alike."""
    power: float
    """The likelihood is tempered by this power, since no style is exactly right."""
    doubt: float
    """The share of the posterior that is left to the exact count, in case all styles are wrong."""

    def save(self, path: PathLike) -> None:
        content = {name: np.round(value, 6).tolist() for name, value in vars(self).items() if name != "styles"}
        text = json.dumps({"format": FORMAT, **content, "styles": self.styles.to_json()}, separators=(",", ":"))
        write_atomic(path, text + "\n")

    @classmethod
    def load(cls, path: PathLike) -> "Population":
        content = read_json(path)
        with blaming(path):
            checks.version(content, "the styles", FORMAT)
            return cls(
                styles=Styles.from_json(content["styles"]),
                whole=np.array(content["whole"]),
                by_channel=np.reshape(content["by_channel"], (len(CHANNELS), -1)),
                **{name: content[name] for name in ("mixed", "alike", "power", "doubt")},
            )


@cache
def shipped_population() -> Population:
    """The styles that come with the package. benchmarks/fit_styles.py makes them."""
    return Population.load(SHIPPED_FILE)
