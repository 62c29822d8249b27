"""The folders that commands work in."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from cluedo_env.errors import CluedoError

_temporary: set[str] = set()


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
        raise CluedoError(f"another process is working in {folder}; stop it, or choose another --out") from None
    with lock:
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
