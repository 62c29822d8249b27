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
    """Cluedo as an OpenSpiel game. `pyspiel.load_game("cluedo", params)` makes it.

    Every decision is a node, even a forced one. On a board, chance deals the envelope, the hands and the face-down row
    card by card, then each seat's pawn and the first seat, and later every roll and bonus card. Without a board, chance
    only deals, and seat 0 begins. A hand is then drawn in ascending order, so each deal is reached in one way.

    Args:
        params: The keywords of `Rules`, and `actions`, `beliefs`, `events` and `tallies` as in `CluedoEnv`. A board,
            deck or edition is a name or a path, and counts of cards are written as `"3x3x4"`. Only the parameters
            that are given override a `preset`. `get_parameters()` and the game's string reload as the same game.

    Attributes:
        rules: The `Rules` that are played.
    """

    def __init__(self, params: dict[str, Any] | None = None) -> None:
        settled = settled_parameters(params or {})
        spec = GameSpec.from_parameters(settled)
        rules = spec.rules
        self.spec = spec
        self.rules = rules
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
        """Return the state before the first card is dealt."""
        return SpielState(self)

    def state_after(self, actions: Iterable[int]) -> "SpielState":
        """Return the state that some actions lead to from the start.

        Args:
            actions: OpenSpiel's actions in order, including the chance outcomes.
        """
        state = SpielState(self)
        for action in actions:
            state.apply_action(action)
        return state

    def max_chance_nodes_in_history(self) -> int:
        """Return an upper bound on the chance nodes in one game."""
        in_play = _CHANCE_NODES_A_TURN * self.rules.max_turns if self.rules.floor_plan else 0
        return len(self.spec.dealing.draws) + in_play

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> Observer:
        """Make an observer. Every kind has a string, and a player's own observation and information state have tensors.

        Args:
            iig_obs_type: The kind: public or private or both, with or without perfect recall. The default is a
                player's observation.
            params: Must be empty. Give `beliefs`, `events` and `tallies` to `load_game` instead.

        Returns:
            An observer with OpenSpiel's `set_from`, `string_from`, `tensor` and `dict`.
        """
        if not isinstance(iig_obs_type, pyspiel.IIGObservationType):
            # With no type to give, OpenSpiel's C++ puts the parameters first.
            params = params or iig_obs_type
            iig_obs_type = pyspiel.IIGObservationType(perfect_recall=False)
        if params:
            raise CluedoError("cluedo's observers take no parameters; give beliefs, events and tallies to load_game")
        return make_observer(self.spec, iig_obs_type)


