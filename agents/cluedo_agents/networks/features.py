"""An observation, rearranged by card, by rival, and by pair of the two.

Features come first and games last in every tensor. With axes as short as these, any other order leaves
a CPU's vector units mostly idle.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from cluedo_env import Rules, observation_slices
from cluedo_env.encodings.layout import sections
from cluedo_env.variant.cards import MAX_SEATS

_RULES = Rules()
KIND_STARTS = _RULES.card_set.array["kind_start"][0]
_, FIRST_WEAPON, FIRST_ROOM, CARDS = KIND_STARTS.tolist()
ROOMS = CARDS - FIRST_ROOM

KINDS = torch.block_diag(*(torch.ones(1, int(size)) for size in KIND_STARTS[1:] - KIND_STARTS[:-1]))
"""Flags by [kind, card]."""

_PAIR = ("known", "named", "recent", "answered", "shown", "odds", "may_have_seen")
_SEAT = ("out", "active", "summoned", "asked", "unanswered", "to_centre", "in_corridor", "peeks")
_CARD = ("seen", "face_up", "face_down", "question", "accused", "face_down_odds")
_GOAL = ("goal_turns", "goal_now", "goal_linked", "goal_to_centre")
_GLOBAL = ("phase", "players", "roll", "turn", "accuse_anywhere", "entropy", "best_odds")


class Features(NamedTuple):
    pairs: Tensor  # [feature, rival, card, game]
    rivals: Tensor  # [feature, rival, game]
    present: Tensor  # [rival, game]
    cards: Tensor  # [feature, card, game]
    overall: Tensor  # [feature, game]
    odds: Tensor  # [card, game]: exact envelope odds, or else uniform over the unseen cards
    here: Tensor  # [room, game]: where the pawn is


def by_kind(values: Tensor, axis: int = 0) -> tuple[Tensor, ...]:
    return values.split([FIRST_WEAPON, FIRST_ROOM - FIRST_WEAPON, ROOMS], axis)


def best_of_kind(values: Tensor) -> Tensor:
    return torch.stack([kind.amax(0) for kind in by_kind(values)])


def extract(observations: Tensor, beliefs: bool) -> Features:
    games = len(observations)
    kinds = KINDS.to(observations)
    slices = observation_slices(beliefs)
    pieces = observations.T.contiguous().split([each.stop - each.start for each in slices.values()])
    part = {
        each.name: piece.view(*each.shape, games) for each, piece in zip(sections(_RULES, beliefs), pieces, strict=True)
    }
    present, planes = part["present"], [part[name] for name in _PAIR if name in part]
    players, playing = present.sum(0).clamp(min=2), present - part["out"]
    rivals = slice(1, int(players.max()))
    offsets = torch.arange(MAX_SEATS).to(present)[:, None]
    order = [offsets / players, (offsets == 1) * present, (offsets == players - 1) * present]
    seats = torch.stack([playing, *order, *(part[name] for name in _SEAT)])

    unseen = 1 - part["seen"]
    odds = part["envelope"] if beliefs else unseen / (kinds.T @ (kinds @ unseen)).clamp(min=1)
    shares = [odds, odds.sqrt(), odds / (kinds.T @ best_of_kind(odds)).clamp(min=1e-6), odds.sign()]
    own = [plane[0] for plane in planes[:4]] + [part[name] for name in _CARD if name in part]
    # A suspect's card carries its pawn's player, and a room's card the way there.
    my_place = (part["character"][0, :, None] * part["pawn_room"]).sum(0)
    beside_me = (part["pawn_room"] * my_place).sum(1)
    pawns = torch.cat([(seats[:, rivals, None] * part["character"][rivals]).sum(1), beside_me[None]])
    goals = torch.stack([*(part[name] for name in _GOAL), my_place])
    cards = [
        torch.stack([*own, *shares]),
        kinds[..., None].expand(-1, -1, games),
        functional.pad(pawns, (0, 0, 0, CARDS - FIRST_WEAPON)),
        functional.pad(goals[:, :ROOMS], (0, 0, FIRST_ROOM, 0)),
    ]
    left = playing.sum(0, keepdim=True)
    overall = [seats[4:, 0], goals[:, ROOMS], left / MAX_SEATS, (2 - left).relu()]
    pairs = torch.stack([*(plane[rivals] for plane in planes), odds.expand_as(planes[0][rivals])])
    # A rival's style shows in the suspects and weapons that it chose to name; rooms are half forced.
    chosen = (pairs[:, :, :FIRST_ROOM] * part["named"][rivals, :FIRST_ROOM]).sum(2)
    return Features(
        pairs=pairs,
        rivals=torch.cat([seats[:, rivals], pairs.sum(2) / 4, (pairs * odds).sum(2), 2 * chosen]),
        present=present[rivals],
        cards=torch.cat(cards),
        overall=torch.cat([*overall, *(part[name] for name in _GLOBAL if name in part)]),
        odds=odds,
        here=my_place[:ROOMS],
    )
