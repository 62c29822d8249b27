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
        envelopes = view.envelopes()  # probabilities by [suspect, weapon, room]
        suspects, weapons, rooms = np.split(np.array(view.rules.cards), np.cumsum(envelopes.shape[:2]))
        suspect, weapon, room = np.unravel_index(envelopes.argmax(), envelopes.shape)
        pair = f"{suspects[suspect]} {weapons[weapon]}"
        triple = f"{pair} {rooms[room]}"
        is_ready = envelopes.max() >= self.odds

        # The first wish that is legal is played. On a board, a suggestion leaves the room out.
        wishes = [f"accuse {triple}"]
        if is_ready:
            wishes += ["accuse", "move centre"]
        else:
            wishes += ["pass", f"move {rooms[room]}"]
            wishes += [f"move {name}" for name in self.rng.permutation(rooms)]
        wishes += [f"suggest {pair}", f"suggest {triple}", "roll"]
        legal = {view.describe(action): action for action in view.legal_actions()}
        for wish in wishes:
            if wish in legal:
                return legal[wish]

        if is_ready and view.phase == "move" and view.action_mask("compact")[GO_CENTRE]:
            return view.expand(GO_CENTRE)
        return self.rng.choice([action for text, action in legal.items() if text != "move centre"])
