"""A game in a person's words, in each language. The sentences are in words.toml."""

import copy
import tomllib
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from cluedo_env import Rules, View
from cluedo_env.render.story import Happening, listed, short_name
from cluedo_env.variant.deck import EFFECTS
from cluedo_env.variant.names import LANGUAGES, display_name


@cache
def words_in(language: str) -> dict[str, str]:
    table = tomllib.loads(files("cluedo_agents.play").joinpath("words.toml").read_text("utf-8"))
    return {key: forms[LANGUAGES.index(language)] for key, forms in table.items()}


def variant_in_words(rules: Rules, language: str) -> str:
    words, board = words_in(language), rules.floor_plan
    parts = [
        words["players_count"].format(count=rules.players),
        words.get(f"board_{board.name}", board.name) if board else words["no_board"],
        words["cards_count"].format(count=len(rules.cards)),
        words["with_bonus"] * rules.bonus_cards,
        words["all_answer"] * (rules.answers == "all"),
        words["no_summons"] * bool(board and not rules.summon),
    ]
    return ", ".join(filter(None, parts))


def agent_in_words(name: str, language: str) -> str:
    """A built-in agent's name is a word, which is translated. Its version or settings stay as they are."""
    word = name.partition(":")[0].partition("-v")[0]
    return words_in(language).get(f"agent_{word}", word) + name[len(word) :]


def in_percent(chance: float) -> str:
    """Rounding never makes a doubt look like a certainty."""
    return "<1%" if 0 < chance < 0.01 else ">99%" if 0.99 < chance < 1 else f"{chance:.0%}"


class Teller:
    """Tells one game. The seat `you` is spoken to, and all others are spoken of."""

    def __init__(self, view: View, language: str, you: int | None = None) -> None:
        self.view, self.rules, self.you = view, view.rules, you
        self.language, self.words = language, words_in(language)
        self.cards = [short_name(card, language) for card in view.rules.cards]
        self.seats = [short_name(pawn, language) for pawn in view.characters] or [
            self.words["player"].format(number=seat + 1) for seat in range(view.rules.players)
        ]

    def say(self, key: str, seat: int | None = None, **blanks: Any) -> str:
        """A sentence, whose {who} is `seat`. If that is you, its form that ends in `_you` is used."""
        sentence = self.words[key] if seat is None or seat != self.you else self.words[f"{key}_you"]
        return sentence.format(**({} if seat is None else {"who": self.seats[seat]}) | blanks)

    def listed(self, names: Sequence[str]) -> str:
        return listed(names, self.words["and"])

    def card(self, card: int) -> str:
        """As it is called in a sentence."""
        is_suspect = card < len(self.rules.card_set.suspects)
        return self.cards[card] if is_suspect else self.say("the", name=self.cards[card])

    def named(self, cards: Sequence[int]) -> str:
        """One card, or the three of a suggestion or an accusation."""
        if len(cards) < 3:
            return ", ".join(map(self.card, cards))
        suspect, weapon, room = map(self.card, cards)
        return self.say("three_cards", suspect=suspect, weapon=weapon, room=room)

    def place(self, place: int) -> str:
        assert self.rules.floor_plan is not None
        return display_name(self.rules.floor_plan.place_names[place], self.language)

    def story(self, events: Iterable[Happening], stood_in_at: Callable[[int], list[int]]) -> list[dict[str, Any]]:
        """Tell a game from its first event. `stood_in_at(step)` gives the seats that a stand-in was playing then."""
        lines = []
        for step, event in enumerate(events):
            teller = self._naming_stand_ins(stood_in_at(step))
            lines.append(event._asdict() | {"text": teller.tell(event)})
        return lines

    def _naming_stand_ins(self, seats: list[int]) -> "Teller":
        if not seats:
            return self
        teller = copy.copy(self)
        teller.seats = [
            f"{name} ({self.words['stood_in']})" if seat in seats else name for seat, name in enumerate(self.seats)
        ]
        return teller

    def tell(self, event: Happening) -> str:
        kind, centre, blanks = event.kind, len(self.rules.card_set.rooms), {"result": event.result}
        if kind == "peek" and event.place is not None:
            blanks["number"] = event.place + 1
        elif event.place is not None:
            kind = kind if event.place < centre else "centre" if event.place == centre else "walk"
        if kind in ("show", "peek") and not event.cards:
            kind += "_unseen"
        elif kind in ("show", "ask") and event.other == self.you:
            kind += "_to_you"
        sentence = self.say(
            f"told_{kind}",
            event.seat,
            cards=self.named(event.cards[:1] if kind == "send" else event.cards),
            other=None if event.other is None else self.seats[event.other],
            room=None if event.place is None or event.kind == "peek" else self.place(event.place),
            **blanks,
        )
        return " ".join(filter(None, [sentence, *self._outcome(event)]))

    def _outcome(self, event: Happening) -> list[str]:
        if event.kind == "move" and event.result is not None:
            return [self.say("told_bonus", effect=self.words[EFFECTS[event.result]])]
        if event.kind == "accuse":
            return [self.say("told_right" if event.result else "told_wrong", event.seat)]
        if event.kind == "name":
            return [self.say("told_nobody_holds") if event.other is None else self.say("told_holds", event.other)]
        if event.kind == "suggest" and event.other is None:
            return [self.say("told_nobody_answers")]
        answers = [self.say("told_answers", event.other)] if event.kind == "suggest" else []
        return [self._passes(event.passed_next), *answers]

    def _passes(self, seats: Sequence[int]) -> str:
        others = [self.seats[seat] for seat in seats if seat != self.you]
        if len(seats) < 2:
            return self.say("told_passes", seats[0]) if seats else ""
        if self.you in seats:
            return self.say("told_pass_with_you", who=self.listed([self.words["you"].capitalize(), *others]))
        return self.say("told_pass_together", who=self.listed(others))
