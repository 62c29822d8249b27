"""Nothing stored is used again unless the user asks to resume, and nothing is overwritten."""

import errno
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cluedo_agents.cli.stopping import resumable
from cluedo_agents.workspace import check_same, is_resuming, locked, run_name, work_folder
from cluedo_env import CluedoError, StopRun
from cluedo_env.files import read_text, remove_drafts, write_atomic, writing
from support import ROOT, start

KILLED_WRITER = """
import os, signal
from cluedo_env.files import writing
with writing("a.json"), writing("work/chunks/b.json"):
    os.kill(os.getpid(), signal.SIGKILL)
"""


def work(default, out=None, resume=False):
    notes = []
    with work_folder(out, default, "plan.json", resume, notes.append) as folder:
        (folder / "plan.json").touch()
    return folder.name, " ".join(notes)


def test_a_fresh_start_takes_a_new_folder_and_resuming_the_latest(tmp_path):
    default = tmp_path / "work[1]"
    assert work(default) == ("work[1]", "")
    for number in range(2, 12):
        name, note = work(default)
        assert name == f"work[1]-{number}"
    assert f"--resume --out {default}-10" in note
    assert work(default, resume=True) == ("work[1]-11", "")


def test_a_deleted_folder_does_not_hide_the_later_ones(tmp_path):
    for _ in range(3):
        work(tmp_path / "work")
    shutil.rmtree(tmp_path / "work-2")
    assert work(tmp_path / "work", resume=True)[0] == "work-3"
    assert work(tmp_path / "work")[0] == "work-4"


def test_commands_that_begin_together_get_a_folder_each(tmp_path):
    with work_folder(None, tmp_path / "work", "plan.json", False, print):
        assert work(tmp_path / "work") == ("work-2", "")


def test_a_named_folder_that_holds_anything_is_only_resumed(tmp_path):
    assert "nothing to resume" in work(tmp_path, tmp_path / "mine", resume=True)[1]
    with pytest.raises(CluedoError, match="add --resume"):
        work(tmp_path, tmp_path / "mine")
    assert work(tmp_path, tmp_path / "mine", resume=True) == ("mine", "")
    for resume in (False, True):
        with pytest.raises(CluedoError, match="is not empty"):
            work(tmp_path, tmp_path, resume)
    assert [path.name for path in tmp_path.iterdir()] == ["mine"]


def test_resuming_names_the_setting_that_differs(tmp_path):
    stored = {"agents": ["a", "b"], "rules": {"players": 3}}
    check_same(tmp_path, stored, {"agents": ("a", "b"), "rules": {"players": 3}})
    with pytest.raises(CluedoError, match=r"rules\.players = 3, and this command has 4"):
        check_same(tmp_path, stored, stored | {"rules": {"players": 4}})
    with pytest.raises(CluedoError, match="agents"):
        check_same(tmp_path, stored, stored | {"agents": ["a", "b", "c"]})


def test_a_command_is_one_run_and_its_stop_says_how_to_go_on():
    with resumable(True):
        assert is_resuming()
        assert run_name() == run_name()
    assert not is_resuming()
    assert run_name() != run_name()
    with pytest.raises(StopRun, match=r"it is down; to go on, .* --resume"), resumable(False):
        raise StopRun("it is down")


def test_the_drafts_of_a_killed_writer_are_removed_and_no_others(tmp_path):
    def drafts():
        return sorted(path.name.split(".")[1] for path in tmp_path.rglob(".*.tmp"))

    with start("-c", KILLED_WRITER, cwd=tmp_path, env={"PYTHONPATH": str(ROOT)}) as writer:
        assert writer.wait() == -signal.SIGKILL
    (tmp_path / ".foreign.1.tmp").touch()
    assert drafts() == ["a", "b", "foreign"]
    write_atomic(tmp_path / "a.json", "whole")
    with writing(tmp_path / "work" / "live.json"), locked(tmp_path / "work"):
        assert drafts() == ["foreign", "live"]


def test_a_killed_writers_draft_neither_blocks_a_new_file_nor_gets_into_it(tmp_path):
    (tmp_path / ".a.draft.tmp").write_text("half of a longer file")
    with writing(tmp_path / "a", replace=False) as file:
        file.write(b"whole")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a", "whole")]


def test_files_are_written_where_the_file_system_has_no_locks(tmp_path, monkeypatch):
    def no_locks(*_, **__):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr("filelock.lock_descriptor", no_locks)
    with writing(tmp_path / "a", replace=False) as file:
        file.write(b"first")
        file.flush()
        remove_drafts(tmp_path)
        with pytest.raises(CluedoError, match="being written"), writing(tmp_path / "a", replace=False):
            pass
    assert read_text(tmp_path / "a") == "first"


def test_threads_that_write_one_file_leave_it_whole(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda digit: write_atomic(tmp_path / "a", iter([str(digit)] * 50_000)), range(8)))
    text = read_text(tmp_path / "a")
    assert text == text[0] * 50_000


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in ("~/a.json", "~a.json"):
        write_atomic(name, name)
        assert read_text(name) == name
    assert sorted(Path().rglob("*.json")) == [Path("home/a.json"), Path("~a.json")]
