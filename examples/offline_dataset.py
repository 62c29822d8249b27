"""Export games for offline learning, and read them back: python examples/offline_dataset.py FILE.parquet [DECISIONS]

Each row is one decision, as the deciding seat saw it. For people's games, use `export_records(FILE, FOLDER)`.
"""

import sys

import numpy as np
from pyarrow import parquet

from cluedo_agents.offline import export_games
from cluedo_env import Rules

path, decisions = sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 30_000
counts = export_games(path, "gambler", Rules(players=4), decisions, actions="compact")
print(f"Wrote {counts['decisions']:,} decisions of {counts['games']:,} games to {path}")

# A learner streams the file in the same way. This one takes the first batch.
batch = next(parquet.ParquetFile(path).iter_batches(256))
observations, masks = (np.stack(batch[name].to_numpy(zero_copy_only=False)) for name in ("observation", "mask"))
print(f"A batch has observations of {observations.shape}, masks of {masks.shape} and {len(batch['action'])} actions")
