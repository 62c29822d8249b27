"""The replay: its page in Chromium, and its GIF."""

import json
import re
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect

from browser import PHONE
from cluedo_agents.play.animation import wrap
from cluedo_agents.play.odds import read_beliefs, reading_of
from cluedo_agents.play.saved import positions
from cluedo_agents.play.sheets import exact_sheet
from cluedo_agents.play.words import Teller
from cluedo_env import Game, Rules, View
from cluedo_env.render.picture import font
from support import THREE, played, position, scripted
from table_agents import at_random, insisting

NASTY = "</script><script>alert(1)</script>"


def cell(page, card, holder):
    return page.inner_text(f"#sheet [title='{card}: {holder}']")


def test_the_replay_steps_through_board_story_and_beliefs(cluedo, browse):
    game = scripted("roll; move kitchen; suggest green pistol; show pistol")
    Path("game.json").write_text(json.dumps(game.record() | {"agents": [NASTY, None, "=1+1"]}))
    cluedo("replay", "--no-review", "game.json")
    page = browse("game.html")
    assert NASTY in page.inner_text("#seats")
    assert page.inner_text("#sheet thead td") == "White's sheet"  # the person's
    page.select_option("#seat", "0")
    assert cell(page, "Pistol", "Scarlet") == f"{scripted().view(0).probability('pistol', 2):.0%}"
    began = page.get_attribute("#piece-plum", "style")
    for key in ("ArrowRight",) * 3 + ("ArrowLeft",):
        page.keyboard.press(key)
    assert page.inner_text("#story .now") == "Plum enters the Kitchen."
    assert page.get_attribute("#piece-plum", "style") != began
    page.fill("#slider", "4")
    assert cell(page, "Pistol", "Scarlet") == "yes"
    page.select_option("#seat", "1")
    assert cell(page, "Pistol", "Scarlet") == f"{game.view(1).probability('pistol', 2):.0%}"

    page.reload()
    assert page.inner_text("#step") == "4 / 4"
    assert page.input_value("#seat") == "1"
    assert cell(page, "Scarlet", "White") == "yes"


def test_the_replay_shows_the_accusers_sheet_and_which_agent_won_or_forfeited(cluedo, browse):
    before = played(Game(Rules(3, "none"), deal=THREE, first=0), "accuse")
    game = played(before.copy(), "accuse green dagger kitchen; accuse; accuse peacock lead_pipe bathroom")
    for seat in (2, 1):
        extras = {"agents": ["random", "reader", "mine:Own"], "forfeits": [{"seat": seat, "step": 1, "error": NASTY}]}
        Path(f"deal-{seat}.json").write_text(json.dumps(game.record() | extras))
        cluedo("replay", "--no-review", f"deal-{seat}.json")
    page = browse("deal-2.html")
    for part in ("deal-2", "3 players", "Player 2 (reader) won.", "Player 3 (mine:Own) forfeited after step 1", NASTY):
        assert part in page.inner_text("header")
    page.select_option("#seat", "2")
    page.fill("#slider", "2")
    assert "Player 1 is out. On the facts, its chance was <1%." in page.inner_text("#now")
    assert (page.inner_text("#sheet thead td"), cell(page, "Green", "Envelope")) == ("Player 1's sheet", "25%")
    assert game.view(0).probability("green", "envelope") != before.view(0).probability("green", "envelope") == 0.25
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#sheet thead td") == "Player 3's sheet"
    page.keyboard.press("End")
    assert page.locator("#seats .badge").all_inner_texts() == ["out", "won", "forfeit"]

    page = browse("deal-1.html")
    page.keyboard.press("End")
    assert page.inner_text("#ending").startswith("Nobody won: Player 2 (reader) had forfeited")
    assert page.locator("#seats .badge").all_inner_texts() == ["out", "forfeit"]
    assert "stand-in" in page.inner_text("#seats")
    assert page.inner_text("#story li >> nth=0") == "Player 1 decides to accuse."
    assert page.inner_text("#story .now").startswith("Player 2 (stand-in) accuses")


def test_where_all_answer_every_sheet_follows_every_show_and_thirty_cards_fit_a_laptop(cluedo, browse):
    game = at_random(Rules.preset("large", answers="all"), 0, 12)
    game.save("game.json")
    cluedo("replay", "--no-review", "game.json")
    page = browse("game.html")
    shown = page.evaluate("data.steps.map((step) => step.sheets.map((number) => data.sheets[number]))")
    assert shown == [[exact_sheet(each.view(seat)) for seat in range(4)] for each in positions(game)]
    expect(page.locator("#sheet tfoot")).to_be_in_viewport(ratio=0.99)


