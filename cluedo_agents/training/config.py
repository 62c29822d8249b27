"""A run's settings. Each field, with its help, is a key of the TOML file and a row of the docs."""

import math
import os
import re
import tomllib
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import tomli_w
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    ValidationError,
    create_model,
    model_validator,
)

from cluedo_agents.importing import QUALIFIED_NAME, imported
from cluedo_agents.networks.design import MAX_WIDTH, Design, network_name
from cluedo_agents.training.overrides import Override, apply_overrides, extended
from cluedo_agents.training.tasks import RECIPES, task_tables
from cluedo_env import Rules, checks
from cluedo_env.batch.threads import MAX_THREADS
from cluedo_env.encodings.encoding import MAX_EVENTS
from cluedo_env.envs.tasks import find_task
from cluedo_env.errors import CluedoError, brief, unknown
from cluedo_env.files import MAX_NESTING, PathLike, beside, blaming, check_nesting, read_text
from cluedo_env.variant.rules import PRESETS, RULE_OPTIONS

FORMAT = 2
MAX_BYTES = 100_000
MAX_ROLLOUT = 1 << 20
ALGORITHMS = {name: f"cluedo_agents.training.algorithms.{name}:loss" for name in ("ppo", "mmd")}

# Format 1 had other defaults, and a file of that format keeps them.
_DEFAULTS_OF_FORMAT_1: dict[str, Any] = {
    "steps": 4_000_000,
    "opponents": {"logician": 1, "gambler": 1},
    "env": {"games": 512, "actions": "compact"},
    "policy": {"width": 48, "context": 128},
    "ppo": {"rollout": 16, "batch": 1024, "epochs": 2, "optimizer": "adam", "learning_rate": 0.002, "gae_lambda": 0.8}
    | {"gamma": 1, "entropy": 0.01, "final_entropy": 0.003, "value": 2, "guess": 0.5, "clip": 0.2},
    "evaluation": {"greedy": True, "exact": False},
}

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the configs inside the package; in a clone they are at its root.
_FOLDERS = (_PACKAGE.parent / "configs", _PACKAGE / "configs")
_FILE_KEYS = ("board", "deck", "edition")
_DEEP_KEY = re.compile(rf"^[^#=.\n]*(?:\.[^#=.\n]+){{{MAX_NESTING}}}", re.MULTILINE)

Players = Annotated[int, Field(ge=2, le=6)]
Weight = Annotated[float, Field(ge=0, le=1e6)]


def _hyphenated(given: object) -> str:
    return checks.word(given).replace("_", "-")


def _listed(given: Any) -> list[Any]:
    return given if isinstance(given, list) else [given]


_AnyCase, _OneOrMore = BeforeValidator(_hyphenated), BeforeValidator(_listed)
Opponents = Annotated[dict[str, Weight], Field(max_length=64)]
Agents = Annotated[list[str], _OneOrMore, Field(max_length=16)]
Function = Annotated[str, Field(pattern=f"^{QUALIFIED_NAME}$")]


def _algorithm_name(given: object) -> str:
    if isinstance(given, str) and re.fullmatch(QUALIFIED_NAME, given):
        return given
    if checks.word(given) not in ALGORITHMS:
        raise unknown("algorithm", given, [*ALGORITHMS, "module:function"])
    return checks.word(given)


def function_named(name: str) -> Callable[..., Any]:
    try:
        if not callable(function := imported(name)):
            raise TypeError("it cannot be called")
    except (Exception, SystemExit) as error:
        raise CluedoError(
            f"cannot import the function {name}: {type(error).__name__}: {' '.join(str(error).split())}; "
            "give module:function for a module in this folder or installed"
        ) from error
    return function


def _lowered(table: Any) -> Any:
    """With its keys in their usual spelling."""
    if not isinstance(table, dict):
        return table
    keys = [checks.word(key) for key in table]
    if len(set(keys)) < len(keys):
        raise CluedoError(f"the key {brief(max(keys, key=keys.count))} is given in two spellings; remove one")
    return dict(zip(keys, table.values(), strict=True))


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _in_any_case(cls, content: Any) -> Any:
        given = _lowered(content)
        return cls.defaults_for(given) | given if isinstance(given, dict) else given

    @classmethod
    def defaults_for(cls, given: dict[str, Any]) -> dict[str, Any]:
        """The defaults that depend on other keys."""
        return {}


