"""What the built-in compiled agents share: a name, a version and checked settings."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from cluedo_env import checks
from cluedo_env.agents.compiled import CompiledAgent


class BuiltIn(CompiledAgent):
    name: ClassVar[str]
    limits: ClassVar[Mapping[str, tuple[float, float]]] = {}
    """The settings that users may give, with their least and greatest values."""
    earlier: ClassVar[Mapping[int, Mapping[str, Any]]] = {}
    """By release, the settings with which it plays as that one did."""

    def __init__(self, **settings: Any) -> None:
        given = checks.fields(settings, f"the settings of {self.name}", [], list(self.limits))
        self.given = {key: checks.number(value, key, *self.limits[key]) for key, value in given.items()}

    @property
    def version(self) -> str:
        release = next(
            (n for n, old in self.earlier.items() if old.items() <= self.given.items()), len(self.earlier) + 1
        )
        special = sorted(self.given.items() - self.earlier.get(release, {}).items())
        settings = ",".join(f"{key}={value}".removesuffix(".0") for key, value in special)
        return f"{self.name}-v{release}" + (f":{settings}" if settings else "")

    def __repr__(self) -> str:
        return f"<{self.version}>"

    def settings(self, players: int) -> np.ndarray:
        return np.zeros(1, [("unused", "i8")])
