"""The JSON form of a case."""

import unicodedata
from collections.abc import Iterator, Mapping
from numbers import Integral
from pathlib import Path
from typing import Any

from cluedo_agents.solver import card_names
from cluedo_agents.solver.card_names import Cards
from cluedo_agents.solver.case import (
    ANSWERS,
    MAX_EVENTS,
    Case,
    Replies,
    checked_players,
    checked_sizes,
    name_key,
    unknown_player,
)
from cluedo_agents.solver.lexicon import Word
from cluedo_agents.solver.vocabulary import Vocabulary
from cluedo_env import CluedoError, checks
from cluedo_env.files import blaming
from cluedo_env.variant.cards import MAX_CARDS, MAX_SEATS

_KEYS = ["format", "board", "edition", "cards", "answers", "hand_sizes", "me", "hand", "face_up", "face_down", "events"]
_EVENTS = {
    "suggestion": (["by", "cards"], ["refuted_by", "shown", "passed"]),
    "has": (["player", "card"], []),
    "lacks": (["player", "card"], []),
    "wrong_accusation": (["cards"], ["by"]),
    "peek": (["card"], []),
}
_LONGEST_NAME = 100


def _card_set(game: Mapping[str, Any], folder: Path) -> Cards:
    if "cards" in game and "edition" in game:
        raise CluedoError("both 'cards' and 'edition' say what the cards are; keep the one that is right")
    on_board = card_names.board_cards(game["board"], folder) if "board" in game else None
    if "cards" in game:
        return card_names.listed_cards(game["cards"])
    return card_names.edition_cards(game["edition"], folder) if "edition" in game else on_board or card_names.built_in()


def _event(entry: object) -> tuple[str, dict[str, Any]]:
    kinds = checks.fields(entry, "an event", [], list(_EVENTS))
    if len(kinds) != 1:
        raise CluedoError(f"an event has exactly one key, which is one of {', '.join(_EVENTS)}")
    ((kind, body),) = kinds.items()
    event = checks.fields(body, kind, *_EVENTS[kind])
    return kind, event | {"cards": [event["card"]]} if "card" in event else event


class _Reader:
    def __init__(self, game: Mapping[str, Any], folder: Path) -> None:
        self.game, self.cards = game, _card_set(game, folder)
        self.players = checked_players(game.get("players"))
        self.vocabulary = Vocabulary([], self.cards)
        self.events = {}
        for number, entry in enumerate(checks.items(game.get("events", []), "events", 0, MAX_EVENTS), 1):
            with blaming(f"event {number}"):
                self.events[f"event {number}"] = _event(entry)
        self.edition = self.cards.recognise(list(self.named_cards()))

    def card_id(self, name: object) -> str:
        text = unicodedata.normalize("NFC", name[:_LONGEST_NAME]) if isinstance(name, str) else ""
        card = self.vocabulary.only(Word.CARD, text)
        if card is None:
            raise self.cards.unknown(name)
        return card

    def named_cards(self) -> Iterator[tuple[str, str]]:
        lists = {key: self.game.get(key, []) for key in ("hand", "face_up")}
        for where, names in (lists | {where: event["cards"] for where, (_, event) in self.events.items()}).items():
            with blaming(where):
                names = checks.items(names, "the cards", 0, MAX_CARDS)
                found = [self.card_id(name) for name in names if not isinstance(name, Integral)]
            yield from ((where, card) for card in found)

    def card(self, name: object) -> int:
        if isinstance(name, Integral):
            return self.edition.card_number(name)
        if (card := self.card_id(name)) not in self.edition.cards:
            raise CluedoError(f"{card} cannot have been shown, as it was not named; check the cards")
        return self.edition.cards.index(card)

    def seat(self, name: object) -> int:
        keys = [name_key(player) for player in self.players]
        if not isinstance(name, str) or name_key(name) not in keys:
            raise unknown_player(name, self.players)
        return keys.index(name_key(name))

    def replies(self, event: Mapping[str, Any], answers: str) -> Replies:
        if "refuted_by" not in event and answers == "first":
            raise CluedoError("suggestion has no 'refuted_by'; add it")
        refuted_by, shown = event.get("refuted_by", []), event.get("shown")
        names = refuted_by if isinstance(refuted_by, list) else [] if refuted_by is None else [refuted_by]
        cards = shown if isinstance(shown, list) else [None] * len(names) if shown is None else [shown]
        if len(cards) != len(names):
            raise CluedoError("'shown' needs a card, or null, for each player in 'refuted_by'; check who showed what")
        passed = [] if event.get("passed") is None else checks.items(event["passed"], "passed", 0, MAX_SEATS)
        return Replies(
            [(self.seat(n), None if card is None else self.card(card)) for n, card in zip(names, cards, strict=True)],
            list(map(self.seat, passed)),
            rest_passed=refuted_by is None or (not names and answers == "first"),
        )

    def add_event(self, case: Case, where: str, kind: str, event: Mapping[str, Any]) -> None:
        seats = [self.seat(event[key]) for key in ("by", "player") if key in event]
        cards = list(map(self.card, event["cards"]))
        if kind == "suggestion":
            case.suggestion(where, seats[0], cards, self.replies(event, case.answers))
        elif kind == "wrong_accusation":
            case.accusation(where, cards, right=False)
        elif kind == "peek":
            case.peek(where, cards)
        else:
            case.holding(where, "has" if kind == "has" else "lacks", seats, cards)

    def case(self) -> Case:
        game = self.game
        me = self.seat(game["me"]) if "me" in game else None
        answers = checks.choice(game.get("answers", "first"), "answers", ANSWERS)
        case = Case(self.edition, self.cards, self.players, me, answers, game.get("board"))
        hand, face_up = (list(map(self.card, game.get(key, []))) for key in ("hand", "face_up"))
        sizes = checked_sizes(game["hand_sizes"], len(self.players)) if "hand_sizes" in game else None
        case.deal(sizes, case.distinct(face_up, "the face-up cards"), game.get("face_down"), len(hand))
        case.hand("the hand", hand)
        for where, (kind, event) in self.events.items():
            with blaming(where):
                self.add_event(case, where, kind, event)
        return case


def read_case(content: object, folder: Path) -> Case:
    """`folder` is where a board or edition file is looked for."""
    checks.version(content, "the game")
    game = checks.fields(content, "the game", ["players"], _KEYS)
    return _Reader({key: value for key, value in game.items() if value is not None}, folder).case()
