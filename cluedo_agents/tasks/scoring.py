"""An agent's score on a task."""

import os
from typing import Any

from cluedo_agents.arena.entrants import Entrant, checked_isolation, deals_for, entered
from cluedo_agents.exact.response import Progress, exact_exploitability
from cluedo_agents.registry import is_built_in, run_path
from cluedo_agents.tasks.games import OnPlayed, paired_difference, play_test_deals
from cluedo_agents.tasks.terms import Training, broken_terms, budget_for, training_of
from cluedo_env import CluedoError, checks
from cluedo_env.envs.tasks import Task, find_task


def score_task(
    agent: Any,
    task: str,
    *,
    deals: int | None = None,
    baseline: Any = None,
    reference: bool = False,
    threads: int = 1,
    isolate: bool | None = None,
    time_limit: float | None = None,
    on_played: OnPlayed | None = None,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Score an agent on a task's test deals, as `cluedo evaluate --task` does.

    Args:
        agent: An agent, or its name. An agent of your own can declare its budget in an attribute `training_steps`.
        task: `"race"`, `"memory"`, `"strangers"` or `"equilibrium"`.
        deals: Play only this many of the test deals, for a rough figure. The default is all of them, or fewer for a
            language model.
        baseline: Another agent to play the same games, for a paired comparison. `strangers` has one by default.
        reference: Score the agent even if it breaks the task's terms, and mark the result. The built-in agents are
            always references.
        threads: As in `evaluate`.
        isolate: As in `evaluate`.
        time_limit: As in `evaluate`.
        on_played: Called after each batch of the agent's games, with the deals' numbers, the games and the rival.
        progress: As in `exact_exploitability`, for `equilibrium`.

    Returns:
        The dict of `evaluate`, with the keys below. In `equilibrium`, its games are the agent's against itself.

        - `task`, `task_version`: what was measured.
        - `score`: the win rate, or in `equilibrium` the exploitability.
        - `score_interval`: its 95% interval over the deals, or in `strangers` over the styles. An exploitability has
          none.
        - `complete`: whether the score is the task's own, and not a rough one from fewer deals.
        - `steps`, `budget`: the agent's training steps, and the smaller budget that holds them; None if unknown.
        - `reference`, `broken_terms`: whether the result is only a reference, and the terms known to be broken.
        - `wrong_accusation_rate`: the share of games in which the agent accused wrongly.
        - `paired`, with a baseline: its name as `baseline`, its `score`, and the agent's lead over it as `difference`,
          with an `interval`.
        - `win_rate_by_rival`, in `strangers`; and `exact`, the dict of `exact_exploitability`, in `equilibrium`.

    Raises:
        CluedoError: If the agent is known to break the task's terms, and `reference` is not set.
    """
    declared = find_task(task)
    isolate, time_limit = checked_isolation(isolate, time_limit)
    is_exact = declared.rivals is None
    if is_exact and (baseline is not None or isolate):
        raise CluedoError(f"{declared.name} is solved exactly, in this process; give no baseline, isolation or limit")
    settings: dict[str, Any] = {"threads": threads, "isolate": isolate, "time_limit": time_limit}
    if baseline is None:
        baseline = declared.baseline
    agents = [agent] if baseline is None else [agent, baseline]

    with entered(agents, declared.rules, isolate, time_limit) as (entrant, *baselines):
        terms = _checked_terms(declared, agent, entrant, checks.flag(reference, "reference"))
        if deals is None:
            deals = deals_for([entrant, *baselines], declared.deals)
        deals = checks.whole(deals, "the number of test deals", 1, declared.deals)
        rivals = declared.test_rivals or [agent]
        outcome = play_test_deals(declared, [(entrant, rival) for rival in rivals], deals, on_played, **settings)
        result: dict[str, Any] = outcome.result | {"task": declared.name, "task_version": declared.version} | terms
        for other in baselines:
            compared = play_test_deals(declared, [(other, rival) for rival in rivals], deals, **settings)
            result["paired"] = {"baseline": compared.result["agent"], "score": compared.result["win_rate"]}
            result["paired"] |= paired_difference(outcome.win_rates, compared.win_rates)

    if is_exact:
        exact = exact_exploitability(agent, declared.rules, progress)
        return result | {"score": exact["exploitability"], "score_interval": None, "complete": True, "exact": exact}
    is_complete = deals == declared.deals
    return result | {"score": result["win_rate"], "score_interval": result["interval"], "complete": is_complete}


def _checked_terms(task: Task, agent: Any, entrant: Entrant, reference: bool) -> dict[str, Any]:
    """Refuse an agent that breaks the terms, before it plays. Returns what the result says of them."""
    name = os.fspath(agent) if isinstance(agent, str | os.PathLike) else ""
    training = Training(entrant.profile.training_steps)
    if (path := run_path(name)) and (path.is_dir() or path.suffix.lower() != ".zip"):
        training = training_of(path)
    broken = broken_terms(task, entrant.profile.traits.encoding, training)
    reference = reference or is_built_in(name)
    if broken and not reference:
        raise CluedoError(
            f"{name or entrant.profile.version} breaks the terms of {task.name}: {'; '.join(broken)}. Train with "
            f"--task {task.name} and keep to them, or pass --reference for a score that is marked as outside them"
        )
    return {
        "steps": training.steps,
        "budget": None if reference else budget_for(task, training.steps),
        "reference": reference,
        "broken_terms": broken,
    }
