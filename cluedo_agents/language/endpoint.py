"""A model behind an OpenAI-compatible server. It is called at the address that was given, and at no other."""

import json
import os
import re
import time
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

from cluedo_agents.language.chat import Messages, Reply
from cluedo_env import CluedoError, StopRun

KEY_VARIABLE = "OPENAI_API_KEY"
EXAMPLE_URL = "http://127.0.0.1:8000/v1"
_NO_KEY = "none"  # the client insists on a key, and a local server ignores it
_SHORTEST_SECRET = 8  # a shorter key is a placeholder, and could be part of any word
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 8.0  # the client's own backoff
_AGAIN = "then run the command again, which reuses the replies so far"


def checked_url(url: object, what: str = "url") -> str:
    """The messages do not repeat the address, since a wrong one may hold a secret."""
    try:
        parts = urlsplit(str(url))
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not re.fullmatch(r"[!-~]+", str(url)):
        raise CluedoError(f"{what} must be an http or https address, like {EXAMPLE_URL}")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise CluedoError(f"{what} is stored with results, so it may have no password or query; put a key in key_env")
    return str(url).rstrip("/").removesuffix("/chat/completions")


def read_key(variable: str | None) -> str:
    """The key in the environment variable that the user named, or else in the usual one, which may be unset."""
    key = os.environ.get(variable or KEY_VARIABLE, "").strip()
    if variable and not key:
        raise CluedoError("the variable that key_env names is not set; give a variable's name there, not the key")
    if not re.fullmatch(r"[!-~]*", key):
        raise CluedoError(f"the key in {variable or KEY_VARIABLE} has spaces or strange characters; copy it again")
    return key


@lru_cache(maxsize=16)
def _client(url: str, key: str, proxy: str | None, timeout: float, retries: int) -> Any:
    import openai

    # A redirect, or a proxy from the environment, would be an address that the user did not give.
    transport = openai.DefaultHttpxClient(follow_redirects=False, trust_env=False, proxy=proxy)
    limits = openai.Timeout(timeout, connect=min(timeout, 10))
    return openai.OpenAI(
        base_url=url, api_key=key or _NO_KEY, timeout=limits, max_retries=retries, http_client=transport
    )


@dataclass(frozen=True)
class Endpoint:
    """It holds no key and no connection, so it can be copied and sent to other processes."""

    model: str
    url: str
    sampling: dict[str, Any] = field(default_factory=dict)
    key_env: str | None = None
    proxy: str | None = None
    timeout: float = 300
    retries: int = 6

    def __call__(self, messages: Messages) -> Reply:
        """The client retries rate limits, time-outs and server errors. Whatever outlasts that stops the run."""
        import openai

        key = read_key(self.key_env)
        chat = _client(self.url, key, self.proxy, self.timeout, self.retries).chat.completions
        for attempt in range(self.retries + 1):
            if attempt:
                time.sleep(min(_FIRST_PAUSE * 2 ** (attempt - 1), _LONGEST_PAUSE))
            try:
                response = chat.with_raw_response.create(model=self.model, messages=messages, **self.sampling)
            except openai.APITimeoutError:
                raise self._stop(f"gave no reply in {self.timeout:g} seconds; raise timeout or mend it") from None
            except openai.APIConnectionError:
                raise self._stop("cannot be reached, or drops the connection; check the url and the server") from None
            except openai.APIStatusError as error:
                said = _excerpt(error.response.text, key)
                raise self._stop(f"answered {error.status_code} {said}; {self._advice(error.status_code)}") from None
            # The client takes any answer with status 200 for a success, so it does not retry these.
            if reply := _read_completion(response.text):
                return reply._replace(text=_without_key(reply.text, key), seconds=response.elapsed.total_seconds())
        raise self._stop(f"sends no chat completion but {_excerpt(response.text, key)}; check the url and the server")

    def _advice(self, status: int) -> str:
        if status in (401, 403):
            return f"put a valid key in {self.key_env or KEY_VARIABLE}"
        if status == 429:
            return "wait, lower concurrency or check your quota"
        if status in (408, 409) or status >= 500:
            return "wait until the server works"
        if status < 400:
            return "give the address that it redirects to, if you trust it"
        return "check the url, the model's name and settings, and the length of its context"

    def _stop(self, problem: str) -> StopRun:
        return StopRun(f"the server at {self.url} {problem}, {_AGAIN}")


def _without_key(text: str, key: str) -> str:
    """Some servers repeat the key that they were sent."""
    return text.replace(key, "[key]") if len(key) >= _SHORTEST_SECRET else text


def _excerpt(body: str, key: str) -> str:
    return repr(" ".join(_without_key(body, key).split())[:200])


def _read_completion(body: str) -> Reply | None:
    """None if the body is no chat completion. A completion with no content, such as a refusal, is an empty reply."""
    try:
        completion = json.loads(body)
        choice = completion["choices"][0]
        text, ending = choice["message"].get("content") or "", choice.get("finish_reason")
        if isinstance(text, list):
            text = "".join(part["text"] for part in text if part["type"] == "text")
        usage = completion.get("usage") or {}
        tokens = int(usage.get("prompt_tokens") or 0), int(usage.get("completion_tokens") or 0)
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        return None
    return Reply(text, ending == "length", *tokens) if isinstance(text, str) and ending != "error" else None
