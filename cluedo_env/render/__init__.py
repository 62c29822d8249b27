"""Drawing and telling a game, from one seat's view."""

from typing import Any

from cluedo_env import checks
from cluedo_env.game.game import View

RENDER_MODES = ("ansi", "rgb_array", "human")


def check_render_mode(mode: str | None) -> str | None:
    return None if mode is None else checks.choice(mode, "render_mode", RENDER_MODES)


def render(view: View, mode: str) -> Any:
    # Imported here, so that training never pays for loading Pillow.
    from cluedo_env.render import picture, text

    if mode == "human":
        return print(text.view_as_text(view, last=12))
    return text.view_as_text(view) if mode == "ansi" else picture.draw_array(view)
