"""What the arena knows of an agent and of its failures, as plain data that can come from another process."""

import sys
from dataclasses import dataclass, replace
from typing import Any

from cluedo_agents.registry import version_of
from cluedo_env.agents.traits import Traits
from cluedo_env.encodings.encoding import Encoding
from cluedo_env.errors import printable

_LONGEST_ERROR = 300
_SLOW_LIBRARIES = ("torch", "torch._dynamo", "stable_baselines3", "sb3_contrib")
"""Each takes seconds to import, and doing so opens no device. torch imports `_dynamo` for its first optimiser."""


@dataclass(frozen=True)
class Profile:
    """What an agent declares of itself.

    Attributes:
        concurrency: How many decisions it can wait for at once, as a model behind a server does.
        usual_deals: A smaller default number of deals, for an agent whose games cost money.
        training_steps: How many decisions it was trained on.
        environment_variables: Those that it needs on another machine, such as a key.
        libraries: The slow libraries that were imported where it was made. Seats' processes find them ready.
    """

    traits: Traits
    class_name: str
    version: str
    greedy: bool | None
    concurrency: int
    usual_deals: int | None
    training_steps: int | None
    environment_variables: list[str]
    libraries: list[str]

    @classmethod
    def of(cls, agent: Any) -> "Profile":
        def declared(attribute: str, kind: type) -> Any:
            value = getattr(agent, attribute, None)
            return value if isinstance(value, kind) else None

        traits = Traits.of(agent)
        return cls(
            traits=traits,
            class_name=type(agent).__name__,
            version=version_of(agent),
            greedy=declared("greedy", bool),
            concurrency=(traits.batched and declared("concurrency", int)) or 0,
            usual_deals=declared("usual_deals", int),
            training_steps=declared("training_steps", int),
            environment_variables=list(declared("environment_variables", tuple) or ()),
            libraries=[name for name in _SLOW_LIBRARIES if name in sys.modules],
        )

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> "Profile":
        encoding = content["traits"]["encoding"]
        traits = Traits(**content["traits"] | {"encoding": encoding and Encoding(**encoding)})
        return replace(cls(**content), traits=traits)


class RemoteError(Exception):
    """The failure of an agent in another process. Its message is already in the form of `describe_error`."""


def describe_error(error: BaseException) -> str:
    """One short line that is safe to print."""
    try:
        message = str(error)
    except Exception:
        message = ""
    text = message if isinstance(error, RemoteError) else f"{type(error).__name__}: {message}".removesuffix(": ")
    return " ".join(printable(text[: 10 * _LONGEST_ERROR]).split())[:_LONGEST_ERROR]
