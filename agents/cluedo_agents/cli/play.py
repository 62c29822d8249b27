"""`cluedo play`."""

import itertools
from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Option

from cluedo_agents.cli import common
from cluedo_agents.people.replay.steps import open_record
from cluedo_agents.people.terminal import Person, Quit
from cluedo_agents.registry import is_built_in, make_agent
from cluedo_env import Agent, CluedoError, Game, Rules, checks
from cluedo_env.files import write_json
from cluedo_env.rules.chance import derive_seed
from cluedo_env.variant.board import BOARDS
from cluedo_env.variant.names import LANGUAGES


def play(
    against: Annotated[
        list[str] | None, Option(help="The rival, or one for each other seat. [default: gambler]")
    ] = None,
    players: Annotated[int | None, Option(help="Seats at the table, 2 to 6. [default: 4]")] = None,
    seed: Annotated[int | None, Option(help="Fixes the deal and the dice.")] = None,
    board: common.Board = BOARDS[0],
    bonus_cards: common.BonusCards = False,
    deck: common.Deck = None,
    language: common.Language = "en",
    adviser: Annotated[str, Option(help="The agent that gives hints.")] = "gambler",
    save: Annotated[Path | None, Option(help="Where the game is saved. [default: cluedo-game-N.json]")] = None,
    resume: Annotated[Path | None, Option(help="Continue this saved game.")] = None,
) -> None:
    """Play against agents in the terminal. Quitting saves the game."""
    person = Person(make_agent(adviser), checks.choice(language, "language", LANGUAGES))
    names: list[str | None]
    if resume:
        game, names = open_record(resume, seed)
    else:
        if players is None:
            players = len(against) + 1 if against and len(against) > 1 else 4
        game = Game(Rules(players, board, bonus_cards, deck), seed)
        names = [None] + ["gambler"] * (players - 1)
    names = _seat_names(names, against)
    if save and save.exists() and not (resume and save.samefile(resume)):
        raise CluedoError(f"{save} exists; continue it with --resume, or choose another --save")
    save = (
        save or resume or next(path for n in itertools.count(1) if not (path := Path(f"cluedo-game-{n}.json")).exists())
    )
    common.check_writable(save)
    seats = [person if name is None else make_agent(name) for name in names]
    try:
        _play_out(game, seats, names, seed)
        person.tell_ending(game.view(names.index(None)), game.deal.envelope)
    except (Quit, KeyboardInterrupt):
        print()
    finally:
        write_json(save, game.record() | {"agents": names})
        print(
            f"Saved. {'Watch it with: cluedo replay' if game.is_over else 'Continue with: cluedo play --resume'} {save}"
        )


def _seat_names(names: list[str | None], against: list[str] | None) -> list[str | None]:
    """The agent in each seat, and None in the person's: the record's empty seat, or else the first."""
    mine, rivals = names.index(None) if None in names else 0, len(names) - 1
    if against and len(against) not in (1, rivals):
        raise CluedoError(f"--against is given {len(against)} times; give it once, or {rivals} times")
    others = [name or "gambler" for seat, name in enumerate(names) if seat != mine]
    for name in () if against else others:
        if not is_built_in(name):
            # A file must not be able to make us import code.
            raise CluedoError(f"the saved game names the agent {name!r}, which is not built in; give it with --against")
    others = against * (rivals // len(against)) if against else others
    return [*others[:mine], None, *others[mine:]]


def _play_out(game: Game, seats: list[Agent], names: list[str | None], seed: int | None) -> None:
    seat = 0
    try:
        for seat, agent in enumerate(seats):
            if hasattr(agent, "reset"):
                agent.reset(seat, np.random.default_rng(None if seed is None else derive_seed(seed, f"seat {seat}")))
        while game.to_move is not None:
            seat = game.to_move
            game.apply(seats[seat].act(game.view(seat)))
    except Exception as error:
        if names[seat] is None:
            raise
        raise CluedoError(
            f"the agent {names[seat]} failed: {type(error).__name__}: {error}; continue --against another"
        ) from error
