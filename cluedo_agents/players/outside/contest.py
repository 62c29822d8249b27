"""`contest:`, the protocol of the Speed Clue contest of 2014: short texts over TCP, with no framing.

The contest numbers the players from the one who begins, tells of a suggestion only once it is answered, shows a
player's only matching card for it, and takes an accusation as one reply where our game has two actions.
"""

import re
import socket
from contextlib import ExitStack, suppress
from typing import Any

from cluedo_agents.players.outside.program import Program, ProgramAgent, ProgramError
from cluedo_env import CluedoError, Rules, View
from cluedo_env.errors import brief
from cluedo_env.render.story import happenings

_KINDS = (
    {"Gr": "green", "Mu": "mustard", "Pe": "peacock", "Pl": "plum", "Sc": "scarlet", "Wh": "white"},
    {"Ca": "candlestick", "Kn": "dagger", "Pi": "lead_pipe", "Re": "pistol", "Ro": "rope", "Wr": "wrench"},
    {"Ba": "ballroom", "Bi": "billiard_room", "Co": "conservatory", "Di": "dining_room", "Ha": "hall"}
    | {"Ki": "kitchen", "Li": "library", "Lo": "lounge", "St": "study"},
)
_CODES = {card: code for kind in _KINDS for code, card in kind.items()}
_CARDS = {code: card for card, code in _CODES.items()}
_TRIPLE = " ".join(f"({'|'.join(kind)})" for kind in _KINDS)
_IDENTIFIER = re.compile(r"(?<![\w$])\{([\w.+-]+)\}", re.ASCII)
_PORT = "%%"
_LONGEST_MESSAGE = 512
_CONNECT_SECONDS = 10


class ContestAgent(ProgramAgent):
    name = "contest"

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        names = _IDENTIFIER.findall(" ".join(self.command))
        if not any(_PORT in word for word in self.command):
            self.command += [_PORT] if names else ["entry", _PORT]
        self._identifier = names[-1] if names else None
        self.command = [word.replace(f"{{{self._identifier}}}", str(self._identifier)) for word in self.command]
        self._accusation = ""

    def check_rules(self, rules: Rules) -> None:
        needs = {
            "--board speed-clue": rules.boardless == "speed-clue",
            "the cards of --edition classic-1949": list(map(set, rules.card_set.kinds))
            == [set(kind.values()) for kind in _KINDS],
            "3 to 6 players": rules.players >= 3,
            "--leftovers dealt": rules.leftovers == "dealt" or rules.players not in (4, 5),
            "--answers first": rules.answers == "first",
        }
        if lacking := [need for need, is_met in needs.items() if not is_met]:
            raise CluedoError(
                f"the contest's protocol cannot express this game, since it needs {' and '.join(lacking)}; "
                "play --preset speed-clue"
            )

    def _launch(self) -> Program:
        with ExitStack() as stack:
            doors = [stack.enter_context(socket.create_server(("127.0.0.1", 0)))]
            port = doors[0].getsockname()[1]
            with suppress(OSError):  # some languages take `localhost` for this address alone
                doors.append(stack.enter_context(socket.create_server(("::1", port), family=socket.AF_INET6)))
            command = [word.replace(_PORT, str(port)) for word in self.command]
            program = self._program = Program(command, self._folder, piped=False)
            program.start_clock(max(self.timeout, _CONNECT_SECONDS), "connect and say that it is alive")
            program.input = program.output = program.files.enter_context(program.wait_for(*doors).accept()[0])
        name = re.escape(self._identifier) if self._identifier else r"\S+"
        _reply(program, f"{name} alive", f"'{self._identifier or 'NAME'} alive'")
        return program

    def _ask(self, program: Program, message: str, pattern: str = "ok", form: str = "ok") -> list[str]:
        """The cards that the reply names."""
        program.start_clock(self.timeout, f"reply to {message!r}")
        program.send(message.encode())
        return _reply(program, pattern, f"{form!r} in reply to {message!r}")

    def _begin(self, program: Program, view: View, seed: int) -> None:
        self.check_rules(view.rules)
        self._accusation = ""
        self._ask(program, f"reset {view.rules.players} {_index(view, view.seat)} {_codes(view.hand)}")

    def _decide(self, program: Program, view: View) -> int:
        self._report(program, view)
        legal = view.legal_actions()
        if view.phase == "show":
            if len(legal) == 1:
                return legal[0]
            message = f"disprove {_index(view, view.active)} {_codes(view.question)}"
            held = "|".join(_CODES[card] for card in view.question if card in view.hand)
            return view.action(f"show {self._ask(program, message, f'show ({held})', f'show {held}')[0]}")
        if view.phase == "start":
            return view.action(
                f"suggest {' '.join(self._ask(program, 'suggest', f'suggest {_TRIPLE}', 'suggest S W R'))}"
            )
        if view.phase == "end" or not self._accusation:
            declines = "-|" if view.phase == "end" else ""
            self._accusation = " ".join(self._ask(program, "accuse", f"{declines}accuse {_TRIPLE}", "accuse S W R"))
        if view.phase == "end":
            return view.action("accuse" if self._accusation else "pass")
        return view.action(f"accuse {self._accusation}")

    def _report(self, program: Program, view: View) -> None:
        events = happenings(view)
        known = len(events) - (view.phase == "show")  # a suggestion waits for its answer
        for number in range(self._told, known):
            event = events[number]
            said = f"{_index(view, event.seat)} {_codes([view.rules.cards[card] for card in event.cards])}"
            if event.kind == "accuse":
                self._ask(program, f"accusation {said} {'+' if event.result else '-'}")
            elif event.kind == "suggest" and event.other is None:
                self._ask(program, f"suggestion {said} -")
            elif event.kind == "suggest":
                shown = [_CODES[view.rules.cards[card]] for card in events[number + 1].cards]
                self._ask(program, " ".join([f"suggestion {said} {_index(view, event.other or 0)}", *shown]))
        self._told = known

    def _finish(self, program: Program, view: View) -> None:
        self._report(program, view)

    def _dismiss(self, program: Program) -> None:
        program.send(b"done")
        _reply(program, "dead", "'dead'")


def _index(view: View, seat: int) -> int:
    return (seat - view.first) % view.rules.players


def _codes(cards: list[str]) -> str:
    return " ".join(_CODES[card] for card in cards)


def _reply(program: Program, pattern: str, expected: str) -> list[str]:
    """As the contest's referee reads it: one read, in any case, with trailing NULs but no newline."""
    text = program.receive(_LONGEST_MESSAGE).decode("latin-1").rstrip("\0")
    if not (found := re.fullmatch(pattern, text, re.IGNORECASE | re.ASCII)):
        raise ProgramError(f"the program sent {brief(text)}, where the contest's protocol wants {expected}")
    return [_CARDS[code.title()] for code in found.groups() if code]
