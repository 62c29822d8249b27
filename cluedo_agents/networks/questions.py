"""The styles network, in which each of the rivals' latest questions also updates the three cards that it named.

What a question says of one card depends on the other two, and on who asked. If nobody answered a bluffer, two of the
cards are probably its own and the third is in the envelope. Tallies by card cannot tell that.
"""

from typing import cast

import torch
from torch import Tensor, nn

from cluedo_agents.networks.cards import SILENCING_BIAS
from cluedo_agents.networks.features import Position, Sections
from cluedo_agents.networks.interface import NetworkSpec
from cluedo_agents.networks.layers import Dense
from cluedo_agents.networks.styles import Questions, StyleScorer
from cluedo_env.variant.cards import KINDS


class QuestionScorer(StyleScorer):
    added_layers = ("style.", "telling.")

    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__(spec)
        sections = self.reader.blank_sections()
        blank = self.questions(sections, self.reader.blank_position())
        traits = len(self._traits(sections, blank))
        width = spec.width
        units = width // 3 + 1
        self.telling = nn.ModuleDict(
            {
                "card": Dense(traits, units, bias=False),
                "question": Dense(KINDS * traits + 2, units),
                "asker": Dense(2 * width + 2, units, bias=False),
                # These begin at zero, so with a styles network's weights this network at first plays as that one does.
                "out": Dense(units, width, bias=False, gain=0.0),
                "clock": Dense(2, width, bias=False, gain=0.0),
            }
        )

    def _traits(self, part: Sections, questions: Questions) -> Tensor:
        """Return the features of each question's cards, by [feature, kind, age, rival, game]."""
        rivals = slice(1, 1 + questions.asked.shape[1])
        # This is 1 for all three cards of a question that nobody answered.
        unshowable = part["odds"][rivals] + part["envelope"] + part["face_up"] + part["face_down_odds"]
        unshowable = unshowable.transpose(0, 1).gather(0, questions.cards.flatten(0, 1)).view(questions.cards.shape)
        traits = questions.features[:-2].unflatten(0, (-1, KINDS))
        is_unanswered = unshowable.amin(0) > 0.999
        return torch.cat([traits, unshowable[None] ** 4, is_unanswered.expand(1, *unshowable.shape)])

    def tell_cards(self, sections: Sections, position: Position, questions: Questions, styles: Tensor) -> Tensor:
        """Return the sum of the messages that the questions send to each card, by [unit, card, game]."""
        layers = self.telling
        traits = self._traits(sections, questions)
        has_board = torch.full_like(sections["time_used"], self.has_board)
        variant = torch.cat([sections["accuse_anywhere"], has_board])
        asker = layers["asker"](torch.cat([styles, variant[:, None].expand(-1, *styles.shape[1:])]))
        question = layers["question"](torch.cat([traits.flatten(0, 1), questions.features[-2:]])) + asker[:, None]
        # The questions that have not been asked are silenced.
        bias = question + (questions.asked - 1) * SILENCING_BIAS
        messages = cast(Dense, layers["card"]).rectified(traits, plus=bias[:, None])

        units = len(messages)
        games = messages.shape[-1]
        named = questions.cards.view(1, -1, games).expand(units, -1, -1)
        sums = messages.new_zeros(units, *position.odds.shape).scatter_add(1, named, messages.view(units, -1, games))
        clock = torch.cat([sections["time_used"], has_board])
        return layers["out"](sums) + layers["clock"](clock)[:, None]
