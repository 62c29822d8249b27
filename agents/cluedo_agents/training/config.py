"""A run's settings. Each field, with its help, is a key of the TOML file and a row of the docs."""

import os
import re
import tomllib
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any, Literal, get_origin

import tomli_w
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from cluedo_agents.networks.design import MAX_WIDTH
from cluedo_agents.training.overrides import Override, apply_overrides
from cluedo_env import Rules, checks
from cluedo_env.batch.threads import MAX_THREADS
from cluedo_env.errors import CluedoError, brief, unknown
from cluedo_env.files import MAX_NESTING, PathLike, beside, blaming, check_nesting, read_text
from cluedo_env.variant.board import BOARDS

FORMAT = 1
MAX_BYTES = 100_000
MAX_ROLLOUT = 1 << 20

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the configs inside the package; in a clone they are at its root.
_FOLDERS = (_PACKAGE.parents[1] / "configs", _PACKAGE / "configs")

_DEEP_KEY = re.compile(rf"^[^#=.\n]*(?:\.[^#=.\n]+){{{MAX_NESTING}}}", re.MULTILINE)

Players = Annotated[int, Field(ge=2, le=6)]
Weight = Annotated[float, Field(ge=0, le=1e6)]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, content: Any) -> Any:
        found = checks.fields(content, cls.__name__.lower(), [], list(cls.model_fields))
        for key in found.keys() & {"actions", "network"}:
            found[key] = checks.word(found[key]).replace("_", "-")
        for key in found.keys() & {"players", "against"}:
            if get_origin(cls.model_fields[key].annotation) is list and not isinstance(found[key], list):
                found[key] = [found[key]]
        return found


class Env(Table):
    games: int = Field(default=512, ge=1, le=65536, description="games played side by side")
    players: list[Players] = Field(
        default=[4], min_length=1, description="a table size, or a list to repeat over the games"
    )
    board: str | dict[str, Any] = Field(default=BOARDS[0], description="a built-in board, or a file beside the config")
    bonus_cards: bool = Field(default=False, description="play with the bonus deck")
    deck: str | dict[str, Any] | None = Field(default=None, description="a deck file beside the config")
    max_turns: int = Field(default=600, description="the turn limit")
    actions: Literal["full", "compact", "compact-accuse"] = Field(default="compact", description="the action space")
    beliefs: bool = Field(default=True, description="exact beliefs in the observation")
    shaping: bool = Field(default=True, description="reward the fall in the envelope's entropy")

    def rules(self, players: int) -> Rules:
        return Rules(players, self.board, self.bonus_cards, self.deck, self.max_turns)


class League(Table):
    current: Weight = Field(default=0, description="the weight of the current policy among the opponents")
    snapshots: Weight = Field(default=0, description="the weight of all past snapshots together")
    mixed: float = Field(default=0, ge=0, le=1, description="the share of games that draw each rival seat by itself")
    snapshot_every: int = Field(default=1_000_000, ge=1, description="steps between snapshots")
    keep: int = Field(default=8, ge=1, le=64, description="snapshots kept; the easiest one goes first")
    focus: float = Field(
        default=1, ge=0, le=8, description="how much more often hard opponents are drawn; 0 for not at all"
    )


class Policy(Table):
    network: Literal["cards", "mlp"] = Field(default="cards", description="card-scoring, or two plain layers")
    width: int = Field(default=48, ge=1, le=MAX_WIDTH, description="units for each card")
    context: int = Field(default=128, ge=2, le=MAX_WIDTH, description="units for the whole position")
    start_from: str | None = Field(
        default=None, description="a run, checkpoint or `champion` to take the first weights from"
    )


class PPO(Table):
    rollout: int = Field(default=16, ge=1, description="steps of each game between updates")
    batch: int = Field(default=1024, ge=2, description="samples in a gradient step")
    epochs: int = Field(default=2, ge=1, le=100, description="passes over each rollout")
    learning_rate: float = Field(
        default=2e-3, gt=0, le=1, description="Adam's first step size; it falls linearly to zero"
    )
    gamma: float = Field(default=1, ge=0, le=1, description="the discount")
    gae_lambda: float = Field(default=0.8, ge=0, le=1, description="how far advantages look ahead")
    clip: float = Field(default=0.2, gt=0, le=1, description="PPO's clipping range")
    entropy: Weight = Field(default=0.01, description="the first weight of the entropy bonus")
    final_entropy: Weight = Field(default=0.003, description="its weight at the last step")
    value: Weight = Field(default=2, description="the weight of the value loss")
    guess: Weight = Field(default=0.5, description="the weight of the loss for guessing the envelope")


