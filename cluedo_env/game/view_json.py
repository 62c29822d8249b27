"""A seat's view as JSON, for programs in other languages and for storing a position without its secrets.

Reading one replays its history on the engine. The deal is not known, so before each action the rivals are given
whatever cards lead to the stated result. None of those reach the seat's own records, which are all that a view keeps.
"""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice, takewhile
from typing import Any

import numpy as np

from cluedo_env import checks
from cluedo_env.beliefs.counting import CountingLimitError
from cluedo_env.compiler import Record
from cluedo_env.errors import CluedoError, brief
from cluedo_env.files import blaming, parse_json
from cluedo_env.game import entries
from cluedo_env.game.knowledge import Knowledge
from cluedo_env.game.record import MAX_BYTES, stored_rules
from cluedo_env.rules.deal import Deal, build_script
from cluedo_env.rules.history import MAX_STEPS, STEP, Event
from cluedo_env.rules.state import STATE
from cluedo_env.rules.step import BY_CHANCE
from cluedo_env.variant.actions import MAX_ACTIONS
from cluedo_env.variant.cards import ENVELOPE, KINDS
from cluedo_env.variant.deck import EFFECTS
from cluedo_env.variant.notation import action_number
from cluedo_env.variant.rules import Rules
from cluedo_env.variant.walks import MAX_ROLL, MIN_ROLL

FORMAT = 1
_PLAIN = ("seat", "first", "characters", "hand", "face_up", "phase", "to_move")  # a view's attributes, as they are


def write(view: Knowledge) -> str:
    """Write a view as one line of JSON."""
    history = [{"seat": seat, "action": text, "result": result} for seat, _, text, result in view.history()]
    plain = {key: getattr(view, key) for key in _PLAIN}
    return json.dumps({"format": FORMAT, "rules": view.rules.to_json(), **plain, "history": history})


def read(text: object) -> tuple[Rules, np.ndarray, np.ndarray, int]:
    """Check and replay a view's JSON, and return the arguments that make a `View` of it."""
    if not isinstance(text, str) or len(text) > MAX_BYTES:
        raise CluedoError(f"a view is JSON text of at most {MAX_BYTES:,} characters, not {brief(text)}")
    content = parse_json(text, "the view")
    checks.version(content, "the view", FORMAT)
    found = checks.fields(content, "the view", ["format", "rules", *_PLAIN, "history"])
    rules = stored_rules(found["rules"], "a view")
    seat = checks.whole(found["seat"], "seat", 0, rules.players - 1)
    first = checks.whole(found["first"], "first", 0, rules.players - 1)
    events = []
    for number, event in enumerate(checks.items(found["history"], "the view's history", 0, MAX_STEPS), 1):
        with blaming(f"event {number} of the view"):
            events.append(_read_event(rules, event))
    states = np.zeros(1, STATE)
    states["table"]["players"] = rules.players
    characters = checks.items(found["characters"], "characters", 0, rules.players)
    deal = _any_deal(rules, seat, first, found)
    entries.begin(rules.compiled, states, build_script(rules, deal, first, characters))
    showing = [found["to_move"]] if found["phase"] == "show" else []
    history = _replay(rules, states, seat, events, showing)
    _check(Knowledge(rules, states, history, seat), events, found)
    return rules, states, history, seat


def _read_event(rules: Rules, content: object) -> Event:
    event = checks.fields(content, "it", ["seat", "action", "result"])
    seat = checks.whole(event["seat"], "its seat", 0, rules.players - 1)
    if event["action"] == "show":
        return Event(seat, None, "show", event["result"])
    number = action_number(rules, event["action"])
    return Event(seat, number, rules.action_table[number].text, event["result"])


