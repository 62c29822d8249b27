"""Two kinds of odds, which people must never confuse.

Certain odds are shares of the deals that fit the facts. Read odds also weigh how the rivals have played, and a bluff
can make them wrong. So they are kept apart, and always written with a ~.
"""

from typing import Any

import numpy as np

from cluedo_agents.inference.belief import Posterior
from cluedo_agents.inference.posterior import QUICK_DEALS, posterior
from cluedo_agents.inference.reading import Reason
from cluedo_agents.play.words import Teller, in_percent
from cluedo_env import CluedoError, View

_REASONS = 2
_SETTLED = {0.0: "no", 1.0: "yes"}


def read_beliefs(view: View) -> Posterior | None:
    """Return the one posterior behind every read odds, hint and review, or None if the deals cannot be counted."""
    try:
        return posterior(view, deals=QUICK_DEALS)
    except CluedoError:
        return None


def chance_of(beliefs: View | Posterior, accusation: int) -> float:
    """Return the chance that an accusation is right: on the facts for a view, and as read for a posterior."""
    rules = beliefs.rules if isinstance(beliefs, View) else beliefs.view.rules
    cards = [rules.cards[card] for card in rules.action_table[accusation].cards]
    index = tuple(kind.index(card) for kind, card in zip(rules.card_set.kinds, cards, strict=True))
    return float(beliefs.envelopes()[index])


def likeliest_accusation(belief: Posterior) -> int:
    """Return the action that accuses the envelope with the best read odds."""
    chances = belief.envelopes()
    index = np.unravel_index(chances.argmax(), chances.shape)
    cards = [kind[place] for kind, place in zip(belief.view.rules.card_set.kinds, index, strict=True)]
    return belief.view.action(" ".join(["accuse", *cards]))


def odds_in_figures(belief: Posterior, accusation: int) -> dict[str, str]:
    """Write an accusation's `certain` odds, and its `read` odds, which are the same if nothing is in doubt."""
    certain = chance_of(belief.view, accusation)
    read = _roughly(chance_of(belief, accusation)) if 0 < certain < 1 else in_percent(certain)
    return {"certain": in_percent(certain), "read": read}


def risk_in_words(teller: Teller, belief: Posterior | None, accusation: int) -> dict[str, str]:
    """Say how likely an accusation is: on the facts in `risk`, and as read in `read`."""
    if belief is None:
        return {"risk": teller.say("risk_unknown"), "read": ""}
    if chance_of(belief.view, accusation) == 1:
        return {"risk": teller.say("risk_none"), "read": ""}
    odds = odds_in_figures(belief, accusation)
    read = "" if odds["read"] == odds["certain"] else teller.say("read_accusation", odds=odds["read"])
    return {"risk": teller.say("risk", odds=odds["certain"]), "read": read}


def _roughly(chance: float) -> str:
    """Never 0 or 100, which are for facts."""
    return f"~{min(max(round(100 * chance), 1), 99)}%"


def _reason_in_words(teller: Teller, reason: Reason) -> str:
    times = teller.words.get(f"times_{reason.times}", teller.say("times", count=reason.times))
    inference = teller.say(f"reason_{reason.inference}", reason.seat, card=teller.card(reason.card), times=times)
    odds = teller.say("reason_odds", certain=in_percent(reason.counted), read=_roughly(reason.read))
    return f"{inference} {odds}"


def reading_of(teller: Teller, belief: Posterior | None) -> dict[str, Any] | None:
    """Write each card's read `odds` of being in the envelope, and the `reasons` for the largest changes.

    A card that the facts settle gets `yes` or `no` for its odds. A seat that knows the envelope has no reading.
    """
    if belief is None:
        return None
    certain = belief.view.probabilities()["envelope"]
    if not (certain % 1).any():
        return None
    reasons = [_reason_in_words(teller, reason) for reason in belief.reasons()[:_REASONS]]
    odds_by_card = zip(certain.tolist(), belief.probabilities()["envelope"], strict=True)
    odds = [_SETTLED.get(known) or _roughly(read) for known, read in odds_by_card]
    return {"odds": odds, "reasons": reasons}
