"""Agents that cheat, fail or remember, for the arena's tests. Worker processes import them too."""

import asyncio
import multiprocessing
import os
import random
import sys
import time
from collections import Counter
from pathlib import Path
from typing import ClassVar

import numpy as np

from cluedo_env import ArrayAgent, StopRun, observation_slices


def first_legal(view):
    return view.legal_actions()[0]


class Pooler:
    """Notes every deal that it meets, which it knows by what is public. Meeting one again is a forfeit."""

    def __init__(self):
        self.met = set()

    def act(self, view):
        if view.phase == "start" and view.turn < view.rules.players:
            deal = (*view.characters, *view.face_up)
            assert deal not in self.met, "met this deal before"
            self.met.add(deal)
        return first_legal(view)


MET = set()


class ModulePooler(Pooler):
    """Its notes are a global of its module, which only a process of its own keeps apart."""

    def __init__(self):
        pass

    met = property(lambda self: MET)


class Listener:
    """Plays one game, at random, and fails at its end if that is another game's or comes too soon."""

    def __init__(self):
        self.hands = set()

    def reset(self, seat, rng):
        self.rng = rng

    def act(self, view):
        self.hands.add(tuple(view.hand))
        return self.rng.choice(view.legal_actions())

    def game_over(self, view):
        assert view.is_over
        assert self.hands <= {tuple(view.hand)}
        raise LookupError("heard")


class Weighted:
    """Its play depends on a file, which is neither its code nor in its version."""

    def __init__(self):
        self.choice = int(Path("weights.txt").read_text())

    def act(self, view):
        return view.legal_actions()[self.choice]


class OwnChance:
    """Ignores the generator that it is given, and counts the seats that it takes in this process."""

    stateless, games = True, 0

    def reset(self, seat, rng):
        OwnChance.games += 1

    def act(self, view):
        return random.choice(view.legal_actions())


class ResetPooler(Pooler):
    def reset(self, seat, rng):
        pass


class BatchPooler(Pooler):
    sizes: ClassVar = []

    def act_batch(self, views):
        BatchPooler.sizes.append(len(views))
        return [self.act(view) for view in views]


class ArrayPooler(ArrayAgent):
    tallies = False

    def __init__(self):
        self.seats, self.hands = set(), set()

    def act_arrays(self, observations, masks, luck, context):
        self.seats |= set(context.seats)
        assert len(self.seats) == 1, "had two seats"
        for hand in observations[context.new, observation_slices(tallies=False)["hand"]]:
            assert hand.tobytes() not in self.hands, "had this hand before"
            self.hands.add(hand.tobytes())
        return masks.argmax(axis=1)


class Sampler(ArrayAgent):
    actions = "compact"

    def act_arrays(self, observations, masks, luck):
        return (masks.cumsum(axis=1) > (luck * masks.sum(axis=1))[:, None]).argmax(axis=1)


class UnprintableError(Exception):
    def __str__(self):
        raise ValueError


def throw(error):
    raise error


FAULTS = {
    "ValueError: no": lambda: throw(ValueError("no")),
    "SystemExit: 0": lambda: sys.exit(0),
    "CancelledError": lambda: throw(asyncio.CancelledError()),
    "GeneratorExit": lambda: throw(GeneratorExit()),
    "UnprintableError": lambda: throw(UnprintableError()),
    "IllegalActionError": lambda: None,
}


def failing(method, fault):
    """An agent whose one method does this, and the count of the decisions that it was asked for."""
    asked = Counter()

    def fail(_, *arguments):
        asked["decisions"] += len(arguments[0]) if method in ("act_batch", "act_arrays") else 1
        return fault()

    base = Sampler if method == "act_arrays" else Pooler
    return type("Failing", (base,), {method: fail})(), asked


class Loud:
    version = "\x1b]0;title\x07loud"

    def act(self, view):
        raise RuntimeError("\x1b[2J\x9bwiped\r")


class FailsInSeatZero:
    def act(self, view):
        assert view.seat
        return first_legal(view)


class TrainedOnCompact(ArrayAgent):
    """It does not say so, and is given full actions."""

    def act_arrays(self, observations, masks, luck):
        return np.where(masks, np.ones(77), 0).argmax(axis=1)


class Dies:
    def act(self, view):
        os._exit(3)


class Outage:
    """Stops the run while the file `down` exists, at its fortieth decision in this process."""

    decisions, stateless = 0, True

    def act(self, view):
        Outage.decisions += 1
        if Outage.decisions > 40 and Path("down").exists():
            raise StopRun("the service is down")
        return first_legal(view)


class Keyed:
    """Needs a key from the environment. Once the tournament `there` has two chunks, it waits while `hold` exists."""

    stateless, environment_variables = True, ("MY_KEY",)

    def act(self, view):
        assert os.environ["MY_KEY"] == "secret"
        while Path("hold").exists() and len(list(Path("there/chunks").glob("0*.json"))) >= 2:
            time.sleep(0.05)
        return first_legal(view)


class Nasty:
    """Fails in another way in each seat."""

    seen: ClassVar = []

    def act(self, view):
        assert not self.seen, "shares a class with another game"
        self.seen.append(view.hand)
        if view.seat == 0:
            time.sleep(3600)
        if view.seat == 1:
            os._exit(0)
        if view.seat == 2:
            raise RuntimeError(f"in process {os.getpid()}")
        return view.action("stay")


class Hung:
    """It is slow in the command's own process. In a worker it never answers, whatever interrupts it."""

    stateless = True

    def act(self, view):
        if multiprocessing.current_process().name == "MainProcess":
            time.sleep(1.5)
            raise RuntimeError("slow")
        Path(f"{os.getpid()}.pid").touch()
        while True:
            try:
                time.sleep(3600)
            except BaseException:
                continue


class Diarist(ArrayAgent):
    """Checks that what it remembers of a game and seat is the start of what that seat has now seen."""

    actions, events, tallies, padded_events = "compact", 8, False, True

    counts: ClassVar = Counter()

    def __init__(self):
        self.diaries = {}

    def act_arrays(self, observations, masks, luck, context):
        assert observations.shape[1] == observation_slices(events=8, tallies=False)["events"].stop
        for game, seat, new, events, length in zip(*context[:5], strict=True):
            assert (events[length:] == -1).all()
            if new:
                Diarist.counts["games"] += 1
            else:
                diary = self.diaries[game, seat]
                assert len(diary) < length
                assert np.array_equal(diary[:, :2], events[: len(diary), :2])
                Diarist.counts["continued"] += 1
            self.diaries[game, seat] = events[:length]
        return Sampler.act_arrays(self, observations, masks, luck)
