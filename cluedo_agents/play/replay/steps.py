"""Walking through a recorded game."""

from collections.abc import Iterator

from cluedo_env import Game
from cluedo_env.game.record import read as read_record
from cluedo_env.render.story import Happening, happenings


def positions(finished: Game) -> Iterator[Game]:
    """One game object, before the first action and after each."""
    rules, script, actions = read_record(finished.record())
    game = Game(rules, 0, **script)
    yield game
    for action in actions:
        game.apply(action)
        yield game


def all_happenings(game: Game) -> list[Happening]:
    """Each event as the seat that acted saw it, and so with every card that was shown or peeked at."""
    by_seat = [happenings(game.view(seat)) for seat in range(game.rules.players)]
    return [by_seat[event.seat][step] for step, event in enumerate(by_seat[0])]
