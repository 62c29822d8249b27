"""One run of a sweep: training a setting with one seed, and then scoring it on fresh deals."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from cluedo_agents.arena.match import evaluate
from cluedo_agents.networks.checkpoint import read_checkpoint
from cluedo_agents.tasks.scoring import score_task
from cluedo_agents.tasks.terms import broken_by_config
from cluedo_agents.training.config import Config
from cluedo_agents.training.trainer import Trainer
from cluedo_agents.training.validation import only
from cluedo_agents.workspace import locked
from cluedo_env import CluedoError, StopRun, checks
from cluedo_env.envs.tasks import Task
from cluedo_env.files import blaming, read_json, write_json

FORMAT = 1
SCORES = "scores.json"
_MAX_BYTES = 64 << 20
_OF_TASKS = ("score", "complete", "budget", "reference", "wrong_accusation_rate", "paired")


class Column(NamedTuple):
    """One figure for each run: its win rate at a table of `agent`s, or `agent`'s at a table of the run's copies."""

    agent: str
    version: str
    challenges: bool = False

    @property
    def name(self) -> str:
        return f"one {self.agent} against it" if self.challenges else f"against {self.agent}"


class TaskColumn(NamedTuple):
    """Each run's score on a task."""

    task: Task

    @property
    def version(self) -> str:
        return f"{self.task.name}-v{self.task.version}"

    @property
    def name(self) -> str:
        return f"score on {self.version}"

    @property
    def measure(self) -> str:
        return "exploitability" if self.task.rivals is None else "win_rate"


class Run(NamedTuple):
    folder: Path
    config: Config
    columns: Sequence[Column | TaskColumn]
    deals: int

    def read(self) -> dict[str, Any] | None:
        """What is stored once the run is trained."""
        file = self.folder / SCORES
        if not file.exists():
            return None
        stored = read_json(file, _MAX_BYTES)
        with blaming(file):
            checks.version(stored, "the file", FORMAT)
            try:
                return _checked(stored)
            except (KeyError, TypeError, AttributeError, CluedoError):
                raise CluedoError("it is damaged; delete it, and the run will be scored again") from None


def _checked(stored: dict[str, Any]) -> dict[str, Any]:
    for score in (*stored["scores"].values(), *stored["curve"]):
        checks.number(score["win_rate"], "a win rate", 0, 1)
    scores = {}
    for name, score in stored["scores"].items():
        scores[name] = {key: score[key] for key in ("win_rate", "interval", "deals", "games", "forfeits", "agent")}
        if "score" in score:
            checks.number(score["score"], "a score", 0, 1)
            scores[name] |= {key: score[key] for key in _OF_TASKS}
    exact = only(stored.get("exploitability", []), "exploitability")
    for point in exact:
        checks.number(point["exploitability"], "an exploitability", -1, 6)
    curves = {"curve": only(stored["curve"], "win_rate"), "exploitability": exact}
    scored = {"scores": scores, "earlier_scores": list(stored.get("earlier_scores", []))}
    return {key: stored[key] for key in ("format", "steps", "seconds")} | curves | scored


def finish(run: Run) -> str | None:
    """Do what is left of a run. If it fails, return why: one bad setting should not end a night's work."""
    try:
        with locked(run.folder):
            stored = run.read() or _train(run)
            if (steps := read_checkpoint(run.folder).steps) != stored["steps"]:
                raise CluedoError(f"it has been trained on to step {steps:,} by hand; move it out of the sweep")
            for column in run.columns:
                earlier = stored["scores"].get(column.name)
                if earlier and (earlier["agent"], earlier["deals"]) == (column.version, run.deals):
                    continue
                if earlier:
                    stored["earlier_scores"].append({"column": column.name} | earlier)
                stored["scores"][column.name] = _score(run, column)
                write_json(run.folder / SCORES, stored)
    except StopRun:
        raise
    except Exception as error:
        return " ".join((str(error) if isinstance(error, CluedoError) else f"{type(error).__name__}: {error}").split())
    return None


def _train(run: Run) -> dict[str, Any]:
    trainer = Trainer(run.config, run.folder)
    trainer.train()
    curves = {"curve": only(trainer.curve, "win_rate"), "exploitability": trainer.validation.exploitability}
    return {"format": FORMAT, "steps": trainer.steps, "seconds": round(trainer.seconds, 1), "scores": {}} | curves


def _score(run: Run, column: Column | TaskColumn) -> dict[str, Any]:
    # The config is the user's own, so the module that it names may be imported. No other may.
    agent = f"{run.folder}:trust={read_checkpoint(run.folder).design.network == run.config.policy.network}"
    if isinstance(column, TaskColumn):
        # A setting that breaks the terms may be the very thing to compare with, so it is marked and not refused.
        reference = bool(broken_by_config(column.task, run.config))
        result = score_task(agent, column.task.name, deals=run.deals, reference=reference)
        score = {key: result.get(key) for key in _OF_TASKS} | {"interval": result["score_interval"]}
    else:
        first, second = (column.agent, agent) if column.challenges else (agent, column.agent)
        # These deals are apart from those of training and the curve. Each seed has its own, the same for all settings.
        result = evaluate(first, second, run.config.rules_to_judge(), run.deals, run.config.seed)
        score = {"interval": result["interval"]}
    score |= {key: result[key] for key in ("win_rate", "deals", "games")}
    return score | {"forfeits": result["forfeits"]["agent"] + result["forfeits"]["against"], "agent": column.version}
