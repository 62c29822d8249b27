"""The cache, with tiny kernels in a package of a user's. Importing that package again stands for a new process."""

import importlib
import itertools
import os
import resource
import subprocess
import sys
import tempfile
import threading
import time

import filelock
import numba
import pytest
from numba.core.bytecode import FunctionIdentity
from numba.core.codegen import JITCPUCodegen

from cluedo_env.compiler import cache

HEAD = "import numba, numpy as np\nfrom cluedo_env.compiler import entry, inlined, intrinsic, kernel\n"
PART = "STEP = 1\n@kernel\ndef bump(x):\n    return x + STEP\n"
MAIN = "from mine.part import bump\n@entry\ndef run(x):\n    return bump(x)\n"


def forget():
    for name in [name for name in sys.modules if name.partition(".")[0] == "mine"]:
        del sys.modules[name]
    for remembered in (cache._writable_folder, cache._before_first_compilation, cache._say_once):
        remembered.cache_clear()
    importlib.invalidate_caches()


class Package:
    def __init__(self, folder):
        self.folder, self.cache, self.temporary = folder, folder / "cache", folder / "tmp"
        (folder / "mine").mkdir()
        self.temporary.mkdir()
        self.write(__init__="", part=PART, main=MAIN)

    def write(self, **modules):
        for name, text in modules.items():
            (self.folder / "mine" / f"{name}.py").write_text(HEAD + text)

    def start(self):
        forget()
        return importlib.import_module("mine.main")

    def run(self):
        """The result of `run(10)`, and whether it came from the cache."""
        run = self.start().run
        return run(10), bool(run.stats.cache_hits)

    def entries(self, name=""):
        return sorted(self.cache.glob(f"*/{name}*.kernel"))


@pytest.fixture
def mine(tmp_path, monkeypatch):
    package = Package(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(tempfile, "tempdir", str(package.temporary))
    monkeypatch.setenv("CLUEDO_CACHE", str(package.cache))
    yield package
    forget()


@pytest.mark.parametrize(
    ("line", "call"),
    [
        ("import mine.part", "mine.part.bump(x)"),
        ("from . import part as other", "x + other.STEP"),
        ("from .part import *", "bump(x)"),
        ("from mine.shelf import renamed", "renamed(x)"),
        ("import importlib; found = importlib.import_module('mine.' + 'part').bump", "found(x)"),
        (
            "from .part import STEP; TABLE = np.arange(2000) * (np.arange(2000) == 1000) * STEP",
            "x + TABLE[1000] // 1000",
        ),
        ("from .part import STEP; own = numba.njit(lambda x, step=STEP: x + step)", "own(x)"),
        ("from .part import STEP; closed = (lambda step: inlined(lambda x: x + step))(STEP)", "closed(x)"),
        ("from .shelf import constant", "x + constant()"),
        ("from .shelf import stub", "stub(x)"),
    ],
)
def test_a_change_is_seen_however_it_is_imported(mine, line, call):
    shelf = """
from .part import STEP, bump as renamed
@intrinsic
def constant(_):
    return numba.int64(), lambda context, *_: context.get_constant(numba.int64, STEP)
def stub(x): ...
@numba.extending.overload(stub)
def _(x):
    return lambda x: renamed(x)
"""
    mine.write(shelf=shelf, main=f"{line}\n@entry\ndef run(x):\n    return {call}\n")
    assert [mine.run(), mine.run()] == [(11, False), (11, True)]
    mine.write(part=PART.replace("STEP = 1", "STEP = 2"))
    assert mine.run() == (12, False)


def test_only_changes_to_compiled_code_compile_again(mine):
    mine.write(part=PART.replace("    return", '    "One more."\n    return'))
    assert mine.run() == (11, False)
    mine.write(part="# A comment.\ndef unused(): ...\n" + PART.replace("    return", '    "The next."\n    return'))
    assert mine.run() == (11, True)
    mine.write(part=PART.replace("+", "-"))
    assert mine.run() == (9, False)


def test_the_fields_of_an_argument_are_in_the_key(mine):
    main = "import collections\nPair = collections.namedtuple('Pair', '{}')\nrun = entry(lambda pair: pair.left)\n"
    for fields, expected in [("left right", 1), ("right left", 2)]:
        mine.write(main=main.format(fields))
        module = mine.start()
        assert module.run(module.Pair(1, 2)) == expected


def test_a_global_that_is_changed_while_running_does_not_reach_later_runs(mine):
    module = mine.start()
    assert module.run(10) == 11
    sys.modules["mine.part"].STEP = 5
    assert module.run(0.5) == 5.5
    assert mine.start().run(0.5) == 1.5


def test_the_processor_and_bounds_checking_are_in_the_key(mine, monkeypatch):
    assert mine.run() == (11, False)
    with monkeypatch.context() as patch:
        patch.setattr(JITCPUCodegen, "magic_tuple", lambda _: ("x86_64", "another processor", ""))
        assert mine.run() == (11, False)
    with monkeypatch.context() as patch:
        patch.setattr(numba.config, "BOUNDSCHECK", not numba.config.BOUNDSCHECK)
        assert mine.run() == (11, False)
    assert mine.run() == (11, True)


@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda data: data[: len(data) // 2], lambda data: data[:900] + bytes(200) + data[1100:]]
)
def test_a_damaged_entry_is_compiled_again_and_mended(mine, damage):
    mine.run()
    assert len(mine.entries()) == 2
    for file in mine.entries():
        file.write_bytes(damage(file.read_bytes()))
    assert [mine.run(), mine.run()] == [(11, False), (11, True)]


def test_a_full_disk_costs_one_line(mine, capsys):
    module, limits = mine.start(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, limits[1]))
    try:
        result = module.run(10)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert result == 11
    assert capsys.readouterr().err.count("cannot save compiled code") == 1
    assert [file for file in mine.cache.glob("*/*") if file.suffix != ".lock"] == []


