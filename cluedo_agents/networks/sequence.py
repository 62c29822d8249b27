"""A network that plays from the ordered events, and needs neither beliefs nor tallies.

Each event that names a card is a token, embedded with its age. There are two rounds of message passing. In the first,
each card sums the tokens that name it, which can learn any tally. The second updates each token from its cards and
its player, and then updates those cards. That can learn deductions such as "two of these three cards lie elsewhere,
so the third was shown".
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from cluedo_agents.networks.features import EventReader, Events
from cluedo_agents.networks.interface import NetworkSpec, Outputs
from cluedo_agents.networks.layers import Dense
from cluedo_agents.networks.scoring import Scoring
from cluedo_env import EVENT_KINDS, CluedoError
from cluedo_env.variant.cards import MAX_SEATS

# Moves are left out, since the rest of the observation says where they have led.
_INFORMATIVE = ("suggest", "show", "peek", "name", "accuse")
_HALF_LIVES = (6.0, 20.0, 60.0)  # in events

AfterRound = Callable[[int, Tensor], Tensor]
"""Gets a round's number and its features by [card, game, unit], and returns the features to go on with."""


class _Tokens(NamedTuple):
    """All games' tokens in one list, without padding. Card c of game g has the number c * games + g, as do seats."""

    embeddings: Tensor  # [token, unit]
    seat: Tensor  # [token]
    link_token: Tensor  # [link]: a link joins a token to a card that it names
    link_card: Tensor  # [link]


def _sum_into(count: int, index: Tensor, rows: Tensor) -> Tensor:
    """Return `count` sums, where `index` says which sum each row belongs to."""
    return rows.new_zeros(count, rows.shape[1]).index_add_(0, index, rows)


class EventScorer(Scoring):
    """The layers that the `sequence` and `recurrent` networks have in common."""

    is_informative: Tensor
    half_lives: Tensor

    def __init__(self, spec: NetworkSpec) -> None:
        if not spec.encoding.events:
            raise CluedoError("the sequence and recurrent networks read events; set env.events, for example to 192")
        super().__init__(spec)
        blank = self.reader.blank_position()
        width = spec.width
        self.events = EventReader(spec)
        is_informative = torch.tensor([kind in _INFORMATIVE for kind in (None, *EVENT_KINDS)])
        self.register_buffer("is_informative", is_informative, persistent=False)
        self.register_buffer("half_lives", torch.tensor(_HALF_LIVES), persistent=False)
        # By kind, seat and other seat together, since who was passed over depends on all three.
        self.roles = nn.Parameter(0.3 * torch.randn(1 + len(EVENT_KINDS), 1 + MAX_SEATS, 1 + MAX_SEATS, width))
        self.timing = nn.Linear(len(_HALF_LIVES) + 1, width)
        self.first_card = nn.Linear(len(blank.cards), width)
        self.card_to_token = nn.Linear(width, width)
        self.seat_to_token = nn.Linear(width, width, bias=False)
        self.card_to_link = nn.Linear(width, width, bias=False)
        self.card = Dense(2 * width, width, bias=False)
        self.correction = Dense(width, 1, bias=False, gain=0.0)
        self.rival = Dense(len(blank.rivals) + width, width)
        self.add_scoring_layers(spec, blank)

    def _tokens(self, observations: Tensor) -> _Tokens:
        rows = self.events.rows(observations)
        kinds = self.events.kinds(rows)
        game, step = self.is_informative[kinds].nonzero(as_tuple=True)
        events = self.events.decode(rows[game, step])

        # A card that was shown out of sight tells nothing that its suggestion has not.
        kept = events.cards.amax(1).nonzero()[:, 0]
        game = game[kept]
        step = step[kept]
        events = Events(*(column[kept] for column in events))

        age = kinds.count_nonzero(1)[game] - step
        timing = torch.cat([torch.exp2(-age[:, None] / self.half_lives), events.result[:, None]], 1)
        _, seats, others, _ = self.roles.shape
        role = (events.kind * seats + events.seat) * others + events.other
        token, column = events.cards.nonzero(as_tuple=True)
        games = len(observations)
        return _Tokens(
            embeddings=self.roles.flatten(0, 2).index_select(0, role) + self.timing(timing),
            seat=(events.seat - 1) * games + game,
            link_token=token,
            link_card=(events.cards[token, column] - 1) * games + game[token],
        )

    def read_events(self, observations: Tensor, after_round: AfterRound, envelope: Tensor | None = None) -> Outputs:
        """Pass messages between the events and the cards, and then score the cards."""
        with torch.autocast(observations.device.type, enabled=False):
            position = self.reader.position(self.reader.sections(observations))
            tokens = self._tokens(observations)
            _, card_count, games = position.cards.shape
            by_card = (card_count, games)

            # First round: each card sums the tokens that name it.
            cards = self.first_card(position.cards.flatten(1).T)
            cards = cards.index_add_(0, tokens.link_card, tokens.embeddings.index_select(0, tokens.link_token))
            cards = after_round(0, cards.relu_().unflatten(0, by_card)).flatten(0, 1)

            # Second round: each token is updated from its cards and its player, and then updates those cards.
            named = _sum_into(len(tokens.embeddings), tokens.link_token, cards.index_select(0, tokens.link_card))
            updated = tokens.embeddings + self.card_to_token(named / 2)
            seats = _sum_into(MAX_SEATS * games, tokens.seat, updated.relu()) / 4
            updated = updated + self.seat_to_token(seats).index_select(0, tokens.seat)
            from_token = updated.index_select(0, tokens.link_token)
            from_card = self.card_to_link(cards).index_select(0, tokens.link_card)
            deduced = _sum_into(card_count * games, tokens.link_card, (from_token + from_card).relu_())
            deduced = after_round(1, deduced.unflatten(0, by_card)).flatten(0, 1)

        cards = self.card.rectified(cards.T.unflatten(1, by_card), deduced.T.unflatten(1, by_card))
        styles = seats.T.unflatten(1, (MAX_SEATS, games))[:, 1 : 1 + len(position.present)]
        rivals = self.rival(torch.cat([position.rivals, styles])).relu()
        table = (rivals * position.present).sum(1) / 2
        return self.score(position, cards, table, self.correction(cards)[0], envelope)


class SequenceScorer(EventScorer):
    """It knows only the events that are in the observation."""

    def forward(self, observations: Tensor, envelope: Tensor | None = None) -> Outputs:
        return self.read_events(observations, lambda _, cards: cards, envelope)
