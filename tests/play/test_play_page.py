"""Whole games through the page, in Chromium."""

import json

import pytest

from browser import LAPTOP, PHONE
from cluedo_env import Game
from support import scripted, start

FITS = "document.documentElement.scrollWidth <= innerWidth"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("games")
    server = start("-m", "cluedo_agents", "play", "--web", "--port", 0, "--seed", 3, "--save", folder, cwd=folder)
    yield next(line for line in server.stdout if line.startswith("http")).strip(), folder
    server.terminate()
    assert "Traceback" not in server.communicate()[1]
    assert server.returncode == 0


def set_up(page, **settings):
    page.click("[popovertarget]")
    for name, value in settings.items():
        page.check(f"[name={name}][value={value}]")
    page.keyboard.press("Escape")


def follow_the_hints(page, press):
    """Play to the end, and return the phases that came up."""
    phases = set()
    while (control := page.wait_for_selector("#hint, #skip, #replay").get_attribute("id")) != "replay":
        press(f"#{control}")
        if control == "hint":
            page.wait_for_selector("#advice")
            phase, fits = page.evaluate(f"[current.state.phase, {FITS}]")
            assert fits
            phases.add(phase)
            press(".lit.hinted" if phase == "move" and not page.is_visible("#confirm") else "#prompt .hinted, #confirm")
    return phases


@pytest.mark.parametrize(
    ("width", "theme", "language", "variant"), [(LAPTOP, "light", "en", "mansion"), (PHONE, "dark", "fi", "speed")]
)
def test_a_whole_game_from_the_lobby_to_the_replay(served, browse, width, theme, language, variant):
    address, folder = served
    page = browse(address, width, theme)
    set_up(page, pace="instant", language=language)
    page.wait_for_selector("#deal:text('Jaa kortit')" if language == "fi" else "#deal")
    page.check(f"[name=variant][value={variant}]")
    page.check("[name=players][value='3']")
    games = set(folder.iterdir())
    page.dblclick("#deal")
    phases = follow_the_hints(page, page.tap if width == PHONE else page.click)
    assert phases >= ({"start", "move", "suggest"} if variant == "mansion" else {"start", "end"})

    (path,) = set(folder.iterdir()) - games
    game = Game.load(path)
    assert game.is_over
    assert json.loads(path.read_text())["person"]["hints"]
    assert page.evaluate("[...document.querySelectorAll('#ending use')].map((use) => use.href.baseVal)")[1:] == [
        f"#{kind}-{card}" for kind, card in zip(("suspect", "weapon", "room"), game.deal.envelope, strict=True)
    ]
    with page.expect_download() as download:
        page.click("#record")
    assert download.value.path().read_bytes() == path.read_bytes()
    page.click("#replay")
    assert page.inner_text("h1") == f"{'Uusinta' if language == 'fi' else 'Replay'}: {path.stem}"


def test_keys_a_double_click_a_reload_and_a_second_tab(served, browse):
    address, folder = served
    path = folder / "cluedo-game-90.json"
    path.write_text(json.dumps(scripted().record() | {"agents": [None, "gambler", "gambler"]}))
    page = browse(f"{address}#game-90")
    page.dblclick("text=Roll the dice")
    page.wait_for_selector(".lit:focus")
    assert [event.text for event in Game.load(path).history()] == ["roll"]

    cell = "#sheet [title='Dagger: White']"
    with page.expect_response("**/mark?*"):
        page.press(cell, "Enter")
    page.reload()
    assert page.inner_text(cell) == "no"
    first = page.get_attribute(".lit:focus", "data-action")
    other_tab = browse(f"{address}#game-90")
    other_tab.wait_for_selector(".lit")

    for key in ("ArrowDown", "ArrowRight", "ArrowUp", "ArrowLeft") * 2:
        if (
            page.evaluate("document.activeElement.tagName") != "rect"
            or page.get_attribute(":focus", "data-action") == first
        ):
            page.keyboard.press(key)
    chosen = int(page.get_attribute("rect.lit:focus", "data-action"))
    with page.expect_response("**/move?*"):
        page.keyboard.press("Enter")
    other_tab.wait_for_function("() => current.state.step > 1")
    assert Game.load(path).history()[1].action == chosen != int(first)
