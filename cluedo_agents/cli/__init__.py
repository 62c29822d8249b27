"""The `cluedo` command. Each subcommand imports its heavy libraries only when it runs."""

import os
import sys
from collections.abc import Sequence

import typer

from cluedo_agents.cli import (
    bench,
    clone,
    common,
    evaluate,
    exploit,
    export,
    play,
    quiz,
    replay,
    report,
    solve,
    sweep,
    tournament,
    train,
)
from cluedo_env import CluedoError, __version__
from cluedo_env.errors import printable

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _command in (
    train.train,
    sweep.sweep,
    evaluate.evaluate,
    clone.clone,
    exploit.exploit,
    export.export,
    tournament.tournament,
    report.report,
    replay.replay,
    play.play,
    solve.solve,
    quiz.quiz,
    bench.bench,
):
    app.command()(common.with_user_paths(_command))


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"cluedo {__version__}")
        raise typer.Exit


@app.callback()
def _cluedo(_: bool = typer.Option(False, "--version", callback=_print_version, help="Show the version.")) -> None:
    """Cluedo for reinforcement learning: train agents, compare them, watch them and play them."""


def _shorten_idle_spinning() -> None:
    """torch's idle threads spin for milliseconds on the cores that the games need. It reads this when imported."""
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", "10000")


def main(arguments: Sequence[str] | None = None) -> None:
    _shorten_idle_spinning()
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    try:
        app(arguments, prog_name="cluedo")
    except CluedoError as error:
        _fail(str(error))
    except OSError as error:
        _fail(
            f"{error.filename or 'a file'}: {error.strerror or error}; check the path, its permissions and free space"
        )


def _fail(message: str) -> None:
    print(f"error: {printable(message)}", file=sys.stderr)
    sys.exit(2)
