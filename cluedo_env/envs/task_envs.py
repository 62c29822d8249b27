"""The environments behind the tasks' Gymnasium ids. They refuse a keyword that would make it another task."""

from collections.abc import Mapping
from typing import Any

from cluedo_env.envs.inputs import encoding_from, rules_from
from cluedo_env.envs.single import CluedoEnv
from cluedo_env.envs.tasks import find_task
from cluedo_env.envs.vector import CluedoVectorEnv
from cluedo_env.errors import CluedoError


def _check_keywords(name: str, keywords: Mapping[str, Any]) -> None:
    task = find_task(name)
    changed = task.forbidden_inputs(encoding_from(keywords))
    if rules_from(keywords) != task.rules:
        changed.append("rules")
    if keywords.get("opponents") != task.rivals:
        changed.append("opponents")
    if changed:
        raise CluedoError(
            f"{task.env_id} fixes the {' and the '.join(changed)}; for a changed game, "
            f"give Cluedo-v1 your own version of cluedo_env.TASKS[{task.name!r}].keywords"
        )


class TaskEnv(CluedoEnv):
    """One game of a task."""

    def __init__(self, task: str, **keywords: Any) -> None:
        _check_keywords(task, keywords)
        super().__init__(**keywords)


class TaskVectorEnv(CluedoVectorEnv):
    """Many games of a task, stepped together."""

    def __init__(self, task: str, **keywords: Any) -> None:
        _check_keywords(task, keywords)
        super().__init__(**keywords)
