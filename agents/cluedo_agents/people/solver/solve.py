"""From a case's facts to the exact odds, on the engine's own counting."""

from bisect import bisect_left
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cluedo_agents.people.solver import from_json, from_log
from cluedo_agents.people.solver.case import MAX_BYTES, Case, Fact
from cluedo_agents.players.heuristics.information import question_gains
from cluedo_env import CluedoError
from cluedo_env.beliefs.given import Counts, Evidence
from cluedo_env.files import PathLike, blaming, parse_json, read_text
from cluedo_env.variant.cards import ENVELOPE, FACE_DOWN, MAX_ROW

FORMAT = 1
_ENVELOPES_LISTED = 10


def _deals(case: Case, facts: Sequence[Fact], with_envelopes: bool = False) -> Counts:
    evidence = Evidence(case.rules.card_set, case.sizes, case.face_down, case.face_up)
    for fact in facts:
        getattr(evidence, "holds_one_of" if fact.kind == "clause" else fact.kind)(fact.holder, fact.cards)
    return evidence.count(with_envelopes)


def _names(case: Case, triple: int) -> list[str]:
    edition = case.rules.card_set
    return [kind[card] for kind, card in zip(edition.kinds, np.unravel_index(triple, edition.shape), strict=True)]


def _questions(case: Case, odds: np.ndarray) -> list[dict[str, Any]]:
    """The best question in each room, best first, as the bayesian rates them."""
    peeks = len({card for fact in case.facts if fact.holder == FACE_DOWN for card in fact.cards})
    edition, rooms = case.rules.card_set, len(case.rules.card_set.rooms)
    gains = question_gains(edition, odds, len(case.players), case.me or 0, MAX_ROW - peeks).round(9).ravel()
    best = gains.reshape(-1, rooms).argmax(axis=0) * rooms + np.arange(rooms)
    ranked = sorted(best, key=lambda triple: -gains[triple])
    return [
        {"cards": _names(case, triple), "bits": gains[triple] / np.log(2)} for triple in ranked if gains[triple] > 0
    ]


def solve_case(case: Case) -> dict[str, Any]:
    total, counts, by_envelope = _deals(case, case.facts, with_envelopes=True)
    if not total:
        # More facts never allow more deals, so the first bad one can be found by halving.
        enough = bisect_left(range(len(case.facts)), True, key=lambda count: not _deals(case, case.facts[:count]).total)
        where = case.facts[enough - 1].where if enough else "the face-up cards"
        raise CluedoError(
            f"{where}: no deal fits this together with what came before; check it and the earlier entries"
        )
    odds = counts / total
    envelopes = np.ravel(by_envelope) / total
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
