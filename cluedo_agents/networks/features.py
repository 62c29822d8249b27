"""An observation, rearranged by card, by rival, and by pair of the two. Features come first and games last."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from cluedo_agents.networks.interface import NetworkSpec
from cluedo_agents.networks.layers import best_of_kind, transposed
from cluedo_env import EVENT_FIELDS, EVENT_SCALES
from cluedo_env.variant.cards import MAX_SEATS

# Sections by name. Those that an observation lacks are left out. Stored weights depend on the order.
_TALLY_PLANES = ("known", "named", "recent", "answered")
_PAIR = (*_TALLY_PLANES, "shown", "odds", "may_have_seen")
_SEAT = ("out", "active", "summoned", "asked", "unanswered", "to_centre", "in_corridor", "peeks")
_CARD = ("hand", "seen", "face_up", "face_down", "question", "accused", "face_down_odds")
_GOAL = ("goal_turns", "goal_now", "goal_linked", "goal_to_centre")
_GLOBAL = ("phase", "players", "roll", "turn", "accuse_anywhere", "entropy", "best_odds")

Sections = dict[str, Tensor]


class Position(NamedTuple):
    """The features that every network which scores cards reads."""

    cards: Tensor  # [feature, card, game]
    rivals: Tensor  # [feature, rival, game]
    present: Tensor  # [rival, game]
    overall: Tensor  # [feature, game]
    odds: Tensor  # [card, game]: exact envelope odds, or else uniform over the unseen cards
    here: Tensor  # [room, game]: where the observer's pawn is


class Pairs(NamedTuple):
    """What the tallies and beliefs say of each rival and each card."""

    by_card: Tensor  # [feature, rival, card, game]
    by_rival: Tensor  # [feature, rival, game]: sums over the cards


def _pick(sections: Sections, names: tuple[str, ...]) -> list[Tensor]:
    return [sections[name] for name in names if name in sections]


class Reader(nn.Module):
    """It turns observations into features. It has no weights, but as a module it moves with the network."""

    kind_flags: Tensor  # [kind, card]
    kind_of_card: Tensor  # [card]
    seat_orders: Tensor  # [feature, seat, table size]

    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__()
        self.kinds = list(spec.rules.card_set.shape)
        self._shapes = {each.name: each.shape for each in spec.encoding.sections(spec.rules) if each.name != "events"}
        self._sizes = [math.prod(shape) for shape in self._shapes.values()]
        kind_flags = torch.block_diag(*(torch.ones(1, size) for size in self.kinds))
        self.register_buffer("kind_flags", kind_flags, persistent=False)
        self.register_buffer("kind_of_card", kind_flags.argmax(0), persistent=False)
        self.register_buffer("seat_orders", _seat_orders(), persistent=False)

    def sections(self, observations: Tensor) -> Sections:
        """Return every section but the events, which come last. Each has its own shape, and then the games."""
        pieces = transposed(observations[:, : sum(self._sizes)]).split_with_sizes(self._sizes)
        return {
            name: piece if len(shape) == 1 else piece.view(*shape, -1)
            for (name, shape), piece in zip(self._shapes.items(), pieces, strict=True)
        }

    def blank_sections(self) -> Sections:
        """Return the sections of an empty observation, from which a network learns how many features it will get."""
        return self.sections(torch.zeros(1, sum(self._sizes)))

    def blank_position(self) -> Position:
        """Return the features of an empty observation."""
        return self.position(self.blank_sections())

    def position(self, part: Sections) -> Position:
        """Return the features of each card, of each rival and of the whole game."""
        present = part["present"]
        players = present.sum(0).clamp(min=2).long()
        playing = present - part["out"]
        status = torch.stack(_pick(part, _SEAT))  # [feature, seat, game]
        # Seats that no game has change no output. A CPU saves their work; a GPU would only be kept waiting.
        rivals = slice(1, int(players.max()) if present.is_cpu else MAX_SEATS)
        order = self.seat_orders[:, rivals][..., players]
        by_rival = torch.cat([playing[None, rivals], order, status[:, rivals]])

        odds = part["envelope"] if "envelope" in part else self._uniform_odds(part)
        my_place = (part["character"][0, :, None] * part["pawn_room"]).sum(0)  # [room or centre, game]
        goals = torch.stack([*_pick(part, _GOAL), my_place])  # [feature, room or centre, game]
        beside_me = (part["pawn_room"] * my_place).sum(1)
        players_of_pawns = (by_rival[:, :, None] * part["character"][rivals]).sum(1)
        cards = self._cards(part, odds, torch.cat([players_of_pawns, beside_me[None]]), goals[:, :-1])

        left = playing.sum(0, keepdim=True)
        overall = torch.cat([status[:, 0], goals[:, -1], left / MAX_SEATS, (2 - left).relu(), *_pick(part, _GLOBAL)])
        return Position(cards, by_rival, present[rivals], overall, odds, here=my_place[:-1])

    def _cards(self, part: Sections, odds: Tensor, pawns: Tensor, ways: Tensor) -> Tensor:
        """Join the features that every card has, its kind, the pawn of a suspect and the way to a room."""
        suspects, _, rooms = self.kinds
        own = [plane[0] for plane in _pick(part, _TALLY_PLANES)]
        best = self.for_each_card(best_of_kind(odds, self.kinds).clamp(min=1e-6))
        shared = [*own, *_pick(part, _CARD), odds, odds.sqrt(), odds / best, odds.sign()]

        heights = [len(shared), len(self.kinds), pawns.shape[0], ways.shape[0]]
        cards = odds.new_zeros(sum(heights), *odds.shape)
        of_all, of_kinds, of_suspects, of_rooms = cards.split_with_sizes(heights)
        torch.stack(shared, out=of_all)
        of_kinds[:] = self.kind_flags[..., None]
        of_suspects[:, :suspects] = pawns
        of_rooms[:, -rooms:] = ways
        return cards

    def for_each_card(self, by_kind: Tensor) -> Tensor:
        """Repeat values by [kind, game] for each card of the kind."""
        return by_kind.index_select(0, self.kind_of_card)

    def _uniform_odds(self, part: Sections) -> Tensor:
        seen = part["seen"] if "seen" in part else part["hand"] + part["face_up"]
        unseen = 1 - seen
        return unseen / self.for_each_card(self.kind_flags @ unseen).clamp(min=1)

    def pairs(self, part: Sections, position: Position) -> Pairs:
        """Return the features of each pair of a rival and a card. They need the tallies."""
        rivals = slice(1, 1 + position.present.shape[0])
        planes = [plane[rivals] for plane in _pick(part, _PAIR)]
        pairs = torch.stack([*planes, position.odds.expand_as(planes[0])])
        # A rival's style shows in the suspects and weapons that it chose to name; rooms are half forced.
        chosen = slice(-self.kinds[-1])
        style = (pairs[:, :, chosen] * part["named"][rivals, chosen]).sum(2)
        totals = pairs.sum(2)
        of_likely_cards = (pairs * position.odds).sum(2)
        return Pairs(pairs, torch.cat([totals / 4, of_likely_cards, 2 * style]))


def _seat_orders() -> Tensor:
    """Return how far round the table a seat is, and flags for the next seat and the last. By [feature, seat, size]."""
    seats = torch.arange(MAX_SEATS)[:, None]
    sizes = torch.arange(MAX_SEATS + 1).clamp(min=2)
    return torch.stack([seats / sizes, (seats == 1).expand(-1, len(sizes)), seats == sizes - 1])


class Events(NamedTuple):
    """The columns that networks read, as integers again. Each is its value plus one, so that 0 is none."""

    kind: Tensor
    seat: Tensor
    other: Tensor
    result: Tensor
    cards: Tensor  # with a last axis of four: the suspect, weapon, room and single card named


class EventReader(nn.Module):
    """It turns the observation's scaled events back into integers."""

    scales: Tensor

    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__()
        self._section = spec.slices["events"]
        self.register_buffer("scales", torch.tensor(EVENT_SCALES, dtype=torch.float32), persistent=False)

    def rows(self, observations: Tensor) -> Tensor:
        """Return the events by [game, event, field], still scaled."""
        return observations[:, self._section].unflatten(1, (-1, len(EVENT_FIELDS)))

    def kinds(self, rows: Tensor) -> Tensor:
        """Return only the events' kinds, which is much cheaper than `decode`."""
        column = EVENT_FIELDS.index("kind")
        return (rows[..., column] * EVENT_SCALES[column]).long()

    def decode(self, rows: Tensor) -> Events:
        field = dict(zip(EVENT_FIELDS, (rows * self.scales).long().unbind(-1), strict=True))
        cards = torch.stack([field[name] for name in ("suspect", "weapon", "room", "card")], -1)
        return Events(field["kind"], field["seat"], field["other"], field["result"], cards)
