"""Where compiled code is kept, and when it is removed."""

import os
import stat
import tempfile
import time
from contextlib import suppress
from pathlib import Path

KEPT_DAYS = 30
SUFFIX = ".kernel"

# CLUEDO_CACHE may hold other things too, so only these are ever removed. The last are Numba's, from release 0.1.
_TOOLCHAIN_FOLDER = "[0-9a-f]" * 16
_OUR_FILES = (f"*{SUFFIX}", f"*{SUFFIX}.lock", f".*{SUFFIX}.*.tmp", "*/*.nb[ic]", "*/*.nb[ic].tmp.*")
_TEMPORARY_PREFIX = "cluedo-rl-"


def chosen_root() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 - never raises
    return Path(os.environ.get("CLUEDO_CACHE") or Path(home, "cluedo-rl")).absolute()


def writable_folder(toolchain: str) -> Path | None:
    """This toolchain's folder in the chosen cache, or else in a temporary one, or None if neither can be written."""
    for find_root in (chosen_root, _private_root):
        with suppress(OSError):
            folder = find_root() / toolchain
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return folder
    return None


def _private_root() -> Path:
    """A temporary folder that later runs find again. Cached code is run, so others must not be able to plant it."""
    user = os.getuid() if hasattr(os, "getuid") else "user"  # on Windows, each user has a temporary folder
    root = Path(tempfile.gettempdir(), f"{_TEMPORARY_PREFIX}{user}")
    root.mkdir(mode=0o700, exist_ok=True)
    if not _is_private(root):
        raise PermissionError(f"others can write to {root}")
    return root


def _is_private(folder: Path) -> bool:
    status = folder.lstat()
    ours = not hasattr(os, "getuid") or (status.st_uid == os.getuid() and not status.st_mode & 0o077)
    return ours and stat.S_ISDIR(status.st_mode)


def remove_unused() -> None:
    """Remove compiled code that nobody has loaded for `KEPT_DAYS`. A process that still wants it compiles it again."""
    oldest = time.time() - KEPT_DAYS * 24 * 3600
    with suppress(OSError):
        _prune(chosen_root(), oldest)
    with suppress(OSError):
        for root in Path(tempfile.gettempdir()).glob(f"{_TEMPORARY_PREFIX}*"):
            with suppress(OSError):
                if _is_private(root) and _prune(root, oldest):
                    root.rmdir()


def _prune(root: Path, oldest: float) -> bool:
    """True if a toolchain's whole folder was removed."""
    emptied = False
    for folder in root.glob(_TOOLCHAIN_FOLDER):
        with suppress(OSError):
            # Asked first, because removing a file counts as a change to its folder.
            idle = [each for each in (*folder.iterdir(), folder) if each.is_dir() and each.stat().st_mtime < oldest]
            for file in (file for pattern in _OUR_FILES for file in folder.glob(pattern)):
                with suppress(OSError):
                    if file.stat().st_mtime < oldest:
                        file.unlink()
            for each in idle:
                with suppress(OSError):
                    each.rmdir()  # refused unless it is empty
            emptied |= not folder.exists()
    return emptied
