"""An agent of one's own. From this folder: cluedo tournament own_agent:Hunch logician gambler"""

import numpy as np

from cluedo_env import View

GO_CENTRE = 9  # a compact action


class Hunch:
    """Asks about the likeliest envelope, and accuses it once it is likely enough."""

    def __init__(self, odds=0.5):  # set it with own_agent:Hunch:odds=0.3
        self.odds = odds

    def reset(self, seat, rng):
        self.rng = rng  # the same on every rerun of a tournament

    def act(self, view: View) -> int:
        envelopes, cards = view.envelopes(), view.rules.cards
        suspect, weapon, room = np.unravel_index(envelopes.argmax(), envelopes.shape)
        pair = f"{cards[suspect]} {cards[6 + weapon]}"
        ready = envelopes.max() >= self.odds
        legal = {view.describe(action): action for action in view.legal_actions()}
        goal = "centre" if ready else cards[12 + room]
        wishes = [f"accuse {pair} {cards[12 + room]}", f"suggest {pair}", "accuse" if ready else "pass", f"move {goal}"]
        wishes += [] if ready else [f"move {name}" for name in self.rng.permutation(cards[12:])]
        for wish in [*wishes, "roll"]:
            if wish in legal:
                return legal[wish]
        if ready and view.action_mask("compact")[GO_CENTRE]:
            return view.expand(GO_CENTRE)
        return self.rng.choice([action for text, action in legal.items() if text != "move centre"])
