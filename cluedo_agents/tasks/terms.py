"""Whether an agent keeps to a task's terms, as far as its files and its declared inputs tell."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cluedo_agents.players.heuristics.stranger import Stranger, is_kept_out
from cluedo_agents.registry import is_built_in, make_agent
from cluedo_env.encodings.encoding import Encoding
from cluedo_env.envs.tasks import Task

if TYPE_CHECKING:
    from cluedo_agents.training.config import Config

# Learners stop at the end of a rollout, and so pass their budget by a little.
_ROUNDING = 1.05


class Training(NamedTuple):
    """What is known of how an agent was trained."""

    steps: int | None = None
    config: "Config | None" = None


def training_of(path: Path) -> Training:
    """Read the steps of a run or checkpoint, and the config if the run's folder is still around it."""
    from cluedo_agents.networks.checkpoint import read_checkpoint
    from cluedo_agents.training.config import load_config
    from cluedo_agents.training.run_folder import CONFIG

    checkpoint = read_checkpoint(path)
    parent = checkpoint.folder.resolve().parent
    file = parent.with_name(CONFIG) if parent.name == "checkpoints" else None
    return Training(checkpoint.steps, load_config(file) if file and file.is_file() else None)


def budget_for(task: Task, steps: int | None) -> int | None:
    """Return the smaller of the task's budgets that holds these steps, or None if neither is known to."""
    if steps is None:
        return None
    return next((budget for budget in task.budgets if steps <= _ROUNDING * budget), None)


def broken_terms(task: Task, encoding: Encoding | None, training: Training) -> list[str]:
    """Return a phrase, such as "it observes the beliefs", for each term that the agent is known to break.

    Args:
        task: The task whose terms hold.
        encoding: What the agent observes, or None if it reads whole views.
        training: What is known of its training.
    """
    broken = []
    if encoding is not None and (inputs := task.forbidden_inputs(encoding)):
        broken.append(f"it observes the {' and the '.join(inputs)}")
    if training.steps is not None and budget_for(task, training.steps) is None:
        broken.append(f"its {training.steps:,} steps are over the large budget of {task.budgets[1]:,}")
    if training.config is not None:
        if source := training.config.policy.start_from:
            broken.append(f"it starts from the weights of {source}, whose training is not counted")
        if any(map(_is_kept_out, task.test_rivals)) and (
            met := list(filter(_is_kept_out, training.config.agent_names))
        ):
            broken.append(f"it meets {met[0]}, a style that is kept out")
    return broken


def broken_by_config(task: Task, config: "Config") -> list[str]:
    """Return the terms that a run of this config would break, before it is trained."""
    return broken_terms(task, config.design.spec.encoding, Training(config.steps, config))


def _is_kept_out(name: str) -> bool:
    # Only built-in names are made: a run may be somebody else's, and name code.
    if not is_built_in(name) or "stranger" not in name.lower():
        return False
    agent = make_agent(name)
    return isinstance(agent, Stranger) and agent.seed is not None and is_kept_out(agent.seed)
