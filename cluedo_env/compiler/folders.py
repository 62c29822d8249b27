"""Where compiled code is kept, and when it is removed."""

import os
import stat
import tempfile
import time
from contextlib import suppress
from pathlib import Path

KEPT_DAYS = 30
SUFFIX = ".kernel"

# CLUEDO_CACHE may hold other things too, so only these are ever removed.
_TOOLCHAIN_FOLDER = "[0-9a-f]" * 16
_OUR_FILES = (f"*{SUFFIX}", f"*{SUFFIX}.lock", f".*{SUFFIX}.*.tmp")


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
    root = Path(tempfile.gettempdir(), f"cluedo-rl-{user}")
    root.mkdir(mode=0o700, exist_ok=True)
    status = root.lstat()
    if not stat.S_ISDIR(status.st_mode) or (user != "user" and (status.st_uid != user or status.st_mode & 0o077)):
        raise PermissionError(f"others can write to {root}")
    return root


def remove_unused(root: Path) -> None:
    """Remove compiled code that nobody has loaded for `KEPT_DAYS`. A process that still wants it compiles it again."""
    oldest = time.time() - KEPT_DAYS * 24 * 3600
    for folder in root.glob(_TOOLCHAIN_FOLDER):
        with suppress(OSError):
            is_idle = folder.stat().st_mtime < oldest  # asked first, because removing a file changes its folder
            for file in (file for pattern in _OUR_FILES for file in folder.glob(pattern)):
                with suppress(OSError):
                    if file.stat().st_mtime < oldest:
                        file.unlink()
            if is_idle:
                folder.rmdir()  # refused unless it is empty
