"""`cluedo play`."""

import signal
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from cluedo_agents.cli import common
from cluedo_agents.cli.variant import with_rules
from cluedo_agents.play.saved import Person, SavedGame, open_record
from cluedo_agents.play.sheets import SHEETS
from cluedo_agents.play.table import (
    DEFAULT_AGENT,
    SHOW_SECONDS,
    Options,
    Table,
    check_trusted,
    default_adviser,
    dismiss,
    rivals_for,
    seat_person,
)
from cluedo_agents.play.terminal import Quit, Terminal
from cluedo_agents.play.web.folder import RESUMED, Folder
from cluedo_agents.play.web.links import Links, Setup, labels_in
from cluedo_agents.registry import make_agent
from cluedo_env import CluedoError, Game, checks
from cluedo_env.agents.traits import check_plays
from cluedo_env.errors import require_extra
from cluedo_env.variant.cards import MAX_SEATS
from cluedo_env.variant.names import LANGUAGES

_HOST, _FOLDER = "127.0.0.1", Path("cluedo-games")


@with_rules
def play(
    variant: dict[str, Any],
    against: Annotated[
        list[str] | None, Option(help=f"The rival, or one for each other seat. [default: {DEFAULT_AGENT}]")
    ] = None,
    web: Annotated[bool, Option("--web", help="Play in a browser.")] = False,
    participants: Annotated[
        list[str] | None, Option(help="With --web: a study, with a link for each of these (anna,ben) or so many (20).")
    ] = None,
    sheet: Annotated[
        str | None,
        Option(help="With --web: the clue sheet, manual, filled or exact; in a study, at most. [default: filled]"),
    ] = None,
    port: Annotated[
        int | None, Option(help="With --web: the port, or 0 for any. [default: the folder's last, or 8765]")
    ] = None,
    host: Annotated[str | None, Option(help=f"With --web: the address to listen on. [default: {_HOST}]")] = None,
    seed: Annotated[int | None, Option(help="Fixes the deal and the dice.")] = None,
    language: common.Language = "en",
    adviser: Annotated[
        str | None,
        Option(help=f"Who gives hints. [default: detective, {DEFAULT_AGENT} without torch, none in a study]"),
    ] = None,
    show_seconds: Annotated[float, Option(help="The time that a rival has to choose a card to show.")] = SHOW_SECONDS,
    save: Annotated[
        Path | None,
        Option(help=f"The game's file, or with --web the games' folder. [default: cluedo-game-N.json, {_FOLDER}]"),
    ] = None,
    resume: Annotated[Path | None, Option(help="Continue this saved game.")] = None,
) -> None:
    """Play against agents, in the terminal or in a browser. The game is saved after every move."""
    language, against = checks.choice(language, "language", LANGUAGES), against or []
    show_seconds = checks.number(show_seconds, "--show-seconds", 0.01, 600)
    options = Options(adviser or default_adviser(), seed and checks.seed(seed), show_seconds)
    if not web and (participants, sheet, port, host) != (None,) * 4:
        raise CluedoError("--participants, --sheet, --port and --host are for the browser's game; add --web")
    if len(against) > 1 and "players" not in variant and (not web or len(against) < MAX_SEATS):
        variant = variant | {"players": len(against) + 1}
    if web:
        require_extra("web", "cluedo play --web")
        sheet = checks.choice(sheet or Person.sheet, "sheet", SHEETS)
        setup = Setup(common.rules_for(variant, against), tuple(against), sheet, options.adviser, language)
        links = _invite(save or _FOLDER, setup, labels_in(participants or []), adviser)
        return _serve(links, options, resume, host or _HOST, port and checks.whole(port, "--port", 0, 65535))
    if save and save.exists() and not (resume and resume.exists() and save.samefile(resume)):
        raise CluedoError(f"{save} exists; continue it with --resume, or choose another --save")
    if resume:
        saved = open_record(resume, seed)
    else:
        game = Game(common.rules_for(variant, against), seed)
        saved = SavedGame(game, [None] * game.rules.players)
    _play_in_terminal(_sit_down(saved, against, options, resume, save), language)


def _sit_down(
    saved: SavedGame, against: Sequence[str], options: Options, resume: Path | None, save: Path | None
) -> Table:
    # To take an agent's seat is to begin another game, and the agents' record stays as it is.
    path = save or (resume if resume and None in saved.agents else Path())
    seat_person(saved, against)
    if resume and saved.game.is_over:
        return Table(saved, options, resume)
    table = Table(saved, options, path)
    table.seat_agents()
    table.save()
    return table


def _play_in_terminal(table: Table, language: str) -> None:
    try:
        with _until_stopped(), closing(table):
            Terminal(table, language).play()
    except Quit:
        print()
    finally:
        with suppress(OSError):  # after a hang-up there is no terminal to tell
            command = "Watch it with: cluedo replay" if table.view.is_over else "Continue with: cluedo play --resume"
            print(f"Saved. {command} {common.command(table.path)}", flush=True)


def _invite(folder: Path, setup: Setup, labels: list[str], adviser: str | None) -> Links:
    """The folder's links, and new ones for these labels. An agent that cannot play is refused now, not in a browser."""
    if folder.exists() and not folder.is_dir():
        raise CluedoError(f"{folder} is a file; with --web, give a folder for --save")
    links = Links(folder, setup)
    if labels:
        rivals = rivals_for(setup.rules.players, setup.against or [DEFAULT_AGENT])
        links.invite(labels, replace(setup, against=tuple(rivals), adviser=adviser))
    for study in {link.setup for link in links.participants.values()}:
        check_trusted(study.against, setup.against, f"the study in {folder}")
        check_trusted([study.adviser or DEFAULT_AGENT], [adviser or ""], f"the study in {folder}", "--adviser")
    for name in dict.fromkeys([adviser or default_adviser(), *setup.against]):
        agent = make_agent(name)
        try:
            if labels:
                check_plays(agent, setup.rules)
        finally:
            dismiss(agent)
    return links


def _serve(links: Links, options: Options, resume: Path | None, host: str, port: int | None) -> None:
    from cluedo_agents.play.web.server import Server, is_loopback

    folder = Folder(links, options)
    server = Server(folder, host, port)
    if resume:
        folder.adopt(_sit_down(open_record(resume, options.seed), links.host.setup.against, options, resume, None))
    links.save()
    if not is_loopback(host):
        common.warn("other machines can reach this server, and nothing is encrypted")
    elif links.participants:
        common.warn("these links open on this machine only; for others, add --host 0.0.0.0", "note")
    with _until_stopped(), closing(folder):
        if links.participants:
            print("Give each participant their own link:")
            for link in links.participants.values():
                print(f"  {link.label}\t{server.address(link)}")
            print(f"Compare them with the agents: {common.command('cluedo', 'report', links.folder)}")
        print(f"Games are saved in {links.folder} after every move. Stop with Ctrl-C. Play at:")
        print(server.address(links.host) + f"#game-{RESUMED}" * bool(resume), flush=True)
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
