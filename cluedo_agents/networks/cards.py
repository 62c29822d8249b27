"""The card-scoring network, which reads the tallies and the exact beliefs."""

import torch
from torch import Tensor

from cluedo_agents.networks.features import Pairs, Position, Sections
from cluedo_agents.networks.interface import NetworkSpec, Outputs
from cluedo_agents.networks.layers import Dense
from cluedo_agents.networks.scoring import Scoring
from cluedo_env import CluedoError


class CardScorer(Scoring):
    def __init__(self, spec: NetworkSpec) -> None:
        if not spec.encoding.tallies:
            raise CluedoError("the cards network reads the tallies; turn them on, or use the sequence network")
        super().__init__(spec)
        sections = self.reader.sections(torch.zeros(1, spec.observation_size))
        blank = self.reader.position(sections)
        pairs = self.reader.pairs(sections, blank)
        width, pair = spec.width, max(spec.width // 3, 1)
        self.pair = Dense(len(pairs.by_card), pair, bias=False)
        self.pair_rival = Dense(width, pair)
        self.pair_table = Dense(width, pair, bias=False)
        self.card = Dense(len(blank.cards) + pair, width, bias=False)
        self.correction = Dense(width, 1, bias=False, gain=0.0)
        self.rival = Dense(len(blank.rivals) + len(pairs.by_rival), width)
        self.add_scoring_layers(spec, blank)

    def embed_rivals(self, sections: Sections, position: Position, pairs: Pairs) -> tuple[Tensor, Tensor | None]:
        """By [unit, rival, game]; and whatever they add to the cards, by [unit, card, game]. Both before the ReLU."""
        return self.rival(torch.cat([position.rivals, pairs.by_rival])), None

    def forward(self, observations: Tensor, envelope: Tensor | None = None) -> Outputs:
        with torch.autocast(observations.device.type, enabled=False):
            sections = self.reader.sections(observations)
            position = self.reader.position(sections)
            pairs = self.reader.pairs(sections, position)
        rivals, told = self.embed_rivals(sections, position, pairs)
        rivals = rivals.relu()
        table = (rivals * position.present).sum(1) / 2
        # What a question means depends on who asks it. The large negative bias silences empty seats.
        bias = self.pair_rival(rivals) + self.pair_table(table)[:, None] + (position.present - 1) * 1e4
        readings = self.pair.rectified(pairs.by_card, plus=bias.to(rivals.dtype)[:, :, None])
        cards = self.card.rectified(position.cards, readings.sum(1), plus=told)
        # Exact odds ignore why rivals ask what they ask. A learned correction reads that.
        return self.score(position, cards, table, self.correction(cards)[0], envelope)
