"""The browser game's server, without a browser."""

import json
import shutil
import threading
from datetime import UTC, datetime
from itertools import chain

import numpy as np
import pytest

from cluedo_agents import make_agent
from cluedo_agents.play import table as table_module
from cluedo_agents.play.odds import read_beliefs
from cluedo_agents.play.saved import open_record
from cluedo_agents.play.sheets import exact_sheet, filled_sheet
from cluedo_agents.play.table import Options
from cluedo_agents.play.web import folder as folder_module
from cluedo_agents.play.web.folder import Folder
from cluedo_agents.play.web.links import Links, Setup
from cluedo_agents.play.web.routes import MAX_REQUEST, make_app
from cluedo_agents.play.web.server import Guard
from cluedo_env import Game, Rules
from random_variants import random_rules
from support import DATA, ROOT, THREE, played, scripted, start
from table_agents import Guest, Ponderer, Sleeper

NEW_GAME = {"key": "a", "variant": "mansion", "rivals": ["gambler", "logician"], "sheet": "manual"}
STUDY = Setup(Rules.preset("speed-clue", players=3), ("logician", "stranger"), "filled", None, "fi")


class Site:
    """A server on a folder, in which `games` are saved first."""

    def __init__(self, folder, *games, against=(), host="127.0.0.1", invite=(), **options):
        folder.mkdir(exist_ok=True)
        for number, game in enumerate(games, 1):
            agents = [None, *([*against, "gambler"][:1] * (game.rules.players - 1))]
            (folder / f"cluedo-game-{number}.json").write_text(json.dumps(game.record() | {"agents": agents}))
        self.links = Links(folder, Setup(Rules(), tuple(against), "filled", "gambler", "en"))
        self.links.invite(invite, STUDY)
        self.links.save()
        self.token, self.tokens = (
            self.links.host.token,
            {each.label: each.token for each in self.links.participants.values()},
        )
        self.app = make_app(Folder(self.links, Options(**options)), Guard(host, self.links).admit)

    def __call__(self, path, body=None, status=200, token=None, **keywords):
        query = {"token": self.token if token is None else token}
        method = "POST" if body is not None or "data" in keywords else "GET"
        body = {} if body is None else {"json": body}
        response = self.app.test_client().open(path, method=method, query_string=query, **body, **keywords)
        assert response.status_code == status, response.text
        return response


def gambled(rules, seed, name="gambler"):
    """A game at each of its steps."""
    game, agent = Game(rules, seed), make_agent(name)
    agent.reset(0, np.random.default_rng(seed))
    while not game.is_over:
        yield game
        game.apply(agent.act(game.view(game.to_move)))


@pytest.mark.parametrize(
    "rules", [Rules(2), Rules(4, bonus_cards=True), Rules(6, "classic-1949", answers="all"), random_rules(1)]
)
def test_no_response_before_the_end_depends_on_hidden_cards(tmp_path, monkeypatch, rules):
    # The adviser has random numbers of its own.
    monkeypatch.setattr(table_module.Table, "_decide", lambda table, agent, view: view.legal_actions()[0])

    def everything(game, name):
        site = Site(tmp_path / name, game)
        step = len(game.history())
        responses = [site(path) for path in ("/lobby", "/games/1", "/games/1/scene")]
        responses += [site(f"/games/1/{secret}", status=403) for secret in ("record", "replay")]
        responses += [site("/games/1/sheet", {"mode": mode}) for mode in ("manual", "filled", "exact")]
        # Were a rival's action tried in the game, its refusal would tell which cards that seat holds.
        shows = [number for number, action in enumerate(rules.action_table) if action.kind == "show"]
        refused = [number for number in shows if number not in game.view(0).legal_actions()]
        responses += [site("/games/1/move", {"step": step, "action": number}, 400) for number in refused[::5]]
        responses += [site("/games/1/rival", {"step": step - 1})]
        responses += [site("/games/1/hint", {"step": step})]
        return [(response.data, [each for each in response.headers if each[0] != "Date"]) for response in responses]

    games = (game.copy() for seed in range(20) for game in gambled(rules, seed))
    twins = ((game, game.view(0).sample_game(seed)) for seed, game in enumerate(games))
    twins = ((game, twin) for game, twin in twins if twin.deal != game.deal and game.turn > 3)
    # The sharpest case: a rival is about to show, and has more of the cards in one game than in the other.
    showing = next((game, twin) for game, twin in twins if len(game.legal_actions()) != len(twin.legal_actions()))
    deciding = next((game, twin) for game, twin in twins if game.to_move == 0)
    for index, (game, twin) in enumerate([showing, deciding]):
        assert everything(game, f"real-{index}") == everything(twin, f"twin-{index}")