def test_read_odds_stand_apart_from_certain_ones_with_their_reason(cluedo, browse):
    (game := insisting()).save("game.json")
    cluedo("replay", "--no-review", "game.json")
    page = browse("game.html")
    page.keyboard.press("End")
    belief = read_beliefs(game.view(0))
    read, certain = (each.probability("lead_pipe", "envelope") for each in (belief, game.view(0)))
    assert re.search("Player [23] .*(probably|plays as if)", page.inner_text(".read-note"))
    assert f"{belief.reasons()[0].counted:.0%} on the facts" in page.inner_text(".read-note")
    assert cell(page, "Lead Pipe", "Envelope") == f"{certain:.0%}"
    assert cell(page, "Lead Pipe", "Guess") == f"~{min(max(read, 0.01), 0.99):.0%}"
    assert cell(page, "Rope", "Guess") == ""  # it is in the hand, as the sheet shows
    looks = "(cell) => ['color', 'fontStyle'].map((key) => getComputedStyle(cell)[key])"
    assert not set(page.eval_on_selector("td.read", looks)) & set(page.eval_on_selector(".cell.odds", looks))


def test_the_read_odds_on_the_page_are_the_posteriors_at_every_step(cluedo, browse):
    (game := position(Rules(3), 0, 14)).save("game.json")
    cluedo("replay", "--no-review", "game.json")
    shown = browse("game.html").evaluate(
        "data.steps.map((step) => step.readings.map((number) => data.readings[number]))"
    )
    teller = Teller(game.view(0), "en")
    wanted = [[reading_of(teller, read_beliefs(each.view(seat))) for seat in range(3)] for each in positions(game)]
    assert shown[1:] == wanted[1:]


def test_six_players_beliefs_can_be_followed_on_a_phone_in_the_dark(cluedo, browse):
    position(Rules(6, "classic-1949"), 0, 12).save("game.json")
    cluedo("replay", "--no-review", "game.json", "--language", "fi")
    page = browse("game.html", PHONE, "dark")
    page.locator("#sheet tfoot").scroll_into_view_if_needed()
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE
    for part in (
        "#sheet thead td",
        "#sheet thead [title=Kirjekuori]",
        "#sheet tbody:last-of-type th >> nth=-1",
        "#on",
        "#slider",
        "#now",
    ):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    assert min(button.bounding_box()["height"] for button in page.locator("nav button").all()) >= 44
    sizes = page.locator(".label > *").evaluate_all(
        "all => all.map(each => parseFloat(getComputedStyle(each).fontSize))"
    )
    assert min(sizes) >= 10
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(22, 20, 28)"


@pytest.mark.parametrize("rules", [Rules(6, bonus_cards=True, summon=False), Rules.preset("large")])
def test_any_variant_becomes_a_page_and_a_gif(cluedo, rules):
    game = at_random(rules, 0, 8)
    game.save("game.json")
    cluedo("replay", "--no-review", "game.json", "--gif", "game.gif", "--language", "fi")
    assert "Keittiö" in Path("game.html").read_text("utf-8")
    with Image.open("game.gif") as animation:
        assert animation.n_frames == len(game.history()) + 1


def test_a_gifs_captions_are_whole():
    caption = "Pekka Purppuravalo epäilee: " + "Regina Päiväperhonen, " * 12 + "vastaa."
    lines = wrap(caption, 300)
    assert " ".join(lines) == caption
    assert max(map(font(15).getlength, lines)) <= 300


def test_a_long_replay_counts_beliefs_only_for_news_and_shows_its_progress(cluedo, monkeypatch):
    game = Game(Rules(3, "none"), deal=THREE, first=0)
    for _ in range(300):
        game.apply("suggest green pistol kitchen")
        if game.view(0).phase == "show":
            game.apply(game.legal_actions()[0])
    game.save("game.json")
    counted, count = [], View.probabilities
    monkeypatch.setattr(View, "probabilities", lambda view: counted.append(view.seat) or count(view))
    monkeypatch.setattr("cluedo_agents.play.replay.MAX_READINGS", 5)
    monkeypatch.setattr("cluedo_agents.cli.replay.QUICK_STEPS", 100)
    assert "steps 500 of 500" in cluedo("replay", "--no-review", "game.json").err
    assert len(counted) < 30


def test_a_damaged_record_gets_one_line_and_a_record_is_never_replaced(refused):
    scripted("roll").save("game.json")
    assert "would replace" in refused("replay", "game.json", "--out", "game.json")
    assert "would replace" in refused("replay", "game.json", "--gif", "game.json")
    Path("game.json").write_text(Path("game.json").read_text()[:500])
    assert "not valid JSON" in refused("replay", "game.json")
