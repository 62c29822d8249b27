"""The game's page in Chromium, on one real server, at the sizes of a laptop and of phones."""

import json
import os
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from browser import LAPTOP, PHONE, PHONE_ON_ITS_SIDE, SMALL_PHONE
from cluedo_agents.play.odds import read_beliefs
from cluedo_agents.play.saved import open_record
from cluedo_env import Game, Rules
from support import ROOT, THREE, TWO, played, scripted, start
from table_agents import insisting

expect.set_options(timeout=120_000)
STUDY = ["--participants", "anna,ben", "--preset", "speed-clue", "--players", 3, "--against", "logician"]
NEAR_THE_CENTRE = "roll; move 13,5; roll; move 13,6; roll; move 13,7; roll"
# What is wrong with the screen: that the page can be scrolled, or that the next control is not wholly to be seen.
FAULTS = """() => {
  const { scrollWidth, scrollHeight } = document.documentElement;
  const next = document.querySelector("#confirm, #prompt .hinted, .lit.hinted, #prompt .primary");
  const box = next.getBoundingClientRect();
  const seen = box.top >= 0 && box.bottom <= innerHeight && box.right <= innerWidth;
  const scrolls = scrollWidth > innerWidth || scrollHeight > innerHeight;
  return [scrolls && "scrolls", !seen && next.outerHTML].filter(Boolean);
}"""


class Served:
    def __init__(self, folder):
        self.folder, self.games = folder, 100
        self.start(*STUDY)
        self.anna, self.ben, self.address = re.findall(r"http://\S+", self.said)

    def start(self, *flags):
        path = {"PYTHONPATH": os.pathsep.join([str(ROOT), str(ROOT / "tests")])}
        command = "-m", "cluedo_agents", "play", "--web", "--port", 0, "--seed", 3, "--save", self.folder
        self.process, self.said = start(*command, *flags, cwd=self.folder, env=path), ""
        for line in self.process.stdout:
            self.said += line
            if line.startswith("http"):
                break

    def put(self, game, rival="logician"):
        """The address of this game, among the host's."""
        self.games += 1
        self.path = self.folder / f"cluedo-game-{self.games}.json"
        self.path.write_text(json.dumps(game.record() | {"agents": [None] + [rival] * (game.rules.players - 1)}))
        return f"{self.address}#game-{self.games}"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    server = Served(tmp_path_factory.mktemp("games"))
    yield server
    server.process.terminate()
    assert "Traceback" not in server.process.communicate()[1]
    assert server.process.returncode == 0


def set_up(page, **settings):
    page.click("[popovertarget]")
    for name, value in settings.items():
        page.check(f"[name={name}][value={value}]")
    page.keyboard.press("Escape")


def test_a_whole_game_on_a_phone_with_the_next_thing_always_on_screen(served, browse):
    page = browse(served.address, SMALL_PHONE, "dark")
    expect(page.locator("#deal")).to_be_in_viewport(ratio=1)
    page.check("[name=variant][value=mansion]")
    page.check("[name=players][value='2']")
    page.select_option("[name=rival]", "notetaker")
    assert "Crosses off" in page.inner_text("#about-rivals")
    set_up(page, pace="instant", language="fi")
    expect(page.locator("#about-rivals")).to_contain_text("kirjuri")  # the form is as it was left
    page.dblclick("#deal")
    phases = set()
    while page.wait_for_selector("#hint, #replay").get_attribute("id") != "replay":
        page.tap("#hint")
        page.wait_for_selector("#advice")
        phases.add(phase := page.evaluate("current.state.phase"))
        assert page.evaluate(FAULTS) == []
        page.tap(".lit.hinted" if phase == "move" and not page.is_visible("#confirm") else "#prompt .hinted, #confirm")
    assert phases >= {"start", "move", "suggest"}

    saved = open_record(path := served.folder / "cluedo-game-1.json")
    assert not (served.folder / "cluedo-game-2.json").exists()
    assert (saved.game.is_over, saved.agents, saved.game.rules) == (True, [None, "notetaker"], Rules(2))
    assert all(each.seconds > 0 for each in saved.person.decisions if each.step in saved.person.hints)
    assert page.evaluate("[...document.querySelectorAll('#ending use')].map((use) => use.href.baseVal)")[1:] == [
        f"#{kind}-{card}" for kind, card in zip(("suspect", "weapon", "room"), saved.game.deal.envelope, strict=True)
    ]
    with page.expect_download() as download:
        page.click("#record")
    assert download.value.path().read_bytes() == path.read_bytes()
    page.click("#replay")
    assert page.inner_text("h1") == f"Uusinta: {path.stem}"