@pytest.mark.parametrize("rival", ["table_agents:Ponderer", "table_agents:Blabber", "gambler"])
def test_one_matching_card_or_several_gives_the_same_response_at_the_same_time(tmp_path, monkeypatch, rival):
    class Clock:
        """Stands still but for sleeping."""

        now = 0.0

        def monotonic(self):
            return self.now

        def sleep(self, seconds):
            self.now += seconds

    # White asks, and Scarlet has the kitchen. In the second game Scarlet has Green and the pistol as well.
    opening = "roll; move 13,5; roll; move kitchen; suggest green pistol"
    several = scripted(opening)
    twins = (several.view(0).sample_game(seed) for seed in range(1000))
    one = next(twin for twin in twins if len(twin.legal_actions()) == 1)
    assert len(several.legal_actions()) == 3
    Ponderer.released.clear()
    results = []
    for name, game in (("one", one), ("several", several)):
        monkeypatch.setattr(table_module, "time", clock := Clock())
        site = Site(tmp_path / name, game, against=[rival], show_seconds=0.05)
        results.append((site("/games/1/rival", {"step": 5}).data, clock.now))
    Ponderer.released.set()  # so the response did not wait for it
    assert results[0] == results[1]
    assert results[0][1] > 0
    assert json.loads(results[0][0])["story"][-1]["text"] == "Scarlet shows a card to White."
    shown_for = open_record(tmp_path / "several" / "cluedo-game-1.json").person.shown_for
    assert list(shown_for) == ([] if rival == "gambler" else ["2"])


