"""A model behind an OpenAI-compatible server. It is called at the address that was given, and at no other.

Only what a model says may cost it a game. So whatever else can go wrong is an outage: retried, and then a `StopRun`.
"""

import json
import os
import re
import ssl
import threading
import time
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

from cluedo_agents.language.chat import Messages, Reply
from cluedo_agents.language.transcripts import HOW_TO_RESUME
from cluedo_env import CluedoError, StopRun
from cluedo_env.rules.chance import derive_seed

KEY_VARIABLE = "OPENAI_API_KEY"
EXAMPLE_URL = "http://127.0.0.1:8000/v1"
_VENDORS_HOST = re.compile(r"(\w+\.)?api\.openai\.com")  # regions have a prefix
_SHORTEST_SECRET = 8  # a shorter key is a placeholder, and could be part of any word
_FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 8.0
_LONGEST_ASKED_PAUSE = 120.0
_SMALLEST_CONTEXT = 256
# Servers invent ever new words for their own failures, so it is the model's own endings that are listed.
_AT_LIMIT = ("length", "max_tokens")
_OWN_ENDINGS = ("", "stop", "stop_sequence", "eos", "eos_token", "end_turn", "tool_calls", "refusal", "repetition")
# What llama.cpp says, with status 500, when the model has answered and the server's own parser rejects that.
_UNPARSED_OUTPUT = re.compile(r"Failed to parse input at pos|output that does not match the expected")


class _Outage(Exception):
    """What the server did and what to do about it, and perhaps the seconds that it asks us to wait."""

    def __init__(self, problem: str, pause: float | None = None) -> None:
        self.problem = problem
        self.pause = pause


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


