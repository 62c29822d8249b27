"""Positions as strings: the whole of one, or what a player or the table knows of it."""

from collections.abc import Iterable

from cluedo_env.envs.spiel.position import Position
from cluedo_env.game.game import View
from cluedo_env.rules.events import Event
from cluedo_env.variant.rules import Rules


def whole_text(position: Position) -> str:
    if position.is_dealing:
        return f"dealing: {list(position.drawn)}"
    game = position.game
    lines = [str(game.deal), *_set_up(game.view(0)), *_event_lines(game.history()), *_waiting(position)]
    return "\n".join(lines + _chosen(position, range(game.rules.players)))


def players_text(position: Position, player: int, perfect_recall: bool) -> str:
    """All that a player knows, or without perfect recall a summary of it."""
    if position.is_dealing:
        return f"seat {player}; {len(position.drawn)} draws made"
    view = position.game.view(player)
    lines = [f"seat {player}; hand {view.hand}; face up {view.face_up}", *_set_up(view)]
    if perfect_recall:
        return "\n".join([*lines, *_event_lines(view.history()), *_waiting(position), *_chosen(position, [player])])
    return "\n".join([*lines, f"seen {view.seen}; {_table(view)}", *_waiting(position)])


def public_text(position: Position, perfect_recall: bool) -> str:
    """What everybody at the table knows."""
    if position.is_dealing:
        return f"{len(position.drawn)} draws made"
    view = position.game.view(0)
    events = (_as_public(view.rules, event) for event in view.history())
    story = _event_lines(events) if perfect_recall else [_table(view)]
    return "\n".join([f"face up {view.face_up}", *_set_up(view), *story, *_waiting(position)])


def private_text(position: Position, player: int, perfect_recall: bool) -> str:
    """What a player knows beyond that."""
    if position.is_dealing:
        return f"seat {player}"
    view = position.game.view(player)
    if not perfect_recall:
        return f"seat {player}; hand {view.hand}; seen {view.seen}"
    secrets = (event for event in view.history() if event != _as_public(view.rules, event))
    return "\n".join([f"seat {player}; hand {view.hand}", *_event_lines(secrets), *_chosen(position, [player])])


def _as_public(rules: Rules, event: Event) -> Event:
    kind = "show" if event.action is None else rules.action_table[event.action].kind
    if kind == "show":
        return event._replace(action=None, text=kind)
    return event._replace(result=None) if kind == "peek" else event


def _set_up(view: View) -> list[str]:
    return [f"pawns {view.characters}; seat {view.first} started"] if view.rules.floor_plan else []


def _table(view: View) -> str:
    deciding = f"seat {view.to_move} to {view.phase}"
    if view.rules.floor_plan:
        return f"places {view.places}; out {view.out}\n{deciding}; roll {view.roll}; question {view.question}"
    return f"turn {view.turn}; out {view.out}\n{deciding}; question {view.question}"


def _event_lines(events: Iterable[Event]) -> list[str]:
    return [f"{each.seat} {each.text}" + ("" if each.result is None else f": {each.result}") for each in events]


def _waiting(position: Position) -> list[str]:
    return [] if position.waiting is None else [position.game.describe(position.waiting)]


def _chosen(position: Position, seats: Iterable[int]) -> list[str]:
    """Two goals may lead to the same square, and perfect recall needs the one that was chosen."""
    wanted = set(seats)
    return [f"chose {[choice for seat, choice in position.choices if seat in wanted]}"] if position.choices else []
