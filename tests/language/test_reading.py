"""Replies as models write them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cluedo_agents.language import UnreadableReplyError, read_action
from cluedo_env import Deal, Game, Rules

HANDS = [
    ["white", "dagger", "study", "garage", "bedroom", "bathroom"],
    ["plum", "rope", "kitchen", "scarlet", "wrench", "courtyard"],
    ["green", "mustard", "pistol", "candlestick", "games_room", "living_room"],
]
DEAL = Deal(envelope=["peacock", "lead_pipe", "dining_room"], hands=HANDS)
ANALYSIS = "<|channel|>analysis<|message|>Draft:\nACTION: stay\n"
PAWNS = ["white", "plum", "green"]


def after(*actions, board="mansion-2012", draws=()):
    rules = Rules(3, board, bonus_cards=bool(draws))
    script = {"characters": PAWNS, "dice": [12, 12], "draws": draws} if rules.floor_plan else {}
    game = Game(rules, 0, deal=DEAL, first=0, **script)
    for action in actions:
        if action == "move bonus":
            squares = {f"move {row},{column}" for row, column in rules.floor_plan.cells("?")}
            action = min(squares & set(map(game.describe, game.legal_actions())))
        game.apply(action)
    return game.view(game.to_move)


POSITIONS = {
    "moving": lambda: after("roll"),
    "suggesting": lambda: after("roll", "move kitchen"),
    "showing": lambda: after("roll", "move kitchen", "suggest plum rope"),
    "dragged": lambda: after("roll", "move kitchen", "suggest plum rope", "show rope"),
    "accusing": lambda: after("accuse", board="none"),
    "leaving": lambda: after("roll", "move kitchen", "suggest plum rope", "show rope", "roll"),
    "asking": lambda: after("roll", "move bonus", draws=["ask_opponent"]),
    "naming": lambda: after("roll", "move bonus", draws=["name_card"]),
    "sending": lambda: after("roll", "move bonus", draws=["send_pawn"]),
    "boardless": lambda: after(board="none"),
    "ending": lambda: after("suggest white dagger study", board="speed-clue"),
}


@pytest.mark.parametrize(
    ("position", "reply", "action"),
    [
        ("dragged", "roll.", "roll"),
        ("dragged", "**Roll!**", "roll"),
        ("dragged", "I'll roll the dice.", "roll"),
        ("dragged", "I could stay, but I know this room. So I will roll.", "roll"),
        ("dragged", "Let me look at the history.\nNothing is new here.\nI roll", "roll"),
        ("dragged", "Stay in the kitchen", "stay"),
        ("dragged", "<think>ACTION: roll</think>\nACTION: stay", "stay"),
        ("dragged", "ACTION: roll\nHm.\nFinal answer: stay", "stay"),
        ("dragged", "ACTION: roll\nThat is my final answer.", "roll"),
        ("dragged", "Action: stay\n\nI have no reason to roll instead of asking here.", "stay"),
        ("dragged", "Consider each action:\n1. roll\n2. stay\n\n### Action:\r\n`stay`\r\n", "stay"),
        ("dragged", '```json\n{"reason": "I could roll", "action": "stay"}\n```', "stay"),
        ("dragged", "**Final Answer:**\nACTION: stay", "stay"),
        ("dragged", "<answer>stay</answer>", "stay"),
        ("dragged", r"The final answer is $\boxed{\text{stay}}$", "stay"),
        ("dragged", "ACTION: move to the garage via the secret passage", "move garage"),
        ("dragged", "[THINK]ACTION: stay would waste a turn.[/THINK]I roll.", "roll"),
        ("dragged", f"{ANALYSIS}<|end|><|start|>assistant<|channel|>final<|message|>roll<|return|>", "roll"),
        ("dragged", "analysisA draft:\nACTION: stay\nassistantfinalACTION: roll", "roll"),
        ("dragged", "<seed:think>ACTION: stay</seed:think>roll", "roll"),
        ("dragged", '{"move": "roll"}', "roll"),
        ("dragged", '{"why": "I know this room", "next_move": "move garage"}', "move garage"),
        ("dragged", '{"move": "garage"}', "move garage"),
        ("moving", "move to the kitchen", "move kitchen"),
        ("moving", "Since I have not seen it, I will go to the Dining Room.", "move dining_room"),
        ("moving", "ACTION: kitchen", "move kitchen"),
        ("leaving", "ACTION: move to the center", "move centre"),
        ("suggesting", "suggest plum rope kitchen", "suggest plum rope"),
        ("suggesting", "I suggest Mrs. White with the lead pipe in the Kitchen.", "suggest white lead_pipe"),
        ("suggesting", "I suggest that it was Colonel Mustard, using the revolver", "suggest mustard pistol"),
        ("suggesting", "Rope, Plum, Kitchen", "suggest plum rope"),
        ("suggesting", 'ACTION: "suggest plum rope" because I have not seen them', "suggest plum rope"),
        ("suggesting", "ACTION: suggest plum rope (both are unseen)", "suggest plum rope"),
        ("suggesting", "ACTION: suggest <plum> <rope>", "suggest plum rope"),
        ("showing", "I have plum and rope.\nI will show the rope card to Seat 0.", "show rope"),
        ("showing", "rope", "show rope"),
        ("accusing", "I accuse Miss Scarlett, in the study, with the knife!", "accuse scarlet dagger study"),
        ("accusing", "ACTION: accuse suspect: plum, weapon: rope, room: games room", "accuse plum rope games_room"),
        ("asking", "ACTION: ask seat 2", "ask green"),
        ("asking", "I ask Player 1 for a card", "ask plum"),
        ("naming", "ACTION: name the lead pipe", "name lead_pipe"),
        ("sending", "Send the plum pawn to the study.", "send plum study"),
        ("boardless", "ACTION: suggest plum, rope, kitchen", "suggest plum rope kitchen"),
        ("boardless", "ACTION: accuse plum rope kitchen", "accuse"),
        ("ending", "I end my turn.", "pass"),
    ],
)
def test_what_is_read(position, reply, action):
    view = POSITIONS[position]()
    assert view.describe(read_action(view, reply)) == action


def test_a_square_however_it_is_written():
    view = POSITIONS["moving"]()
    action = view.legal_actions()[-1]
    row, column = view.describe(action).removeprefix("move ").split(",")
    for reply in (f"ACTION: move ({row}, {column}).", f"I move to square [{row},{column}]", f"{row},{column}"):
        assert read_action(view, reply) == action


@pytest.mark.parametrize(
    ("position", "reply"),
    [
        ("dragged", ""),
        ("dragged", "roll or stay"),
        ("dragged", "roll, stay"),
        ("dragged", "roll\nstay"),
        ("dragged", "roll; stay; move garage"),
        ("dragged", "ACTION: roll\nACTION: stay"),
        ("dragged", "ACTION: roll/stay"),
        ("dragged", "ACTION: roll (or stay)"),
        ("dragged", "ACTION: roll. Actually, staying is wiser."),
        ("dragged", "I will roll. Staying gives a question at once, which I like more."),
        ("dragged", "I will not roll."),
        ("dragged", "Don't stay."),
        ("dragged", "Should I roll?"),
        ("dragged", "If the kitchen is known, I will roll."),
        ("dragged", "<think>I will roll."),
        ("dragged", "[THINK]Maybe stay.\nACTION: stay\nOr is it better to"),
        ("dragged", "[THINK]First idea:\nACTION: stay\n[/THINK]"),
        ("dragged", ANALYSIS),
        ("dragged", "0"),
        ("moving", "move kitchen, study"),
        ("moving", "ACTION: move 99,99"),
        ("moving", "The kitchen is a bad idea."),
        ("suggesting", "suggest plum rope study"),
        ("suggesting", "suggest plum or white with the rope"),
        ("suggesting", "suggest plum white rope"),
        ("suggesting", "suggest plum"),
        ("suggesting", "suggest SUSPECT WEAPON kitchen"),
        ("suggesting", "accuse plum rope kitchen"),
        ("showing", "show wrench"),
        ("showing", "not the rope"),
        ("accusing", "ACTION: accuse"),
        ("asking", "ask seat 0"),
        ("asking", "ask seat 7"),
        ("boardless", "plum rope kitchen"),
        ("boardless", "I accuse nobody."),
        ("boardless", "ACTION: accuse (not now)"),
        ("boardless", "suggest plum rope"),
    ],
)
def test_what_is_asked_again(position, reply):
    with pytest.raises(UnreadableReplyError):
        read_action(POSITIONS[position](), reply)


WORDS = (
    'ACTION: roll stay suggest show accuse ask move send plum rope kitchen seat 1 , . \n ( ) { " or I \x1b ² </think>'
)


@given(st.sampled_from(sorted(POSITIONS)), st.lists(st.sampled_from(WORDS.split(" ")) | st.text(max_size=3)))
def test_any_text_is_a_legal_action_or_a_printable_refusal(position, words):
    view = POSITIONS[position]()
    try:
        assert read_action(view, " ".join(words)) in view.legal_actions()
    except UnreadableReplyError as error:
        assert str(error).isprintable()
