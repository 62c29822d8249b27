"""`cluedo replay`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cluedo_agents.cli import common
from cluedo_agents.people.replay.steps import open_record
from cluedo_env import checks
from cluedo_env.files import write_atomic
from cluedo_env.variant.names import LANGUAGES


def replay(
    record: Annotated[Path, Argument(help="A game's record.")],
    out: Annotated[Path | None, Option(help="The page to write. [default: beside the record, as .html]")] = None,
    gif: Annotated[Path | None, Option(help="Also write an animation to this file.")] = None,
    language: common.Language = "en",
) -> None:
    """Turn a record into one offline page, with the board, the story and every seat's beliefs."""
    from cluedo_agents.people.replay.animation import replay_gif
    from cluedo_agents.people.replay.page import replay_page

    language = checks.choice(language, "language", LANGUAGES)
    game, agents = open_record(record)
    out = out or record.with_suffix(".html")
    common.check_writable(out, record)
    common.check_writable(gif, record, out)
    if gif:
        write_atomic(gif, replay_gif(game, language))
        print(f"Wrote {gif}")
    write_atomic(out, replay_page(game, agents, language))
    print(f"Wrote {out}")
