"""Two kinds of odds, which people must never confuse.

Certain odds are shares of the deals that fit the facts. Read odds also weigh what the rivals chose to ask, and a bluff
can make them wrong. So they are kept apart, and always written with a ~.
"""

from collections.abc import Sequence
from typing import Any

from cluedo_agents.inference.posterior import posterior
from cluedo_agents.play.words import Teller, in_percent
from cluedo_env import CluedoError, Rules, View

_DEALS = 4000  # a fifth of the usual, so that neither a hint nor a replay is waited for
_REASONS = 2


def _envelope_index(rules: Rules, cards: Sequence[int]) -> tuple[int, ...]:
    return tuple(kind.index(rules.cards[card]) for kind, card in zip(rules.card_set.kinds, cards, strict=True))


def certain_odds(view: View, cards: Sequence[int]) -> float | None:
    """That the three cards are the envelope, or None if the deals are too many to count."""
    try:
        return float(view.envelopes()[_envelope_index(view.rules, cards)])
    except CluedoError:
        return None


def risk_in_words(teller: Teller, view: View, action: int) -> str:
    """What a person must know before following a hint to accuse. Other actions carry no risk."""
    if view.rules.action_table[action].kind != "accuse":
        return ""
    odds = certain_odds(view, view.rules.action_table[action].cards)
    if odds is None:
        return teller.say("risk_unknown")
    return teller.say("risk_none") if odds == 1 else teller.say("risk", odds=in_percent(odds))


def _roughly(chance: float) -> str:
    """Never 0 or 100, which are for facts."""
    return f"~{min(max(round(100 * chance), 1), 99)}%"


def reading_of(teller: Teller, view: View, action: int | None = None) -> dict[str, Any] | None:
    """By card, the read odds that it is in the envelope; the reasons; and the odds of `action` if it is a gamble.

    A card that is certain has no read odds, and a seat that has nothing to read has no reading.
    """
    try:
        certain = view.probabilities()["envelope"]
        if not (certain % 1).any():
            return None
        belief = posterior(view, deals=_DEALS)
    except CluedoError:  # past the limit of what can be counted
        return None
    reasons = [
        teller.say(
            "reason",
            each.seat,
            card=teller.card(each.card),
            times=teller.words.get(f"times_{each.times}", teller.say("times", count=each.times)),
            certain=in_percent(each.counted),
            read=_roughly(each.read),
        )
        for each in belief.reasons()[:_REASONS]
    ]
    gamble = ""
    if action is not None and (accusation := view.rules.action_table[action]).kind == "accuse":
        odds = belief.envelopes()[_envelope_index(view.rules, accusation.cards)]
        gamble = teller.say("read_accusation", odds=_roughly(odds)) if 0 < odds < 1 else ""
    odds_by_card = zip(belief.probabilities()["envelope"], certain, strict=True)
    return {
        "odds": [_roughly(read) if known % 1 else None for read, known in odds_by_card],
        "reasons": reasons,
        "gamble": gamble,
    }
