"""Stored networks depend on what each number of an observation and a mask means, so a few games' are pinned.

The games are scripted from checksums, with no agent and no random stream. After a change that is meant, and that comes
with a way for stored networks to go on playing, renew the digests: python tests/encodings/test_digests.py
"""

import hashlib
import json
import zlib
from pathlib import Path

import numpy as np
import pytest

from cluedo_env import Deal, Game, Rules

FILE = Path(__file__).with_name("digests.json")
VARIANTS = {
    "standard": {},
    "two players": {"players": 2},
    "bonus cards": {"players": 6, "bonus_cards": True},
    "classic": {"players": 3, "board": "classic-1949"},
    "speed-clue": {"preset": "speed-clue", "players": 4},
    "small": {"preset": "small"},
}
STEPS = 60


def scrambled(items, salt):
    return sorted(items, key=lambda item: zlib.crc32(f"{item} {salt}".encode()) * 2654435761 % 2**32)


def scripted_game(rules):
    suspects, weapons, _ = rules.card_set.shape
    envelope = [rules.cards[index] for index in (1, suspects, suspects + weapons + 1)]
    pack = scrambled(set(rules.cards) - set(envelope), "deal")
    *hands, face_down = ([pack.pop() for _ in range(size)] for size in (*rules.hand_sizes(), rules.row_length))
    characters = rules.cards[: rules.players] if rules.floor_plan else None
    return Game(rules, deal=Deal(envelope, hands, pack, face_down), first=0, characters=characters)


def digest(keywords):
    rules, found = Rules(**keywords), hashlib.sha256()
    game = scripted_game(rules)
    for step in range(STEPS):
        view = game.view(game.to_move)
        observations = view.observation(), game.view(0).observation(beliefs=False, events=8, tallies=False)
        found.update(np.floor(np.concatenate(observations) * 4096.0 + 0.37).astype("<i2").tobytes())  # past rounding
        found.update(b"".join(view.action_mask(space).tobytes() for space in ("full", "compact", "compact-accuse")))
        texts = scrambled(map(game.describe, game.legal_actions()), step)
        # Rooms before corridors, so that there is evidence, and accusations only near the end.
        accuses = step > STEPS - 12
        action = min(
            texts, key=lambda text: ((text in ("accuse", "move centre")) != accuses, "," in text and step % 4 > 0)
        )
        game.apply(action, chance=next(iter(scrambled(game.chance_outcomes(action), step)), None))
        if game.is_over:
            game = scripted_game(rules)
    return found.hexdigest()[:16]


@pytest.mark.parametrize("name", VARIANTS)
def test_observations_and_masks_are_those_that_stored_networks_learned_on(name):
    assert digest(VARIANTS[name]) == json.loads(FILE.read_text())[name]


if __name__ == "__main__":
    FILE.write_text(json.dumps({name: digest(keywords) for name, keywords in VARIANTS.items()}, indent=2) + "\n")
