"""The replay's review: whose decisions it judges, what it claims, and its page in Chromium."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from browser import LAPTOP, SMALL_PHONE
from cluedo_agents import make_agent
from cluedo_agents.play import review
from cluedo_agents.play.odds import read_beliefs
from cluedo_agents.play.playouts import Plan, gains_of
from cluedo_agents.play.replay import replay_page
from cluedo_agents.play.saved import Forfeit, SavedGame
from cluedo_agents.play.words import Teller
from cluedo_env import Game, Rules
from support import THREE, played, position, scripted
from table_agents import finished_by, insisting


def rash():
    """The second player accuses at once, and is out."""
    return played(Game(Rules(3, "none"), deal=THREE, first=1), "accuse; accuse green rope kitchen")


@pytest.mark.parametrize("width", [LAPTOP, SMALL_PHONE])
def test_a_player_who_went_out_early_can_be_chosen_and_the_review_says_what_it_looked_at(
    cluedo, browse, monkeypatch, width
):
    monkeypatch.setattr(review, "MAX_DECISIONS", 2)
    game = finished_by(rash())
    Path("game.json").write_text(json.dumps(game.record() | {"agents": ["gambler"] * 3}))
    cluedo("replay", "game.json")
    page = browse("game.html", width)
    assert re.match(r"Looked at only some decisions by Player 1, .*: 2 of \d+\.", page.inner_text("#findings"))
    page.keyboard.press("End")
    page.select_option("#reviewed", "1")
    assert page.inner_text("#findings p") == "Looked at every decision by Player 2: 1 of 1."
    assert page.inner_text("#findings small").endswith("gambler, gambler, gambler.")
    page.click("#findings button")
    assert (page.input_value("#slider"), page.input_value("#seat")) == ("0", "1")
    claim = re.fullmatch(
        r"Player 2 chose “Accuse Green with the Rope in the Kitchen” \(<1% on the facts, ~\d% as read\)\. "
        r"“Suggest .*” wins at least (\d+) more games in 100\.",
        page.inner_text(".regret"),
    )
    assert 10 < int(claim[1]) < 50  # about a fair share, where the accusation had next to no chance
    page.reload()
    assert page.input_value("#reviewed") == "1"


def test_an_advised_square_is_named_and_marked_on_the_board(tmp_path, browse):
    view = scripted("roll").view(0)
    choice = review.Choice(1, view, Plan(view.action("move kitchen")))
    regret = review.Regret(choice, read_beliefs(view), Plan(view.action("move 13,5")), 0.129)
    reviews = [review.SeatReview(1, 1, [regret], ["gambler"] * 3, True)] * 3
    saved = SavedGame(scripted("roll; move kitchen"), [None] * 3)
    (tmp_path / "game.html").write_text(replay_page(saved, "game", Teller(view, "en"), reviews), "utf-8")
    page = browse(tmp_path / "game.html", SMALL_PHONE)
    assert re.search("square in row 14 and column 6, near the .*” wins at least 12 more", page.inner_text("#findings"))
    page.click("#findings button")
    square = page.locator(".lit")
    expect(square).to_be_in_viewport()
    assert (square.get_attribute("x"), square.get_attribute("y")) == ("5.1", "13.1")


def test_against_unknown_rivals_only_an_accusation_is_judged_and_no_figure_is_given(monkeypatch):
    monkeypatch.setattr(review, "_played_out", lambda suspect, *_: suspect)  # every suspect would hold
    monkeypatch.setattr(review, "_LEAST_GAIN", 0)
    game = played(rash(), "suggest plum rope study; show rope")
    named, unnamed = (SavedGame(game, agents) for agents in (["gambler"] * 3, [None, "gambler", "gambler"]))
    assert [len(each.regrets) for each in review.review(named)] == [0, 1, 1]
    reviews = review.review(unnamed)
    assert [(each.judged, len(each.regrets)) for each in reviews] == [(0, 0), (1, 1), (0, 0)]
    page = replay_page(unnamed, "game", Teller(game.view(0), "en"), reviews)
    findings = json.loads(re.search('type="application/json">(.*?)</script>', page)[1])["reviews"][1]
    assert findings["regrets"][0]["text"].endswith("probably wins more.")
    assert "only an accusation by Player 2 can be judged" in findings["scope"]


def test_a_stand_ins_decisions_are_not_the_seats():
    game = position(Rules(3), 0, 40)
    whole = review.choices_in(SavedGame(game, ["random"] * 3))
    cut = review.choices_in(SavedGame(game, ["random"] * 3, [Forfeit(1, 20, "it failed")]))
    steps = [choice.step for choice in whole[1]]
    assert [choice.step for choice in cut[1]] == [step for step in steps if step < 20] != steps
    assert len(cut[0]) == len(whole[0])


def test_what_the_search_says_is_not_claimed_unless_it_holds_when_played_out(monkeypatch):
    class Boaster:
        """It says that asking about one's own three cards, which teaches nothing, always wins."""

        def action_values(self, view, actions, rng, belief):
            return {actions[0]: 0.0, view.action("suggest plum rope study"): 1.0}

    game = played(insisting(), "suggest peacock lead_pipe bathroom")
    monkeypatch.setattr(review, "MAX_DECISIONS", 1)
    monkeypatch.setattr(review, "make_agent", lambda name: Boaster() if name == review.SEARCH else make_agent(name))
    found = review.review(SavedGame(game, ["gambler"] * 3))[0]
    assert (found.judged, found.regrets) == (1, [])


@pytest.mark.parametrize(
    ("rivals", "actions"),
    [(["gambler", "logician"], "suggest green pistol kitchen"), ([None, None], "accuse; accuse green pistol kitchen")],
)
def test_a_misread_table_makes_no_claim(monkeypatch, rivals, actions):
    """The page's reading is made sure of one envelope, which neither the true policies nor the facts bear out."""

    def misread(view):
        belief = read_beliefs(view)
        chances = np.zeros(view.rules.card_set.shape)
        chances.flat[np.flatnonzero(view.envelopes())[0]] = 1
        belief.envelopes = lambda: chances
        return belief

    monkeypatch.setattr(review, "read_beliefs", misread)
    game = played(Game(Rules(3, "none"), deal=THREE, first=0), actions)
    found = review.review(SavedGame(game, ["gambler", *rivals]))[0]
    assert (found.judged, found.regrets) == (1, [])


def test_playing_out_agrees_with_single_games():
    belief, rng = read_beliefs(insisting().view(0)), np.random.default_rng(0)
    suggestion, hopeless = (belief.view.action(f"{verb} plum rope study") for verb in ("suggest", "accuse"))
    table = [make_agent("gambler")] * 3
    gains = gains_of(Plan(suggestion), Plan(belief.view.action("accuse"), hopeless), belief, table, 1000, rng)
    wins = [finished_by(played(belief.sample_game(rng), "suggest plum rope study")).winner == 0 for _ in range(200)]
    assert gains.mean() == pytest.approx(np.mean(wins), abs=0.09)
    assert gains.mean() > 0.1


def test_a_record_cannot_make_the_review_run_a_users_agent():
    found = review.review(SavedGame(rash(), ["no_such_module:Agent", "sleuth:search=99999", "logician"]))
    assert found[0].played_on_by == ["sleuth", "gambler", "logician"]
