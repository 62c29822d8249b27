"""Saving and loading compiled functions. Whatever goes wrong here costs a compilation, and nothing else.

Each function and signature has one file, which is named by its key and starts with a checksum. Numba's own cache
has an index, which two processes can write at once, and it survives neither a damaged file nor a full disk.
"""

import hashlib
import os
import pickle
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps
from numba.core.sigutils import normalize_signature

from cluedo_env.compiler.folders import SUFFIX, chosen_root, remove_unused, writable_folder
from cluedo_env.compiler.keys import function_key, toolchain_key
from cluedo_env.errors import CluedoError
from cluedo_env.files import write_atomic

_CHECKSUM_BYTES = hashlib.sha256().digest_size
_ADVICE = "so it will be compiled again next time; set CLUEDO_CACHE to a folder with room"

_writable_folder = cache(writable_folder)
_patience_seconds = 90.0


class KernelCache(NullCache):
    """The cache of one function, with the methods that Numba's dispatcher calls."""

    def __init__(self, function: Any) -> None:
        self._function = function
        self._locks = ExitStack()

    @contextmanager
    def claims(self) -> Iterator[None]:
        """A miss inside this block makes other processes wait for the result, until the block ends."""
        outer = self._locks
        with ExitStack() as self._locks:
            try:
                yield
            finally:
                self._locks = outer

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        name, toolchain = self._file_name(sig), toolchain_key()
        if result := _load(chosen_root() / toolchain / name, target_context):
            return result
        folder = _writable_folder(toolchain)
        if folder and (result := _load(folder / name, target_context)):
            return result
        _before_first_compilation(folder)
        if not folder:
            return None
        _wait_for_turn(folder / f"{name}.lock", self._locks)
        return _load(folder / name, target_context)  # another process may have made it while we waited

    def save_overload(self, sig: Any, cres: Any) -> None:
        name, folder = self._file_name(sig), _writable_folder(toolchain_key())
        # Code that holds an address of this process, or a global that was changed after we read it, is not kept.
        if not folder or cres.library.has_dynamic_globals or name != self._file_name(sig, afresh=True):
            return
        payload = dumps(cres._reduce())
        try:
            write_atomic(folder / name, hashlib.sha256(payload).digest() + payload)
        except CluedoError:
            _say_once(f"cannot save compiled code in {folder.parent}, {_ADVICE}")

    def _file_name(self, signature: Any, afresh: bool = False) -> str:
        arguments, result = normalize_signature(signature)
        key = function_key(self._function, (*arguments, result), afresh=afresh)
        name = re.sub(r"\W", "", self._function.__name__, flags=re.ASCII)[:40]
        return f"{name}-{key}{SUFFIX}"


def _wait_for_turn(path: Path, held: ExitStack) -> None:
    """Wait for a process that is compiling the same function. The lock only saves work: nothing is wrong without it."""
    import filelock  # slow to import, and a warm start needs no lock

    global _patience_seconds
    try:
        held.enter_context(filelock.FileLock(path, timeout=_patience_seconds))
    except filelock.Timeout:
        _patience_seconds = 0  # a holder that is suspended also holds the locks of its callees
    except (OSError, NotImplementedError):  # a full disk, or a file system without locks
        pass


def _load(file: Path, target_context: Any) -> Any:
    try:
        content = file.read_bytes()
        checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        if hashlib.sha256(payload).digest() != checksum:
            return None
        result = CompileResult._rebuild(target_context, *pickle.loads(payload))
    except Exception:  # missing or unreadable, or it names a class that has since moved
        return None
    with suppress(OSError):
        os.utime(file)  # marks it as in use
    return result


@cache
def _before_first_compilation(folder: Path | None) -> None:
    kept = f"it is kept in {folder.parent}" if folder else f"{chosen_root()} cannot be written, {_ADVICE}"
    _say_once(f"compiling the engine for this machine (about a minute); {kept}")
    if folder:
        remove_unused(folder.parent)


@cache
def _say_once(message: str) -> None:
    with suppress(OSError):  # standard error may be on the same full disk
        print(f"cluedo: {message}", file=sys.stderr, flush=True)
