"""OpenSpiel's observers: a string of each kind, and tensors of the observation and of the information state."""

import math
import sys
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pyspiel

from cluedo_env.compiler import as_record, entry
from cluedo_env.encodings.events import CELL, EVENT_FIELDS, EVENT_KINDS, write_event
from cluedo_env.envs.spiel.node import Node
from cluedo_env.envs.spiel.parameters import GameSpec
from cluedo_env.errors import CluedoError
from cluedo_env.game.game import View
from cluedo_env.rules.history import Event

Array = np.ndarray
Shapes = Mapping[str, tuple[int, ...]]

_MOST_FLAGS = 20_000
_FLAGGED_KINDS = ("suggest", "show", "peek", "pass", "declare", "accuse")  # all that a game without a board has
_KIND_COLUMNS = np.array([_FLAGGED_KINDS.index(kind) if kind in _FLAGGED_KINDS else 0 for kind in EVENT_KINDS])
_ACCUSE = EVENT_KINDS.index("accuse")
_HISTORY_SCALES = 4096, 64, 2048  # powers of two, so that the numbers come back exactly
_as_event = as_record(np.dtype([(field, CELL) for field in EVENT_FIELDS]))


def _as_public(view: View, event: Event) -> Event:
    """Remove from an event what only some seats saw."""
    kind = "show" if event.action is None else view.rules.action_table[event.action].kind
    if kind == "show":
        return event._replace(action=None, text=kind)
    return event._replace(result=None) if kind == "peek" else event


def _event_lines(events: Iterable[Event]) -> list[str]:
    return [f"{each.seat} {each.text}" + ("" if each.result is None else f": {each.result}") for each in events]


def _table(view: View) -> str:
    deciding = f"seat {view.to_move} to {view.phase}"
    if view.rules.floor_plan:
        return f"places {view.places}; out {view.out}\n{deciding}; roll {view.roll}; question {view.question}"
    return f"turn {view.turn}; out {view.out}\n{deciding}; question {view.question}"


def _story(node: Node, view: View, cards: str, lines: list[str]) -> list[str]:
    set_up = [f"pawns {view.characters}; seat {view.first} started"] if view.rules.floor_plan else []
    return [cards, *set_up, *lines, *([] if node.waiting is None else [view.describe(node.waiting)])]


def _chosen(node: Node, player: int | None = None) -> list[str]:
    """List the compact choices made. Two goals may lead to one square, and perfect recall needs the chosen one."""
    return [f"chose {[choice for seat, choice in node.choices if player in (seat, None)]}"] if node.choices else []


def whole_text(node: Node) -> str:
    """Describe a whole state, with its hidden cards."""
    if node.is_dealing:
        return f"dealing: {list(node.drawn)}"
    game = node.game()
    return "\n".join(_story(node, node.view(0), str(game.deal), _event_lines(game.history())) + _chosen(node))


def _players_lines(node: Node, player: int, recall: bool) -> list[str]:
    """Describe all that a player knows, or without perfect recall a summary of it."""
    if node.is_dealing:
        return [f"seat {player}; {len(node.drawn)} draws made"]
    view = node.view(player)
    cards = f"seat {player}; hand {view.hand}; face up {view.face_up}"
    if recall:
        return _story(node, view, cards, _event_lines(view.history())) + _chosen(node, player)
    return _story(node, view, cards, [f"seen {view.seen}; {_table(view)}"])


def _public_lines(node: Node, recall: bool) -> list[str]:
    """Describe what everybody at the table knows."""
    if node.is_dealing:
        return [f"{len(node.drawn)} draws made"]
    view = node.view(0)
    lines = _event_lines(_as_public(view, event) for event in view.history()) if recall else [_table(view)]
    return _story(node, view, f"face up {view.face_up}", lines)


def _private_lines(node: Node, player: int, recall: bool) -> list[str]:
    """Describe what a player knows beyond what is public."""
    if node.is_dealing:
        return [f"seat {player}"]
    view = node.view(player)
    if not recall:
        return [f"seat {player}; hand {view.hand}; seen {view.seen}"]
    secrets = (event for event in view.history() if event != _as_public(view, event))
    return [f"seat {player}; hand {view.hand}", *_event_lines(secrets), *_chosen(node, player)]


