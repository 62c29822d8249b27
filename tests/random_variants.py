"""Seeded random variants: editions, boards and house rules."""

import string

import numpy as np

from cluedo_env import CluedoError, Rules


def corridor_board(rooms, accuse="centre"):
    """Rooms along one side of a hall, with a passage between the ends."""
    letters, width = string.ascii_uppercase[:rooms], 3 * rooms
    names = [f"room_{letter.lower()}" for letter in letters]
    grid = ["".join(letter * 3 for letter in letters)] * 2 + ["." * width, ".?" + "." * (width - 2), "***"]
    doors = [{"room": name, "square": [2, 3 * number + 1]} for number, name in enumerate(names)]
    return {
        "name": f"hall of {rooms}",
        "grid": grid,
        "rooms": dict(zip(letters, names, strict=True)),
        "doors": [*doors, {"room": "centre", "square": [3, 0]}],
        "connections": [{"between": [names[0], names[-1]], "kind": "passage"}],
        "accuse": accuse,
    }


def random_rules(seed, most_cards=30):
    rng = np.random.default_rng(seed)
    way = ("none", "speed-clue", "centre", "anywhere")[seed % 4]
    while True:
        shape = rng.integers(1, 13, 3).tolist()
        keywords = {
            "players": int(rng.integers(2, 7)),
            "board": way if seed % 4 < 2 else corridor_board(shape[2], way),
            "bonus_cards": bool(seed % 4 >= 2 and rng.random() < 0.4),
            "max_turns": int(rng.choice([7, 60, 200, 200])),
            "leftovers": str(rng.choice(["face_up", "dealt"])),
            "face_down": int(rng.integers(5)),
            "last_player_wins": bool(rng.integers(2)),
            "answers": ("first", "all")[seed // 4 % 2 == seed % 2],
            "summon": seed % 3 > 0,
        }
        try:
            if sum(shape) <= most_cards:
                return Rules(edition=shape, **keywords)
        except CluedoError:
            continue  # too few cards, rooms or suspects for that table
