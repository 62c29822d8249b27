"""Finding a board, a deck or an edition: by built-in name, in a user's file, or given whole."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from cluedo_env import checks
from cluedo_env.errors import unknown
from cluedo_env.files import PathLike, blaming, read_json

Source = PathLike | Mapping[str, Any]
MAX_BYTES = 100_000

_Loaded = TypeVar("_Loaded")


def load(
    source: Source, what: str, built_in: Sequence[str], parse: Callable[[Any], _Loaded], others: Sequence[str] = ()
) -> _Loaded:
    """`others` are further choices, which the caller has tried and an error should mention."""
    if isinstance(source, Mapping):
        return parse(source)
    for name in built_in:
        if checks.word(source) == checks.word(name):
            return parse(read_json(Path(__file__).with_name("data") / f"{name}.json"))
    if not isinstance(source, str | os.PathLike) or not os.path.exists(source):  # noqa: PTH110 - never raises
        raise unknown(f"{what} (neither built in nor a file)", source, [*built_in, *others])
    content = read_json(source, MAX_BYTES)
    with blaming(source):
        return parse(content)
