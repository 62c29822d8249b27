"""Our agents as OpenSpiel's bots and policies. They get their own seat's view alone."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyspiel
from open_spiel.python.policy import Policy

from cluedo_env import checks
from cluedo_env.agents.traits import find_agent
from cluedo_env.envs.spiel.game import SpielGame, SpielState
from cluedo_env.errors import CluedoError, IllegalActionError, brief
from cluedo_env.game.game import View
from cluedo_env.rules.chance import derive_seed


def _forced_choice(state: SpielState) -> int | None:
    """A compact space decides some things itself, such as what to accuse, so the agent is not asked."""
    legal = state.legal_actions()
    return legal[0] if len(legal) == 1 and state.position.variant.encoding.actions != "full" else None


def _in_games_space(state: SpielState, view: View, odds: Mapping[Any, float]) -> dict[int, float]:
    """Odds of full actions as odds of every legal action of the game's space."""
    choices, result = state.position.choices_by_full_action(view), dict.fromkeys(state.legal_actions(), 0.0)
    for given, chance in odds.items():
        action = view.action(given)
        if action in choices:
            result[choices[action][0]] += float(chance)
        elif chance and action in view.legal_actions():
            space = state.position.variant.encoding.actions
            raise CluedoError(f"the agent plays {view.describe(action)!r}, which is not {space}; use actions='full'")
        elif chance:
            raise IllegalActionError(f"the agent plays {view.describe(action)!r}, which is not legal; mend the agent")
    return result


class AgentBot(pyspiel.Bot):
    """Any agent of ours, by name or live, as an OpenSpiel bot."""

    def __init__(self, agent: Any, player: int, seed: int | None = None) -> None:
        pyspiel.Bot.__init__(self)
        self._agent = find_agent(agent)
        self._player = player
        self._rng = np.random.default_rng(seed)
        self.restart()

    def player_id(self) -> int:
        return self._player

    def restart(self) -> None:
        if hasattr(self._agent, "reset"):
            self._agent.reset(self._player, self._rng)

    def restart_at(self, state: SpielState) -> None:
        self.restart()

    def step(self, state: SpielState) -> int:
        if (forced := _forced_choice(state)) is not None:
            return forced
        view = state.view(self._player)
        odds = _in_games_space(state, view, {self._agent.act(view): 1.0})
        return max(odds, key=odds.__getitem__)


class AgentPolicy(Policy):
    """Any agent of ours, by name or live, as an OpenSpiel policy for every player.

    The odds are exact if the agent has `action_probabilities(view)`. Otherwise they are the shares of `samples` calls
    of `act`, with a generator that follows from `seed` and the information state.
    """

    def __init__(self, game: SpielGame, agent: Any, samples: int = 32, seed: int = 0) -> None:
        if not isinstance(game, SpielGame):
            raise CluedoError(f"AgentPolicy takes a game from load_game('cluedo') and then an agent, not {brief(game)}")
        super().__init__(game, list(range(game.num_players())))
        self._agent: Any = find_agent(agent)
        self._samples = checks.whole(samples, "samples", 1, 1_000_000)
        self._seed = checks.seed(seed)
        self._known: dict[str, dict[int, float]] = {}

    def action_probabilities(self, state: SpielState, player_id: int | None = None) -> dict[int, float]:
        player = state.current_player()
        if player < 0 or player_id not in (None, player):
            raise CluedoError("a policy has odds only for the player to move; ask at one of its decisions")
        if (forced := _forced_choice(state)) is not None:
            return {forced: 1.0}
        information = state.information_state_string(player)
        if information in self._known:
            return self._known[information].copy()
        view = state.view(player)
        odds = _in_games_space(state, view, self._full_odds(view, information))
        if state.position.variant.is_tabular:
            self._known[information] = odds.copy()
        return odds

    def _full_odds(self, view: View, information: str) -> Mapping[Any, float]:
        if hasattr(self._agent, "action_probabilities"):
            return self._agent.action_probabilities(view)
        rng, counts = np.random.default_rng(derive_seed(self._seed, information)), Counter[int]()
        for _ in range(self._samples):
            if hasattr(self._agent, "reset"):
                self._agent.reset(view.seat, rng)
            counts[view.action(self._agent.act(view))] += 1
        return {action: count / self._samples for action, count in counts.items()}
