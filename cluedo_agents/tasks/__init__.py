"""Scoring an agent on one of the tasks in `cluedo_env.TASKS`."""
