"""Random play, and rivals that misbehave at a person's table."""

import threading

import numpy as np

from cluedo_agents import make_agent
from cluedo_env import Game, Rules, StopRun
from support import THREE, played


def at_random(rules, seed, steps):
    game, rng = Game(rules, seed), np.random.default_rng(seed)
    for _ in range(steps):
        if not game.is_over:
            game.apply(rng.choice(game.legal_actions()))
    return game


def insisting():
    """The second player has named the Lead Pipe three times, and been shown other cards. The first is to move."""
    game = Game(Rules(3, "none"), deal=THREE, first=1)
    questions = ["green lead_pipe kitchen", "plum rope study", "scarlet dagger garage"]
    questions += ["mustard lead_pipe bedroom", "white wrench courtyard", "green wrench dining_room"]
    for question in [*questions, "plum lead_pipe games_room", "scarlet candlestick living_room"]:
        played(game, f"suggest {question}")
        while game.view(0).phase in ("show", "end"):
            game.apply("pass" if game.view(0).phase == "end" else game.legal_actions()[0])
    return game


def finished_by(game, name="gambler"):
    """The game, once this agent has played every seat to the end."""
    agent = make_agent(name)
    agent.reset(0, np.random.default_rng(0))
    while not game.is_over:
        game.apply(agent.act(game.view(game.to_move)))
    return game


class Ponderer:
    """Thinks over a choice of cards until it is released, and then shows the last."""

    stateless = True
    released = threading.Event()

    def act(self, view):
        if view.phase == "show" and len(view.legal_actions()) > 1:
            self.released.wait(120)
        return view.legal_actions()[-1 if view.phase == "show" else 0]


class Sleeper:
    """Thinks over every decision until it is released."""

    stateless = True
    thinking, released = threading.Event(), threading.Event()

    def act(self, view):
        self.thinking.set()
        self.released.wait(120)
        return view.legal_actions()[0]


class Guest:
    """Notes what it is told once the game is over, and fails at it."""

    stateless = True
    heard, left = [], threading.Semaphore(0)

    def act(self, view):
        return view.legal_actions()[0]

    def game_over(self, view):
        self.heard.append((view.seat, view.is_over))
        raise RuntimeError("a sore loser")

    def close(self):
        self.heard.append("closed")
        self.left.release()


class Gossip:
    """Keeps its hand in its class, and fails if it finds another seat's there."""

    hands = set()  # noqa: RUF012

    def act(self, view):
        self.hands.add(tuple(view.hand))
        assert len(self.hands) == 1
        return view.legal_actions()[0]


class Blabber:
    """Stops, and names its hand as it does."""

    def act(self, view):
        raise StopRun(f"the service is down, and I hold {' '.join(view.hand)}")
