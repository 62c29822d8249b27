"""The game for OpenSpiel: the same engine, with the deal, the dice and the bonus cards as chance nodes."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyspiel

from cluedo_env.batch.agents import find_agent
from cluedo_env.encodings.encoding import Encoding
from cluedo_env.envs import dealing
from cluedo_env.errors import CluedoError, IllegalActionError
from cluedo_env.game.game import Game, View
from cluedo_env.rules.history import STEPS_PER_TURN
from cluedo_env.rules.step import BY_CHANCE
from cluedo_env.variant.actions import ROLL
from cluedo_env.variant.board import BOARDS
from cluedo_env.variant.cards import MAX_SEATS, MIN_SEATS
from cluedo_env.variant.deck import DEFAULT_DECK, EFFECTS
from cluedo_env.variant.rules import Rules
from cluedo_env.variant.walks import ROLL_ODDS

_DEFAULTS = {"players": 4, "board": BOARDS[0], "bonus_cards": False, "deck": DEFAULT_DECK, "max_turns": 600}
_TYPE = pyspiel.GameType(
    short_name="cluedo",
    long_name="Cluedo",
    dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
    chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
    information=pyspiel.GameType.Information.IMPERFECT_INFORMATION,
    utility=pyspiel.GameType.Utility.GENERAL_SUM,
    reward_model=pyspiel.GameType.RewardModel.TERMINAL,
    max_num_players=MAX_SEATS,
    min_num_players=MIN_SEATS,
    provides_information_state_string=True,
    provides_information_state_tensor=False,
    provides_observation_string=True,
    provides_observation_tensor=True,
    parameter_specification=_DEFAULTS,
)


class SpielGame(pyspiel.Game):
    def __init__(self, params: dict[str, Any] | None = None) -> None:
        given: dict[str, Any] = _DEFAULTS | (params or {})
        given["deck"] = None if given["deck"] == DEFAULT_DECK else given["deck"]
        self.rules = Rules(**given)
        info = pyspiel.GameInfo(
            num_distinct_actions=len(self.rules.action_table),
            max_chance_outcomes=len(self.rules.cards),
            num_players=self.rules.players,
            min_utility=0.0,
            max_utility=1.0,
            max_game_length=STEPS_PER_TURN * self.rules.max_turns,
        )
        super().__init__(_TYPE, info, params or {})

    def __reduce__(self) -> tuple[Any, ...]:
        return SpielGame, (self.get_parameters(),)

    def new_initial_state(self) -> "SpielState":
        return SpielState(self)

    def max_chance_nodes_in_history(self) -> int:
        return dealing.draws_needed(self.rules) + 3 * self.rules.max_turns

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> "Observer":
        kind = iig_obs_type if isinstance(iig_obs_type, pyspiel.IIGObservationType) else None
        if params or (kind and not (kind.public_info and kind.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER)):
            raise CluedoError(
                "cluedo observes one player's public and private information; ask for that, with no parameters"
            )
        return Observer(self.rules, perfect_recall=bool(kind and kind.perfect_recall))


class SpielState(pyspiel.State):
    def __init__(self, game: SpielGame) -> None:
        super().__init__(game)
        self._rules = game.rules
        self._drawn: list[int] = []
        self._game: Game | None = None
        self._waiting: int | None = None  # a roll or a move whose chance is still to come

    def _begun(self) -> Game:
        if self._game is None:
            raise CluedoError("the cards are still being dealt; apply the chance outcomes first")
        return self._game

    def view(self, player: int) -> View:
        return self._begun().view(player)

    def current_player(self) -> int:
        if self._game is None or self._waiting is not None:
            return pyspiel.PlayerId.CHANCE
        seat = self._game.to_move
        return pyspiel.PlayerId.TERMINAL if seat is None else seat

    def is_terminal(self) -> bool:
        return self._game is not None and self._game.is_over

    def returns(self) -> list[float]:
        return [float(self._game is not None and self._game.winner == seat) for seat in range(self._rules.players)]

    def _legal_actions(self, player: int) -> list[int]:
        return self._begun().legal_actions()

    def chance_outcomes(self) -> list[tuple[int, float]]:
        if self._game is None:
            weights: Any = np.bincount(dealing.next_options(self._rules, self._drawn))
        else:
            weights = ROLL_ODDS if self._waiting == ROLL else np.array(self._game._public("deck"))
        return [(outcome, odds) for outcome, odds in enumerate((weights / weights.sum()).tolist()) if odds]

    def _apply_action(self, action: int) -> None:
        if self._game is not None and self._waiting is None:
            if (action == ROLL and ROLL in self._game.legal_actions()) or self._game._draws_card(action):
                self._waiting = action
            else:
                self._game._play(action, BY_CHANCE)
        elif action not in dict(self.chance_outcomes()):
            raise IllegalActionError(f"{action} is not a chance outcome here; choose from chance_outcomes()")
        elif self._waiting is not None:
            self._begun()._play(self._waiting, action)
            self._waiting = None
        else:
            self._drawn.append(int(action))
            if len(self._drawn) == dealing.draws_needed(self._rules):
                self._game = dealing.game_from(self._rules, self._drawn)

    def _action_to_string(self, player: int, action: int) -> str:
        if player != pyspiel.PlayerId.CHANCE:
            return self._rules.action_table[action].text
        if self._game is None:
            return dealing.describe_draw(self._rules, len(self._drawn), action)
        return f"dice {action}" if self._waiting == ROLL else f"draw {dict(enumerate(EFFECTS)).get(action, action)}"

    def as_text(self, player: int | None, perfect_recall: bool) -> str:
        """What a player knows; or, for None, everything."""
        if self._game is None:
            return f"dealing: {self._drawn}" if player is None else f"seat {player}; {len(self._drawn)} draws made"
        view = self._game.view(player or 0)
        lines = [str(self._game.deal) if player is None else f"seat {player}; hand {view.hand}; face up {view.face_up}"]
        lines.append(f"pawns {view.characters}; seat {self._game.first} started")
        if perfect_recall:
            events = self._game.history() if player is None else view.history()
            lines += [f"{seat} {text}" + ("" if result is None else f": {result}") for seat, _, text, result in events]
        else:
            lines.append(f"seen {view.seen}; places {view.places}; out {view.out}")
            lines.append(f"seat {view.to_move} to {view.phase}; roll {view.roll}; question {view.question}")
        return "\n".join(lines + ([] if self._waiting is None else [self._game.describe(self._waiting)]))

    def __str__(self) -> str:
        return self.as_text(None, perfect_recall=True)

    def resample_from_infostate(self, player_id: int, probability_sampler: Callable[[], float]) -> "SpielState":
        """A state drawn from those that the player cannot tell from this one, with a whole history."""
        rng = np.random.default_rng(int(probability_sampler() * 2**53))
        state = self.get_game().new_initial_state()
        if self._game is None:
            for _ in self._drawn:
                state.apply_action(rng.choice(dealing.next_options(self._rules, state._drawn)))
            return state
        world = self._game.view(player_id).sample_game(rng)
        for outcome in dealing.draws_of(world):
            state.apply_action(outcome)
        for _, action, _, result in world.history():
            state.apply_action(action)
            if state._waiting is not None:
                state.apply_action(EFFECTS.index(result) if isinstance(result, str) else result)
        if self._waiting is not None:
            state.apply_action(self._waiting)
        return state


class Observer:
    def __init__(self, rules: Rules, perfect_recall: bool) -> None:
        self._perfect_recall = perfect_recall
        self.tensor = np.zeros(Encoding().observation_size(rules), np.float32)
        self.dict = {
            each.name: self.tensor[Encoding().slices(rules)[each.name]].reshape(each.shape)
            for each in Encoding().sections(rules)
        }

    def set_from(self, state: SpielState, player: int) -> None:
        self.tensor[:] = 0 if state._game is None else state.view(player).observation()

    def string_from(self, state: SpielState, player: int) -> str:
        return state.as_text(player, self._perfect_recall)


class AgentBot(pyspiel.Bot):
    """Any agent of ours, by name or live, as an OpenSpiel bot. It gets its own seat's view alone."""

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
        return int(self._agent.act(state.view(self._player)))


def register() -> None:
    pyspiel.register_game(_TYPE, SpielGame)
