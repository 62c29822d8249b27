"""Scripted deals, sample positions and agents that several tests use."""

import itertools
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from cluedo_env import Deal, Game, Rules

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests" / "data"

VARIANTS = [
    Rules(players, board, bonus)
    for players, board, bonus in itertools.product(range(2, 7), ("mansion-2012", "classic-1949"), (False, True))
    if not bonus or (players > 2 and board == "mansion-2012")
]

THREE = Deal(
    envelope=["peacock", "lead_pipe", "bathroom"],
    hands=[
        ["plum", "white", "rope", "courtyard", "games_room", "study"],
        ["scarlet", "dagger", "wrench", "dining_room", "garage", "living_room"],
        ["green", "mustard", "pistol", "candlestick", "kitchen", "bedroom"],
    ],
)
TWO = Deal(
    envelope=["peacock", "lead_pipe", "bathroom"],
    hands=[
        ["plum", "white", "rope", "courtyard", "games_room", "study", "kitchen"],
        ["scarlet", "dagger", "wrench", "dining_room", "garage", "living_room", "bedroom"],
    ],
    face_down=["green", "mustard", "pistol", "candlestick"],
)


def variant_id(rules):
    return f"{rules.players}-{rules.boardless or rules.floor_plan.name}{'-bonus' * rules.bonus_cards}"


def scripted(*actions, deal=THREE, dice=(12,) * 20, draws=(), **rules):
    """Plum, White and Scarlet, with Plum first."""
    players = len(deal.hands)
    characters = ["plum", "white", "scarlet"][:players]
    game = Game(Rules(players, **rules), 0, deal=deal, first=0, characters=characters, dice=dice, draws=draws)
    return played(game, *actions)


def played(game, *actions):
    for action in "; ".join(actions).split("; ") if actions else ():
        game.apply(action)
    return game


def legal(game):
    return [game.describe(action) for action in game.legal_actions()]


def lively_action(game, rng):
    """Random, but seeking rooms and bonus squares and seldom accusing, so that much evidence arises."""
    board, texts = game.rules.floor_plan, legal(game)
    bonus = {f"move {row},{column}" for row, column in (board.cells("?") if board else ())}
    weights = np.array(
        [0.1 if t in ("accuse", "move centre") else 0.02 if "," in t and t not in bonus else 1 for t in texts]
    )
    return texts[rng.choice(len(texts), p=weights / weights.sum())]


def position(rules, seed, steps):
    game, rng = Game(rules, seed), np.random.default_rng(seed)
    for _ in range(steps):
        if not game.is_over:
            game.apply(lively_action(game, rng))
    return game


def start(*arguments, cwd, **keywords):
    folders = os.pathsep.join([str(ROOT), str(ROOT / "tests")])  # this checkout, even if another is installed
    environment = {**os.environ, "PYTHONPATH": folders, **keywords.pop("env", {})}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, *map(str, arguments)], cwd=cwd, env=environment, **pipes | keywords)


def python(*arguments, cwd, **keywords):
    process = start(*arguments, cwd=cwd, **keywords)
    out, err = process.communicate()
    assert process.returncode == 0, err
    return out


TINY_CONFIG = """
steps = 1024
threads = 1
checkpoint_seconds = 0
[opponents]
logician = 1
[env]
games = 32
players = [4, 2]
[league]
current = 1
snapshots = 1
mixed = 0.5
snapshot_every = 256
keep = 2
[policy]
width = 6
context = 8
[ppo]
rollout = 4
batch = 64
[evaluation]
against = ["logician"]
deals = 2
every = 512
"""


class Drifter:
    """Plays at random from its own generator."""

    def reset(self, seat, rng):
        self.seat, self.rng = seat, rng

    def act(self, view):
        assert view.seat == self.seat
        return self.rng.choice(view.legal_actions())


class Raiser:
    def act(self, view):
        if view.phase == "suggest":
            raise RuntimeError("<script>alert(1)</script>")
        return view.legal_actions()[0]


class Cheat:
    def act(self, view):
        return view.action("stay")


class Batcher:
    stateless = True  # its sizes do not affect its play

    def __init__(self):
        self.sizes = []

    def act(self, view):
        raise AssertionError("act_batch should be used")

    def act_batch(self, views):
        self.sizes.append(len(views))
        return [view.legal_actions()[0] for view in views]
