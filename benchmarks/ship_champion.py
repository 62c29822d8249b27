"""Make a finished run the packaged champion, with its curve: python benchmarks/ship_champion.py RUN

A released champion never changes, so a new one also needs a new version in the registry.
"""

import shutil
import sys
from pathlib import Path

from cluedo_agents.networks.checkpoint import read_checkpoint, write_checkpoint
from cluedo_agents.registry import CHAMPION

run = Path(sys.argv[1])
checkpoint = read_checkpoint(run)
weights = checkpoint.tensors("model")
history = {key: checkpoint.training[key] for key in ("seconds", "curve")}
shutil.rmtree(CHAMPION, ignore_errors=True)
write_checkpoint(CHAMPION, checkpoint.design, checkpoint.steps, {"model": weights}, history)
shutil.copy(run / "curve.png", Path(__file__).parents[1] / "docs" / "champion-curve.png")
