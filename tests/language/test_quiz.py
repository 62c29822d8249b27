import json
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cluedo_agents.language import LanguageAgent
from cluedo_agents.networks.stored import trained_rules
from cluedo_agents.quiz import make_questions, run_quiz, score_reply
from cluedo_agents.quiz.deduction import DIFFICULTIES, certain_cards, difficulties, pencil_rounds
from cluedo_agents.quiz.questions import as_question, positions
from cluedo_agents.quiz.run import share_and_interval
from cluedo_env import CluedoError, Deal, Game, Rules
from stand_in_server import status
from support import DATA

QUESTION = {
    "format": 1,
    "cards": {"suspects": ["plum", "white"], "weapons": ["rope", "lead_pipe"], "rooms": ["hall", "study", "lounge"]},
    "seat": 0,
    "places": ["seat 1", "envelope"],
    "given": [{"card": "white", "place": "seat 0"}, {"card": "lounge", "place": "seat 0"}],
    "certain": [{"card": "plum", "place": "envelope"}],
    "odds": {"plum": 1, "white": 0, "rope": 0.5, "lead_pipe": 0.5, "hall": 0.75, "study": 0.25, "lounge": 0},
}
ODDS = '"odds": {"plum": 1, "rope": 0.5, "lead_pipe": 0.5, "hall": 0.75, "study": 0.25}'
EXACT = '{"certain": {"plum": "envelope"}, ' + ODDS + "}"


@pytest.mark.parametrize(
    "reply",
    [
        EXACT,
        f"I hold white, so it is plum.\n```json\n{json.dumps(json.loads(EXACT), indent=2)}\n```\nDone.",
        '<think>{"certain": {}, "odds": {}}</think>' + EXACT,
        '{"certain": {}, "odds": {}} was a draft. Final answer: ' + EXACT,
        '{"certain": {"CARD": "PLACE", ...}, "odds": {"CARD": CHANCE, ...}} is the form. ' + EXACT,
        "{'Certain': {'Prof. Plum': 'In the Envelope', 'white': 'Seat 0', 'rope': null,}, // sure\r\n"
        "odds: {Rope: 50%, 'Lead Pipe': '1/2', hall: 75, study: 25}}",
    ],
)
def test_the_exact_answer_as_models_write_it(reply):
    score = score_reply(QUESTION, reply)
    assert (score, score.reward) == ((True, ["plum"], [], [], 0), 1)


def test_a_flawed_answer():
    score = score_reply(
        QUESTION, '{"certain": {"plum": 1, "hall": "envelope"}, "odds": {"white": 1, "rope": 1, "hall": 1}}'
    )
    assert score[:4] == (True, [], ["plum", "hall"], ["plum"])
    assert score.distance == pytest.approx((1 + 0.5 + 0.25) / 3)
    assert score.reward == pytest.approx((1 - score.distance) / 2)


@pytest.mark.parametrize(
    "reply",
    [
        "It was plum.",
        '{"certain": {"plum": "envelope"}}',
        '{"certain": {}, "odds": {"plum": 1}}',
        EXACT + " or " + EXACT.replace("envelope", "seat 1"),
        EXACT.replace('"envelope"', '"envelope", "Plum": "seat 1"'),
        EXACT.replace("envelope", "seat 1 or envelope"),
        EXACT.replace("envelope", "not the envelope"),
        EXACT.replace("envelope", "seat 4"),
        EXACT.replace("rope", "banana"),
        *(EXACT.replace("0.75", chance) for chance in ("-1", "NaN", "1e999", "1/0", "0,75", "high")),
    ],
)
def test_an_unreadable_answer_earns_nothing(reply):
    score = score_reply(QUESTION, reply)
    assert (score, score.reward) == ((False, [], [], ["plum"], 1), 0)


@given(st.integers(0, len(EXACT)), st.integers(0, 9), st.text(max_size=4))
def test_any_text_gets_a_score(at, dropped, added):
    assert 0 <= score_reply(QUESTION, EXACT[:at] + added + EXACT[at + dropped :]).reward <= 1


