"""`LanguageAgent`: a language model in a seat."""

import copy
import os
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from cluedo_agents.language import prompts
from cluedo_agents.language.actions import read_action
from cluedo_agents.language.chat import UnreadableReplyError
from cluedo_agents.language.endpoint import EXAMPLE_URL, Endpoint, checked_url
from cluedo_agents.language.function import Complete, Function
from cluedo_agents.language.model import Model, Request
from cluedo_agents.language.transcripts import Transcripts
from cluedo_env import CluedoError, Context, StopRun, View, checks
from cluedo_env.agents.interface import Seeded, check_to_move
from cluedo_env.errors import brief, require_extra

DEFAULT_FOLDER = "cluedo-transcripts"
TEXT_SETTINGS = ("model", "url", "function", "transcripts", "key_env", "proxy", "reasoning_effort")
"""The settings that stay text even where they look like a number."""

_SAMPLING = {
    "temperature": partial(checks.number, low=0, high=2),
    "top_p": partial(checks.number, low=0, high=1),
    "seed": partial(checks.whole, low=0, high=checks.MAX_SEED),
    "max_tokens": partial(checks.whole, low=1, high=10_000_000),
    "max_completion_tokens": partial(checks.whole, low=1, high=10_000_000),
    "reasoning_effort": checks.label,
}
_CONNECTION = {
    "key_env": lambda value, _: str(value),
    "proxy": checked_url,
    "timeout": partial(checks.number, low=0.01, high=86_400),
    "retries": partial(checks.whole, low=0, high=1000),
}
_GENERAL = ("model", "url", "transcripts", "concurrency", "max_calls", "tries", "beliefs", "recheck")


class LanguageAgent(Seeded):
    """A model at `url`, or any `function` from messages to a reply. docs/language-models.md lists the settings."""

    # Each prompt holds one seat's whole view and nothing else, so one instance may play all games at once.
    stateless = True
    # A slow server is the endpoint's to retry or to stop for, and must not cost the model a game.
    keeps_own_time = True
    # The arena's own default is sized for agents that cost nothing.
    usual_deals = 25

    def __init__(self, function: Complete | None = None, **settings: Any) -> None:
        if any(checks.word(name) in ("key", "api_key", "token") for name in settings):
            raise CluedoError("a key is never a setting; put it in OPENAI_API_KEY, or in a variable named by key_env")
        allowed = (*_GENERAL, "function", *_SAMPLING, *_CONNECTION) if function is None else _GENERAL
        given = checks.fields(settings, "the settings of llm", [], allowed)
        name = given.get("model")
        if name is not None and not (isinstance(name, str) and name.strip() and name.isprintable()):
            raise CluedoError(f"model must be a model's name, not {brief(name)}")
        call, identity = _endpoint(given) if function is None else _function(function, given)
        # What a worker on another machine needs of ours.
        self.environment_variables = (call.key_env,) if isinstance(call, Endpoint) else ()
        self.beliefs = checks.flag(given.get("beliefs", False), "beliefs")
        self.concurrency = checks.whole(given.get("concurrency", 8 if function is None else 1), "concurrency", 1, 256)
        tries = checks.whole(given.get("tries", 3), "tries", 1, 10)
        self.model = Model(call, _transcripts(given, call, identity, self.concurrency), self.concurrency, tries)
        shown = identity | ({"beliefs": "true"} if self.beliefs else {}) | ({"tries": tries} if tries != 3 else {})
        self.version = f"llm-v{prompts.PROTOCOL}:" + ",".join(f"{key}={value}" for key, value in shown.items())
        self._counts: Counter[str] = Counter()

    def __repr__(self) -> str:
        return f"<{self.version}>"

    def __deepcopy__(self, memo: object) -> "LanguageAgent":
        """Copies share the function, which may hold a connection or a whole network."""
        twin = copy.copy(self)
        twin._counts = Counter()
        return twin

    def act(self, view: View) -> int:
        (action,) = self._decide([view], [None if self._rng is None else int(self._rng.integers(1, checks.MAX_SEED))])
        if isinstance(action, Exception):
            raise action
        return action

    def act_batch(self, views: Sequence[View], context: Context | None = None) -> list[int | UnreadableReplyError]:
        """An action for each view, or the error that forfeits that game."""
        seeds = None if context is None else context.seeds
        return self._decide(views, [None] * len(views) if seeds is None else seeds.tolist())

    def _decide(self, views: Sequence[View], draws: list[int | None]) -> list[Any]:
        actions, requests = [], {}
        for index, view in enumerate(views):
            check_to_move(view)
            legal = view.legal_actions()
            actions.append(legal[0])
            if len(legal) > 1:  # a forced move costs no call
                try:
                    messages = prompts.move_prompt(view, beliefs=self.beliefs)
                except CluedoError as error:  # beliefs past their limit, which is no fault of the model's
                    raise StopRun(str(error)) from None
                requests[index] = Request(messages, draws[index], partial(read_action, view), prompts.how_to_move(view))
        for index, exchange in zip(requests, self.model.ask_all(list(requests.values())), strict=True):
            actions[index] = exchange.meaning
            exchange.add_to(self._counts)
        return actions

    def take_counts(self) -> dict[str, float]:
        """The decisions, replies, unreadable replies, tokens and seconds since this was last called."""
        counts, self._counts = self._counts, Counter()
        return {name: round(count, 3) for name, count in counts.items()}


