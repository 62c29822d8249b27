"""From a file to its case, and from a case to the clue sheet."""

from pathlib import Path
from typing import Any

import numpy as np

from cluedo_agents.players.heuristics.information import question_gains
from cluedo_agents.solver import from_json
from cluedo_agents.solver.case import MAX_BYTES, Case
from cluedo_agents.solver.counting import count_deals
from cluedo_agents.solver.log import read
from cluedo_env.beliefs.given import exact_if_possible
from cluedo_env.files import PathLike, blaming, parse_json, read_text
from cluedo_env.variant.cards import ENVELOPE, FACE_DOWN, MAX_ROW

FORMAT = 1
_ENVELOPES_LISTED = 10


def _names(case: Case, triple: int) -> list[str]:
    shape = case.edition.shape
    return [case.cards[card] for card in np.add(np.unravel_index(triple, shape), np.cumsum((0, *shape[:-1])))]


def _questions(case: Case, me: int, odds: np.ndarray) -> list[dict[str, Any]]:
    """The best question in each room, best first, as the bayesian rates them."""
    facts = [fact for entry in case.entries for fact in entry.options[0]]
    peeks = len({card for fact in facts if fact.holder == FACE_DOWN for card in fact.cards})
    gains = question_gains(case.edition, odds, len(case.players), me, MAX_ROW - peeks).round(9).ravel()
    rooms = len(case.edition.rooms)
    best = gains.reshape(-1, rooms).argmax(axis=0) * rooms + np.arange(rooms)
    ranked = sorted(best, key=lambda triple: -gains[triple])
    return [
        {"cards": _names(case, triple), "bits": gains[triple] / np.log(2)} for triple in ranked if gains[triple] > 0
    ]


def solve_case(case: Case) -> dict[str, Any]:
    total, by_holder, by_envelope = count_deals(case)
    # Above 2**53 the counts are rounded, and a card's could come out a little over the total.
    odds, envelopes = np.minimum(by_holder / total, 1), np.ravel(by_envelope) / total  # type: ignore[arg-type]
    holders = dict(zip(case.players, odds, strict=False)) | {"envelope": odds[ENVELOPE]}
    if case.face_up:
        holders["face_up"] = np.isin(range(len(case.cards)), case.face_up)
    if case.face_down:
        holders["face_down"] = odds[FACE_DOWN]
    likeliest = np.argsort(-envelopes, kind="stable")[:_ENVELOPES_LISTED]
    return {
        "format": FORMAT,
        "deals": exact_if_possible(total),
        "probabilities": {
            card: {holder: float(row[number]) for holder, row in holders.items()}
            for number, card in enumerate(case.cards)
        },
        "envelopes": [
            {"cards": _names(case, n), "probability": float(envelopes[n])} for n in likeliest if envelopes[n]
        ],
        "questions": [] if case.me is None else _questions(case, case.me, odds),
    }


def read_file(path: PathLike) -> Case:
    text, folder = read_text(path, MAX_BYTES), Path(path).parent
    if text.lstrip().startswith("{") or Path(path).suffix.lower() == ".json":
        content = parse_json(text, path)
        with blaming(path):
            return from_json.read_case(content, folder)
    with blaming(path):
        return read.read_case(text, folder)


def solve_file(path: PathLike) -> dict[str, Any]:
    case = read_file(path)
    with blaming(path):
        return solve_case(case)