class Evaluation(Table):
    against: list[str] = Field(
        default=["logician", "gambler"], max_length=16, description="opponents for the learning curve"
    )
    players: Players | None = Field(default=None, description="the table size; by default the first in training")
    every: int = Field(default=500_000, ge=1, description="steps between evaluations")
    deals: int = Field(default=250, ge=1, le=100_000, description="deals in each, played from every seat")


class Config(Table):
    format: Literal[1] = Field(default=1, description="the version of this file's format")
    steps: int = Field(
        default=4_000_000, ge=1, le=10**11, description="learner decisions; rounded up to whole rollouts"
    )
    seed: int = Field(default=0, ge=0, le=checks.MAX_SEED, description="fixes the deals and the first weights")
    threads: int = Field(
        default=2, ge=1, le=MAX_THREADS, description="threads for torch and the games, if there are the cores"
    )
    device: str = Field(default="cpu", description="where the network runs, by torch's name for it")
    bfloat16: bool = Field(default=True, description="train the layers in bfloat16, on CPUs that have it")
    checkpoint_seconds: float = Field(default=30, ge=0, description="time between checkpoints")
    opponents: dict[str, Weight] = Field(
        default={"logician": 1, "gambler": 1}, max_length=64, description="agents, with weights"
    )
    env: Env = Env()
    league: League = League()
    policy: Policy = Policy()
    ppo: PPO = PPO()
    evaluation: Evaluation = Evaluation()

    def to_toml(self) -> str:
        return tomli_w.dumps(self.model_dump(exclude_none=True))


def validate(content: dict[str, Any]) -> Config:
    checks.version(content, "the config", FORMAT)
    try:
        config = Config.model_validate(content)
    except ValidationError as errors:
        error = errors.errors()[0]
        if isinstance(cause := error.get("ctx", {}).get("error"), CluedoError):
            raise cause from None
        key = ".".join(str(part) for part in error["loc"][:2])
        raise CluedoError(f"{key} = {brief(error['input'])}: {error['msg'][0].lower()}{error['msg'][1:]}") from None
    checks.whole(config.env.games * config.ppo.rollout, "env.games times ppo.rollout", 2, MAX_ROLLOUT)
    if not sum(config.opponents.values()) + config.league.current + config.league.snapshots:
        raise CluedoError("there is nobody to train against; give an opponent a weight above 0")
    for players in {*config.env.players, config.evaluation.players or config.env.players[0]}:
        config.env.rules(players)
    return config


def _find(source: PathLike) -> Path:
    folder = next(each for each in _FOLDERS if (each / "quick.toml").is_file())
    shipped = {path.stem: path for path in sorted(folder.glob("*.toml"))}
    if os.path.isfile(source):  # noqa: PTH113 - never raises
        return Path(source)
    if str(source) not in shipped:
        raise unknown("config (neither shipped nor a file)", str(source), shipped)
    return shipped[str(source)]


def _with_files_inside(content: dict[str, Any], folder: Path) -> Config:
    """Put a user's board and deck into the config, so that a run never depends on those files again."""
    env = next((table for key, table in content.items() if checks.word(key) == "env" and isinstance(table, dict)), {})
    for key, value in env.items():
        if checks.word(key) in ("board", "deck"):
            env[key] = beside(folder, value)
    config = validate(content)
    whole = config.env.rules(config.env.players[0]).to_json()
    files = {key: whole[key] for key in ("board", "deck") if getattr(config.env, key) not in (None, *BOARDS)}
    return config.model_copy(update={"env": config.env.model_copy(update=files)})


def load_config(source: PathLike, overrides: Sequence[Override] = ()) -> Config:
    """Read a TOML file, or a shipped config by its name."""
    path = _find(source)
    text = read_text(path, MAX_BYTES)
    check_nesting(text, path)
    with blaming(path):
        if _DEEP_KEY.search(text):
            raise CluedoError(f"a key nests deeper than the limit of {MAX_NESTING} levels")
        try:
            content = tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise CluedoError(f"not valid TOML: {error}; mend that line") from None
        if not content:
            raise CluedoError("the config is empty; give at least one key, such as steps")
    with nullcontext() if overrides else blaming(path):
        return _with_files_inside(apply_overrides(content, overrides), path.parent)
