"""`cluedo replay`."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cluedo_agents.cli import common
from cluedo_agents.cli.stopping import stops_at_once
from cluedo_agents.play.review import MAX_SEARCHES, can_review
from cluedo_agents.play.saved import open_record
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
        bool | None, Option(help="Point at the costliest decisions. [default: if the train extra is installed]")
    ] = None,
    language: common.Language = "en",
) -> None:
    """Turn a record into one offline page, with the board, the story and every seat's beliefs."""
    from cluedo_agents.play.animation import replay_gif
    from cluedo_agents.play.replay import replay_page, review_of

    language = checks.choice(language, "language", LANGUAGES)
    if review:
        require_extra("train", "--review")
    saved = open_record(record)
    out = out or record.with_suffix(".html")
    common.check_output(out, 'id="slider"', record)
    common.check_output(gif, "GIF8", record, out)
    steps = len(saved.game.history())
    if gif:
        with _progress("frames", steps) as update:
            common.write_output(gif, replay_gif(saved.game, language, update))
        print(f"Wrote {gif}")
    found = None
    if review is not False and can_review():
        with common.progress("decisions", MAX_SEARCHES) as update:
            found = review_of(saved, update)
    with _progress("steps", steps) as update:
        common.write_output(
            out, replay_page(saved, record.stem, Teller(saved.game.view(0), language), found, on_step=update)
        )
    print(f"Wrote {out}")


def _progress(title: str, steps: int) -> AbstractContextManager[Callable[[int], None]]:
    return common.progress(title, steps) if steps > QUICK_STEPS else nullcontext(lambda _: None)
