"""`cluedo replay`."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cluedo_agents.cli import common
from cluedo_agents.cli.stopping import stops_at_once
from cluedo_agents.play.review import MAX_DECISIONS, choices_in
from cluedo_agents.play.review import review as review_game
from cluedo_agents.play.saved import open_record
from cluedo_agents.play.table import has_torch
from cluedo_agents.play.words import Teller
from cluedo_env import checks
from cluedo_env.errors import require_extra
from cluedo_env.variant.names import LANGUAGES

QUICK_STEPS = 500
"""A game that is longer gets a progress bar."""


@stops_at_once("stopped")
def replay(
    record: Annotated[Path, Argument(help="A game's record.")],
    out: Annotated[Path | None, Option(help="The page to write. [default: beside the record, as .html]")] = None,
    gif: Annotated[Path | None, Option(help="Also write an animation to this file.")] = None,
    review: Annotated[
        bool | None, Option(help="Find each player's costliest decisions. [default: if the train extra is installed]")
    ] = None,
    language: common.Language = "en",
) -> None:
    """Turn a record into one offline page, with the board, the story and every seat's beliefs."""
    from cluedo_agents.play.animation import replay_gif
    from cluedo_agents.play.replay import replay_page

    language = checks.choice(language, "language", LANGUAGES)
    if review:
        require_extra("train", "--review")
    saved = open_record(record)
    out = out or record.with_suffix(".html")
    common.check_writable(out, record)
    common.check_writable(gif, record, out)
    steps = len(saved.game.history())
    if gif:
        with _progress("frames", steps) as update:
            common.write_output(gif, replay_gif(saved, language, update))
        print(f"Wrote {gif}")
    found = []
    if review is not False and has_torch():
        decisions = sum(len(each[-MAX_DECISIONS:]) for each in choices_in(saved))
        with common.progress("decisions", decisions) as update:
            found = review_game(saved, update)
    with _progress("steps", steps) as update:
        common.write_output(
            out, replay_page(saved, record.stem, Teller(saved.game.view(0), language), found, on_step=update)
        )
    print(f"Wrote {out}")


def _progress(title: str, steps: int) -> AbstractContextManager[Callable[[int], None]]:
    return common.progress(title, steps) if steps > QUICK_STEPS else nullcontext(lambda _: None)
