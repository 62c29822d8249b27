"""`Config`: all the settings of a run, and reading them from a TOML file. tables.py has the tables within it."""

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
from pydantic import BeforeValidator, Field, ValidationError, model_validator

from cluedo_agents.importing import QUALIFIED_NAME, imported
from cluedo_agents.networks.design import Design
from cluedo_agents.training.overrides import Override, apply_overrides, extended
from cluedo_agents.training.tables import (
    PPO,
    Env,
    Evaluation,
    League,
    Module,
    Opponents,
    Policy,
    RuleKeys,
    Table,
    Variant,
    hyphenated,
    listed,
    lowered,
)
from cluedo_agents.training.tasks import RECIPES, task_tables
from cluedo_env import Rules, checks
from cluedo_env.batch.threads import MAX_THREADS
from cluedo_env.envs.tasks import find_task
from cluedo_env.errors import CluedoError, brief, cause_of, unknown
from cluedo_env.files import MAX_NESTING, PathLike, beside, blaming, check_nesting, read_text, user_path

FORMAT = 2
DEFAULT = "quick"
"""The shipped config that is used when none is named."""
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
_DEFAULTS_OF_MMD = {"ppo": {"kl": 0.05, "entropy": 0.05}}
_DEFAULTS_OF_RECURRENT = {"env": {"events": 24}}
_CURVE_DEALS = 50
_LAST_DEALS = 250

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the configs inside the package; in a clone they are at its root.
_FOLDERS = (_PACKAGE.parent / "configs", _PACKAGE / "configs")
_FILE_KEYS = ("board", "deck", "edition")
_DEEP_KEY = re.compile(rf"^[^#=.\n]*(?:\.[^#=.\n]+){{{MAX_NESTING}}}", re.MULTILINE)


def _algorithm_name(given: object) -> str:
    if isinstance(given, str) and re.fullmatch(QUALIFIED_NAME, given):
        return given
    if checks.word(given) not in ALGORITHMS:
        raise unknown("algorithm", given, [*ALGORITHMS, "module:function"])
    return checks.word(given)


def _task_name(given: object) -> str:
    return find_task(given).name


def _module_name(given: str) -> str:
    """A module's name becomes part of a file's name, so only plain ones are allowed."""
    if not re.fullmatch(r"[\w-]{1,40}", given, re.ASCII):
        raise CluedoError(f"a module cannot be called {brief(given)}; use up to 40 letters, digits and underscores")
    # A critic under another spelling would silently be an ordinary module.
    return "critic" if given.lower() == "critic" else given


def function_named(name: str) -> Callable[..., Any]:
    """Import a `module:function`. This runs the module's code, so the name must be trusted."""
    try:
        function = imported(name)
        if not callable(function):
            raise TypeError("it cannot be called")
    except (Exception, SystemExit) as error:
        raise CluedoError(
            f"cannot import the function {name}: {cause_of(error)}; "
            "give module:function for a module in this folder or installed"
        ) from error
    return function


def _key_of(table: Any, key: str) -> Any:
    """Look a key up in what may be a table that has not been checked yet."""
    return lowered(table).get(key) if isinstance(table, dict) else None


def _named(variant: Any, number: int) -> Any:
    """Give a variant that has no name its preset's, or else its number."""
    if not isinstance(variant, dict):
        return variant
    name = hyphenated(_key_of(variant, "preset") or "") or f"variant {number}"
    return {"name": name} | lowered(variant)