# Every keyword of `Rules` is a key. `Rules` checks their values, and docs/rules.md says what they mean.
_RULE_KEYS: dict[str, Any] = {
    each.name: (Any, each.default) for each in RULE_OPTIONS if each.name not in ("players", "preset")
}


class RuleKeys(create_model("Keywords", __base__=Table, **_RULE_KEYS)):  # type: ignore[misc]
    preset: Annotated[str, _AnyCase] | None = Field(
        default=None, description="a named variant, which gives the rules that the other keys leave out"
    )
    players: Annotated[list[Players], _OneOrMore] = Field(
        default=[Rules.players], min_length=1, description="a table size, or a list to repeat over the games"
    )

    @classmethod
    def defaults_for(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {} if given.get("preset") is None else PRESETS[checks.choice(given["preset"], "preset", PRESETS)]

    def rules(self, players: int | None = None) -> Rules:
        """By default for the first table size."""
        return Rules(players or self.players[0], **self.model_dump(include=set(_RULE_KEYS)))


class Env(RuleKeys):
    # No power of two: rows of that length compete for the same places in a processor's cache.
    games: int = Field(default=1000, ge=1, le=65536, description="games played side by side")
    actions: Annotated[Literal["full", "compact", "compact-accuse"], _AnyCase] = Field(
        default="compact-accuse", description="the action space"
    )
    beliefs: bool = Field(default=True, description="exact beliefs in the observation")
    events: int = Field(default=0, ge=0, le=MAX_EVENTS, description="how many of the latest events it has")
    tallies: bool = Field(default=True, description="the tallies of who asked and answered what")
    reward: Function | None = Field(
        default=None, description="a `module:function` of a `Transition`, in place of 1 for a win"
    )
    shaping: bool = Field(default=True, description="also reward the fall in the envelope's entropy")


class Variant(RuleKeys):
    name: str = Field(max_length=80, description="what the learning curve calls it; by default its preset or number")
    weight: float = Field(default=1, gt=0, le=1e6, description="its share of `env.games`")
    opponents: Opponents | None = Field(default=None, description="in place of the run's")
    against: Agents | None = Field(default=None, description="in place of `evaluation.against`")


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
        default="cards",
        description="`cards`, `styles`, `questions`, `sequence`, `symmetric`, `mlp`, or a `module:Class` of your own",
    )
    width: int = Field(default=24, ge=1, le=MAX_WIDTH, description="units for each card")
    context: int = Field(default=64, ge=2, le=MAX_WIDTH, description="units for the whole position")
    options: dict[str, JsonValue] = Field(default={}, description="keywords for a class of your own")
    start_from: str | None = Field(
        default=None, description="a run, checkpoint or `champion` to take the first weights from"
    )


