"""A game as one offline page."""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

from cluedo_agents.pages import render_page
from cluedo_agents.play.choices import action_in_words
from cluedo_agents.play.odds import certain_odds, reading_of
from cluedo_agents.play.review import Regret, Review, review
from cluedo_agents.play.saved import SavedGame
from cluedo_agents.play.scene import ending_of, scene_of, seat_in_full
from cluedo_agents.play.sheets import exact_sheet
from cluedo_agents.play.words import Teller, in_percent
from cluedo_env import Game, Rules, View
from cluedo_env.game.record import read as read_record
from cluedo_env.render.layout import piece_positions
from cluedo_env.render.story import Happening, happenings
from cluedo_env.variant.names import display_name

MAX_READINGS = 400
"""Read odds take ten times as long as certain ones, so in a very long game they stop."""
_MOVE_PIECES = ("move", "suggest", "send")
_TELL_EVERYBODY = ("suggest", "name", "accuse")
Json = dict[str, Any]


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


def _steps(finished: Game, events: Sequence[Happening], teller: Teller, on_step: Callable[[int], None]) -> Json:
    """For each step, its position and each seat's sheet and reading; and the story, with each accusation's odds."""
    rules, story = finished.rules, teller.story(events)
    places, sheets, readings, steps = _Pool(), _Pool(), _Pool(), []
    position, sheet, reading = 0, [0] * rules.players, [readings.number(None)] * rules.players
    heard, question, readings_left = set(), None, MAX_READINGS
    for step, (game, event) in enumerate(zip(positions(finished), [None, *events], strict=True)):
        if rules.floor_plan and (event is None or event.kind in _MOVE_PIECES):
            position = places.number(piece_positions(rules.floor_plan, game.view(0).places))
        # Counting is the slow part, so it is left out for evidence that is heard again, and for a full sheet.
        question = question if event and event.kind == "show" else event
        for seat in _learners(event, rules) if event else range(rules.players):
            if (question, event) not in heard and not (step and _is_full(sheets.values[sheet[seat]])):
                sheet[seat] = sheets.number(exact_sheet(game.view(seat)))
            readings_left -= 1
            is_read = step > 0 and readings_left > 0 and not game.is_over
            reading[seat] = readings.number(reading_of(teller, game.view(seat)) if is_read else None)
        heard.add((question, event))
        steps.append({"position": position, "sheets": list(sheet), "readings": list(reading)})
        if step < len(events) and events[step].kind == "accuse":
            _add_odds(story[step], teller, game.view(events[step].seat), readings_left > 0)
        on_step(step)
    pools = {"positions": places.values, "sheets": sheets.values, "readings": readings.values}
    return pools | {"steps": steps, "story": story}


def _is_full(sheet: Any) -> bool:
    return sheet is not None and all(100 in row for row in sheet)


def _add_odds(line: Json, teller: Teller, view: View, is_read: bool) -> None:
    """To the story's line of an accusation, from the accuser's view before it."""
    if (odds := certain_odds(view, line["cards"])) is not None:
        line["text"] += " " + teller.say("accusation_odds", odds=in_percent(odds))
    if is_read:
        accusation = view.action(" ".join(["accuse", *(view.rules.cards[card] for card in line["cards"])]))
        line["read"] = (reading_of(teller, view, accusation) or {}).get("gamble")


def review_of(saved: SavedGame, on_search: Callable[[int], None] = lambda _: None) -> Review:
    """Of the person's decisions, or in a game of agents everybody's."""
    actions = [event.action or 0 for event in saved.game.history()]
    return review(positions(saved.game), actions, saved.seat, on_search)


def _regret_in_words(regret: Regret, teller: Teller) -> Json:
    chosen, better = action_in_words(teller, regret.chosen), action_in_words(teller, regret.better)
    figures = {"cost": round(100 * regret.cost), "margin": max(math.ceil(100 * regret.margin), 1)}
    better = teller.say("other_square") if better == chosen else better
    text = teller.say("regret", regret.seat, chosen=chosen, better=better, **figures)
    return {"step": regret.step, "seat": regret.seat, "text": text}


def replay_page(
    saved: SavedGame,
    title: str,
    teller: Teller,
    found: Review | None = None,
    review_address: str | None = None,
    on_step: Callable[[int], None] = lambda _: None,
) -> str:
    """A server's page has the address of the same page with a review, until it has been `found`."""
    game, deal, words = saved.game, saved.game.deal, teller.words
    events, seats = all_happenings(game), [seat_in_full(saved, seat, teller) for seat in range(game.rules.players)]
    data = _steps(game, events, teller, on_step)
    forfeits = [
        asdict(each if teller.you is None else replace(each, error=""))  # an agent's error is not for the player
        | {"text": teller.say("forfeit", who=seats[each.seat], step=each.step)}
        for each in saved.forfeits
    ]
    piles = [(words[pile], getattr(deal, pile)) for pile in ("envelope", "face_up", "face_down")]
    data["regrets"] = [_regret_in_words(each, teller) for each in found.regrets] if found else []
    data |= {"scene": scene_of(game.view(0), saved, teller), "winner": saved.winner}
    return render_page(
        "play/templates/replay/replay.html",
        language=teller.language,
        title=title,
        ending=ending_of(saved, teller),
        seats=seats,
        review_about=found and teller.say("review_about", count=found.judged),
        review_address=review_address,
        deal=[
            (holder, ", ".join(display_name(card, teller.language) for card in cards))
            for holder, cards in [*piles, *zip(seats, deal.hands, strict=True)]
            if cards
        ],
        data=data | {"forfeits": forfeits, "words": words, "first_sheet": saved.seat or 0},
    )
