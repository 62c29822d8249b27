"""Putting the quiz to a language model or a built-in deducer."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from cluedo_agents.language import PROTOCOL, LanguageAgent
from cluedo_agents.language.model import Request
from cluedo_agents.quiz.answers import Answer, read_answer
from cluedo_agents.quiz.deducers import DEDUCERS, YARDSTICKS
from cluedo_agents.quiz.questions import HOW_TO_ANSWER, Question, as_question, positions
from cluedo_agents.quiz.scoring import Score, score_answer, score_reply
from cluedo_agents.quiz.summary import summarise
from cluedo_agents.registry import BUILT_IN, make_agent, version_of
from cluedo_agents.versions import package_versions
from cluedo_env import CluedoError, Rules
from cluedo_env.variant.rules import checked_rules

FORMAT = 1


def run_quiz(
    agent: Any,
    rules: Rules | None = None,
    questions: int = 100,
    seed: int = 0,
    *,
    on_answered: Callable[[int], None] | None = None,
) -> dict[str, Any]:
    """Return what `cluedo quiz --json` writes. `on_answered` hears how many questions are done."""
    rules, taker = checked_rules(rules), _quiz_taker(agent)
    is_model = isinstance(taker, LanguageAgent)
    asked, counts = [], Counter[str]()
    written: dict[str, list[str]] = {name: [] for name in (*YARDSTICKS, *([] if is_model else [taker.name]))}
    for number, view in enumerate(positions(rules, questions, seed)):
        asked.append(as_question(view, seed, number))
        for name, replies in written.items():
            replies.append(DEDUCERS[name](view))
        if on_answered and not is_model:
            on_answered(number + 1)
    graded = {name: list(map(score_reply, asked, replies)) for name, replies in written.items()}
    if is_model:
        texts, scores = _ask_model(taker, asked, counts, on_answered)
    else:
        texts, scores = written[taker.name], graded[taker.name]
    return {
        "format": FORMAT,
        "protocol": PROTOCOL,
        "agent": version_of(taker),
        "seed": int(seed),
        **summarise(asked, scores),
        "counts": {name: round(count, 3) for name, count in counts.items()},
        "yardsticks": {name: summarise(asked, graded[name]) for name in YARDSTICKS},
        "answers": [
            {"id": question["id"], "difficulty": question["difficulty"], "reply": text, **score._asdict()}
            for question, text, score in zip(asked, texts, scores, strict=True)
        ],
        "rules": rules.to_json(),
        "versions": package_versions(),
    }


def _quiz_taker(agent: Any) -> Any:
    taker = make_agent(agent)
    if isinstance(taker, LanguageAgent):
        if taker.beliefs:
            raise CluedoError("the exact beliefs are the quiz's answers; drop beliefs=true")
    elif type(taker) not in [BUILT_IN[name] for name in DEDUCERS]:
        raise CluedoError(
            f"{version_of(taker)} states no deductions to grade; give llm:model=NAME,url=URL or {', '.join(DEDUCERS)}"
        )
    return taker


def _ask_model(
    agent: LanguageAgent, questions: list[Question], counts: Counter[str], on_answered: Callable[[int], None] | None
) -> tuple[list[str], list[Score]]:
    """The last reply to each question, and its score."""
    requests = [Request(each["messages"], partial(read_answer, each), HOW_TO_ANSWER) for each in questions]
    texts, scores = [], []
    for question, exchange in zip(questions, agent.model.ask_all(requests, on_answered), strict=True):
        counts.update(exchange.counts)
        texts.append(exchange.replies[-1].text)
        scores.append(score_answer(question, exchange.meaning if isinstance(exchange.meaning, Answer) else None))
    return texts, scores
