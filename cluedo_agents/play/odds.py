"""How likely an accusation is to be right, in words."""

from collections.abc import Sequence

from cluedo_agents.play.words import Teller, in_percent
from cluedo_env import CluedoError, Rules, View


def _envelope_index(rules: Rules, cards: Sequence[int]) -> tuple[int, ...]:
    return tuple(kind.index(rules.cards[card]) for kind, card in zip(rules.card_set.kinds, cards, strict=True))


def certain_odds(view: View, cards: Sequence[int]) -> float | None:
    """The share of the deals that fit in which the three cards are the envelope, or None if there are too many."""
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
