"""Package a finished run as a shipped network: python benchmarks/ship_network.py RUN NAME-vN

A released network never changes, so a new one needs a new name or version.
"""

import shutil
import sys
from pathlib import Path

from cluedo_agents.networks.checkpoint import read_checkpoint, write_checkpoint

root, run, version = Path(__file__).parents[1], Path(sys.argv[1]), sys.argv[2]
folder, checkpoint = root / "cluedo_agents" / "players" / "weights" / version, read_checkpoint(run)
weights = {"model": checkpoint.tensors("model")}
history = {key: checkpoint.training[key] for key in ("seconds", "curve")}
shutil.rmtree(folder, ignore_errors=True)
write_checkpoint(folder, checkpoint.design, checkpoint.steps, weights, history, checkpoint.greedy)
