"""A network that plays from the ordered events, and needs neither beliefs nor tallies.

Each event that names a card is a token, embedded with its age. Tokens and the cards that they name exchange messages:
the cards first sum their tokens, which can learn any tally. Then each token hears of its cards and of its seat's play,
and writes to its cards again, which can learn deductions such as "two of the three lie elsewhere".
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from cluedo_agents.networks.features import EventReader, Events
from cluedo_agents.networks.interface import NetworkSpec, Outputs
from cluedo_agents.networks.layers import Dense
from cluedo_agents.networks.scoring import Scoring
from cluedo_env import EVENT_KINDS, CluedoError
from cluedo_env.variant.cards import MAX_SEATS

_TELLING = ("suggest", "show", "peek", "name", "accuse")  # where moves have led is in the rest of the observation
_HALF_LIVES = (6.0, 20.0, 60.0)  # in events


class _Tokens(NamedTuple):
    """All games' tokens in one list, without padding. Seats and cards are numbered over the games, games last."""

    embeddings: Tensor  # [token, unit]
    seat: Tensor  # [token]
    link_token: Tensor  # [link]: a link joins a token to a card that it names
    link_card: Tensor


def _sum_into(count: int, index: Tensor, rows: Tensor) -> Tensor:
    return rows.new_zeros(count, rows.shape[1]).index_add_(0, index, rows)


class SequenceScorer(Scoring):
    is_telling: Tensor
    half_lives: Tensor

    def __init__(self, spec: NetworkSpec) -> None:
        if not spec.encoding.events:
            raise CluedoError("the sequence network reads events; set env.events, for example to 192")
        super().__init__(spec)
        blank, width = self.reader.position(self.reader.sections(torch.zeros(1, spec.observation_size))), spec.width
        self.events = EventReader(spec)
        self.register_buffer(
            "is_telling", torch.tensor([k in _TELLING for k in (None, *EVENT_KINDS)]), persistent=False
        )
        self.register_buffer("half_lives", torch.tensor(_HALF_LIVES), persistent=False)
        # By kind, seat and other seat together, since who was passed over depends on all three.
        self.roles = nn.Parameter(0.3 * torch.randn(1 + len(EVENT_KINDS), 1 + MAX_SEATS, 1 + MAX_SEATS, width))
        self.timing = nn.Linear(len(_HALF_LIVES) + 1, width)
        self.first_card = nn.Linear(len(blank.cards), width)
        self.card_to_token, self.seat_to_token = nn.Linear(width, width), nn.Linear(width, width, bias=False)
        self.card_to_link = nn.Linear(width, width, bias=False)
        self.card = Dense(2 * width, width, bias=False)
        self.correction = Dense(width, 1, bias=False, gain=0.0)
        self.rival = Dense(len(blank.rivals) + width, width)
        self.add_scoring_layers(spec, blank)

    def _tokens(self, observations: Tensor) -> _Tokens:
        rows = self.events.rows(observations)
        kinds = self.events.kinds(rows)
        game, step = self.is_telling[kinds].nonzero(as_tuple=True)
        events = self.events.decode(rows[game, step])
        # A card that was shown out of sight tells nothing that its suggestion has not.
        kept = events.cards.amax(1).nonzero()[:, 0]
        game, step, events = game[kept], step[kept], Events(*(column[kept] for column in events))

        age = kinds.count_nonzero(1)[game] - step
        timing = torch.cat([torch.exp2(-age[:, None] / self.half_lives), events.result[:, None]], 1)
        _, seats, others, _ = self.roles.shape
        roles = self.roles.flatten(0, 2).index_select(0, (events.kind * seats + events.seat) * others + events.other)
        token, column = events.cards.nonzero(as_tuple=True)
        games = len(observations)
        return _Tokens(
            embeddings=roles + self.timing(timing),
            seat=(events.seat - 1) * games + game,
            link_token=token,
            link_card=(events.cards[token, column] - 1) * games + game[token],
        )

    def forward(self, observations: Tensor, envelope: Tensor | None = None) -> Outputs:
        with torch.autocast(observations.device.type, enabled=False):
            position = self.reader.position(self.reader.sections(observations))
            tokens, (_, count, games) = self._tokens(observations), position.cards.shape
            embeddings, token_of, card_of = tokens.embeddings, tokens.link_token, tokens.link_card

            cards = self.first_card(position.cards.flatten(1).T)
            cards = cards.index_add_(0, card_of, embeddings.index_select(0, token_of)).relu_()
            named = _sum_into(len(embeddings), token_of, cards.index_select(0, card_of))
            heard = embeddings + self.card_to_token(named / 2)
            seats = _sum_into(MAX_SEATS * games, tokens.seat, heard.relu()) / 4
            heard = heard + self.seat_to_token(seats).index_select(0, tokens.seat)
            links = (heard.index_select(0, token_of) + self.card_to_link(cards).index_select(0, card_of)).relu_()
            told = _sum_into(count * games, card_of, links)

        cards = self.card.rectified(*(each.T.unflatten(1, (count, games)) for each in (cards, told)))
        styles = seats.T.unflatten(1, (MAX_SEATS, games))[:, 1 : 1 + len(position.present)]
        table = (self.rival(torch.cat([position.rivals, styles])).relu() * position.present).sum(1) / 2
        return self.score(position, cards, table, self.correction(cards)[0], envelope)
