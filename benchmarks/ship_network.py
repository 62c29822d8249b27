"""Package a finished run as a shipped network, with its curve: python benchmarks/ship_network.py RUN NAME

A released network never changes, so a new one also needs a new name or version in the registry.
"""

import shutil
import sys
from pathlib import Path

from cluedo_agents.networks.checkpoint import read_checkpoint, write_checkpoint
from cluedo_agents.registry import SHIPPED

run, name = Path(sys.argv[1]), sys.argv[2]
checkpoint = read_checkpoint(run)
weights = {"model": checkpoint.tensors("model")}
history = {key: checkpoint.training[key] for key in ("seconds", "curve")}
shutil.rmtree(SHIPPED[name], ignore_errors=True)
write_checkpoint(SHIPPED[name], checkpoint.design, checkpoint.steps, weights, history, checkpoint.greedy)
shutil.copy(run / "curve.png", Path(__file__).parents[1] / "docs" / f"{name}-curve.png")
