"""`Node`: a node of the game tree. It never changes, so states share it and cloning one copies nothing."""

from functools import lru_cache
from typing import Any

import numpy as np
import pyspiel

from cluedo_env.envs.spiel.parameters import GameSpec
from cluedo_env.errors import CluedoError, IllegalActionError
from cluedo_env.game import entries
from cluedo_env.game.game import Game, View
from cluedo_env.rules.history import STEP
from cluedo_env.rules.state import STATE
from cluedo_env.rules.step import BY_CHANCE
from cluedo_env.variant.actions import MAX_ACTIONS
from cluedo_env.variant.deck import EFFECTS

CHANCE = int(pyspiel.PlayerId.CHANCE)
TERMINAL = int(pyspiel.PlayerId.TERMINAL)
Arrays = tuple[np.ndarray, np.ndarray]
"""An array of one STATE, and its history."""


def _outcome_number(outcome: Any) -> int:
    """Number a chance outcome: a dice total is itself, and a bonus effect is its index."""
    return EFFECTS.index(outcome) if isinstance(outcome, str) else outcome


class Node:
    """A position in the game tree: while dealing, at a decision, or waiting for a roll or a bonus card.

    Solvers walk a small tree many times, so there each node caches its children and what was asked of it. It then
    drops its arrays, which are most of its size, and replays them from its parent when they are needed.
    """

    __slots__ = (
        *("spec", "drawn", "waiting", "choices", "is_dealing", "player", "winner", "texts"),
        *("_arrays", "_origin", "_children", "_options"),
    )

    def __init__(
        self,
        spec: GameSpec,
        drawn: tuple[int, ...] = (),
        arrays: Arrays | None = None,
        waiting: int | None = None,
        choices: tuple[tuple[int, int], ...] = (),
    ) -> None:
        self.spec = spec
        self.drawn = drawn
        self.is_dealing = arrays is None
        self.waiting = waiting  # a roll or a move whose chance is still to come
        self.choices = choices  # (seat, compact action), where the history does not tell which was chosen
        self.texts: dict[Any, str] = {}  # for observers to keep their strings in
        self.player = CHANCE
        self.winner = -1
        if arrays is not None and waiting is None:
            table = arrays[0]["table"]
            self.player = table["to_move"].item()
            if self.player < 0:
                self.player = TERMINAL
                self.winner = table["winner"].item()
        self._arrays = arrays
        self._origin: Any = None  # the parent, and the action that led here
        self._children: dict[int, Node] = {}
        self._options: Any = None  # the legal actions, or the chance outcomes

    def __deepcopy__(self, memo: object) -> "Node":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Node, (self.spec, self.drawn, None if self.is_dealing else self.arrays, self.waiting, self.choices)

    @property
    def arrays(self) -> Arrays:
        """The engine's state and history at this node."""
        if self.is_dealing:
            raise CluedoError("the cards are still being dealt; apply the chance outcomes first")
        return self._arrays or _replayed(*self._origin)

    def game(self) -> Game:
        return Game.from_state(self.spec.rules, *self.arrays)

    def view(self, seat: int) -> View:
        return View(self.spec.rules, *self.arrays, seat)

    def legal_actions(self) -> list[int]:
        """List the legal actions in the game's action space."""
        if self._options is None:
            encoding = self.spec.encoding
            if encoding.actions == "full":
                actions = np.empty(MAX_ACTIONS, np.int16)
                actions = actions[: entries.legal_in_game(self.spec.rules.compiled, self.arrays[0], actions)]
            else:
                actions = np.flatnonzero(self.view(self.player).action_mask(encoding.actions, encoding.beliefs))
            self._options = actions.tolist()
        return self._options

    def chance_outcomes(self) -> dict[int, float]:
        """Return the probability of each outcome of a chance node."""
        if self.player != CHANCE:
            raise CluedoError("this is no chance node; ask for legal_actions()")
        if self._options is None and self.waiting is None:
            self._options = self.spec.dealing.outcomes(self.drawn)
        elif self._options is None and self.waiting is not None:
            outcomes = self.game().chance_outcomes(self.waiting)
            self._options = {_outcome_number(outcome): chance for outcome, chance in outcomes.items()}
        return self._options

    def full_action(self, choice: int) -> int:
        """Translate a legal action of the game's action space into the engine's."""
        encoding = self.spec.encoding
        if encoding.actions == "full":
            return choice
        return self.view(self.player).expand(choice, encoding.actions, encoding.beliefs)

    def choices_by_full_action(self) -> dict[int, list[int]]:
        """Map each engine action that the seat to move can reach to the actions that stand for it."""
        found = dict[int, list[int]]()
        for choice in self.legal_actions():
            found.setdefault(self.full_action(choice), []).append(choice)
        return found

    def child(self, action: int) -> "Node":
        """Return the node that an action or a chance outcome leads to."""
        child = self._children.get(action)
        if child is None:
            child = self._after_chance(action) if self.player == CHANCE else self._after_choice(action)
            if self.is_dealing and self.spec.has_few_deals:
                self._children[action] = child
            elif self.spec.has_small_tree:
                self._children[action] = child
                child._arrays = None
                child._origin = (self, action)
        return child

    def _after_choice(self, choice: int) -> "Node":
        spec = self.spec
        choices = self.choices
        if self.player == TERMINAL or choice not in self.legal_actions():
            raise IllegalActionError(f"{choice} is not a legal action here; choose from legal_actions()")
        if spec.has_small_tree:
            return Node(spec, self.drawn, _replayed(self, choice))
        action = self.full_action(choice)
        if spec.rules.floor_plan:
            if spec.encoding.actions != "full":
                choices += ((self.player, choice),)
            if self.game().chance_outcomes(action):
                return Node(spec, self.drawn, self.arrays, action, choices)
        return Node(spec, self.drawn, _played(self, action), None, choices)

    def _after_chance(self, outcome: int) -> "Node":
        if outcome not in self.chance_outcomes():
            raise IllegalActionError(f"{outcome} is not a chance outcome here; choose from chance_outcomes()")
        if self.waiting is not None:
            return Node(self.spec, self.drawn, _played(self, self.waiting, outcome), None, self.choices)
        drawn = (*self.drawn, outcome)
        dealing = self.spec.dealing
        is_dealt = len(drawn) == len(dealing.draws)
        return Node(self.spec, drawn, dealing.game_from(drawn).for_kernels() if is_dealt else None)


