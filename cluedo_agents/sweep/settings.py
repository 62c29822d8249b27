"""From `--set` and `--arm` to the configs that a sweep compares."""

import itertools
import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from cluedo_agents.training.config import Config, load_config
from cluedo_agents.training.overrides import Override, parse_override
from cluedo_env import CluedoError, checks
from cluedo_env.errors import brief
from cluedo_env.files import blaming

MAX_SETTINGS = 1000
# Runs side by side make better use of cores than threads do, and then the number of workers changes no result.
_ONE_THREAD = Override(("threads",), 1)
_TOKENS = re.compile(r""""[^"]*"|'[^']*'|.""", re.DOTALL)
_ARM = re.compile(r"([^:=]+)(?::(.*))?", re.DOTALL)


class Setting(NamedTuple):
    """One row of the results."""

    name: str
    changes: dict[str, Any]  # the values of the keys that differ between rows
    config: Config


class _Choice(NamedTuple):
    """One value of a key, or one arm."""

    name: str
    overrides: list[Override]


def read_settings(source: str, keys: Sequence[str], arms: Sequence[str]) -> list[Setting]:
    """Every arm with every combination of the keys' values. Each config is checked before anything is trained."""
    axes = [_values(text) for text in keys]
    paths = [axis[0].overrides[0].path for axis in axes]
    if repeated := next((path for path in paths if paths.count(path) > 1), None):
        raise CluedoError(f"--set gives {'.'.join(repeated)} twice; list its values once, like ppo.entropy=0.01,0.05")
    fixed = [_ONE_THREAD, *(axis[0].overrides[0] for axis in axes if len(axis) == 1)]
    varied = ([[_arm(text) for text in arms]] if arms else []) + [axis for axis in axes if len(axis) > 1]
    if (count := math.prod(map(len, varied))) > MAX_SETTINGS:
        raise CluedoError(f"that makes {count:,} settings, and the limit is {MAX_SETTINGS:,}; give fewer values")
    settings: list[Setting] = []
    for choices in itertools.product(*varied):
        name = ", ".join(choice.name for choice in choices) or "as configured"
        overrides = [override for choice in choices for override in choice.overrides]
        with blaming(f"with {name}" if choices else "the config"):
            settings.append(Setting(name, _changes(overrides), load_config(source, fixed + overrides)))
        _check_distinct(settings[-1], settings[:-1])
    return settings


def _values(text: str) -> list[_Choice]:
    """`KEY=A,B`. Commas inside brackets or quotes belong to a value."""
    # As in `cluedo train --set`, an opponent's name may hold equals signs, and its weight cannot.
    split = text.rpartition if checks.word(text.partition(".")[0]) == "opponents" else text.partition
    key, equals, listed = split("=")
    values = _split(listed, ",")
    if not equals or (len(values) > 1 and not all(values)):
        raise CluedoError(f"cannot read --set {brief(text)}; write KEY=A,B, like ppo.entropy=0.01,0.05")
    if len(values) > MAX_SETTINGS:
        raise CluedoError(f"--set {brief(key)} has more than the limit of {MAX_SETTINGS:,} values; give fewer")
    return [_Choice(f"{key.strip()}={value}", [parse_override(f"{key}={value}")]) for value in values]


def _arm(text: str) -> _Choice:
    """`NAME: KEY=VALUE; KEY=VALUE`, or a name alone for the config as it is."""
    if not (match := _ARM.fullmatch(text)):
        raise CluedoError(f"cannot read --arm {brief(text)}; write it like 'small: policy.width=16; policy.context=32'")
    overrides = [parse_override(change) for change in _split(match[2] or "", ";") if change]
    return _Choice(checks.label(match[1], "an arm's name"), overrides)


def _split(text: str, separator: str) -> list[str]:
    parts, depth = [""], 0
    for token in _TOKENS.findall(text):
        depth += (token in ("[", "{")) - (token in ("]", "}"))
        if token == separator and not depth:
            parts.append("")
        else:
            parts[-1] += token
    return [part.strip() for part in parts]


def _changes(overrides: Sequence[Override]) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    for path, value in overrides:
        if (key := ".".join(path)) == "seed":
            raise CluedoError("the seed is not a setting; give --seeds N, and --set seed=FIRST if you wish")
        if key in changes:
            raise CluedoError(f"{key} is given twice; give it in either an --arm or a --set")
        changes[key] = value
    return changes


def _check_distinct(setting: Setting, earlier: Sequence[Setting]) -> None:
    for other in earlier:
        if other.config == setting.config or other.name == setting.name:
            raise CluedoError(f"{brief(other.name)} and {brief(setting.name)} are the same setting; leave one out")
