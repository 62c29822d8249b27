"""Importing a user's class or function, named as `module:name`. This runs its code, so the name must be trusted."""

import pkgutil
import sys
from pathlib import Path
from typing import Any

QUALIFIED_NAME = r"[^\W\d][\w.]*:[^\W\d][\w.]*"


def imported(name: str) -> Any:
    # The `cluedo` script does not have the current folder on its path, as `python` does.
    if "" not in sys.path and str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    return pkgutil.resolve_name(name.replace(".py:", ":"))
