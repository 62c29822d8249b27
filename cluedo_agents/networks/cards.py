"""The card-scoring network, which reads the tallies and the exact beliefs."""

from functools import reduce

import torch
from torch import Tensor

from cluedo_agents.networks.features import Pairs, Position, Sections
from cluedo_agents.networks.interface import NetworkSpec, Outputs
from cluedo_agents.networks.layers import Dense
from cluedo_agents.networks.scoring import Scoring
from cluedo_env import CluedoError

SILENCING_BIAS = 1e4
"""Subtracted before a ReLU, it makes the units zero."""


class CardScorer(Scoring):
    """Small shared layers embed each rival, each pair of a rival and a card, and then each card."""

    def __init__(self, spec: NetworkSpec) -> None:
        if not spec.encoding.tallies:
            raise CluedoError("the cards network reads the tallies; turn them on, or use the sequence network")
        super().__init__(spec)
        blank = self.reader.blank_position()
        pairs = self.reader.pairs(self.reader.blank_sections(), blank)
        width = spec.width
        pair_width = max(width // 3, 1)
        self.pair = Dense(len(pairs.by_card), pair_width, bias=False)
        self.pair_rival = Dense(width, pair_width)
        self.pair_table = Dense(width, pair_width, bias=False)
        self.card = Dense(len(blank.cards) + pair_width, width, bias=False)
        self.correction = Dense(width, 1, bias=False, gain=0.0)
        self.rival = Dense(len(blank.rivals) + len(pairs.by_rival), width)
        self.add_scoring_layers(spec, blank)

    def embed_rivals(self, sections: Sections, position: Position, pairs: Pairs) -> tuple[Tensor, Tensor | None]:
        """Return the rivals by [unit, rival, game], and any messages to the cards by [unit, card, game].

        Both are before the ReLU.
        """
        return self.rival(torch.cat([position.rivals, pairs.by_rival])), None

    def forward(self, observations: Tensor, envelope: Tensor | None = None) -> Outputs:
        with torch.autocast(observations.device.type, enabled=False):
            sections = self.reader.sections(observations)
            position = self.reader.position(sections)
            pairs = self.reader.pairs(sections, position)
        rivals, messages = self.embed_rivals(sections, position, pairs)
        rivals = rivals.relu()
        present = position.present.to(rivals.dtype)
        table = (rivals * present).sum(1) / 2

        # What a question means depends on who asks it. Empty seats are silenced.
        bias = self.pair_rival(rivals) + self.pair_table(table)[:, None] + (present - 1) * SILENCING_BIAS
        readings = self.pair.rectified(pairs.by_card, plus=bias[:, :, None])
        of_all_rivals = reduce(torch.add, readings.unbind(1))  # in bfloat16, `sum` takes five times as long
        cards = self.card.rectified(position.cards, of_all_rivals, plus=messages)
        # Exact odds ignore why rivals ask what they ask. A learned correction reads that.
        return self.score(position, cards, table, self.correction(cards).squeeze(0), envelope)
