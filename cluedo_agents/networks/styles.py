"""The card-scoring network, extended to read each rival's latest questions one by one and in order.

Tallies say which cards a rival has named. Its style shows in how it puts a question together: whether it repeats a
card, names one that it must hold, or keeps to the likely ones.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from cluedo_agents.networks.cards import CardScorer
from cluedo_agents.networks.features import Pairs, Position, Sections
from cluedo_agents.networks.interface import NetworkSpec
from cluedo_agents.networks.layers import Dense
from cluedo_env import CluedoError

_QUESTIONS = 5  # of each rival. The section `recent` has a bit for each of the last eight.


class Questions(NamedTuple):
    features: Tensor  # [feature, age, rival, game]: three rows for each trait of the cards, and two for the age
    cards: Tensor  # [kind, age, rival, game]
    asked: Tensor  # [age, rival, game]: 0 where the rival has not asked so many


class StyleScorer(CardScorer):
    added_layers: tuple[str, ...] = ("style.",)
    """A run may start from weights that lack these."""
    bits: Tensor  # [age]: the bit of `recent` for each question
    card_numbers: Tensor  # [kind, card]: a card's number in the row of its kind, and else 0

    def __init__(self, spec: NetworkSpec) -> None:
        if not (spec.encoding.tallies and spec.encoding.beliefs):
            raise CluedoError("the styles network reads the tallies and the beliefs; turn them on, or use another")
        super().__init__(spec)
        self.register_buffer("bits", 128 >> torch.arange(_QUESTIONS, dtype=torch.int16), persistent=False)
        card_numbers = self.reader.kind_flags * torch.arange(len(spec.rules.cards))
        self.register_buffer("card_numbers", card_numbers, persistent=False)
        blank = self.questions(self.reader.blank_sections(), self.reader.blank_position())
        width = spec.width
        units = width // 2 + 1
        self.style = nn.ModuleDict(
            {
                "question": Dense(len(blank.features), units),
                "rival": Dense(2 * units + width, width),
                # It begins at zero, so with a cards network's weights this network at first plays as that one does.
                "out": Dense(2 * width, width, bias=False, gain=0.0),
            }
        )

    def questions(self, part: Sections, position: Position) -> Questions:
        """Recover each rival's latest questions from the bits of `recent`, and describe the cards in them."""
        rivals = slice(1, 1 + len(position.present))
        recent = (part["recent"][rivals] * 256).to(torch.int16).transpose(0, 1)
        named = (recent[:, None] & self.bits[:, None, None] > 0).float()  # [card, age, rival, game]
        asked = named[: self.reader.kinds[0]].sum(0)
        cards = (self.card_numbers @ named.flatten(1)).round().long().view(-1, *asked.shape)  # [kind, age, rival, game]

        by_rival = [part[name][rivals].transpose(0, 1) for name in ("known", "named", "odds", "may_have_seen")]
        shared = [position.odds, part["seen"], part["known"][0], part["named"].sum(0) / 2]
        traits = [each.gather(0, cards.flatten(0, 1)) for each in by_rival]
        traits += [each.gather(0, cards.flatten(0, 2)) for each in shared]
        # Whether the question before it named the same card.
        repeats = torch.cat([cards[:, :-1] == cards[:, 1:], torch.zeros_like(cards[:, :1], dtype=torch.bool)], 1)
        ages = (self.bits / 128)[None, :, None, None].expand(1, *asked.shape)
        followed = torch.cat([asked[1:], torch.zeros_like(asked[:1])])  # it was not the rival's first question
        features = torch.cat([*(each.view(cards.shape) for each in traits), repeats * followed, ages, followed[None]])
        return Questions(features, cards, asked)

    def embed_rivals(self, sections: Sections, position: Position, pairs: Pairs) -> tuple[Tensor, Tensor | None]:
        tallied, _ = super().embed_rivals(sections, position, pairs)
        with torch.autocast(tallied.device.type, enabled=False):
            questions = self.questions(sections, position)
        embedded = self.style["question"](questions.features).relu() * questions.asked
        latest = embedded[:, 0]
        styles = self.style["rival"](torch.cat([tallied.relu(), latest, embedded.sum(1) / 2])).relu()
        # Rivals are often alike, so what one shows of its style tells of the others too.
        table = (styles * position.present).sum(1, keepdim=True) / 2
        styles = torch.cat([styles, table.expand_as(styles)])
        rivals = tallied + self.style["out"](styles)
        return rivals, self.tell_cards(sections, position, questions, styles)

    def tell_cards(self, sections: Sections, position: Position, questions: Questions, styles: Tensor) -> Tensor | None:
        """Return messages from the questions to the cards, by [unit, card, game]. This network sends none."""
        return None