def _any_deal(rules: Rules, seat: int, first: int, found: Mapping[str, Any]) -> Deal:
    """Make up a deal that has the seat's hand and the face-up cards."""

    def ids(key: str, size: int) -> list[str]:
        return [rules.cards[rules.card_set.card_number(name)] for name in checks.items(found[key], key, size, size)]

    sizes = rules.hand_sizes(first)
    hand = ids("hand", sizes[seat])
    face_up = ids("face_up", len(rules.cards) - KINDS - rules.row_length - sum(sizes))
    unseen = [[card for card in kind if card not in hand + face_up] for kind in rules.card_set.kinds]
    if not all(unseen):
        raise CluedoError("the view's hand and face-up cards leave the envelope no card of some kind; mend them")
    pack = (card for kind in unseen for card in kind[1:])
    hands = [hand if each == seat else list(islice(pack, size)) for each, size in enumerate(sizes)]
    return Deal([kind[0] for kind in unseen], hands, face_up, list(islice(pack, rules.row_length)))


def _replay(rules: Rules, states: np.ndarray, seat: int, events: Sequence[Event], showing: list[Any]) -> np.ndarray:
    """Play the events on `states`, and return the history.

    `showing` has the seat that is about to show a card when the events end, if there is one.
    """
    state = states[0]
    history = np.zeros(len(events), STEP)
    spare = np.empty(MAX_ACTIONS, np.int16)
    rivals = [each for each in range(rules.players) if each != seat]
    any_card = (1 << len(rules.cards)) - 1
    state["own"]["hand"][rivals] = any_card
    for index, event in enumerate(events):
        with blaming(f"event {index + 1} of the view"):
            kind = "show" if event.action is None else rules.action_table[event.action].kind
            if kind in ("suggest", "name"):
                later = (events[each] for each in range(index + 1, len(events)))
                shown = [each.seat for each in takewhile(lambda each: each.text.startswith("show"), later)]
                holders = [event.result, *shown]
                if index + 1 + len(shown) == len(events):
                    holders += showing
                state["deal"]["cards"][rivals] = [any_card if each in holders else 0 for each in rivals]
            action, chance = _arrange(rules, state, seat, event)
            if not entries.try_action(rules.compiled, states, history, spare, action, chance):
                raise CluedoError(f"{event.text!r} is not legal there; mend the history")
    return history


def _arrange(rules: Rules, state: Record, seat: int, event: Event) -> tuple[int, int]:
    """Lay the envelope and the row so that the event has its result. Returns the action and its dice or draw."""
    if event.action is None:  # any of the cards asked for will do
        card = max(int(state["table"]["question"]).bit_length() - 1, 0)
        return int(rules.compiled["first_action"]["show"][0]) + card, BY_CHANCE
    action = rules.action_table[event.action]
    chance = BY_CHANCE
    if action.kind == "roll":
        chance = checks.whole(event.result, "a roll", MIN_ROLL, MAX_ROLL)
    elif action.kind == "move" and event.result is not None:
        chance = EFFECTS.index(checks.choice(event.result, "effect", EFFECTS))
        if not state["table"]["deck"][chance]:
            raise CluedoError(f"the deck has no {EFFECTS[chance]} card left to draw; mend the history")
    elif action.kind == "accuse":
        state["deal"]["cards"][ENVELOPE] = sum(1 << card for card in action.cards) if event.result else 0
    elif action.kind == "peek" and event.seat == seat:
        card = rules.card_set.card_number(event.result)
        if card in state["own"]["row"][seat]:
            raise CluedoError(f"{rules.cards[card]} lies at two places in the row; mend the history")
        state["deal"]["row"][action.place] = card
    return event.action, chance


def _check(view: Knowledge, events: Sequence[Event], found: Mapping[str, Any]) -> None:
    """Refuse the JSON unless the replayed view agrees with it, and some deal fits."""
    for number, (given, played) in enumerate(zip(events, view.history(), strict=True), 1):
        if given != played:
            raise CluedoError(
                f"event {number} of the view cannot be so: seat {view.seat} would see {played.text!r} by seat "
                f"{played.seat}, with the result {played.result!r}; mend the history"
            )
    for key in ("phase", "to_move"):
        if found[key] != getattr(view, key):
            raise CluedoError(f"the view's history leaves {key} at {getattr(view, key)!r}, not {brief(found[key])}")
    with suppress(CountingLimitError):  # real play can lead past that limit too
        if not view.deal_count():
            raise CluedoError("no deal fits the view's hand and history; mend them")
