"""One run of a sweep: training a setting with one seed, and then scoring it on fresh deals."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from cluedo_agents.arena.match import evaluate
from cluedo_agents.registry import is_built_in
from cluedo_agents.training.config import Config
from cluedo_agents.workspace import locked
from cluedo_env import CluedoError, StopRun, checks
from cluedo_env.files import blaming, read_json, write_json

FORMAT = 1
SCORES = "scores.json"
_MAX_BYTES = 64 << 20


class Column(NamedTuple):
    """One figure for each run: its win rate at a table of `agent`s, or `agent`'s at a table of the run's copies."""

    agent: str
    challenges: bool = False

    @property
    def name(self) -> str:
        return f"one {self.agent} against it" if self.challenges else f"against {self.agent}"


class Run(NamedTuple):
    folder: Path
    config: Config
    columns: Sequence[Column]
    deals: int

    def read(self) -> dict[str, Any] | None:
        """What is stored once the run is trained, with only the scores that are of this many deals."""
        file = self.folder / SCORES
        if not file.exists():
            return None
        stored = read_json(file, _MAX_BYTES)
        with blaming(file):
            checks.version(stored, "the file", FORMAT)
            try:
                return _checked(stored, self.deals)
            except (KeyError, TypeError, AttributeError, CluedoError):
                raise CluedoError("it is damaged; delete it, and the run will be scored again") from None

    def unscored(self, stored: dict[str, Any] | None) -> list[Column]:
        # Only a built-in agent is sure to be the same one as last time.
        scores = stored["scores"] if stored else {}
        return [column for column in self.columns if column.name not in scores or not is_built_in(column.agent)]


def _checked(stored: dict[str, Any], deals: int) -> dict[str, Any]:
    for score in (*stored["scores"].values(), *stored["curve"]):
        checks.number(score["win_rate"], "a win rate", 0, 1)
    scores = {
        name: {key: score[key] for key in ("win_rate", "interval", "deals", "games", "forfeits", "agent")}
        for name, score in stored["scores"].items()
        if score["deals"] == deals
    }
    curve = [{key: point[key] for key in ("steps", "against", "win_rate")} for point in stored["curve"]]
    return {key: stored[key] for key in ("format", "steps", "seconds")} | {"curve": curve, "scores": scores}


def table_size(config: Config) -> int:
    return config.rules_to_judge().players


def finish(run: Run) -> str | None:
    """Do what is left of a run. If it fails, return why: one bad setting should not end a night's work."""
    try:
        with locked(run.folder):
            stored = run.read() or _train(run)
            for column in run.unscored(stored):
                stored["scores"][column.name] = _score(run, column)
                write_json(run.folder / SCORES, stored)
    except StopRun:
        raise
    except Exception as error:
        return " ".join((str(error) if isinstance(error, CluedoError) else f"{type(error).__name__}: {error}").split())
    return None


def _train(run: Run) -> dict[str, Any]:
    from cluedo_agents.training.trainer import Trainer  # torch is slow to import, and only workers need it

    trainer = Trainer(run.config, run.folder)
    trainer.train(lambda *_: None)
    curve = [{key: point[key] for key in ("steps", "against", "win_rate")} for point in trainer.curve]
    stored = {"format": FORMAT, "steps": trainer.steps, "seconds": round(trainer.seconds, 1)}
    return stored | {"curve": curve, "scores": {}}


def _agent(run: Run) -> str:
    from cluedo_agents.networks.checkpoint import read_checkpoint

    # The config is the user's own, so the module that it names may be imported. No other may.
    is_expected = read_checkpoint(run.folder).design.network == run.config.policy.network
    return f"{run.folder}:trust={is_expected}"


def _score(run: Run, column: Column) -> dict[str, Any]:
    # These deals are apart from those of training and of the curve. Each seed has its own, the same for all settings.
    pair = (column.agent, _agent(run)) if column.challenges else (_agent(run), column.agent)
    result = evaluate(*pair, run.config.rules_to_judge(), run.deals, run.config.seed)
    return {key: result[key] for key in ("win_rate", "interval", "deals", "games")} | {
        "forfeits": result["forfeits"]["agent"] + result["forfeits"]["against"],
        "agent": result["agent" if column.challenges else "against"],
    }
