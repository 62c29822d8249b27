"""Reading a reply to a question, and grading it. That needs only the question, so it can serve as a reward.

The question asks for JSON, and the near misses that models write are taken too.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from cluedo_agents.language.chat import UnreadableReplyError, conclusion
from cluedo_agents.quiz.questions import FORMAT, Question
from cluedo_env import CluedoError, checks
from cluedo_env.errors import brief
from cluedo_env.variant.edition import Edition, load_edition

_NEEDED = ("cards", "seat", "places", "given", "certain", "odds")
_OBJECT = re.compile(r"\b(certain|odds)[\"'*\u201d]{0,2}\s{0,9}[:=][\s*]{0,20}(\{[^{}]*\}|\[\s*\])", re.IGNORECASE)
_COMMENT = re.compile(r"//[^\n]*")
_QUOTES = " \t\"'`\u201c\u201d"
_CHANCE = re.compile(r"(\d{1,9}\.?\d{0,30}|\.\d{1,30})(e-\d{1,3})? ?(?:(%)|/ ?([1-9]\d{0,8}))?", re.ASCII)
_PLACE = re.compile(r"(?:(?:in|with) )?(?:the )?(.*?)(?:'s)?(?: hand| row)?")


class Answer(NamedTuple):
    certain: dict[str, str]
    """The place that is claimed for each card."""
    odds: dict[str, float]
    """Every card's chance of being in the envelope. Those of a kind add up to 1."""


class Score(NamedTuple):
    """How one reply compares with exact deduction.

    Each list holds cards. A true claim about one's own hand or a face-up card is in none of them.
    """

    readable: bool
    """Whether the reply held an answer. One that does not misses every card, at a distance of 1."""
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
        """A reward from 0 for an unreadable reply to 1 for the exact answer.

        It is the mean of `1 - distance` and the share of found cards among those found, missed or unsound.
        """
        cards = len({*self.found, *self.unsound, *self.missed})
        return ((len(self.found) / cards if cards else 1) + 1 - self.distance) / 2 if self.readable else 0.0


def score_reply(question: Question, reply: str) -> Score:
    """Grade a reply to a question. Any text gets a score.

    A reply is JSON such as `{"certain": {"rope": "seat 2"}, "odds": {"plum": 1, "dagger": 0.5, "wrench": 0.5}}`.
    Percentages, fractions, other names of cards and loose JSON are read too. Each kind's odds are scaled to sum to 1.

    Args:
        question: One of `make_questions`, or a parsed line of the file that `cluedo quiz --export` writes.
        reply: The model's whole text. Its reasoning is ignored.

    Returns:
        The score, whose `reward` can train a model.
    """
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
    certain, given = ({each["card"]: each["place"] for each in question[key]} for key in ("certain", "given"))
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


def read_answer(question: Question, reply: str) -> Answer:
    """Raises `UnreadableReplyError`, which says what was wrong."""
    edition, text = load_edition(question["cards"]), conclusion(reply)
    objects: dict[str, list[str]] = {"certain": [], "odds": []}
    for key, body in _OBJECT.findall(text):
        if '"CARD"' not in body:  # the pattern from the prompt, repeated
            objects[key.lower()].append(body[1:-1])
    for key, bodies in objects.items():
        if not bodies:
            raise UnreadableReplyError(f'the reply has no "{key}" object of cards')
    claims = [_by_card(edition, body, lambda place: _place(question, place)) for body in set(objects["certain"])]
    chances = [_by_card(edition, body, _chance) for body in set(objects["odds"])]
    if any(each != claims[0] for each in claims) or any(each != chances[0] for each in chances):
        raise UnreadableReplyError("the reply gives more than one answer")
    certain = {card: place for card, place in claims[0].items() if place}
    return Answer(certain, dict(_scaled(edition, chances[0], certain)))


def _by_card(edition: Edition, body: str, read: Any) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for entry in filter(str.strip, re.split(r"[,;\n]", _COMMENT.sub("", body))):
        name, _, written = (part.strip(_QUOTES + "\r") for part in entry.partition(":"))
        if (number := edition.find(name)) is None:
            raise UnreadableReplyError(f"{brief(name)} is not a card of this game")
        value = read(written)
        if found.setdefault(edition.cards[number], value) != value:
            raise UnreadableReplyError(f"{edition.cards[number]} is given twice, in two ways")
    return found


def _place(question: Question, written: str) -> str | None:
    """None where the reply says that it does not know."""
    words = " ".join(re.sub(r"[_-]", " ", written[:100].casefold()).split())
    place = _PLACE.sub(r"\1", words, count=1)
    own = f"seat {question['seat']}"
    if seat := re.fullmatch(r"(?:seat|player)? ?(\d)", place):
        place = f"seat {seat[1]}"
    place = {"me": own, "my": own, "you": own, "your": own, "hand": own, "facedown": "face down"}.get(place, place)
    if place in ("unknown", "uncertain", "null", "none", "?"):
        return None
    if place not in (*question["places"], own, "face up"):
        raise UnreadableReplyError(f"{brief(written)} is none of the places {', '.join(question['places'])}")
    return place


def _chance(written: str) -> float:
    if not (found := _CHANCE.fullmatch(written.lower())):
        raise UnreadableReplyError(f"{brief(written)} is not a chance from 0 to 1")
    digits, exponent, percent, denominator = found.groups()
    return float(digits + (exponent or "")) / (100 if percent else int(denominator or 1))


def _scaled(edition: Edition, chances: dict[str, float], certain: dict[str, str]) -> Iterator[tuple[str, float]]:
    """Rounded chances seldom add up to exactly 1. A kind may be left out if its envelope card is claimed."""
    for kind, cards in zip(("suspect", "weapon", "room"), edition.kinds, strict=True):
        weights = [chances.get(card, 0.0) for card in cards]
        if not any(weights):
            weights = [certain.get(card) == "envelope" and card not in chances for card in cards]
        if not any(weights):
            raise UnreadableReplyError(f"the odds give no {kind} any chance")
        yield from ((card, weight / sum(weights)) for card, weight in zip(cards, weights, strict=True))