def test_a_phone_stays_where_it_was_left(served, browse):
    page = browse(served.put(scripted("roll; move 13,5; roll; move 13,6; roll; move 13,7")), PHONE)
    page.wait_for_selector("#hint")
    assert page.evaluate(FAULTS) == []
    page.check("[name=tab][value=sheet]")
    page.evaluate("byId('sheet-box').scrollTop = 200")
    page.tap("text=Roll the dice")
    page.wait_for_selector(".lit", state="attached")
    assert page.evaluate("[document.body.dataset.tab, byId('sheet-box').scrollTop]") == ["sheet", 200]
    page.check("[name=tab][value=table]")
    expect(page.locator(".plan")).to_be_in_viewport(ratio=1)
    assert page.locator(".plan").bounding_box()["width"] > 240
    page.check("[name=tab][value=sheet]")
    assert page.evaluate("byId('sheet-box').scrollTop") == 200


def test_a_busy_server_is_named_and_asked_again(served, browse):
    page = browse(served.put(scripted()), PHONE)
    page.route("**/move?*", lambda route: route.fulfill(status=429, json={}))
    page.tap("text=Roll the dice")
    expect(page.locator("#notice")).to_contain_text("The table is busy")
    page.unroute("**/move?*")
    page.wait_for_selector(".lit", state="attached")
    assert [event.text for event in Game.load(served.path).history()] == ["roll"]


def test_keys_a_double_click_a_reload_and_a_second_tab(served, browse):
    page = browse(address := served.put(scripted()))
    page.dblclick("text=Roll the dice")
    page.wait_for_selector(".lit:focus")
    assert [event.text for event in Game.load(served.path).history()] == ["roll"]
    page.reload()
    first = page.get_attribute(".lit:focus", "data-action")
    other_tab = page.context.new_page()
    other_tab.goto(address)
    other_tab.wait_for_selector(".lit")

    for key in ("ArrowDown", "ArrowRight", "ArrowUp", "ArrowLeft") * 2:
        if not page.locator(f"rect:focus:not([data-action='{first}'])").count():
            page.keyboard.press(key)
    chosen = int(page.get_attribute("rect.lit:focus", "data-action"))
    with page.expect_response("**/move?*"):
        page.keyboard.press("Enter")
    other_tab.wait_for_function("() => current.state.step > 1")
    assert Game.load(served.path).history()[1].action == chosen != int(first)


def test_a_laptop_shows_the_whole_sheet_and_prompts_in_the_players_words(served, browse):
    page = browse(served.put(Game(Rules.preset("large"), 1, first=0)), LAPTOP)
    page.click("#prompt :text('Accuse…')")
    page.check("[title=Rope] input")
    expect(page.locator("#sheet tfoot")).to_be_in_viewport(ratio=0.99)
    assert page.evaluate(FAULTS) == []
    set_up(page, language="fi")
    expect(page.locator("[title=Köysi] input")).to_be_checked()
    assert page.inner_text("#confirm") == "Syytä"

    page.goto(served.put(scripted("roll; move kitchen; suggest peacock lead_pipe", deal=TWO)))
    expect(page.locator("#prompt .card")).to_have_text([f"Kortti {number}" for number in (1, 2, 3, 4)])
    game = scripted("roll", bonus_cards=True, draws=["ask_opponent"])
    game.apply(next(action for action in game.legal_actions() if game.chance_outcomes(action)))
    page.goto(served.put(game))
    expect(page.locator("#prompt .chip")).to_have_text(["Aino", "Marjaana"])  # though the person holds Aino's card
    assert page.locator(".chip.cleared").count() == 0


