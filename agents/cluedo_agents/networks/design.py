"""`Design`: all that is needed to build a network that stored weights fit."""

from dataclasses import asdict, dataclass, fields
from typing import Any

from torch import nn

from cluedo_agents.networks.models import NETWORKS
from cluedo_env import Rules, checks
from cluedo_env.encodings.encoding import Encoding
from cluedo_env.variant.board import BOARDS

MAX_WIDTH = 2048


@dataclass(frozen=True)
class Design:
    network: str = "cards"
    width: int = 48
    context: int = 128
    actions: str = "compact"
    beliefs: bool = True
    board: Any = BOARDS[0]

    def build(self) -> nn.Module:
        return NETWORKS[checks.choice(self.network, "network", NETWORKS)](
            Rules(board=self.board),
            Encoding(self.actions, self.beliefs),
            checks.whole(self.width, "width", 1, MAX_WIDTH),
            checks.whole(self.context, "context", 2, MAX_WIDTH),
        )

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"board": Rules(board=self.board).floor_plan.to_json()}

    @classmethod
    def from_json(cls, content: object) -> "Design":
        return cls(**checks.fields(content, "the network's design", [field.name for field in fields(cls)]))
