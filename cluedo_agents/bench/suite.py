"""The whole benchmark: what is measured, and what each rate is compared with."""

import platform
import statistics
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from importlib import metadata
from typing import Any, NamedTuple

from cluedo_agents.bench import costs, peers, rates
from cluedo_agents.bench.rates import Workload
from cluedo_agents.versions import package_versions
from cluedo_env import Rules
from cluedo_env.batch.threads import core_count
from cluedo_env.errors import MissingExtraError, require_extra

FORMAT = 1
_ROUNDS, _FULL_ROUNDS = 5, 9
_WARM_UP_SECONDS = 0.01
_SMALL_BATCH = 1024  # for the workloads whose steps are slow
_LARGE_GAMES = 256
_LARGE_TABLES = {"four": 4, "six": 6}
_EVENTS, _MANY_EVENTS = 32, 192  # the latter holds nearly all of a game of four
_HANABI, _BATCHED, _VECTOR = "hanabi", "batched, with beliefs", "make_vec, learner steps"


class Rate(NamedTuple):
    per_processor_second: float  # of all this process's threads, so time given to other programs does not count
    per_clock_second: float


class Row(NamedTuple):
    workload: Workload
    ratio_to: str | None = None
    at_least: float | None = None  # the lowest ratio that we accept
    by_clock: bool = False  # processor time would hide what a second thread gains


class Cost(NamedTuple):
    measure: Callable[[], float]
    at_most: float | None


def _measure(workload: Workload, seconds: float) -> Rate:
    done, clock, processor = 0, time.perf_counter(), time.process_time()
    while (spent := time.process_time() - processor) < seconds:
        done += workload()
    return Rate(done / spent, done / (time.perf_counter() - clock))


def _our_rows(games: int, full: bool) -> dict[str, Row]:
    rules, fewer = Rules(), min(games, _SMALL_BATCH)
    rows = {
        _BATCHED: Row(rates.batched(rules, games), _HANABI, 5.0),
        "batched, two threads": Row(rates.batched(rules, games, threads=2), _BATCHED, 1.7, by_clock=True),
        "batched, without beliefs": Row(rates.batched(rules, games, beliefs=False), _HANABI, 20.0),
        _VECTOR: Row(rates.vector(fewer), _HANABI, 3.5),
        f"make_vec, with {_EVENTS} events": Row(rates.vector(fewer, events=_EVENTS), _VECTOR, 0.7),
        "make, learner steps": Row(rates.single(), _HANABI, 0.6),
        "whole games of gamblers": Row(rates.whole_games(fewer), _HANABI, 0.15),
        "batched, six players": Row(rates.batched(Rules(6), games), _BATCHED, 0.25),
    }
    if full:
        rows["batched, ten times the games"] = Row(rates.batched(rules, 10 * games), _BATCHED)
        rows[f"make_vec, with {_MANY_EVENTS} events"] = Row(rates.vector(fewer, events=_MANY_EVENTS), _VECTOR)
        for seats, players in _LARGE_TABLES.items():
            large = rates.batched(Rules.preset("large", players=players), min(games, _LARGE_GAMES))
            rows[f"batched, large, {seats} players"] = Row(large, _BATCHED)
    return rows


def _measure_rates(games: int, seconds: float, full: bool, with_peers: bool) -> tuple[list[dict[str, Any]], list[str]]:
    """The rows of the result, and a note for each peer that was skipped."""
    unbatched = {
        _HANABI: peers.open_spiel("hanabi", {"players": 4}),
        "gin_rummy": peers.open_spiel("gin_rummy", {}),
        "CartPole": peers.cartpole(),
    }
    notes = [f'{name} was skipped: run pip install ".[openspiel]"' for name, play in unbatched.items() if not play]
    rows = {name: Row(play) for name, play in unbatched.items() if play} | _our_rows(games, full)
    batched, skipped = peers.batched(games) if with_peers else ({}, [])
    rows |= {name: Row(step) for name, step in batched.items()}
    like_for_like = {
        f"batched, random play, {'with' if beliefs else 'without'} beliefs": rates.batched_at_random(games, beliefs)
        for beliefs in ((True, False) if with_peers else ())
    }
    rows |= {name: Row(step) for name, step in like_for_like.items()}
    rounds = _take_turns(rows, seconds, _FULL_ROUNDS if full else _ROUNDS)
    fastest = max(batched, key=lambda name: statistics.median(_speeds(rounds[name], False)), default=_HANABI)
    rows |= {name: Row(step, fastest) for name, step in like_for_like.items()}
    return [summarise(name, row, rounds) for name, row in rows.items()], notes + skipped


