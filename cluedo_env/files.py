"""Reading files as people save them, and writing files so that a crash loses nothing."""

import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from cluedo_env.errors import CluedoError, brief

PathLike = str | os.PathLike[str]

MAX_BYTES = 1 << 20
MAX_NESTING = 16

_DRAFT = re.compile(r"\..+\.(draft|\d+)\.tmp")  # .NAME.draft.tmp, or from an earlier release .NAME.PID.tmp
_STRINGS = re.compile(r'"(?:[^"\\\n]|\\.)*"?')
# What people type and JSON forbids. In a pattern, \0 is where the parser stopped, after one character that is no space.
_JSON_SLIPS = {
    r".?\0(//|/\*|#)": "JSON has no comments; take this one out",
    r".?\0```": "a code fence is no part of JSON; take it out",
    r"(,\0|.\0,\s*)[\]}]": "JSON allows no trailing comma before a closing bracket; take the comma out",
    r".?\0['\u2018\u2019“”„]": 'JSON takes only straight double quotes; write "',
    r".\0(True|False|None)\b": "JSON writes true, false and null; use those",
    r"[{\[,:]\0[^\W\d]": "JSON needs double quotes around every key and text; add them",
}


def user_path(path: PathLike) -> Path:
    """A path as a user gave it, with a leading `~` replaced by the home folder."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 - unlike Path's, it leaves the name "~notes" as it is


def read_text(path: PathLike, limit: int = MAX_BYTES) -> str:
    """The text of a UTF-8, UTF-16 or Windows-1252 file, with plain newlines and spaces."""
    try:
        with user_path(path).open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise CluedoError(f"cannot read {path}: {error.strerror}; check the path") from None
    if len(data) > limit:
        raise CluedoError(f"{path} is larger than the limit of {limit:,} bytes; give a smaller file")
    try:
        text = data.decode(json.detect_encoding(data))  # the Unicode form, which is not particular to JSON
    except UnicodeDecodeError:
        text = data.decode("windows-1252", "replace")
    if "\0" in text:
        raise CluedoError(f"{path} is not a text file; save it as UTF-8 text")
    return text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")


def check_nesting(text: str, source: object) -> None:
    """Refuse deep brackets before a recursive parser meets them."""
    depth = 0
    for bracket in re.findall(r"[\[\]{}]", _STRINGS.sub("", text)):
        depth = depth + 1 if bracket in "[{" else max(depth - 1, 0)
        if depth > MAX_NESTING:
            raise CluedoError(f"{source} nests deeper than the limit of {MAX_NESTING} levels")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for key, value in pairs:
        if key in result:
            raise ValueError(f"the key {brief(key)} is given twice")
        result[key] = value
    return result


def parse_json(text: str, source: object) -> Any:
    check_nesting(text, source)
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        ahead = text[: error.pos].rstrip()[-1:] + "\0" + text[error.pos :]
        slips = (advice for pattern, advice in _JSON_SLIPS.items() if re.match(pattern, ahead))
        cause = next(slips, f"{error.msg.removesuffix(' at')}; mend the file or restore a copy")
        raise CluedoError(f"{source} is not valid JSON: line {error.lineno} column {error.colno}: {cause}") from None
    except ValueError as error:
        raise CluedoError(f"{source} is not valid JSON: {error}; mend the file or restore a copy") from None


def read_json(path: PathLike, limit: int = MAX_BYTES) -> Any:
    return parse_json(read_text(path, limit), path)


def write_atomic(path: PathLike, content: str | bytes | Iterable[str]) -> None:
    """Write a whole file or leave the old one as it was. A large text can come in parts."""
    with writing(path) as file:
        for part in [content] if isinstance(content, str | bytes) else content:
            file.write(part.encode(errors="replace") if isinstance(part, str) else part)


@contextmanager
def writing(path: PathLike, replace: bool = True) -> Iterator[BinaryIO]:
    """Open a hidden draft, which becomes the file at `path` only if the block ends without an error.

    A file has one draft, which its writer locks. A kill frees the lock, and the next writer takes the draft over.

    Args:
        path: The file to write. Its folder is made if need be.
        replace: If false, the path is refused when a file is there or another writer is making one.
    """
    target = user_path(path)
    draft = target.parent / f".{target.name}.draft.tmp"
    taken = CluedoError(f"{path} exists, or is being written; delete it, or choose another name")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if (not replace and target.exists()) or not (file := _claim(draft, wait=replace)):
            raise taken
        with file:
            try:
                yield file
                file.flush()
                os.fsync(file.fileno())
                if not replace and target.exists():  # it was made meanwhile
                    raise taken
                if sys.platform == "win32":
                    file.close()  # it cannot rename an open file
                draft.replace(target)
            except BaseException:
                _discard(file)
                raise
    except OSError as error:
        raise CluedoError(f"cannot write {path}: {error.strerror or error}; check the path and free space") from None


def _claim(draft: Path, wait: bool) -> BinaryIO | None:
    """Open a draft, locked and empty. Return None if another writer has it and we do not wait."""
    from filelock import lock_descriptor  # slow to import

    while True:
        file = draft.open("ab")
        try:
            is_ours = lock_descriptor(file.fileno(), blocking=wait)
        except OSError:  # the file system has no locks, so a draft with content may be a living writer's
            is_ours = wait or not file.tell()
        if not is_ours:
            file.close()
            return None
        with suppress(FileNotFoundError):  # its last writer may have renamed it while we waited
            if os.path.samestat(os.fstat(file.fileno()), draft.stat()):
                file.seek(0)
                file.truncate()
                return file
        file.close()


def _discard(draft: BinaryIO) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            draft.close()
        Path(draft.name).unlink()


def remove_drafts(folder: Path) -> None:
    """Remove the drafts that killed writers left in one of our own folders, and in its subfolders."""
    for draft in folder.rglob(".*.tmp"):
        with suppress(OSError):
            if _DRAFT.fullmatch(draft.name) and (file := _claim(draft, wait=False)):
                with file:
                    _discard(file)


def write_json(path: PathLike, value: Any) -> None:
    write_atomic(path, json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False) + "\n")


@contextmanager
def blaming(source: object) -> Iterator[None]:
    """Put the file or line in front of any input error raised inside."""
    try:
        yield
    except CluedoError as error:
        raise type(error)(f"{source}: {error}") from None


def beside(folder: Path, source: Any) -> Any:
    """A file that another file names is looked for beside that one first. Anything else stays as it is."""
    found = isinstance(source, str) and os.path.isfile(folder / source)  # noqa: PTH113 - never raises
    return str(folder / source) if found else source