class PPO(Table):
    rollout: int = Field(default=8, ge=1, description="steps of each game between updates")
    batch: int = Field(default=1000, ge=2, description="samples in a gradient step")
    epochs: int = Field(default=1, ge=1, le=100, description="passes over each rollout")
    optimizer: Annotated[Literal["adam", "muon"], _AnyCase] = Field(
        default="muon", description="`muon` for the hidden layers and Adam for the rest, or `adam`"
    )
    learning_rate: float = Field(default=0.017, gt=0, le=1, description="the first step size")
    final_learning_rate: float = Field(default=0, ge=0, le=1, description="the last; it changes linearly")
    gamma: float = Field(default=1, ge=0, le=1, description="the discount")
    turn_limit: Annotated[Literal["bootstrap", "draw", "loss"], _AnyCase] | None = Field(
        default=None,
        description="a game that is cut off is worth the critic's value (`bootstrap`), a fair share (`draw`) or "
        "nothing more (`loss`); by default `bootstrap`, but with `last_player_wins` `draw`, or `loss` if the reward "
        "is your own",
    )
    gae_lambda: float = Field(default=0.7, ge=0, le=1, description="how far advantages look ahead")
    clip: float = Field(default=0.2, gt=0, le=1, description="PPO's clipping range")
    entropy: Weight = Field(default=0.01, description="the first weight of the entropy bonus")
    final_entropy: Weight = Field(default=0.003, description="its weight at the last step")
    entropy_schedule: Annotated[Literal["linear", "geometric", "power"], _AnyCase] = Field(
        default="linear", description="the way between the two: `linear`, `geometric`, or a `power` of the updates"
    )
    kl: Weight = Field(default=0, description="for `mmd`, the weight of the KL divergence from an earlier policy")
    kl_every: int = Field(
        default=0, ge=0, description="steps between renewals of that policy; 0 for the one that played the rollout"
    )
    average_steps: int = Field(
        default=0, ge=0, description="the run plays with its weights averaged over about this many steps; 0 for none"
    )
    value: Weight = Field(default=2, description="the weight of the value loss")
    guess: Weight = Field(default=1.5, description="the weight of the loss for guessing the envelope")
    options: dict[str, JsonValue] = Field(default={}, description="settings for an algorithm of your own")

    @model_validator(mode="after")
    def _schedule_has_a_slope(self) -> Self:
        if self.entropy_schedule != "linear" and not (self.entropy and self.final_entropy):
            raise CluedoError(f"a {self.entropy_schedule} schedule never reaches 0; give both entropy weights above 0")
        return self


class Evaluation(Table):
    against: Agents = Field(default=["logician", "gambler"], description="opponents for the learning curve")
    players: Players | None = Field(default=None, description="the table size; by default the first in training")
    every: int = Field(default=500_000, ge=1, description="steps between evaluations")
    deals: int = Field(default=250, ge=1, le=100_000, description="deals in each, played from every seat")
    exact: bool = Field(default=True, description="also log the exact exploitability, if the game is small enough")
    greedy: bool | None = Field(
        default=None,
        description="the run plays its likeliest action, here and as an agent; by default unless it trains against "
        "itself or by `mmd`, since those learn a mixed policy, which must be sampled",
    )


