"""The errors that users are meant to read."""

import difflib
import errno
import importlib.util
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class CluedoError(ValueError):
    """Raised for bad input. It is a `ValueError`, and its message is one line that names the cause and the fix."""


class IllegalActionError(CluedoError):
    """Raised for an action that the rules do not allow now. The game is unchanged."""


class StopRun(CluedoError):
    """Raised by an agent to stop the whole run, for example when a service that it needs is down.

    The game does not count as a forfeit, and the run can be resumed.
    """


class MissingExtraError(CluedoError, ImportError):
    """A feature whose optional dependencies are not installed."""


class OutOfMemoryError(CluedoError, MemoryError):
    """A size that is within our limits, but not within the memory that the process may use."""


_EXTRAS = {
    "train": ("torch", "sb3_contrib", "safetensors", "pydantic", "tensorboard", "tomli_w", "matplotlib"),
    "arena": ("joblib", "matplotlib", "psutil", "nashpy"),
    "sweep": ("joblib", "scipy"),
    "offline": ("pyarrow",),
    "compare": ("torch", "pyspiel", "cvxpy", "tree", "ecos"),
    "ray": ("ray",),
    "llm": ("openai",),
    "pettingzoo": ("pettingzoo",),
    "openspiel": ("pyspiel",),
    "web": ("flask", "waitress"),
}


def require_extra(extra: str, purpose: str) -> None:
    """Raise `MissingExtraError` unless the optional dependencies that `purpose` needs are installed."""
    for module in _EXTRAS[extra]:
        if importlib.util.find_spec(module) is None:
            raise MissingExtraError(
                f"{purpose} needs the '{extra}' extra ({module} is missing): "
                f'run pip install ".[{extra}]" in a clone of the project'
            )


@contextmanager
def enough_memory(what: str) -> Iterator[None]:
    """Turn a failed allocation into a clear error. `what` names the size, as in "500,000 games"."""
    try:
        yield
    except (MemoryError, OSError) as error:
        if isinstance(error, CluedoError) or (isinstance(error, OSError) and error.errno != errno.ENOMEM):
            raise
        raise OutOfMemoryError(f"there is not enough memory for {what}; ask for fewer, or allow more memory") from None


def brief(value: object) -> str:
    """Return the `repr` of a user's value, cut short enough for a one-line message."""
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def unknown(what: str, given: object, choices: Iterable[str]) -> CluedoError:
    """Make the error for a name that is not among the choices. It suggests the nearest one, if any is close."""
    names = list(choices)
    close = difflib.get_close_matches(str(given)[:60].lower(), names, n=1)
    hint = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(names)}"
    return CluedoError(f"unknown {what} {brief(given)}: {hint}")


def printable(text: str) -> str:
    """Replace line breaks, and the control codes that a terminal would obey, with spaces."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def cause_of(error: BaseException) -> str:
    """Give an error's type and message on one line, to quote in a message of ours."""
    message = " ".join(str(error).split())
    return f"{type(error).__name__}: {message}"
