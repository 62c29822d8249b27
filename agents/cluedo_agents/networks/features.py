"""An observation, rearranged by card, by rival, and by pair of the two."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from cluedo_env.knowledge.layout import observation_slices, sections
from cluedo_env.rules.cards import CARDS, FIRST_ROOM, FIRST_WEAPON, KIND_STARTS, MAX_SEATS, ROOMS

KINDS = torch.block_diag(*(torch.ones(1, int(size)) for size in KIND_STARTS[1:] - KIND_STARTS[:-1]))
"""Flags by [kind, card]."""

_PAIR = ("known", "named", "recent", "answered", "shown", "odds", "may_have_seen")
_SEAT = ("out", "active", "summoned", "asked", "unanswered", "to_centre", "in_corridor", "peeks")
_CARD = ("seen", "face_up", "face_down", "question", "accused", "face_down_odds")
_GOAL = ("goal_turns", "goal_now", "goal_linked", "goal_to_centre")
_GLOBAL = ("phase", "players", "roll", "turn", "accuse_anywhere", "entropy", "best_odds")


class Features(NamedTuple):
    pairs: Tensor  # [game, rival, card, feature]
    rivals: Tensor  # [game, rival, feature]
    present: Tensor  # [game, rival, 1]
    cards: Tensor  # [game, card, feature]
    overall: Tensor  # [game, feature]
    odds: Tensor  # [game, card]: exact envelope odds, or else uniform over the unseen cards
    here: Tensor  # [game, card]: the room that the pawn is in


def best_of_kind(values: Tensor) -> Tensor:
    kinds = values.tensor_split([FIRST_WEAPON, FIRST_ROOM], dim=1)
    return torch.stack([kind.amax(1) for kind in kinds], 1)


def extract(observations: Tensor, beliefs: bool) -> Features:
    games, slices, kinds = len(observations), observation_slices(beliefs), KINDS.to(observations.device)
    part = {each.name: observations[:, slices[each.name]].view(games, *each.shape) for each in sections(beliefs)}
    seats = int(part["present"].amax(0).sum().clamp(2, MAX_SEATS))
    present, character = part["present"][:, :seats], part["character"][:, :seats]
    planes = [part[name] for name in _PAIR if name in part]

    offsets = torch.arange(seats, device=observations.device).expand(games, seats)
    players = present.sum(1, keepdim=True).clamp(min=1)
    playing = present - part["out"][:, :seats]
    order = [offsets / players, (offsets == 1) * present, (offsets == players - 1) * present]
    by_seat = torch.stack([playing, *order, *(part[name][:, :seats] for name in _SEAT)], 2)

    odds = part["envelope"] if beliefs else (1 - part["seen"]) / ((1 - part["seen"]) @ kinds.T @ kinds).clamp(min=1)
    my_place = (character[:, 0, :, None] * part["pawn_room"]).sum(1)
    # A suspect's card carries its pawn's player, and a room's card the way there.
    pawns = torch.cat(
        [
            character[:, 1:].transpose(1, 2) @ by_seat[:, 1:],
            (part["pawn_room"] * my_place[:, None]).sum(2, keepdim=True),
        ],
        2,
    )
    goals = torch.stack([*(part[name] for name in _GOAL), my_place], 2)
    own = [plane[:, 0] for plane in planes[:4]] + [part[name] for name in _CARD if name in part]
    shares = [odds, odds.sqrt(), odds / (best_of_kind(odds) @ kinds).clamp(min=1e-6), odds.sign()]
    common = torch.stack([*own, *shares, *(kind.expand(games, CARDS) for kind in kinds)], 2)
    cards = torch.cat(
        [common, functional.pad(pawns, (0, 0, 0, CARDS - FIRST_WEAPON)), functional.pad(goals[:, :ROOMS], (0, 0, FIRST_ROOM, 0))],
        2,
    )
    overall = [by_seat[:, 0, 4:], goals[:, ROOMS], playing.sum(1, keepdim=True) / MAX_SEATS]
    alone = (playing.sum(1, keepdim=True) <= 1).float()
    return Features(
        pairs=torch.stack([*(plane[:, 1:seats] for plane in planes), odds[:, None].expand(-1, seats - 1, -1)], 3),
        rivals=by_seat[:, 1:],
        present=present[:, 1:, None],
        cards=cards,
        overall=torch.cat([*overall, alone, *(part[name] for name in _GLOBAL if name in part)], 1),
        odds=odds,
        here=functional.pad(my_place[:, :ROOMS], (FIRST_ROOM, 0)),
    )
