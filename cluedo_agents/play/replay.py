"""A game as one offline page."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from cluedo_agents.pages import render_page
from cluedo_agents.play.saved import SavedGame
from cluedo_agents.play.scene import ending_in_words, scene_of, story_lines
from cluedo_agents.play.sheets import exact_sheet
from cluedo_agents.play.words import words_in
from cluedo_env import CluedoError, Game, View
from cluedo_env.game.record import read as read_record
from cluedo_env.render.layout import piece_positions
from cluedo_env.render.story import Happening, happenings
from cluedo_env.render.text import percent
from cluedo_env.variant.names import display_name

_MOVE_PIECES = ("move", "suggest", "send")
_TELL_EVERYBODY = ("suggest", "name", "accuse")


def positions(finished: Game) -> Iterator[Game]:
    """One game object, before the first action and after each."""
    rules, script, actions = read_record(finished.record())
    game = Game(rules, 0, **script)
    yield game
    for action in actions:
        game.apply(action)
        yield game


def all_happenings(game: Game) -> list[Happening]:
    """Each event as the seat that acted saw it, and so with every card that was shown or peeked at."""
    by_seat = [happenings(game.view(seat)) for seat in range(game.rules.players)]
    return [by_seat[event.seat][step] for step, event in enumerate(by_seat[0])]


class _Pool:
    """Values by number, each kept once, since most steps repeat the position or the sheets of the step before."""

    def __init__(self) -> None:
        self.values: list[Any] = []
        self._numbers: dict[str, int] = {}

    def number(self, value: Any) -> int:
        number = self._numbers.setdefault(json.dumps(value), len(self.values))
        if number == len(self.values):
            self.values.append(value)
        return number


def _learners(event: Happening, players: int) -> Sequence[int]:
    """The seats whose beliefs an event may change."""
    if event.kind == "show" and event.other is not None:
        return [event.other]
    return range(players) if event.kind in _TELL_EVERYBODY else [event.seat] if event.kind == "peek" else []


def _steps(finished: Game, events: Sequence[Happening], on_step: Callable[[int], None]) -> dict[str, Any]:
    """For each step, its position and each seat's sheet; and by step, the odds of each accusation."""
    board, players = finished.rules.floor_plan, finished.rules.players
    places, sheets, steps, odds = _Pool(), _Pool(), [], {}
    position, current, heard = 0, [0] * players, set()
    for step, (game, event) in enumerate(zip(positions(finished), [None, *events], strict=True)):
        if board and (event is None or event.kind in _MOVE_PIECES):
            position = places.number(piece_positions(board, game.view(0).places))
        # Counting is the slow part, so it is left out for evidence that is heard again, and for a full sheet.
        for seat in range(players) if event is None else () if event in heard else _learners(event, players):
            if not step or not _is_full(sheets.values[current[seat]]):
                current[seat] = sheets.number(exact_sheet(game.view(seat)))
        heard.add(event)
        steps.append({"position": position, "sheets": list(current)})
        if step < len(events) and events[step].kind == "accuse":
            with suppress(CluedoError):  # past the limit of what can be counted
                odds[step] = _odds(game.view(events[step].seat), events[step].cards)
        on_step(step)
    return {"positions": places.values, "sheets": sheets.values, "steps": steps, "odds": odds}


def _is_full(sheet: Any) -> bool:
    return sheet is not None and all(100 in row for row in sheet)


def _odds(view: View, cards: Sequence[int]) -> float:
    kinds = zip(view.rules.card_set.kinds, cards, strict=True)
    return float(view.envelopes()[tuple(kind.index(view.rules.cards[card]) for kind, card in kinds)])


def replay_page(saved: SavedGame, title: str, language: str, on_step: Callable[[int], None] = lambda _: None) -> str:
    game, deal, words = saved.game, saved.game.deal, words_in(language)
    view, events = game.view(0), all_happenings(game)
    scene, story = scene_of(view, saved.agents, language), story_lines(view, events, language)
    data = _steps(game, events, on_step)
    for step, odds in data.pop("odds").items():
        story[step]["text"] += " " + words["accusation_odds"].format(
            odds=f"{odds:.0%}" if odds in (0, 1) else percent(odds)
        )
    seats = [seat["name"] + (f" ({seat['agent']})" if seat["agent"] else "") for seat in scene["seats"]]
    forfeits = [
        {"seat": each.seat, "step": each.step, "text": words["forfeit"].format(who=seats[each.seat], **vars(each))}
        for each in saved.forfeits
    ]
    piles = [(words[pile], getattr(deal, pile)) for pile in ("envelope", "face_up", "face_down")]
    stand_in_won = any(each.seat == game.winner for each in saved.forfeits)
    return render_page(
        "play/templates/replay/replay.html",
        language=language,
        title=title,
        ending=" ".join([ending_in_words(game, language), *[words["won_forfeited"]] * stand_in_won]),
        deal=[
            (holder, ", ".join(display_name(card, language) for card in cards))
            for holder, cards in [*piles, *zip(seats, deal.hands, strict=True)]
            if cards
        ],
        data=data | {"scene": scene, "story": story, "winner": game.winner, "forfeits": forfeits, "words": words},
    )