def _played(node: Node, action: int, chance: int = BY_CHANCE) -> Arrays:
    """Return a copy of a node's arrays with one more action played."""
    # Through bytes, since NumPy copies a record field by field.
    states, history = node.arrays
    states = np.frombuffer(bytearray(states.tobytes()), STATE)
    history = np.frombuffer(bytearray(history.tobytes() + bytes(STEP.itemsize)), STEP)
    entries.try_action(node.spec.rules.compiled, states, history, np.empty(MAX_ACTIONS, np.int16), action, chance)
    return states, history


@lru_cache(maxsize=256)  # a depth-first walk finds the parent's arrays here
def _replayed(parent: Node, choice: int) -> Arrays:
    return _played(parent, parent.full_action(choice))


def actions_of(world: Game, real: Node, player: int, rng: np.random.Generator) -> list[int] | None:
    """List OpenSpiel's actions from the root for a game that `player` cannot tell from the real node.

    Returns None if the action space does not offer one of them. That can happen only to a compact accusation.
    """
    actions = []
    node = Node(real.spec)
    own_choices = iter([choice for seat, choice in real.choices if seat == player])

    def add(action: int) -> None:
        nonlocal node
        actions.append(action)
        node = node.child(action)

    for outcome in real.spec.dealing.draws_of(world):
        add(outcome)
    steps: list[tuple[Any, object]] = [(event.action, event.result) for event in world.history()]
    if real.waiting is not None:
        steps.append((real.waiting, None))
    for action, result in steps:
        if real.spec.encoding.actions == "full":
            add(action)
        elif real.choices and node.player == player:
            add(next(own_choices))
        elif choices := node.choices_by_full_action().get(action):
            add(int(rng.choice(choices)))
        else:
            return None
        if node.waiting is not None and result is not None:
            add(_outcome_number(result))
    return actions
