"""The server's routes.

A request that plays names the step that it was made at. At any other step it plays nothing and gets the present
state, so a repeat, a double click or a second tab does no harm.
"""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from flask import Flask, Request, Response, jsonify, request
from werkzeug.exceptions import Forbidden, HTTPException

from cluedo_agents.pages import render_page
from cluedo_agents.play.replay import replay_page
from cluedo_agents.play.scene import ending_in_words, scene_of
from cluedo_agents.play.sheets import MARKS, SHEETS, holders
from cluedo_agents.play.table import Table
from cluedo_agents.play.web.folder import Folder, NoSuchGame, Sitting
from cluedo_agents.play.web.menu import Menu
from cluedo_agents.play.web.state import choice_of, state_of, summary_of
from cluedo_agents.play.words import words_in
from cluedo_env import CluedoError, checks
from cluedo_env.errors import printable
from cluedo_env.files import parse_json
from cluedo_env.variant.names import LANGUAGES

MAX_REQUEST = 8192
THREADS = 4
"""A fixed number, since each thread maps scratch memory. One is always left for requests that wait for no agent."""
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
Json = dict[str, Any]


def _body(*keys: str) -> Json:
    return checks.fields(parse_json(request.get_data(as_text=True), "the request"), "the request", keys)


def _language() -> str:
    return checks.choice(request.args.get("language", LANGUAGES[0]), "language", LANGUAGES)