@lru_cache(maxsize=16)
def _client(url: str, proxy: str | None, timeout: float, authorities: tuple[str | None, ...]) -> Any:
    """One for each address, so that servers share no cookies.

    Only the HTTP client of `openai` is used, since its API client adds headers from the environment.
    """
    import openai

    verify = ssl.create_default_context(cafile=authorities[0], capath=authorities[1]) if any(authorities) else True
    # The caller keeps the time. This longer limit only ends a reading thread that it has given up on.
    limits = openai.Timeout(timeout + 1, connect=10)
    # A redirect, or a proxy from the environment, would be an address that the user did not give.
    return openai.DefaultHttpxClient(
        follow_redirects=False, trust_env=False, proxy=proxy, verify=verify, timeout=limits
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

    @property
    def key_variable(self) -> str | None:
        """The variable whose key is sent. OpenAI's key goes to another address only if `key_env` names it."""
        if self.key_env is not None:
            return self.key_env
        address = urlsplit(self.url)
        return KEY_VARIABLE if address.scheme == "https" and _VENDORS_HOST.fullmatch(address.hostname or "") else None

    def read_key(self) -> str:
        key = os.environ.get(self.key_variable, "").strip() if self.key_variable else ""
        if not key and self.key_env is not None:
            raise CluedoError("the variable that key_env names is not set; give a variable's name there, not the key")
        if not re.fullmatch(r"[!-~]*", key):
            raise CluedoError(f"the key in {self.key_variable} has spaces or strange characters; copy it again")
        return key

    def __call__(self, messages: Messages, draw: int | None) -> Reply:
        request = {"model": self.model, "messages": messages, **self.sampling}
        if "seed" in request and draw is not None:  # one seed for all would give all games the same replies
            request["seed"] = derive_seed(request["seed"], f"draw {draw}") % 2**31
        for attempt in range(self.retries + 1):
            began = time.monotonic()
            try:
                return self._read(self._post(request), messages)._replace(seconds=time.monotonic() - began)
            except _Outage as outage:
                problem = outage.problem
                backoff = min(_FIRST_PAUSE * 2**attempt, _LONGEST_PAUSE)
                if attempt < self.retries:
                    time.sleep(backoff if outage.pause is None else outage.pause)
        raise self._stop(problem)

    def _stop(self, problem: str) -> StopRun:
        return StopRun(f"the server at {self.url} {problem}, {HOW_TO_RESUME}")

    def _post(self, request: dict[str, Any]) -> str:
        """The client's time-out holds for each read, so a thread does the reading while this one keeps the time."""
        authorities = tuple(os.environ.get(name) or None for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"))
        try:
            client = _client(self.url, self.proxy, self.timeout, authorities)
        except OSError as error:
            raise StopRun(f"cannot read the certificates in SSL_CERT_FILE ({error}); mend it or unset it") from None
        headers = {"Accept": "application/json"}
        if key := self.read_key():
            headers["Authorization"] = f"Bearer {key}"
        answer: Future[tuple[Any, bytes]] = Future()
        deadline = time.monotonic() + self.timeout

        def read() -> None:
            try:
                with client.stream("POST", f"{self.url}/chat/completions", json=request, headers=headers) as response:
                    parts = []
                    for part in response.iter_bytes():
                        if time.monotonic() > deadline:
                            raise TimeoutError
                        parts.append(part)
                answer.set_result((response, b"".join(parts)))
            except Exception as error:
                answer.set_exception(error)

        threading.Thread(target=read, daemon=True).start()
        try:
            response, content = answer.result(self.timeout)
        except TimeoutError:
            raise _Outage(f"gave no reply in {self.timeout:g} seconds; raise timeout or mend it") from None
        except Exception as error:
            cause = _excerpt(self._without_key(str(error) or type(error).__name__))
            raise _Outage(f"cannot be reached, or drops the connection: {cause}; check the url and server") from None
        body = self._without_key(content.decode(errors="replace"))
        if not response.is_success:
            raise self._refusal(response, body)
        return body

    def _refusal(self, response: Any, body: str) -> Exception:
        status = response.status_code
        said = f"answered {status} {_excerpt(body)}"
        if status == 500 and _UNPARSED_OUTPUT.search(body):  # another sample may parse, so this is retried too
            return _Outage(
                f"{said}: llama.cpp cannot parse its model's output; check its chat template, or start it with "
                "--skip-chat-parsing"
            )
        if status == 429:
            return _Outage(f"{said}; wait, lower concurrency or check your quota", _asked_pause(response.headers))
        if status in (408, 409) or status >= 500:
            return _Outage(f"{said}; wait until the server works", _asked_pause(response.headers))
        if status in (401, 403) and self.key_variable:
            return self._stop(f"{said}; put a valid key in {self.key_variable}")
        if status in (401, 403):
            return self._stop(
                f"{said}; no key was sent, so name the variable that holds it, as in key_env={KEY_VARIABLE}"
            )
        if status < 400:
            return self._stop(f"{said}; give the address that it redirects to, if you trust it")
        return self._stop(f"{said}; check the url, the model's name and settings, and the length of its context")

    def _without_key(self, text: str) -> str:
        """Some servers repeat the key that they were sent."""
        return text.replace(key, "[key]") if len(key := self.read_key()) >= _SHORTEST_SECRET else text

    def _read(self, body: str, messages: Messages) -> Reply:
        try:
            completion = json.loads(body)
            choice = completion["choices"][0]
            usage = completion.get("usage") or {}
            message = choice["message"]
            ending = (choice.get("finish_reason") or "").lower()
            text, reasoning = _texts(message)
            prompt, spent, total = (int(usage.get(f"{each}_tokens") or 0) for each in ("prompt", "completion", "total"))
            if ending not in _OWN_ENDINGS + _AT_LIMIT or choice.get("error") or completion.get("error"):
                raise ValueError
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
            ended = re.search(r'"finish_reason": ?"\w+"', body)
            shown = _excerpt(f"{ended[0]} in {body}" if ended else body)
            raise _Outage(f"sends no chat completion but {shown}; check the url and the server") from None
        if prompt and prompt < _fewest_tokens(messages, prompt, completion.get("system_fingerprint") == "fp_ollama"):
            raise _Outage(f"read only {prompt:,} tokens of a longer prompt; give the model a longer context")
        # Some servers count hidden reasoning only in the total.
        reply = Reply(text, ending in _AT_LIMIT, prompt, max(spent, total - prompt if prompt else 0), 0, reasoning)
        if problem := self.servers_fault(reply):
            raise _Outage(problem)
        return reply

    def servers_fault(self, reply: Reply) -> str | None:
        """What shows that a reply with status 200 is the server's failure and not the model's."""
        if not (reply.text.strip() or reply.reasoning or reply.completion_tokens):
            return "sends replies with no text and no tokens; check the server"
        limit = min((value for name, value in self.sampling.items() if name.startswith("max_")), default=None)
        # A last token or two may go uncounted.
        if reply.cut_off and (limit is None or 0 < reply.completion_tokens < limit - 2):
            return (
                f"cuts a reply off after {reply.completion_tokens:,} tokens, at a full context or a limit of its own; "
                "give the model a longer context, or a max_tokens that fits, past which a reply is the model's fault"
            )
        return None


def _texts(message: dict[str, Any]) -> tuple[str, str]:
    """The answer and the reasoning. Content may come in parts, of which those of thinking may have parts too."""

    def joined(content: Any, kind: str) -> str:
        if isinstance(content, list):
            return "".join(joined(part[kind], "text") for part in content if part["type"] == kind)
        return "" + (content or "") if kind == "text" else ""  # a TypeError for what is no text

    content = message.get("content") or message.get("refusal")
    apart = message.get("reasoning_content")
    return joined(content, "text"), joined(apart or message.get("reasoning"), "text") or joined(content, "thinking")


def _fewest_tokens(messages: Messages, counted: int, is_ollama: bool) -> float:
    """Ollama cuts a prompt to its context without a word, and then only its count of the tokens tells.

    A word, a number and a stop each take a token at least. Other servers may only estimate, and get more leeway.
    """
    prompt = " ".join(message["content"] for message in messages if message["role"] == "user")
    if is_ollama:
        return len(re.findall(r"[^\W\d_]+|\d+|[.,:;]\s", prompt))
    return 0.8 * len(prompt.split()) if counted >= _SMALLEST_CONTEXT else 0


def _asked_pause(headers: Any) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]+(\.[0-9]*)?", value := headers.get(name, "")):
            return min(float(value) * unit, _LONGEST_ASKED_PAUSE)
    return None


def _excerpt(text: str) -> str:
    return repr(" ".join(text.split())[:200])
