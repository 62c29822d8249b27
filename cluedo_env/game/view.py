"""`View`: all that one seat knows, and nothing else."""

from collections.abc import Callable
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from cluedo_env import checks
from cluedo_env.beliefs.scratch import BELIEFS, thread_scratch
from cluedo_env.encodings.encoding import Encoding
from cluedo_env.game import view_kernels as kernels
from cluedo_env.rules.deal import Deal, read_deal
from cluedo_env.rules.events import Event, read_events
from cluedo_env.rules.history import CODE
from cluedo_env.rules.state import DEAL, OUTCOMES, OWN, PHASES, STATE, TABLE
from cluedo_env.variant.actions import MAX_ACTIONS
from cluedo_env.variant.cards import CARDS, ENVELOPE, FACE_DOWN, HOLDERS, ROOMS, SUSPECTS, WEAPONS, members
from cluedo_env.variant.names import SUSPECT_IDS, WEAPON_IDS, card_number
from cluedo_env.variant.notation import action_number, action_texts
from cluedo_env.variant.rules import Rules

if TYPE_CHECKING:
    from cluedo_env.game.game import Game

Luck = np.random.Generator | int | None


class View:
    """A snapshot: it does not change when the game goes on, and it holds no reference to the game."""

    def __init__(
        self, rules: Rules, states: np.ndarray, history: np.ndarray, seat: int, make_game: Callable[..., "Game"]
    ) -> None:
        self.rules = rules
        self.seat = seat
        self._table, self._own = np.zeros(1, TABLE), np.zeros(1, OWN)
        self._beliefs = np.zeros(1, BELIEFS)
        seen = np.zeros(len(history), CODE)
        self._history = seen[: kernels.extract(states, history, seat, self._table, self._own, seen)]
        self._make_game = make_game

    @property
    def _sight(self) -> kernels.Parts:
        return self.rules.setting, self._table, self._own, self._beliefs, thread_scratch()

    def _public(self, field: str) -> Any:
        return self._table[field][0].tolist()

    def _ids(self, mask: int) -> list[str]:
        return [self.rules.cards[card] for card in members(mask)]

    @property
    def phase(self) -> str:
        return PHASES[self._public("phase")]

    @property
    def to_move(self) -> int | None:
        return None if self.is_over else self._public("to_move")

    @property
    def active(self) -> int:
        """Whose turn it is. While a card is being shown, this is the seat that will see it."""
        return self._public("active")

    @property
    def is_over(self) -> bool:
        return OUTCOMES[self._public("outcome")] is not None

    @property
    def turn(self) -> int:
        """How many turns have been finished."""
        return self._public("turn")

    @property
    def roll(self) -> int | None:
        return self._public("roll") or None

    @property
    def out(self) -> list[int]:
        return members(self._public("out"))

    @property
    def hand(self) -> list[str]:
        return self._ids(self._own["hand"][0])

    @property
    def face_up(self) -> list[str]:
        return self._ids(self._public("face_up"))

    @property
    def question(self) -> list[str]:
        """The cards of the suggestion that is being answered."""
        return self._ids(self._public("question"))

    @property
    def seen(self) -> dict[str, int | str]:
        """Each card that this seat has been shown or has peeked at, with its holder."""
        masks = self._own["seen"][0] | self._table["has"][0]
        return {
            card: "face_down" if holder == FACE_DOWN else holder
            for holder in range(ENVELOPE)
            for card in self._ids(masks[holder])
        }

    @property
    def characters(self) -> list[str]:
        return [SUSPECT_IDS[pawn] for pawn in self._public("character")[: self.rules.players]]

    @property
    def places(self) -> dict[str, str]:
        """Where each pawn and weapon is: a room, `centre`, or `row,column`."""
        places = self._public("pawn") + self._public("weapon")
        names = self.rules.floor_plan.place_names
        return {piece: names[place] for piece, place in zip(SUSPECT_IDS + WEAPON_IDS, places, strict=True)}

    def history(self) -> list[Event]:
        """Everything that has happened, in order, without the cards that this seat did not see."""
        return read_events(self.rules, self._history, {self.seat: self._own["row"][0]})

    def legal_actions(self) -> list[int]:
        actions = np.empty(MAX_ACTIONS, np.int16)
        return actions[: kernels.legal(self._sight, actions)].tolist()

    def describe(self, action: int) -> str:
        return action_texts(self.rules.floor_plan)[action_number(self.rules.floor_plan, action)]

    def action(self, text: str) -> int:
        """The number of an action's text."""
        return action_number(self.rules.floor_plan, text)

    def observation(self, beliefs: bool = True) -> NDArray[np.float32]:
        numbers = np.empty(Encoding(beliefs=beliefs).observation_size, np.float32)
        kernels.observe(self._sight, bool(beliefs), numbers)
        return numbers

    def action_mask(self, actions: str = "full", beliefs: bool = True) -> NDArray[np.bool_]:
        """The legal actions as flags, in any action space. All are false if the seat is not to move."""
        encoding = Encoding(actions, beliefs)
        mask = np.zeros(len(encoding.texts(self.rules)), bool)
        if self.to_move == self.seat:
            kernels.mask(self._sight, encoding.array, mask)
        return mask

    def expand(self, action: int, actions: str = "compact", beliefs: bool = True) -> int:
        """The action of the game that an action of a compact space stands for."""
        encoding = Encoding(actions, beliefs)
        mask = self.action_mask(actions, beliefs)
        checks.offered(action, mask)
        return int(kernels.expand(self._sight, encoding.array, int(action)))

    @cached_property
    def _counts(self) -> tuple[float, NDArray[np.float64]]:
        counts = np.empty((HOLDERS, CARDS))
        return kernels.count(self._sight, counts), counts

    def deal_count(self) -> int:
        """How many deals fit what this seat knows, whatever the order of the face-down row."""
        return int(self._counts[0])

    def probability(self, card: str | int, holder: int | str) -> float:
        """The exact chance that a seat, `envelope`, `face_up` or `face_down` has the card."""
        number = card_number(self.rules.cards, card)
        if isinstance(holder, Integral):
            row = checks.whole(holder, "holder", 0, self.rules.players - 1)
        elif (pile := checks.choice(holder, "holder", ("envelope", "face_up", "face_down"))) == "face_up":
            return float(self._public("face_up") >> number & 1)
        else:
            row = ENVELOPE if pile == "envelope" else FACE_DOWN
        total, counts = self._counts
        return float(counts[row, number] / total)

    def probabilities(self) -> dict[int | str, NDArray[np.float64]]:
        """The same for every holder at once, in the order of `rules.cards`."""
        total, counts = self._counts
        odds: dict[int | str, NDArray[np.float64]] = dict(enumerate(counts[: self.rules.players] / total))
        odds["envelope"] = counts[ENVELOPE] / total
        odds["face_down"] = counts[FACE_DOWN] / total
        odds["face_up"] = (self._public("face_up") >> np.arange(CARDS) & 1).astype(float)
        return odds

    def envelopes(self) -> NDArray[np.float64]:
        """The exact odds of each whole envelope, by suspect, weapon and room."""
        odds = np.empty((SUSPECTS, WEAPONS, ROOMS))
        kernels.envelopes(self._sight, odds.reshape(-1))
        return odds

    def sample_deal(self, rng: Luck = None) -> Deal:
        """A deal drawn uniformly from those that fit what this seat knows."""
        deals = np.zeros(1, DEAL)
        kernels.draw_deal(self._sight, _draw_luck(rng), deals)
        return read_deal(self.rules, deals[0])

    def sample_game(self, rng: Luck = None) -> "Game":
        """A whole game on such a deal, in which the rivals know what they then would."""
        states, history = np.zeros(1, STATE), np.zeros(len(self._history), CODE)
        kernels.draw_game(self._sight, self._history, _draw_luck(rng), states, history)
        return self._make_game(self.rules, states, history)


def _draw_luck(rng: Luck) -> int:
    return int(np.random.default_rng(rng).integers(1 << 62))
