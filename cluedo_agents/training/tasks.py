"""From a task to the config that trains on it."""

from dataclasses import asdict
from typing import Any

from cluedo_env.envs.tasks import Task

RECIPES = {"race": "quick", "memory": "memory", "strangers": "quick", "equilibrium": "self-play"}
"""By task, the shipped config with our learner for it. A recipe may improve while its task stays the same."""

_EXACT_MEASUREMENTS = 4  # within the small budget; each walks the whole tree of the game


def task_tables(task: Task) -> dict[str, Any]:
    """Return the keys of a config that follow from the task: its game, its rivals and its small budget."""
    steps = task.budgets[0]
    tables: dict[str, Any] = {"steps": steps, "env": {"preset": task.preset, **asdict(task.encoding)}}
    if task.rivals is None:
        tables["opponents"] = {}
        tables["evaluation"] = {"against": [], "exact": True, "every": steps // _EXACT_MEASUREMENTS}
    else:
        tables["opponents"] = {task.rivals: 1}
        # Never the test rivals, or a learning curve would show the styles that are kept out.
        tables["evaluation"] = {"against": [task.rivals]}
    return tables
