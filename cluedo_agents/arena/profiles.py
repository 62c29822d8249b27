"""What the arena needs to know of an agent, and what it says of an agent's failure."""

from dataclasses import dataclass
from typing import Any

from cluedo_agents.arena.sources import code_digest
from cluedo_agents.registry import make_agent, module_named, version_of
from cluedo_env import Rules
from cluedo_env.agents.traits import check_plays
from cluedo_env.errors import printable

_LONGEST_ERROR = 300


def made_for(given: Any, rules: Rules) -> Any:
    """The agent, once it has agreed to play this variant."""
    agent = make_agent(given)
    check_plays(agent, rules)
    return agent


@dataclass(frozen=True)
class Profile:
    """What results store about an agent."""

    version: str
    code: str | None
    greedy: bool | None

    @classmethod
    def of(cls, agent: Any, given: object) -> "Profile":
        greedy = getattr(agent, "greedy", None)
        code = code_digest(agent, module_named(given) if isinstance(given, str) else None)
        return cls(version_of(agent), code, greedy if isinstance(greedy, bool) else None)


class RemoteError(Exception):
    """The failure of an isolated agent. Its message is already in the form of `describe_error`."""


def describe_error(error: BaseException) -> str:
    """One short line that is safe to print."""
    try:
        message = str(error)
    except Exception:
        message = ""
    text = message if isinstance(error, RemoteError) else f"{type(error).__name__}: {message}".removesuffix(": ")
    return " ".join(printable(text[: 10 * _LONGEST_ERROR]).split())[:_LONGEST_ERROR]