def test_the_scorer_refuses_what_is_no_question():
    for question, words in [("text", "whole parsed line"), (QUESTION | {"format": 2}, "upgrade")]:
        with pytest.raises(CluedoError, match=words):
            score_reply(question, EXACT)


def scripted(*suggestions):
    """Seat 0's view of three seats with two cards each. A suggestion is followed by the card shown, if any."""
    hands = [["plum", "rope"], ["white", "courtyard"], ["dagger", "games_room"]]
    deal = Deal(envelope=["scarlet", "wrench", "study"], hands=hands)
    game = Game(Rules(3, "none", edition="3x3x3"), deal=deal, first=0)
    for cards in map(str.split, suggestions):
        game.apply(f"suggest {' '.join(cards[:3])}")
        for card in cards[3:]:
            game.apply(f"show {card}")
    return game.view(0)


def test_each_difficulty_in_positions_worked_out_on_paper():
    # Seat 0 sees white, which leaves scarlet. Seat 2 cannot have shown white or rope, so it has games_room.
    opening = ["white rope study white", "white rope games_room games_room"]
    easy = {"white": "seen", "scarlet": "elimination", "games_room": "elimination"}
    # Seat 1 then shows wrench or courtyard, which settles nothing yet.
    first_round = [*opening, "scarlet wrench courtyard courtyard"]
    assert difficulties(scripted(*first_round)) == easy
    # Nobody has wrench or study. So that card was courtyard, and dagger is left for Seat 2.
    assert difficulties(scripted(*first_round, "plum wrench study")) == easy | {
        **dict.fromkeys(["wrench", "study"], "elimination"),
        **dict.fromkeys(["courtyard", "dagger"], "chain"),
    }
    # Or Seat 1 also shows dagger or courtyard. Only courtyard explains both with the one card that it has left.
    second_round = [*opening, "scarlet dagger courtyard courtyard"]
    assert difficulties(scripted(*first_round, *second_round)) == easy | {"courtyard": "counting", "study": "counting"}


@pytest.mark.parametrize(
    "keywords",
    [
        {"answers": "all", "summon": False},
        {"players": 2},
        {"players": 5, "bonus_cards": True},
        *({"preset": name} for name in ("tiny", "speed-clue", "large")),
    ],
)
def test_pencil_steps_are_sound_and_certain_cards_are_where_every_deal_has_them(keywords):
    for view in positions(Rules(**keywords), 4, seed=1, graded=True):
        certain = certain_cards(view)
        ticks = {card: holder for holder, card in pencil_rounds(view) if holder not in (view.seat, "face_up")}
        assert ticks.items() <= certain.items()
        assert certain
        for rng in range(5):
            deal = view.sample_deal(rng)
            piles = {**dict(enumerate(deal.hands)), "envelope": deal.envelope, "face_down": deal.face_down}
            assert all(card in piles[holder] for card, holder in certain.items())


def test_the_yardsticks(cluedo):
    out = cluedo("quiz", "bayesian", "--questions", 12, "--json", "quiz.json", "--export", "questions.jsonl").out
    result = json.loads(Path("quiz.json").read_text())
    assert [result[key] for key in ("format", "questions", "unsound", "missed", "distance")] == [1, 12, 0, 0, 0]
    assert result.keys() >= json.loads((DATA / "language-1" / "quiz.json").read_text()).keys()
    notetaker, logician = result["yardsticks"]["notetaker"], result["yardsticks"]["logician"]
    assert notetaker["unsound"] == logician["unsound"] == logician["missed"] == 0
    assert 0 < logician["distance"] < notetaker["distance"]
    missed = [notetaker["by_difficulty"][level]["missed"] for level in DIFFICULTIES]
    assert missed[0] == 0 < missed[1] < missed[2] == missed[3] == 1
    assert all(word in out for word in (*DIFFICULTIES, "notetaker", "logician"))
    exported = list(map(json.loads, Path("questions.jsonl").read_text().splitlines()))
    assert exported[:3] == make_questions(count=3) != make_questions(count=3, seed=1)
    assert {score_reply(each, each["solution"]).reward for each in exported} == {1}


