"""What passes between us and a language model: messages out, and a reply back."""

import re
from typing import NamedTuple

from cluedo_env import CluedoError

Messages = list[dict[str, str]]
"""A conversation in the chat format: each message has a `role` and a `content`."""

_END_OF_THOUGHT = re.compile(r"</think(?:ing)?>", re.IGNORECASE)
_THOUGHT = re.compile(r"<think(?:ing)?>", re.IGNORECASE)
_FINAL = re.compile(r"\bfinal (?:answer|action|decision|choice)[*_ ]*(?::|is\b|\n)(?=\s*\S)", re.IGNORECASE)
MAX_REPLY = 1_000_000


class Reply(NamedTuple):
    text: str
    cut_off: bool = False
    """Whether the server ended it at its limit on tokens."""
    prompt_tokens: int = 0
    completion_tokens: int = 0
    seconds: float = 0.0


class UnreadableReplyError(CluedoError):
    """A reply that gives no single, valid answer. The message is also what the model is told."""


def conclusion(reply: str) -> str:
    """The part of a reply that counts: what follows its thinking tags, and the words `final answer` if it has them."""
    if len(reply) > MAX_REPLY:
        raise UnreadableReplyError(f"the reply is longer than the limit of {MAX_REPLY:,} characters")
    # Some chat templates put the opening tag into the prompt, so only the closing one is looked for.
    text = _END_OF_THOUGHT.split(reply)[-1]
    if _THOUGHT.search(text):
        raise UnreadableReplyError("the reply ends in the middle of its thinking")
    *before, last = _FINAL.split(text)
    return f"Answer: {last.lstrip(':*_ ')}" if before else text
