import io
import signal
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from browser import browse, chromium  # noqa: F401 - fixtures
from cluedo_agents.cli import main
from support import TINY_CONFIG

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# Under nohup or in a background job these are ignored, and the commands that tests start would inherit that and never
# stop. A handler that does nothing has the same effect here, and is not inherited.
for _number in (signal.SIGHUP, signal.SIGINT):
    if signal.getsignal(_number) == signal.SIG_IGN:
        signal.signal(_number, lambda *_: None)


class Result(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def cluedo(capsys, monkeypatch, tmp_path):
    """Run the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, typed="", code=0):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        with pytest.raises(SystemExit) as stopped:
            main([str(each) for each in arguments])
        result = Result(stopped.value.code, *capsys.readouterr())
        assert result.code == code, result.err
        return result

    return run


@pytest.fixture
def refused(cluedo):
    """Run a command that must fail with one clear line, and return that line."""

    def run(*arguments):
        lines = [line for line in cluedo(*arguments, code=2).err.splitlines() if "compiling" not in line]
        assert len(lines) == 1
        assert lines[0].startswith("error: ")
        return lines[0]

    return run


@pytest.fixture
def tiny(tmp_path):
    path = tmp_path / "tiny.toml"
    path.write_text(TINY_CONFIG)
    return path
