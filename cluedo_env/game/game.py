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
    """A snapshot of what one seat knows. It holds no hidden card, and does not change when the game goes on."""

    def sample_game(self, rng: Randomness = None) -> "Game":
        """A whole game on a deal that fits, in which the rivals know what they then would."""
        return Game.from_state(self.rules, *self.sample_world(rng))

    def to_json(self) -> str:
        """One line of JSON with the rules, the hand and the history. It holds nothing that the seat has not seen."""
        return view_json.write(self)

    @classmethod
    def from_json(cls, text: str) -> "View":
        """The view that `to_json` wrote. A text that no game could have led to is refused."""
        return cls(*view_json.read(text))


class Game:
    """A game that asks for every decision. `dice` and `draws` script the first rolls and bonus cards."""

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
        self._dice = [checks.whole(n, "a roll", MIN_ROLL, MAX_ROLL) for n in checks.items(dice, "dice", 0, MAX_STEPS)]
        self._draws = [
            EFFECTS.index(checks.choice(effect, "effect", EFFECTS))
            for effect in checks.items(draws, "draws", 0, MAX_STEPS)
        ]
        entries.begin(self.rules.compiled, self._states, build_script(self.rules, deal, first, characters))

    @classmethod
    def from_state(cls, rules: Rules, states: np.ndarray, history: np.ndarray) -> "Game":
        """A copy of an array of one STATE, with its history."""
        game = cls.__new__(cls)
        game.rules, game._states, game._history = rules, states.copy(), history.copy()
        game._dice, game._draws = [], []
        return game

    def for_kernels(self) -> tuple[np.ndarray, np.ndarray]:
        """The array of one STATE and the history, with every hidden card. Never give them to an agent."""
        return self._states, self._history[: self._public("steps")]

    def _public(self, field: str) -> Any:
        return self._states["table"][field][0].tolist()

    @property
    def to_move(self) -> int | None:
        """The seat that decides now, or None when the game is over."""
        seat = self._public("to_move")
        return None if seat < 0 else seat

    @property
    def outcome(self) -> str | None:
        return OUTCOMES[self._public("outcome")]

    @property
    def is_over(self) -> bool:
        return self.outcome is not None

    @property
    def winner(self) -> int | None:
        seat = self._public("winner")
        return None if seat < 0 else seat

    @property
    def turn(self) -> int:
        """How many turns have been finished."""
        return self._public("turn")

    @property
    def first(self) -> int:
        return self._public("first")

    @property
    def characters(self) -> list[str]:
        return characters_of(self.rules, self._states["table"][0])

    @property
    def deal(self) -> Deal:
        """The referee's knowledge. Never give it to an agent."""
        return read_deal(self.rules, self._states["deal"][0])

    def legal_actions(self) -> list[int]:
        actions = np.empty(MAX_ACTIONS, np.int16)
        return actions[: entries.legal_in_game(self.rules.compiled, self._states, actions)].tolist()

    def describe(self, action: int) -> str:
        return self.rules.action_table[action_number(self.rules, action)].text

    def apply(self, action: int | str, *, chance: int | str | None = None) -> None:
        """Play an action, given by number or text. An illegal one raises and changes nothing.

        `chance` is one of the action's `chance_outcomes`, in place of the script's or the seed's.
        """
        number = action_number(self.rules, action)
        if chance is not None:
            if chance not in self.chance_outcomes(number):
                raise IllegalActionError(
                    f"{self.describe(number)!r} cannot give {brief(chance)} now; see chance_outcomes"
                )
            self._play(number, EFFECTS.index(chance) if isinstance(chance, str) else int(chance))
            return
        script = self._dice if number == ROLL else self._draws if self.rules.action_table[number].kind == "move" else []
        if script is self._draws and script and not self._public("deck")[script[0]] and self._draws_card(number):
            raise IllegalActionError(f"the deck has no {EFFECTS[script[0]]} card left to draw; mend the draws")
        used = self._play(number, script[0] if script else BY_CHANCE)
        if script and used:
            del script[0]

    def chance_outcomes(self, action: int | str) -> dict[int | str, float]:
        """The odds of each dice total or bonus effect that a legal action calls for. Most call for none."""
        number = action_number(self.rules, action)
        if number == ROLL and ROLL in self.legal_actions():
            return {total: odds for total, odds in enumerate((ROLL_ODDS / ROLL_ODDS.sum()).tolist()) if odds}
        deck = self._public("deck") if self._draws_card(number) else []
        return {effect: left / sum(deck) for effect, left in zip(EFFECTS, deck, strict=False) if left}

    def _draws_card(self, action: int) -> bool:
        is_move = self.rules.bonus_cards and self.rules.action_table[action].kind == "move"
        return is_move and self.copy()._play(action, BY_CHANCE)

    def _play(self, action: int, chance: int) -> bool:
        """Apply an action with a given total or effect, and say whether it called for one."""
        steps, draws = self._public("steps"), self._states["draws"][0]
        if steps >= len(self._history):
            self._history = lengthened(self._history, steps + 64)
        spare = np.empty(MAX_ACTIONS, np.int16)
        if not entries.try_action(self.rules.compiled, self._states, self._history, spare, action, chance):
            legal = [self.describe(each) for each in self.legal_actions()]
            fix = f"seat {self.to_move} may play {'; '.join(legal[:4])}{'; ...' * (len(legal) > 4)}"
            raise IllegalActionError(
                f"{self.describe(action)!r} is not legal now: {fix if legal else 'the game is over'}"
            )
        return bool(action == ROLL or self._states["draws"][0] > draws)

    def view(self, seat: int) -> View:
        seat = checks.whole(seat, "seat", 0, self.rules.players - 1)
        return View(self.rules, self._states, self._history, seat)

    def state(self, seat: int) -> np.ndarray:
        """The flags for the hidden cards with which a critic's state begins, with seats counted from this one."""
        seats = np.array([checks.whole(seat, "seat", 0, self.rules.players - 1)])
        return hidden_flags(self.rules, self._states, seats)[0].astype(np.float32)

    def history(self) -> list[Event]:
        """Everything that has happened, hidden cards included."""
        rows = dict.fromkeys(range(self.rules.players), self._states["deal"]["row"][0])
        return read_events(self.rules, self._history[: self._public("steps")], rows)

    def copy(self) -> "Game":
        """An independent game in the same position, with the same dice to come."""
        game = self.from_state(self.rules, self._states, self._history)
        game._dice, game._draws = self._dice.copy(), self._draws.copy()
        return game

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> "Game":
        return self.copy()

    def record(self) -> dict[str, Any]:
        """The game so far as JSON-ready data, which needs no seed or other file to replay."""
        return record.write(self.rules, self.deal, self.first, self.characters, self.history())

    @classmethod
    def from_record(cls, content: Mapping[str, Any], seed: int | None = None) -> "Game":
        """Replay a record. If the game is unfinished, `seed` rolls the dice to come."""
        rules, script, actions = record.read(content)
        game = cls(rules, seed, **script)
        for number, text in enumerate(actions, 1):
            with blaming(f"action {number} of the record"):
                game.apply(text)
        record.check_chance(rules, script, game.history())
        return game

    def save(self, path: PathLike) -> None:
        write_json(path, self.record())

    @classmethod
    def load(cls, path: PathLike, seed: int | None = None) -> "Game":
        content = read_json(path, record.MAX_BYTES)
        with blaming(path):
            return cls.from_record(content, seed)
