"""The benchmark's tasks. Each is declared once here, and its Gymnasium id, training config and scoring follow.

A task is a promise that scores stay comparable. To change anything in one, or how its rivals play, give it a new
version. tests/tasks/test_pinned.py notices such a change.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from types import MappingProxyType
from typing import Any

from cluedo_env import checks
from cluedo_env.encodings.encoding import Encoding
from cluedo_env.variant.rules import Rules


@dataclass(frozen=True)
class Task:
    """A question for learners, with all that makes its scores comparable. `cluedo_env.TASKS` has them by name.

    Attributes:
        name: What `--task` calls it.
        version: Scores are comparable only within one version.
        preset: The named variant that is played.
        rivals: The agent in all other seats during training. None means self-play: the score is then the exact
            exploitability, and otherwise the win rate.
        test_rivals: The agents that a score is measured against. Each fills the other seats on an equal share of the
            test deals.
        baseline: An agent that plays the same test games, so that a score is also reported as a difference from it.
        encoding: The action space and the observation that a learner gets by default.
        events_only: Whether a learner must do without the exact beliefs and the tallies.
        deals: The number of test deals. Each is played from every seat.
        budgets: The small and the large number of decisions that a learner may train on.
    """

    name: str
    version: int
    preset: str
    rivals: str | None
    test_rivals: tuple[str, ...] = ()
    baseline: str | None = None
    encoding: Encoding = Encoding(actions="compact-accuse")  # noqa: RUF009 - it is frozen
    events_only: bool = False
    deals: int = 2000
    budgets: tuple[int, int] = (500_000, 20_000_000)

    @cached_property
    def rules(self) -> Rules:
        """The rules of the task's games."""
        return Rules.preset(self.preset)

    @property
    def env_id(self) -> str | None:
        """The Gymnasium id. A self-play task has none, since Gymnasium has one learning seat."""
        return None if self.rivals is None else f"Cluedo-{self.name.capitalize()}-v{self.version}"

    @property
    def keywords(self) -> dict[str, Any]:
        """The task's keywords for `Cluedo-v1` or `make_sb3_env`, or for `aec_env` if it is a self-play task."""
        keywords = {"preset": self.preset, **asdict(self.encoding)}
        if self.rivals is not None:
            keywords["opponents"] = self.rivals
        return keywords

    def forbidden_inputs(self, encoding: Encoding) -> list[str]:
        """Return those of `"beliefs"` and `"tallies"` that the encoding has and the task does not allow."""
        if not self.events_only:
            return []
        return [name for name in ("beliefs", "tallies") if getattr(encoding, name)]


# Every fourth style (3, 7, 11, ...) is kept out: plain `stranger` never draws it. These are 200 of them.
_KEPT_OUT_STYLES = tuple(f"stranger-v1:seed={style}" for style in range(10_003, 10_803, 4))

_DECLARED = (
    Task("race", version=1, preset="standard", rivals="gambler-v2", test_rivals=("gambler-v2",)),
    Task(
        "memory",
        version=1,
        preset="speed-clue",
        rivals="bayesian-v1",
        test_rivals=("bayesian-v1",),
        # A game against these rivals has about 40 events, and very seldom over 80.
        encoding=Encoding(actions="compact-accuse", beliefs=False, events=96, tallies=False),
        events_only=True,
    ),
    Task(
        "strangers",
        version=1,
        preset="speed-clue",
        rivals="stranger-v1",
        test_rivals=_KEPT_OUT_STYLES,
        baseline="gambler-v2",
    ),
    Task("equilibrium", version=1, preset="small", rivals=None, budgets=(2_000_000, 20_000_000)),
)
TASKS: Mapping[str, Task] = MappingProxyType({task.name: task for task in _DECLARED})
"""The tasks by name: `race`, `memory`, `strangers` and `equilibrium`."""


def find_task(name: object) -> Task:
    """Return the task of that name, in any letter case."""
    return TASKS[checks.choice(name, "task", TASKS)]
