"""The games that a clone learns from: an agent's, played now, or those in a folder of records."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cluedo_agents.arena.entrants import deals_for, entered
from cluedo_agents.arena.schedule import Pace
from cluedo_agents.arena.tables import deal_seeds, play_tables
from cluedo_agents.cloning.examples import Episode
from cluedo_agents.offline import read_record, records_in
from cluedo_env import CluedoError, Rules
from cluedo_env.errors import brief, unknown

USUAL_GAMES = 2000
MAX_GAMES = 100_000
_MOST_STEPS = 600  # of a game. One that lasts longer has stalled, and would outweigh many others.
_CHUNK_SECONDS = 3.0
_PERSON = "person"

Progress = Callable[[str, int, int], None]
"""Hears the name of a stage, how much of it is done, and its total."""


class Source(NamedTuple):
    """Whose play it is, and by game the episodes of the seats to learn from."""

    name: str
    games: list[list[Episode]]
    errors: Sequence[str] = ()
    """Why an agent forfeited, once for each seat in which it did."""


def play_games(agent: Any, rules: Rules, games: int | None, seed: int, progress: Progress) -> Source:
    """Seat the agent in every place, on deals that no evaluation meets. Only what it plays is looked at."""
    found: list[list[Episode]] = []
    errors = []
    with entered([agent], rules) as entrants:
        seeds = deal_seeds(seed, np.arange(games or deals_for(entrants, USUAL_GAMES)), "clone")
        pace = Pace(entrants, 1, _CHUNK_SECONDS)
        while len(found) < len(seeds):
            chunk = seeds[len(found) : len(found) + max(pace.games, 1)]
            began = time.monotonic()
            played = play_tables(rules, entrants, np.zeros((len(chunk), 1, rules.players), int), chunk)
            pace.note(len(chunk), time.monotonic() - began, int(played.table["steps"].max()))
            ends = np.full((len(chunk), rules.players), _MOST_STEPS)
            for forfeit in played.forfeits:
                ends[forfeit.row, forfeit.seat] = min(forfeit.step, _MOST_STEPS)
                errors.append(forfeit.error)
            for row, by_seat in enumerate(ends):
                states = played.batch.states[row : row + 1]
                history = played.batch.history(row)
                found.append([Episode(rules, states, history[:end], seat) for seat, end in enumerate(by_seat)])
            if len(errors) == len(found) * rules.players >= 8 * rules.players:
                break
            progress("games", len(found), len(seeds))
        name = entrants[0].profile.version
    if len(errors) == len(found) * rules.players:
        raise CluedoError(f"{name} forfeited every game, so there is no play to learn. The first error: {errors[0]}")
    return Source(name, found, errors)


def read_games(folder: Path, player: str | None, games: int | None) -> Source:
    """Take one player's seats in a folder of records. By default those are the people's, or else all."""
    played = [read_record(file, record, False) for file, record in records_in([folder])]
    if not played:
        raise CluedoError(
            f"{folder} holds no record of a game, and is no agent; give a folder of saved games, "
            "such as a study's, or that of a tournament with --record-deals"
        )
    names = sorted({name for each in played for name in each.agents.values()})
    people = [name for name in names if name.partition(":")[0] == _PERSON]
    if player is None:
        wanted = people or names
    else:
        wanted = [name for name in names if player.strip().casefold() in _spellings(name)]
        if not wanted:
            raise unknown("player in these records", player, names)
    found = []
    for each in played:
        states, history = each.game.for_kernels()
        episodes = [
            Episode(
                each.game.rules,
                states,
                history[: min(each.forfeits.get(seat, _MOST_STEPS), _MOST_STEPS)],
                seat,
                chose_shows=seat not in each.shown_for,
            )
            for seat, name in each.agents.items()
            if name in wanted
        ]
        if episodes:
            found.append(episodes)
    return Source(f"{', '.join(wanted[:6])}{', ...' if len(wanted) > 6 else ''} in {brief(folder.name)}", found[:games])


def _spellings(name: str) -> set[str]:
    """A participant goes by its label too, and an agent by its name without the version."""
    name = name.casefold()
    return {name, name.removeprefix(f"{_PERSON}:"), name.rpartition("-v")[0] or name}
