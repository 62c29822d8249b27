"""`Position`: a node of the game tree. It never changes, so states share it and cloning one copies nothing."""

from functools import lru_cache
from typing import Any

import numpy as np
import pyspiel

from cluedo_env.envs.spiel.parameters import Variant
from cluedo_env.errors import CluedoError, IllegalActionError
from cluedo_env.game.game import Game, View
from cluedo_env.variant.deck import EFFECTS

CHANCE, TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)


def outcome_number(outcome: Any) -> int:
    """A dice total as it is, and a bonus effect by its index."""
    return EFFECTS.index(outcome) if isinstance(outcome, str) else outcome


class Position:
    """Solvers walk a small tree many times, so there each position keeps its children and what was asked of it.

    It then lets go of its game, which is most of its size, and replays that from its parent when needed.
    """

    __slots__ = (
        *("variant", "drawn", "waiting", "choices", "player", "winner", "texts"),
        *("_game", "_parent", "_action", "_children", "_legal"),
    )

    def __init__(
        self,
        variant: Variant,
        drawn: tuple[int, ...] = (),
        game: Game | None = None,
        waiting: int | None = None,
        choices: tuple[tuple[int, int], ...] = (),
    ) -> None:
        self.variant = variant
        self.drawn = drawn
        self.waiting = waiting  # a roll or a move whose chance is still to come
        self.choices = choices  # (seat, compact action), where the history does not tell which was chosen
        self.texts: dict[Any, str] = {}  # for observers to keep their strings in
        seat = CHANCE if game is None or waiting is not None else game.to_move
        self.player: int = TERMINAL if seat is None else seat
        self.winner = game.winner if game is not None and seat is None else None
        self._game = game
        self._parent: Position | None = None
        self._action = 0
        self._children: dict[int, Position] = {}
        self._legal: list[int] | None = None

    def __deepcopy__(self, memo: object) -> "Position":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        game = None if self.is_dealing else self.game
        return Position, (self.variant, self.drawn, game, self.waiting, self.choices)

    @property
    def is_dealing(self) -> bool:
        return self._game is None and self._parent is None

    @property
    def game(self) -> Game:
        """Shared with other states: copy it before playing on."""
        if self.is_dealing:
            raise CluedoError("the cards are still being dealt; apply the chance outcomes first")
        return self._game or _replay(self._parent, self._action)

    def returns(self) -> list[float]:
        loss = -1.0 if self.variant.is_zero_sum and self.winner is not None else 0.0
        return [1.0 if seat == self.winner else loss for seat in range(self.variant.rules.players)]

    def legal_actions(self) -> list[int]:
        if self._legal is None:
            encoding = self.variant.encoding
            if encoding.actions == "full":
                self._legal = self.game.legal_actions()
            else:
                mask = self.game.view(self.player).action_mask(encoding.actions, encoding.beliefs)
                self._legal = np.flatnonzero(mask).tolist()
        return self._legal

    def chance_outcomes(self) -> dict[int, float]:
        if self.is_dealing:
            return self.variant.dealing.outcomes(self.drawn)
        if self.waiting is None:
            raise CluedoError("this is no chance node; ask for legal_actions()")
        return {outcome_number(outcome): odds for outcome, odds in self.game.chance_outcomes(self.waiting).items()}

    def choices_by_full_action(self, view: View) -> dict[int, list[int]]:
        """For each action of the engine that the seat to move can reach, the actions that stand for it."""
        encoding, found = self.variant.encoding, dict[int, list[int]]()
        for choice in self.legal_actions():
            action = choice if encoding.actions == "full" else view.expand(choice, encoding.actions, encoding.beliefs)
            found.setdefault(action, []).append(choice)
        return found

    def child(self, action: int) -> "Position":
        if (child := self._children.get(action)) is None:
            child = self._after_chance(action) if self.player == CHANCE else self._after_choice(action)
            if self.variant.is_tabular:
                self._children[action] = child
                if not self.is_dealing:
                    child._game, child._parent, child._action = None, self, action
        return child

    def full_action(self, choice: int) -> int:
        encoding = self.variant.encoding
        if encoding.actions == "full" or self.player == TERMINAL:
            return choice
        return self.game.view(self.player).expand(choice, encoding.actions, encoding.beliefs)

    def _after_choice(self, choice: int) -> "Position":
        variant, choices = self.variant, self.choices
        if variant.rules.floor_plan:
            if variant.encoding.actions != "full":
                choices += ((self.player, choice),)
            if self.game.chance_outcomes(action := self.full_action(choice)):
                return Position(variant, self.drawn, self.game, action, choices)
        played = _replay if variant.is_tabular else _play
        return Position(variant, self.drawn, played(self, choice), None, choices)

    def _after_chance(self, outcome: int) -> "Position":
        if outcome not in self.chance_outcomes():
            raise IllegalActionError(f"{outcome} is not a chance outcome here; choose from chance_outcomes()")
        if self.waiting is not None:
            game = self.game.copy()
            by_number = {outcome_number(each): each for each in game.chance_outcomes(self.waiting)}
            game.apply(self.waiting, chance=by_number[outcome])
            return Position(self.variant, self.drawn, game, None, self.choices)
        drawn, dealing = (*self.drawn, outcome), self.variant.dealing
        return Position(self.variant, drawn, dealing.game_from(drawn) if len(drawn) == len(dealing.draws) else None)


def _play(position: Position, choice: int) -> Game:
    game = position.game.copy()
    game.apply(position.full_action(choice))
    return game


_replay = lru_cache(maxsize=256)(_play)  # a depth-first walk finds the parent's game here
