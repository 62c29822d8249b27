"""OpenSpiel's `Game` and `State`."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyspiel

from cluedo_env import checks
from cluedo_env.envs.spiel.observers import TextObserver, information_state_shapes, make_observer
from cluedo_env.envs.spiel.parameters import DEFAULTS, Variant, given_parameters, settled_parameters
from cluedo_env.envs.spiel.position import CHANCE, TERMINAL, Position
from cluedo_env.envs.spiel.resampling import resampled_history
from cluedo_env.envs.spiel.texts import whole_text
from cluedo_env.errors import CluedoError
from cluedo_env.game.game import Game, View
from cluedo_env.variant.cards import MAX_SEATS, MIN_SEATS
from cluedo_env.variant.deck import EFFECTS
from cluedo_env.variant.walks import MAX_ROLL

_CHANCE_NODES_A_TURN = 3  # a roll, a bonus card, and the roll that it may give


def _game_type(zero_sum: bool = False, information_state_tensor: bool = False) -> pyspiel.GameType:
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
        provides_information_state_tensor=information_state_tensor,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=DEFAULTS,
    )


class SpielGame(pyspiel.Game):
    def __init__(self, params: dict[str, Any] | None = None) -> None:
        settled = settled_parameters(params or {})
        self.variant = variant = Variant.from_parameters(settled)
        self.rules = rules = variant.rules
        self.root = Position(variant)
        info = pyspiel.GameInfo(
            num_distinct_actions=len(variant.encoding.action_table(rules)),
            max_chance_outcomes=max(len(rules.cards), MAX_ROLL + 1 if rules.floor_plan else 0),
            num_players=rules.players,
            min_utility=-1.0 if variant.is_zero_sum else 0.0,
            max_utility=1.0,
            utility_sum=0.0 if variant.is_zero_sum else None,
            max_game_length=variant.most_actions,
        )
        super().__init__(_game_type(variant.is_zero_sum, information_state_shapes(variant) is not None), info, settled)

    def __reduce__(self) -> tuple[Any, ...]:
        return SpielGame, (self.get_parameters(),)

    def new_initial_state(self) -> "SpielState":
        return SpielState(self)

    def max_chance_nodes_in_history(self) -> int:
        in_play = _CHANCE_NODES_A_TURN * self.rules.max_turns if self.rules.floor_plan else 0
        return len(self.variant.dealing.draws) + in_play

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> TextObserver:
        if not isinstance(iig_obs_type, pyspiel.IIGObservationType):
            # With no type to give, OpenSpiel's C++ puts the parameters first.
            iig_obs_type, params = pyspiel.IIGObservationType(perfect_recall=False), params or iig_obs_type
        if params:
            raise CluedoError("cluedo's observers take no parameters; give beliefs, events and tallies to load_game")
        return make_observer(self.variant, iig_obs_type)


class SpielState(pyspiel.State):
    def __init__(self, game: SpielGame) -> None:
        super().__init__(game)
        self.position = game.root

    def view(self, player: int) -> View:
        return self.position.game.view(player)

    def game(self) -> Game:
        """A copy of the game, hidden cards included: for records, never for agents."""
        return self.position.game.copy()

    def current_player(self) -> int:
        return self.position.player

    def is_terminal(self) -> bool:
        return self.position.player == TERMINAL

    def is_chance_node(self) -> bool:
        return self.position.player == CHANCE

    def returns(self) -> list[float]:
        return self.position.returns()

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return list(self.position.chance_outcomes().items())

    def _legal_actions(self, player: int) -> list[int]:
        return self.position.legal_actions()

    def _apply_action(self, action: int) -> None:
        self.position = self.position.child(action)

    def _action_to_string(self, player: int, action: int) -> str:
        position, variant = self.position, self.position.variant
        if player != CHANCE:
            return variant.encoding.describe(variant.rules, action)
        if position.is_dealing:
            return variant.dealing.describe(len(position.drawn), action)
        if position.waiting is None:  # asked of a state that is no chance node, the number alone says nothing
            return f"chance {action}"
        is_roll = variant.rules.action_table[position.waiting].kind == "roll"
        return f"dice {action}" if is_roll else f"draw {dict(enumerate(EFFECTS)).get(action, action)}"

    def __str__(self) -> str:
        return whole_text(self.position)

    def resample_from_infostate(self, player_id: int, probability_sampler: Callable[[], float]) -> "SpielState":
        """A state drawn from those that the player cannot tell from this one, with a whole history."""
        player = checks.whole(player_id, "player_id", 0, self.num_players() - 1)
        rng = np.random.default_rng(int(probability_sampler() * 2**53))
        state = self.get_game().new_initial_state()
        for action in resampled_history(self.position, player, rng):
            state.apply_action(action)
        return state


class _LoadedGame(SpielGame):
    """What `load_game` makes. It must be a class: OpenSpiel would free a function after Python has shut down."""

    def __init__(self, filled: dict[str, Any]) -> None:
        super().__init__(given_parameters(filled))


def register() -> None:
    pyspiel.register_game(_game_type(), _LoadedGame)