def test_a_rival_that_answers_in_time_chooses_its_own_card(tmp_path, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    Ponderer.released.set()
    game = scripted("roll; move kitchen; suggest green pistol")
    site = Site(tmp_path, game, against=["table_agents:Ponderer"], show_seconds=100)
    assert site("/games/1/rival", {"step": 3}).json["story"][-1]["text"] == "Scarlet shows you the Kitchen."


def test_the_threads_that_choose_cards_end_quietly():
    code = "from cluedo_agents.play import table; import time; table._show_threads().apply_async(time.sleep, [600])"
    process = start("-W", "always::ResourceWarning", "-c", code, cwd=ROOT)
    assert process.communicate(timeout=120) == ("", "")


def test_a_repeated_request_starts_one_game_and_plays_one_move(tmp_path):
    site = Site(tmp_path, scripted())
    assert [site("/games", NEW_GAME).json["number"] for _ in range(2)] == [2, 2]
    assert site("/games", NEW_GAME | {"key": "b"}).json["number"] == 3
    states = [site("/games/1/move", {"step": 0, "action": 0}).json for _ in range(2)]
    assert states[0] == states[1]
    assert [event.text for event in Game.load(tmp_path / "cluedo-game-1.json").history()] == ["roll"]
    assert site("/games/1/rival", {"step": 1}).json == states[0]  # it is still the person's move


def test_a_slow_rival_holds_up_nothing_else_and_is_asked_once(tmp_path):
    site = Site(tmp_path, scripted("roll; move 13,5"), against=["table_agents:Sleeper"])
    waiting = threading.Thread(target=site, args=("/games/1/rival", {"step": 2}))
    waiting.start()
    assert Sleeper.thinking.wait(120)
    assert site("/games/1/rival", {"step": 2}).json["step"] == 2
    site("/games/1/mark", {"card": 2, "holder": 1, "mark": "no"})
    Sleeper.released.set()
    waiting.join()
    state = Site(tmp_path, against=["table_agents:Sleeper"])("/games/1").json
    assert (state["step"], state["sheet"]["marks"]) == (3, {"2,1": "no"})


def test_a_rival_that_stops_tells_only_the_terminal_and_a_stand_in_can_go_on(tmp_path, capsys):
    site = Site(tmp_path, scripted("roll; move 13,5"), against=["table_agents:Blabber"])
    response = site("/games/1/rival", {"step": 2})
    assert (response.json["trouble"], response.json["step"]) == (True, 2)
    assert "I hold" not in response.text
    assert "the service is down, and I hold scarlet" in capsys.readouterr().err
    assert not site("/games/1/retry", {"step": 2, "stand_in": False}).json["trouble"]
    assert site("/games/1/rival", {"step": 2}).json["trouble"]
    site("/games/1/retry", {"step": 2, "stand_in": True})
    response = site("/games/1/rival", {"step": 2})
    assert (response.json["step"], response.json["forfeited"]) == (3, [1])
    assert response.json["story"][-1]["text"].startswith("White (stand-in) rolls")
    assert "I hold" not in response.text + site("/lobby").text + site("/games/1/scene").text
    assert open_record(tmp_path / "cluedo-game-1.json").agents[1] == "table_agents:Blabber"  # it was that one's forfeit


def test_the_server_wants_its_token_host_and_origin(tmp_path):
    site = Site(tmp_path, scripted())
    for rule in site.app.url_map.iter_rules():
        body = {} if "POST" in rule.methods else None
        for token in ("", "ä", site.token[:-1]):
            assert "token" in site(rule.rule.replace("<int:number>", "1"), body, 403, token).json["error"]
    for host in ("localhost:9", "127.0.0.1:8765", "[::1]:8765"):
        site("/", headers={"Host": host, "Origin": f"http://{host}"})
    for host in ("example.com", "localhost.example.com", "192.0.2.1:8765", "["):
        assert "host" in site("/", status=403, headers={"Host": host}).json["error"]
    for origin in ("http://example.com", "http://localhost:9", "null"):
        site("/games/1/move", {"step": 0, "action": 0}, 403, headers={"Origin": origin})
    assert site("/games/1").json["step"] == 0
    open_to_all = Site(tmp_path, host="0.0.0.0")
    page = site("/", status=403, token="old", headers={"Accept": "text/html"})
    assert (page.mimetype, "This link does not work" in page.text) == ("text/html", True)
    open_to_all("/", headers={"Host": "192.0.2.1:8765"})
    open_to_all("/", status=403, headers={"Host": "example.com"})


def test_only_built_in_agents_and_the_command_lines_are_seated(tmp_path):
    site = Site(tmp_path, scripted(), against=["support:Drifter"])
    site("/games", NEW_GAME | {"rivals": ["support:Drifter"]})
    for name in ("support:Raiser", "gambler:threshold=0.1", str(tmp_path), ["gambler"]):
        assert "unknown agent" in site("/games", NEW_GAME | {"key": "b", "rivals": [name]}, 400).json["error"]
    assert "--against" in Site(tmp_path)("/games/1", status=400).json["error"]


def test_bad_requests_and_limits_get_one_line(tmp_path, monkeypatch):
    site = Site(tmp_path, scripted())
    for change in ({"variant": "../board.json"}, {"variant": "tiny"}, {"rivals": []}, {"sheet": 3}, {"key": None}):
        site("/games", NEW_GAME | change, 400)
    for body in ([], {"step": 0}, {"step": 0, "action": "roll"}, {"step": 0, "action": False}):
        site("/games/1/move", body, 400)
    for data in (b"\xff", b"[" * 1000):
        site("/games/1/move", data=data, status=400)
    site("/games/1/mark", {"card": 21, "holder": 0, "mark": "no"}, 400)
    site("/games/1/move", data=b" " * (MAX_REQUEST + 1), status=413)
    site("/games/7", status=404)
    (tmp_path / "cluedo-game-2.json").write_text(json.dumps(scripted("roll").record() | {"actions": ["show rope"]}))
    assert "rope" not in site("/games/2", status=400).text
    assert [game["number"] for game in site("/lobby").json["games"]] == [1]
    monkeypatch.setattr(folder_module, "MAX_GAMES", 2)
    assert "limit of 2 games" in site("/games", NEW_GAME, 400).json["error"]


def test_a_game_goes_on_after_it_has_left_memory_or_another_program_has_played_it(tmp_path, monkeypatch):
    monkeypatch.setattr(folder_module, "MAX_OPEN", 1)
    site, other = Site(tmp_path, scripted(), scripted()), Site(tmp_path)
    state = site("/games/1/move", {"step": 0, "action": 0}).json
    site("/games/2")
    assert site("/games/1").json == state
    moved = other("/games/1/move", {"step": 1, "action": state["choices"][-1]["action"]}).json
    assert site("/games/1/move", {"step": 1, "action": state["choices"][0]["action"]}).json == moved


def finish(site, number, token=None):
    """Accuse at once, and let the rivals play the game out."""
    state = site(f"/games/{number}", token=token).json
    while not state["ending"]:
        choices = sorted(state["choices"], key=lambda choice: not choice["commits"])
        route, body = ("move", {"action": choices[0]["action"], "seconds": 1.5}) if choices else ("rival", {})
        state = site(f"/games/{number}/{route}", body | {"step": state["step"]}, token=token).json


def test_a_participant_has_their_own_games_on_the_studys_terms(tmp_path, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    site, began = (
        Site(tmp_path, scripted(), scripted(), invite=["anna", "Väinö"]),
        datetime.now(UTC).replace(microsecond=0),
    )
    anna, other = site.tokens["anna"], site.tokens["Väinö"]
    assert '<html lang="fi">' in site("/", token=anna).text
    site("/games", NEW_GAME | {"sheet": "exact"}, 400, anna)
    # Whatever she asks for, and however often, she gets the study's game until she has finished it.
    assert [site("/games", NEW_GAME | {"key": key}, token=anna).json["number"] for key in "ab"] == [1, 1]
    site("/games/1/sheet", {"mode": "exact"}, 400, anna)
    finish(site, 1, anna)
    assert site("/games", NEW_GAME | {"key": "b"}, token=anna).json["number"] == 2
    assert [len(site("/lobby", token=token).json["games"]) for token in (anna, other)] == [2, 0]
    for rule in site.app.url_map.iter_rules():
        if "number" in rule.rule and "GET" in rule.methods:
            site(rule.rule.replace("<int:number>", "1"), status=404, token=other)
    site("/games/1/move", {"step": 0, "action": 0}, 404, other)

    saved = open_record(tmp_path / "anna" / "cluedo-game-1.json")
    assert (saved.game.rules, saved.agents) == (STUDY.rules, [None, "logician", "stranger"])
    assert (saved.person.label, saved.person.versions) == ("anna", [None, "logician-v1", "stranger-v1"])
    assert saved.person.condition == {"sheet": "filled", "adviser": None}
    mine = [step for step, event in enumerate(saved.game.history()) if event.seat == 0]
    assert [(each.step, each.seconds) for each in saved.person.decisions] == [(step, 1.5) for step in mine]
    times = [began, *map(datetime.fromisoformat, [saved.person.started, *(each.at for each in saved.person.decisions)])]
    assert times == sorted(times)


def test_a_study_gives_no_hints_unless_it_has_an_adviser(tmp_path):
    site = Site(tmp_path, invite=["anna"])
    Site(tmp_path / "anna", scripted())
    assert "no hints" in site("/games/1/hint", {"step": 0}, 400, site.tokens["anna"]).json["error"]


def test_a_restart_keeps_every_link_and_deals_no_game_twice(tmp_path):
    first, deals = Site(tmp_path, invite=["anna", "ben"], seed=7), []
    for seed in (7, 7, 6):
        site = Site(tmp_path, seed=seed)
        for token in (first.token, *first.tokens.values()):
            site("/games", NEW_GAME | {"variant": "speed"}, token=token)
        for path in list(tmp_path.rglob("*.json")):
            deals.append(Game.load(path).deal)
            path.unlink()  # as when records are taken away to be analysed
    assert len(deals) == len(set(map(repr, deals))) == 9
    assert Game(STUDY.rules, 7).deal in deals
    assert (tmp_path / ".cluedo-links").stat().st_mode & 0o077 == 0


def test_a_study_is_not_changed_by_a_slip_nor_made_to_import_code(tmp_path, refused):
    shutil.copy(DATA / "people-2" / "cluedo-links", path := tmp_path / ".cluedo-links")
    assert Site(tmp_path).links.participants["anna"].setup == STUDY
    assert "setting of rules and against" in refused("play", "--web", "--save", ".", "--participants", "anna")
    path.write_text(path.read_text().replace("stranger", "support:Drifter"))
    assert "--against" in refused("play", "--web", "--save", ".")
    path.write_text(path.read_text().replace('"anna"', '"../anna"'))
    assert "label" in refused("play", "--web", "--save", ".")


def test_a_finished_record_never_changes_and_its_rivals_are_told_and_closed(tmp_path):
    game = played(Game(Rules(3, "none"), deal=THREE, first=1), "suggest green pistol kitchen; show green")
    Guest.heard.clear()
    Guest.left = threading.Semaphore(0)
    site = Site(tmp_path, game, against=["table_agents:Guest"])
    state = site("/games/1").json
    while not state["choices"]:
        state = site("/games/1/rival", {"step": state["step"]}).json
    finish(site, 1)
    record = (tmp_path / "cluedo-game-1.json").read_bytes()
    for each in (site, Site(tmp_path)):
        assert each("/games/1/sheet", {"mode": "exact"}).json["sheet"]["mode"] == "exact"
        each("/games/1/mark", {"card": 2, "holder": 1, "mark": "no"})
        assert each("/games/1").json["sheet"]["marks"] == {}
        assert each("/games/1/record").data == record
    assert Guest.left.acquire(timeout=60) and Guest.left.acquire(timeout=60)
    assert (sorted(Guest.heard[:2]), Guest.heard[2:]) == ([(1, True), (2, True)], ["closed", "closed"])


def test_a_hint_to_accuse_says_whether_it_is_certain(tmp_path):
    game = played(Game(Rules(3, "none"), deal=THREE, first=0), "accuse")
    games = (each for seed in range(20) for each in gambled(Rules(2, "none"), seed, "logician"))
    sure = next(each for each in games if (each.to_move, each.view(0).phase) == (0, "accuse"))
    site = Site(tmp_path, game, sure)
    assert site("/games/1/hint", {"step": 1}).json["risk"] == "This is a gamble: <1% on the facts."
    assert site("/games/2/hint", {"step": len(sure.history())}).json["risk"] == "This is certain."


def test_a_hint_names_the_readings_envelope_where_the_adviser_would_name_another(tmp_path):
    def is_misjudged(game):
        view = game.view(0)
        if (game.to_move, view.phase) != (0, "accuse"):
            return False
        read = read_beliefs(view).envelopes()
        return view.envelopes().flat[read.argmax()] < view.envelopes().max()  # the gambler goes by the facts

    game = next(each for seed in range(200) for each in gambled(Rules(4, "none"), seed) if is_misjudged(each))
    hint = Site(tmp_path, game)("/games/1/hint", {"step": len(game.history())}).json
    assert hint["action"] == game.legal_actions()[read_beliefs(game.view(0)).envelopes().argmax()]
    assert "on the facts" in hint["risk"] and "~" in hint["read"]


@pytest.mark.parametrize("rules", [Rules(2), Rules(5, bonus_cards=True), Rules.preset("speed-clue", answers="all")])
def test_the_self_filling_sheet_is_never_wrong(rules):
    for step, game in enumerate(gambled(rules, 2)):
        if step % 5 == 0:
            view = game.view(1)
            cells = list(zip(chain(*filled_sheet(view)), chain(*exact_sheet(view)), strict=True))
            assert all(written == exact for written, exact in cells if written in (0, 100))
    assert {0, 100, None} <= {written for written, _ in cells}


def test_the_self_filling_sheet_notes_passes_and_unseen_answers():
    view = scripted("roll; move 13,5; roll; move kitchen; suggest green pistol; show pistol").view(0)
    assert filled_sheet(view)[view.rules.cards.index("green")] == [0, None, "maybe", None]
    view = scripted("roll; move kitchen; suggest green pistol; show pistol").view(0)
    assert filled_sheet(view)[view.rules.cards.index("green")] == [0, 0, None, None]
    assert filled_sheet(view)[view.rules.cards.index("pistol")] == [0, 0, 100, 0]


def test_where_all_answer_the_sheet_notes_each_of_them():
    game = scripted("roll; move 13,5; roll; move study; suggest green rope", answers="all")
    view = played(game, "show green; show rope").view(2)
    assert filled_sheet(view)[view.rules.cards.index("rope")] == ["maybe", None, 0, None]


@pytest.mark.parametrize("sample", ["people-1", "people-2", "people-3"])
def test_a_stored_browser_game_opens_whole(sample):
    path = DATA / sample / "cluedo-game-1.json"
    stored, opened = json.loads(path.read_text()), open_record(path).to_json()
    assert stored["person"]["marks"] and stored["person"].items() <= opened["person"].items()
    assert all(opened[key] == stored[key] for key in stored.keys() - {"format", "person"})