def _take_turns(rows: Mapping[str, Row], seconds: float, count: int) -> dict[str, list[Rate]]:
    """Round by round, so that a slow spell of the machine falls on all alike."""
    for row in rows.values():
        _measure(row.workload, _WARM_UP_SECONDS)
    rounds: dict[str, list[Rate]] = {name: [] for name in rows}
    for _ in range(count):
        for name, row in rows.items():
            rounds[name].append(_measure(row.workload, seconds / count))
    return rounds


def _speeds(rounds: list[Rate], by_clock: bool) -> list[float]:
    return [rate.per_clock_second if by_clock else rate.per_processor_second for rate in rounds]


def summarise(name: str, row: Row, rounds: Mapping[str, list[Rate]]) -> dict[str, Any]:
    """The median rate, its ratio to the other row's, and the lowest and highest ratio of any one round."""
    speeds = _speeds(rounds[name], row.by_clock)
    result = {"name": name, "per_second": statistics.median(speeds), "ratio": None, "ratio_range": None}
    if row.ratio_to and row.ratio_to in rounds:
        others = _speeds(rounds[row.ratio_to], row.by_clock)
        ratios = [speed / other for speed, other in zip(speeds, others, strict=True)]
        result["ratio"] = statistics.median(speeds) / statistics.median(others)
        result["ratio_range"] = [min(ratios), max(ratios)]
    return result | {"ratio_to": row.ratio_to, "at_least": row.at_least}


def _costs(games: int, full: bool) -> tuple[dict[str, Cost], list[str]]:
    def kilobytes(count: int) -> float:
        return costs.bytes_per_game(count) / 1000

    def slowest(rules: Rules, choose: Callable[..., int]) -> float:
        return 1000 * costs.slowest_update(rules, 20 if full else 1, choose)

    notes, wanted = [], {}
    wanted[f"kB a game, at {games:,} games"] = Cost(partial(kilobytes, games), 8)
    wanted["seconds to the first step, warm"] = Cost(partial(costs.start_seconds, cold=False), 2)
    for play, choose in {"random play": costs.at_random, "many open clauses": costs.keeping_clauses_open}.items():
        wanted[f"ms for the slowest belief update, {play}"] = Cost(partial(slowest, Rules(6), choose), 100)
    if full:
        for seats, players in _LARGE_TABLES.items():
            large = partial(slowest, Rules.preset("large", players=players), costs.at_random)
            wanted[f"ms for the slowest belief update, large, {seats} players, random play"] = Cost(large, None)
        wanted[f"kB a game, at {10 * games:,} games"] = Cost(partial(kilobytes, 10 * games), 8)
        wanted["seconds to the first step, cold"] = Cost(partial(costs.start_seconds, cold=True), 45)
        try:
            require_extra("train", "the environment's share of training")
            wanted["% of quick training in the environment"] = Cost(lambda: 100 * costs.training_share(300_000), 20)
        except MissingExtraError as error:
            notes.append(str(error))
    return wanted, notes


def _peer_versions() -> dict[str, str]:
    versions = {}
    for package in ("open-spiel", "jax", *(package for package, _ in peers.BATCHED.values())):
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions


def run_suite(
    games: int, seconds: float, full: bool, with_peers: bool, announce: Callable[[str], None]
) -> dict[str, Any]:
    announce("rates")
    measured, notes = _measure_rates(games, seconds, full, with_peers)
    wanted, skipped = _costs(games, full)
    spent = []
    for name, cost in wanted.items():
        announce(name)
        spent.append({"name": name, "value": cost.measure(), "at_most": cost.at_most})
    return {
        "format": FORMAT,
        "games": games,
        "rates": measured,
        "costs": spent,
        "notes": notes + skipped,
        "machine": {"system": platform.system(), "processor": platform.machine(), "cores": core_count()},
        "versions": package_versions() | _peer_versions(),
    }
