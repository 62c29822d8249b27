"""The record of a game: its format, and nothing of how it is played."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from cluedo_env import checks
from cluedo_env.errors import CluedoError, brief
from cluedo_env.rules.deal import Deal
from cluedo_env.rules.history import MAX_STEPS, Event
from cluedo_env.variant.rules import BOARDLESS, RULE_KEYWORDS, Rules

FORMAT = 3
"""Format 2 added editions and the first house rules, and 3 `answers` and `summon`. Each reads the older ones as is."""
MAX_BYTES = 4 << 20


def _chance(rules: Rules, events: Sequence[Event]) -> dict[str, list[Any]]:
    """List the dice totals and the bonus effects that a history used."""
    results = [(rules.action_table[event.action].kind, event.result) for event in events if event.action is not None]
    return {
        "dice": [result for kind, result in results if kind == "roll"],
        "draws": [result for kind, result in results if kind == "move" and result],
    }


def write(rules: Rules, deal: Deal, first: int, characters: list[str], events: Sequence[Event]) -> dict[str, Any]:
    """Make the record of a game, as a JSON-ready dict."""
    return {
        "format": FORMAT,
        "rules": rules.to_json(),
        "deal": asdict(deal),
        "first": first,
        "characters": characters,
        **_chance(rules, events),
        "actions": [event.text for event in events],
    }


def stored_rules(content: object, what: str) -> Rules:
    """Read what `Rules.to_json` wrote. Stored rules never name a file, so reading them opens none."""
    optional = [key for key in RULE_KEYWORDS if key not in ("players", "board", "preset")]
    rules = checks.fields(content, f"the rules of {what}", ["players", "board"], optional)
    files = [rules[key] for key in ("deck", "edition") if rules.get(key)]
    if rules["board"] not in BOARDLESS:
        files.append(rules["board"])
    if not all(isinstance(each, Mapping) for each in files):
        raise CluedoError(f"{what} must hold its whole board, deck and edition, not a name or path; restore a copy")
    return Rules(**rules)


def read(content: object) -> tuple[Rules, dict[str, Any], list[str]]:
    """Check a record, and return its rules, the keywords that script a `Game`, and the texts of its actions."""
    checks.version(content, "the record", FORMAT)
    required = ["format", "rules", "deal", "first", "characters", "dice", "actions"]
    found = checks.fields(content, "the record", required, ["draws", "agents", "forfeits", "person"])
    deal = checks.fields(found["deal"], "the record's deal", ["envelope", "hands"], ["face_up", "face_down"])
    actions = checks.items(found["actions"], "the record's actions", 0, MAX_STEPS)
    for action in actions:
        if not isinstance(action, str):
            raise CluedoError(f"the record's actions must be texts, not {brief(action)}; restore a copy")
    for key in ("first", "characters"):
        if found[key] is None:
            raise CluedoError(f"the record's {key!r} is empty; restore a copy")
    script = {key: found.get(key, []) for key in ("first", "characters", "dice", "draws")}
    return stored_rules(found["rules"], "a record"), script | {"deal": Deal(**deal)}, actions


def check_chance(rules: Rules, script: Mapping[str, Any], events: Sequence[Event]) -> None:
    """Refuse a record whose dice or draws do not match its actions. With too few, each replay would differ."""
    for key, used in _chance(rules, events).items():
        if len(used) != len(script[key]):
            raise CluedoError(
                f"the record has {len(script[key])} {key} but its actions use {len(used)}; restore a copy"
            )
