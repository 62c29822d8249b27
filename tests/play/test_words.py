"""What people read, in both languages."""

import re

import pytest

from cluedo_agents.inference.reading import Reason
from cluedo_agents.play.choices import action_in_words
from cluedo_agents.play.odds import read_beliefs, reading_of
from cluedo_agents.play.words import Teller, variant_in_words, words_in
from cluedo_agents.registry import BUILT_IN
from cluedo_env import Rules
from cluedo_env.render.story import happenings
from support import position, scripted
from table_agents import insisting

ENGINES = r"\d,\d|Seat|None|_|[{}]|\b0\b|-\d{4}|\dx\d"
ENGLISH = r"(?i)\b(the|you|and|with|card|player|shows|cannot|room|board)\b"


def test_both_languages_fill_the_same_blanks_and_describe_every_rival():
    english, finnish = words_in("en"), words_in("fi")
    for key, sentence in english.items():
        assert set(re.findall("{.*?}", sentence)) == set(re.findall("{.*?}", finnish[key])), key
    assert all("|" in finnish[f"rival_{name}"] and finnish[f"agent_{name}"] != name for name in BUILT_IN)


@pytest.mark.parametrize(
    "rules", [Rules(2), Rules(3, bonus_cards=True), Rules(4, "classic-1949", answers="all"), Rules.preset("large")]
)
def test_no_word_is_the_engines_and_no_english_is_left_in_finnish(rules):
    game = position(rules, 1, 200)
    for seat in range(rules.players):
        for language, wrong in (("en", ENGINES), ("fi", f"{ENGLISH}|{ENGINES}")):
            teller = Teller(view := game.view(seat), language, seat)
            lines = [variant_in_words(rules, language), *map(teller.tell, happenings(view))]
            lines += [action_in_words(teller, event.action) for event in game.history()]
            assert [line for line in lines if re.search(wrong, line)] == []
            own = [teller.tell(event) for event in happenings(view) if event.seat == seat]
            assert not any(line.startswith(teller.seats[seat]) for line in own)


def test_a_reason_states_its_inference_in_both_languages():
    game = insisting()
    belief = read_beliefs(game.view(0))
    rope = game.rules.cards.index("rope")

    def told(inference, language, you=0):
        belief.reasons = lambda: [Reason(rope, 1, 2, 0.25, 0.6, inference, 0.1)]
        return reading_of(Teller(game.view(0), language, you), belief)["reasons"][0]

    assert told("holds", "en").startswith("Player 2 probably holds the Rope.")
    assert told("seeks", "en") == (
        "Player 2 has named the Rope twice, and has probably not found that card either. "
        "In the envelope: 25% on the facts, ~60% as read."
    )
    inferences = ["holds", "may_hold", "found", "seeks", "lacks", "may_lack"]
    finnish = {told(inference, "fi", you) for inference in inferences for you in (0, 1)}
    assert len(finnish) == 12
    assert not any(re.search(ENGLISH, sentence) for sentence in finnish)


def test_the_person_is_spoken_to_and_each_answer_is_told_once():
    game = scripted("roll; move 13,5; roll; move kitchen; suggest green pistol; show pistol", answers="all")
    told = {
        seat: list(map(Teller(game.view(seat), "en", seat).tell, happenings(game.view(seat))))[-2:] for seat in (0, 1)
    }
    assert told == {
        0: [
            "White suggests Green with the Pistol in the Kitchen. Scarlet can answer.",
            "Scarlet shows a card to White. You cannot answer.",
        ],
        1: [
            "You suggest Green with the Pistol in the Kitchen. Scarlet can answer.",
            "Scarlet shows you the Pistol. Plum cannot answer.",
        ],
    }
