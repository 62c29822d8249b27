"""The built-in agents' answers to a question. They are written out as replies, and graded as a model's are."""

import json
from collections.abc import Callable, Mapping

from cluedo_agents.language.prompts import holder_name
from cluedo_agents.quiz.difficulty import Holder, certain_cards
from cluedo_env import View


def envelope_odds(view: View) -> dict[str, float]:
    return dict(zip(view.rules.cards, view.probabilities()["envelope"].tolist(), strict=True))


def _written(certain: Mapping[str, Holder], odds: Mapping[str, float]) -> str:
    places = {card: holder_name(holder) for card, holder in certain.items()}
    return json.dumps(
        {"certain": places, "odds": {card: chance for card, chance in odds.items() if chance}}, ensure_ascii=False
    )


def _even_odds(view: View, candidates: set[str]) -> dict[str, float]:
    kinds = [[card for card in kind if card in candidates] for kind in view.rules.card_set.kinds]
    return {card: 1 / len(kind) for kind in kinds for card in kind}


def take_notes(view: View) -> str:
    """The cards seen, and the last unseen card of a kind. All unseen cards are equally likely."""
    odds = _even_odds(view, set(view.rules.cards) - {*view.hand, *view.face_up, *view.seen})
    return _written(view.seen | {card: "envelope" for card, chance in odds.items() if chance == 1}, odds)


def use_logic(view: View) -> str:
    """Every certain conclusion. All cards that can be in the envelope are equally likely."""
    candidates = {card for card, chance in envelope_odds(view).items() if chance}
    return _written(certain_cards(view), _even_odds(view, candidates))


def count_deals(view: View) -> str:
    """The exact answer."""
    return _written(certain_cards(view), envelope_odds(view))


DEDUCERS: dict[str, Callable[[View], str]] = {
    "notetaker": take_notes,
    "logician": use_logic,
    "bayesian": count_deals,
    "gambler": count_deals,
}
YARDSTICKS = ("notetaker", "logician")
