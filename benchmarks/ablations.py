"""The ablations of docs/results.md: python benchmarks/ablations.py FOLDER

Each variant of configs/ablation.toml is trained with three seeds. Running it again continues.
"""

import sys
from pathlib import Path

from cluedo_agents import evaluate
from cluedo_agents.training.config import load_config, validate
from cluedo_agents.training.trainer import Trainer
from cluedo_env.files import read_json, write_json

VARIANTS = {
    "everything": {},
    "no beliefs": {"env": {"beliefs": False}},
    "no shaping": {"env": {"shaping": False}},
    "plain MLP": {"policy": {"network": "mlp", "context": 128}},
    "no league": {"league": {"current": 0, "snapshots": 0, "mixed": 0, "focus": 0}},
}
SEEDS, DEALS, AGAINST = (1, 2, 3), 1000, ("logician", "gambler", "reader")


def result(run: Path, changes: dict, seed: int) -> dict:
    if not (run / "result.json").exists():
        settings = load_config("ablation").model_dump() | {"seed": seed}
        Trainer(validate(settings | {key: settings[key] | table for key, table in changes.items()}), run).train(
            lambda *_: None
        )
        write_json(run / "result.json", {rival: evaluate(run, rival, deals=DEALS) for rival in AGAINST})
    return read_json(run / "result.json")


def main(folder: Path) -> None:
    print(f"| variant | {' | '.join(AGAINST)} |\n|---{'|---' * len(AGAINST)}|")
    for name, changes in VARIANTS.items():
        results = [result(folder / f"{name.replace(' ', '-')}-{seed}", changes, seed) for seed in SEEDS]
        rates = [[each[rival]["win_rate"] for each in results] for rival in AGAINST]
        cells = [f"{sum(row) / len(row):.3f} ({', '.join(f'{rate:.3f}' for rate in row)})" for row in rates]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
