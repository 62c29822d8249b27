"""OpenSpiel's observers: a string of each kind, and tensors of the observation and of the information state."""

import math
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyspiel

from cluedo_env.envs.spiel import texts
from cluedo_env.envs.spiel.parameters import Variant
from cluedo_env.envs.spiel.position import Position
from cluedo_env.errors import CluedoError
from cluedo_env.game.game import View

Shapes = Mapping[str, tuple[int, ...]]

MAX_INFORMATION_STATE_SIZE = 20_000
_KINDS_WITHOUT_A_BOARD = ("suggest", "show", "peek", "pass", "declare", "accuse")


class TextObserver:
    """Any of OpenSpiel's kinds of observation, as a string alone."""

    def __init__(self, kind: pyspiel.IIGObservationType) -> None:
        self._public, self._private, self._recall = kind.public_info, kind.private_info, kind.perfect_recall
        self._key = f"{self._public} {self._private} {self._recall}"
        self.tensor: np.ndarray | None = None
        self.dict: dict[str, np.ndarray] = {}

    def set_from(self, state: Any, player: int) -> None:
        raise CluedoError(
            "this observation has no tensor. An information-state tensor needs a game without a board, and at most "
            f"{MAX_INFORMATION_STATE_SIZE:,} numbers: lower max_turns, or use the string or observation_tensor()"
        )

    def string_from(self, state: Any, player: int) -> str:
        position, key = state.position, (self._key, player)
        if key not in position.texts:
            position.texts[key] = sys.intern(self._text(position, player))
        return position.texts[key]

    def _text(self, position: Position, player: int) -> str:
        if self._public and self._private == pyspiel.PrivateInfoType.SINGLE_PLAYER:
            return texts.players_text(position, player, self._recall)
        seats = {
            pyspiel.PrivateInfoType.NONE: (),
            pyspiel.PrivateInfoType.SINGLE_PLAYER: (player,),
            pyspiel.PrivateInfoType.ALL_PLAYERS: range(position.variant.rules.players),
        }[self._private]
        parts = [texts.public_text(position, self._recall)] if self._public else []
        return "\n".join(parts + [texts.private_text(position, seat, self._recall) for seat in seats])


class _TensorObserver(TextObserver):
    tensor: np.ndarray

    def __init__(self, kind: pyspiel.IIGObservationType, shapes: Shapes) -> None:
        super().__init__(kind)
        ends = np.cumsum([math.prod(shape) for shape in shapes.values()])
        self.tensor = np.zeros(ends[-1], np.float32)
        parts = np.split(self.tensor, ends[:-1])
        self.dict = {name: part.reshape(shape) for (name, shape), part in zip(shapes.items(), parts, strict=True)}


class ObservationObserver(_TensorObserver):
    """The observation of the other environments."""

    def __init__(self, kind: pyspiel.IIGObservationType, variant: Variant) -> None:
        super().__init__(kind, {each.name: each.shape for each in variant.encoding.sections(variant.rules)})
        self._encoding = variant.encoding

    def set_from(self, state: Any, player: int) -> None:
        if state.position.is_dealing:
            self.tensor[:] = 0
        else:
            encoding = self._encoding
            self.tensor[:] = state.view(player).observation(encoding.beliefs, encoding.events, encoding.tallies)


class InformationStateObserver(_TensorObserver):
    """Flags for the seat and its cards, and a row of flags for every action that a game can have."""

    def set_from(self, state: Any, player: int) -> None:
        self.tensor[:] = 0
        self.dict["seat"][player] = 1
        if not state.position.is_dealing:
            self._write(state.view(player))

    def _write(self, view: View) -> None:
        parts, rules = self.dict, view.rules
        parts["hand"][[rules.cards.index(card) for card in view.hand]] = 1
        parts["face_up"][[rules.cards.index(card) for card in view.face_up]] = 1
        for row, event in enumerate(view.history()):
            action = None if event.action is None else rules.action_table[event.action]
            kind = action.kind if action else "show"
            parts["kind"][row, _KINDS_WITHOUT_A_BOARD.index(kind)] = 1
            parts["actor"][row, event.seat] = 1
            parts["cards"][row, list(action.cards if action else ())] = 1
            if action and kind == "peek":
                parts["position"][row, action.place] = 1
            if isinstance(event.result, bool):
                parts["right"][row] = event.result
            elif isinstance(event.result, str):  # the card that one's own peek found
                parts["cards"][row, rules.cards.index(event.result)] = 1
            elif event.result is not None:
                parts["other"][row, event.result] = 1


def information_state_shapes(variant: Variant) -> Shapes | None:
    """None where no tensor of a sensible size has perfect recall."""
    rules, rows = variant.rules, variant.most_actions
    cards, seats = len(rules.cards), rules.players
    shapes = {
        "seat": (seats,),
        "hand": (cards,),
        "face_up": (cards,),
        "kind": (rows, len(_KINDS_WITHOUT_A_BOARD)),
        "actor": (rows, seats),
        "cards": (rows, cards),
        "other": (rows, seats),
        **({"position": (rows, rules.row_length)} if rules.row_length else {}),
        "right": (rows,),
    }
    fits = rules.floor_plan is None and sum(map(math.prod, shapes.values())) <= MAX_INFORMATION_STATE_SIZE
    return shapes if fits else None


def make_observer(variant: Variant, kind: pyspiel.IIGObservationType) -> TextObserver:
    if not kind.public_info or kind.private_info != pyspiel.PrivateInfoType.SINGLE_PLAYER:
        return TextObserver(kind)
    if not kind.perfect_recall:
        return ObservationObserver(kind, variant)
    shapes = information_state_shapes(variant)
    return InformationStateObserver(kind, shapes) if shapes else TextObserver(kind)
