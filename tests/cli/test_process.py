import os
import subprocess
import sys

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="torch uses GNU OpenMP on Linux")
@pytest.mark.parametrize(("users", "spins"), [({}, 10000), ({"OMP_WAIT_POLICY": "passive"}, 0)])
def test_torch_starts_with_a_short_spin_unless_the_user_chose(tmp_path, users, spins):
    environment = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    done = subprocess.run(
        [sys.executable, "-m", "cluedo_agents", "export", "no-such-run", "model.zip"],
        env=environment | users | {"OMP_DISPLAY_ENV": "verbose"},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert f"GOMP_SPINCOUNT = '{spins}'" in done.stderr
