"""The tables of a config file. Each field is a key, and docs/reference/config.md is made from their docstrings."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, create_model, model_validator

from cluedo_agents.importing import QUALIFIED_NAME
from cluedo_agents.networks.design import MAX_WIDTH, network_name
from cluedo_env import Rules, checks
from cluedo_env.encodings.encoding import MAX_EVENTS
from cluedo_env.errors import CluedoError, brief
from cluedo_env.variant.rules import PRESETS, RULE_OPTIONS


def hyphenated(given: object) -> str:
    """Return a word in the spelling that values have: `Speed Clue` is `speed-clue`."""
    return checks.word(given).replace("_", "-")


def listed(given: Any) -> list[Any]:
    """Return a list as it is, and anything else as a list of one."""
    return given if isinstance(given, list) else [given]


def lowered(table: Any) -> Any:
    """Return a table with its keys in their usual spelling, and anything else as it is."""
    if not isinstance(table, dict):
        return table
    keys = [checks.word(key) for key in table]
    if len(set(keys)) < len(keys):
        raise CluedoError(f"the key {brief(max(keys, key=keys.count))} is given in two spellings; remove one")
    return dict(zip(keys, table.values(), strict=True))


_AnyCase = BeforeValidator(hyphenated)
_OneOrMore = BeforeValidator(listed)
Players = Annotated[int, Field(ge=2, le=6)]
Weight = Annotated[float, Field(ge=0, le=1e6)]
Opponents = Annotated[dict[str, Weight], Field(max_length=64)]
Agents = Annotated[list[str], _OneOrMore, Field(max_length=16)]
QualifiedName = Annotated[str, Field(pattern=f"^{QUALIFIED_NAME}$")]
OptimizerName = Annotated[Literal["adam", "muon"], _AnyCase]


class Table(BaseModel):
    """A table whose keys may be typed in any letter case."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _in_any_case(cls, content: Any) -> Any:
        given = lowered(content)
        return cls.completed(given) if isinstance(given, dict) else given

    @classmethod
    def completed(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Return the given keys together with the defaults that depend on them."""
        return given


# Every keyword of `Rules` is a key. `Rules` checks their values, and says what they mean.
_RULE_KEYS: dict[str, Any] = {
    each.name: (Any, each.default) for each in RULE_OPTIONS if each.name not in ("players", "preset")
}


class RuleKeys(create_model("Keywords", __base__=Table, **_RULE_KEYS)):  # type: ignore[misc]
    """The keys that choose the rules, in `[env]` or in each of `[[variants]]`.

    Every other keyword of `Rules` is a key too. A board, deck or edition that is a file is looked for beside the
    config.
    """

    preset: Annotated[str, _AnyCase] | None = None
    """A named variant, which gives the rules that the other keys leave out."""
    players: Annotated[list[Players], _OneOrMore] = Field(default=[Rules.players], min_length=1)
    """A table size, or a list of sizes that is repeated over the games. The default is `[4]`."""

    @classmethod
    def completed(cls, given: dict[str, Any]) -> dict[str, Any]:
        if given.get("preset") is None:
            return given
        return PRESETS[checks.choice(given["preset"], "preset", PRESETS)] | given

    def rules(self, players: int | None = None) -> Rules:
        """Return the rules, by default for the first table size."""
        return Rules(players or self.players[0], **self.model_dump(include=set(_RULE_KEYS)))


class Env(RuleKeys):
    """`[env]`: the games, and what the policy sees of them."""

    # No power of two: rows of that length compete for the same places in a CPU's cache.
    games: int = Field(default=1000, ge=1, le=65536)
    """How many games are played side by side. The default is `1000`."""
    actions: Annotated[Literal["full", "compact", "compact-accuse"], _AnyCase] = "compact-accuse"
    """The action space, which is `full`, `compact` or `compact-accuse`. The default is `"compact-accuse"`."""
    beliefs: bool = True
    """Whether the observation has the exact beliefs. The default is `true`."""
    events: int = Field(default=0, ge=0, le=MAX_EVENTS)
    """How many of the latest events the observation has. The default is `0`, but 24 for the `recurrent` network."""
    tallies: bool = True
    """Whether the observation has the counts of who asked and answered what. The default is `true`."""
    reward: QualifiedName | None = None
    """A ``module:function`` that gets a `Transition` and returns rewards, in place of 1 for a win."""
    shaping: bool = True
    """Whether a fall in the envelope's entropy is rewarded too. The default is `true`."""


class Variant(RuleKeys):
    """`[[variants]]`: one of several variants that a run learns together, in place of the rules in `[env]`."""

    name: str = Field(max_length=80)
    """What the learning curve calls it. By default it is the preset, or else the variant's number."""
    weight: float = Field(default=1, gt=0, le=1e6)
    """Its share of `env.games`. The default is `1`."""
    opponents: Opponents | None = None
    """Its own opponents, in place of the run's."""
    against: Agents | None = None
    """Its own rivals for validation, in place of `evaluation.against`."""


class League(Table):
    """`[league]`: self-play, and how the rivals of each game are drawn."""

    current: Weight = 0
    """The weight of the current policy among the opponents. The default is `0`."""
    snapshots: Weight = 0
    """The weight of all the policy's past snapshots together. The default is `0`."""
    mixed: float = Field(default=0, ge=0, le=1)
    """The share of games that draw a rival for each seat. The others draw one for the whole table.

    The default is `0`.
    """
    snapshot_every: int = Field(default=1_000_000, ge=1)
    """The steps between snapshots. The default is `1000000`."""
    exploit_steps: int = Field(default=0, ge=0)
    """Each snapshot first trains for this many steps against the policy, which makes it an exploiter.

    The default is `0`.
    """
    keep: int = Field(default=8, ge=1, le=64)
    """How many snapshots are kept. The one that is easiest to beat is dropped first. The default is `8`."""
    focus: float = Field(default=1, ge=0, le=8)
    """How strongly hard opponents are preferred.

    An opponent's weight is divided by the learner's recent score against it to this power. The score is the learner's
    wins over its fair share of them. 0 leaves the weights as they are. The default is `1`.
    """


class Policy(Table):
    """`[policy]`: the network that plays."""

    network: Annotated[str, BeforeValidator(network_name)] = "cards"
    """`cards`, `styles`, `questions`, `sequence`, `recurrent`, `symmetric`, `mlp`, or a ``module:Class`` of yours.

    The default is `"cards"`.
    """
    width: int = Field(default=24, ge=1, le=MAX_WIDTH)
    """The units for each card. The default is `24`."""
    context: int = Field(default=64, ge=2, le=MAX_WIDTH)
    """The units for the whole position. The default is `64`."""
    options: dict[str, JsonValue] = {}
    """Keywords for a class of your own."""
    start_from: str | None = None
    """A run, a checkpoint or a shipped network such as `champion`, from which the first weights are taken."""


class Module(Table):
    """`[modules.NAME]`: a `torch.nn.Module` that is trained beside the policy, and never used in play.

    A loss finds it in `batch.modules[NAME]`. The one called `critic` is called as `critic(observations, hidden)`,
    gives the values for the advantages, and is trained on the returns whatever the algorithm.
    """

    model_config = ConfigDict(populate_by_name=True)

    class_: QualifiedName = Field(alias="class")
    """The required key `class`, a ``module:Class`` that is built as `Class(spec, **options)`."""
    options: dict[str, JsonValue] = {}
    """Keywords for the class. Any key of the table that is not listed here is one too."""
    optimizer: OptimizerName = "adam"
    """`adam`, or `muon` as in `ppo.optimizer`. The default is `"adam"`."""
    learning_rate: float = Field(default=0.002, gt=0, le=1)
    """Its first step size, which then changes in proportion to the policy's. The default is `0.002`."""

    @classmethod
    def completed(cls, given: dict[str, Any]) -> dict[str, Any]:
        own_keys = {"class", *cls.model_fields}
        keywords = {key: given.pop(key) for key in list(given) if key not in own_keys}
        options = given.get("options", {})
        if isinstance(options, dict):
            given["options"] = options | keywords
        return given


class PPO(Table):
    """`[ppo]`: the update. A loss of your own gets this table as its `settings`."""

    rollout: int = Field(default=8, ge=1)
    """The steps of each game between updates. The default is `8`.

    A recurrent network learns through time within one rollout, and the seats that learn at a table share its steps.
    `env.games` times `rollout` is at most 1,048,576. In the standard game, each of those decisions takes about 6 kB.
    """
    batch: int = Field(default=1000, ge=2)
    """The decisions in one gradient step. The default is `1000`."""
    epochs: int = Field(default=1, ge=1, le=100)
    """The passes over each rollout. The default is `1`."""
    optimizer: OptimizerName = "muon"
    """`adam`, or `muon` for every matrix whose sides are both 8 or more and Adam for the rest.

    The default is `"muon"`.
    """
    learning_rate: float = Field(default=0.017, gt=0, le=1)
    """The first step size. The default is `0.017`."""
    final_learning_rate: float = Field(default=0, ge=0, le=1)
    """The last step size. It changes linearly from the first. The default is `0`."""
    gamma: float = Field(default=1, ge=0, le=1)
    """The discount. The default is `1`."""
    turn_limit: Annotated[Literal["bootstrap", "draw", "loss"], _AnyCase] | None = None
    """What a game that the turn limit cuts off is worth.

    `bootstrap` is the estimated value of its last position, `draw` a fair share of a win, and `loss` nothing more.
    By default it is `bootstrap`. With `last_player_wins` the default is `draw`, or `loss` if the reward is your own.
    """
    gae_lambda: float = Field(default=0.7, ge=0, le=1)
    """The λ of generalised advantage estimation, which says how far advantages look ahead. The default is `0.7`."""
    clip: float = Field(default=0.2, gt=0, le=1)
    """PPO's clipping range. The default is `0.2`."""
    entropy: Weight = 0.01
    """The first weight of the entropy bonus. The default is `0.01`, but 0.05 with `algorithm = "mmd"`."""
    final_entropy: Weight = 0.003
    """The weight of the entropy bonus at the last step. The default is `0.003`."""
    entropy_schedule: Annotated[Literal["linear", "geometric", "power"], _AnyCase] = "linear"
    """How the weight goes from one to the other, which is `linear`, `geometric` or `power`.

    `power` is `entropy / updates ** p`, with the `p` that ends at `final_entropy`. The default is `"linear"`.
    """
    kl: Weight = 0
    """The weight of the KL divergence from an earlier policy. The default is `0`, but 0.05 with `algorithm = "mmd"`."""
    kl_every: int = Field(default=0, ge=0)
    """The steps between renewals of that earlier policy.

    With 0 it is the policy that played the rollout, and with more than `steps` it stays the first. The default is `0`.
    """
    average_steps: int = Field(default=0, ge=0)
    """If above 0, the run plays with a moving average of its weights over about this many steps.

    The average is the checkpoint's `model`, and the weights that train are stored as `learner`. The default is `0`.
    """
    value: Weight = 2
    """The weight of the value loss. The default is `2`."""
    guess: Weight = 1.5
    """The weight of the loss that trains the network's guess at the envelope. The default is `1.5`."""
    options: dict[str, JsonValue] = {}
    """Settings for an algorithm of your own."""

    @model_validator(mode="after")
    def _schedule_has_a_slope(self) -> Self:
        if self.entropy_schedule != "linear" and not (self.entropy and self.final_entropy):
            raise CluedoError(f"a {self.entropy_schedule} schedule never reaches 0; give both entropy weights above 0")
        return self


class Evaluation(Table):
    """`[evaluation]`: the learning curve, which is measured on validation deals."""

    against: Agents = ["logician", "gambler"]
    """The rivals. Each fills a table of its own. The default is `["logician", "gambler"]`."""
    players: Players | None = None
    """The table size. By default it is the first that the run trains on."""
    every: int | None = Field(default=None, ge=1)
    """The steps between measurements, of which the first is at step 0. By default each twentieth of the run has one."""
    deals: int | None = Field(default=None, ge=1, le=100_000)
    """The deals in a measurement, each played from every seat. By default the last has 250, and the others 50."""
    exact: bool = True
    """Whether to measure the exact exploitability too. It needs a small game and no memory. The default is `true`."""
    greedy: bool | None = None
    """Whether the run plays its likeliest action, in validation and as an agent.

    By default it does, unless it trains against itself or by `mmd`. Those learn a mixed policy, which must be sampled.
    """
