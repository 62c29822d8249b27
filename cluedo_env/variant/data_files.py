"""Finding a board, a deck or an edition: by built-in name, in a user's file, or given whole."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from cluedo_env import checks
from cluedo_env.errors import unknown
from cluedo_env.files import PathLike, blaming, read_json, user_path

Source = PathLike | Mapping[str, Any]
MAX_BYTES = 100_000

_Loaded = TypeVar("_Loaded")


def load(
    source: Source, what: str, built_in: Sequence[str], parse: Callable[[Any], _Loaded], others: Sequence[str] = ()
) -> _Loaded:
    """Find a data file's content, and return what `parse` makes of it.

    Args:
        source: A built-in name, a path, or the content itself.
        what: The kind of file, for error messages.
        built_in: The names of the files that come with the package.
        parse: Checks the content and converts it.
        others: Further choices, which the caller has already tried and which an error should mention.
    """
    if isinstance(source, Mapping):
        return parse(source)
    for name in built_in:
        if checks.word(source) == checks.word(name):
            return parse(read_json(Path(__file__).with_name("data") / f"{name}.json"))
    is_path = isinstance(source, str | os.PathLike) and source != ""
    if not is_path or not os.path.exists(user_path(source)):  # noqa: PTH110 - never raises
        raise unknown(f"{what} (neither built in nor a file)", source, [*built_in, *others])
    content = read_json(source, MAX_BYTES)
    with blaming(source):
        return parse(content)
