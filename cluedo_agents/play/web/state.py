"""A game as its browser is told it. Until the game is over, all of this comes from the person's view."""

from typing import Any

from cluedo_agents.play.offers import is_walk, objects_of, ways_towards
from cluedo_agents.play.saved import Aids, SavedGame
from cluedo_agents.play.scene import ending_in_words, story_lines
from cluedo_agents.play.sheets import exact_sheet, filled_sheet, holders, manual_sheet
from cluedo_agents.play.table import Table
from cluedo_agents.play.words import variant_in_words, words_in
from cluedo_env import View
from cluedo_env.render.layout import piece_positions
from cluedo_env.render.story import happenings


def state_of(table: Table, language: str) -> dict[str, Any]:
    view, rules = table.view, table.view.rules
    here = view.places[view.characters[view.seat]] if rules.floor_plan else None
    legal = view.legal_actions()
    return {
        "step": table.step,
        "seat": view.seat,
        "active": view.active,
        "to_move": view.to_move,
        "phase": view.phase,
        "out": view.out,
        "forfeited": [forfeit.seat for forfeit in table.saved.forfeits],
        "hand": [rules.cards.index(card) for card in view.hand],
        "room": rules.cards.index(here) if here in rules.card_set.rooms else None,
        "pieces": piece_positions(rules.floor_plan, view.places) if rules.floor_plan else {},
        "story": story_lines(view, happenings(view), language),
        "sheet": _sheet(view, table.saved.aids),
        "choices": [choice_of(view, action, language) for action in legal],
        "towards": [
            {"place": goal, "action": action}
            for goal, action in ways_towards(view).items()
            if is_walk(rules, rules.action_table[action])
        ],
        "ending": _ending(table, language) if view.is_over else None,
    }


def summary_of(saved: SavedGame, language: str) -> dict[str, Any]:
    """A line in the list of games."""
    rivals = ", ".join(dict.fromkeys(filter(None, saved.agents)))
    about = f"{variant_in_words(saved.game.rules, language)} · {rivals}"
    return {"over": saved.game.is_over, "status": ending_in_words(saved.game, language), "about": about}


def choice_of(view: View, number: int, language: str) -> dict[str, Any]:
    rules, words = view.rules, words_in(language)
    action = rules.action_table[number]
    verb = words["do_walk" if is_walk(rules, action) else f"do_{action.kind}"]
    objects = objects_of(rules, action, language)
    enters_centre = action.kind == "move" and action.place == len(rules.card_set.rooms)
    return {
        "action": number,
        "kind": action.kind,
        "cards": action.cards,
        "place": action.place,
        "text": f"{verb}: {objects}" if objects else verb,
        "commits": enters_centre or action.kind == "declare",  # to an accusation
    }


def _sheet(view: View, aids: Aids) -> dict[str, Any]:
    cells = {"manual": manual_sheet, "filled": filled_sheet, "exact": exact_sheet}[aids.sheet](view)
    columns = list(map(str, holders(view)))
    marks = {
        f"{view.rules.cards.index(card)},{columns.index(holder)}": mark
        for card, row in aids.marks.items()
        for holder, mark in row.items()
    }
    return {"mode": aids.sheet, "cells": cells or filled_sheet(view), "uncountable": cells is None, "marks": marks}


def _ending(table: Table, language: str) -> dict[str, Any]:
    game = table.saved.game
    return {
        "winner": game.winner,
        "text": ending_in_words(game, language),
        "envelope": [game.rules.cards.index(card) for card in game.deal.envelope],
        "file": table.path.name,
    }