class Observer:
    """Any of OpenSpiel's kinds of observation as a string. Subclasses also fill a tensor with these named parts."""

    def __init__(self, spec: GameSpec, kind: pyspiel.IIGObservationType, shapes: Shapes) -> None:
        self._spec = spec
        self._public = kind.public_info
        self._private = kind.private_info
        self._recall = kind.perfect_recall
        self._key = f"{self._public} {self._private} {self._recall}"
        ends = np.cumsum([0, *map(math.prod, shapes.values())])
        numbers = np.zeros(ends[-1], np.float32)
        self.tensor: Any = numbers if shapes else None
        parts = zip(shapes.items(), ends, ends[1:], strict=False)
        self._parts = {name: numbers[start:end].reshape(shape) for (name, shape), start, end in parts}
        self.dict = {name: part for name, part in self._parts.items() if part.size}

    def set_from(self, state: Any, player: int) -> None:
        """Fill `tensor` and `dict` with what a player observes in a state."""
        if self.tensor is None:
            raise CluedoError("only a player's observation and information state have a tensor; use the string")
        self.tensor.fill(0)
        if self._recall:
            self._parts["seat"][player] = 1
        if not state.node.is_dealing:
            self._write(state.node, player)

    def _write(self, node: Node, player: int) -> None:
        """Write the observation that the other environments give."""
        encoding = self._spec.encoding
        observation = node.view(player).observation(encoding.beliefs, encoding.events, encoding.tallies)
        self.tensor[: len(observation)] = observation

    def string_from(self, state: Any, player: int) -> str:
        """Return what a player observes in a state, as text."""
        node = state.node
        key = (self._key, player)
        if key not in node.texts:
            node.texts[key] = sys.intern("\n".join(self._lines(node, player)))
        return node.texts[key]

    def _lines(self, node: Node, player: int) -> list[str]:
        is_single = self._private == pyspiel.PrivateInfoType.SINGLE_PLAYER
        if self._public and is_single:
            return _players_lines(node, player, self._recall)
        lines = _public_lines(node, self._recall) if self._public else []
        if is_single:
            lines += _private_lines(node, player, self._recall)
        elif self._private == pyspiel.PrivateInfoType.ALL_PLAYERS:
            for seat in range(self._spec.rules.players):
                lines += _private_lines(node, seat, self._recall)
        return lines


@entry
def _write_flags(variants: Array, states: Array, history: Array, seat: int, spare: Array, *parts: Any) -> None:
    """Write a seat's cards, and a row of flags for each action so far, into the parts of a zeroed tensor."""
    hand, face_up, kind, actor, cards, other, position, right = parts
    table = states[0].table
    own = states[0].own[seat]
    event = _as_event(spare)
    for card in range(len(hand)):
        hand[card] = (own.hand >> card) & 1
        face_up[card] = (table.face_up >> card) & 1
    for row in range(len(history)):
        write_event(variants[0], table, own, history, row, spare)
        kind[row, _KIND_COLUMNS[event.kind]] = actor[row, history[row].seat] = 1
        for card in (event.suspect, event.weapon, event.room, event.card):
            if card >= 0:
                cards[row, card] = 1
        if event.other >= 0:
            other[row, (seat + event.other) % table.players] = 1
        if event.place >= 0:
            position[row, event.place] = 1
        right[row] = event.kind == _ACCUSE and event.result == 1


class _FlagsObserver(Observer):
    """The information state of a short game: the seat's cards, and a row of flags for every action."""

    def __init__(self, spec: GameSpec, kind: pyspiel.IIGObservationType, shapes: Shapes) -> None:
        super().__init__(spec, kind, shapes)
        self._arguments = np.empty(len(EVENT_FIELDS), CELL), *list(self._parts.values())[1:]

    def _write(self, node: Node, player: int) -> None:
        _write_flags(self._spec.rules.compiled, *node.arrays, player, *self._arguments)


class _HistoryObserver(Observer):
    """The information state of a long game: the observation, for networks, and then a compact history."""

    def _write(self, node: Node, player: int) -> None:
        super()._write(node, player)
        view = node.view(player)
        rows = self._parts["history"]
        self._parts["first"][view.first] = 1
        steps = view.for_kernels()[1]
        peeked = view.events()[:, EVENT_FIELDS.index("card")]
        rows[: len(steps), 0] = steps["action"] + 2
        rows[: len(steps), 1] = np.where(steps["result"] < 0, peeked, steps["result"]) + 1
        if node.waiting is not None:
            rows[len(steps), 0] = node.waiting + 2
        if node.choices:
            for row, (seat, choice) in enumerate(node.choices):
                if seat == player:
                    rows[row, 2] = choice + 1
        rows[: len(steps) + 1] /= _HISTORY_SCALES[: rows.shape[1]]


def make_observer(spec: GameSpec, kind: pyspiel.IIGObservationType) -> Observer:
    """Make the observer for one of OpenSpiel's kinds of observation."""
    if not kind.public_info or kind.private_info != pyspiel.PrivateInfoType.SINGLE_PLAYER:
        return Observer(spec, kind, {})
    rules = spec.rules
    rows = spec.most_actions
    cards = len(rules.cards)
    seats = rules.players
    observation = {section.name: section.shape for section in spec.encoding.sections(rules)}
    if not kind.perfect_recall:
        return Observer(spec, kind, observation)
    widths = {"kind": len(_FLAGGED_KINDS), "actor": seats, "cards": cards, "other": seats, "position": rules.row_length}
    flags = {"seat": (seats,), "hand": (cards,), "face_up": (cards,)}
    shapes = {**flags, **{name: (rows, width) for name, width in widths.items()}, "right": (rows,)}
    if rules.floor_plan is None and sum(map(math.prod, shapes.values())) <= _MOST_FLAGS:
        return _FlagsObserver(spec, kind, shapes)
    columns = 3 if rules.floor_plan and spec.encoding.actions != "full" else 2
    return _HistoryObserver(spec, kind, observation | {"seat": (seats,), "first": (seats,), "history": (rows, columns)})
