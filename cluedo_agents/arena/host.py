"""The far side of isolation: a process that imports one agent, and forks a child for each seat of each game.

It reads pickles from the arena, which it trusts, and answers in lines of JSON, since the arena does not trust it.
"""

import json
import os
import pickle
import signal
import socket
import sys
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np

from cluedo_agents.arena.lifeline import when_orphaned
from cluedo_agents.arena.profiles import Profile, describe_error, made_for
from cluedo_env import CluedoError, Game, Rules, StopRun
from cluedo_env.agents.traits import Traits, reraise_if_stopping
from cluedo_env.variant.notation import action_number

ORDER_BYTES = 8
"""An order to the host is a pid to end, or 0 with a socket for a new child."""


def _send(channel: socket.socket, **message: Any) -> None:
    channel.sendall(json.dumps(message).encode() + b"\n")


def _reply(channel: socket.socket, task: Callable[[], Any]) -> None:
    try:
        try:
            _send(channel, value=task())
        except BaseException as error:
            reraise_if_stopping(error)
            _send(channel, error=describe_error(error), refusal=str(error) if isinstance(error, CluedoError) else None)
    except StopRun as stop:
        _send(channel, stop=str(stop))
    for stream in (sys.stdout, sys.stderr):  # a child is killed, not asked to exit
        stream.flush()


def _load_kernels(agent: Any, rules: Rules) -> None:
    """Once here, rather than in every child and on the agent's clock."""
    game = Game(rules, 0)
    view = game.view(game.first)
    for use in (view.observation, view.events, view.probabilities, view.envelopes, view.sample_deal):
        use()
    world = view.sample_game(0)
    world.apply(world.legal_actions()[0])
    view.legal_actions()
    view.expand(int(view.action_mask("compact").argmax()))
    for part in getattr(agent, "__dict__", {}).values():
        if Traits.of(part).compiled:
            part.act(view)


class _Source:
    """Makes the agent anew, from its name or from the pickle of a live one."""

    def __init__(self, given: str | bytes, rules: Rules) -> None:
        self.given, self.rules = given, rules
        self.agent: Any = None

    def make(self) -> None:
        self.agent = made_for(pickle.loads(self.given) if isinstance(self.given, bytes) else self.given, self.rules)

    def describe(self) -> dict[str, Any]:
        self.make()
        agent, traits = self.agent, Traits.of(self.agent)
        _load_kernels(agent, self.rules)
        return {
            "profile": asdict(Profile.of(agent, self.given)),
            "class_name": type(agent).__name__,
            "encoding": traits.encoding and asdict(traits.encoding),
            "padded_events": traits.padded_events,
        }

    def reset(self, seat: int, rng: np.random.Generator) -> None:
        if hasattr(self.agent, "reset"):
            self.agent.reset(seat, rng)

    def decide(self, arguments: tuple[Any, ...], context: Any) -> Any:
        """The action in this child's one game."""
        traits = Traits.of(self.agent)
        (answer,) = traits.call(self.agent, arguments, context)
        if isinstance(answer, BaseException):
            raise answer
        return np.asarray(answer).tolist() if traits.encoding else action_number(self.rules, answer)


def _play(source: _Source, channel: socket.socket) -> None:
    # Or every child would draw the same numbers from the libraries' global generators.
    np.random.seed()  # noqa: NPY002
    if "torch" in sys.modules:
        sys.modules["torch"].seed()
    requests = channel.makefile("rb")
    while requests.peek(1):
        method, *arguments = pickle.load(requests)
        _reply(channel, lambda: getattr(source, method)(*arguments))  # noqa: B023 - called at once


def serve(descriptor: int, parent: int) -> None:
    def end_all() -> None:
        os.killpg(os.getpid(), signal.SIGKILL)  # this process leads the group of all its children

    when_orphaned(parent, end_all)
    control = socket.socket(fileno=descriptor)
    try:
        with control.makefile("rb") as first:
            source = _Source(*pickle.load(first))
        _reply(control, source.describe)
        while (order := socket.recv_fds(control, ORDER_BYTES, 1))[0]:
            if child := int.from_bytes(order[0]):
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)
                continue
            with socket.socket(fileno=order[1][0]) as channel:
                if not (child := os.fork()):
                    try:
                        control.close()
                        _play(source, channel)
                    finally:
                        os._exit(0)
            _send(control, value=child)
    finally:
        end_all()