class Config(Table):
    """The keys at the top of a config file. Every key is optional."""

    format: Literal[2] = 2
    """The version of the file's format. A file with `format = 1` keeps the defaults of that format.

    The default is `2`.
    """
    task: Annotated[str, BeforeValidator(_task_name)] | None = None
    """A task, which fixes the rules and gives the defaults of the other keys."""
    steps: int = Field(default=880_000, ge=1, le=10**11)
    """The policy's decisions in all, at all its seats. It is rounded up to whole rollouts. The default is `880000`."""
    seed: int = Field(default=0, ge=0, le=checks.MAX_SEED)
    """It fixes the deals and the first weights. The default is `0`."""
    algorithm: Annotated[str, BeforeValidator(_algorithm_name)] = "ppo"
    """`ppo`, `mmd` (magnetic mirror descent) or your own ``module:function``.

    The default is `"ppo"`, or `mmd` if `ppo.kl` is set.
    """
    threads: int | None = Field(default=None, ge=1, le=MAX_THREADS)
    """The most cores to use. By default a run uses all that it may."""
    device: str = "cpu"
    """Where the network runs, by torch's name for it. The default is `"cpu"`."""
    bfloat16: bool = True
    """Whether the policy's layers train in bfloat16, on CPUs that have it, unless it is recurrent.

    The default is `true`.
    """
    checkpoint_seconds: float = Field(default=30, ge=0)
    """The time between checkpoints. The default is `30`."""
    opponents: Opponents = Field(default={"logician": 1, "gambler": 1.5})
    """The agents to train against, by name, each with its weight.

    The default is `{"logician": 1, "gambler": 1.5}`.
    """
    env: Env = Env()
    variants: list[Variant] = Field(default=[], max_length=64)
    league: League = League()
    policy: Policy = Policy()
    modules: dict[Annotated[str, BeforeValidator(_module_name)], Module] = Field(default={}, max_length=64)
    ppo: PPO = PPO()
    evaluation: Evaluation = Evaluation()

    @classmethod
    def completed(cls, given: dict[str, Any]) -> dict[str, Any]:
        if checks.word(given.get("algorithm")) == "mmd":
            given = extended(_DEFAULTS_OF_MMD, given)
        if _key_of(given.get("ppo"), "kl"):
            given.setdefault("algorithm", "mmd")
        if checks.word(_key_of(given.get("policy"), "network")) == "recurrent":
            given = extended(_DEFAULTS_OF_RECURRENT, given)
        if isinstance(given.get("variants"), list | dict):  # one may have been typed as [variants]
            given["variants"] = [_named(each, number) for number, each in enumerate(listed(given["variants"]))]
        return given

    @model_validator(mode="after")
    def _can_be_played(self) -> Self:
        checks.whole(self.rollout_size, "env.games times ppo.rollout", 2, MAX_ROLLOUT)
        if self.algorithm == "ppo" and self.ppo.kl:
            raise CluedoError('ppo has no KL term; set ppo.kl = 0, or algorithm = "mmd"')
        for key, field in RuleKeys.model_fields.items():
            if self.variants and getattr(self.env, key) != field.default:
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
        """Return the weights of the named opponents that are drawn in a variant."""
        weights = self.opponents if variant.opponents is None else variant.opponents
        return {name: weight for name, weight in weights.items() if weight}

    @property
    def agent_names(self) -> list[str]:
        """All the agents that the run trains or is validated against."""
        names = [name for each in self.played for name in (*self.opponents_in(each), *(each.against or ()))]
        return list(dict.fromkeys([*names, *self.evaluation.against]))

    @property
    def code_names(self) -> list[str]:
        """The user's own network, algorithm, reward and modules, each as `module:name`."""
        names = [self.policy.network, self.algorithm, self.env.reward, *(each.class_ for each in self.modules.values())]
        return [name for name in names if name and ":" in name]

    def rules_to_judge(self, variant: Variant | None = None) -> Rules:
        """Return the rules that a variant is validated on, by default the first variant's."""
        return (variant or self.played[0]).rules(self.evaluation.players)

    def validation_deals(self, steps: int) -> int:
        """Return how many deals the learning curve's measurement at this step plays."""
        return self.evaluation.deals or (_LAST_DEALS if steps >= self.steps else _CURVE_DEALS)

    def games_by_variant(self, processes: int = 1, rank: int = 0) -> list[int]:
        """Return how many games of each variant one of the run's processes plays."""
        variants = self.played
        if self.env.games < processes * len(variants):
            raise CluedoError(
                f"{self.env.games} games are too few for {len(variants)} variants in {processes} processes; "
                "raise env.games"
            )
        own_games = len(range(rank, self.env.games, processes))
        spare = own_games - len(variants)  # after one for each
        sums = [0, *accumulate(variant.weight for variant in variants)]
        bounds = [round(spare * each / sums[-1]) for each in sums]
        return [1 + high - low for low, high in pairwise(bounds)]

    @property
    def rollout_size(self) -> int:
        """The steps in one update."""
        return self.env.games * self.ppo.rollout

    @property
    def plays_greedily(self) -> bool:
        if self.evaluation.greedy is not None:
            return self.evaluation.greedy
        return not (self.algorithm == "mmd" or self.league.current or self.league.snapshots)

    @property
    def design(self) -> Design:
        encoding = self.env.model_dump(include={"actions", "beliefs", "events", "tallies"})
        return Design(**self.policy.model_dump(exclude={"start_from"}), **encoding, rules=self.played[0].rules())

    def ppo_at(self, steps: int) -> PPO:
        """Return the `ppo` table with the step size and the entropy weight that their schedules have reached."""
        ppo = self.ppo
        done = min(steps / self.steps, 1)
        rate = (1 - done) * ppo.learning_rate + done * ppo.final_learning_rate
        if ppo.entropy_schedule == "linear":
            entropy = (1 - done) * ppo.entropy + done * ppo.final_entropy
        else:
            if ppo.entropy_schedule == "power":  # entropy / updates ** p, with the p that ends at final_entropy
                done = math.log1p(steps / self.rollout_size) / math.log1p(self.steps / self.rollout_size)
            entropy = ppo.entropy * (ppo.final_entropy / ppo.entropy) ** done
        return ppo.model_copy(update={"learning_rate": rate, "entropy": entropy})

    def to_toml(self) -> str:
        return tomli_w.dumps(self.model_dump(exclude_none=True, by_alias=True))


