"""Adapters for Gymnasium, PettingZoo and OpenSpiel."""

import gymnasium

from cluedo_env.envs.tasks import TASKS

V1_KEYWORDS = {"actions": "compact"}
"""The defaults in which `Cluedo-v1` differs from `Cluedo-v0`.

With full actions a beginner names the right envelope too seldom to learn anything. Shaping would help further, but then
the mean return would not be the win rate.
"""


def register() -> None:
    """Register `Cluedo-v0`, `Cluedo-v1` and the tasks' ids with Gymnasium."""
    for name, keywords in (("Cluedo-v0", {}), ("Cluedo-v1", V1_KEYWORDS)):
        gymnasium.register(
            name,
            entry_point="cluedo_env.envs.single:CluedoEnv",
            vector_entry_point="cluedo_env.envs.vector:CluedoVectorEnv",
            kwargs=dict(keywords),
        )
    for task in TASKS.values():
        if task.env_id is not None:
            gymnasium.register(
                task.env_id,
                entry_point="cluedo_env.envs.task_envs:TaskEnv",
                vector_entry_point="cluedo_env.envs.task_envs:TaskVectorEnv",
                kwargs={"task": task.name, **task.keywords},
            )
