"""A game as one offline page."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

from cluedo_agents.pages import render_page
from cluedo_agents.play.odds import certain_odds
from cluedo_agents.play.saved import SavedGame
from cluedo_agents.play.scene import ending_of, scene_of, seat_in_full
from cluedo_agents.play.sheets import exact_sheet
from cluedo_agents.play.words import Teller, in_percent
from cluedo_env import Game, Rules
from cluedo_env.game.record import read as read_record
from cluedo_env.render.layout import piece_positions
from cluedo_env.render.story import Happening, happenings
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


def _learners(event: Happening, rules: Rules) -> Sequence[int]:
    """The seats whose beliefs an event may change. Where all answer, a show also tells who could and who could not."""
    if event.kind in _TELL_EVERYBODY or (event.kind == "show" and rules.answers == "all"):
        return range(rules.players)
    if event.kind == "show" and event.other is not None:
        return [event.other]
    return [event.seat] if event.kind == "peek" else []


def _steps(finished: Game, events: Sequence[Happening], on_step: Callable[[int], None]) -> dict[str, Any]:
    """For each step, its position and each seat's sheet; and by step, the odds of each accusation."""
    board, players = finished.rules.floor_plan, finished.rules.players
    places, sheets, steps, odds = _Pool(), _Pool(), [], {}
    position, current, heard, question = 0, [0] * players, set(), None
    for step, (game, event) in enumerate(zip(positions(finished), [None, *events], strict=True)):
        if board and (event is None or event.kind in _MOVE_PIECES):
            position = places.number(piece_positions(board, game.view(0).places))
        # Counting is the slow part, so it is left out for evidence that is heard again, and for a full sheet.
        question = question if event and event.kind == "show" else event
        news = (question, event) not in heard
        for seat in range(players) if event is None else _learners(event, game.rules) if news else ():
            if not step or not _is_full(sheets.values[current[seat]]):
                current[seat] = sheets.number(exact_sheet(game.view(seat)))
        heard.add((question, event))
        steps.append({"position": position, "sheets": list(current)})
        if step < len(events) and events[step].kind == "accuse":
            odds[step] = certain_odds(game.view(events[step].seat), events[step].cards)
        on_step(step)
    return {"positions": places.values, "sheets": sheets.values, "steps": steps, "odds": odds}


def _is_full(sheet: Any) -> bool:
    return sheet is not None and all(100 in row for row in sheet)


def replay_page(saved: SavedGame, title: str, teller: Teller, on_step: Callable[[int], None] = lambda _: None) -> str:
    game, deal, words = saved.game, saved.game.deal, teller.words
    events, seats = all_happenings(game), [seat_in_full(saved, seat, teller) for seat in range(game.rules.players)]
    story, data = teller.story(events), _steps(game, events, on_step)
    for step, odds in data.pop("odds").items():
        if odds is not None:
            story[step]["text"] += " " + teller.say("accusation_odds", odds=in_percent(odds))
    forfeits = [
        asdict(each if teller.you is None else replace(each, error=""))  # an agent's error is not for the player
        | {"text": teller.say("forfeit", who=seats[each.seat], step=each.step)}
        for each in saved.forfeits
    ]
    piles = [(words[pile], getattr(deal, pile)) for pile in ("envelope", "face_up", "face_down")]
    data |= {"scene": scene_of(game.view(0), saved, teller), "story": story, "winner": saved.winner}
    return render_page(
        "play/templates/replay/replay.html",
        language=teller.language,
        title=title,
        ending=ending_of(saved, teller),
        seats=seats,
        deal=[
            (holder, ", ".join(display_name(card, teller.language) for card in cards))
            for holder, cards in [*piles, *zip(seats, deal.hands, strict=True)]
            if cards
        ],
        data=data | {"forfeits": forfeits, "words": words, "first_sheet": saved.seat or 0},
    )
