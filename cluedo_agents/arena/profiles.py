"""Making an agent's instances, and what the arena needs to know of it. This is the same in every process."""

import copy
import hashlib
import os
import sys
import sysconfig
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType
from typing import Any

from cluedo_agents.registry import make_agent, module_named, version_of
from cluedo_env import Rules
from cluedo_env.agents.copies import separate_copy, with_own_containers
from cluedo_env.agents.traits import Traits, check_plays
from cluedo_env.encodings.encoding import Encoding
from cluedo_env.errors import printable

_LONGEST_ERROR = 300
_OURS = ("cluedo_env", "cluedo_agents")


def name_of(given: object) -> str | None:
    """None for a live agent."""
    return os.fspath(given) if isinstance(given, str | os.PathLike) else None


def made_for(given: Any, rules: Rules) -> Any:
    """The agent, once it has agreed to play this variant."""
    agent = make_agent(given)
    check_plays(agent, rules)
    return agent


def fresh_instance(given: Any, rules: Rules, for_one_game: bool) -> Any:
    """One that has seen no card: a new one if the agent was named, and a copy if it was live."""
    if name_of(given) is None:
        return separate_copy(given) if for_one_game else copy.deepcopy(given)
    return with_own_containers(made_for(given, rules)) if for_one_game else made_for(given, rules)


def plays_one_game(traits: Traits) -> bool:
    """An agent that is told of its game, and asked for one decision at a time, can keep notes of one game only."""
    return (traits.resets or traits.hears_game_over) and not traits.batched


def users_modules(names: Iterable[str | None]) -> list[ModuleType]:
    """Those of these imported modules that are source files, and neither ours nor of an installed library."""
    found, libraries = [], ("site-packages", "dist-packages", sysconfig.get_path("stdlib") + os.sep)
    for name in sorted(set(filter(None, names))):
        # Some libraries' modules are lazy, and import much when they are asked for an attribute.
        space = vars(module) if type(module := sys.modules.get(name)) is ModuleType else {}
        file = str(space.get("__file__"))
        is_own = space.get("__name__") == name and name.partition(".")[0] not in _OURS
        if is_own and file.endswith(".py") and not any(each in file for each in libraries) and Path(file).is_file():
            found.append(sys.modules[name])
    return found


def source_code(agent: object, given: object) -> bytes:
    """Of the user's modules that define the agent's classes."""
    modules = users_modules([module_named(name_of(given) or ""), *(kind.__module__ for kind in type(agent).__mro__)])
    return b"".join(Path(module.__file__ or "").read_bytes() for module in modules).replace(b"\r\n", b"\n")


@dataclass(frozen=True)
class Profile:
    """Plain data, so that it can describe an agent that only another process has imported."""

    traits: Traits
    class_name: str
    version: str
    code: str | None
    """A digest of a user's source files. It notices an edit that the few games which are played again would not."""
    greedy: bool | None
    concurrency: int
    """How many decisions it can wait for at once, as a model behind a server does."""
    usual_deals: int | None
    """A smaller default, for an agent whose games cost money."""
    environment_variables: list[str]

    @classmethod
    def of(cls, agent: Any, given: object) -> "Profile":
        def typed(attribute: str, kind: type) -> Any:
            return value if isinstance(value := getattr(agent, attribute, None), kind) else None

        traits, source = Traits.of(agent), source_code(agent, given)
        return cls(
            traits,
            type(agent).__name__,
            version_of(agent),
            hashlib.sha256(source).hexdigest()[:12] if source else None,
            typed("greedy", bool),
            (traits.batched and typed("concurrency", int)) or 0,
            typed("usual_deals", int),
            list(typed("environment_variables", tuple) or ()),
        )

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> "Profile":
        traits = content["traits"]
        traits["encoding"] = traits["encoding"] and Encoding(**traits["encoding"])
        return replace(cls(**content), traits=Traits(**traits))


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
