"""A run's settings. Each field, with its help, is a key of the TOML file and a row of the docs."""

import os
import re
import tomllib
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import tomli_w
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, ValidationError, model_validator

from cluedo_agents.networks.design import MAX_WIDTH, Design, network_name
from cluedo_agents.training.overrides import Override, apply_overrides
from cluedo_env import Rules, checks
from cluedo_env.batch.threads import MAX_THREADS
from cluedo_env.encodings.encoding import MAX_EVENTS
from cluedo_env.errors import CluedoError, brief, unknown
from cluedo_env.files import MAX_NESTING, PathLike, beside, blaming, check_nesting, read_text
from cluedo_env.variant.board import BOARDS
from cluedo_env.variant.presets import PRESETS
from cluedo_env.variant.rules import RULE_KEYWORDS

FORMAT = 1
MAX_BYTES = 100_000
MAX_ROLLOUT = 1 << 20

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the configs inside the package; in a clone they are at its root.
_FOLDERS = (_PACKAGE.parent / "configs", _PACKAGE / "configs")
_FILE_KEYS = ("board", "deck", "edition")
_DEEP_KEY = re.compile(rf"^[^#=.\n]*(?:\.[^#=.\n]+){{{MAX_NESTING}}}", re.MULTILINE)

Players = Annotated[int, Field(ge=2, le=6)]
Weight = Annotated[float, Field(ge=0, le=1e6)]
Source = str | dict[str, Any]
_AnyCase = BeforeValidator(lambda given: checks.word(given).replace("_", "-"))
_OneOrMore = BeforeValidator(lambda given: given if isinstance(given, list) else [given])


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _in_any_case(cls, content: Any) -> Any:
        if not isinstance(content, dict):
            return content
        given = {checks.word(key): value for key, value in content.items()}
        if len(given) < len(content):
            raise CluedoError(f"{cls.__name__.lower()} has one key in two spellings; remove one")
        return cls.defaults_for(given) | given

    @classmethod
    def defaults_for(cls, given: dict[str, Any]) -> dict[str, Any]:
        """The defaults that depend on other keys."""
        return {}


