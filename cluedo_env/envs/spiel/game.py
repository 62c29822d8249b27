"""OpenSpiel's `Game` and `State`."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pyspiel

from cluedo_env import checks
from cluedo_env.envs.spiel.node import CHANCE, TERMINAL, Node, actions_of
from cluedo_env.envs.spiel.observers import Observer, make_observer, whole_text
from cluedo_env.envs.spiel.parameters import DEFAULTS, GameSpec, given_parameters, settled_parameters
from cluedo_env.errors import CluedoError
from cluedo_env.game.game import Game, View
from cluedo_env.variant.cards import MAX_SEATS, MIN_SEATS
from cluedo_env.variant.deck import EFFECTS
from cluedo_env.variant.walks import MAX_ROLL

_CHANCE_NODES_A_TURN = 3  # a roll, a bonus card, and the roll that it may give
_MOST_TRIES = 1000


def _game_type(zero_sum: bool = False) -> pyspiel.GameType:
    return pyspiel.GameType(
        short_name="cluedo",
        long_name="Cluedo",
        dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
        chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
        information=pyspiel.GameType.Information.IMPERFECT_INFORMATION,
        utility=pyspiel.GameType.Utility.ZERO_SUM if zero_sum else pyspiel.GameType.Utility.GENERAL_SUM,
        reward_model=pyspiel.GameType.RewardModel.TERMINAL,
        max_num_players=MAX_SEATS,
        min_num_players=MIN_SEATS,
        provides_information_state_string=True,
        provides_information_state_tensor=True,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=DEFAULTS,
    )


class SpielGame(pyspiel.Game):
    def __init__(self, params: dict[str, Any] | None = None) -> None:
        settled = settled_parameters(params or {})
        self.spec = spec = GameSpec.from_parameters(settled)
        self.rules = rules = spec.rules
        self.root = Node(spec)
        self.observers = [
            make_observer(spec, pyspiel.IIGObservationType(perfect_recall=each)) for each in (False, True)
        ]
        info = pyspiel.GameInfo(
            num_distinct_actions=len(spec.encoding.action_table(rules)),
            max_chance_outcomes=max(len(rules.cards), MAX_ROLL + 1 if rules.floor_plan else 0),
            num_players=rules.players,
            min_utility=-1.0 if spec.is_zero_sum else 0.0,
            max_utility=1.0,
            utility_sum=0.0 if spec.is_zero_sum else None,
            max_game_length=spec.most_actions,
        )
        super().__init__(_game_type(spec.is_zero_sum), info, settled)

    def __reduce__(self) -> tuple[Any, ...]:
        return SpielGame, (self.get_parameters(),)

    def new_initial_state(self) -> "SpielState":
        return SpielState(self)

    def state_after(self, actions: Iterable[int]) -> "SpielState":
        state = SpielState(self)
        for action in actions:
            state.apply_action(action)
        return state

    def max_chance_nodes_in_history(self) -> int:
        in_play = _CHANCE_NODES_A_TURN * self.rules.max_turns if self.rules.floor_plan else 0
        return len(self.spec.dealing.draws) + in_play

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> Observer:
        if not isinstance(iig_obs_type, pyspiel.IIGObservationType):
            # With no type to give, OpenSpiel's C++ puts the parameters first.
            iig_obs_type, params = pyspiel.IIGObservationType(perfect_recall=False), params or iig_obs_type
        if params:
            raise CluedoError("cluedo's observers take no parameters; give beliefs, events and tallies to load_game")
        return make_observer(self.spec, iig_obs_type)


class SpielState(pyspiel.State):
    def __init__(self, game: SpielGame) -> None:
        super().__init__(game)
        self.node = game.root

    def view(self, player: int) -> View:
        return self.node.view(checks.whole(player, "player", 0, self.num_players() - 1))

    def game(self) -> Game:
        """A copy of the game, hidden cards included: for records, never for agents."""
        return self.node.game()

    def current_player(self) -> int:
        return self.node.player

    def is_terminal(self) -> bool:
        return self.node.player == TERMINAL

    def is_chance_node(self) -> bool:
        return self.node.player == CHANCE

    def returns(self) -> list[float]:
        node = self.node
        loss = -1.0 if node.spec.is_zero_sum and node.winner >= 0 else 0.0
        return [1.0 if seat == node.winner else loss for seat in range(node.spec.rules.players)]

    # These two inherited methods are many times slower: each call makes a new state, to learn the tensor's size.
    def information_state_tensor(self, player: int | None = None) -> list[float]:
        return self._tensor(True, player)

    def observation_tensor(self, player: int | None = None) -> list[float]:
        return self._tensor(False, player)

    def _tensor(self, perfect_recall: bool, player: int | None) -> list[float]:
        observer, seat = self.get_game().observers[perfect_recall], self.node.player if player is None else player
        if not 0 <= seat < self.node.spec.rules.players:
            raise CluedoError(f"{seat} is no player; say whose tensor you want")
        observer.set_from(self, seat)
        return observer.tensor.tolist()

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return list(self.node.chance_outcomes().items())

    def _legal_actions(self, player: int) -> list[int]:
        return self.node.legal_actions()

    def _apply_action(self, action: int) -> None:
        self.node = self.node.child(action)

    def _action_to_string(self, player: int, action: int) -> str:
        node, spec = self.node, self.node.spec
        if player != CHANCE:
            return spec.encoding.describe(spec.rules, action)
        if node.is_dealing:
            return spec.dealing.describe(len(node.drawn), action)
        if node.waiting is None:  # asked of a state that is no chance node, the number alone says nothing
            return f"chance {action}"
        is_roll = spec.rules.action_table[node.waiting].kind == "roll"
        return f"dice {action}" if is_roll else f"draw {dict(enumerate(EFFECTS)).get(action, action)}"

    def __str__(self) -> str:
        return whole_text(self.node)

    def resample_from_infostate(self, player_id: int, probability_sampler: Callable[[], float]) -> "SpielState":
        """A state drawn from those that the player cannot tell from this one, with a whole history."""
        player = checks.whole(player_id, "player_id", 0, self.num_players() - 1)
        rng = np.random.default_rng(int(probability_sampler() * 2**53))
        state, node = self.get_game().new_initial_state(), self.node
        if node.is_dealing:
            for _ in node.drawn:
                outcomes, chances = zip(*state.chance_outcomes(), strict=True)
                state.apply_action(rng.choice(outcomes, p=chances))
            return state
        view = node.view(player)
        for _ in range(_MOST_TRIES):
            if (actions := actions_of(view.sample_game(rng), node, player, rng)) is not None:
                return self.get_game().state_after(actions)
        raise CluedoError(
            f"none of {_MOST_TRIES} deals lets a rival make its accusation with compact actions; use actions='full'"
        )


class _LoadedGame(SpielGame):
    """What `load_game` makes. It must be a class: OpenSpiel would free a function after Python has shut down."""

    def __init__(self, filled: dict[str, Any]) -> None:
        super().__init__(given_parameters(filled))


def register() -> None:
    pyspiel.register_game(_game_type(), _LoadedGame)
