"""`Knowledge`: all that one seat knows, and nothing else. Users meet it as a `View`."""

import math
from functools import cached_property, lru_cache
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cluedo_env import checks
from cluedo_env.beliefs.given import exact_if_possible
from cluedo_env.beliefs.infostate import InfoStateArrays
from cluedo_env.beliefs.scratch import BELIEFS, thread_scratch
from cluedo_env.encodings.encoding import Encoding
from cluedo_env.encodings.events import CELL, EVENT_FIELDS
from cluedo_env.errors import CluedoError, brief
from cluedo_env.game import entries
from cluedo_env.rules.deal import Deal, read_deal
from cluedo_env.rules.history import STEP, Event, read_events
from cluedo_env.rules.state import DEAL, OUTCOMES, OWN, PHASES, STATE, TABLE
from cluedo_env.variant import walks
from cluedo_env.variant.actions import MAX_ACTIONS
from cluedo_env.variant.cards import ENVELOPE, FACE_DOWN, HOLDERS, members
from cluedo_env.variant.notation import action_number, place_number
from cluedo_env.variant.rules import Rules

Randomness = np.random.Generator | int | None

_steps_on_foot = lru_cache(maxsize=8)(walks.steps_on_foot)


class Knowledge:
    """A snapshot: it does not change when the game goes on, and it holds no reference to the game."""

    def __init__(self, rules: Rules, states: np.ndarray, history: np.ndarray, seat: int) -> None:
        self.rules = rules
        self.seat = seat
        self._table, self._own = np.zeros(1, TABLE), np.zeros(1, OWN)
        self._beliefs, self._odds = np.zeros(1, BELIEFS), np.empty((HOLDERS, len(rules.cards)), np.float32)
        seen = np.zeros(len(history), STEP)
        self._history = seen[: entries.extract(rules.compiled, states, history, seat, self._table, self._own, seen)]

    @property
    def _infostate(self) -> InfoStateArrays:
        return InfoStateArrays(self.rules.compiled, self._table, self._own, self._beliefs, self._odds, thread_scratch())

    def for_kernels(self) -> tuple[InfoStateArrays, np.ndarray]:
        """The seat's information state and its redacted history, for compiled agents."""
        return self._infostate, self._history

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
    def first(self) -> int:
        """The seat that began the game."""
        return self._public("first")

    @property
    def hand_sizes(self) -> list[int]:
        return self._public("size")[: self.rules.players]

    @property
    def characters(self) -> list[str]:
        """The pawn of each seat. A game without a board has none."""
        return characters_of(self.rules, self._table[0])

    @property
    def places(self) -> dict[str, str]:
        """Where each pawn and weapon is: a room, `centre`, or `row,column`. A game without a board has none."""
        board, cards = self.rules.floor_plan, self.rules.card_set
        if board is None:
            return {}
        pieces = (
            *zip(cards.suspects, self._public("pawn"), strict=False),
            *zip(cards.weapons, self._public("weapon"), strict=False),
        )
        return {piece: board.place_names[place] for piece, place in pieces}

    def steps(self, start: object, stop: object) -> int | None:
        """The fewest steps on foot between two places, crossing no room or centre; None if there is no such walk."""
        places = place_number(self.rules, start), place_number(self.rules, stop)
        fewest = _steps_on_foot(self.rules.floor_plan)[places]
        return int(fewest) if math.isfinite(fewest) else None

    def expected_turns(self, start: object, goal: object) -> float:
        """The turns that a pawn heading for a room or the centre needs on average, with doors and passages."""
        places = place_number(self.rules, start), place_number(self.rules, goal)
        if places[1] > len(self.rules.card_set.rooms):
            raise CluedoError(f"expected turns are to a room or the centre, not to the square {brief(goal)}")
        return float(self.rules.compiled["turns"][0][places])

    def history(self) -> list[Event]:
        """Everything that has happened, in order, without the cards that this seat did not see."""
        return read_events(self.rules, self._history, {self.seat: self._own["row"][0]})

    def events(self) -> NDArray[np.int16]:
        """The same as integers: a row for each event, and a column for each of `EVENT_FIELDS`."""
        rows = np.empty((len(self._history), len(EVENT_FIELDS)), CELL)
        entries.events(self._infostate, self._history, rows)
        return rows

    def legal_actions(self) -> list[int]:
        actions = np.empty(MAX_ACTIONS, np.int16)
        return actions[: entries.legal(self._infostate, actions)].tolist()

    def describe(self, action: int) -> str:
        return self.rules.action_table[action_number(self.rules, action)].text

    def action(self, text: str) -> int:
        """The number of an action's text."""
        return action_number(self.rules, text)

    def observation(self, beliefs: bool = True, events: int = 0, tallies: bool = True) -> NDArray[np.float32]:
        encoding = Encoding(beliefs=beliefs, events=events, tallies=tallies)
        numbers = np.empty(encoding.observation_size(self.rules), np.float32)
        entries.observe(self._infostate, self._history, encoding.layout_array(self.rules), numbers)
        return numbers

    def action_mask(self, actions: str = "full", beliefs: bool = True) -> NDArray[np.bool_]:
        """The legal actions as flags, in any action space. All are false if the seat is not to move."""
        encoding = Encoding(actions, beliefs)
        mask = np.zeros(len(encoding.action_table(self.rules)), bool)
        if self.to_move == self.seat:
            entries.mask(self._infostate, encoding.array, mask)
        return mask

    def expand(self, action: int, actions: str = "compact", beliefs: bool = True) -> int:
        """The action of the game that an action of a compact space stands for."""
        encoding = Encoding(actions, beliefs)
        mask = self.action_mask(actions, beliefs)
        checks.offered(action, mask)
        return int(entries.expand(self._infostate, encoding.array, int(action)))

    def compact(self, action: int | str, actions: str = "compact", beliefs: bool = True) -> int | None:
        """The action of a compact space that `expand` turns into this one of the game, if one is on offer."""
        choice = entries.compact(self._infostate, Encoding(actions, beliefs).array, action_number(self.rules, action))
        return None if choice < 0 else int(choice)

    @cached_property
    def _counts(self) -> tuple[float, NDArray[np.float64]]:
        return entries.count(self._infostate), thread_scratch()["counts"][0, :, : len(self.rules.cards)].copy()

    def deal_count(self) -> int | float:
        """How many deals fit what this seat knows, whatever the order of the face-down row. From 2**53, a float."""
        return exact_if_possible(self._counts[0])

    def probability(self, card: str | int, holder: int | str) -> float:
        """The exact chance that a seat, `envelope`, `face_up` or `face_down` has the card."""
        number = self.rules.card_set.card_number(card)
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
        odds["face_up"] = (self._public("face_up") >> np.arange(len(self.rules.cards)) & 1).astype(float)
        return odds

    def envelopes(self) -> NDArray[np.float64]:
        """The exact odds of each whole envelope, by suspect, weapon and room."""
        total, shape = entries.count_envelopes(self._infostate), self.rules.card_set.shape
        return np.minimum(thread_scratch()["envelopes"][0, : np.prod(shape)].reshape(shape) / total, 1.0)

    def sample_deal(self, rng: Randomness = None) -> Deal:
        """A deal drawn uniformly from those that fit what this seat knows."""
        deals = np.zeros(1, DEAL)
        entries.draw_deal(self._infostate, _draw_key(rng), deals)
        return read_deal(self.rules, deals[0])

    def sample_world(self, rng: Randomness) -> tuple[np.ndarray, np.ndarray]:
        """The state and the history of a whole game on such a deal."""
        states, history = np.zeros(1, STATE), np.zeros(len(self._history), STEP)
        entries.draw_game(self._infostate, self._history, _draw_key(rng), states, history)
        return states, history


def characters_of(rules: Rules, table: Any) -> list[str]:
    return [rules.cards[pawn] for pawn in table["character"][: rules.players]] if rules.floor_plan else []


def _draw_key(rng: Randomness) -> int:
    return int(np.random.default_rng(rng).integers(1 << 62))
