"""The events of an observation as whole numbers again."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from cluedo_agents.networks.interface import NetworkSpec
from cluedo_env import EVENT_FIELDS, EVENT_SCALES


class Events(NamedTuple):
    """The columns that networks read. Each is its value plus one, so that 0 is none."""

    kind: Tensor
    seat: Tensor
    other: Tensor
    result: Tensor
    cards: Tensor  # with a last axis of four: the suspect, weapon, room and single card named


class EventReader(nn.Module):
    scales: Tensor

    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__()
        self._section = spec.slices["events"]
        self.register_buffer("scales", torch.tensor(EVENT_SCALES, dtype=torch.float32), persistent=False)

    def rows(self, observations: Tensor) -> Tensor:
        """By [game, event, field], still scaled."""
        return observations[:, self._section].unflatten(1, (-1, len(EVENT_FIELDS)))

    def kinds(self, rows: Tensor) -> Tensor:
        column = EVENT_FIELDS.index("kind")
        return (rows[..., column] * EVENT_SCALES[column]).long()

    def decode(self, rows: Tensor) -> Events:
        field = dict(zip(EVENT_FIELDS, (rows * self.scales).long().unbind(-1), strict=True))
        cards = torch.stack([field[name] for name in ("suspect", "weapon", "room", "card")], -1)
        return Events(field["kind"], field["seat"], field["other"], field["result"], cards)