class SpielState(pyspiel.State):
    """A position in a `SpielGame`. States share their nodes, so cloning one copies nothing.

    OpenSpiel serialises the state of a Python game with pickle, so deserialise only states that you trust.

    Args:
        game: The game, at whose start the state begins.
    """

    def __init__(self, game: SpielGame) -> None:
        super().__init__(game)
        self.node = game.root

    def view(self, player: int) -> View:
        """Return the `View` of one player: everything that it knows, and nothing else.

        Args:
            player: The player's seat.
        """
        return self.node.view(checks.whole(player, "player", 0, self.num_players() - 1))

    def game(self) -> Game:
        """Return a copy of the whole `Game`, with its hidden cards. It is for records, never for agents."""
        return self.node.game()

    def current_player(self) -> int:
        """Return the seat to move, or OpenSpiel's id for chance or for a game that is over."""
        return self.node.player

    def is_terminal(self) -> bool:
        """Return whether the game is over."""
        return self.node.player == TERMINAL

    def is_chance_node(self) -> bool:
        """Return whether chance acts next."""
        return self.node.player == CHANCE

    def returns(self) -> list[float]:
        """Return 1 for the winner and 0 for the others.

        With two players and `last_player_wins`, the game is zero-sum: 1 and -1, or 0 each at the turn limit.
        """
        node = self.node
        loss = -1.0 if node.spec.is_zero_sum and node.winner >= 0 else 0.0
        return [1.0 if seat == node.winner else loss for seat in range(node.spec.rules.players)]

    # These two inherited methods are many times slower: each call makes a new state, to learn the tensor's size.
    def information_state_tensor(self, player: int | None = None) -> list[float]:
        """Return a player's information state. It has perfect recall, so its size grows with `max_turns`.

        In a game without a board, where that takes at most 20,000 numbers, it is all flags, in these parts:

        - `seat` (seats): the observer.
        - `hand` and `face_up` (cards each).
        - `kind` (actions x 6): each action so far is a suggestion, a show, a peek, a pass, a declaration or an
          accusation.
        - `actor` (actions x seats): who played it.
        - `cards` (actions x cards): the cards named, shown to or by the observer, or found by its peek.
        - `other` (actions x seats): who answers the suggestion first, or is shown the card.
        - `position` (actions x row length): where a peek looked. It is absent without a face-down row.
        - `right` (actions): the accusation was right.

        In any other game, including the standard one, it is the observation's sections, the flags `seat` and `first`,
        and `history`. That has a row for each action that a game can have, with zeros in those still to come:

        - Column 0 is (the full action + 2) / 4096, where a card shown between two others is action -1.
        - Column 1 is (the result + 1) / 64. The result is the dice total, the bonus effect, the room stayed in, a seat,
          the card peeked at, 1 for a right accusation, or -1 for none.
        - Column 2 exists only with compact actions on a board. It is (the observer's own choice + 1) / 2048, since
          two goals may lead to one square.

        Args:
            player: The player's seat. The default is the player to move.
        """
        return self._tensor(True, player)

    def observation_tensor(self, player: int | None = None) -> list[float]:
        """Return a player's observation, which is that of the other environments.

        Args:
            player: The player's seat. The default is the player to move.
        """
        return self._tensor(False, player)

    def _tensor(self, perfect_recall: bool, player: int | None) -> list[float]:
        observer = self.get_game().observers[perfect_recall]
        seat = self.node.player if player is None else player
        if not 0 <= seat < self.node.spec.rules.players:
            raise CluedoError(f"{seat} is no player; say whose tensor you want")
        observer.set_from(self, seat)
        return observer.tensor.tolist()

    def chance_outcomes(self) -> list[tuple[int, float]]:
        """Return each outcome of a chance node with its probability."""
        return list(self.node.chance_outcomes().items())

    def _legal_actions(self, player: int) -> list[int]:
        return self.node.legal_actions()

    def _apply_action(self, action: int) -> None:
        self.node = self.node.child(action)

    def _action_to_string(self, player: int, action: int) -> str:
        node = self.node
        spec = self.node.spec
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
        """Draw a state that a player cannot tell from this one.

        Args:
            player_id: The player's seat.
            probability_sampler: A function that returns a uniform number from 0 to 1.

        Returns:
            A state with a whole history, on a deal drawn uniformly from those that fit. With compact actions, only
            deals on which the rivals' accusations were on offer are drawn.

        Raises:
            CluedoError: 1,000 draws found no such deal.
        """
        player = checks.whole(player_id, "player_id", 0, self.num_players() - 1)
        rng = np.random.default_rng(int(probability_sampler() * 2**53))
        state = self.get_game().new_initial_state()
        node = self.node
        if node.is_dealing:
            for _ in node.drawn:
                outcomes, chances = zip(*state.chance_outcomes(), strict=True)
                state.apply_action(rng.choice(outcomes, p=chances))
            return state
        view = node.view(player)
        for _ in range(_MOST_TRIES):
            actions = actions_of(view.sample_game(rng), node, player, rng)
            if actions is not None:
                return self.get_game().state_after(actions)
        raise CluedoError(
            f"none of {_MOST_TRIES} deals lets a rival make its accusation with compact actions; use actions='full'"
        )


class _LoadedGame(SpielGame):
    """What `load_game` makes. It must be a class: OpenSpiel would free a function after Python has shut down."""

    def __init__(self, filled: dict[str, Any]) -> None:
        super().__init__(given_parameters(filled))


def register() -> None:
    """Register the game `cluedo` with OpenSpiel."""
    pyspiel.register_game(_game_type(), _LoadedGame)
