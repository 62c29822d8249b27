"""Decisions as a Parquet file, for offline learning. They are streamed, so memory does not grow with their number.

Agents' games and people's records go the same way: each game is replayed, and each seat's view is encoded in turn.
"""

import itertools
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from cluedo_agents.registry import make_agent, version_of
from cluedo_agents.versions import package_versions
from cluedo_env import CluedoError, Game, Rules, checks
from cluedo_env.agents.traits import Traits
from cluedo_env.batch.batch import Batch
from cluedo_env.encodings.encoding import Encoding
from cluedo_env.errors import require_extra
from cluedo_env.files import PathLike, blaming, read_json, user_path, writing
from cluedo_env.game.record import MAX_BYTES
from cluedo_env.rules.chance import derive_seed
from cluedo_env.variant.rules import checked_rules

FORMAT = 1
_GAMES_AT_ONCE = 128
_GAMES_OF_PROGRAMS = 8
_NUMBERS_IN_GROUP = 1 << 20  # of observations, in one of the file's row groups, which is all that is ever in memory
_COLUMNS = {
    **{"episode": "int64", "game": "string", "seat": "int8", "agent": "string", "step": "int32"},
    **{"observation": "float32", "mask": "bool", "action": "int16", "full_action": "int16", "hinted": "bool"},
    **{"reward": "float32", "terminated": "bool", "truncated": "bool", "won": "bool"},
}

Row = dict[str, Any]


class PlayedGame(NamedTuple):
    name: str
    game: Game
    agents: dict[int, str]
    """The seats whose decisions are wanted."""
    forfeits: dict[int, int]
    """By seat, the step from which a stand-in decided."""
    hints: Sequence[int] = ()
    shown_for: Sequence[int] = ()
    """The seats whose cards the table chose."""


def export_games(
    path: PathLike, agents: Any, rules: Rules | None = None, decisions: int = 100_000, seed: int = 0, **encoding: Any
) -> dict[str, int]:
    """Play games between agents, and write their decisions to a Parquet file.

    The file has a row for each decision. An episode is one seat's decisions in one game, until it is out. Its rows
    are consecutive.

    ================================ =================================================================================
    column                           meaning
    ================================ =================================================================================
    `episode`, `game`, `seat`        The episode's number, the game's number or file, and the deciding seat.
    `agent`                          The agent's version, or `person` with the participant's label if there is one.
    `step`                           The decision's place among all the actions of its game.
    `observation`, `mask`            What the seat saw, and its legal actions, as lists of fixed size.
    `action`                         The choice in the space of `actions`. Null if that has none, as for a stroll.
    `full_action`                    The same choice among the full actions.
    `hinted`                         Whether a person asked for a hint.
    `reward`, `won`                  1 at a winner's last decision, and whether the seat won the game.
    `terminated`, `truncated`        On an episode's last row: whether it ended, or was cut off or left unfinished.
    ================================ =================================================================================

    The schema's metadata `cluedo` is JSON with the `format`, `rules`, encoding, `action_texts` and `versions`.

    Args:
        path: The file to write. It must not exist yet.
        agents: One agent or name for all seats, or a list with one for each seat.
        rules: The variant. The default is `Rules()`.
        decisions: Whole games are written until there are at least this many rows.
        seed: Fixes the deals, which are apart from those of evaluations.
        **encoding: The environments' `actions`, `beliefs`, `events` and `tallies`, and `skip_forced` (true by
            default), which leaves out decisions with one legal choice.

    Returns:
        The numbers of `games`, `episodes` and `decisions`, and of rows whose `action` is `null`.

    Raises:
        CluedoError: If the file exists or another export is writing it.
    """
    rules = checked_rules(rules)
    decisions = checks.whole(decisions, "decisions", 1, 10**12)
    by_seat = agents if isinstance(agents, list | tuple) else [agents] * rules.players
    seated = checks.items(by_seat, "the agents, one for each seat,", rules.players, rules.players)
    with closing(_play(seated, rules, checks.seed(seed))) as games:  # type: ignore[type-var]
        return _write(path, games, decisions, encoding)