@pytest.mark.parametrize("width", [LAPTOP, SMALL_PHONE, PHONE_ON_ITS_SIDE])
def test_a_hint_to_accuse_follows_the_reading_and_leaves_the_cards_in_view(served, browse, width):
    game = played(insisting(), "accuse")
    page = browse(served.put(game), width)
    page.wait_for_selector("#hint")
    page.keyboard.press("Shift+H")
    read = read_beliefs(game.view(0)).envelopes()
    certain = game.view(0).envelopes().flat[read.argmax()]
    assert page.inner_text("#advice").endswith(
        f"gamble: {certain:.0%} on the facts. Reading the rivals puts it at ~{read.max():.0%}."
    )
    picked = page.locator(".chip input:checked").evaluate_all("all => all.map(each => Number(each.value))")
    index = np.unravel_index(read.argmax(), read.shape)
    kinds = game.rules.card_set.kinds
    assert [game.rules.cards[card] for card in picked] == [kind[n] for kind, n in zip(kinds, index, strict=True)]
    assert page.locator(".groups").bounding_box()["height"] > 280
    assert page.evaluate(FAULTS) == []
    expect(page.locator("#advice")).to_be_in_viewport(ratio=0.99)


def test_the_story_stays_on_a_laptop_while_three_cards_are_picked(served, browse):
    page = browse(served.put(insisting()))
    for address in (None, served.put(scripted(NEAR_THE_CENTRE))):
        if address:
            page.goto(address)
            page.click("text=Accuse in the centre")
        page.wait_for_selector(".chips:nth-child(3)")
        expect(page.locator("#story li").last).to_be_in_viewport(ratio=0.9)
        assert page.locator("#story").bounding_box()["height"] > 150
        assert page.evaluate(FAULTS) == []


@pytest.mark.parametrize("width", [SMALL_PHONE, PHONE_ON_ITS_SIDE])
def test_a_phone_shows_every_move_and_no_badge_covers_the_board(served, browse, width):
    page = browse(served.put(scripted(NEAR_THE_CENTRE)), width)
    page.wait_for_selector("text=Accuse in the centre")
    assert page.locator(".moves button").count() == 9
    for button in page.locator(".moves button").all():
        expect(button).to_be_in_viewport(ratio=0.99)

    page.goto(served.put(scripted("roll; move 13,5; roll; move 13,6; roll; move study; suggest plum rope")))
    badges = page.locator(".badge")
    expect(badges).to_have_text(["shows", "asks"])
    lowest = max(box["y"] + box["height"] for box in (badge.bounding_box() for badge in badges.all()))
    assert lowest <= page.locator(".plan").bounding_box()["y"]


def test_the_self_filling_sheet_tells_cards_in_the_envelope_from_those_that_are_not(served, browse):
    # Nobody holds Peacock. Player 3 must hold the Pistol, which only a deduction shows.
    game = played(Game(Rules(3, "none"), deal=THREE, first=0), "suggest peacock rope study")
    played(game, "suggest plum pistol study; show pistol; suggest peacock rope study; show rope")
    page = browse(served.put(game))
    page.click("#hint")
    page.wait_for_selector("#advice")
    for title, sign in [("Peacock: Envelope", "yes"), ("Green: Envelope", "no"), ("Pistol: Envelope", "")]:
        assert page.inner_text(f"#sheet [title='{title}']") == sign
    assert page.inner_text("#sheet [title='Pistol: Guess']") == "no"
    assert page.inner_text("#sheet [title='Dagger: Guess']").startswith("~")


