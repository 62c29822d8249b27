"""From an agent's name to the agent."""

import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from cluedo_agents.importing import imported
from cluedo_agents.language.agent import TEXT_SETTINGS, LanguageAgent
from cluedo_agents.players.heuristics.informed import Bayesian, Gambler, Reader
from cluedo_agents.players.heuristics.routine import Random
from cluedo_agents.players.heuristics.search import Search
from cluedo_agents.players.heuristics.sheet import Logician, Notetaker
from cluedo_agents.players.heuristics.stranger import Stranger
from cluedo_env import Agent, checks
from cluedo_env.agents.traits import find_agent as find_in_any_package
from cluedo_env.agents.traits import reraise_if_stopping
from cluedo_env.errors import CluedoError, brief, printable, require_extra, unknown

MAX_NAME = 1000
SHIPPED = {path.name: path for path in sorted(Path(__file__).with_name("players").glob("weights/*-v*"))}
"""The folders of the networks that come with the package, by version, each name's newest last."""
CHAMPION = SHIPPED["champion-v1"]

_RELEASE = re.compile(r"(.*?)(?:-v(\d{1,4}))?", re.DOTALL)
_SETTINGS = re.compile(r"(.*?):\s*(\w+\s*=[^:/\\]*)", re.DOTALL)
_CLASS = re.compile(r"([^\W\d][\w.]*):([^\W\d][\w.]*)")
# After a name that is no path, a value may hold slashes and colons, as addresses and models' names do.
_FREE_SETTINGS = re.compile(r"(llm(?:-v1)?\s*|[^\W\d][\w.]*:[^\W\d][\w.]*):\s*(\w+\s*=.*)", re.DOTALL | re.I)


def _network(path: Path, /, **settings: Any) -> Agent:
    require_extra("train", "a trained agent")
    from cluedo_agents.players.lookahead import MAX_ROLLOUTS, Lookahead
    from cluedo_agents.players.network import load_agent

    given = checks.fields(settings, "the settings of a network", [], ["greedy", "trust", "search"])
    rollouts = checks.whole(given.pop("search", 0), "search (the number of rollouts)", 0, MAX_ROLLOUTS)
    policy = load_agent(path, path.name if path in SHIPPED.values() else None, **given)
    return Lookahead(policy, rollouts) if rollouts else policy


_HEURISTICS = {kind.name: kind for kind in (Random, Notetaker, Logician, Bayesian, Gambler, Reader, Stranger, Search)}
BUILT_IN: dict[str, Callable[..., Agent]] = {
    **_HEURISTICS,
    **{version.partition("-")[0]: partial(_network, path) for version, path in SHIPPED.items()},
}
"""The newest release of each."""


def _split_release(name: str) -> tuple[str, int | None]:
    plain, release = _RELEASE.fullmatch(name.strip().lower()).groups()  # type: ignore[union-attr]
    return plain, release and int(release)


def _built_in(name: str, settings: dict[str, Any]) -> Agent:
    plain, release = _split_release(name)
    if release is None:
        return BUILT_IN[plain](**settings)
    if path := SHIPPED.get(f"{plain}-v{release}"):
        return _network(path, **settings)
    if (kind := _HEURISTICS.get(plain)) and 1 <= release <= len(kind.earlier) + 1:
        return kind(**{**kind.earlier.get(release, {}), **settings})
    raise CluedoError(f"this release has no {plain}-v{release}; upgrade cluedo-rl, or give {plain} for its newest")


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
            f"cannot make the agent {module}:{attribute}: {type(error).__name__}: {' '.join(str(error).split())}; "
            "give module:Class for a module in this folder or installed"
        ) from error
    if not callable(getattr(agent, "act", None)):
        raise CluedoError(f"{module}:{attribute} has no act(self, view) method; add one")
    return agent


def find_agent(text: str) -> Agent:
    """Our entry point: built-in names, `module:Class`, and run folders or checkpoints."""
    if len(text) > MAX_NAME:
        raise CluedoError(f"an agent's name is longer than the limit of {MAX_NAME:,} characters")
    name, settings = _split_settings(text.strip())
    if is_built_in(text):
        return _built_in(name, settings)
    if _is_llm(name) and (settings.keys() - {"greedy"} or not Path(name).is_dir()):  # else a run folder called llm
        return _language_agent(settings)
    if name and os.path.exists(name):  # noqa: PTH110 - never raises
        return _network(Path(name), **settings)
    if _split_release(name.partition(":")[0])[0] in BUILT_IN and ":" in name:
        raise CluedoError(f"cannot read the settings in {brief(text)}; write them like gambler:threshold=0.3")
    if match := _CLASS.fullmatch(name):
        return _users_agent(match[1], match[2], settings)
    if _is_llm(name.partition(":")[0]):
        raise CluedoError("cannot read the settings of llm; write them like llm:model=NAME,url=URL")
    if "/" in name or os.sep in name:
        raise CluedoError(f"there is no run folder or checkpoint at {brief(name)}; check the path")
    raise unknown("agent", name, [*BUILT_IN, "llm", "a run folder", "module:Class"])


def checkpoint_path(name: str) -> Path:
    """Where the weights of a shipped network, a run folder or a checkpoint are."""
    plain, release = _split_release(name)
    versions = [each for each in SHIPPED if _split_release(each)[0] == plain and release in (None, int(each[-1]))]
    return SHIPPED[versions[-1]] if versions else Path(name)


def run_path(text: str) -> Path | None:
    """The run folder or checkpoint of the user's that a name stands for, if it does."""
    name = _split_settings(text.strip()[:MAX_NAME])[0]
    return Path(name) if name and not is_built_in(text) and os.path.exists(name) else None  # noqa: PTH110 - never raises


def is_built_in(text: str) -> bool:
    return _split_release(_split_settings(text.strip()[:MAX_NAME])[0])[0] in BUILT_IN


def make_agent(name: str | os.PathLike[str] | Agent) -> Agent:
    """The agent for a built-in name with optional settings, a run folder or checkpoint, or `module:Class`."""
    return find_in_any_package(name)


def is_ours(text: str) -> bool:
    """Whether a name stands for code of this project alone. Such an agent's version says all about its play."""
    name, settings = _split_settings(text.strip()[:MAX_NAME])
    keys = set(map(str.lower, settings))
    return is_built_in(text) or (_is_llm(name) and "model" in keys and "function" not in keys)


def module_named(text: str) -> str | None:
    """The module in a name of the form module:Class, or llm:function=module:name."""
    name, settings = _split_settings(text.strip())
    functions = [value for key, value in settings.items() if key.lower() == "function" and _is_llm(name)]
    match = _CLASS.fullmatch(functions[0] if functions else name)
    return match[1].removesuffix(".py") if match else None


def version_of(agent: object) -> str:
    """What results store about an agent, so that they say exactly who played."""
    version = getattr(agent, "version", None)
    return printable(version if isinstance(version, str) else f"{type(agent).__module__}:{type(agent).__qualname__}")