@pytest.mark.parametrize("preset", ["tiny", "speed-clue"])
def test_no_exported_question_is_asked_though_a_small_game_repeats_its_positions(preset):
    asked, rules = [], Rules(preset=preset)
    run_quiz(LanguageAgent(lambda messages: asked.append(messages) or "", tries=1), rules, 6)
    exported = [each["messages"] for each in make_questions(rules, 6)]
    assert len(asked) == 6
    assert not [messages for messages in asked if messages in exported]


def test_a_run_is_quizzed_on_its_own_rules(cluedo):
    run = DATA / "format-2" / "run"
    cluedo("quiz", run, "--questions", 2, "--json", "quiz.json")
    result = json.loads(Path("quiz.json").read_text())
    assert Rules(**result["rules"]) == trained_rules(run) != Rules()
    assert (result["unanswered"], result["unsound"]) == (0, 0)


def test_no_earlier_file_is_lost(cluedo):
    quiz = "quiz", "logician", "--preset", "tiny", "--questions", 1
    cluedo(*quiz, "--json", "a.json", "--export", "b.jsonl")
    first = Path("a.json").read_text()
    cluedo(*quiz, "--json", "a.json", "--seed", 1)
    assert Path("a.1.json").read_text() == first != Path("a.json").read_text()
    questions = Path("b.jsonl").read_text()
    assert "kept as b.1.jsonl" in cluedo(*quiz, "--json", "b.jsonl").err
    assert Path("b.1.jsonl").read_text() == questions


def test_the_sample_questions_are_still_scored():
    for line in (DATA / "language-1" / "questions.jsonl").read_text().splitlines():
        question = json.loads(line)
        assert score_reply(question, question["solution"]).reward == 1


def test_a_model_takes_the_quiz_through_an_outage(server, cluedo, refused):
    questions = [as_question(view, "") for view in positions(Rules(preset="speed-clue"), 4, 0, graded=True)]
    solutions = {each["messages"][0]["content"]: each["solution"] for each in questions[1:]}
    server.reply = lambda messages: solutions.get(messages[0]["content"], "\x1b[2J No idea.")
    command = "quiz", f"{server.name},retries=0", "--preset", "speed-clue", "--questions", 4, "--json", "quiz.json"
    server.faults, server.lasting_fault = [None, None], status(503)
    assert re.search("503.*--resume", cluedo(*command, code=2).err)
    assert not Path("quiz.json").exists()
    server.lasting_fault = None
    out = cluedo(*command, "--resume").out
    assert "3 of 6 replies were unreadable" in out
    assert "\x1b" not in out + Path("quiz.json").read_text()
    assert len(server.answered) == len(set(server.answered)) == 6
    result = json.loads(Path("quiz.json").read_text())
    cards = [len(each["certain"]) for each in questions]
    assert (result["unanswered"], result["unsound"], result["distance"]) == (1, 0, 0.25)
    assert result["missed"] == cards[0] / sum(cards)


def test_a_model_that_claims_too_much():
    reply = '{"certain": {"plum": "seat 1", "rope": "seat 1"}, "odds": {"plum": 1, "rope": 1, "study": 1}}'
    result = run_quiz(LanguageAgent(lambda messages: reply), Rules(preset="tiny"), 3)
    assert (result["unsound"], result["missed"], result["claims"]) == (1, 1, 6)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "give an agent"),
        (["random"], "states no deductions"),
        (["logician", "--questions", 0], "--questions"),
        (["logician", "--json", "a", "--export", "a"], "would replace"),
        (["llm:function=stand_in_server:first_legal,beliefs=true"], "drop beliefs"),
    ],
)
def test_refusals(refused, arguments, words):
    assert words in refused("quiz", *arguments)


@pytest.mark.parametrize("share", [0.02, 0.5])
@pytest.mark.parametrize("together", [False, True])
def test_intervals_cover_whether_or_not_a_questions_cards_fall_together(share, together):
    rng, covered = np.random.default_rng(0), 0
    for _ in range(400):
        wholes = rng.integers(1, 10, 30)
        parts = wholes * (rng.random(30) < share) if together else rng.binomial(wholes, share)
        _, (low, high) = share_and_interval(parts, wholes)
        covered += low <= share <= high
        assert high - low < 0.45
    assert covered >= 0.92 * 400
