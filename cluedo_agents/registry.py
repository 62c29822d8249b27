"""From an agent's name to the agent."""

import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from cluedo_agents.importing import imported
from cluedo_agents.inference.clone import Clone, is_clone_folder
from cluedo_agents.language.agent import TEXT_SETTINGS, LanguageAgent
from cluedo_agents.players.heuristics.informed import Bayesian, Gambler, Reader
from cluedo_agents.players.heuristics.routine import Random
from cluedo_agents.players.heuristics.search import Search
from cluedo_agents.players.heuristics.sheet import Logician, Notetaker
from cluedo_agents.players.heuristics.stranger import Stranger
from cluedo_agents.players.outside import PROGRAMS
from cluedo_env import Agent, checks
from cluedo_env.agents.traits import find_agent as find_in_any_package
from cluedo_env.agents.traits import reraise_if_stopping
from cluedo_env.errors import CluedoError, brief, cause_of, printable, require_extra, unknown
from cluedo_env.files import user_path

MAX_NAME = 1000
_ZIP_SETTINGS = ("trust", "greedy", "actions", "beliefs", "events", "tallies")
SHIPPED = {path.name: path for path in sorted(Path(__file__).with_name("players").glob("weights/*-v*"))}
"""The folders of the networks that come with the package, by version, each name's newest last."""

_PROGRAM = re.compile(r"(process|contest)(?:-v1)?\s*(?::(.*?)(?:\bcommand\s*=(.*))?)?", re.DOTALL | re.I)
_SETTINGS = re.compile(r"(.*?):\s*(\w+\s*=[^:/\\]*)", re.DOTALL)
_CLASS = re.compile(r"([^\W\d][\w.]*):([^\W\d][\w.]*)")
# After a name that is no path, a value may hold slashes and colons, as addresses and models' names do.
_FREE_SETTINGS = re.compile(r"(llm(?:-v1)?\s*|[^\W\d][\w.]*:[^\W\d][\w.]*):\s*(\w+\s*=.*)", re.DOTALL | re.I)


def _network(path: Path, /, **settings: Any) -> Agent:
    require_extra("train", "a trained agent")
    from cluedo_agents.players.lookahead import MAX_ROLLOUTS, Lookahead
    from cluedo_agents.players.network import load_agent

    allowed = ["greedy", "trust"]
    if path in SHIPPED.values() and path.name.startswith("sleuth"):
        allowed.append("search")
    given = checks.fields(settings, "the settings of a network", [], allowed)
    rollouts = checks.whole(given.pop("search", 0), "search (the number of rollouts)", 0, MAX_ROLLOUTS)
    policy: Any = load_agent(path, path.name if path in SHIPPED.values() else None, **given)
    return Lookahead(policy, rollouts) if rollouts else policy


def _detective(**settings: Any) -> Agent:
    require_extra("train", "detective")
    from cluedo_agents.players.detective import Detective
    from cluedo_agents.players.network import load_agent

    checks.fields(settings, "the settings of detective", [], [])
    sleuth: Any = load_agent(SHIPPED["sleuth-v2"], "sleuth-v2")
    return Detective(sleuth)


def _stored_model(path: Path, /, **settings: Any) -> Agent:
    """A run folder, a checkpoint, a clone's folder or a Stable-Baselines3 zip."""
    if is_clone_folder(path):
        checks.fields(settings, "the settings of a clone", [], [])
        return Clone.load(path)
    if path.suffix.lower() != ".zip" or path.is_dir():
        return _network(path, **settings)
    given = checks.fields(settings, "the settings of a Stable-Baselines3 model", [], _ZIP_SETTINGS)
    if not checks.flag(given.pop("trust", False), "trust"):
        raise CluedoError(
            f"loading {path} unpickles it, which can run any code; if you trust the file, name it as {path}:trust=true"
        )
    require_extra("train", "a Stable-Baselines3 model")
    from cluedo_agents.sb3.agent import load_zip

    return load_zip(path, **given)