class Config(Table):
    format: Literal[2] = Field(default=2, description="the version of this file's format")
    task: Annotated[str, BeforeValidator(lambda name: find_task(name).name)] | None = Field(
        default=None, description="a task, which fixes the rules and gives the other keys' defaults"
    )
    steps: int = Field(
        default=880_000,
        ge=1,
        le=10**11,
        description="decisions of the policy at all its seats; rounded up to whole rollouts",
    )
    seed: int = Field(default=0, ge=0, le=checks.MAX_SEED, description="fixes the deals and the first weights")
    algorithm: Annotated[str, BeforeValidator(_algorithm_name)] = Field(
        default="ppo", description="`ppo`, `mmd` (the default with a `ppo.kl`), or a `module:function` of your own"
    )
    threads: int | None = Field(
        default=None, ge=1, le=MAX_THREADS, description="the most cores to use; by default all that it may"
    )
    device: str = Field(default="cpu", description="where the network runs, by torch's name for it")
    bfloat16: bool = Field(default=True, description="train the layers in bfloat16, on CPUs that have it")
    checkpoint_seconds: float = Field(default=30, ge=0, description="time between checkpoints")
    opponents: Opponents = Field(default={"logician": 1, "gambler": 1.5}, description="agents, with weights")
    env: Env = Env()
    variants: list[Variant] = Field(default=[], max_length=64, description="in place of the rules in `env`")
    league: League = League()
    policy: Policy = Policy()
    ppo: PPO = PPO()
    evaluation: Evaluation = Evaluation()

    @classmethod
    def defaults_for(cls, given: dict[str, Any]) -> dict[str, Any]:
        ppo, variants = _lowered(given.get("ppo", {})), given.get("variants")
        if isinstance(ppo, dict) and checks.word(given.get("algorithm")) == "mmd":
            given["ppo"] = {"kl": 0.05, "entropy": 0.05} | ppo
        if isinstance(variants, list | dict):  # one may have been typed as [variants]
            given["variants"] = [
                {"name": _hyphenated(each.get("preset") or "") or f"variant {number}"} | each
                if isinstance(each, dict)
                else each
                for number, each in enumerate(map(_lowered, _listed(variants)))
            ]
        return {"algorithm": "mmd"} if isinstance(ppo, dict) and ppo.get("kl") else {}

    @model_validator(mode="after")
    def _can_be_played(self) -> Self:
        checks.whole(self.rollout_size, "env.games times ppo.rollout", 2, MAX_ROLLOUT)
        if self.algorithm == "ppo" and self.ppo.kl:
            raise CluedoError('ppo has no KL term; set ppo.kl = 0, or algorithm = "mmd"')
        for key, field in RuleKeys.model_fields.items() if self.variants else ():
            if getattr(self.env, key) != field.default:
                raise CluedoError(f"a config with variants takes no rules from env; move env.{key} into each variant")
        if len({variant.name for variant in self.variants}) < len(self.variants):
            raise CluedoError("two variants have the same name; give each a name of its own")
        for variant in self.played:
            if not (self.opponents_in(variant) or self.league.current or self.league.snapshots):
                raise CluedoError("there is nobody to train against; give an opponent or league.current a weight")
            with blaming(variant.name) if self.variants else nullcontext():
                rules = variant.rules()
                for players in {*variant.players, self.evaluation.players or rules.players}:
                    rules.with_players(players)
        if self.task and self.rules_to_judge() != find_task(self.task).rules:
            raise CluedoError(f"the task {self.task} fixes the rules; leave out either the task or the other rules")
        _ = self.design.spec.encoding
        return self

    @property
    def played(self) -> list[Variant]:
        """The variants of the run: those listed, or else the one in `env`."""
        return self.variants or [Variant(name="env", **self.env.model_dump(include=set(RuleKeys.model_fields)))]

    def opponents_in(self, variant: Variant) -> dict[str, float]:
        weights = self.opponents if variant.opponents is None else variant.opponents
        return {name: weight for name, weight in weights.items() if weight}

    @property
    def agent_names(self) -> list[str]:
        """All that the run trains or is validated against."""
        names = [name for each in self.played for name in (*self.opponents_in(each), *(each.against or ()))]
        return list(dict.fromkeys([*names, *self.evaluation.against]))

    @property
    def code_names(self) -> list[str]:
        """The user's own network, algorithm and reward, each as `module:name`."""
        return [name for name in (self.policy.network, self.algorithm, self.env.reward) if name and ":" in name]

    def rules_to_judge(self, variant: Variant | None = None) -> Rules:
        return (variant or self.played[0]).rules(self.evaluation.players)

    def games_by_variant(self, processes: int = 1) -> list[int]:
        """In each process."""
        if self.env.games % processes:
            raise CluedoError(f"{processes} processes cannot share {self.env.games} games evenly; change env.games")
        sums = list(accumulate(variant.weight for variant in self.played))
        spare = self.env.games // processes - len(sums)  # after one for each
        if spare < 0:
            raise CluedoError(f"{self.env.games} games are too few for {len(sums)} variants; raise env.games")
        return [1 + high - low for low, high in pairwise(round(spare * each / sums[-1]) for each in [0, *sums])]

    @property
    def rollout_size(self) -> int:
        return self.env.games * self.ppo.rollout

    @property
    def plays_greedily(self) -> bool:
        is_mixed = self.algorithm == "mmd" or self.league.current or self.league.snapshots
        return not is_mixed if self.evaluation.greedy is None else self.evaluation.greedy

    @property
    def design(self) -> Design:
        encoding = self.env.model_dump(include={"actions", "beliefs", "events", "tallies"})
        return Design(**self.policy.model_dump(exclude={"start_from"}), **encoding, rules=self.played[0].rules())

    def ppo_at(self, steps: int) -> PPO:
        """With the step size and the entropy weight as their schedules have them by then."""
        ppo, done = self.ppo, min(steps / self.steps, 1)
        rate = (1 - done) * ppo.learning_rate + done * ppo.final_learning_rate
        if ppo.entropy_schedule == "linear":
            entropy = (1 - done) * ppo.entropy + done * ppo.final_entropy
        else:
            if ppo.entropy_schedule == "power":  # entropy / updates ** p, with the p that ends at final_entropy
                done = math.log1p(steps / self.rollout_size) / math.log1p(self.steps / self.rollout_size)
            entropy = ppo.entropy * (ppo.final_entropy / ppo.entropy) ** done
        return ppo.model_copy(update={"learning_rate": rate, "entropy": entropy})

    def to_toml(self) -> str:
        return tomli_w.dumps(self.model_dump(exclude_none=True))


