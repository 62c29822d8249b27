"""Walking through a recorded game."""

from collections.abc import Iterator
from pathlib import Path

from cluedo_env import CluedoError, Game, checks
from cluedo_env.files import blaming, read_json
from cluedo_env.game import record
from cluedo_env.render.story import tell
from cluedo_env.render.text import starting_places


def open_record(path: Path, seed: int | None = None) -> tuple[Game, list[str | None]]:
    """The game, and who played each seat as far as the record says."""
    content = read_json(path, record.MAX_BYTES)
    with blaming(path):
        game = Game.from_record(content, seed)
        players = game.rules.players
        agents = checks.items(content.get("agents") or [None] * players, "the record's agents", players, players)
        if not all(name is None or isinstance(name, str) for name in agents):
            raise CluedoError("the record's agents must be names; restore a copy")
    return game, agents


def positions(finished: Game) -> Iterator[Game]:
    """One game object, before the first action and after each."""
    rules, script, actions = record.read(finished.record())
    game = Game(rules, 0, **script)
    yield game
    for action in actions:
        game.apply(action)
        yield game


def whole_story(game: Game, language: str) -> list[str]:
    return tell(game.history(), game.characters, starting_places(game.rules), language)