def export_records(
    path: PathLike, records: PathLike | Iterable[PathLike], people_only: bool = False, **encoding: Any
) -> dict[str, int]:
    """Write the decisions in saved games to a Parquet file, with the columns of `export_games`.

    Decisions that a stand-in made after a forfeit, and cards that the table showed for a person, are left out.

    Args:
        path: The file to write. It must not exist yet.
        records: A record file or a folder, or several. Folders are searched with their subfolders, and JSON files
            there that hold no game, such as a report's, are passed over. All games must be of one variant, though
            the number of players may differ.
        people_only: Write only the decisions of people, not those of the agents they played against.
        **encoding: As for `export_games`.

    Returns:
        The same counts as `export_games`.
    """
    sources = map(user_path, [records] if isinstance(records, str | os.PathLike) else records)
    return _write(
        path, (read_record(file, record, people_only) for file, record in records_in(sources)), None, encoding
    )


def records_in(sources: Iterable[Path]) -> Iterator[tuple[Path, Any]]:
    """A file that is named must be a record. In a folder, JSON with neither a deal nor actions is passed over."""
    for source in sources:
        if not source.is_dir():
            yield source, read_json(source, MAX_BYTES)
            continue
        for file in sorted(source.rglob("*.json")):
            if file.name == "results.json":  # a report's, which may be larger than any record
                continue
            content = read_json(file, MAX_BYTES)
            if isinstance(content, dict) and {"deal", "actions"} & set(map(checks.word, content)):
                yield file, content


def _play(agents: list[Any], rules: Rules, seed: int) -> Iterator[PlayedGame]:
    made = list(map(make_agent, agents))
    count = _GAMES_OF_PROGRAMS if any(Traits.of(agent).runs_program for agent in made) else _GAMES_AT_ONCE
    with closing(Batch(rules, [rules.players] * count)) as batch:
        batch.seatings["slot"][:, : rules.players] = list(map(batch.slot_for, agents))
        for first in itertools.count(0, count):
            batch.seed(derive_seed(seed, "offline") + first + batch.rows)  # so that no evaluation meets these deals
            batch.begin(batch.rows)
            batch.play_on(batch.rows)
            for row in range(count):
                yield PlayedGame(str(first + row), batch.game(row), dict(enumerate(map(version_of, made))), {})


def read_record(file: Path, record: Any, people_only: bool) -> PlayedGame:
    with blaming(file):
        game = Game.from_record(record)
        try:
            person = record.get("person") or {}
            names = record.get("agents") or ["unknown"] * game.rules.players
            label = f"person:{person['label']}" if person.get("label") else "person"
            versions = zip(range(game.rules.players), names, person.get("versions") or names, strict=True)
            agents = {seat: label if name is None else str(version) for seat, name, version in versions}
            wanted = {seat: agent for seat, agent in agents.items() if names[seat] is None or not people_only}
            forfeits = {int(each["seat"]): int(each["step"]) for each in record.get("forfeits", [])}
            shown_for = list(map(int, person.get("shown_for", ())))
            return PlayedGame(str(file), game, wanted, forfeits, list(person.get("hints", ())), shown_for)
        except (AttributeError, LookupError, TypeError, ValueError):
            raise CluedoError("cannot read the record's agents, forfeits or person; restore a copy") from None


def _episodes(played: PlayedGame, encoding: Encoding, skip_forced: bool) -> Iterator[list[Row]]:
    """Each seat's decisions. As in the environments, its episode ends when it is out, though it still shows cards."""
    ended = played.game
    record = played.game.record()
    script = {key: record[key] for key in ("first", "characters", "dice", "draws")}
    game = Game(ended.rules, 0, deal=ended.deal, **script)
    out: set[int] = set()
    episodes: dict[int, list[Row]] = {seat: [] for seat in played.agents}
    for step, (seat, action, text, result) in enumerate(ended.history()):
        is_own = step < played.forfeits.get(seat, step + 1) and not (seat in played.shown_for and text[:4] == "show")
        assert action is not None
        if seat in episodes and seat not in out and is_own and not (skip_forced and len(game.legal_actions()) == 1):
            view = game.view(seat)
            mask = view.action_mask(encoding.actions, encoding.beliefs)
            choice = view.compact(action, encoding.actions, encoding.beliefs)
            if not skip_forced or choice is None or mask.sum() > 1:
                observation = view.observation(encoding.beliefs, encoding.events, encoding.tallies)
                decision = {"observation": observation, "mask": mask, "action": choice, "full_action": action}
                episodes[seat].append(decision | {"step": step, "hinted": step in played.hints})
        if result is False:  # a wrong accusation
            out.add(seat)
        game.apply(action)
    for seat, rows in episodes.items():
        won = seat == ended.winner and seat not in played.forfeits
        is_settled = seat in out or seat in played.forfeits or ended.outcome not in (None, "truncated")
        for row in rows:
            is_last = row is rows[-1]
            row.update(game=played.name, seat=seat, agent=played.agents[seat], won=won, reward=float(won and is_last))
            row.update(terminated=is_last and is_settled, truncated=is_last and not is_settled)
        if rows:
            yield rows


