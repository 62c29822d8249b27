"""What can be read of a run without torch: where its checkpoints are, and the rules that it was trained on."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from cluedo_env import CluedoError, Rules, checks
from cluedo_env.files import read_json
from cluedo_env.variant.rules import RULE_KEYWORDS

INDEX = "checkpoint.json"
MAX_INDEX_BYTES = 16 << 20


def checkpoints_in(run: Path) -> list[Path]:
    """Return a run's checkpoints, oldest first."""
    return sorted((run / "checkpoints").glob("step-" + "[0-9]" * 12))


def rules_in(design: dict[str, Any]) -> Rules:
    """Return the rules of a stored design. Format 1 has a board in place of the rules."""
    keywords = {"board": design["board"]} if "board" in design else design.get("rules")
    return Rules(**checks.fields(keywords, "the network's rules", [], RULE_KEYWORDS))


def trained_rules(path: Path) -> Rules | None:
    """Return the rules of a run, a checkpoint or a file in one: its first variant, at its first table size.

    It is None if nothing there can be read. Loading the agent then says why.
    """
    folder = path.parent if path.is_file() else path
    for each in [folder, *reversed(checkpoints_in(folder))]:
        with suppress(CluedoError, KeyError, TypeError, AttributeError):
            return rules_in(read_json(each / INDEX, MAX_INDEX_BYTES)["design"])
    return None
