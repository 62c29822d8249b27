"""Changes to a config: by `--set KEY=VALUE` as typed on a command line, or by a config that extends it."""

import copy
import tomllib
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from cluedo_env import checks
from cluedo_env.errors import CluedoError, brief
from cluedo_env.files import check_nesting


class Override(NamedTuple):
    path: tuple[str, ...]
    value: Any  # None puts the key back to its default


def _parse_value(text: str) -> Any:
    """Read a TOML value. A shell removes quotes, so words need none, even in a list."""
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except ValueError:
        if text.startswith("[") and text.endswith("]"):
            return [_parse_value(item.strip()) for item in text[1:-1].split(",") if item.strip()]
        return text or None


def parse_override(text: str) -> Override:
    """Read `KEY=VALUE`, where the key may have dots in it."""
    check_nesting(text, "--set")
    table, _, rest = text.partition(".")
    if checks.word(table) == "opponents":
        # An agent's name may hold dots and equals signs of its own; its weight cannot.
        name, equals, value = rest.rpartition("=")
        path = ["opponents", name.strip().strip("\"'")]
    else:
        key, equals, value = text.partition("=")
        path = [checks.word(part) for part in key.split(".")]
    if not equals or not all(path) or "\n" in text:
        raise CluedoError(f"cannot read --set {brief(text)}; write KEY=VALUE, like ppo.entropy=0.05")
    return Override(tuple(path), _parse_value(value.strip()))


def apply_overrides(content: Mapping[str, Any], overrides: Iterable[Override]) -> dict[str, Any]:
    """Return a changed copy of a config's tables. Later overrides win."""
    changed = copy.deepcopy(dict(content))
    for path, value in overrides:
        table: Any = changed
        for part in path[:-1]:
            if isinstance(table, list):
                table = {str(number): each for number, each in enumerate(table)}.get(part)
            elif isinstance(table, dict):
                table = table.setdefault(_spelling_in(table, part), {})
        if not isinstance(table, dict):
            raise CluedoError(f"cannot set {'.'.join(path)}: {path[-2]} has no keys of its own; set it as a whole")
        table.pop(_spelling_in(table, path[-1]), None)
        if value is not None:
            table[path[-1]] = value
    return changed


def extended(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Return one config on top of another. Tables are joined key by key, but the opponents are replaced whole."""
    joined = dict(base)
    for key, value in changes.items():
        old = joined.pop(_spelling_in(base, key), None)
        if isinstance(old, dict) and isinstance(value, dict) and checks.word(key) != "opponents":
            kept = {each: old[each] for each in old if _spelling_in(value, each) not in value}
            value = kept | value
        joined[key] = value
    return joined


def _spelling_in(table: Mapping[str, Any], key: str) -> str:
    """Return the key as the table spells it, or as it is if the table lacks it."""
    return next((spelling for spelling in table if checks.word(spelling) == checks.word(key)), key)