def validate(content: dict[str, Any]) -> Config:
    """Return the config with these tables, or raise pydantic's first complaint as one line."""
    content = lowered(content)
    checks.version(content, "the config", FORMAT)
    if content.get("format") == 1:
        content = extended(_DEFAULTS_OF_FORMAT_1, content) | {"format": FORMAT}
    try:
        return Config.model_validate(content)
    except ValidationError as errors:
        raise _one_line(errors.errors()[0]) from None


def _one_line(error: Any) -> CluedoError:
    cause = error.get("ctx", {}).get("error")
    if isinstance(cause, CluedoError):
        return cause
    depth = 3 if error["loc"][0] in ("variants", "modules") else 2
    path = [str(part) for part in error["loc"][:depth]]
    if error["type"] == "missing":
        return CluedoError(f'{".".join(path)} is missing; give it as "module:Class"')
    if error["type"] == "extra_forbidden":
        table: Any = Config
        if len(path) > 1:
            table = Variant if path[0] == "variants" else type(Config.model_fields[path[0]].default)
        return unknown(f"key in {table.__name__.lower()}:", path[-1], table.model_fields)
    complaint = error["msg"][0].lower() + error["msg"][1:]
    return CluedoError(f"{'.'.join(path)} = {brief(error['input'])}: {complaint}")


def _is_file(name: object) -> bool:
    return isinstance(name, str | Path) and os.path.isfile(user_path(name))  # noqa: PTH113 - never raises


def _find(source: PathLike) -> Path:
    """Return the path of a file, or of the shipped config with that name."""
    if _is_file(source):
        return user_path(source)
    folder = next(each for each in _FOLDERS if (each / "quick.toml").is_file())
    shipped = {path.stem: path for path in sorted(folder.glob("*.toml"))}
    if str(source) not in shipped:
        raise unknown("config (neither shipped nor a file)", str(source), shipped)
    return shipped[str(source)]


def _read(path: Path, depth: int = 0) -> dict[str, Any]:
    """Return a file's tables, on top of those of the config that it extends."""
    text = read_text(path, MAX_BYTES)
    check_nesting(text, path)
    with blaming(path):
        if _DEEP_KEY.search(text):
            raise CluedoError(f"a key nests deeper than the limit of {MAX_NESTING} levels")
        try:
            content = lowered(tomllib.loads(text))
        except (ValueError, RecursionError) as error:
            raise CluedoError(f"not valid TOML: {error}; fix that line") from None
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
    """Point the boards, decks and editions that lie beside a config at their files."""
    for table in [content.get("env"), *listed(content.get("variants"))]:
        if isinstance(table, dict):
            table |= {key: beside(folder, value) for key, value in table.items() if checks.word(key) in _FILE_KEYS}


def _with_files_inside(table: RuleKeys) -> RuleKeys:
    """Put a user's board, deck and edition into the config, so that a run never depends on those files again."""
    rules = table.rules()
    contents = rules.to_json() | {"edition": rules.card_set.to_json()}
    files = {key: contents[key] for key in _FILE_KEYS if _is_file(getattr(table, key))}
    return table.model_copy(update=files)


def _task_defaults(name: object) -> dict[str, Any]:
    """Return the task's own keys, on top of our recipe for it."""
    task = find_task(name)
    return extended(_read(_find(RECIPES[task.name])), task_tables(task))


def _with_default_opponents(content: dict[str, Any]) -> dict[str, Any]:
    """Spell out the opponents that a config leaves to the default, so that `--set` can add one to them."""
    defaults = _DEFAULTS_OF_FORMAT_1 if content.get("format") == 1 else {}
    return {"opponents": defaults.get("opponents", Config.model_fields["opponents"].default)} | content


def load_config(source: PathLike, overrides: Sequence[Override] = ()) -> Config:
    """Read a TOML file, or a shipped config by its name."""
    path = _find(source)
    content = _read(path)
    with nullcontext() if overrides else blaming(path):
        task = apply_overrides(content, overrides).get("task")
        if task is not None:
            # The default config is a recipe for the standard game, so a task's own recipe takes its place.
            content = extended(_task_defaults(task), {} if source == DEFAULT else content)
        if any(len(each.path) > 1 and each.path[0] == "opponents" for each in overrides):
            content = _with_default_opponents(content)
        config = validate(apply_overrides(content, overrides))
        variants = [_with_files_inside(variant) for variant in config.variants]
        return config.model_copy(update={"env": _with_files_inside(config.env), "variants": variants})
