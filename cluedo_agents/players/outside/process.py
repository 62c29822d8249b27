"""`process:`, our own protocol: each message is a line of JSON on stdin, and gets one line of JSON on stdout."""

import json
from contextlib import suppress
from typing import Any

from cluedo_agents.players.outside.program import Program, ProgramAgent, ProgramError
from cluedo_env import CluedoError, View
from cluedo_env.encodings.encoding import Encoding
from cluedo_env.errors import brief
from cluedo_env.render.story import Happening, happenings
from cluedo_env.variant.deck import EFFECTS

PROTOCOL = 1
"""Keys may be added to a message. Any other change needs a new number."""
MAX_REPLY = 1 << 16
_START_SECONDS = 10  # at least, so that a tight clock leaves an interpreter time to load


class ProcessAgent(ProgramAgent):
    name = "process"

    def _launch(self) -> Program:
        return Program(self.command, self._folder, piped=True)

    def _begin(self, program: Program, view: View, seed: int) -> None:
        cards = dict(zip(("suspects", "weapons", "rooms"), view.rules.card_set.kinds, strict=True))
        deal = {key: getattr(view, key) for key in ("seat", "hand", "hand_sizes", "face_up", "characters", "first")}
        message = {"type": "start", "protocol": PROTOCOL, "seed": seed, "cards": cards, **deal}
        reply = _ask(program, message, max(self.timeout, _START_SECONDS))
        if reply.get("protocol", PROTOCOL) != PROTOCOL:
            raise ProgramError(f"the program speaks protocol {brief(reply['protocol'])}, and this is {PROTOCOL}")

    def _decide(self, program: Program, view: View) -> int:
        legal = view.legal_actions()
        choices = {"phase": view.phase, "legal": list(map(view.describe, legal)), "toward": _ways(view)}
        reply = _ask(program, {"type": "act", **choices, **self._news(view)}, self.timeout)
        if not isinstance(text := reply.get("action"), str):
            raise ProgramError(f'the program replied {brief(reply)}, which has no text under "action"')
        with suppress(CluedoError):
            if (action := view.action(text)) in legal:
                return action
        raise ProgramError(f'the program played {brief(text)}, which is not among the "legal" actions')

    def _finish(self, program: Program, view: View) -> None:
        _ask(program, {"type": "end", "winner": _winner(view), **self._news(view)}, self.timeout)

    def _dismiss(self, program: Program) -> None:
        program.input.close()

    def _news(self, view: View) -> dict[str, Any]:
        events = happenings(view)
        news = events[self._told :]
        self._told = len(events)
        return {"events": [_event(view, each) for each in news], "view": json.loads(view.to_json())}


def _ask(program: Program, message: dict[str, Any], seconds: float) -> dict[str, Any]:
    program.start_clock(seconds, f'reply to "{message["type"]}" with a whole, flushed line')
    program.send(json.dumps(message).encode() + b"\n")
    line = b""
    while not (line.strip() and line.endswith(b"\n")):
        line += program.receive(MAX_REPLY)
        if len(line) > MAX_REPLY:
            raise ProgramError(f"the program's reply is longer than the limit of {MAX_REPLY:,} bytes")
    with suppress(ValueError, RecursionError):
        if isinstance(reply := json.loads(line), dict):
            return reply
    said = brief(line.decode(errors="replace").strip())
    raise ProgramError(f"the program wrote {said}, which is not one JSON object; print anything else to stderr")


def _event(view: View, event: Happening) -> dict[str, Any]:
    board = view.rules.floor_plan
    cards = [view.rules.cards[card] for card in event.cards]
    place: object = event.place
    result: object = event.result
    if board and event.place is not None and event.kind != "peek":
        place = board.place_names[event.place]
        cards = cards[:1] if event.kind == "send" else []
    if event.result is not None and event.kind in ("move", "accuse"):
        result = EFFECTS[event.result] if event.kind == "move" else bool(event.result)
    named = {"kind": event.kind, "seat": event.seat, "other": event.other, "cards": cards}
    return named | {"passed": event.passed_next, "place": place, "result": result}


def _ways(view: View) -> dict[str, str]:
    """After a roll, the move that heads for each goal, so that no bot needs to find its way on the grid."""
    if view.phase != "move":
        return {}
    goals = Encoding("compact").action_table(view.rules)
    offered = view.action_mask("compact", beliefs=False).nonzero()[0].tolist()
    return {goals[each].text.removeprefix("go "): view.describe(view.expand(each, beliefs=False)) for each in offered}


def _winner(view: View) -> int | None:
    events = view.history()
    still_in = set(range(view.rules.players)) - set(view.out)
    if events and events[-1].result is True:
        return events[-1].seat
    return still_in.pop() if view.rules.last_player_wins and len(still_in) == 1 else None