def _schema(rules: Rules, encoding: Encoding, skip_forced: bool) -> Any:
    import pyarrow as pa

    actions = [action.text for action in encoding.action_table(rules)]
    types = {name: pa.type_for_alias(kind) for name, kind in _COLUMNS.items()}
    for name, width in (("observation", encoding.observation_size(rules)), ("mask", len(actions))):
        types[name] = pa.list_(types[name], width)
    about = {"format": FORMAT, "rules": rules.to_json(), **asdict(encoding), "skip_forced": skip_forced}
    about |= {"action_texts": actions, "versions": package_versions()}
    return pa.schema(types, {"cluedo": json.dumps(about)})


def _table(rows: list[Row], schema: Any) -> Any:
    import pyarrow as pa

    columns: dict[str, Any] = {name: [row[name] for row in rows] for name in _COLUMNS}
    for name in ("observation", "mask"):
        columns[name] = pa.FixedSizeListArray.from_arrays(np.concatenate(columns[name]), len(rows[0][name]))
    return pa.table(columns, schema)


def _write(path: PathLike, games: Iterator[PlayedGame], enough: int | None, keywords: dict[str, Any]) -> dict[str, int]:
    require_extra("offline", "exporting decisions")
    given = checks.fields(keywords, "the export", [], [*asdict(Encoding()), "skip_forced"])
    skip_forced = checks.flag(given.pop("skip_forced", True), "skip_forced")
    encoding = Encoding(**given)
    # PyArrow gets an open file, since it would read a path with a colon as a URI.
    with writing(path, replace=False) as file:
        return _write_games(file, games, enough, encoding, skip_forced)


def _write_games(
    file: BinaryIO, games: Iterator[PlayedGame], enough: int | None, encoding: Encoding, skip_forced: bool
) -> dict[str, int]:
    from pyarrow import parquet

    if (first := next(games, None)) is None:
        raise CluedoError("there are no records there; give record files, or a folder that holds some")
    rules = first.game.rules
    schema = _schema(rules, encoding, skip_forced)
    counts = dict.fromkeys(("games", "episodes", "decisions", "null"), 0)
    rows: list[Row] = []
    with parquet.ParquetWriter(file, schema, compression="zstd") as writer:
        for played in itertools.chain([first], games):
            # Observations and actions are the same at tables of all sizes.
            if played.game.rules.to_json() | {"players": rules.players} != rules.to_json():
                raise CluedoError(f"{played.name} has other rules than {first.name}; export each variant by itself")
            counts["games"] += 1
            for episode in _episodes(played, encoding, skip_forced):
                rows += [row | {"episode": counts["episodes"]} for row in episode]
                counts["episodes"] += 1
                counts["decisions"] += len(episode)
                counts["null"] += sum(row["action"] is None for row in episode)
            if rows and len(rows) * len(rows[0]["observation"]) >= _NUMBERS_IN_GROUP:
                writer.write_table(_table(rows, schema))
                rows = []
            if enough and (counts["decisions"] >= enough or counts["games"] > 1000 * (1 + counts["decisions"])):
                break
        if not counts["decisions"]:
            raise CluedoError("these games hold no decision to export; check people_only and skip_forced")
        if rows:
            writer.write_table(_table(rows, schema))
    return counts
