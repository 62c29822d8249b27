"""A tournament in a folder. It is played chunk by chunk, so that a kill loses only the chunks under way."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import numpy as np

from cluedo_agents.arena import workers
from cluedo_agents.arena.chunks import Stored, play_planned, save_chunk
from cluedo_agents.arena.entrants import Entrant, entered
from cluedo_agents.arena.plan import FORMAT, Plan
from cluedo_agents.arena.report import write_games, write_reports
from cluedo_agents.arena.schedule import Schedule
from cluedo_agents.arena.standings import tournament_results
from cluedo_agents.registry import is_built_in
from cluedo_agents.workspace import contents, locked
from cluedo_env import CluedoError
from cluedo_env.files import blaming, read_json, write_json
from cluedo_env.rules.chance import derive_seed

PLAN = "plan.json"
_CHECKS = ((256, 1.0), (16, 30.0))
"""Stored games of each agent are played again until, for both of these, so many are done or the seconds are spent."""


def run_tournament(
    plan: Plan,
    folder: Path | None,
    cores: int,
    ray: str | None,
    report: Callable[[int], None],
    notify: Callable[[str], None] = print,
    accept_changes: bool = False,
) -> tuple[Path, dict[str, Any]]:
    """Play what the folder still lacks, write the reports, and return it and the results.

    `report` hears how many games are done.
    """
    if folder is not None and _is_from_earlier_release(folder, plan):
        notify(f"an earlier release played the games in {folder}; to play today's agents, choose another --out")
        return folder, report_stored(folder)
    place = folder or _newest_folder(plan)
    with entered(plan.agents, plan.rules, plan.isolate, plan.time_limit) as entrants, ExitStack() as locks:
        if contents(place) and not (place / PLAN).is_file():  # before the lock puts a file in it
            raise CluedoError(f"{place} is not empty and holds no tournament; choose another --out")
        locks.enter_context(locked(place))
        stored, change = _stored_games(place, plan, entrants)
        if change and accept_changes:
            notify(f"keeping the games, though {change}")
        elif change and folder:
            raise CluedoError(f"{change}; choose another --out, or keep them with --accept-changes")
        elif change:
            notify(f"beginning anew, since {change}")
            locks.enter_context(locked(place := _newest_folder(plan, more=1)))
            stored = Stored(place, plan)
        write_json(place / PLAN, plan.to_json())
        _play(place, stored, entrants, cores, ray, report)
        return place, _write_results(place, Stored(place, plan))


def _newest_folder(plan: Plan, more: int = 0) -> Path:
    """Named after the plan, and numbered from the second on."""
    name = f"{derive_seed(0, repr(plan.identity)) % 16**8:08x}"
    endings = [path.name.partition("-")[2] for path in Path("tournaments").glob(f"{name}-*")]
    number = max([1, *map(int, filter(str.isdecimal, endings))]) + more
    return Path("tournaments", name + f"-{number}" * (number > 1))


def report_stored(folder: Path) -> dict[str, Any]:
    """Write the reports of a finished tournament anew, from its games alone. It needs none of the agents."""
    plan = _read_plan(folder)
    with locked(folder):
        return _write_results(folder, Stored(folder, plan))


def _play(
    folder: Path, stored: Stored, entrants: list[Entrant], cores: int, ray: str | None, report: Callable[[int], None]
) -> None:
    plan, done = stored.plan, int(stored.done.sum())
    schedule = Schedule(plan, entrants, stored.done)
    chunks = workers.on_ray(plan, entrants, schedule, ray) if ray else workers.on_cores(plan, entrants, schedule, cores)
    with closing(chunks):
        for chunk in chunks:
            save_chunk(folder, chunk)
            report(done := done + chunk.block.games)


def _write_results(folder: Path, stored: Stored) -> dict[str, Any]:
    if lacking := int((~stored.done).sum()):
        raise CluedoError(f"{folder} lacks {lacking:,} of its games; run the tournament's command again to play them")
    results = tournament_results(stored)
    write_games(folder, stored)
    write_reports(folder, results)
    return results


def _read_plan(folder: Path) -> Plan:
    content = read_json(folder / PLAN)
    with blaming(folder / PLAN):
        return Plan.from_json(content)


def _is_from_earlier_release(folder: Path, plan: Plan) -> bool:
    """Whether it holds this very tournament of built-in agents, finished. Their play of then cannot be had again."""
    if not (folder / PLAN).is_file():
        return False
    earlier = _read_plan(folder)
    same = earlier.identity | {"versions": plan.versions} == plan.identity
    old, new = ([name.strip().lower().replace("-v1", "") for name in each.agents] for each in (earlier, plan))
    is_old = read_json(folder / PLAN).get("format", FORMAT) < FORMAT and all(map(is_built_in, earlier.agents))
    return same and old == new and is_old and bool(Stored(folder, earlier).done.all())


def _stored_games(folder: Path, plan: Plan, entrants: Sequence[Entrant]) -> tuple[Stored, str | None]:
    """The folder's games, and why they are not those of the agents as they are now, if they are not."""
    earlier = _read_plan(folder) if (folder / PLAN).is_file() else plan
    if key := next((key for key, value in plan.identity.items() if earlier.identity[key] != value), None):
        raise CluedoError(f"{folder} holds a tournament with other {key}; repeat its command, or choose another --out")
    stored = Stored(folder, plan)
    edited = [name for name, old, new in zip(plan.labels, earlier.code, plan.code, strict=True) if old and old != new]
    if edited and stored.done.any():
        return stored, f"the code of {', '.join(edited)} has changed since the games in {folder} were played"
    if unlike := " or ".join(_first_unlike(stored, entrants)):
        return stored, f"{unlike} plays the games in {folder} differently now (it has changed, or ignores its `rng`)"
    return stored, None


def _first_unlike(stored: Stored, entrants: Sequence[Entrant]) -> list[str]:
    """Play a sample of the stored games again, and name the agents of the first that goes differently."""
    plan, unchecked = stored.plan, stored.done.copy()
    try:
        for agent in range(len(entrants)):
            began, count = time.monotonic(), 0
            for table, deals in _samples(stored, unchecked, agent):
                played, old = play_planned(plan, entrants, deals.tolist(), [table]), stored.games[table, deals]
                in_detail = (played.digests != old["digests"]) | (played.forfeited != old["forfeited"])
                for deal in deals[(played.winners != old["winners"]) | (in_detail & (old["endings"] > 0))]:
                    return [plan.labels[each] for each in np.unique(plan.seatings_at([int(deal)], [table]))]
                count, seconds = count + len(deals), time.monotonic() - began
                if all(count >= most or seconds > longest for most, longest in _CHECKS):
                    break
        return []
    finally:
        for entrant in entrants:
            entrant.keep_tables(())
            entrant.take_counts()


def _samples(stored: Stored, unchecked: np.ndarray, agent: int) -> Iterator[tuple[int, np.ndarray]]:
    """A table and some deals at a time, ever more of them. Forfeited games come first, as a mended bug shows there."""
    plan, size = stored.plan, 2
    tables = [table for table in range(plan.table_count) if agent in plan.agents_at(table)]
    # It decides most often where it is "the rest".
    tables.sort(key=lambda table: (not stored.games["forfeited"][table].any(), plan.agents_at(table)[1:] != (agent,)))
    for table in tables:
        left = np.flatnonzero(unchecked[table])
        left = left[np.argsort(stored.games["forfeited"][table, left] == 0, kind="stable")]
        while len(left):
            deals, left, size = left[:size], left[size:], min(4 * size, 128)
            unchecked[table, deals] = False
            yield table, deals
