"""Importing a user's class or function, named as `module:name`. This runs its code, so the name must be trusted."""

import pkgutil
import sys
from pathlib import Path
from typing import Any

QUALIFIED_NAME = r"[^\W\d][\w.]*:[^\W\d][\w.]*"


def search_current_folder() -> None:
    """Let imports find modules in the current folder. The `cluedo` script does not have it on its path."""
    if "" not in sys.path and str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))


def imported(name: str) -> Any:
    """Import and return what `module:name` stands for."""
    search_current_folder()
    return pkgutil.resolve_name(name.replace(".py:", ":"))
