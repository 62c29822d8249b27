"""`cluedo play`."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from cluedo_agents.cli import common
from cluedo_agents.cli.variant import with_rules
from cluedo_agents.play.saved import SavedGame, open_record
from cluedo_agents.play.table import DEFAULT_AGENT, SHOW_SECONDS, Options, Table, seat_person
from cluedo_agents.play.terminal import Quit, Terminal
from cluedo_agents.registry import make_agent
from cluedo_env import CluedoError, Game, Rules, checks
from cluedo_env.errors import require_extra
from cluedo_env.variant.cards import MAX_SEATS
from cluedo_env.variant.names import LANGUAGES

_HOST, _PORT, _FOLDER = "127.0.0.1", 8765, Path("cluedo-games")


@with_rules
def play(
    variant: dict[str, Any],
    against: Annotated[
        list[str] | None, Option(help=f"The rival, or one for each other seat. [default: {DEFAULT_AGENT}]")
    ] = None,
    web: Annotated[bool, Option("--web", help="Play in a browser.")] = False,
    port: Annotated[int | None, Option(help=f"With --web: the port, or 0 for any. [default: {_PORT}]")] = None,
    host: Annotated[str | None, Option(help=f"With --web: the address to listen on. [default: {_HOST}]")] = None,
    seed: Annotated[int | None, Option(help="Fixes the deal and the dice.")] = None,
    language: common.Language = "en",
    adviser: Annotated[str, Option(help="The agent that gives hints.")] = DEFAULT_AGENT,
    show_seconds: Annotated[float, Option(help="The time that a rival has to choose a card to show.")] = SHOW_SECONDS,
    save: Annotated[
        Path | None,
        Option(help=f"The game's file, or with --web the games' folder. [default: cluedo-game-N.json, {_FOLDER}]"),
    ] = None,
    resume: Annotated[Path | None, Option(help="Continue this saved game.")] = None,
) -> None:
    """Play against agents, in the terminal or in a browser. The game is saved after every move."""
    language, against = checks.choice(language, "language", LANGUAGES), against or []
    options = Options(adviser, seed and checks.seed(seed), checks.number(show_seconds, "--show-seconds", 0.01, 600))
    if not web and (port is not None or host is not None):
        raise CluedoError("--port and --host are for the browser's game; add --web")
    if len(against) > 1 and "players" not in variant and (not web or len(against) < MAX_SEATS):
        variant = variant | {"players": len(against) + 1}
    if web:
        require_extra("web", "cluedo play --web")
        port = checks.whole(_PORT if port is None else port, "--port", 0, 65535)
        return _serve(Rules(**variant), against, options, save or _FOLDER, resume, host or _HOST, port, language)
    if save and save.exists() and not (resume and resume.exists() and save.samefile(resume)):
        raise CluedoError(f"{save} exists; continue it with --resume, or choose another --save")
    if resume:
        saved = open_record(resume, seed)
    else:
        game = Game(Rules(**variant), seed)
        saved = SavedGame(game, [None] * game.rules.players)
    _play_in_terminal(_sit_down(saved, against, options, save or resume), language)


def _sit_down(saved: SavedGame, against: list[str], options: Options, path: Path | None) -> Table:
    common.check_writable(path or Path("cluedo-game.json"))
    saved.agents = seat_person(saved.agents, against)
    table = Table(saved, options, path or Path())
    table.seat_agents()
    table.save()
    return table


def _play_in_terminal(table: Table, language: str) -> None:
    try:
        with _until_stopped():
            Terminal(table, language).play()
    except Quit:
        print()
    finally:
        with suppress(OSError):  # after a hang-up there is no terminal to tell
            command = "Watch it with: cluedo replay" if table.view.is_over else "Continue with: cluedo play --resume"
            print(f"Saved. {command} {table.path}", flush=True)


def _serve(
    rules: Rules,
    against: list[str],
    options: Options,
    path: Path,
    resume: Path | None,
    host: str,
    port: int,
    language: str,
) -> None:
    from cluedo_agents.play.web.folder import RESUMED, Folder
    from cluedo_agents.play.web.menu import Menu
    from cluedo_agents.play.web.server import Server

    if path.exists() and not path.is_dir():
        raise CluedoError(f"{path} is a file; with --web, give a folder for --save")
    common.check_writable(path / "cluedo-game.json")
    for name in dict.fromkeys([options.adviser, *against]):
        make_agent(name)  # a bad name is refused now, and not in the browser
    folder = Folder(path, options, against, resume)
    server = Server(Menu(rules, against), folder, host, port, language)
    if resume:
        folder.adopt(_sit_down(open_record(resume, options.seed), against, options, resume))
    if not server.is_private:
        print("warning: other machines can reach this server, and nothing is encrypted", file=sys.stderr)
    with _until_stopped():
        print(f"Games are saved in {path} after every move. Stop with Ctrl-C. Play at:")
        print(server.address + f"#game-{RESUMED}" * bool(resume), flush=True)
        server.run()


@contextmanager
def _until_stopped() -> Iterator[None]:
    """End quietly on Ctrl-C, a kill or a closed terminal. A signal that is ignored, as under nohup, stays so."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    numbers = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        with suppress(OSError):
            print()
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