def _endpoint(given: dict[str, Any]) -> tuple[Endpoint, dict[str, Any]]:
    if "model" not in given or "url" not in given:
        raise CluedoError(f"llm has no default model or address; give both, like llm:model=NAME,url={EXAMPLE_URL}")
    url = checked_url(given["url"])
    sampling, connection = (
        {name: check(given[name], name) for name, check in table.items() if name in given}  # type: ignore[operator]
        for table in (_SAMPLING, _CONNECTION)
    )
    require_extra("llm", "a language model behind a server")
    endpoint = Endpoint(given["model"], url, sampling, **connection)
    endpoint.read_key()
    return endpoint, {"model": given["model"], "url": url, **sampling}


def _function(complete: Complete, given: dict[str, Any]) -> tuple[Function, dict[str, Any]]:
    if not callable(complete):
        raise CluedoError(f"the model must be a function from messages to a reply, not {brief(complete)}")
    if "url" in given:
        raise CluedoError("llm is given both a function and a url; drop one")
    function = Function(complete)
    return function, {"function": function.name} | ({"model": given["model"]} if "model" in given else {})


def _transcripts(
    given: dict[str, Any], call: Endpoint | Function, identity: dict[str, Any], concurrency: int
) -> Transcripts | None:
    """Replies are stored only under a model's name, since one function may stand for many models."""
    if "model" not in given:
        if "transcripts" in given or "max_calls" in given:
            raise CluedoError("transcripts and max_calls are kept under a model's name; also give model=NAME")
        return None
    folder = given.get("transcripts", DEFAULT_FOLDER)
    if not isinstance(folder, str | os.PathLike) or not str(folder):
        raise CluedoError(f"transcripts must be the path of a folder, not {brief(folder)}")
    cap = checks.whole(given["max_calls"], "max_calls", 0, 10**9) if "max_calls" in given else None
    # A server samples unless it is told not to, and then asking it again would be paid for and prove nothing.
    rechecks = checks.flag(given.get("recheck", "url" not in identity or identity.get("temperature") == 0), "recheck")
    store = partial(Transcripts, Path(os.path.expanduser(folder)), identity, concurrency, cap, rechecks)  # noqa: PTH111
    if isinstance(call, Endpoint):
        return store(servers_fault=call.servers_fault)
    return store(code=call.code_digest(), weights=call.weights_digest)
