"""The ablations of docs/results.md: python benchmarks/ablations.py FOLDER

Each variant of configs/ablation.toml is trained with three seeds. Running it again continues.
"""

import sys
from pathlib import Path

from scipy import stats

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
LONE = "one gambler against three of it"
COLUMNS = (*AGAINST, LONE)


def result(run: Path, changes: dict, seed: int) -> dict:
    if not (run / "result.json").exists():
        settings = load_config("ablation").model_dump() | {"seed": seed}
        Trainer(validate(settings | {key: settings[key] | table for key, table in changes.items()}), run).train(
            lambda *_: None
        )
        results = {rival: evaluate(run, rival, deals=DEALS) for rival in AGAINST}
        write_json(run / "result.json", results | {LONE: evaluate("gambler", run, deals=DEALS)})
    return read_json(run / "result.json")


def mean_with_margin(rates: list[float]) -> str:
    """With the 95% t interval over the seeds, since runs differ more than deals do."""
    margin = stats.t.ppf(0.975, len(rates) - 1) * stats.sem(rates)
    return f"{sum(rates) / len(rates):.3f} ± {margin:.3f}"


def main(folder: Path) -> None:
    print(f"| variant | {' | '.join(COLUMNS)} |\n|---{'|---' * len(COLUMNS)}|")
    for name, changes in VARIANTS.items():
        results = [result(folder / f"{name.replace(' ', '-')}-{seed}", changes, seed) for seed in SEEDS]
        cells = [mean_with_margin([each[column]["win_rate"] for each in results]) for column in COLUMNS]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
