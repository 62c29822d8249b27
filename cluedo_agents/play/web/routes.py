"""The server's routes.

A request that plays names the step that it was made at. At any other step it plays nothing and gets the present
state, so a repeat, a double click or a second tab does no harm.
"""

import hashlib
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from flask import Flask, Request, Response, g, jsonify, request
from werkzeug.exceptions import HTTPException, TooManyRequests

from cluedo_agents.pages import render_page
from cluedo_agents.play.choices import choice_of
from cluedo_agents.play.odds import reading_of, risk_in_words
from cluedo_agents.play.replay import replay_page
from cluedo_agents.play.review import review
from cluedo_agents.play.saved import checked_seconds
from cluedo_agents.play.scene import ending_of, scene_of
from cluedo_agents.play.sheets import MARKS, holders
from cluedo_agents.play.table import Table, has_torch
from cluedo_agents.play.web.folder import Damaged, Folder, MissingAgent, NoSuchGame, Sitting
from cluedo_agents.play.web.links import Link
from cluedo_agents.play.web.lobby import choose, lobby_of, sheets_for
from cluedo_agents.play.web.state import state_of
from cluedo_agents.play.words import Teller, words_in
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
_WORD_FOR_STATUS = {403: "refused_link", 404: "refused_game", 429: "refused_busy"}
Json = dict[str, Any]


class NotOver(CluedoError):
    """The record or the replay of a game was asked for before its end."""


def _body(*keys: str, optional: Sequence[str] = ()) -> Json:
    return checks.fields(parse_json(request.get_data(as_text=True), "the request"), "the request", keys, optional)


def _language() -> str:
    return checks.choice(request.args.get("language", LANGUAGES[0]), "language", LANGUAGES)


def _teller(table: Table) -> Teller:
    return Teller(table.view, _language(), table.seat)