def validate(content: dict[str, Any]) -> Config:
    """The config, or pydantic's first complaint as one line."""
    content = _lowered(content)
    checks.version(content, "the config", FORMAT)
    if content.get("format") == 1:
        content = extended(_DEFAULTS_OF_FORMAT_1, content) | {"format": FORMAT}
    try:
        return Config.model_validate(content)
    except ValidationError as errors:
        error = errors.errors()[0]
    if isinstance(cause := error.get("ctx", {}).get("error"), CluedoError):
        raise cause
    *tables, key = path = [str(part) for part in error["loc"][: 3 if error["loc"][0] == "variants" else 2]]
    if error["type"] == "extra_forbidden":
        table = Config if not tables else Variant if tables[1:] else type(Config.model_fields[tables[0]].default)
        raise unknown(f"key in {table.__name__.lower()}:", key, table.model_fields)
    raise CluedoError(f"{'.'.join(path)} = {brief(error['input'])}: {error['msg'][0].lower()}{error['msg'][1:]}")


def _find(source: PathLike) -> Path:
    folder = next(each for each in _FOLDERS if (each / "quick.toml").is_file())
    shipped = {path.stem: path for path in sorted(folder.glob("*.toml"))}
    if os.path.isfile(source):  # noqa: PTH113 - never raises
        return Path(source)
    if str(source) not in shipped:
        raise unknown("config (neither shipped nor a file)", str(source), shipped)
    return shipped[str(source)]


def _read(path: Path, depth: int = 0) -> dict[str, Any]:
    """A file's tables, on top of those of the config that it extends."""
    text = read_text(path, MAX_BYTES)
    check_nesting(text, path)
    with blaming(path):
        if _DEEP_KEY.search(text):
            raise CluedoError(f"a key nests deeper than the limit of {MAX_NESTING} levels")
        try:
            content = _lowered(tomllib.loads(text))
        except (ValueError, RecursionError) as error:
            raise CluedoError(f"not valid TOML: {error}; mend that line") from None
        if not content:
            raise CluedoError("the config is empty; give at least one key, such as steps")
        _find_files(content, path.parent)
        if "extends" not in content:
            return content
        if depth == MAX_NESTING:
            raise CluedoError(f"configs extend each other in a circle, or past the limit of {MAX_NESTING}")
        base = _find(beside(path.parent, str(content.pop("extends"))))
    return extended(_read(base, depth + 1), content)


def _find_files(content: dict[str, Any], folder: Path) -> None:
    for table in [content.get("env"), *_listed(content.get("variants"))]:
        if isinstance(table, dict):
            table |= {key: beside(folder, value) for key, value in table.items() if checks.word(key) in _FILE_KEYS}


def _with_files_inside(table: RuleKeys) -> RuleKeys:
    """A user's board, deck and edition go into the config, so that a run never depends on those files again."""
    rules, named = table.rules(), table.model_dump(include=set(_FILE_KEYS))
    whole = rules.to_json() | {"edition": rules.card_set.to_json()}
    files = {key: whole[key] for key, name in named.items() if isinstance(name, str) and os.path.isfile(name)}  # noqa: PTH113
    return table.model_copy(update=files)


def _task_defaults(name: object) -> dict[str, Any]:
    """The task's own keys, on top of our recipe for it."""
    task = find_task(name)
    return extended(_read(_find(RECIPES[task.name])), task_tables(task))


def load_config(source: PathLike, overrides: Sequence[Override] = ()) -> Config:
    """Read a TOML file, or a shipped config by its name."""
    content = _read(path := _find(source))
    with nullcontext() if overrides else blaming(path):
        if (task := apply_overrides(content, overrides).get("task")) is not None:
            content = extended(_task_defaults(task), content)
        config = validate(apply_overrides(content, overrides))
        variants = [_with_files_inside(variant) for variant in config.variants]
        return config.model_copy(update={"env": _with_files_inside(config.env), "variants": variants})
