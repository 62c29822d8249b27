"""A game as one offline page."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import Any

from cluedo_agents.pages import render_page
from cluedo_agents.play.choices import action_in_words, is_walk, square_in_words
from cluedo_agents.play.odds import odds_in_figures, read_beliefs, reading_of
from cluedo_agents.play.playouts import Plan
from cluedo_agents.play.review import Regret, SeatReview
from cluedo_agents.play.saved import SavedGame, positions
from cluedo_agents.play.scene import ending_of, scene_of, seat_in_full
from cluedo_agents.play.sheets import exact_sheet
from cluedo_agents.play.words import Teller, agent_in_words
from cluedo_env import Game, Rules, View
from cluedo_env.render.layout import piece_positions
from cluedo_env.render.story import Happening, happenings
from cluedo_env.variant.names import display_name

MAX_READINGS = 2000
"""Each seat's read odds are computed anew at every step. In a very long game they stop after so many."""
_MOVE_PIECES = ("move", "suggest", "send")
_TELL_EVERYBODY = ("suggest", "name", "accuse")
Json = dict[str, Any]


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


def _steps(saved: SavedGame, events: Sequence[Happening], teller: Teller, on_step: Callable[[int], None]) -> Json:
    """For each step, its position and each seat's sheet and reading; and the story, with each accusation's odds."""
    rules = saved.game.rules
    seats = range(rules.players)
    story = teller.story(events, saved.stood_in_at)
    places, sheets, readings = _Pool(), _Pool(), _Pool()
    steps = []
    position = 0
    sheet = [0] * rules.players
    question = None
    heard = set()
    for step, (game, event) in enumerate(zip(positions(saved.game), [None, *events], strict=True)):
        if rules.floor_plan and (event is None or event.kind in _MOVE_PIECES):
            position = places.number(piece_positions(rules.floor_plan, game.view(0).places))

        # Counting is the slow part, so it is left out for evidence that is heard again, and for a full sheet.
        if event is None or event.kind != "show":
            question = event
        for seat in _learners(event, rules) if event else seats:
            if (question, event) not in heard and not (step and _is_full(sheets.values[sheet[seat]])):
                sheet[seat] = sheets.number(exact_sheet(game.view(seat)))
        heard.add((question, event))

        # Any choice may tell something, a move too.
        is_read = 0 < step * rules.players <= MAX_READINGS and not game.is_over
        beliefs = [read_beliefs(game.view(seat)) if is_read else None for seat in seats]
        reading = [readings.number(reading_of(teller, belief)) for belief in beliefs]

        steps.append({"position": position, "sheets": list(sheet), "readings": reading})
        if step < len(events) and events[step].kind == "accuse":
            _add_odds(story[step], teller, game.view(events[step].seat))
        on_step(step)
    pools = {"positions": places.values, "sheets": sheets.values, "readings": readings.values}
    return pools | {"steps": steps, "story": story}


def _is_full(sheet: Any) -> bool:
    return sheet is not None and all(100 in row for row in sheet)


def _add_odds(line: Json, teller: Teller, view: View) -> None:
    """Add an accusation's odds to its line of the story, from the accuser's view before it."""
    if belief := read_beliefs(view):
        accusation = view.action(" ".join(["accuse", *(view.rules.cards[card] for card in line["cards"])]))
        odds = odds_in_figures(belief, accusation)
        line["text"] += " " + teller.say("accusation_odds", odds=odds["certain"])
        if odds["read"] != odds["certain"]:
            line["read"] = teller.say("read_accusation", odds=odds["read"])


def _plan_in_words(plan: Plan, regret: Regret, teller: Teller) -> str:
    """A plan in quotation marks. An accusation is named with its odds, and a square by its row and column."""
    if plan.accusation is not None:
        odds = odds_in_figures(regret.belief, plan.accusation)
        accusation = action_in_words(teller, plan.accusation)
        key = "plan_known" if odds["read"] == odds["certain"] else "plan_gamble"
        return teller.say(key, plan=accusation, certain=odds["certain"], read=odds["read"])
    if is_walk(teller.rules, plan.action):
        return teller.say("plan", plan=square_in_words(teller, plan.action))
    return teller.say("plan", plan=action_in_words(teller, plan.action))


def _regret_in_words(regret: Regret, teller: Teller, with_figure: bool) -> Json:
    text = teller.say(
        "regret" if with_figure else "regret_rough",
        regret.choice.view.seat,
        chosen=_plan_in_words(regret.choice.plan, regret, teller),
        better=_plan_in_words(regret.better, regret, teller),
        gain=math.floor(100 * regret.gain),
    )
    better = teller.rules.action_table[regret.better.action]
    return {"step": regret.choice.step, "text": text, "place": better.place if better.kind == "move" else None}


def _review_in_words(seat: int, found: SeatReview, saved: SavedGame, teller: Teller) -> Json:
    """One seat's review: whose decisions were looked at and how many, what was found, and how it was measured."""
    if not found.rivals_known:
        key = "review_accusation"
    elif found.judged < found.decisions:
        key = "review_latest"
    else:
        key = "review_all"
    scope = teller.say(key, seat, judged=found.judged, decisions=found.decisions)
    if seat in saved.forfeited:
        scope += " " + teller.say("review_stand_in")
    if found.judged and not found.regrets:
        scope += " " + teller.say("review_nothing")
    players = ", ".join(agent_in_words(name, teller.language) for name in found.played_on_by)
    return {
        "scope": scope,
        "regrets": [_regret_in_words(regret, teller, found.rivals_known) for regret in found.regrets],
        "method": teller.say("review_method", players=players),
    }


def replay_page(
    saved: SavedGame,
    title: str,
    teller: Teller,
    reviews: Sequence[SeatReview] = (),
    review_address: str | None = None,
    on_step: Callable[[int], None] = lambda _: None,
) -> str:
    """Write the page of a game.

    Args:
        saved: The game.
        title: The page's heading.
        teller: Gives the language, and the seat that is spoken to.
        reviews: Each seat's review, if the game has been reviewed.
        review_address: Where a server has the same page with a review.
        on_step: Hears how many steps are done.
    """
    game, deal, words = saved.game, saved.game.deal, teller.words
    events, seats = all_happenings(game), [seat_in_full(saved, seat, teller) for seat in range(game.rules.players)]
    data = _steps(saved, events, teller, on_step)
    forfeits = [
        asdict(each if teller.you is None else replace(each, error=""))  # an agent's error is not for the player
        | {"text": teller.say("forfeit", who=seats[each.seat], step=each.step)}
        for each in saved.forfeits
    ]
    piles = [(words[pile], getattr(deal, pile)) for pile in ("envelope", "face_up", "face_down")]
    data["reviews"] = [_review_in_words(seat, found, saved, teller) for seat, found in enumerate(reviews)]
    data |= {"scene": scene_of(game.view(0), saved, teller), "winner": saved.winner}
    return render_page(
        "play/templates/replay/replay.html",
        language=teller.language,
        title=title,
        ending=ending_of(saved, teller),
        seats=seats,
        review_address=review_address,
        deal=[
            (holder, ", ".join(display_name(card, teller.language) for card in cards))
            for holder, cards in [*piles, *zip(seats, deal.hands, strict=True)]
            if cards
        ],
        data=data | {"forfeits": forfeits, "words": words, "first_sheet": saved.seat or 0},
    )