def _tell_host(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


class Routes:
    """`g.link` is the link that the request came by."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._lock = threading.RLock()  # for the folder and all its games; never held while an agent decides
        self._spare_threads = threading.Semaphore(THREADS - 1)

    def _sitting(self, number: int) -> Sitting:
        with self._lock:
            return self._folder.sitting(g.link, number)

    def page(self) -> str:
        link: Link = g.link
        data = {
            "language": link.setup.language,
            "words": {language: words_in(language) for language in LANGUAGES},
            "label": link.label,
            "hints": link.setup.adviser is not None,
            # Under this the browser keeps its user's settings, apart from those of whoever sat there before.
            "profile": hashlib.sha256(link.token.encode()).hexdigest()[:16],
        }
        return render_page(
            "play/templates/game/game.html", language=data["language"], data=data, sheets=sheets_for(link)
        )

    def lobby(self) -> Json:
        return lobby_of(g.link, self._folder.latest(g.link), _language())

    def start(self) -> Json:
        body = _body("key", "sheet", optional=["variant", "rivals"])
        key, sheet = checks.label(body["key"], "the key"), checks.choice(body["sheet"], "sheet", sheets_for(g.link))
        rules, rivals = choose(g.link, body.get("variant"), body.get("rivals"))
        with self._lock:
            return {"number": self._folder.start(g.link, key, rules, rivals, sheet)}

    def scene(self, number: int) -> Json:
        table = self._sitting(number).table
        return scene_of(table.view, table.saved, _teller(table))

    def state(self, number: int) -> Json:
        with self._lock:
            sitting = self._sitting(number)
            return state_of(sitting.table, _teller(sitting.table)) | {"trouble": sitting.trouble is not None}

    def _play(self, sitting: Sitting, action: int, seconds: float | None = None) -> None:
        table = sitting.table
        table.play(action, seconds)
        if table.view.is_over:
            sitting.close_soon()
            for line in [f"{table.path}: {ending_of(table.saved, Teller(table.view, 'en'))}", *table.remarks()]:
                _tell_host(line)

    def move(self, number: int) -> Json:
        body = _body("step", "action", optional=["seconds"])
        with self._lock:
            sitting = self._sitting(number)
            if body["step"] == sitting.table.step:
                # Only this seat's own actions are tried, since the game's refusal of another would name a hand.
                if type(body["action"]) is not int or body["action"] not in sitting.table.view.legal_actions():
                    raise CluedoError("that is not one of your legal actions now; reload the page")
                self._play(sitting, body["action"], checked_seconds(body.get("seconds")))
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

    @contextmanager
    def _spare_thread(self) -> Iterator[None]:
        """For slow work that needs no agent."""
        if not self._spare_threads.acquire(blocking=False):
            raise TooManyRequests("the server is busy; ask again in a moment")
        try:
            yield
        finally:
            self._spare_threads.release()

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
                        self._play(sitting, action)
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
                    raise TooManyRequests("the agents are busy; ask again in a moment")
                sitting.hints = {now: table.hint(game)}
                with self._lock:
                    table.note_hint(now)
            hint = sitting.hints[now]
        teller = _teller(table)
        answer: Json = {"action": hint.action, "reading": reading_of(teller, hint.belief)}
        if hint.accusation is None:
            return answer | {"advised": choice_of(teller, hint.action)}
        answer["advised"] = choice_of(teller, hint.accusation)
        return answer | risk_in_words(teller, hint.belief, hint.accusation)

    def sheet(self, number: int) -> Json:
        mode = checks.choice(_body("mode")["mode"], "sheet", sheets_for(g.link))
        with self._lock:
            table = self._sitting(number).table
            table.saved.person.use_sheet(mode)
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
            if not table.view.is_over:  # the record of a finished game never changes
                table.saved.person.mark(card, holder, mark)
                table.save()
        return {}

    def _finished(self, number: int) -> Table:
        table = self._sitting(number).table
        if not table.view.is_over:
            raise NotOver("a record holds every hand, so it is given out only once the game is over")
        return table

    def replay(self, number: int) -> str:
        table = self._finished(number)
        with self._spare_thread():
            if has_torch() and "review" in request.args:
                return replay_page(table.saved, table.path.stem, _teller(table), review(table.saved))
            address = f"?{request.query_string.decode(errors='replace')}&review" if has_torch() else None
            return replay_page(table.saved, table.path.stem, _teller(table), review_address=address)

    def record(self, number: int) -> Response:
        return Response(self._finished(number).path.read_bytes(), mimetype="application/json")


def _refusal(reason: str, status: int, word: str | None = None) -> Response:
    """Refuse a request: with a page if a person opened the address itself, and else with JSON.

    `word` names the sentence of words.toml that a person is shown. By default it follows from the status.
    """
    word = word or _WORD_FOR_STATUS.get(status, "refused")
    if request.accept_mimetypes.best_match(["application/json", "text/html"]) == "text/html":
        page = render_page(
            "play/templates/game/refusal.html",
            languages={language: words_in(language) for language in LANGUAGES},
            word=word,
            token=g.link.token if "link" in g else None,
        )
        return Response(page, status, {"Refresh": "3"} if status == 429 else {})
    response = jsonify(error=reason, word=word)
    response.status_code = status
    return response


def make_app(folder: Folder, admit: Callable[[Request], Link]) -> Flask:
    app, routes = Flask(__name__, static_folder=None), Routes(folder)
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST
    app.before_request(lambda: setattr(g, "link", admit(request)))
    app.get("/")(routes.page)
    app.get("/lobby")(routes.lobby)
    app.post("/games")(routes.start)
    app.get("/games/<int:number>")(routes.state)
    for asking in (routes.scene, routes.replay, routes.record):
        app.get(f"/games/<int:number>/{asking.__name__}")(asking)
    for changing in (routes.move, routes.rival, routes.retry, routes.hint, routes.sheet, routes.mark):
        app.post(f"/games/<int:number>/{changing.__name__}")(changing)

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(CluedoError)
    @app.errorhandler(OSError)
    def refuse(error: Exception) -> Response:
        if isinstance(error, NoSuchGame):
            return _refusal(str(error), 404)
        if isinstance(error, NotOver):
            return _refusal(str(error), 403, "refused_early")
        _tell_host(f"warning: {error}")
        if isinstance(error, Damaged):
            return _refusal("the game cannot be opened; the server's terminal says why", 400, "refused_damaged")
        if isinstance(error, MissingAgent):
            return _refusal("the game needs an agent that must be given with --against", 400, "refused_agent")
        return _refusal(str(error), 500 if isinstance(error, OSError) else 400)

    app.register_error_handler(HTTPException, lambda error: _refusal(error.description, error.code))
    return app
