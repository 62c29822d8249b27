"""A quiz's scores summed up, with 95% intervals, overall and by difficulty."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import Any

import numpy as np

from cluedo_agents.quiz.difficulty import DIFFICULTIES
from cluedo_agents.quiz.questions import Question
from cluedo_agents.quiz.scoring import Score

_Z = NormalDist().inv_cdf(0.975)


def share_and_interval(parts: Sequence[float], wholes: Sequence[float]) -> tuple[float, list[float]]:
    """The share `sum(parts) / sum(wholes)`, with one pair for each question. A share of nothing is 0, from 0 to 1.

    The cards of one question stand or fall together, so Wilson's interval is taken on an effective number of trials,
    from the spread between questions. One imagined question at each extreme keeps a small spread from being trusted.
    """
    part, whole = np.array(parts, float), np.array(wholes, float)
    if not whole.any():
        return 0.0, [0.0, 1.0]
    share, typical = float(part.sum() / whole.sum()), whole[whole > 0].mean()
    part, whole = np.append(part, [0, typical]), np.append(whole, [typical, typical])
    padded = part.sum() / whole.sum()
    trials = padded * (1 - padded) * whole.sum() ** 2 / ((part - padded * whole) ** 2).sum()
    trials *= 1 - 2 * typical / whole.sum()  # the imagined questions are no evidence
    centre = (share + _Z**2 / (2 * trials)) / (1 + _Z**2 / trials)
    reach = _Z * np.sqrt(share * (1 - share) / trials + (_Z / (2 * trials)) ** 2) / (1 + _Z**2 / trials)
    return share, [max(min(float(centre - reach), share), 0.0), min(max(float(centre + reach), share), 1.0)]


def summarise(questions: Sequence[Question], scores: Sequence[Score]) -> dict[str, Any]:
    by_difficulty = {level: _figures(questions, scores, [level]) for level in DIFFICULTIES}
    return _figures(questions, scores, DIFFICULTIES) | {"by_difficulty": by_difficulty}


def _figures(questions: Sequence[Question], scores: Sequence[Score], levels: Sequence[str]) -> dict[str, Any]:
    """`missed` is of the cards of these difficulties. The rest is of the questions whose hardest card has one."""
    cards = [{entry["card"] for entry in each["certain"] if entry["difficulty"] in levels} for each in questions]
    missed = [len(among.intersection(score.missed)) for among, score in zip(cards, scores, strict=True)]
    chosen = [score for question, score in zip(questions, scores, strict=True) if question["difficulty"] in levels]
    claims = [len(score.found) + len(score.unsound) for score in chosen]
    shares = {
        "unsound": share_and_interval([len(score.unsound) for score in chosen], claims),
        "missed": share_and_interval(missed, list(map(len, cards))),
        "distance": share_and_interval([score.distance for score in chosen], [1] * len(chosen)),
        "reward": share_and_interval([score.reward for score in chosen], [1] * len(chosen)),
    }
    return {
        "questions": len(chosen),
        "unanswered": sum(not score.readable for score in chosen),
        "claims": sum(claims),
        "certain": sum(map(len, cards)),
        **{name: share for name, (share, _) in shares.items()},
        "intervals": {name: interval for name, (_, interval) in shares.items()},
    }
