"""What a prompt holds and what it must not, in every variant."""

import hashlib
import itertools
import json
import re

import numpy as np
import pytest

from cluedo_agents import make_agent
from cluedo_agents.language import PROTOCOL, UnreadableReplyError, move_prompt, read_action
from cluedo_agents.quiz.questions import as_question
from cluedo_env import Deal, Game, Rules
from support import DATA

OWN_CARDS = {"suspects": ["Ann B.", "Pawn", "Émile"], "weapons": ["Roll", "Card"], "rooms": ["Turn", "Town Square"]}
VARIANTS = {
    "usual": {"max_turns": 30},
    "two": {"players": 2},
    "bonus": {"players": 5, "bonus_cards": True, "max_turns": 40},
    "classic": {"players": 3, "board": "classic-1949", "max_turns": 30},
    "house": {"answers": "all", "summon": False, "max_turns": 20},
    "own cards": {"players": 2, "board": "none", "edition": OWN_CARDS, "face_down": 1},
    **{name: {"preset": name} for name in ("tiny", "small", "speed-clue", "large")},
}


def decisions(variant, seed=0):
    game, agent = Game(Rules(**VARIANTS[variant]), seed), make_agent("notetaker")
    agent.reset(0, np.random.default_rng(seed))
    while not game.is_over:
        view = game.view(game.to_move)
        action = agent.act(view)
        yield view, action
        game.apply(action)


def text_of(view, **options):
    (message,) = move_prompt(view, **options)
    return message["content"]


@pytest.mark.parametrize("variant", VARIANTS)
def test_no_prompt_changes_when_the_hidden_cards_are_dealt_again(variant):
    deals = set()
    for number, (view, _) in enumerate(list(decisions(variant))[::7]):
        for rng in (number, number + 1000):
            game = view.sample_game(rng)
            deals.add(repr(game.deal))
            twin = game.view(view.seat)
            assert move_prompt(twin, beliefs=True) == move_prompt(view, beliefs=True)
            assert as_question(twin, "") == as_question(view, "")
    assert len(deals) > 1


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_prompt_has_every_card_and_event_and_its_actions_can_be_read(variant):
    for view, action in decisions(variant):
        text = text_of(view)
        listed = re.findall(r"^(?:Suspects|Weapons|Rooms): (.*)", text, re.MULTILINE)
        assert tuple(", ".join(listed).split(", ")) == view.rules.cards
        assert len(re.findall(r"^\d+\. Seat \d ", text, re.MULTILINE)) == len(view.history())
        assert "%" not in text
        assert "None" not in text
        assert read_action(view, f"ACTION: {view.describe(action)}") == action
        with pytest.raises(UnreadableReplyError):
            read_action(view, text)  # small models repeat the prompt
        offered = text.rpartition("Your legal actions: ")[2].split("; ")
        if all(each.islower() for each in offered):
            assert [read_action(view, each) for each in offered] == view.legal_actions()


def test_a_history_in_words():
    deal = Game(Rules(3), 1).deal
    suspect, weapon, room = deal.envelope
    held = next(card for card in deal.hands[2] if card in Rules().card_set.weapons)
    game = Game(Rules(3), deal=deal, first=0, characters=["plum", "white", "green"], dice=[12, 12])
    for action in ("roll", f"move {room}", f"suggest {suspect} {held}", f"show {held}", "roll"):
        game.apply(action)
    assert (
        f"1. Seat 0 rolls 12.\n2. Seat 0 moves to {room}.\n3. Seat 0 suggests {suspect}, {held}, {room}. "
        "Seat 1 has none of them. Seat 2 has at least one of them.\n"
        "4. Seat 2 shows Seat 0 a card that you do not see.\n"
    ) in text_of(game.view(1))
    sheet = text_of(game.view(1), beliefs=True)
    assert f"{deal.hands[1][0]}: seat 1 100%" in sheet
    assert re.search(rf"^{weapon}: .*envelope \d+%", sheet, re.MULTILINE)


@pytest.mark.parametrize(
    ("variant", "said", "unsaid"),
    [
        ("usual", ["Face up: ", "only in the centre", "must still accuse"], ["face-down", "bonus"]),
        ("two", ["Face-down row: 4 cards", "looks in secret"], ["face up"]),
        ("bonus", ["bonus square"], []),
        ("house", ["Every one that holds", "asking goes on", "moves no pawn"], ["brought there", "you may stay"]),
        ("classic", ["accuse wherever"], ["centre"]),
        ("small", ["never both", "wins at once", "After 4 turns"], ["pawn", "dice", "face-down"]),
        ("speed-clue", ["accuse or pass", "has 5", "has 4"], ["face up", "pawn"]),
    ],
)
def test_the_rules_are_the_variants_own(variant, said, unsaid):
    text = text_of(next(decisions(variant))[0])
    assert [words for words in said + unsaid if words in text] == said


def test_a_history_in_which_all_answer():
    deal = Game(Rules(preset="speed-clue"), 1, first=0).deal
    named = next(
        cards
        for cards in itertools.product(*Rules(preset="speed-clue").card_set.kinds)
        if [len(set(hand) & set(cards)) for hand in deal.hands] == [1, 1, 0, 1]
    )
    game = Game(Rules(preset="speed-clue", answers="all"), deal=deal, first=0)
    game.apply(f"suggest {' '.join(named)}")
    game.apply(game.legal_actions()[0])
    answers = "Seat 1 has at least one of them. Seat 2 has none of them. Seat 3 has at least one of them.\n"
    assert f"{answers}2. Seat 1 shows Seat 0 a card that you do not see.\n" in text_of(game.view(3))


def test_the_wording_changes_only_with_the_protocols_number():
    prompts = []
    for name in ("format-1", "format-2"):
        record = json.loads((DATA / name / "record.json").read_text())
        script = {key: record[key] for key in ("first", "characters", "dice", "draws")}
        game = Game(Rules(**record["rules"]), deal=Deal(**record["deal"]), **script)
        for action in record["actions"]:
            prompts.append(text_of(view := game.view(game.to_move)))
            game.apply(action)
        prompts.append(as_question(view, "")["messages"])
    assert (PROTOCOL, hashlib.sha256(json.dumps(prompts).encode()).hexdigest()[:12]) == (1, "138b1814e2fc")
