"""The folders that commands work in, and the one rule for what they hold.

Nothing stored is used again unless the user asks to resume, and nothing is overwritten. Resuming compares names,
versions and settings. It never tries to find out whether a user's code has changed.
"""

import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from cluedo_env.errors import CluedoError, brief
from cluedo_env.files import remove_drafts

_RUN = "CLUEDO_RUN"
_RESUME = "CLUEDO_RESUME"
RUN_VARIABLES = (_RUN, _RESUME)
"""The environment variables by which a command tells its workers and agents which run they serve, and how."""

_temporary: set[str] = set()


class FolderBusyError(CluedoError):
    """Another process holds the folder's lock."""


@contextmanager
def work_folder(
    out: Path | None, default: Path, marker: str, resume: bool, notify: Callable[[str], None]
) -> Iterator[Path]:
    """Choose the folder for a command's work, and lock it.

    Args:
        out: The folder that the user named. If it holds anything, it is refused unless that is work to resume.
        default: The folder otherwise. A fresh start takes the next free one of `default`, `default-2` and so on, and
            resuming takes the latest that holds work.
        marker: The name of the file that the caller writes first, by which its kind of work is known.
        resume: Whether the user asked to go on with stored work.
        notify: Hears when stored work is passed over, and when there is none to resume.

    Yields:
        A folder that is empty or, only when resuming, holds `marker`. Compare that one's settings with `check_same`.
    """
    used = {} if out else _used_folders(default)
    stored = [folder for folder in ([out] if out else used.values()) if (folder / marker).is_file()]
    with ExitStack() as lock:
        if resume and stored:
            folder = stored[-1]
            lock.enter_context(locked(folder))
        elif out:
            folder = out
            _check_empty(folder, marker)  # before the lock puts a file in it
            lock.enter_context(locked(folder))
            _check_empty(folder, marker)
        else:
            folder = _lock_new_folder(default, max(used, default=0) + 1, lock)
        if resume and not stored:
            notify(f"there is nothing to resume, so this begins anew in {folder}")
        elif stored and not resume:
            notify(f"this begins anew in {folder}; to go on with the earlier work, add --resume --out {stored[-1]}")
        yield folder


def _used_folders(default: Path) -> dict[int, Path]:
    """Those of `default`, `default-2` and so on that hold anything, in the order of their numbers."""
    used = {}
    for path in default.parent.glob("*"):
        match = re.fullmatch(re.escape(default.name) + r"(?:-(\d+))?", path.name)
        if match and (path.is_file() or contents(path)):
            used[int(match[1] or 1)] = path
    return dict(sorted(used.items()))


def _lock_new_folder(default: Path, number: int, lock: ExitStack) -> Path:
    folder = default if number == 1 else default.with_name(f"{default.name}-{number}")
    with suppress(FolderBusyError):
        lock.enter_context(locked(folder))
        if not contents(folder):
            return folder
    return _lock_new_folder(default, number + 1, lock)  # a command that began at the same moment took that one


def _check_empty(folder: Path, marker: str) -> None:
    if (folder / marker).is_file():
        raise CluedoError(f"{folder} holds earlier work; add --resume to go on with it, or choose another --out")
    if contents(folder):
        raise CluedoError(f"{folder} is not empty, and holds no work of this command; choose another --out")


def check_same(folder: Path, stored: Mapping[str, Any], wanted: Mapping[str, Any], prefix: str = "") -> None:
    """Refuse to resume with other names, versions or settings. The error names the first key that differs."""
    for key in {**stored, **wanted}:
        old = stored.get(key)
        new = wanted.get(key)
        if isinstance(old, Mapping) and isinstance(new, Mapping):
            check_same(folder, old, new, f"{prefix}{key}.")
        elif isinstance(old, list | tuple) and isinstance(new, list | tuple) and len(old) == len(new):
            check_same(folder, dict(enumerate(old)), dict(enumerate(new)), f"{prefix}{key}.")  # type: ignore[arg-type]
        elif old != new:
            raise CluedoError(
                f"cannot resume {folder}: it has {prefix}{key} = {brief(old)}, and this command has {brief(new)}; "
                "repeat the first command with --resume, or begin anew in another --out"
            )


@contextmanager
def one_run(resume: bool) -> Iterator[None]:
    """Make all agents that are built inside, in worker processes too, parts of one run that resumes or does not."""
    os.environ[_RUN] = _new_run_name()
    os.environ[_RESUME] = "1" if resume else "0"
    try:
        yield
    finally:
        for name in RUN_VARIABLES:
            os.environ.pop(name, None)


def run_name() -> str:
    """The name of the running command's run, or outside a command a new one. Names sort by when their runs began."""
    return os.environ.get(_RUN) or _new_run_name()


def _new_run_name() -> str:
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{os.urandom(2).hex()}"


def is_resuming() -> bool:
    """Whether the running command was given --resume."""
    return os.environ.get(_RESUME) == "1"


def contents(folder: Path) -> list[Path]:
    """What a folder holds, besides our lock and the drafts that a kill left behind."""
    if folder.exists() and not folder.is_dir():
        raise CluedoError(f"{folder} is a file; give a folder for --out")
    return [path for path in folder.glob("*") if path.name != ".lock" and not path.match(".*.tmp")]


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout:
        raise FolderBusyError(f"another process is working in {folder}; stop it, or choose another --out") from None
    with lock:
        remove_drafts(folder)
        yield


@contextmanager
def temporary_folder(prefix: str) -> Iterator[Path]:
    """It is removed also when a signal ends the command without unwinding it."""
    with tempfile.TemporaryDirectory(prefix=prefix) as folder:
        _temporary.add(folder)
        yield Path(folder)
    _temporary.discard(folder)


def remove_temporary_folders() -> None:
    for folder in list(_temporary):
        shutil.rmtree(folder, ignore_errors=True)