_HEURISTICS = (Random, Notetaker, Logician, Bayesian, Gambler, Reader, Stranger, Search)
_RELEASES: dict[str, Callable[..., Agent]] = {
    **{
        f"{kind.name}-v{release}": partial(kind, **settings) if settings else kind
        for kind in _HEURISTICS
        for release, settings in [*kind.earlier.items(), (len(kind.earlier) + 1, {})]
    },
    **{version: partial(_network, path) for version, path in SHIPPED.items()},
    "detective-v1": _detective,
}
_NEWEST = {version.rpartition("-")[0]: version for version in _RELEASES}
BUILT_IN = {name: _RELEASES[version] for name, version in _NEWEST.items()}


def _version_named(name: str) -> str:
    """A plain built-in name stands for its newest release."""
    return _NEWEST.get(name := name.strip().lower(), name)


def _value(text: str) -> object:
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return {"true": True, "false": False}.get(text.lower(), text)


def _is_llm(name: str) -> bool:
    return name.strip().lower().removesuffix("-v1") == "llm"


def _split_settings(name: str) -> tuple[str, dict[str, Any]]:
    match = _FREE_SETTINGS.fullmatch(name) or _SETTINGS.fullmatch(name)
    settings: dict[str, Any] = {}
    for part in filter(str.strip, re.split("[,;]", match[2])) if match else ():
        key, equals, value = (piece.strip() for piece in part.partition("="))
        if not equals or not key.isidentifier() or key == "self" or key in settings:
            raise CluedoError(f"cannot use the setting {brief(part)}; give each once, like gambler:threshold=0.3")
        settings[key] = value if match and _is_llm(match[1]) and key.lower() in TEXT_SETTINGS else _value(value)
    return match[1].strip() if match else name, settings


def _name_and_settings(text: str) -> tuple[str, dict[str, Any]]:
    """For questions about any name. A program's command is no list of settings."""
    text = text.strip()[:MAX_NAME]
    return ("", {}) if (match := _PROGRAM.fullmatch(text)) and match[3] else _split_settings(text)


def _language_agent(settings: dict[str, Any]) -> Agent:
    """It is not among the built-in names, which saved files may use, since it calls an address or imports code."""
    settings = {key.lower(): value for key, value in settings.items()}
    if "function" in settings:
        try:
            settings["function"] = imported(settings["function"])
        except (Exception, SystemExit) as error:
            raise CluedoError(
                f"cannot import the function {brief(settings['function'])}: {type(error).__name__}: {error}; "
                "give function=module:name for a module in this folder or installed"
            ) from error
    return LanguageAgent(**settings)


def _users_agent(module: str, attribute: str, settings: dict[str, Any]) -> Agent:
    try:
        agent = imported(f"{module}:{attribute}")(**settings)
    except BaseException as error:
        reraise_if_stopping(error)
        raise CluedoError(
            f"cannot make the agent {module}:{attribute}: {cause_of(error)}; "
            "give module:Class for a module in this folder or installed"
        ) from error
    if not callable(getattr(agent, "act", None)):
        raise CluedoError(f"{module}:{attribute} has no act(self, view) method; add one")
    return agent


