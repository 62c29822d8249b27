"""Named variants, as keywords of `Rules`."""

from typing import Any

_SOLVABLE = {"players": 2, "board": "none", "face_down": 0, "last_player_wins": True, "max_turns": 4}

PRESETS: dict[str, dict[str, Any]] = {
    "tiny": {"edition": "1x1x5", **_SOLVABLE},
    "small": {"edition": "2x2x3", **_SOLVABLE},
    "speed-clue": {"edition": "classic-1949", "board": "speed-clue", "leftovers": "dealt"},
    "large": {"edition": "master-detective", "board": "none", "leftovers": "dealt"},
}