def test_no_broken_link_leaves_a_blank_page_or_raw_json(served, browse):
    page = browse(served.address[:-5], PHONE)
    assert "This link does not work" in page.inner_text("p[lang=en]")
    served.put(scripted())
    page.goto(served.address.replace("/?", f"/games/{served.games}/replay?"))
    assert "only once the game is over" in page.inner_text("p[lang=en]")
    page.click("text=Start page")
    page.wait_for_selector("#deal")

    without_its_rival = served.put(scripted(), "support:Drifter")
    damaged = served.put(scripted())
    served.path.write_text("{")
    for address, said in [
        (f"{served.address}#game1", "no game at that address"),
        (without_its_rival, "--against"),
        (f"{served.address}#game-9999", "no game at that address"),
        (damaged, "cannot be read"),
    ]:
        page.goto(address)
        expect(page.locator("#notice:visible")).to_contain_text(said)
        expect(page.locator("#deal")).to_be_visible()


def test_a_server_that_hangs_is_named_and_asked_again(served, browse):
    page = browse(served.put(scripted()), PHONE)
    page.route("**/move?*", lambda route: None, times=1)  # it is never answered
    page.tap("text=Roll the dice")
    expect(page.locator("#prompt")).to_have_text("Waiting for the server…")
    expect(page.locator("#notice")).to_contain_text("The server is not answering")
    page.wait_for_selector(".lit", state="attached")
    assert [event.text for event in Game.load(served.path).history()] == ["roll"]


def test_a_finished_game_takes_no_marks_and_can_be_reviewed(served, browse):
    game = played(Game(Rules(3, "none"), deal=THREE, first=0), "accuse; accuse peacock lead_pipe bathroom")
    page = browse(served.put(game))
    page.wait_for_selector("#replay")
    page.check("[name=sheet][value=manual]")
    expect(page.locator("#sheet-help")).to_contain_text("takes no more marks")
    page.click("#sheet [title='Peacock: Envelope']")
    assert page.locator(".cell.written, .cell:not(.fixed)").count() == 0
    page.click("#replay")
    page.click("#ask-review")
    assert page.inner_text("#findings p") == "Looked at every decision of yours: 1 of 1."


def test_a_slow_click_skips_to_the_end_while_the_rivals_play_on(served, browse):
    page = browse(served.put(played(Game(Rules(3, "none"), deal=THREE, first=0), "accuse; accuse green rope study")))
    page.hover("#skip")
    page.mouse.down()
    page.wait_for_function("(step) => current.state.step > step", arg=page.evaluate("current.state.step"))
    page.mouse.up()
    assert page.evaluate("current.skipping")
    assert "(logician) won" in page.inner_text("#ending:visible")


def test_participants_share_a_browser_and_a_page_outlives_its_server(served, browse):
    page = browse(served.anna, PHONE)
    assert page.inner_text("#setup:visible").count("Speed Clue") == 0
    assert page.locator("#setup select:visible, [name=first_sheet][value=exact]").count() == 0
    page.check("[name=first_sheet][value=manual]")
    set_up(page, pace="instant", theme="dark")
    page.click("#deal")
    page.wait_for_selector("#prompt .heading")
    assert page.locator("#hint").count() == 0
    other = page.context.new_page()
    other.goto(served.ben)
    assert other.inner_text("#participant:visible") == "You are playing as ben."
    assert other.evaluate("[preferences.theme, byId('setup').first_sheet.value, byId('saved').hidden]") == [
        "system",
        "filled",
        True,
    ]

    served.process.kill()
    served.process.communicate()
    page.check("[name=tab][value=sheet]")
    cell = page.locator(".cell:not(.fixed)").first
    cell.tap()
    expect(page.locator("#notice")).to_contain_text("The connection is lost")
    served.start()  # with none of the study's flags
    expect(page.locator("#notice")).to_have_text("Connected again.")
    page.evaluate("current.marking")
    assert [
        list(row.values()) for row in open_record(served.folder / "anna" / "cluedo-game-1.json").person.marks.values()
    ] == [["no"]]

    page.route("**/mark?*", lambda route: route.abort())  # and the tab is closed before this mark gets through
    cell.tap()
    page.close()
    other.goto(f"{served.anna}#game-1")
    expect(other.locator(".cell.written")).to_have_class(re.compile("yes"))
    assert other.evaluate("request('games/1')")["sheet"]["marks"].popitem()[1] == "yes"
