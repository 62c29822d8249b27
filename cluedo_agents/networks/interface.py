"""What every network is built from, and what it returns. docs/training.md shows a network of one's own."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from torch import Tensor

from cluedo_env import Rules
from cluedo_env.encodings.encoding import Encoding


@dataclass(frozen=True)
class NetworkSpec:
    rules: Rules
    encoding: Encoding
    width: int
    context: int

    @property
    def observation_size(self) -> int:
        return self.encoding.observation_size(self.rules)

    @property
    def action_count(self) -> int:
        return len(self.encoding.action_table(self.rules))

    @property
    def slices(self) -> Mapping[str, slice]:
        """Where each named section lies in an observation."""
        return self.encoding.slices(self.rules)


class Outputs(NamedTuple):
    logits: Tensor  # [game, action], before masking
    value: Tensor  # [game, 1]
    guess: Tensor | None = None  # [game, card]: the log-probability that the card is in the envelope
