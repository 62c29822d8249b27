"""A digest of the code behind a user's agent, so that stored results are not taken for those of a changed one."""

import ast
import hashlib
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

_OURS = ("cluedo_env", "cluedo_agents")


def _is_library(file: Path) -> bool:
    return bool({"site-packages", "dist-packages"} & set(file.parts)) or file.is_relative_to(
        sysconfig.get_path("stdlib")
    )


def _file_of(module: str) -> Path | None:
    """A module's source, found without running it, as it may be imported only later, inside a function."""
    if file := getattr(sys.modules.get(module), "__file__", None):
        return Path(file) if Path(file).is_file() else None
    places = (Path(folder, *module.split(".")) for folder in sys.path)
    files = (file for place in places for file in (place / "__init__.py", Path(f"{place}.py")))
    return next((file for file in files if file.is_file()), None)


def _imports(module: str, file: Path, source: bytes) -> Iterator[str]:
    """Every name that the module imports from or imports, anywhere in it. Some are not modules."""
    parents = module.split(".") + ["__init__"] * (file.stem == "__init__")
    yield module.rpartition(".")[0]
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # a compiled extension, or a file that is never imported
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = ".".join(filter(None, [*(parents[: -node.level] if node.level else ()), node.module]))
            yield from (base, *(f"{base}.{alias.name}" for alias in node.names))


def code_digest(agent: object, named_module: str | None = None) -> str | None:
    """Of the agent's package, its parts' modules, and all that these import, except libraries. None if it is ours."""
    own = {type(agent).__module__, named_module or ""}
    packages = {module.partition(".")[0] for module in own}
    parts = [*type(agent).__mro__, *getattr(agent, "__dict__", {}).values()]
    waiting = own | {module for part in parts if isinstance(module := getattr(part, "__module__", None), str)}
    seen: set[str] = set()
    digests: dict[str, str] = {}
    while waiting:
        seen.add(module := waiting.pop())
        package = module.partition(".")[0]
        file = _file_of(module) if package and package not in _OURS else None
        if file and (package in packages or not _is_library(file)):
            source = file.read_bytes().replace(b"\r\n", b"\n")
            digests[module] = hashlib.sha256(source).hexdigest()
            waiting |= set(_imports(module, file, source)) - seen
    return hashlib.sha256(repr(sorted(digests.items())).encode()).hexdigest()[:12] if digests else None
