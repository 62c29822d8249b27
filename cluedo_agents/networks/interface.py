"""What every network is built from, and what it returns. docs/training.md shows a network of one's own."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from torch import Tensor

from cluedo_env import Rules
from cluedo_env.encodings.encoding import Encoding
from cluedo_env.encodings.hidden import hidden_size


@dataclass(frozen=True)
class NetworkSpec:
    """The sizes that a network or a further module is built for. It is the first argument of the class."""

    rules: Rules
    """The variant of the game."""
    encoding: Encoding
    """The action space, and what the observation contains."""
    width: int
    """The config's `policy.width`."""
    context: int
    """The config's `policy.context`."""

    @property
    def observation_size(self) -> int:
        """The length of an observation."""
        return self.encoding.observation_size(self.rules)

    @property
    def action_count(self) -> int:
        """The number of actions, legal or not."""
        return len(self.encoding.action_table(self.rules))

    @property
    def hidden_size(self) -> int:
        """The length of the hidden labels, which `Games.hidden` describes. It is 14 times the number of cards."""
        return hidden_size(self.rules)

    @property
    def slices(self) -> Mapping[str, slice]:
        """Where each named section lies in an observation."""
        return self.encoding.slices(self.rules)


class Outputs(NamedTuple):
    """What a network makes of a batch of observations."""

    logits: Tensor
    """The actions' scores before masking, by [game, action]."""
    value: Tensor
    """The expected return, by [game, 1]."""
    guess: Tensor | None = None
    """The log-probability that a card is in the envelope, by [game, card], if the network guesses."""
