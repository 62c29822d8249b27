"""A game as its browser is told it. Until the game is over, all of this comes from the person's view."""

from typing import Any

from cluedo_agents.play.choices import choice_of, is_walk, ways_towards
from cluedo_agents.play.saved import Person
from cluedo_agents.play.scene import ending_of
from cluedo_agents.play.sheets import exact_sheet, filled_sheet, holders, manual_sheet
from cluedo_agents.play.table import Table
from cluedo_agents.play.words import Teller
from cluedo_env import View
from cluedo_env.render.layout import piece_positions
from cluedo_env.render.story import happenings


def state_of(table: Table, teller: Teller) -> dict[str, Any]:
    view, rules = table.view, table.view.rules
    here = view.places[view.characters[view.seat]] if rules.floor_plan else None
    return {
        "step": table.step,
        "seat": view.seat,
        "active": view.active,
        "to_move": view.to_move,
        "phase": view.phase,
        "out": view.out,
        "forfeited": table.saved.forfeited,
        "hand": [rules.cards.index(card) for card in view.hand],
        "room": rules.cards.index(here) if here in rules.card_set.rooms else None,
        "pieces": piece_positions(rules.floor_plan, view.places) if rules.floor_plan else {},
        "story": teller.story(happenings(view), table.saved.stood_in_at),
        "sheet": _sheet(view, table.saved.person),
        "choices": [choice_of(teller, action) for action in view.legal_actions()],
        "towards": [{"place": goal, "action": way} for goal, way in ways_towards(view).items() if is_walk(rules, way)],
        "ending": _ending(table, teller) if view.is_over else None,
    }


def _sheet(view: View, person: Person) -> dict[str, Any]:
    cells = {"manual": manual_sheet, "filled": filled_sheet, "exact": exact_sheet}[person.sheet](view)
    columns = list(map(str, holders(view)))
    marks = {
        f"{view.rules.cards.index(card)},{columns.index(holder)}": mark
        for card, row in person.marks.items()
        for holder, mark in row.items()
    }
    return {"mode": person.sheet, "cells": cells or filled_sheet(view), "uncountable": cells is None, "marks": marks}


def _ending(table: Table, teller: Teller) -> dict[str, Any]:
    game = table.saved.game
    return {
        "winner": table.saved.winner,
        "text": ending_of(table.saved, teller),
        "envelope": [game.rules.cards.index(card) for card in game.deal.envelope],
        "file": table.path.name,
    }
