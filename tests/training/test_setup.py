import os
import subprocess
import sys

import pytest

from support import ROOT

PIP = """#!/bin/sh
for last; do :; done
[ "$1" = install ] || exit 1
case "$last" in {missing}) exit 1;; esac
echo "$last" >> "$VENV/got"
"""


@pytest.mark.parametrize(
    ("extras", "missing", "torches"),
    [
        ("train", "none", ["torch==2.13.0"]),
        ("train", "torch==*", ["torch>=2.4"]),
        ("arena", "torch*", []),
        ("dev", "torch*", None),
    ],
)
def test_setup_takes_the_torch_that_there_is(tmp_path, extras, missing, torches):
    pip = tmp_path / "bin" / "pip"
    pip.parent.mkdir()
    pip.write_text(PIP.format(missing=missing))
    pip.chmod(0o755)
    environment = os.environ | {"VENV": str(tmp_path), "PYTHON": sys.executable}
    done = subprocess.run([ROOT / "scripts" / "setup", extras], env=environment, capture_output=True, text=True)
    if torches is None:
        assert done.returncode == 2
        assert "scripts/setup arena" in done.stderr
    else:
        assert (tmp_path / "got").read_text().splitlines() == [*torches, f"{ROOT}[{extras}]"]
