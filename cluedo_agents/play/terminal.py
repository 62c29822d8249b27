"""A person's game in the terminal. They are told their own view and nothing else until it is over."""

import time

from cluedo_agents.play.choices import action_in_words, is_walk, ways_towards
from cluedo_agents.play.odds import reading_of, risk_in_words
from cluedo_agents.play.scene import ending_of, seat_in_full
from cluedo_agents.play.sheets import exact_sheet, holders
from cluedo_agents.play.table import Table
from cluedo_agents.play.words import Teller
from cluedo_env import CluedoError, IllegalActionError, View, checks
from cluedo_env.render.story import happenings
from cluedo_env.render.text import board_as_text
from cluedo_env.variant.actions import DECLARE, Action

_LONGEST_MENU = 12


class Quit(Exception):
    """The person has left the table."""


def _verb(action: Action) -> str:
    return "accuse" if action.kind == "declare" else action.kind


class Terminal:
    def __init__(self, table: Table, language: str) -> None:
        self._table, self._teller = table, Teller(table.view, language, table.seat)
        self._told = 0

    def play(self) -> None:
        """Play until the game is over, or raise `Quit`."""
        table, teller = self._table, self._teller
        print(f"{teller.say('typing_help')}\n\n{self._seats(table.view)}\n")
        while table.view.to_move is not None:
            if table.view.to_move != table.seat:
                table.play(table.rival_action())
            elif len(legal := table.view.legal_actions()) == 1:
                table.play(legal[0])
            else:
                asked = time.monotonic()
                for action in self._decide(table.view):
                    table.play(action, round(time.monotonic() - asked, 3))
                    asked = time.monotonic()
        self._catch_up(table.view)
        envelope = [teller.card(teller.rules.cards.index(card)) for card in table.saved.game.deal.envelope]
        print(teller.say("game_over", ending=ending_of(table.saved, teller), cards=teller.listed(envelope)))
        for remark in table.remarks():
            print(remark)

    def _as_typed(self, number: int) -> str:
        teller, action = self._teller, self._teller.rules.action_table[number]
        if action.place is None:
            return f"{_verb(action)} {', '.join(teller.cards[card] for card in action.cards)}".strip()
        return f"peek {action.place + 1}" if action.kind == "peek" else f"move {teller.place(action.place)}"

    def _catch_up(self, view: View) -> None:
        story = self._story(view)
        for sentence in story[self._told :]:
            print(f"  {sentence}")
        self._told = len(story)

    def _story(self, view: View) -> list[str]:
        return [line["text"] for line in self._teller.story(happenings(view), self._table.saved.stood_in_at)]

    def _seats(self, view: View) -> str:
        """A number in brackets is the seat's pawn on the board."""
        teller, lines = self._teller, []
        for seat, size in enumerate(view.hand_sizes):
            name = f"[{seat}] " * bool(view.characters) + seat_in_full(self._table.saved, seat, teller)
            out = f", {teller.say('badge_out')}" * (seat in view.out)
            lines.append(f"{name}, {teller.say('cards_held').lower()}: {size}{out}")
        for title, cards in ("your_hand", view.hand), ("face_up", view.face_up):
            names = [teller.cards[view.rules.cards.index(card)] for card in cards]
            lines += [f"{teller.say(title)}: {teller.listed(names)}"] * bool(names)
        return "\n".join(lines)

    def _sheet(self, view: View) -> str:
        teller, cells = self._teller, exact_sheet(view)
        if cells is None:
            return teller.say("uncountable")
        heads = [teller.seats[each] if isinstance(each, int) else teller.say(each) for each in holders(view)]
        rows = [heads, *([{0: "-", 100: teller.say("yes")}.get(each, f"{each}%") for each in row] for row in cells)]  # type: ignore[arg-type]
        first, width = max(map(len, teller.cards)), max(map(len, heads)) + 2
        lines = zip(["", *teller.cards], rows, strict=True)
        return "\n".join(name.ljust(first) + "".join(each.rjust(width) for each in row) for name, row in lines)

    def _hint(self, view: View) -> None:
        teller = self._teller
        hint = self._table.hint(self._table.saved.game)
        self._table.note_hint(self._table.step)
        print(f"{teller.say('hint')}: {self._as_typed(hint.action)}")
        if hint.accusation is not None:
            if hint.accusation != hint.action:
                print(f"{action_in_words(teller, hint.accusation)}.")
            print(*filter(None, risk_in_words(teller, hint.belief, hint.accusation).values()))
        reading = reading_of(teller, hint.belief)
        if reading and reading["reasons"]:
            print(f"{teller.say('read')}.", *reading["reasons"], sep="\n  ")

    def _show(self, view: View, what: str) -> None:
        if what == "board":
            print("", *filter(None, [board_as_text(view, self._teller.language), self._seats(view)]), "", sep="\n")
        elif what == "sheet":
            print(f"\n{self._sheet(view)}\n")
        elif what == "story":
            print("\n".join(self._story(view)))
        elif what == "hint":
            self._hint(view)
        else:
            print(self._teller.say("typing_help"))

    def _decide(self, view: View) -> list[int]:
        """The person's action, or two if they declare and accuse in one line."""
        legal = {number: view.rules.action_table[number] for number in view.legal_actions()}
        kinds = {action.kind for action in legal.values()}
        if kinds & {"suggest", "accuse"}:
            self._show(view, "sheet")
        elif view.phase in ("start", "move"):
            self._show(view, "board")
        self._catch_up(view)
        menu = [number for number in legal if not is_walk(view.rules, number)]
        if len(menu) > _LONGEST_MENU:
            menu = [number for number in menu if not legal[number].cards]
        offers = [f"{index}) {self._as_typed(number)}" for index, number in enumerate(menu, 1)]
        forms = [
            self._teller.say(f"typing_{kind}" + "_here" * (kind == "suggest" and bool(view.rules.floor_plan)))
            for kind in sorted(kinds & {"move", "suggest", "accuse", "name", "send"})
            if kind != "move" or view.phase == "move"
        ]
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
                print(f"{error}. {self._teller.say('typing_again')}")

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
        if verb == "peek":  # people count the row from 1, and the engine from 0
            row = view.rules.row_length
            rest = str(checks.whole(int(rest) if rest.isdecimal() else rest, "a face-down card's number", 1, row) - 1)
        number = view.action(f"{verb} {rest}")
        if said_verb and rules.action_table[number].kind == "accuse" and DECLARE in legal:
            return [DECLARE, number]
        if number not in legal:
            squares = " ".join(self._as_typed(each).split()[1] for each in legal if is_walk(rules, each))
            reach = [self._teller.say("typing_squares", squares=squares)] * bool(squares)
            raise IllegalActionError(
                ". ".join([self._teller.say("typing_illegal", action=self._as_typed(number)), *reach])
            )
        return [number]
