"""The card-scoring network with an eye for style: it also reads each rival's latest questions, one by one and in order.

Tallies say which cards a rival has named. Who it is shows in how it puts a question together: whether it repeats a
card, names one that it must hold, or keeps to the likely ones.
"""

import torch
from torch import Tensor

from cluedo_agents.networks.features import Position, Sections
from cluedo_agents.networks.interface import NetworkSpec, Outputs
from cluedo_agents.networks.layers import Dense
from cluedo_agents.networks.scoring import Scoring
from cluedo_env import CluedoError

_QUESTIONS = 5  # of each rival. The section `recent` has a bit for each of the last eight.


class StyleScorer(Scoring):
    bits: Tensor
    card_numbers: Tensor

    def __init__(self, spec: NetworkSpec) -> None:
        if not (spec.encoding.tallies and spec.encoding.beliefs):
            raise CluedoError("the styles network reads the tallies and the beliefs; turn them on, or use another")
        super().__init__(spec)
        self.register_buffer("bits", 128 >> torch.arange(_QUESTIONS, dtype=torch.int16), persistent=False)
        self.register_buffer("card_numbers", self.reader.kind_flags * torch.arange(len(spec.rules.cards)), False)
        sections = self.reader.sections(torch.zeros(1, spec.observation_size))
        blank = self.reader.position(sections)
        pairs, (questions, _) = self.reader.pairs(sections, blank), self._questions(sections, blank)
        width, pair, style = spec.width, max(spec.width // 3, 1), max(spec.width // 2, 1)
        self.question = Dense(len(questions), style)
        self.rival = Dense(len(blank.rivals) + len(pairs.by_rival) + 2 * style, width)
        self.rival_at_table = Dense(2 * width, width)
        self.pair = Dense(len(pairs.by_card), pair, bias=False)
        self.pair_rival = Dense(width, pair)
        self.card = Dense(len(blank.cards) + pair, width, bias=False)
        self.correction = Dense(width, 1, bias=False, gain=0.0)
        self.add_scoring_layers(spec, blank)

    def _questions(self, part: Sections, position: Position) -> tuple[Tensor, Tensor]:
        """What is known of the cards of each question, by [feature, age, rival, game]; and which were asked."""
        rivals = slice(1, 1 + len(position.present))
        recent = (part["recent"][rivals] * 256).to(torch.int16).transpose(0, 1)
        named = (recent[:, None] & self.bits[:, None, None] > 0).float()  # [card, age, rival, game]
        asked = named[: self.reader.kinds[0]].sum(0)
        cards = (self.card_numbers @ named.flatten(1)).round().long().view(-1, *asked.shape)  # [kind, age, rival, game]

        by_rival = [part[name][rivals].transpose(0, 1) for name in ("known", "named", "odds", "may_have_seen")]
        shared = [position.odds, part["seen"], part["known"][0], part["named"].sum(0) / 2]
        traits = [each.gather(0, cards.flatten(0, 1)) for each in by_rival]
        traits += [each.gather(0, cards.flatten(0, 2)) for each in shared]
        repeats = torch.cat([cards[:, :-1] == cards[:, 1:], torch.zeros_like(cards[:, :1], dtype=torch.bool)], 1)
        ages = (self.bits / 128)[None, :, None, None].expand(1, *asked.shape)
        followed = torch.cat([asked[1:], torch.zeros_like(asked[:1])])  # it was not the rival's first question
        return torch.cat(
            [*(each.view(cards.shape) for each in traits), repeats * followed, ages, followed[None]]
        ), asked

    def forward(self, observations: Tensor) -> Outputs:
        with torch.autocast(observations.device.type, enabled=False):
            sections = self.reader.sections(observations)
            position = self.reader.position(sections)
            pairs = self.reader.pairs(sections, position)
            features, asked = self._questions(sections, position)
        questions = self.question(features).relu() * asked
        rivals = self.rival(torch.cat([position.rivals, pairs.by_rival, questions[:, 0], questions.sum(1) / 2])).relu()
        # Rivals are often alike, so what one shows of its style tells of the others too.
        table = (rivals * position.present).sum(1, keepdim=True) / 2
        rivals = rivals + self.rival_at_table(torch.cat([rivals, table.expand_as(rivals)])).relu()
        # What a question means depends on who asks it. The large negative bias silences empty seats.
        bias = self.pair_rival(rivals) + (position.present - 1) * 1e4
        readings = self.pair.rectified(pairs.by_card, plus=bias.to(rivals.dtype)[:, :, None])
        cards = self.card.rectified(position.cards, readings.sum(1))
        return self.score(position, cards, (rivals * position.present).sum(1) / 2, self.correction(cards)[0])
