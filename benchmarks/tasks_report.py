"""The tables, data files and picture of benchmarks/tasks.py."""

import csv
from collections import defaultdict

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from cluedo_agents.sweep.report import over_seeds
from cluedo_agents.tasks.games import paired_difference
from cluedo_env import TASKS

# Each learner's label, and its colour from Okabe and Ito's set for colour-blind readers.
LEARNERS = {
    "maskable-ppo": ("stock MaskablePPO", "#E69F00"),
    "trainer": ("our trainer (in memory: sequence)", "#0072B2"),
    "beliefs": ("sequence with beliefs", "#56B4E9"),
    "window": ("sequence, 16 events", "#000000"),
    "recurrent": ("recurrent, 16 events", "#009E73"),
    "gru": ("plain GRU, 16 events", "#CC79A7"),
}
# The rungs that the picture marks. In `strangers`, curves are of other styles than scores are, so it has none.
RUNGS = {"race": ("gambler", "sleuth", "detective"), "memory": ("bayesian", "detective"), "equilibrium": ("random",)}


def write_reports(out, results):
    """`results` has the dict of `score_task` for each task, player and seed, with a learner's curve."""
    groups = defaultdict(list)
    for result in results:
        groups[result["task"], result["player"]].append(result)
    write_csv(out / "scores.csv", [score_row(result) for result in results])
    write_csv(out / "curves.csv", [row for result in results for row in curve_rows(result)])
    draw_curves(groups).savefig(out / "curves.png")
    print_ladders(groups)
    print_pairs(groups)


def write_csv(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def identity(result):
    task = TASKS[result["task"]]
    return {"task": f"{task.name}-v{task.version}", "player": result["player"], "seed": result["training_seed"]}


def score_row(result):
    low, high = result["score_interval"] or (None, None)
    figures = {"score": result["score"], "interval_low": low, "interval_high": high}
    figures["wrong_accusation_rate"] = result["wrong_accusation_rate"]
    rounded = {key: None if figure is None else round(figure, 4) for key, figure in figures.items()}
    return identity(result) | {"steps": result.get("steps"), "deals": result["deals"]} | rounded


def curve_rows(result):
    return [identity(result) | {"steps": steps, "value": round(value, 4)} for steps, value in result.get("curve", ())]


def cell(runs):
    """The score with its larger margin, over the seeds if there are several, and the share of wrong accusations."""
    scores = [run["score"] for run in runs]
    interval = runs[0]["score_interval"]
    if len(runs) > 1:
        interval = over_seeds(scores, runs[0]["games"] if interval else None)["interval"]
    mean = np.mean(scores)
    margin = f"±{max(abs(end - mean) for end in interval):.3f}" if interval else ""
    return f"{mean:.3f}{margin} ({np.mean([run['wrong_accusation_rate'] for run in runs]):.0%})"


def print_ladders(groups):
    tasks = list(dict.fromkeys(task for task, _ in groups))
    print(f"| player | {' | '.join(tasks)} |")
    for player in dict.fromkeys(player for _, player in groups):
        cells = [cell(groups[task, player]) if (task, player) in groups else "" for task in tasks]
        print(f"| {player} | {' | '.join(cells)} |")


def print_pairs(groups):
    """Each player's lead in `strangers` over its baseline, style by style. A learner's seeds are averaged first."""
    by_style = {
        player: np.mean([list(run["win_rate_by_rival"].values()) for run in runs], axis=0)
        for (task, player), runs in groups.items()
        if task == "strangers"
    }
    for player, win_rates in by_style.items():
        paired = paired_difference(win_rates, by_style["gambler"])
        low, high = paired["interval"]
        print(f"strangers, {player} minus gambler: {paired['difference']:+.3f} ({low:.3f} to {high:.3f})")


def draw_curves(groups):
    figure = Figure(figsize=(10, 6.6), dpi=110, layout="constrained")
    lines = {}
    for axes, task in zip(figure.subplots(2, 2).flat, TASKS.values(), strict=True):
        for player, (label, colour) in LEARNERS.items():
            if runs := groups.get((task.name, player)):
                steps = [steps for steps, _ in runs[0]["curve"]]
                values = np.array([np.interp(steps, *np.transpose(run["curve"])) for run in runs])
                (lines[label],) = axes.plot(steps, values.mean(axis=0), color=colour, marker=".", markersize=4)
                axes.fill_between(steps, values.min(axis=0), values.max(axis=0), color=colour, alpha=0.2, linewidth=0)
        for player in RUNGS.get(task.name, ()):
            if runs := groups.get((task.name, player)):
                axes.axhline(runs[0]["score"], color="grey", linestyle=":", linewidth=1)
                axes.annotate(player, (1.01, runs[0]["score"]), xycoords=axes.get_yaxis_transform(), va="center")
        measure = f"win rate against {task.rivals}" if task.rivals else "exploitability (lower is better)"
        axes.set(title=task.name, xlabel="steps", ylabel=measure, xlim=(0, None))
        axes.set_ylim(0, 0.8 if task.rivals else None)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.locator_params(axis="x", nbins=6)
        axes.grid(alpha=0.2)
    figure.suptitle("Validation: the mean of three seeds, with the lowest and the highest")
    labels = [label for label, _ in LEARNERS.values() if label in lines]
    figure.legend([lines[label] for label in labels], labels, loc="outside lower center", ncols=3, frameon=False)
    return figure
