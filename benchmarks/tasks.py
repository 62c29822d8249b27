"""Measure everything that docs/tasks.md shows: the ladders, and the learning curves of three seeds.

    python benchmarks/tasks.py runs/tasks

Run it from the root of a clone. It takes about 35 minutes on one core, and `--resume` goes on after a stop. It writes
scores.csv, curves.csv and curves.png, which are those of docs/tasks/, and prints the page's tables.
"""

import argparse
import time
from functools import partial
from pathlib import Path

import torch
from sb3_contrib import MaskablePPO
from tasks_report import write_reports

from cluedo_agents import SB3Agent, evaluate, exact_exploitability, make_agent, make_sb3_env, score_task
from cluedo_agents.exploit.reading import reading_response
from cluedo_agents.tasks.games import play_test_deals
from cluedo_agents.training.config import load_config
from cluedo_agents.training.overrides import parse_override
from cluedo_agents.training.trainer import Trainer
from cluedo_agents.workspace import work_folder
from cluedo_env import TASKS
from cluedo_env.files import read_json, write_json

SEEDS = (0, 1, 2)
HEURISTICS = ("random", "notetaker", "logician", "bayesian", "gambler", "reader")
READERS_DEALS = 600  # the two players that compute a posterior are slow, and get a rough figure
VALIDATION_DEALS = 250
MARKER = "tasks.json"

# By task, our trainer's learners, each with its changes to the task's config.
LEARNERS = {
    "race": {"trainer": []},
    "memory": {
        "trainer": [],
        "beliefs": ["env.beliefs=true"],
        # With the whole history in view a memory would have nothing to do, so these three see the latest 16 events.
        "window": ["env.events=16"],
        "recurrent": ["env.events=16", "policy.network=recurrent"],
        "gru": ["env.events=16", "policy.network=examples.recurrent_network:GRU", "ppo.learning_rate=0.01"],
    },
    "strangers": {"trainer": []},
    "equilibrium": {"trainer": []},
}

# Stock MaskablePPO with its MlpPolicy. Compact actions, shaping and these settings did best in a few short trials.
STOCK_KEYWORDS = {"actions": "compact", "shaping": True}
STOCK_SETTINGS = {
    "n_steps": 32,
    "batch_size": 1000,
    "n_epochs": 2,
    "learning_rate": 2e-3,
    "gamma": 1.0,
    "gae_lambda": 0.8,
    "ent_coef": 0.01,
}
STOCK_GAMES = 125


def built_in(name, task, folder):
    return score_task(name, task.name, deals=READERS_DEALS if name == "detective" else None)


def knowing_reader(task, folder):
    """Score sleuth's network with the posterior for each rival's true policy."""
    network = make_agent("sleuth")
    matches = [(reading_response(make_agent(rival), network), rival) for rival in task.test_rivals]
    result = play_test_deals(task, matches, READERS_DEALS).result
    return result | {"score": result["win_rate"], "score_interval": result["interval"]}


def our_trainer(changes, seed, task, folder):
    overrides = map(parse_override, [f"task={task.name}", f"seed={seed}", "threads=1", *changes])
    config = load_config("quick", list(overrides))
    trainer = Trainer(config, folder / "run")
    trainer.train()
    measure = "win_rate" if task.rivals else "exploitability"
    curve = [(point["steps"], point[measure]) for point in trainer.curve or trainer.validation.exploitability]
    reference = bool(task.forbidden_inputs(config.design.spec.encoding))
    return score_task(f"{folder / 'run'}:trust=true", task.name, reference=reference) | {"curve": curve}


def stock_ppo(seed, task, folder):
    """It has no self-play, so for `equilibrium` it trains against gamblers."""
    stride = 100_000 if task.rivals else 500_000
    files = [folder / f"step-{steps:012}.zip" for steps in range(stride, task.budgets[0] + 1, stride)]
    if not files[-1].exists():
        env = make_sb3_env(STOCK_GAMES, seed=seed, **{"opponents": "gambler-v2"} | task.keywords | STOCK_KEYWORDS)
        model = MaskablePPO("MlpPolicy", env, seed=seed, **STOCK_SETTINGS)
        for file in files:
            model.learn(stride, reset_num_timesteps=False).save(file)

    curve = []
    for file in files:
        # Only a mixed policy can be unexploitable, so there it samples.
        agent = SB3Agent(MaskablePPO.load(file), greedy=task.rivals is not None)
        if task.rivals:
            figure = evaluate(agent, task.rivals, task.rules, VALIDATION_DEALS, seed, stream="validation")["win_rate"]
        else:
            figure = exact_exploitability(agent, task.rules)["exploitability"]
        curve.append((agent.training_steps, figure))
    return score_task(agent, task.name) | {"curve": curve}


def measurements(task):
    """Yield the player, the seed or None, and the function that measures it, from the bottom of the ladder up."""
    for name in HEURISTICS:
        yield name, None, partial(built_in, name)
    for seed in SEEDS:
        yield "maskable-ppo", seed, partial(stock_ppo, seed)
    for name, changes in LEARNERS[task.name].items():
        for seed in SEEDS:
            yield name, seed, partial(our_trainer, changes, seed)
    if task.rivals is None:  # only here does the large budget take minutes; the recipe was tuned on seed 0
        yield "trainer-large", 1, partial(our_trainer, [f"steps={task.budgets[1]}", "evaluation.every=4000000"], 1)
    yield "sleuth", None, partial(built_in, "sleuth")
    if task.rivals:  # neither gives its probabilities, and sampling them in every information state would take days
        yield "detective", None, partial(built_in, "detective")
        yield "knowing-reader", None, knowing_reader


def measure(out, task, player, seed, function):
    """Return the stored result, after making it if there is none."""
    folder = out / task.name / player / ("" if seed is None else f"seed-{seed}")
    if not (folder / "result.json").exists():
        began = time.process_time()
        result = function(task, folder)
        seconds = round(time.process_time() - began, 1)
        write_json(folder / "result.json", result | {"task": task.name, "player": player, "training_seed": seed})
        print(f"{folder.relative_to(out)}: {result['score']:.3f} in {seconds} s", flush=True)
    return read_json(folder / "result.json")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path, help="the folder for the runs and the reports")
    parser.add_argument("--task", choices=TASKS, action="append", help="only this task; it may be repeated")
    parser.add_argument("--resume", action="store_true", help="keep what the folder holds, and measure the rest")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    with work_folder(arguments.out, arguments.out, MARKER, arguments.resume, print) as out:
        write_json(out / MARKER, {"format": 1})
        tasks = [TASKS[name] for name in arguments.task or TASKS]
        write_reports(out, [measure(out, task, *each) for task in tasks for each in measurements(task)])


if __name__ == "__main__":
    main()
