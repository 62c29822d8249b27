"""Our agents as OpenSpiel's bots and policies, which get their own seat's view alone; and its policies for us."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pyspiel
from open_spiel.python import policy

from cluedo_env.agents.instances import LocalInstances
from cluedo_env.agents.sampled import SAMPLES, policy_of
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
    choices = state.node.choices_by_full_action()
    result = dict.fromkeys(state.legal_actions(), 0.0)
    for given, chance in chances.items():
        action = view.action(given)
        if action in choices:
            result[choices[action][0]] += float(chance)
        elif chance and action in view.legal_actions():
            space = state.node.spec.encoding.actions
            raise CluedoError(f"the agent plays {view.describe(action)!r}, which is not {space}; use actions='full'")
        elif chance:
            raise IllegalActionError(f"the agent plays {view.describe(action)!r}, which is not legal; fix the agent")
    return result


class AgentBot(pyspiel.Bot):
    """Play one of our agents as an OpenSpiel bot.

    The bot has an instance of its own, which gets its seat's view alone. A live agent is copied anew at each `restart`.
    In a compact action space the agent is not asked where only one action is legal, and a full action that the space
    cannot express raises an error.

    Args:
        agent: An agent's name, or a live agent.
        player: The seat that it plays.
        seed: Seeds the generator that the agent's `reset` gets.
    """

    def __init__(self, agent: Any, player: int, seed: int | None = None) -> None:
        pyspiel.Bot.__init__(self)
        self._instances = LocalInstances(agent, None)
        self._agent: Any = None
        self._player = player
        self._rng = np.random.default_rng(seed)
        self.restart()

    def player_id(self) -> int:
        """Return the seat that the bot plays."""
        return self._player

    def restart(self) -> None:
        """Get ready for a new game."""
        if self._agent is None or self._instances.renews:
            self._agent = self._instances.new_agent()
        if hasattr(self._agent, "reset"):
            self._agent.reset(self._player, self._rng)

    def restart_at(self, state: SpielState) -> None:
        """Get ready for a new game that has reached this state."""
        self.restart()

    def step(self, state: SpielState) -> int:
        """Return the agent's action, in the game's action space."""
        if (choice := _forced_choice(state)) is None:
            view = state.view(self._player)
            chances = _in_games_space(state, view, {self._agent.act(view): 1.0})
            choice = max(chances, key=chances.__getitem__)
        self.inform_action(state, self._player, choice)
        return choice

    def inform_action(self, state: SpielState, player_id: int, action: int) -> None:
        """Hear of an action before it is applied. If it ends the game, the agent's `game_over` is called."""
        if self._instances.traits.hears_game_over and (after := state.child(action)).is_terminal():
            self._agent.game_over(after.view(self._player))


class AgentPolicy(policy.Policy):
    """Use one of our agents as an OpenSpiel policy for all players.

    Each player has an instance of its own. A `Policy` gives its probabilities, and any other agent is asked `samples`
    times in each information state. Unless it declares `stateless`, each answer comes from a new copy that is first
    led through the seat's earlier decisions, which is slow in long games. In a game that is small enough to solve, the
    answers are remembered, so make a new `AgentPolicy` after training the agent.

    Args:
        game: A game from `pyspiel.load_game("cluedo")`.
        agent: An agent's name, or a live agent.
        samples: How often an agent that gives no probabilities is asked.
        seed: Fixes those samples.

    Raises:
        CluedoError: For an outside program, or for plain `stranger`, which is no one policy (give `stranger:seed=N`).
    """

    def __init__(self, game: SpielGame, agent: Any, samples: int = SAMPLES, seed: int = 0) -> None:
        if not isinstance(game, SpielGame):
            raise CluedoError(f"AgentPolicy takes a game from load_game('cluedo') and then an agent, not {brief(game)}")
        super().__init__(game, list(range(game.num_players())))
        instances = LocalInstances(agent, game.rules)
        self._new_policy = partial(policy_of, instances, samples, seed)
        self._policies = [self._new_policy() for _ in range(game.num_players())]
        check_policy(self._policies[0])
        self._renews = instances.renews and not game.spec.has_small_tree
        self._known: dict[str, dict[int, float]] = {}

    def action_probabilities(self, state: SpielState, player_id: int | None = None) -> dict[int, float]:
        """Return the probability of each legal action of the player to move."""
        player = state.current_player()
        if player < 0 or player_id not in (None, player):
            raise CluedoError("a policy has probabilities only for the player to move; ask at one of its decisions")
        if (forced := _forced_choice(state)) is not None:
            return {forced: 1.0}
        known = self._known if state.node.spec.has_small_tree else {}
        if (information := state.information_state_string(player)) not in known:
            view = state.view(player)
            seated = self._new_policy() if self._renews else self._policies[player]
            known[information] = _in_games_space(state, view, seated.action_probabilities(view))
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
    chances = np.zeros((len(games.rows), len(games.rules.action_table)))
    rng = np.random.default_rng(0)
    for row in games.rows.tolist():
        actions = actions_of(games.game(row), game.root, 0, rng)
        assert actions is not None  # the caller keeps to the game's action space
        state = game.state_after(actions)
        for choice, chance in spiel_policy.action_probabilities(state).items():
            if chance:
                chances[row, state.node.full_action(choice)] += chance
    return chances