class Env(Table):
    games: int = Field(default=512, ge=1, le=65536, description="games played side by side")
    preset: Annotated[str, _AnyCase] | None = Field(
        default=None, description="a named variant, which gives the rules that the keys below leave out"
    )
    players: Annotated[list[Players], _OneOrMore] = Field(
        default=[Rules.players], min_length=1, description="a table size, or a list to repeat over the games"
    )
    board: Source = Field(
        default=BOARDS[0], description="a built-in board, `none`, `speed-clue`, or a file beside the config"
    )
    edition: Source | list[int] | None = Field(
        default=None, description="the cards: a built-in edition, counts such as `3x3x4`, or a file beside the config"
    )
    leftovers: str = Field(default=Rules.leftovers, description="cards left over lie `face_up`, or are `dealt`")
    face_down: int = Field(default=Rules.face_down, description="the length of the two-player row")
    last_player_wins: bool = Field(default=False, description="the last player left wins at once")
    bonus_cards: bool = Field(default=False, description="play with the bonus deck")
    deck: Source | None = Field(default=None, description="a deck file beside the config")
    max_turns: int = Field(default=Rules.max_turns, description="the turn limit")
    actions: Annotated[Literal["full", "compact", "compact-accuse"], _AnyCase] = Field(
        default="compact", description="the action space"
    )
    beliefs: bool = Field(default=True, description="exact beliefs in the observation")
    events: int = Field(default=0, ge=0, le=MAX_EVENTS, description="how many of the latest events it has")
    tallies: bool = Field(default=True, description="the tallies of who asked and answered what")
    shaping: bool = Field(default=True, description="reward the fall in the envelope's entropy")

    @classmethod
    def defaults_for(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {} if given.get("preset") is None else PRESETS[checks.choice(given["preset"], "preset", PRESETS)]

    def rules(self, players: int | None = None) -> Rules:
        """By default for the first table size."""
        return Rules(players or self.players[0], **self.model_dump(include=set(RULE_KEYWORDS) - {"players"}))


class League(Table):
    current: Weight = Field(default=0, description="the weight of the current policy among the opponents")
    snapshots: Weight = Field(default=0, description="the weight of all past snapshots together")
    mixed: float = Field(default=0, ge=0, le=1, description="the share of games that draw each rival seat by itself")
    snapshot_every: int = Field(default=1_000_000, ge=1, description="steps between snapshots")
    exploit_steps: int = Field(
        default=0,
        ge=0,
        description="each snapshot first trains for this many steps against the policy, which makes it an exploiter",
    )
    keep: int = Field(default=8, ge=1, le=64, description="snapshots kept; the easiest one goes first")
    focus: float = Field(
        default=1, ge=0, le=8, description="how much more often hard opponents are drawn; 0 for not at all"
    )


class Policy(Table):
    network: Annotated[str, BeforeValidator(network_name)] = Field(
        default="cards", description="`cards`, `styles`, `sequence`, `mlp`, or a `module:Class` of your own"
    )
    width: int = Field(default=48, ge=1, le=MAX_WIDTH, description="units for each card")
    context: int = Field(default=128, ge=2, le=MAX_WIDTH, description="units for the whole position")
    options: dict[str, JsonValue] = Field(default={}, description="keywords for a class of your own")
    start_from: str | None = Field(
        default=None, description="a run, checkpoint or `champion` to take the first weights from"
    )


class PPO(Table):
    rollout: int = Field(default=16, ge=1, description="steps of each game between updates")
    batch: int = Field(default=1024, ge=2, description="samples in a gradient step")
    epochs: int = Field(default=2, ge=1, le=100, description="passes over each rollout")
    optimizer: Annotated[Literal["adam", "muon"], _AnyCase] = Field(
        default="adam", description="`adam`, or `muon` for the hidden layers and Adam for the rest"
    )
    learning_rate: float = Field(default=2e-3, gt=0, le=1, description="the first step size")
    final_learning_rate: float = Field(default=0, ge=0, le=1, description="the last; it changes linearly")
    gamma: float = Field(default=1, ge=0, le=1, description="the discount")
    turn_limit: Annotated[Literal["bootstrap", "draw", "loss"], _AnyCase] | None = Field(
        default=None,
        description="a game that is cut off is worth the critic's value (`bootstrap`), a fair share (`draw`) or "
        "nothing (`loss`); by default `draw` with `last_player_wins`, and else `bootstrap`",
    )
    gae_lambda: float = Field(default=0.8, ge=0, le=1, description="how far advantages look ahead")
    clip: float = Field(default=0.2, gt=0, le=1, description="PPO's clipping range")
    entropy: Weight = Field(default=0.01, description="the first weight of the entropy bonus")
    final_entropy: Weight = Field(default=0.003, description="its weight at the last step")
    entropy_schedule: Annotated[Literal["linear", "geometric", "power"], _AnyCase] = Field(
        default="linear", description="the way between the two: `linear`, `geometric`, or a `power` of the updates"
    )
    kl: Weight = Field(default=0, description="the weight of the KL divergence from an earlier policy")
    kl_every: int = Field(
        default=0, ge=0, description="steps between renewals of that policy; 0 for the one that played the rollout"
    )
    average_steps: int = Field(
        default=0, ge=0, description="the run plays with its weights averaged over about this many steps; 0 for none"
    )
    value: Weight = Field(default=2, description="the weight of the value loss")
    guess: Weight = Field(default=0.5, description="the weight of the loss for guessing the envelope")

    @model_validator(mode="after")
    def _schedule_has_a_slope(self) -> Self:
        if self.entropy_schedule != "linear" and not (self.entropy and self.final_entropy):
            raise CluedoError(f"a {self.entropy_schedule} schedule never reaches 0; give both entropy weights above 0")
        return self


class Evaluation(Table):
    against: Annotated[list[str], _OneOrMore] = Field(
        default=["logician", "gambler"], max_length=16, description="opponents for the learning curve"
    )
    players: Players | None = Field(default=None, description="the table size; by default the first in training")
    every: int = Field(default=500_000, ge=1, description="steps between evaluations")
    deals: int = Field(default=250, ge=1, le=100_000, description="deals in each, played from every seat")
    greedy: bool = Field(
        default=True, description="the run plays its likeliest action, here and as an agent; or else it samples"
    )


class Config(Table):
    format: Literal[1] = Field(default=1, description="the version of this file's format")
    steps: int = Field(
        default=4_000_000,
        ge=1,
        le=10**11,
        description="decisions of the policy at all its seats; rounded up to whole rollouts",
    )
    seed: int = Field(default=0, ge=0, le=checks.MAX_SEED, description="fixes the deals and the first weights")
    threads: int = Field(
        default=2, ge=1, le=MAX_THREADS, description="threads for the network and the games, if there are the cores"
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

    @model_validator(mode="after")
    def _can_be_played(self) -> Self:
        checks.whole(self.rollout_size, "env.games times ppo.rollout", 2, MAX_ROLLOUT)
        if not sum(self.opponents.values()) + self.league.current + self.league.snapshots:
            raise CluedoError("there is nobody to train against; give an opponent or league.current a weight above 0")
        for players in {*self.env.players, self.evaluation.players}:
            self.env.rules(players)
        return self

    @property
    def rollout_size(self) -> int:
        return self.env.games * self.ppo.rollout

    @property
    def design(self) -> Design:
        encoding = self.env.model_dump(include={"actions", "beliefs", "events", "tallies"})
        return Design(**self.policy.model_dump(exclude={"start_from"}), **encoding, rules=self.env.rules())

    def to_toml(self) -> str:
        return tomli_w.dumps(self.model_dump(exclude_none=True))


def validate(content: dict[str, Any]) -> Config:
    """The config, or pydantic's first complaint as one line."""
    checks.version(content, "the config", FORMAT)
    try:
        return Config.model_validate(content)
    except ValidationError as errors:
        error = errors.errors()[0]
    if isinstance(cause := error.get("ctx", {}).get("error"), CluedoError):
        raise cause
    *tables, key = path = [str(part) for part in error["loc"][:2]]
    if error["type"] == "extra_forbidden":
        table = type(Config.model_fields[tables[0]].default) if tables else Config
        raise unknown(f"key in {table.__name__.lower()}:", key, table.model_fields)
    raise CluedoError(f"{'.'.join(path)} = {brief(error['input'])}: {error['msg'][0].lower()}{error['msg'][1:]}")


def _shipped_folder() -> Path:
    return next(each for each in _FOLDERS if (each / "quick.toml").is_file())


def earlier_recipes(name: str | None) -> list[Path]:
    """What earlier releases shipped under a config's name."""
    return [path for path in sorted(_shipped_folder().glob("earlier/*.toml")) if path.stem.rpartition("-")[0] == name]


def _find(source: PathLike) -> Path:
    shipped = {path.stem: path for path in sorted(_shipped_folder().glob("*.toml"))}
    if os.path.isfile(source):  # noqa: PTH113 - never raises
        return Path(source)
    if str(source) not in shipped:
        raise unknown("config (neither shipped nor a file)", str(source), shipped)
    return shipped[str(source)]


def _with_files_inside(content: dict[str, Any], folder: Path) -> Config:
    """Put a user's board, deck and edition into the config, so that a run never depends on those files again."""
    env = next((table for key, table in content.items() if checks.word(key) == "env" and isinstance(table, dict)), {})
    for key, value in env.items():
        if checks.word(key) in _FILE_KEYS:
            env[key] = beside(folder, value)
    config = validate(content)
    rules, named = config.env.rules(), config.env.model_dump(include=set(_FILE_KEYS))
    whole = rules.to_json() | {"edition": rules.card_set.to_json()}
    files = {key: whole[key] for key, name in named.items() if isinstance(name, str) and os.path.isfile(name)}  # noqa: PTH113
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
