"""From a case's facts to the exact odds, on the engine's own counting."""

from bisect import bisect_left
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cluedo_agents.people.solver import from_json, from_log
from cluedo_agents.people.solver.case import MAX_BYTES, Case, Fact
from cluedo_agents.players.heuristics.information import GAIN, note_gains, prepare
from cluedo_env import CluedoError
from cluedo_env.beliefs.evidence import EVIDENCE
from cluedo_env.beliefs.posterior import count_deals, count_envelopes
from cluedo_env.beliefs.scratch import BELIEFS, thread_scratch
from cluedo_env.compiler import entry
from cluedo_env.files import PathLike, blaming, parse_json, read_text
from cluedo_env.game.view_kernels import Parts, sight_from
from cluedo_env.rules.state import OWN, TABLE
from cluedo_env.rules.tallies import add_clause
from cluedo_env.variant.cards import (
    ENVELOPE,
    FACE_DOWN,
    FIRST_ROOM,
    FIRST_WEAPON,
    HOLDERS,
    ROOMS,
    ROW_LENGTH,
    SUSPECTS,
    TRIPLES,
    WEAPONS,
    triple_of,
)

FORMAT = 1
_ENVELOPES_LISTED = 10
_SHAPE = (SUSPECTS, WEAPONS, ROOMS)


@entry
def _add_clause(evidences: np.ndarray, holder: int, suspect: int, weapon: int, room: int) -> None:
    add_clause(evidences[0], holder, triple_of(suspect, weapon - FIRST_WEAPON, room - FIRST_ROOM))


@entry
def _count(scratch: np.ndarray, with_envelopes: bool) -> float:
    if with_envelopes:
        count_envelopes(scratch[0], False)
    return count_deals(scratch[0])


@entry
def _rate_questions(parts: Parts, gains: np.ndarray) -> None:
    sight = sight_from(parts)
    prepare(sight, sight.scratch.notes)
    for pair in range(SUSPECTS * WEAPONS):
        note_gains(sight.scratch.notes, sight.table.players - 1, pair // WEAPONS, FIRST_WEAPON + pair % WEAPONS, 2)
        for room in range(ROOMS):
            gains[pair * ROOMS + room] = sight.scratch.notes[GAIN, FIRST_ROOM + room]


def _deals(case: Case, facts: Sequence[Fact], with_envelopes: bool = False) -> float:
    evidence = np.zeros(1, EVIDENCE)
    evidence["face_up"] = sum(1 << card for card in case.face_up)
    evidence["size"][0, : len(case.sizes)] = case.sizes
    evidence["size"][0, [FACE_DOWN, ENVELOPE]] = case.face_down, 3
    for fact in facts:
        if fact.kind == "clause":
            _add_clause(evidence, fact.holder, *fact.cards)
        else:
            evidence[fact.kind][0, fact.holder] |= sum(1 << card for card in set(fact.cards))
    thread_scratch()["evidence"] = evidence
    return _count(thread_scratch(), with_envelopes)


def _names(case: Case, triple: int) -> list[str]:
    places = np.add(np.unravel_index(triple, _SHAPE), (0, FIRST_WEAPON, FIRST_ROOM))
    return [case.rules.cards[card] for card in places]


def _questions(case: Case, odds: np.ndarray) -> list[dict[str, Any]]:
    """The best question in each room, best first, as the bayesian rates them."""
    table, own, gains = np.zeros(1, TABLE), np.zeros(1, OWN), np.zeros(TRIPLES)
    table["players"], own["seat"] = len(case.players), case.me
    peeks = len({card for fact in case.facts if fact.holder == FACE_DOWN for card in fact.cards})
    table["peeked"] = (1 << min(peeks, ROW_LENGTH - 1)) - 1
    thread_scratch()["notes"][0, :HOLDERS] = odds
    _rate_questions((case.rules.setting, table, own, np.zeros(1, BELIEFS), thread_scratch()), gains)
    gains = gains.round(9)
    best = gains.reshape(-1, ROOMS).argmax(axis=0) * ROOMS + np.arange(ROOMS)
    ranked = sorted(best, key=lambda triple: -gains[triple])
    return [
        {"cards": _names(case, triple), "bits": gains[triple] / np.log(2)} for triple in ranked if gains[triple] > 0
    ]


def solve_case(case: Case) -> dict[str, Any]:
    total = _deals(case, case.facts, with_envelopes=True)
    if not total:
        # More facts never allow more deals, so the first bad one can be found by halving.
        enough = bisect_left(range(len(case.facts)), True, key=lambda count: not _deals(case, case.facts[:count]))
        where = case.facts[enough - 1].where if enough else "the face-up cards"
        raise CluedoError(
            f"{where}: no deal fits this together with what came before; check it and the earlier entries"
        )
    odds = thread_scratch()["counts"][0] / total
    envelopes = thread_scratch()["envelopes"][0] / total
    holders = dict(zip(case.players, odds, strict=False)) | {"envelope": odds[ENVELOPE]}
    if case.face_up:
        holders["face_up"] = np.isin(range(odds.shape[1]), case.face_up)
    if case.face_down:
        holders["face_down"] = odds[FACE_DOWN]
    likeliest = np.argsort(-envelopes, kind="stable")[:_ENVELOPES_LISTED]
    return {
        "format": FORMAT,
        "deals": int(total),
        "probabilities": {
            card: {holder: float(row[number]) for holder, row in holders.items()}
            for number, card in enumerate(case.rules.cards)
        },
        "envelopes": [
            {"cards": _names(case, n), "probability": float(envelopes[n])} for n in likeliest if envelopes[n]
        ],
        "questions": [] if case.me is None else _questions(case, odds),
    }


def solve_file(path: PathLike) -> dict[str, Any]:
    text, folder = read_text(path, MAX_BYTES), Path(path).parent
    if text.lstrip().startswith("{") or Path(path).suffix.lower() == ".json":
        content = parse_json(text, path)
        with blaming(path):
            return solve_case(from_json.read_case(content, folder))
    with blaming(path):
        return solve_case(from_log.read_case(text, folder))
