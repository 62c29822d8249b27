"""Grading one reply against a question's exact answer. It needs only the question, so it can serve as a reward."""

from typing import Any, NamedTuple

from cluedo_agents.language.chat import UnreadableReplyError
from cluedo_agents.quiz.answers import Answer, read_answer
from cluedo_agents.quiz.questions import FORMAT, Question
from cluedo_env import CluedoError, checks
from cluedo_env.errors import brief

_NEEDED = ("cards", "seat", "places", "given", "certain", "odds")


class Score(NamedTuple):
    """Each list holds cards. A true claim about one's own hand or a face-up card is in none of them."""

    readable: bool
    found: list[str]
    """Certain, and claimed in the right place."""
    unsound: list[str]
    """Claimed in a place that is not certain, even if the card happens to be there."""
    missed: list[str]
    """Certain, and not claimed in its place."""
    distance: float
    """The total variation distance from the exact odds, averaged over the three kinds: from 0 to 1."""

    @property
    def reward(self) -> float:
        """From 0 for an unreadable reply to 1 for the exact answer: half for the cards, and half for the odds."""
        cards = len({*self.found, *self.unsound, *self.missed})
        return ((len(self.found) / cards if cards else 1) + 1 - self.distance) / 2 if self.readable else 0.0


def score_reply(question: Question, reply: str) -> Score:
    """`question` is one of `make_questions`, or a parsed line of the exported file. Any text gets a score."""
    checks.version(question, "the question", FORMAT)
    if not isinstance(question, dict) or not all(key in question for key in _NEEDED):
        raise CluedoError(f"a question is a whole parsed line of cluedo quiz --export, not {brief(question)}")
    if not isinstance(reply, str):
        raise CluedoError(f"a reply is the model's text, not {brief(reply)}")
    try:
        return score_answer(question, read_answer(question, reply))
    except UnreadableReplyError:
        return score_answer(question, None)


def score_answer(question: Question, answer: Answer | None) -> Score:
    """No answer misses every card and is at the greatest distance, so that silence never beats a try."""
    certain, given = _places(question["certain"]), _places(question["given"])
    if answer is None:
        return Score(False, [], [], list(certain), 1.0)
    claims = {card: place for card, place in answer.certain.items() if given.get(card) != place}
    found = [card for card, place in claims.items() if certain.get(card) == place]
    gaps = sum(abs(chance - question["odds"][card]) for card, chance in answer.odds.items())
    return Score(
        readable=True,
        found=found,
        unsound=[card for card in claims if card not in found],
        missed=[card for card in certain if card not in found],
        distance=round(gaps / 2 / len(question["cards"]), 12),
    )


def _places(entries: list[dict[str, Any]]) -> dict[str, str]:
    return {entry["card"]: entry["place"] for entry in entries}
