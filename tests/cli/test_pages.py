"""The pages, in Chromium."""

import json
import shutil
from pathlib import Path

import pytest
from PIL import Image

from cluedo_agents.registry import CHAMPION
from cluedo_env import Rules
from support import position, scripted

NASTY = "</script><script>alert(1)</script>"


def test_the_replay_steps_through_board_story_and_beliefs(cluedo, browse):
    game = scripted("roll; move kitchen; suggest green pistol; show pistol")
    Path("game.json").write_text(json.dumps(game.record() | {"agents": [NASTY, None, "=1+1"]}))
    cluedo("replay", "game.json")
    page = browse("game.html")
    pistol_at_scarlet = page.locator("#sheet tbody tr").nth(9).locator("td").nth(2)
    assert NASTY in page.inner_text("#seats")
    assert pistol_at_scarlet.inner_text() == f"{scripted().view(0).probability('pistol', 2):.0%}"
    began = page.get_attribute("#plum", "style")
    for key in ("ArrowRight",) * 3 + ("ArrowLeft",):
        page.keyboard.press(key)
    assert page.inner_text("#story .now") == "Plum enters Kitchen."
    assert page.get_attribute("#plum", "style") != began
    assert page.evaluate("(box => box.scrollWidth <= box.clientWidth)(document.querySelector('.wide'))")
    page.fill("#slider", "4")
    assert pistol_at_scarlet.inner_text() == "yes"
    page.select_option("#seat", "1")
    assert pistol_at_scarlet.inner_text() == f"{game.view(1).probability('pistol', 2):.0%}"


def test_the_report_shows_its_plots_and_keeps_names_as_text(cluedo, browse):
    shutil.copytree(CHAMPION, "<script>$x^$")
    cluedo("tournament", "<script>$x^$", "support:Raiser", "logician", "--deals", 2, "--out", "t")
    page = browse("t/report.html")
    assert "<script>$x^$" in page.inner_text("body")
    assert "RuntimeError: <script>alert(1)</script>" in page.inner_text("body")
    assert page.evaluate("[document.scripts.length, [...document.images].filter(i => i.naturalWidth).length]") == [0, 3]


@pytest.mark.parametrize("rules", [Rules(2, "classic-1949"), Rules(6, bonus_cards=True)])
def test_any_variant_becomes_a_page_and_a_gif(cluedo, rules):
    position(rules, 0, 12).save("game.json")
    cluedo("replay", "game.json", "--gif", "game.gif", "--language", "fi")
    assert "Keittiö" in Path("game.html").read_text()
    with Image.open("game.gif") as animation:
        assert animation.n_frames == 13


def test_a_damaged_record_gets_one_line_and_a_record_is_never_replaced(refused):
    scripted("roll").save("game.json")
    assert "would replace" in refused("replay", "game.json", "--out", "game.json")
    Path("game.json").write_text(Path("game.json").read_text()[:500])
    assert "not valid JSON" in refused("replay", "game.json")
