"""What passes between us and a language model: messages out, and a reply back, whose reasoning is no answer."""

import re
from typing import NamedTuple

from cluedo_env import CluedoError

Messages = list[dict[str, str]]
"""A conversation in the chat format: each message has a `role` and a `content`."""
MAX_REPLY = 1_000_000

# Each family of models marks its reasoning in its own way. gpt-oss writes channels, which come as `analysis` and
# `assistantfinal` from a server that drops special tokens.
_TAG = r"(?:\w{1,9}:)?(?:think|thinking|thought|reasoning|analysis|scratchpad)"
_THOUGHT = re.compile(
    rf"[<\[\u25c1]{_TAG}[>\]\u25b7]|<\|(?:begin_of_thought|start_thinking)\|>"
    r"|<\|channel\|?> ?(?:analysis|commentary|thought)|\A(?-i:analysis(?=[A-Z]))",
    re.IGNORECASE,
)
_END_OF_THOUGHT = re.compile(
    rf"[<\[\u25c1]/{_TAG}[>\]\u25b7]|<\|(?:end_of_thought|end_thinking)\|>"
    r"|<\|channel\|> ?final.{0,40}?<\|message\|>|<channel\|>|assistantfinal",
    re.IGNORECASE,
)
_SPECIAL_TOKEN = re.compile(r"<\|\w{1,30}\|>")
_FINAL = re.compile(r"\bfinal (?:answer|action|decision|choice)[*_ ]*(?::|is\b|\n)(?=\s*\S)", re.IGNORECASE)


class Reply(NamedTuple):
    """What a model's function may return in place of a string, so that its tokens and time are counted."""

    text: str
    """The answer."""
    cut_off: bool = False
    """Whether it ran into the limit on tokens that the user set."""
    prompt_tokens: int = 0
    """The tokens that the model read."""
    completion_tokens: int = 0
    """The tokens that it wrote, with its reasoning."""
    seconds: float = 0.0
    """The time that the call took."""
    reasoning: str = ""
    """What the server sent apart from the text. It is stored, and never read for an answer."""


class UnreadableReplyError(CluedoError):
    """A reply that gives no single, valid answer. The message is also what the model is told."""


def conclusion(reply: str) -> str:
    """The part of a reply that counts: what follows its reasoning, and the words `final answer` if it has them."""
    if len(reply) > MAX_REPLY:
        raise UnreadableReplyError(f"the reply is longer than the limit of {MAX_REPLY:,} characters")
    # Some chat templates put the opening tag into the prompt, so only the closing one is looked for.
    text = _END_OF_THOUGHT.split(reply)[-1]
    if _THOUGHT.search(text):
        raise UnreadableReplyError("the reply ends in the middle of its thinking")
    *before, last = _FINAL.split(text := _SPECIAL_TOKEN.sub("\n", text))
    return f"Answer: {last.lstrip(':*_ ')}" if before else text
