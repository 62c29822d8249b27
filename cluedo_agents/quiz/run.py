"""Putting the quiz to an agent, and summing up its scores with 95% intervals, overall and by difficulty."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from statistics import NormalDist
from typing import Any

import numpy as np

from cluedo_agents.language import PROTOCOL
from cluedo_agents.language.model import Model, Request
from cluedo_agents.quiz.deduction import DEDUCERS, DIFFICULTIES, YARDSTICKS, state_guess
from cluedo_agents.quiz.questions import HOW_TO_ANSWER, Question, as_question, positions
from cluedo_agents.quiz.scoring import Answer, Score, read_answer, score_answer, score_reply
from cluedo_agents.registry import make_agent, version_of
from cluedo_agents.versions import package_versions
from cluedo_env import CluedoError, Game, Rules, View
from cluedo_env.agents.traits import Traits, check_plays
from cluedo_env.rules.chance import derive_seed
from cluedo_env.variant.rules import checked_rules

FORMAT = 1
_Z = NormalDist().inv_cdf(0.975)


def run_quiz(
    agent: Any,
    rules: Rules | None = None,
    questions: int = 100,
    seed: int = 0,
    *,
    on_answered: Callable[[int], None] | None = None,
) -> dict[str, Any]:
    """Ask an agent which cards are certain and what the envelope's odds are, and grade it against exact deduction.

    A certain card has one of four difficulties. A `seen` card was shown or looked at. `elimination` takes one step
    from the cards seen and the passes, such as the last card of its kind. A `chain` takes several steps, each using
    another's conclusion. `counting` is only reached by going through the deals that fit.

    Args:
        agent: A language model, a run whose network guesses the envelope, `notetaker`, `logician` or `bayesian`.
        rules: The variant. The default is `Rules()`.
        questions: How many positions to ask about, at most 100,000.
        seed: Fixes the questions.
        on_answered: Called with the number of questions that are done.

    Returns:
        What `cluedo quiz --json` writes: the shares `unsound`, `missed` and `distance` (see `Score`), the mean `reward`
        and their 95% `intervals`; the same `by_difficulty`, and for the `yardsticks` `notetaker` and `logician`; a
        model's `counts`; and all `answers`. By difficulty, `missed` is of the cards of that difficulty, and the other
        figures are of the questions whose hardest card has it.
    """
    rules, taker = checked_rules(rules), make_agent(agent)
    deducer, asked, texts, counts = _deducer(taker, rules), [], [], Counter[str]()
    yardsticks: dict[str, list[Score]] = {name: [] for name in YARDSTICKS}
    for number, view in enumerate(positions(rules, questions, seed, graded=True)):
        asked.append(as_question(view, f"{seed}-{number}"))
        for name, scores in yardsticks.items():
            scores.append(score_reply(asked[-1], DEDUCERS[name](view)))
        if deducer:
            texts.append(deducer(view))
            if on_answered:
                on_answered(number + 1)
    scores = list(map(score_reply, asked, texts))
    if not deducer:
        texts, scores = _ask_model(taker.model, asked, counts, on_answered)  # type: ignore[attr-defined]
    return {
        "format": FORMAT,
        "protocol": PROTOCOL,
        "agent": version_of(taker),
        "seed": int(seed),
        **_summarise(asked, scores),
        "counts": {name: round(count, 3) for name, count in counts.items()},
        "yardsticks": {name: _summarise(asked, each) for name, each in yardsticks.items()},
        "answers": [
            {"id": question["id"], "difficulty": question["difficulty"], "reply": text, **score._asdict()}
            for question, text, score in zip(asked, texts, scores, strict=True)
        ],
        "rules": rules.to_json(),
        "versions": package_versions(),
    }


def _deducer(agent: Any, rules: Rules) -> Callable[[View], str] | None:
    """What writes the agent's answers, or None for a language model, which is asked."""
    if isinstance(getattr(agent, "model", None), Model):
        if agent.beliefs:
            raise CluedoError("the exact beliefs are the quiz's answers; drop beliefs=true")
        return None
    if Traits.of(agent).compiled and getattr(agent, "name", None) in DEDUCERS:
        return DEDUCERS[agent.name]
    check_plays(agent, rules)
    if hasattr(agent, "envelope_guess") and agent.envelope_guess(Game(rules, 0).view(0)) is not None:
        return partial(state_guess, agent)
    raise CluedoError(
        f"{version_of(agent)} states no deductions to grade; give llm:model=NAME,url=URL, a run whose network guesses "
        f"the envelope, or {', '.join(DEDUCERS)}"
    )


def _ask_model(
    model: Model, questions: list[Question], counts: Counter[str], on_answered: Callable[[int], None] | None
) -> tuple[list[str], list[Score]]:
    """The last reply to each question, and its score."""
    requests = [
        Request(each["messages"], derive_seed(0, each["id"]), partial(read_answer, each), HOW_TO_ANSWER)
        for each in questions
    ]
    texts, scores = [], []
    for question, exchange in zip(questions, model.ask_all(requests, on_answered), strict=True):
        exchange.add_to(counts)
        texts.append(exchange.replies[-1].text)
        scores.append(score_answer(question, exchange.meaning if isinstance(exchange.meaning, Answer) else None))
    return texts, scores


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


def _summarise(questions: Sequence[Question], scores: Sequence[Score]) -> dict[str, Any]:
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
