"""`LanguageAgent`: a language model in a seat."""

import os
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

from cluedo_agents.language import prompts
from cluedo_agents.language.actions import read_action
from cluedo_agents.language.chat import UnreadableReplyError
from cluedo_agents.language.endpoint import EXAMPLE_URL, Endpoint, checked_url
from cluedo_agents.language.function import Complete, Function
from cluedo_agents.language.limits import Limits
from cluedo_agents.language.model import Model, Request
from cluedo_agents.language.transcripts import Transcripts
from cluedo_agents.workspace import is_resuming, run_name
from cluedo_env import CluedoError, Context, StopRun, View, checks
from cluedo_env.agents.interface import Seeded, check_to_move
from cluedo_env.errors import brief, require_extra
from cluedo_env.files import user_path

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
_GENERAL = ("model", "url", "transcripts", "concurrency", "max_calls", "tries", "beliefs", "resume")


class LanguageAgent(Seeded):
    """An agent that asks a language model for each decision.

    The model is an OpenAI-compatible server, given by `model` and `url`, or any Python `function`. In an agent's name
    the same settings follow `llm:`, as in `llm:model=NAME,url=URL,temperature=0`. Every reply is stored as it arrives.

    One instance plays all seats, so a function must keep no notes between calls. A subclass gets an instance for each
    seat unless it sets `stateless = True` itself. Its copies share the function, unless that is their own method.

    Args:
        function: Takes a list of chat messages, and returns the reply as a string or a `Reply`. If it raises, the run
            stops. In a name, write `function=module:name`.

    Keyword Args:
        model (str): The model's name. A server needs it. For a function it is optional, and keeps the replies of
            different models apart.
        url (str): The server's address, to which `/chat/completions` is added. There is no default.
        beliefs (bool): Add the exact probability of every card's place to a game's prompts. False by default.
        tries (int): Unreadable replies to one prompt before the game is forfeited or the question is left unanswered.
            The default is 3.
        resume (bool): Reuse the stored replies of this model, address and sampling. The default is true only in a
            command that is given `--resume`.
        transcripts (str): The folder for replies, `cluedo-transcripts` by default. Each model has a subfolder.
        concurrency (int): The most calls in flight: 8 for a server, and 1 for a function, which must be thread-safe
            to take more. With `model`, the limit holds for all processes that share the subfolder.
        max_calls (int): Stop at this many calls, counting those of earlier runs in the subfolder. A call and its
            retries count once. It needs `model`, and there is no limit by default.
        temperature (float): For a server, like all that follow. It is sent only if given, and so are `top_p`,
            `max_tokens`, `max_completion_tokens` and `reasoning_effort`.
        seed (int): Each game sends a seed of its own, derived from this one.
        key_env (str): The environment variable that holds the key. Without it, OpenAI's own https address gets
            `OPENAI_API_KEY`, and any other address gets no key.
        proxy (str): The address of an HTTP proxy. The environment's proxy variables are not used.
        timeout (float): The seconds to wait for a whole reply. The default is 300.
        retries (int): How often a failed call is repeated before the run stops. The default is 6.

    Raises:
        CluedoError: If a setting is unknown or invalid, or `key_env` names a variable that is not set.
    """

    # Each prompt holds one seat's whole view and nothing else, so one instance may play all games at once.
    stateless = True
    # The arena's own default is sized for agents that cost nothing.
    usual_deals = 25

    def __init__(self, function: Complete | None = None, **settings: Any) -> None:
        if any(checks.word(name) in ("key", "api_key", "token") for name in settings):
            raise CluedoError("a key is never a setting; put it in an environment variable, and name that by key_env")
        allowed = (*_GENERAL, "function", *_SAMPLING, *_CONNECTION) if function is None else _GENERAL
        given = checks.fields(settings, "the settings of llm", [], allowed)
        name = given.get("model")
        if name is not None and not (isinstance(name, str) and name.strip() and name.isprintable()):
            raise CluedoError(f"model must be a model's name, not {brief(name)}")
        call, identity = _endpoint(given) if function is None else _function(function, given)
        # What a worker on another machine needs of ours.
        self.environment_variables = (call.key_variable,) if isinstance(call, Endpoint) and call.key_variable else ()
        self.beliefs = checks.flag(given.get("beliefs", False), "beliefs")
        self.concurrency = checks.whole(given.get("concurrency", 8 if function is None else 1), "concurrency", 1, 256)
        tries = checks.whole(given.get("tries", 3), "tries", 1, 10)
        transcripts = _transcripts(given, call, identity)
        self.model = Model(call, transcripts, _limits(given, transcripts, self.concurrency), self.concurrency, tries)
        shown = identity | ({"beliefs": "true"} if self.beliefs else {}) | ({"tries": tries} if tries != 3 else {})
        self.version = f"llm-v{prompts.PROTOCOL}:" + ",".join(f"{key}={value}" for key, value in shown.items())
        self._counts: Counter[str] = Counter()

    def __repr__(self) -> str:
        return f"<{self.version}>"

    def __getstate__(self) -> dict[str, Any]:
        """A copy counts only its own calls, since the counts of all copies are added up."""
        return self.__dict__ | {"_counts": Counter()}

    def act(self, view: View) -> int:
        """Ask the model for the seat's action. A forced move costs no call.

        Raises:
            UnreadableReplyError: If none of `tries` replies names one legal action.
            StopRun: If no reply can be had or stored.
        """
        (action,) = self._decide([view], [None if self._rng is None else int(self._rng.integers(1, checks.MAX_SEED))])
        if isinstance(action, Exception):
            raise action
        return action

    def act_batch(self, views: Sequence[View], context: Context | None = None) -> list[int | UnreadableReplyError]:
        """Ask the model about several views at once, with up to `concurrency` calls in flight.

        Args:
            views: Each is of a seat that is to move.
            context: Its `seeds` tell the games apart, so that each has replies of its own.

        Returns:
            For each view an action, or the error that forfeits that game.
        """
        seeds = None if context is None else context.seeds
        return self._decide(views, [None] * len(views) if seeds is None else seeds.tolist())

    def _decide(self, views: Sequence[View], draws: list[int | None]) -> list[Any]:
        actions = []
        requests = {}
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
        """Return the counts since this was last called. A reused reply counts as it did when it was new.

        Returns:
            The `decisions`, `replies`, `unreadable` replies, `prompt_tokens`, `completion_tokens` and `seconds`.
        """
        counts = self._counts
        self._counts = Counter()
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


def _transcripts(given: dict[str, Any], call: Endpoint | Function, identity: dict[str, Any]) -> Transcripts:
    folder = given.get("transcripts", DEFAULT_FOLDER)
    if not isinstance(folder, str | os.PathLike) or not str(folder):
        raise CluedoError(f"transcripts must be the path of a folder, not {brief(folder)}")
    resume = checks.flag(given.get("resume", is_resuming()), "resume")
    servers_fault = call.servers_fault if isinstance(call, Endpoint) else None
    return Transcripts(user_path(folder), identity, run_name(), resume, servers_fault)


def _limits(given: dict[str, Any], transcripts: Transcripts, concurrency: int) -> Limits | None:
    """Processes share limits only under a model's name, since one function may stand for many models."""
    if "model" not in given:
        if "max_calls" in given:
            raise CluedoError("max_calls is counted under a model's name; also give model=NAME")
        return None
    max_calls = checks.whole(given["max_calls"], "max_calls", 0, 10**9) if "max_calls" in given else None
    return Limits(transcripts.folder, concurrency, max_calls)
