"""`Model`: many questions put to a language model at once, each asked again until its reply can be read."""

import copy
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from multiprocessing.pool import ThreadPool
from typing import TYPE_CHECKING, Any, NamedTuple

from cluedo_agents.language.chat import Messages, Reply, UnreadableReplyError
from cluedo_env import StopRun
from cluedo_env.errors import brief

if TYPE_CHECKING:
    from cluedo_agents.language.transcripts import Transcripts

Complete = Callable[[Messages], str | Reply]


class Request(NamedTuple):
    messages: Messages
    read: Callable[[str], Any]
    """From a reply to its meaning. It raises `UnreadableReplyError` if there is none."""
    reminder: str
    """How to answer, which is said again after an unreadable reply."""


class Exchange(NamedTuple):
    replies: list[Reply]
    meaning: Any
    """What the last reply was read as, or an `UnreadableReplyError` if the tries ran out."""

    @property
    def counts(self) -> Counter[str]:
        """Figures that can be summed. A stored reply counts as it did when it was new."""
        figures: Any = {
            "decisions": 1,
            "replies": len(self.replies),
            "unreadable": len(self.replies) - (not isinstance(self.meaning, UnreadableReplyError)),
            "prompt_tokens": sum(reply.prompt_tokens for reply in self.replies),
            "completion_tokens": sum(reply.completion_tokens for reply in self.replies),
            "seconds": sum(reply.seconds for reply in self.replies),
        }
        return Counter(figures)


class Model(NamedTuple):
    complete: Complete
    transcripts: "Transcripts | None"
    concurrency: int
    tries: int

    def ask_all(self, requests: Sequence[Request], on_done: Callable[[int], None] | None = None) -> list[Exchange]:
        """The exchanges, in order. After a `StopRun` no call begins, and those in flight are waited for and stored."""
        stops: list[StopRun] = []
        lock, finished = threading.Lock(), []

        def ask(request: Request) -> Exchange | None:
            try:
                exchange = self._ask(request, stops)
            except StopRun as stop:
                stops.append(stop)
                return None
            with lock:
                finished.append(exchange)
                if on_done:
                    on_done(len(finished))
            return exchange

        exchanges: list[Any]
        if min(self.concurrency, len(requests)) <= 1:
            exchanges = [ask(request) for request in requests]
        else:
            # Unlike an executor's, these threads do not hold up Ctrl-C until the server answers.
            with ThreadPool(min(self.concurrency, len(requests))) as pool:
                try:
                    exchanges = pool.map(ask, requests, chunksize=1)
                except BaseException:
                    stops.append(StopRun("the run was interrupted"))
                    raise
        if stops:
            raise stops[0]
        return exchanges

    def _ask(self, request: Request, stops: list[StopRun]) -> Exchange:
        messages, replies = request.messages, []
        while True:
            reply = self._reply_to(messages, stops)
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

    def _reply_to(self, messages: Messages, stops: list[StopRun]) -> Reply:
        """Only what a model says can cost it a game. Any failure to get or store its reply stops the run."""

        def call(messages: Messages) -> Reply:
            if stops:
                raise stops[0]
            return self._call(messages)

        try:
            if stops:
                raise stops[0]
            return self.transcripts.reply_to(messages, call) if self.transcripts else call(messages)
        except (StopRun, KeyboardInterrupt):
            raise
        except BaseException as error:
            problem = " ".join(f"{type(error).__name__}: {error}".split())[:300]
            raise StopRun(f"no reply could be had or stored: {problem}; mend that and run the command again") from error

    def _call(self, messages: Messages) -> Reply:
        began = time.perf_counter()
        reply = self.complete(copy.deepcopy(messages))
        if isinstance(reply, str):
            reply = Reply(reply, seconds=time.perf_counter() - began)
        if not isinstance(reply, Reply):
            raise StopRun(f"the model's function returned {brief(reply)}; make it return the reply as a string")
        # JSON can carry half of a surrogate pair, which could be neither sent back nor printed.
        return reply._replace(text=reply.text.encode(errors="replace").decode(), seconds=round(reply.seconds, 3))
