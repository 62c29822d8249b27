"""A person's game in the terminal. They are told their own view and nothing else until it is over."""

from cluedo_agents.play.offers import is_walk, objects_of, ways_towards
from cluedo_agents.play.table import Table
from cluedo_env import CluedoError, IllegalActionError, View
from cluedo_env.render.story import listed, story
from cluedo_env.render.text import board_as_text, seats_as_text, sheet_as_text
from cluedo_env.variant.actions import DECLARE, Action
from cluedo_env.variant.names import display_name

_HELP = """Type an action, or its number in the list. The verb may be left out: `kitchen` is `move kitchen`.
Also: board, sheet, story, hint, help, quit."""
_FORMS = {
    "move": "go ROOM to head for a room, or ROW,COLUMN for a square",
    "suggest": "suggest SUSPECT WEAPON",
    "accuse": "accuse SUSPECT WEAPON ROOM",
    "name": "name CARD",
    "send": "send SUSPECT ROOM",
}
_LONGEST_MENU = 12


class Quit(Exception):
    """The person has left the table."""


def _verb(action: Action) -> str:
    return "accuse" if action.kind == "declare" else action.kind


class Terminal:
    def __init__(self, table: Table, language: str) -> None:
        self._table = table
        self._language = language
        self._told = 0

    def play(self) -> None:
        """Play until the game is over, or raise `Quit`."""
        table = self._table
        print(f"{_HELP}\n\n{seats_as_text(table.view, self._language)}\n")
        while table.view.to_move is not None:
            for action in self._decide(table.view) if table.view.to_move == table.seat else [table.rival_action()]:
                table.play(action)
        self._catch_up(table.view)
        envelope = [display_name(card, self._language) for card in table.saved.game.deal.envelope]
        print(f"The game is over. The envelope held {listed(envelope)}.", *table.remarks(), sep="\n")

    def _in_words(self, view: View, number: int) -> str:
        action = view.rules.action_table[number]
        return f"{_verb(action)} {objects_of(view.rules, action, self._language)}".strip()

    def _catch_up(self, view: View) -> None:
        lines = story(view, self._language)
        for line in lines[self._told :]:
            print(f"  {line}")
        self._told = len(lines)

    def _show(self, view: View, what: str) -> None:
        if what == "board":
            parts = board_as_text(view, self._language), seats_as_text(view, self._language)
            print("\n" + "\n\n".join(filter(None, parts)) + "\n")
        elif what == "sheet":
            try:
                print(f"\n{sheet_as_text(view, self._language)}\n")
            except CluedoError as error:
                print(f"There is no sheet: {error}.")
        elif what == "story":
            print("\n".join(story(view, self._language)))
        elif what == "hint":
            print(f"Hint: {self._in_words(view, self._table.hint(view))}")
            self._table.note_hint(self._table.step)
        else:
            print(_HELP)

    def _decide(self, view: View) -> list[int]:
        """The person's action, or two if they declare and accuse in one line."""
        legal = {number: view.rules.action_table[number] for number in view.legal_actions()}
        if len(legal) == 1:
            return list(legal)
        kinds = {action.kind for action in legal.values()}
        if kinds & {"suggest", "accuse"}:
            self._show(view, "sheet")
        elif view.phase in ("start", "move"):
            self._show(view, "board")
        self._catch_up(view)
        menu = [number for number, action in legal.items() if not is_walk(view.rules, action)]
        if len(menu) > _LONGEST_MENU:
            menu = [number for number in menu if not legal[number].cards]
        offers = [f"{index}) {self._in_words(view, number)}" for index, number in enumerate(menu, 1)]
        forms = [_FORMS[kind] for kind in kinds & _FORMS.keys() if kind != "move" or view.phase == "move"]
        forms = [form + " ROOM" * ("suggest" in kinds and not view.rules.floor_plan) for form in forms]
        while True:
            print("  ".join([*offers, *forms]))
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
                    return [menu[int(text) - 1]]
                else:
                    return self._understand(view, text, legal)
            except CluedoError as error:
                print(f"{error}. Try again, or type help.")

    def _understand(self, view: View, text: str, legal: dict[int, Action]) -> list[int]:
        rules, (verb, _, rest) = view.rules, text.partition(" ")
        if verb == "go" and (ways := ways_towards(view)):
            goal = rules.action_table[view.action(f"move {rest}")].place
            if goal in ways:
                return [ways[goal]]
        said_verb = verb in ("go", "roll", "stay", "pass", *map(_verb, legal.values()))
        if verb == "go" or not said_verb:
            # The last legal action is of the kind that names something, if any does.
            verb = "move" if rules.floor_plan and view.phase == "start" else _verb(legal[max(legal)])
            rest = rest if said_verb else text
        if verb == "suggest" and rules.floor_plan:
            named = [rules.cards[card] for card in rules.card_set.cards_in(rest)]
            rest = " ".join(card for card in named if card != view.places[view.characters[view.seat]])
        number = view.action(f"{verb} {rest}")
        if said_verb and rules.action_table[number].kind == "accuse" and DECLARE in legal:
            return [DECLARE, number]
        if number not in legal:
            squares = [objects_of(rules, action, "en") for action in legal.values() if is_walk(rules, action)]
            raise IllegalActionError(
                f"You cannot {self._in_words(view, number)} now"
                + (f". Squares in reach: {' '.join(squares)}" if squares else "")
            )
        return [number]
