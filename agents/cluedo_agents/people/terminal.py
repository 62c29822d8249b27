"""A person at the terminal, as an agent. Like any other, they get their own view and nothing else."""

import numpy as np

from cluedo_env import Agent, CluedoError, IllegalActionError, View
from cluedo_env.render.story import listed
from cluedo_env.render.text import board_as_text, seats_as_text, sheet_as_text, story
from cluedo_env.variant.names import display_name

_HELP = """Type an action, or its number in the list. The verb may be left out: `kitchen` is `move kitchen`.
Also: board, sheet, story, hint, help, quit."""
_VERBS = {
    "start": "move",
    "go_anywhere": "move",
    "reveal": "show",
    "ask_opponent": "ask",
    "name_card": "name",
    "send_pawn": "send",
}
_FORMS = {
    "move": "go ROOM to head for a room, or ROW,COLUMN for a square",
    "suggest": "suggest SUSPECT WEAPON",
    "accuse": "accuse SUSPECT WEAPON ROOM",
    "name_card": "name CARD",
    "send_pawn": "send SUSPECT ROOM",
}


class Quit(Exception):
    """The person has left the table."""


class Person:
    def __init__(self, adviser: Agent, language: str) -> None:
        self._adviser = adviser
        self._language = language
        self._told = 0
        self._seated = False

    def reset(self, seat: int, rng: np.random.Generator) -> None:
        if hasattr(self._adviser, "reset"):
            self._adviser.reset(seat, rng)

    def _name(self, card: str) -> str:
        return display_name(card, self._language)

    def _in_words(self, view: View, action: int) -> str:
        verb, *objects = view.describe(action).split()
        return f"{verb} {', '.join(map(self._name, objects))}".strip()

    def _catch_up(self, view: View) -> None:
        lines = story(view, self._language)
        for line in lines[self._told :]:
            print(f"  {line}")
        self._told = len(lines)

    def tell_ending(self, view: View, envelope: list[str]) -> None:
        self._catch_up(view)
        print(f"The game is over. The envelope held {listed([self._name(card) for card in envelope])}.")

    def _show(self, view: View, what: str) -> None:
        if what == "board":
            print(f"\n{board_as_text(view, self._language)}\n\n{seats_as_text(view, self._language)}\n")
        elif what == "sheet":
            print(f"\n{sheet_as_text(view, self._language)}\n")
        elif what == "story":
            print("\n".join(story(view, self._language)))
        elif what == "hint":
            print(f"Hint: {self._in_words(view, self._adviser.act(view))}")
        else:
            print(_HELP)

    def act(self, view: View) -> int:
        legal = view.legal_actions()
        if not self._seated:
            print(f"{_HELP}\n\n{seats_as_text(view, self._language)}\n")
            self._seated = True
        if len(legal) == 1:
            return legal[0]
        if view.phase in ("start", "move", "suggest", "accuse"):
            self._show(view, "board" if view.phase in ("start", "move") else "sheet")
        self._catch_up(view)
        menu = [action for action in legal if "," not in view.describe(action)]
        menu = menu if len(menu) <= 12 else []
        offers = [f"{number}) {self._in_words(view, action)}" for number, action in enumerate(menu, 1)]
        while True:
            print("  ".join([*offers, *([_FORMS[view.phase]] if view.phase in _FORMS else [])]))
            try:
                text = input("> ").strip().casefold()[:200]
            except (EOFError, UnicodeDecodeError):
                raise Quit from None
            if text in ("quit", "q", "exit", "save"):
                raise Quit
            try:
                if text in ("board", "sheet", "story", "hint", "help", "?", ""):
                    self._show(view, text)
                elif text.isdecimal() and 1 <= int(text) <= len(menu):
                    return menu[int(text) - 1]
                else:
                    return self._understand(view, text, legal)
            except CluedoError as error:
                print(f"{error}. Try again, or type help.")

    def _understand(self, view: View, text: str, legal: list[int]) -> int:
        verb, _, rest = text.partition(" ")
        if verb == "go" and view.phase == "move":
            goal = view.describe(view.action(f"move {rest}")).split()[1]
            goals = view.rules.floor_plan.place_names[:10]
            if goal in goals and view.action_mask("compact")[goals.index(goal)]:
                return view.expand(goals.index(goal))
        if verb not in ("go", "roll", "stay", "pass", *(view.describe(action).split()[0] for action in legal)):
            rest = text
        if verb == "go" or rest == text:
            verb = _VERBS.get(view.phase, view.phase.replace("end", "accuse"))
        if verb == "suggest":
            room = view.places[view.characters[view.seat]]
            rest = " ".join(
                name for card in view.rules.card_set.cards_in(rest) if (name := view.rules.cards[card]) != room
            )
        if (action := view.action(f"{verb} {rest}")) not in legal:
            squares = [text.split()[1] for each in legal if "," in (text := view.describe(each))]
            raise IllegalActionError(
                f"You cannot {self._in_words(view, action)} now"
                + (f". Squares in reach: {' '.join(squares)}" if squares else "")
            )
        return action
