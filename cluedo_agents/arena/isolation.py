"""The arena's side of isolation: an agent's instances, each in a process of its own."""

import copyreg
import io
import json
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from cluedo_agents.arena import host
from cluedo_agents.arena.profiles import Profile, RemoteError
from cluedo_agents.arena.seat import rules_in_play
from cluedo_agents.arena.sending import WHAT_TO_DECLARE
from cluedo_env import CluedoError, Context, Rules, StopRun, View
from cluedo_env.agents.instances import Arguments, Instances
from cluedo_env.errors import printable

_RULES_BY_NAME = copyreg.dispatch_table | {Rules: lambda _: (rules_in_play, ())}
_LONGEST_REPLY = 1 << 24
_FINISH_SECONDS = 5
_START_SECONDS = 300  # under a time limit, for importing and making the agent; the engine may have to compile


class Process:
    """An `Instance` in a process of its own.

    Args:
        source: The agent's name, or the pickle of a live one.
        one_game: Whether it plays one game only, so that its death can be a forfeit.
        time_limit: The seconds that it may take for each decision.

    Raises:
        CluedoError: If the agent cannot be made there.
    """

    def __init__(self, source: str | bytes, rules: Rules, one_game: bool, time_limit: float | None) -> None:
        self._connection, self._end = host.start_seat()
        self._name = source if isinstance(source, str) else "the agent"
        self._one_game = one_game
        self._is_idle = True
        self._time_limit = time_limit and max(time_limit, _START_SECONDS)
        try:
            self.profile = self._make(source, rules)
        except BaseException:
            self.close()
            raise
        self._name = self.profile.class_name
        self._time_limit = time_limit

    def _make(self, source: str | bytes, rules: Rules) -> Profile:
        torch = sys.modules.get("torch")
        threads = torch and max(torch.get_num_threads() // rules.players, 1)  # the seats decide side by side
        try:
            self._call("prepare", Path.cwd(), sys.path, host.SHARED_CORES | os.environ, threads)
            made = self._call("make", source, pickle.dumps(rules), self._one_game)
        except RemoteError as error:
            advice = "fix it" if self._one_game else WHAT_TO_DECLARE
            raise CluedoError(f"cannot make {self._name}: {error}; {advice}") from None
        if "refusal" in made:
            raise CluedoError(printable(str(made["refusal"])))
        return Profile.from_json(made)

    def begin(self, game: int, seat: int, seed: int) -> None:
        if self.profile.traits.hears_of_games:
            self._call("begin", game, seat, seed)

    def ask(self, arguments: Arguments, context: Context) -> Callable[[], Any]:
        self._send("decide", arguments, context)
        if self._time_limit is None:
            return self._answers
        answers = self._answers()  # a timed agent thinks alone, so that no other takes its time
        return lambda: answers

    def _answers(self) -> Any:
        try:
            return [RemoteError(each.get("error")) if type(each) is dict else each for each in self._receive()]
        except RemoteError as error:
            return error

    def end(self, game: int, seat: int, view: View) -> None:
        self._call("end", game, seat, view)

    def take_counts(self) -> dict[str, float]:
        with suppress(RemoteError):
            return self._call("take_counts") if self._is_idle else {}
        return {}

    def close(self) -> None:
        if self._is_idle:
            self._time_limit = _FINISH_SECONDS
            with suppress(RemoteError, StopRun):
                self._call("finish")
        self._kill()

    def _kill(self) -> int | None:
        self._is_idle = False
        if not self._connection.closed:
            self._connection.close()
            with suppress(StopRun):  # the next fork reports a dead host
                return self._end()
        return None

    def _call(self, *request: Any) -> Any:
        """Call a method of the seat, and return its result."""
        self._send(*request)
        return self._receive()

    def _send(self, *request: Any) -> None:
        self._is_idle = False
        pickler = pickle.Pickler(written := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
        pickler.dispatch_table = _RULES_BY_NAME
        pickler.dump(request)
        with suppress(OSError):  # it has ended, which `_receive` will say
            self._connection.send_bytes(written.getbuffer())

    def _receive(self) -> Any:
        """The answer. Whatever goes wrong there is a RemoteError, unless it stops the run."""
        try:
            if self._time_limit and not self._connection.poll(self._time_limit):
                self._kill()
                raise RemoteError(f"TimeoutError: no answer within the time limit of {self._time_limit:g} s")
            reply = dict(json.loads(self._connection.recv_bytes(_LONGEST_REPLY)))
        except (EOFError, OSError, ValueError, TypeError, RecursionError):
            raise self._death() from None
        self._is_idle = True
        if "stop" in reply:
            raise KeyboardInterrupt if reply.get("interrupt") else StopRun(printable(str(reply["stop"])))
        if "error" in reply:
            raise RemoteError(reply["error"])
        return reply.get("value")

    def _death(self) -> Exception:
        code = self._kill()
        how = "without an answer" if code is None else f"on signal {-code}" if code < 0 else f"with status {code}"
        if self._one_game:
            return RemoteError(f"its process ended {how}")
        # It had many games under way, and the system may have killed it, so this says nothing of the agent's play.
        return StopRun(
            f"a process of {self._name} died (it ended {how}); fix the agent, or use --isolate to make a crash one "
            "forfeit"
        )


class Processes(Instances):
    """A `Process` for each seat of each table, or with `one_game` for each game too."""

    def __init__(
        self, profile: Profile, source: str | bytes, rules: Rules, one_game: bool, time_limit: float | None
    ) -> None:
        super().__init__(profile.class_name, profile.traits)
        self.per_game = one_game
        self._version = profile.version
        self._arguments = (source, rules, one_game, time_limit)
        host.preload(profile.libraries, takes_views=profile.traits.encoding is None, with_heuristics=one_game)

    def _make(self) -> Process:
        try:
            return Process(*self._arguments)
        except CluedoError as error:
            raise StopRun(f"{self._version} did not start in a seat's own process: {error}") from None


def described(source: str | bytes, rules: Rules, time_limit: float | None) -> Profile:
    """Make the agent once in another process, so that this one never runs its code."""
    if not host.FORKS:
        raise CluedoError("--isolate and --time-limit need a system that can fork; use Linux, macOS or WSL")
    process = Process(source, rules, True, time_limit)
    process.close()
    return process.profile
