"""The process that plays one seat for a user's agent.

It reads pickles from the arena and answers in JSON, so that the arena never unpickles what an agent made.
"""

import gc
import importlib
import json
import os
import pickle
import sys
from contextlib import suppress
from dataclasses import asdict, replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np

from cluedo_agents.arena.profiles import Profile, describe_error
from cluedo_agents.arena.sending import users_modules
from cluedo_env import CluedoError, Context, Rules, StopRun, View
from cluedo_env.agents.instances import Arguments, LocalInstance, LocalInstances
from cluedo_env.agents.traits import reraise_if_stopping

_rules: list[Rules] = []


def rules_in_play() -> Rules:
    """Stands for the rules in each view that is sent here, since they are slow to send and to rebuild."""
    return _rules[-1]


class _Seat:
    """Its methods are what the arena can ask of a seat's process."""

    instances: LocalInstances

    def prepare(self, folder: Path, path: list[str], environment: dict[str, str], threads: int | None) -> None:
        """Be as the arena's process is now, which may not be as it was when the host began."""
        os.chdir(folder)
        sys.path[:] = path
        importlib.invalidate_caches()
        os.environ.clear()
        os.environ.update(environment)
        # Or every child would draw the same numbers from the libraries' global generators.
        np.random.seed()  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            torch.seed()
            torch.set_num_threads(threads or torch.get_num_threads())

    def make(self, source: str | bytes, rules: bytes, one_game: bool) -> dict[str, Any]:
        """Make the agent from its name or its pickle. Return its profile, or else why it refuses."""
        _rules.append(pickle.loads(rules))
        try:
            self.instances = _instances_for(source, one_game)
        except StopRun:
            raise
        except CluedoError as error:
            return {"refusal": str(error)}
        return asdict(replace(Profile.of(self.instances.agent), traits=self.instances.traits))

    def begin(self, game: int, seat: int, seed: int) -> None:
        self.instances.release([game])
        self.instances.begin(game, seat, seed)

    def decide(self, arguments: Arguments, context: Context) -> Any:
        return _plain(self.instances.decide(arguments, context))

    def end(self, game: int, seat: int, view: View) -> None:
        self.instances.end(game, seat, view)

    def take_counts(self) -> dict[str, float]:
        return self.instances.take_counts()

    def finish(self) -> None:
        """Let go of the agent and its modules before the process is killed, so that their files are closed."""
        vars(self).clear()
        for module in users_modules():
            vars(module).clear()
        gc.collect()


def _instances_for(source: str | bytes, one_game: bool) -> LocalInstances:
    instances = LocalInstances(pickle.loads(source) if isinstance(source, bytes) else source, rules_in_play())
    if instances.traits.compiled:  # its kernel cannot run in the arena, so it is asked through `act`
        instances.traits = replace(instances.traits, compiled=False, resets=True)
    if one_game or not instances.per_game:  # the process keeps it apart, so it needs no copy
        instances.only = LocalInstance(instances.agent, instances.traits)
    else:
        instances.check_copies()
        instances.renews = True
    return instances


def _plain(answer: Any) -> Any:
    """An agent's answers as JSON can hold them. The arena judges them, as it does those of any agent."""
    if isinstance(answer, BaseException):
        reraise_if_stopping(answer)
        return {"error": describe_error(answer)}
    if hasattr(answer, "__array__"):
        return np.asarray(answer).tolist()
    if isinstance(answer, list):
        return [_plain(each) for each in answer]
    return repr(answer) if isinstance(answer, dict) else answer


def _reply(seat: _Seat, request: bytes) -> dict[str, Any]:
    try:
        method, *arguments = pickle.loads(request)
        return {"value": getattr(seat, method)(*arguments)}
    except BaseException as error:
        reraise_if_stopping(error)
        return {"error": describe_error(error)}


def serve(arena: Connection) -> None:
    """Answer until the arena hangs up."""
    seat = _Seat()
    with suppress(EOFError, OSError):
        while True:
            try:
                reply = _reply(seat, arena.recv_bytes())
            except (StopRun, KeyboardInterrupt) as stop:
                reply = {"stop": str(stop), "interrupt": isinstance(stop, KeyboardInterrupt)}
            sys.stdout.flush()
            sys.stderr.flush()
            arena.send_bytes(json.dumps(reply, default=repr).encode())
