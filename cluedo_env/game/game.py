"""`Game`, one game for scripts, tests and people, and `View`, what one of its seats knows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cluedo_env import checks
from cluedo_env.encodings.hidden import hidden_flags
from cluedo_env.errors import IllegalActionError, brief
from cluedo_env.files import PathLike, blaming, read_json, write_json
from cluedo_env.game import entries, record, view_json
from cluedo_env.game.knowledge import Knowledge, Randomness, characters_of
from cluedo_env.rules.chance import consecutive_seeds
from cluedo_env.rules.deal import Deal, build_script, read_deal
from cluedo_env.rules.history import MAX_STEPS, STEP, Event, lengthened, read_events
from cluedo_env.rules.state import OUTCOMES, STATE
from cluedo_env.rules.step import BY_CHANCE
from cluedo_env.variant.actions import MAX_ACTIONS, ROLL
from cluedo_env.variant.deck import EFFECTS
from cluedo_env.variant.notation import action_number
from cluedo_env.variant.rules import Rules, checked_rules
from cluedo_env.variant.walks import MAX_ROLL, MIN_ROLL, ROLL_ODDS


class View(Knowledge):
    """A snapshot of what one seat knows. It is all that an agent is given.

    `Game.view` and the environments' `view` make one. It holds no hidden card, seed or random generator, and it does
    not change when the game goes on. Cards are given by id, such as `"lead_pipe"`, and arrays of cards are in the order
    of `rules.cards`.

    Its probabilities are exact: each is the share of the deals that fit what the seat has seen. They assume nothing
    about how the other players choose their actions.

    Attributes:
        rules: The `Rules` that are played.
        seat: The seat whose view this is, counted from 0.
    """

    def sample_game(self, rng: Randomness = None) -> "Game":
        """Draw a whole game that this seat could not tell from the real one, for search or simulation.

        The deal is drawn as in `sample_deal`, and the history is replayed on it. So each rival knows what it would
        have learned with that deal.

        Args:
            rng: A NumPy generator, a seed, or `None` for an unpredictable draw. It also decides the dice to come.

        Returns:
            A `Game` in the same public position.
        """
        return Game.from_state(self.rules, *self.sample_world(rng))

    def to_json(self) -> str:
        """Write the view as one line of JSON, for a program in any language. It has nothing that the seat has not seen.

        Returns:
            The text of an object with these keys.

            - `format`: 1.
            - `rules`: the result of `Rules.to_json`.
            - `seat`, `first`, `characters`, `hand`, `face_up`, `phase` and `to_move`: the attributes of those names.
            - `history`: an object for each `Event`, with its `seat`, its text as `action`, and its `result`.
        """
        return view_json.write(self)

    @classmethod
    def from_json(cls, text: str) -> "View":
        """Read a view that `to_json` wrote.

        Args:
            text: The JSON text.

        Returns:
            A view with the same observations, beliefs and legal actions as the one that was written.

        Raises:
            CluedoError: The text is not such JSON, or no game could have led to it.
        """
        return cls(*view_json.read(text))


class Game:
    """One game of Cluedo, in which the caller plays every seat. Use it for scripts, tests, search and analysis.

    It asks for every decision, even a forced one, because skipping a forced `show` would reveal that the player held
    only one of the cards. A `Game` knows every hidden card, so give agents a `view` instead.

    Args:
        rules: The variant to play. The default is `Rules()`.
        seed: Decides all chance that the arguments below do not fix. `None` gives an unpredictable game.
        deal: A `Deal` that fixes where the cards are.
        first: The seat that begins, counted from 0.
        characters: The suspect whose pawn each seat plays.
        dice: The totals of the first rolls, each from 2 to 12.
        draws: The effects of the first bonus cards that are drawn, such as `"roll_again"`.

    Attributes:
        rules: The `Rules` that are played.

    Raises:
        CluedoError: The set-up does not fit the rules.
    """

    def __init__(
        self,
        rules: Rules | None = None,
        seed: int | None = None,
        *,
        deal: Deal | None = None,
        first: int | None = None,
        characters: Sequence[str] | None = None,
        dice: Sequence[int] = (),
        draws: Sequence[str] = (),
    ) -> None:
        self.rules = checked_rules(rules)
        self._states = np.zeros(1, STATE)
        self._states["seed"] = consecutive_seeds(seed, 1)
        self._states["table"]["players"] = self.rules.players
        self._history = np.zeros(64, STEP)
        totals = checks.items(dice, "dice", 0, MAX_STEPS)
        self._dice = [checks.whole(total, "a roll", MIN_ROLL, MAX_ROLL) for total in totals]
        effects = checks.items(draws, "draws", 0, MAX_STEPS)
        self._draws = [EFFECTS.index(checks.choice(effect, "effect", EFFECTS)) for effect in effects]
        script = build_script(self.rules, deal, first, characters)
        entries.begin(self.rules.compiled, self._states, script)

    @classmethod
    def from_state(cls, rules: Rules, states: np.ndarray, history: np.ndarray) -> "Game":
        """Make a game from a copy of the engine's arrays. This is for code that works with the kernels.

        Args:
            rules: The variant that the arrays belong to.
            states: An array of one STATE record.
            history: The STEP records of the actions so far.
        """
        game = cls.__new__(cls)
        game.rules = rules
        game._states = states.copy()
        game._history = history.copy()
        game._dice = []
        game._draws = []
        return game

    def for_kernels(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the engine's state and history arrays, with every hidden card. Never give them to an agent."""
        return self._states, self._history[: self._public("steps")]

    def _public(self, field: str) -> Any:
        return self._states["table"][field][0].tolist()

    @property
    def to_move(self) -> int | None:
        """The seat that decides now, or `None` when the game is over."""
        seat = self._public("to_move")
        return None if seat < 0 else seat

    @property
    def outcome(self) -> str | None:
        """How the game ended, or `None` while it goes on.

        It is `"solved"` after a right accusation, `"unsolved"` when everybody has accused wrongly, `"truncated"` at the
        turn limit, or `"last_player"` after a win by the rule `last_player_wins`.
        """
        return OUTCOMES[self._public("outcome")]

    @property
    def is_over(self) -> bool:
        """Whether the game has ended, in any way."""
        return self.outcome is not None

    @property
    def winner(self) -> int | None:
        """The seat that has won, or `None` if nobody has."""
        seat = self._public("winner")
        return None if seat < 0 else seat

    @property
    def turn(self) -> int:
        """How many turns have been finished, by all seats together."""
        return self._public("turn")

    @property
    def first(self) -> int:
        """The seat that began the game."""
        return self._public("first")

    @property
    def characters(self) -> list[str]:
        """The suspect whose pawn each seat plays. It is empty in a game without a board."""
        return characters_of(self.rules, self._states["table"][0])

    @property
    def deal(self) -> Deal:
        """Where every card lies. This is the referee's knowledge: never give it to an agent."""
        return read_deal(self.rules, self._states["deal"][0])

    def legal_actions(self) -> list[int]:
        """Return the numbers of the full actions that the seat to move may play, in rising order."""
        actions = np.empty(MAX_ACTIONS, np.int16)
        return actions[: entries.legal_in_game(self.rules.compiled, self._states, actions)].tolist()

    def describe(self, action: int) -> str:
        """Return the text of an action, such as `"suggest plum rope"`.

        Args:
            action: The number of a full action.
        """
        return self.rules.action_table[action_number(self.rules, action)].text

    def apply(self, action: int | str, *, chance: int | str | None = None) -> None:
        """Play an action for the seat to move.

        Args:
            action: The number of a full action, or its text, such as `"move kitchen"`.
            chance: One of the action's `chance_outcomes`, in place of what the script or the seed would give.

        Raises:
            IllegalActionError: The action is not legal now, or cannot have that outcome. The game is unchanged.
        """
        number = action_number(self.rules, action)
        if chance is not None:
            if chance not in self.chance_outcomes(number):
                text = self.describe(number)
                raise IllegalActionError(f"{text!r} cannot give {brief(chance)} now; see chance_outcomes")
            self._play(number, EFFECTS.index(chance) if isinstance(chance, str) else int(chance))
        elif number == ROLL and self._dice:
            self._play(number, self._dice[0])
            del self._dice[0]
        elif self._draws and self._draws_card(number):
            effect = self._draws[0]
            if not self._public("deck")[effect]:
                raise IllegalActionError(f"the deck has no {EFFECTS[effect]} card left to draw; mend the draws")
            self._play(number, effect)
            del self._draws[0]
        else:
            self._play(number, BY_CHANCE)

    def chance_outcomes(self, action: int | str) -> dict[int | str, float]:
        """Return what chance may decide when an action is played.

        Args:
            action: A legal action, by number or by text.

        Returns:
            The probability of each dice total for a roll, or of each bonus effect for a move that draws a card.
            It is empty for every other action.
        """
        number = action_number(self.rules, action)
        if number == ROLL and ROLL in self.legal_actions():
            probabilities = (ROLL_ODDS / ROLL_ODDS.sum()).tolist()
            return {total: probability for total, probability in enumerate(probabilities) if probability}
        if not self._draws_card(number):
            return {}
        deck = self._public("deck")
        return {effect: left / sum(deck) for effect, left in zip(EFFECTS, deck, strict=True) if left}

    def _draws_card(self, action: int) -> bool:
        """Return whether an action would draw a bonus card, by trying it on a copy."""
        is_move = self.rules.bonus_cards and self.rules.action_table[action].kind == "move"
        return is_move and self.copy()._play(action, BY_CHANCE)

    def _play(self, action: int, chance: int) -> bool:
        """Apply an action with a given dice total or bonus effect, and return whether it drew a bonus card."""
        steps = self._public("steps")
        draws = self._states["draws"][0]
        if steps >= len(self._history):
            self._history = lengthened(self._history, steps + 64)
        spare = np.empty(MAX_ACTIONS, np.int16)
        if not entries.try_action(self.rules.compiled, self._states, self._history, spare, action, chance):
            raise IllegalActionError(f"{self.describe(action)!r} is not legal now: {self._what_is_legal()}")
        return bool(self._states["draws"][0] > draws)

    def _what_is_legal(self) -> str:
        if self.is_over:
            return "the game is over"
        legal = [self.describe(each) for each in self.legal_actions()]
        if len(legal) > 4:
            legal[4:] = ["..."]
        return f"seat {self.to_move} may play {'; '.join(legal)}"

    def view(self, seat: int) -> View:
        """Return a `View`: a snapshot of what one seat knows now.

        Args:
            seat: The seat, counted from 0.
        """
        seat = checks.whole(seat, "seat", 0, self.rules.players - 1)
        return View(self.rules, self._states, self._history, seat)

    def state(self, seat: int) -> np.ndarray:
        """Return the hidden cards as flags, for a centralised critic. A policy must not see them.

        Args:
            seat: The seat from which the others are counted.

        Returns:
            A float32 array of shape `(14 * cards,)`, laid out as a row of `Games.hidden`.
        """
        seats = np.array([checks.whole(seat, "seat", 0, self.rules.players - 1)])
        return hidden_flags(self.rules, self._states, seats)[0].astype(np.float32)

    def history(self) -> list[Event]:
        """Return an `Event` for every action so far, including the cards that were shown in secret."""
        rows = dict.fromkeys(range(self.rules.players), self._states["deal"]["row"][0])
        return read_events(self.rules, self._history[: self._public("steps")], rows)

    def copy(self) -> "Game":
        """Return an independent game in the same position, with the same dice to come."""
        game = self.from_state(self.rules, self._states, self._history)
        game._dice = self._dice.copy()
        game._draws = self._draws.copy()
        return game

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> "Game":
        return self.copy()

    def record(self) -> dict[str, Any]:
        """Return the game so far as a JSON-ready dict, which `from_record` replays without a seed or any file."""
        return record.write(self.rules, self.deal, self.first, self.characters, self.history())

    @classmethod
    def from_record(cls, content: Mapping[str, Any], seed: int | None = None) -> "Game":
        """Replay a record, and return the game as it stands after the last action.

        Args:
            content: What `record` returned.
            seed: Decides the dice to come, if the game is unfinished.

        Raises:
            CluedoError: The record is damaged, breaks the rules, or comes from a later release.
        """
        rules, script, actions = record.read(content)
        game = cls(rules, seed, **script)
        for number, text in enumerate(actions, 1):
            with blaming(f"action {number} of the record"):
                game.apply(text)
        record.check_chance(rules, script, game.history())
        return game

    def save(self, path: PathLike) -> None:
        """Write the game's `record` to a JSON file.

        Args:
            path: The file. One that exists is replaced.
        """
        write_json(path, self.record())

    @classmethod
    def load(cls, path: PathLike, seed: int | None = None) -> "Game":
        """Read a JSON file that `save` wrote, and replay it.

        Args:
            path: The file.
            seed: Decides the dice to come, if the game is unfinished.

        Returns:
            The game as it stands after the last action.

        Raises:
            CluedoError: The file cannot be read, or is not a valid record.
        """
        content = read_json(path, record.MAX_BYTES)
        with blaming(path):
            return cls.from_record(content, seed)