def find_agent(text: str) -> Agent:
    """Our entry point: built-in names, `module:Class`, and run folders or checkpoints."""
    if len(text) > MAX_NAME:
        raise CluedoError(f"an agent's name is longer than the limit of {MAX_NAME:,} characters")
    if (match := _PROGRAM.fullmatch(text.strip())) and (match[3] or not os.path.exists(text)):  # noqa: PTH110
        # A command is taken as it stands, commas and all, so other settings come before it.
        settings = _split_settings(f"program:{match[2] or ''}")[1]
        return PROGRAMS[match[1].lower()](**settings, **({"command": match[3].strip()} if match[3] else {}))
    name, settings = _split_settings(text.strip())
    if is_built_in(text):
        return _RELEASES[_version_named(name)](**settings)
    if path := run_path(text):
        return _stored_model(path, **settings)
    if _is_llm(name):
        return _language_agent(settings)
    if _version_named(name.partition(":")[0]) in _RELEASES and ":" in name:
        raise CluedoError(f"cannot read the settings in {brief(text)}; write them like gambler:threshold=0.3")
    if match := _CLASS.fullmatch(name):
        return _users_agent(match[1], match[2], settings)
    if _is_llm(name.partition(":")[0]):
        raise CluedoError("cannot read the settings of llm; write them like llm:model=NAME,url=URL")
    if "/" in name or os.sep in name or name.lower().endswith(".zip"):
        raise CluedoError(f"there is no run folder, checkpoint or model at {brief(name)}; check the path")
    raise unknown("agent", name, [*BUILT_IN, "llm", *PROGRAMS, "a run folder", "module:Class"])


def checkpoint_path(name: str) -> Path:
    """Where the weights of a shipped network, a run folder or a checkpoint are."""
    return SHIPPED.get(_version_named(name), user_path(name))


def run_path(text: str) -> Path | None:
    """The run folder, checkpoint or model file of the user's that a name stands for, if it does."""
    name, _ = _name_and_settings(text)
    if not name or is_built_in(text) or is_language_model(text):
        return None
    path = user_path(name)
    return path if os.path.exists(path) else None  # noqa: PTH110 - unlike `path.exists()`, it never raises


def is_language_model(text: str) -> bool:
    """Whether the name is `llm:...`, and not that of a run folder called llm."""
    name, settings = _name_and_settings(text)
    return _is_llm(name) and bool(settings.keys() - {"greedy"} or not Path(name).is_dir())


def is_harmless(text: str) -> bool:
    """Whether making this agent imports nothing of the user's, starts no program and calls no address."""
    return is_built_in(text) or bool(run_path(text) and "trust" not in map(checks.word, _name_and_settings(text)[1]))


def is_built_in(text: str) -> bool:
    return _version_named(_name_and_settings(text)[0]) in _RELEASES


def make_agent(name: str | os.PathLike[str] | Agent) -> Agent:
    """Make the agent that a name stands for.

    Settings follow the name after a colon, as in `gambler:threshold=0.3,drag=0`.

    Args:
        name: One of the following, or a live agent, which is returned as it is.

            - A built-in name such as `gambler`, which means its newest version, or a version such as `gambler-v2`.
            - A run folder or a checkpoint in one. `greedy` overrides whether it plays its likeliest action, and
              `trust=true` lets it import a network class that is not built in.
            - A folder that `cluedo clone` wrote.
            - `model.zip:trust=true`, a saved MaskablePPO. It also takes the keywords of `SB3Agent`.
            - `module:Class`, for a module in the current folder or an installed one. Its settings are the class's
              keywords.
            - `llm:...`, a language model, or `process:command=...` or `contest:command=...`, an outside program.
            - A name that an installed package adds, through the entry-point group `cluedo.agents`. Such an entry
              point is a function from a name to an agent, or to None if the name is not its own.

    Returns:
        A new agent.

    Raises:
        CluedoError: If the name is unknown, a setting is wrong, or the agent cannot be loaded.
    """
    return find_in_any_package(name)


def is_ours(text: str) -> bool:
    """Whether a name stands for code of this project alone. Such an agent's version says all about its play."""
    name, settings = _name_and_settings(text)
    keys = set(map(str.lower, settings))
    return is_built_in(text) or (_is_llm(name) and "model" in keys and "function" not in keys)


def version_of(agent: object) -> str:
    """What results store about an agent, so that they say exactly who played."""
    version = getattr(agent, "version", None)
    return printable(version if isinstance(version, str) else f"{type(agent).__module__}:{type(agent).__qualname__}")
