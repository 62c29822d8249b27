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
    cards: Tensor  # [feature, card, game]
    rivals: Tensor  # [feature, rival, game]
    present: Tensor  # [rival, game]
    overall: Tensor  # [feature, game]
    odds: Tensor  # [card, game]: exact envelope odds, or else uniform over the unseen cards
    here: Tensor  # [room, game]: where the observer's pawn is


class Pairs(NamedTuple):
    by_card: Tensor  # [feature, rival, card, game]
    by_rival: Tensor  # [feature, rival, game]: sums over the cards


def _pick(sections: Sections, names: tuple[str, ...]) -> list[Tensor]:
    return [sections[name] for name in names if name in sections]


class Reader(nn.Module):
    """It has no weights. It is a module so that its tables follow the network to a device."""

    kind_flags: Tensor  # [kind, card]
    offsets: Tensor  # [seat, 1]

    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__()
        self.kinds = list(spec.rules.card_set.shape)
        self._shapes = {each.name: each.shape for each in spec.encoding.sections(spec.rules) if each.name != "events"}
        self._sizes = [math.prod(shape) for shape in self._shapes.values()]
        flags = torch.block_diag(*(torch.ones(1, size) for size in self.kinds))
        self.register_buffer("kind_flags", flags, persistent=False)
        self.register_buffer("offsets", torch.arange(float(MAX_SEATS))[:, None], persistent=False)

    def sections(self, observations: Tensor) -> Sections:
        """All but the events, which come last."""
        pieces = transposed(observations[:, : sum(self._sizes)]).split(self._sizes)
        shapes = self._shapes.items()
        return {name: piece.view(*shape, -1) for (name, shape), piece in zip(shapes, pieces, strict=True)}

    def blank_position(self) -> Position:
        """Return the features of an empty observation, from which a network learns how many there are."""
        return self.position(self.sections(torch.zeros(1, sum(self._sizes))))

    def position(self, part: Sections) -> Position:
        suspects, _, rooms = self.kinds
        present, offsets = part["present"], self.offsets
        players, playing = present.sum(0).clamp(min=2), present - part["out"]
        # Seats that no game has change no output. A CPU saves their work; a GPU would only be kept waiting.
        rivals = slice(1, int(players.max()) if present.is_cpu else MAX_SEATS)
        order = [offsets / players, (offsets == 1) * present, (offsets == players - 1) * present]
        status = torch.stack(_pick(part, _SEAT))
        seats = torch.cat([torch.stack([playing, *order]), status])[:, rivals]

        odds = part["envelope"] if "envelope" in part else self._uniform_odds(part)
        best = self.kind_flags.T @ best_of_kind(odds, self.kinds)
        own = [plane[0] for plane in _pick(part, _TALLY_PLANES)]
        shared = [*own, *_pick(part, _CARD), odds, odds.sqrt(), odds / best.clamp(min=1e-6), odds.sign()]
        # A suspect's card carries its pawn's player, and a room's card the way there.
        my_place = (part["character"][0, :, None] * part["pawn_room"]).sum(0)
        beside_me = (part["pawn_room"] * my_place).sum(1)
        pawns = torch.cat([(seats[:, :, None] * part["character"][rivals]).sum(1), beside_me[None]])
        goals = torch.stack([*_pick(part, _GOAL), my_place])

        heights = [len(shared), len(self.kinds), len(pawns), len(goals)]
        cards = odds.new_zeros(sum(heights), *odds.shape)
        of_all, of_kinds, of_suspects, of_rooms = cards.split(heights)
        torch.stack(shared, out=of_all)
        of_kinds[:], of_suspects[:, :suspects], of_rooms[:, -rooms:] = self.kind_flags[..., None], pawns, goals[:, :-1]

        left, my_status, centre = playing.sum(0, keepdim=True), status[:, 0], goals[:, -1]
        overall = torch.cat([my_status, centre, left / MAX_SEATS, (2 - left).relu(), *_pick(part, _GLOBAL)])
        return Position(cards, seats, present[rivals], overall, odds, here=my_place[:rooms])

    def _uniform_odds(self, part: Sections) -> Tensor:
        unseen = 1 - (part["seen"] if "seen" in part else part["hand"] + part["face_up"])
        return unseen / (self.kind_flags.T @ (self.kind_flags @ unseen)).clamp(min=1)

    def pairs(self, part: Sections, position: Position) -> Pairs:
        """It needs the tallies."""
        rivals, chosen = slice(1, 1 + len(position.present)), slice(-self.kinds[-1])
        planes = [plane[rivals] for plane in _pick(part, _PAIR)]
        pairs = torch.stack([*planes, position.odds.expand_as(planes[0])])
        # A rival's style shows in the suspects and weapons that it chose to name; rooms are half forced.
        style = (pairs[:, :, chosen] * part["named"][rivals, chosen]).sum(2)
        return Pairs(pairs, torch.cat([pairs.sum(2) / 4, (pairs * position.odds).sum(2), 2 * style]))


class Events(NamedTuple):
    """The columns that networks read, as whole numbers again. Each is its value plus one, so that 0 is none."""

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