def _tell_host(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


class Routes:
    def __init__(self, menu: Menu, folder: Folder, language: str) -> None:
        self._menu, self._folder, self._first_language = menu, folder, language
        self._lock = threading.RLock()  # for the folder and all its games; never held while an agent decides
        self._spare_threads = threading.Semaphore(THREADS - 1)

    def _sitting(self, number: int) -> Sitting:
        with self._lock:
            return self._folder.sitting(number)

    def page(self) -> str:
        words = {language: words_in(language) for language in LANGUAGES}
        data = {"language": self._first_language, "words": words}
        return render_page("play/templates/game/game.html", language=self._first_language, data=data)

    def lobby(self) -> Json:
        language = _language()
        games = [summary_of(saved, language) | {"number": number} for number, saved in self._folder.latest().items()]
        return self._menu.to_json(language) | {"games": games}

    def start(self) -> Json:
        body = _body("key", "variant", "rivals", "sheet")
        key, sheet = checks.label(body["key"], "the key"), checks.choice(body["sheet"], "sheet", SHEETS)
        with self._lock:
            return {"number": self._folder.start(key, *self._menu.choose(body["variant"], body["rivals"]), sheet)}

    def scene(self, number: int) -> Json:
        table = self._sitting(number).table
        return scene_of(table.view, table.saved.agents, _language())

    def state(self, number: int) -> Json:
        with self._lock:
            sitting = self._sitting(number)
            return state_of(sitting.table, _language()) | {"trouble": sitting.trouble is not None}

    def _play(self, table: Table, action: int) -> None:
        table.play(action)
        if table.view.is_over:
            for line in [f"{table.path}: {ending_in_words(table.saved.game, 'en')}", *table.remarks()]:
                _tell_host(line)

    def move(self, number: int) -> Json:
        body = _body("step", "action")
        with self._lock:
            table = self._sitting(number).table
            if body["step"] == table.step:
                # Only this seat's own actions are tried, since the game's refusal of another would name a hand.
                if type(body["action"]) is not int or body["action"] not in table.view.legal_actions():
                    raise CluedoError("that is not one of your legal actions now; reload the page")
                self._play(table, body["action"])
            return self.state(number)

    @contextmanager
    def _turn_to_think(self, sitting: Sitting) -> Iterator[bool]:
        """Whether this request may wait for an agent. If not, the page asks again."""
        locks = [lock for lock in (sitting.thinking, self._spare_threads) if lock.acquire(blocking=False)]
        try:
            yield len(locks) == 2
        finally:
            for lock in locks:
                lock.release()

    def rival(self, number: int) -> Json:
        """Play the next action, if it is a rival's."""
        step, sitting = _body("step")["step"], self._sitting(number)
        table = sitting.table
        with self._turn_to_think(sitting) as free:
            with self._lock:
                due = step == table.step and table.view.to_move not in (None, table.seat) and not sitting.trouble
            if free and due:
                try:
                    action = table.rival_action()
                except CluedoError as error:
                    sitting.trouble = str(error)
                    _tell_host(f"warning: {table.path}: {error}")
                else:
                    with self._lock:
                        self._play(table, action)
        return self.state(number)

    def retry(self, number: int) -> Json:
        """After a rival has stopped: ask it again, or give its seat to a stand-in."""
        body = _body("step", "stand_in")
        with self._lock:
            sitting = self._sitting(number)
            table = sitting.table
            if body["step"] == table.step and sitting.trouble and table.view.to_move is not None:
                if checks.flag(body["stand_in"], "stand_in"):
                    table.seat_stand_in(table.view.to_move, sitting.trouble)
                sitting.trouble = None
            return self.state(number)

    def hint(self, number: int) -> Json:
        step, sitting = _body("step")["step"], self._sitting(number)
        table = sitting.table
        with self._turn_to_think(sitting) as free:
            with self._lock:
                game, view, now = table.saved.game, table.view, table.step
            if step != now or view.to_move != table.seat:
                return {"action": None}
            if now not in sitting.hints:
                if not free:
                    raise CluedoError("the agents are busy; ask again in a moment")
                advice = [table.hint(view)]
                if choice_of(view, advice[0], _language())["commits"]:
                    # The page asks for the three cards before it commits. Committing reveals nothing.
                    committed = game.copy()
                    committed.apply(advice[0])
                    advice.append(table.hint(committed.view(table.seat)))
                sitting.hints = {now: advice}
                with self._lock:
                    table.note_hint(now)
            action, *then = sitting.hints[now]
            return {"action": action, "accusation": choice_of(view, then[0], _language()) if then else None}

    def sheet(self, number: int) -> Json:
        mode = checks.choice(_body("mode")["mode"], "sheet", SHEETS)
        with self._lock:
            table = self._sitting(number).table
            table.saved.aids.use_sheet(mode)
            table.save()
            return self.state(number)

    def mark(self, number: int) -> Json:
        body = _body("card", "holder", "mark")
        mark = checks.choice(body["mark"], "mark", ("", *MARKS))
        with self._lock:
            table = self._sitting(number).table
            cards, columns = table.view.rules.cards, holders(table.view)
            card = cards[checks.whole(body["card"], "the card", 0, len(cards) - 1)]
            holder = str(columns[checks.whole(body["holder"], "the holder", 0, len(columns) - 1)])
            table.saved.aids.mark(card, holder, mark)
            table.save()
        return {}

    def _finished(self, number: int) -> Table:
        table = self._sitting(number).table
        if not table.view.is_over:
            raise Forbidden("a record holds every hand, so it is given out only once the game is over")
        return table

    def replay(self, number: int) -> str:
        table = self._finished(number)
        return replay_page(table.saved, table.path.stem, _language())

    def record(self, number: int) -> Response:
        return Response(self._finished(number).path.read_bytes(), mimetype="application/json")


def make_app(menu: Menu, folder: Folder, check: Callable[[Request], None], language: str) -> Flask:
    app, routes = Flask(__name__, static_folder=None), Routes(menu, folder, language)
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST
    app.before_request(lambda: check(request))
    app.get("/")(routes.page)
    app.get("/lobby")(routes.lobby)
    app.post("/games")(routes.start)
    app.get("/games/<int:number>")(routes.state)
    for reading in (routes.scene, routes.replay, routes.record):
        app.get(f"/games/<int:number>/{reading.__name__}")(reading)
    for changing in (routes.move, routes.rival, routes.retry, routes.hint, routes.sheet, routes.mark):
        app.post(f"/games/<int:number>/{changing.__name__}")(changing)

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(CluedoError)
    def refuse(error: CluedoError) -> tuple[Response, int]:
        return jsonify(error=str(error)), 404 if isinstance(error, NoSuchGame) else 400

    @app.errorhandler(OSError)
    def blame_disk(error: OSError) -> tuple[Response, int]:
        return jsonify(error=f"{error.strerror}; check the games' folder and its free space"), 500

    @app.errorhandler(HTTPException)
    def explain(error: HTTPException) -> tuple[Response, int]:
        return jsonify(error=error.description), error.code or 500

    return app
