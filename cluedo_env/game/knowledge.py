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
    """The part of `View` that does not depend on `Game`. It copies what the seat may know, and keeps no reference."""

    def __init__(self, rules: Rules, states: np.ndarray, history: np.ndarray, seat: int) -> None:
        self.rules = rules
        self.seat = seat
        self._table = np.zeros(1, TABLE)
        self._own = np.zeros(1, OWN)
        self._beliefs = np.zeros(1, BELIEFS)
        self._odds = np.empty((HOLDERS, len(rules.cards)), np.float32)
        seen = np.zeros(len(history), STEP)
        steps = entries.extract(rules.compiled, states, history, seat, self._table, self._own, seen)
        self._history = seen[:steps]

    @property
    def _infostate(self) -> InfoStateArrays:
        return InfoStateArrays(self.rules.compiled, self._table, self._own, self._beliefs, self._odds, thread_scratch())

    def for_kernels(self) -> tuple[InfoStateArrays, np.ndarray]:
        """Return the seat's information state and its redacted history, as the arrays that compiled agents take."""
        return self._infostate, self._history

    def _public(self, field: str) -> Any:
        return self._table[field][0].tolist()

    def _ids(self, mask: int) -> list[str]:
        return [self.rules.cards[card] for card in members(mask)]

    @property
    def phase(self) -> str:
        """The kind of decision that is open.

        It is `"start"` at the start of a turn, `"move"` after a roll, and then `"suggest"`, `"show"`, `"peek"`,
        `"accuse"`, or `"end"` for a last chance to accuse. Bonus cards add `"roll_again"`, `"go_anywhere"`,
        `"ask_opponent"`, `"name_card"`, `"send_pawn"`, and `"reveal"` for the opponent who is asked. When the game has
        ended, it is `"over"`.
        """
        return PHASES[self._public("phase")]

    @property
    def to_move(self) -> int | None:
        """The seat that decides now, or `None` when the game is over."""
        return None if self.is_over else self._public("to_move")

    @property
    def active(self) -> int:
        """The seat whose turn it is. While a rival is choosing a card to show, it is not the seat to move."""
        return self._public("active")

    @property
    def is_over(self) -> bool:
        """Whether the game has ended, in any way."""
        return OUTCOMES[self._public("outcome")] is not None

    @property
    def turn(self) -> int:
        """How many turns have been finished, by all seats together."""
        return self._public("turn")

    @property
    def roll(self) -> int | None:
        """The dice total that the active seat is about to move by, or `None`."""
        return self._public("roll") or None

    @property
    def out(self) -> list[int]:
        """The seats that have accused wrongly."""
        return members(self._public("out"))

    @property
    def hand(self) -> list[str]:
        """The cards that this seat holds."""
        return self._ids(self._own["hand"][0])

    @property
    def face_up(self) -> list[str]:
        """The cards that were left over after dealing, which everybody sees."""
        return self._ids(self._public("face_up"))

    @property
    def question(self) -> list[str]:
        """The three cards of the suggestion that is being answered, or an empty list."""
        return self._ids(self._public("question"))

    @property
    def seen(self) -> dict[str, int | str]:
        """Each card that this seat has been shown or has peeked at, with its holder: a seat or `"face_down"`."""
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
        """How many cards each seat holds."""
        return self._public("size")[: self.rules.players]

    @property
    def characters(self) -> list[str]:
        """The suspect whose pawn each seat plays. It is empty in a game without a board."""
        return characters_of(self.rules, self._table[0])

    @property
    def places(self) -> dict[str, str]:
        """Where each pawn and weapon is: a room's id, `"centre"` or `"row,column"`. It is empty without a board."""
        board = self.rules.floor_plan
        cards = self.rules.card_set
        if board is None:
            return {}
        pieces = (
            *zip(cards.suspects, self._public("pawn"), strict=False),
            *zip(cards.weapons, self._public("weapon"), strict=False),
        )
        return {piece: board.place_names[place] for piece, place in pieces}

    def steps(self, start: object, stop: object) -> int | None:
        """Measure the shortest walk between two places that crosses no room and not the centre.

        Args:
            start: A room, `"centre"`, or a corridor square as `"row,column"`.
            stop: Another place in the same form.

        Returns:
            The number of steps, or `None` if there is no such walk.
        """
        origin = place_number(self.rules, start)
        destination = place_number(self.rules, stop)
        fewest = _steps_on_foot(self.rules.floor_plan)[origin, destination]
        return int(fewest) if math.isfinite(fewest) else None

    def expected_turns(self, start: object, goal: object) -> float:
        """Return how many turns a pawn needs on average to reach a goal, using doors and passages where they help.

        Args:
            start: A room, `"centre"`, or a corridor square as `"row,column"`.
            goal: A room or `"centre"`.
        """
        origin = place_number(self.rules, start)
        destination = place_number(self.rules, goal)
        if destination > len(self.rules.card_set.rooms):
            raise CluedoError(f"expected turns are to a room or the centre, not to the square {brief(goal)}")
        return float(self.rules.compiled["turns"][0, origin, destination])

    def history(self) -> list[Event]:
        """Return an `Event` for every action so far, without the cards that this seat did not see."""
        return read_events(self.rules, self._history, {self.seat: self._own["row"][0]})

    def events(self) -> NDArray[np.int16]:
        """Return the history as integers. With the hand and the face-up cards, it is all that this seat knows.

        Returns:
            An int16 array with a row for each event and a column for each of `EVENT_FIELDS`. Seats are counted to the
            left from the observer, cards are indices into `rules.cards`, and -1 stands for none. The columns are these.

            - `kind`: an index into `EVENT_KINDS`.
            - `seat`: who acted.
            - `other`: who first answers a suggestion, is shown a card, is asked, holds a named card, or plays the pawn
              that is sent.
            - `suspect`, `weapon`, `room`: the cards named. A suggestion has all three.
            - `card`: the card shown, named or peeked at, if the observer saw it.
            - `place`: where a pawn goes or stays (the rooms, the centre, then the squares), or the position of a peek.
            - `result`: a roll's total, the bonus effect drawn, or 1 for a right accusation and 0 for a wrong one.
            - `pawn`: the suspect that the acting seat plays.
        """
        rows = np.empty((len(self._history), len(EVENT_FIELDS)), CELL)
        entries.events(self._infostate, self._history, rows)
        return rows

    def legal_actions(self) -> list[int]:
        """Return the numbers of the legal full actions in rising order. It is empty unless this seat is to move."""
        actions = np.empty(MAX_ACTIONS, np.int16)
        return actions[: entries.legal(self._infostate, actions)].tolist()

    def describe(self, action: int) -> str:
        """Return the text of an action, such as `"suggest plum rope"`.

        Args:
            action: The number of a full action.
        """
        return self.rules.action_table[action_number(self.rules, action)].text

    def action(self, text: str) -> int:
        """Return the number of a full action.

        Args:
            text: The action's text, such as `"move kitchen"`. Cards may go by any of their names.

        Raises:
            IllegalActionError: The variant has no such action.
        """
        return action_number(self.rules, text)

    def observation(self, beliefs: bool = True, events: int = 0, tallies: bool = True) -> NDArray[np.float32]:
        """Return the observation that an environment would give this seat.

        Args:
            beliefs: Whether to include the exact beliefs.
            events: How many of the latest events to append.
            tallies: Whether to include the tallies of who asked and answered what.

        Returns:
            A flat float32 array, whose sections `observation_slices` names.
        """
        encoding = Encoding(beliefs=beliefs, events=events, tallies=tallies)
        numbers = np.empty(encoding.observation_size(self.rules), np.float32)
        entries.observe(self._infostate, self._history, encoding.layout_array(self.rules), numbers)
        return numbers

    def action_mask(self, actions: str = "full", beliefs: bool = True) -> NDArray[np.bool_]:
        """Return the legal actions as flags.

        Args:
            actions: The action space: `"full"`, `"compact"` or `"compact-accuse"`.
            beliefs: Whether exact beliefs decide which accusations `"compact-accuse"` offers.

        Returns:
            A bool array with a flag for each action of the space. All are false if this seat is not to move.
        """
        encoding = Encoding(actions, beliefs)
        mask = np.zeros(len(encoding.action_table(self.rules)), bool)
        if self.to_move == self.seat:
            entries.mask(self._infostate, encoding.array, mask)
        return mask

    def expand(self, action: int, actions: str = "compact", beliefs: bool = True) -> int:
        """Translate an action of a compact space into the full action that it stands for now.

        Args:
            action: A number that `action_mask` allows in that space.
            actions: The action space.
            beliefs: Whether exact beliefs choose what to accuse.

        Returns:
            The number of the full action.

        Raises:
            IllegalActionError: The mask does not allow the action.
        """
        encoding = Encoding(actions, beliefs)
        mask = self.action_mask(actions, beliefs)
        checks.offered(action, mask)
        return int(entries.expand(self._infostate, encoding.array, int(action)))

    def compact(self, action: int | str, actions: str = "compact", beliefs: bool = True) -> int | None:
        """Translate a full action into a compact space. This is the inverse of `expand`.

        Args:
            action: The full action, by number or by text.
            actions: The action space.
            beliefs: Whether exact beliefs choose what to accuse.

        Returns:
            A legal action of that space which expands to the given one, or `None` if there is none.
        """
        choice = entries.compact(self._infostate, Encoding(actions, beliefs).array, action_number(self.rules, action))
        return None if choice < 0 else int(choice)

    @cached_property
    def _counts(self) -> tuple[float, NDArray[np.float64]]:
        """The number of deals that fit, and the numbers by holder and card."""
        total = entries.count(self._infostate)
        return total, thread_scratch()["counts"][0, :, : len(self.rules.cards)].copy()

    def deal_count(self) -> int | float:
        """Count the deals that fit what this seat knows, whatever the order of the face-down row.

        Returns:
            An exact int, or a rounded float from 2**53 on.
        """
        return exact_if_possible(self._counts[0])

    def probability(self, card: str | int, holder: int | str) -> float:
        """Return the exact probability that a card is in a given place.

        Args:
            card: The card's id, any of its names, or its index in `rules.cards`.
            holder: A seat, `"envelope"`, `"face_up"` or `"face_down"`.
        """
        number = self.rules.card_set.card_number(card)
        if isinstance(holder, Integral):
            row = checks.whole(holder, "holder", 0, self.rules.players - 1)
        else:
            pile = checks.choice(holder, "holder", ("envelope", "face_up", "face_down"))
            if pile == "face_up":
                return float((self._public("face_up") >> number) & 1)
            row = ENVELOPE if pile == "envelope" else FACE_DOWN
        total, counts = self._counts
        return float(counts[row, number] / total)

    def probabilities(self) -> dict[int | str, NDArray[np.float64]]:
        """Return the exact probability of every card in every place.

        Returns:
            A dict from each seat, `"envelope"`, `"face_down"` and `"face_up"` to an array of shape `(cards,)`.
        """
        total, counts = self._counts
        odds: dict[int | str, NDArray[np.float64]] = dict(enumerate(counts[: self.rules.players] / total))
        odds["envelope"] = counts[ENVELOPE] / total
        odds["face_down"] = counts[FACE_DOWN] / total
        odds["face_up"] = ((self._public("face_up") >> np.arange(len(self.rules.cards))) & 1).astype(float)
        return odds

    def envelopes(self) -> NDArray[np.float64]:
        """Return the exact probability of each whole envelope.

        Returns:
            An array of shape `(suspects, weapons, rooms)` that sums to 1. It is the joint distribution, which is not
            the product of the three cards' own probabilities.
        """
        total = entries.count_envelopes(self._infostate)
        shape = self.rules.card_set.shape
        counts = thread_scratch()["envelopes"][0, : np.prod(shape)].reshape(shape)
        return np.minimum(counts / total, 1.0)

    def sample_deal(self, rng: Randomness = None) -> Deal:
        """Draw a `Deal` uniformly from those that fit what this seat knows.

        Args:
            rng: A NumPy generator, a seed, or `None` for an unpredictable draw.
        """
        deals = np.zeros(1, DEAL)
        entries.draw_deal(self._infostate, _draw_key(rng), deals)
        return read_deal(self.rules, deals[0])

    def sample_world(self, rng: Randomness) -> tuple[np.ndarray, np.ndarray]:
        """Draw a game as `sample_game` does, and return the engine's state and history arrays for it.

        Args:
            rng: A NumPy generator, a seed, or `None` for an unpredictable draw.
        """
        states = np.zeros(1, STATE)
        history = np.zeros(len(self._history), STEP)
        entries.draw_game(self._infostate, self._history, _draw_key(rng), states, history)
        return states, history


def characters_of(rules: Rules, table: Any) -> list[str]:
    """List the suspect whose pawn each seat plays, given a TABLE record."""
    return [rules.cards[pawn] for pawn in table["character"][: rules.players]] if rules.floor_plan else []


def _draw_key(rng: Randomness) -> int:
    return int(np.random.default_rng(rng).integers(1 << 62))
