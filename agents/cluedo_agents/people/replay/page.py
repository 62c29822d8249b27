"""A game as one offline page."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cluedo_agents.pages import render_page
from cluedo_agents.people.replay.steps import positions, whole_story
from cluedo_env import Game, View
from cluedo_env.render import artwork
from cluedo_env.variant.names import display_name

_SAY_NOTHING_OF_CARDS = ("roll", "move", "stay", "pass", "send")


def _sheet(view: View, holders: Sequence[int | str]) -> tuple[int, ...]:
    """Percentages by card and holder. Only a certainty is 0 or 100."""
    by_holder = view.probabilities()
    odds = np.transpose([by_holder[holder] for holder in holders])
    return tuple(np.where(odds % 1 == 0, 100 * odds, np.clip(np.rint(100 * odds), 1, 99)).astype(int).flat)


def _steps(finished: Game, holders: Sequence[int | str]) -> dict[str, Any]:
    """Each step points to a position and to each seat's sheet, since most steps repeat one or the other."""
    places: dict[tuple[tuple[str, str], ...], int] = {}
    sheets: dict[tuple[int, ...], int] = {}
    steps, current, seats = [], [], range(finished.rules.players)
    for game, action in zip(positions(finished), ["", *(event.text for event in finished.history())], strict=True):
        if not action.startswith(_SAY_NOTHING_OF_CARDS):
            current = [sheets.setdefault(_sheet(game.view(seat), holders), len(sheets)) for seat in seats]
        steps.append([places.setdefault(tuple(game.view(0).places.items()), len(places)), *current])
    return {
        "positions": [artwork.piece_positions(finished.rules.floor_plan, dict(each)) for each in places],
        "sheets": [list(map(int, sheet)) for sheet in sheets],
        "steps": steps,
    }


def replay_page(game: Game, agents: Sequence[str | None], language: str) -> str:
    rules, deal = game.rules, game.deal
    names = {card: display_name(card, language) for card in rules.cards}
    holders: dict[int | str, str] = {seat: names[pawn].split()[0] for seat, pawn in enumerate(game.characters)}
    holders |= {pile: pile.replace("_", " ") for pile in ("envelope", "face_down", "face_up") if getattr(deal, pile)}
    endings = {
        None: "The game is unfinished.",
        "unsolved": "Everybody accused wrongly.",
        "truncated": "The turn limit ended it.",
    }
    ending = endings[game.outcome] if game.winner is None else f"{names[game.characters[game.winner]]} won."
    return render_page(
        "replay.html",
        ink=artwork.INK,
        rows=len(rules.floor_plan.grid),
        columns=len(rules.floor_plan.grid[0]),
        board=artwork.board_shapes(rules, language),
        pieces=artwork.PIECES,
        names=names,
        seats=[
            {
                "name": names[pawn],
                "colour": artwork.PAWN_COLOURS[pawn],
                "agent": agent,
                "hand": ", ".join(names[card] for card in hand),
            }
            for pawn, agent, hand in zip(game.characters, agents, deal.hands, strict=True)
        ],
        holders=list(holders.values()),
        story=whole_story(game, language),
        ending=f"{', '.join(names[card] for card in deal.envelope)}. {ending}",
        data=_steps(game, list(holders)),
    )
