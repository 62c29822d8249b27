"""Our agents as OpenSpiel's bots and policies, which get their own seat's view alone; and its policies for us."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyspiel
from open_spiel.python import policy

from cluedo_env.agents.copies import separate_copy, with_own_containers
from cluedo_env.agents.sampled import SAMPLES, as_policy
from cluedo_env.agents.traits import Traits, find_agent
from cluedo_env.batch.core import BatchCore
from cluedo_env.batch.policies import check_policy
from cluedo_env.envs.spiel.game import SpielGame, SpielState
from cluedo_env.envs.spiel.node import actions_of
from cluedo_env.errors import CluedoError, IllegalActionError, brief
from cluedo_env.game.game import View


def _forced_choice(state: SpielState) -> int | None:
    """A compact space decides some things itself, such as what to accuse, so the agent is not asked."""
    legal = state.legal_actions()
    return legal[0] if len(legal) == 1 and state.node.spec.encoding.actions != "full" else None


def _in_games_space(state: SpielState, view: View, chances: Mapping[Any, float]) -> dict[int, float]:
    """Probabilities of full actions as those of every legal action of the game's space."""
    choices, result = state.node.choices_by_full_action(), dict.fromkeys(state.legal_actions(), 0.0)
    for given, chance in chances.items():
        action = view.action(given)
        if action in choices:
            result[choices[action][0]] += float(chance)
        elif chance and action in view.legal_actions():
            space = state.node.spec.encoding.actions
            raise CluedoError(f"the agent plays {view.describe(action)!r}, which is not {space}; use actions='full'")
        elif chance:
            raise IllegalActionError(f"the agent plays {view.describe(action)!r}, which is not legal; mend the agent")
    return result


class AgentBot(pyspiel.Bot):
    """Any agent of ours, by name or live, as an OpenSpiel bot. It plays a copy, so that no two seats share a memory."""

    def __init__(self, agent: Any, player: int, seed: int | None = None) -> None:
        pyspiel.Bot.__init__(self)
        found = find_agent(agent)
        self._agent = separate_copy(found) if found is agent else with_own_containers(found)
        self._player, self._rng = player, np.random.default_rng(seed)
        self._hears_game_over = Traits.of(self._agent).hears_game_over
        self.restart()

    def player_id(self) -> int:
        return self._player

    def restart(self) -> None:
        if hasattr(self._agent, "reset"):
            self._agent.reset(self._player, self._rng)

    def restart_at(self, state: SpielState) -> None:
        self.restart()

    def step(self, state: SpielState) -> int:
        if (choice := _forced_choice(state)) is None:
            view = state.view(self._player)
            chances = _in_games_space(state, view, {self._agent.act(view): 1.0})
            choice = max(chances, key=chances.__getitem__)
        self.inform_action(state, self._player, choice)
        return choice

    def inform_action(self, state: SpielState, player_id: int, action: int) -> None:
        """OpenSpiel tells a bot of each action before it is applied, and never of the end."""
        if self._hears_game_over and (after := state.child(action)).is_terminal():
            self._agent.game_over(after.view(self._player))


class AgentPolicy(policy.Policy):
    """Any agent of ours, by name or live, as an OpenSpiel policy for every player. One that only acts is sampled."""

    def __init__(self, game: SpielGame, agent: Any, samples: int = SAMPLES, seed: int = 0) -> None:
        if not isinstance(game, SpielGame):
            raise CluedoError(f"AgentPolicy takes a game from load_game('cluedo') and then an agent, not {brief(game)}")
        super().__init__(game, list(range(game.num_players())))
        self._policy = as_policy(find_agent(agent), samples, seed)
        check_policy(self._policy)
        self._known: dict[str, dict[int, float]] = {}

    def action_probabilities(self, state: SpielState, player_id: int | None = None) -> dict[int, float]:
        player = state.current_player()
        if player < 0 or player_id not in (None, player):
            raise CluedoError("a policy has probabilities only for the player to move; ask at one of its decisions")
        if (forced := _forced_choice(state)) is not None:
            return {forced: 1.0}
        known = self._known if state.node.spec.has_small_tree else {}
        if (information := state.information_state_string(player)) not in known:
            view = state.view(player)
            known[information] = _in_games_space(state, view, self._policy.action_probabilities(view))
        return known[information].copy()


def game_of(spiel_policy: Any, given: object) -> SpielGame:
    """The game that an OpenSpiel policy plays. It must agree with a game or rules that are given beside it."""
    game = getattr(spiel_policy, "game", given)
    if not isinstance(game, SpielGame):
        raise CluedoError("this policy names no game of ours; give its game from load_game('cluedo') as the rules")
    if given is not None and getattr(given, "rules", given) != game.rules:
        raise CluedoError(f"the policy is one of {game}, which has other rules; leave the rules out")
    return game


def policy_probabilities(spiel_policy: Any, game: SpielGame, games: BatchCore) -> np.ndarray:
    """What an OpenSpiel policy of that game plays in each of these, by [row, full action]."""
    chances, rng = np.zeros((len(games.rows), len(games.rules.action_table))), np.random.default_rng(0)
    for row in games.rows.tolist():
        actions = actions_of(games.game(row), game.root, 0, rng)
        assert actions is not None  # the caller keeps to the game's action space
        state = game.state_after(actions)
        for choice, chance in spiel_policy.action_probabilities(state).items():
            if chance:
                chances[row, state.node.full_action(choice)] += chance
    return chances
