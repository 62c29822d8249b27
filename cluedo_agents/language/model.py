"""`Model`: many questions put to a language model at once, each asked again until its reply can be read."""

import copy
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from multiprocessing.pool import ThreadPool
from typing import Any, NamedTuple

from cluedo_agents.language.chat import Messages, Reply, UnreadableReplyError
from cluedo_agents.language.limits import Limits
from cluedo_agents.language.transcripts import HOW_TO_RESUME, Transcripts
from cluedo_env import StopRun
from cluedo_env.errors import brief


class Request(NamedTuple):
    messages: Messages
    draw: int | None
    """Stands for the game or the question. No two share a sampled reply."""
    read: Callable[[str], Any]
    """From a reply to its meaning. It raises `UnreadableReplyError` if there is none."""
    reminder: str
    """How to answer, which is said again after an unreadable reply."""


class Exchange(NamedTuple):
    replies: list[Reply]
    meaning: Any
    """What the last reply was read as, or an `UnreadableReplyError` if the tries ran out."""

    def add_to(self, counts: Counter[str]) -> None:
        """A stored reply counts as it did when it was new."""
        unreadable = len(self.replies) - (not isinstance(self.meaning, UnreadableReplyError))
        counts.update(decisions=1, replies=len(self.replies), unreadable=unreadable)
        for reply in self.replies:
            counts.update({name: getattr(reply, name) for name in ("prompt_tokens", "completion_tokens", "seconds")})


class Model(NamedTuple):
    call: Callable[[Messages, int | None], Reply]
    transcripts: Transcripts
    limits: Limits | None
    concurrency: int
    tries: int

    def __deepcopy__(self, memo: dict[int, Any]) -> "Model":
        """Copies share the transcripts, so that their folder is listed once."""
        return self._replace(call=copy.deepcopy(self.call, memo))

    def ask_all(self, requests: Sequence[Request], on_done: Callable[[int], None] | None = None) -> list[Exchange]:
        """The exchanges, in order. After a `StopRun` no call begins, and those in flight are waited for and stored."""
        stops: list[StopRun] = []
        exchanges: list[Any] = []
        ask = partial(self._ask, stops)
        threads = min(self.concurrency, len(requests))
        # Unlike an executor's, these threads do not hold up Ctrl-C until the server answers.
        with ThreadPool(threads) if threads > 1 else nullcontext() as pool:
            try:
                for exchange in pool.imap(ask, requests) if pool else map(ask, requests):
                    exchanges.append(exchange)
                    if on_done and not stops:
                        on_done(len(exchanges))
            except BaseException:
                stops.append(StopRun("the run was interrupted"))
                raise
        if stops:
            if self.limits:
                self.limits.wait_for_calls_in_flight()
            raise stops[0]
        return exchanges

    def _ask(self, stops: list[StopRun], request: Request) -> Exchange | None:
        messages = request.messages
        replies = []
        while not stops and (reply := self._reply_to(messages, request.draw, stops)):
            replies.append(reply)
            try:
                if reply.cut_off:
                    raise UnreadableReplyError("the reply was cut off at the limit on its length, so be briefer")
                return Exchange(replies, request.read(reply.text))
            except UnreadableReplyError as problem:
                if len(replies) == self.tries:
                    summary = f"no readable reply in {self.tries} tries; the last was {brief(reply.text)}: {problem}"
                    return Exchange(replies, UnreadableReplyError(summary))
                messages = [
                    *messages,
                    # Some servers refuse an empty message.
                    {"role": "assistant", "content": reply.text if reply.text.strip() else "(no reply)"},
                    {"role": "user", "content": f"I could not use that: {problem}. {request.reminder}"},
                ]
        return None

    def _reply_to(self, messages: Messages, draw: int | None, stops: list[StopRun]) -> Reply | None:
        """Any failure to get or store a reply stops the run."""
        try:
            return self.transcripts.stored_reply(messages, draw) or self._new_reply(messages, draw, stops)
        except StopRun as stop:
            stops.append(stop)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            problem = " ".join(f"{type(error).__name__}: {error}".split())[:300]
            stops.append(StopRun(f"no reply could be had or stored: {problem}; fix that, {HOW_TO_RESUME}"))
            stops[-1].__cause__ = error
        return None

    def _new_reply(self, messages: Messages, draw: int | None, stops: list[StopRun]) -> Reply:
        """It is on disk before anybody acts on it."""
        with self.limits.one_call() if self.limits else nullcontext():
            if stops:  # since this call began to wait for its turn
                raise stops[0]
            reply = self.call(messages, draw)
            # JSON can carry half of a surrogate pair, which could be neither sent back nor printed.
            reply = reply._replace(text=reply.text.encode(errors="replace").decode(), seconds=round(reply.seconds, 3))
            self.transcripts.store(messages, draw, reply)
        return reply
