"""The flags that choose a variant, which every command that plays games shares."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

from typer import Option

from cluedo_env import Rules

_FLAGS = {
    "preset": Annotated[str | None, Option(help="tiny, small, speed-clue or large. The other flags override it.")],
    "players": Annotated[int | None, Option(help="Seats at the table, 2 to 6. [default: 4]")],
    "board": Annotated[
        str | None, Option(help="mansion-2012, classic-1949, a file, none or speed-clue. [default: mansion-2012]")
    ],
    "edition": Annotated[
        str | None, Option(help="The cards: a built-in name, counts such as 3x3x4, or a file. [default: the board's]")
    ],
    "bonus_cards": Annotated[bool | None, Option("--bonus-cards/--no-bonus-cards", help="Play with the bonus deck.")],
    "deck": Annotated[str | None, Option(help="A bonus deck file.")],
    "leftovers": Annotated[str | None, Option(help="Cards left over are face_up or dealt. [default: face_up]")],
    "face_down": Annotated[int | None, Option(help="The length of the two-player row, 0 to 4. [default: 4]")],
    "last_player_wins": Annotated[
        bool | None, Option("--last-player-wins/--no-last-player-wins", help="The last player left wins at once.")
    ],
    "max_turns": Annotated[int | None, Option(help="Turns after which a game is cut off. [default: 600]")],
}


def with_rules(command: Callable[..., None]) -> Callable[..., None]:
    """Put the variant's flags in place of a command's parameter `rules` or `variant`.

    `rules` then gets the `Rules`, and `variant` a dict of just those keywords that were given.
    """
    parameters = dict(inspect.signature(command).parameters)
    wants_rules = "rules" in parameters
    del parameters["rules" if wants_rules else "variant"]

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        given = {name: value for name in _FLAGS if (value := arguments.pop(name)) is not None}
        command(**arguments, **({"rules": Rules(**given)} if wants_rules else {"variant": given}))

    keyword = inspect.Parameter.KEYWORD_ONLY
    own = [parameter.replace(kind=keyword) for parameter in parameters.values()]
    flags = [inspect.Parameter(name, keyword, default=None, annotation=flag) for name, flag in _FLAGS.items()]
    # Typer reads a command's options from these two.
    run.__signature__ = inspect.Signature(own + flags)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in own + flags}
    return run