def test_a_cache_that_cannot_be_written_gives_way_to_one_private_folder(mine, capsys):
    mine.cache.write_text("a file, where a folder should be")
    assert [mine.run(), mine.run()] == [(11, False), (11, True)]
    (private,) = mine.temporary.iterdir()
    assert str(private) in capsys.readouterr().err
    private.chmod(0o777)
    assert mine.run() == (11, False)
    assert "cannot be written" in capsys.readouterr().err


def test_only_our_own_long_unused_files_are_removed(mine):
    mine.run()
    in_use, unused = mine.entries("run")[0], mine.entries("bump")[0]
    released = mine.cache / "0123456789abcdef" / "old.kernel"
    strangers = [mine.cache / "notes.kernel", mine.cache / "fedcba9876543210" / "notes.txt"]
    for file in (released, *strangers):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    for path in mine.folder.rglob("*"):
        os.utime(path, (time.time() - 31 * 24 * 3600,) * 2)
    assert mine.run() == (11, True)
    mine.write(main="run = entry(lambda x: x)\n")
    mine.run()
    assert all(file.exists() for file in (in_use, *strangers))
    assert not any(path.exists() for path in (unused, released.parent))


def test_it_waits_for_another_compiler_but_not_for_ever(mine, monkeypatch):
    mine.run()
    (file,) = mine.entries("run")
    content = file.read_bytes()

    lock = filelock.FileLock(f"{file}.lock", thread_local=False)

    def finish():
        file.write_bytes(content)
        lock.release()

    file.unlink()
    lock.acquire()
    threading.Timer(0.5, finish).start()
    assert mine.run() == (11, True)
    file.unlink()
    with lock:
        monkeypatch.setattr(cache, "_patience_seconds", 0.1)
        assert mine.run() == (11, False)


def test_another_process_finishes_a_cached_kernel_even_with_numba_disabled(mine):
    mine.run()
    program = """
import numba
from cluedo_env.compiler import entry
from mine.part import bump
print(entry(lambda x: max(bump(x), 3))(10), len(bump.stats.cache_hits), type(numba.njit(lambda: 0)).__name__)
"""
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=mine.folder, env=environment, text=True)
    assert printed == "11 1 function\n"


def test_functions_of_one_name_from_different_processes_are_told_apart(mine, monkeypatch):
    def start():
        # Numba numbers functions in the order in which a process compiles them.
        monkeypatch.setattr(FunctionIdentity, "_unique_ids", itertools.count(10**6))
        return mine.start()

    part = "def adder(step):\n    return kernel(lambda x: x + step)\none, five = adder(1), adder(5)\n"
    mine.write(part=part, main="from .part import *\nboth = entry(lambda x: (one(x), five(x)))\n")
    start().one.compile((numba.int64,))
    start().five.compile((numba.int64,))
    assert mine.start().both(10) == (11, 15)
