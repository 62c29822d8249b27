"""A network that looks ahead: it tries its likeliest actions in sampled worlds, and plays the best of log π + ηQ.

The worlds come from the default posterior. In a rollout the network plays every seat for one round, and the critic
then says what the position is worth.
"""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from cluedo_agents.inference.belief import Posterior
from cluedo_agents.networks.distribution import sample
from cluedo_agents.players.detective import Detective, Place
from cluedo_agents.players.network import NetworkAgent
from cluedo_env import IllegalActionError, Rules, View
from cluedo_env.agents.interface import check_to_move
from cluedo_env.batch.batch import Batch
from cluedo_env.batch.kernels import draw_fractions
from cluedo_env.batch.records import FINISHED
from cluedo_env.batch.rewards import SHAPING_SCALE
from cluedo_env.game.knowledge import Randomness
from cluedo_env.rules.history import STEP
from cluedo_env.rules.state import ACCUSING, STATE

Array = np.ndarray
MAX_ROLLOUTS = 100_000
_CANDIDATES = 4
_MOST_ROWS = 4096  # rollouts at a time
# η grows with the number of worlds toward this, and is half of it at _HALF_TRUST worlds.
_ETA, _HALF_TRUST = 50.0, 32
_UNSEARCHED = ("accuse", "show", "reveal", "peek")  # no round of play tells more about these than the network knows


class _Decision(NamedTuple):
    belief: Posterior
    actions: list[int]
    rng: np.random.Generator


def _generator(view: View) -> np.random.Generator:
    """Seeded by what the seat knows, so that a decision does not depend on the games beside it."""
    known = view.events().tobytes() + repr((view.hand, view.characters)).encode()
    return np.random.default_rng(int.from_bytes(hashlib.blake2b(known, digest_size=8).digest()))


class Lookahead(Detective):
    """`sleuth:search=N`: the detective, with N rollouts for each decision in which its network hesitates."""

    def __init__(self, policy: NetworkAgent, rollouts: int) -> None:
        super().__init__(policy, f"{policy.version}{',' if ':' in policy.version else ':'}search={rollouts}")
        self._rollouts = rollouts

    def action_values(
        self,
        view: View,
        actions: Iterable[Any] | None = None,
        rng: Randomness = None,
        belief: Posterior | None = None,
    ) -> dict[int, float]:
        """Estimate the chance to win after the network's likeliest few actions, and after any others.

        All actions meet the same worlds and dice. The chance is `sleuth`'s own, against rivals like those that it
        trained with, so it can be far above a fair share. An accusation is worth its chance in the posterior.

        Args:
            view: Of the seat that is to move.
            actions: More legal actions to value, by number or text.
            rng: A generator or a seed for the worlds and dice. By default they follow from the view.
            belief: The posterior to draw worlds from. By default it is `posterior(view, deals=2000)`.

        Returns:
            By full action, its value.
        """
        check_to_move(view)
        wanted = [view.action(action) for action in actions or ()]
        for action in set(wanted) - set(view.legal_actions()):
            raise IllegalActionError(f"{view.describe(action)!r} is not legal now; choose from the legal actions")
        belief = belief or self.read([view], [None])[0]
        likeliest = list(self.advice(view, belief))[:_CANDIDATES]
        candidates = list(dict.fromkeys([*likeliest, *wanted]))
        if view.phase == "accuse":
            chances = dict(zip(view.legal_actions(), belief.envelopes().flatten().tolist(), strict=True))
            return {action: chances[action] for action in candidates}
        decision = _Decision(belief, candidates, _generator(view) if rng is None else np.random.default_rng(rng))
        return dict(zip(candidates, self._try_out(view.rules, [decision])[0].mean(1).tolist(), strict=True))

    def choose(self, views: Sequence[View], places: Sequence[Place], luck: Array) -> list[int]:
        """Choose among several legal actions, in views of one variant. It does not sample, so `luck` is unused."""
        beliefs = self.read(views, places)
        preferences = self.preferences(views, beliefs)
        chosen = [next(iter(each)) for each in preferences]
        most = min(_CANDIDATES, self._rollouts)
        open_ones = [
            n for n, view in enumerate(views) if view.phase not in _UNSEARCHED and min(len(preferences[n]), most) > 1
        ]
        at_a_time = max(_MOST_ROWS // self._rollouts, 1)
        for start in range(0, len(open_ones), at_a_time):
            part = open_ones[start : start + at_a_time]
            decisions = [_Decision(beliefs[n], list(preferences[n])[:most], _generator(views[n])) for n in part]
            for index, decision, values in zip(part, decisions, self._try_out(views[0].rules, decisions), strict=True):
                worlds = values.shape[1]
                chances = [preferences[index][action] for action in decision.actions]
                merits = np.log(chances) + _ETA * worlds / (worlds + _HALF_TRUST) * values.mean(axis=1)
                chosen[index] = decision.actions[int(merits.argmax())]
        return chosen

    def _try_out(self, rules: Rules, decisions: list[_Decision]) -> list[Array]:
        """For each decision, values by [candidate, world]. All candidates meet the same worlds and dice."""
        worlds = [
            each.belief.sample_worlds(max(self._rollouts // len(each.actions), 1), each.rng) for each in decisions
        ]
        shapes = [(len(each.actions), len(states)) for each, (states, _) in zip(decisions, worlds, strict=True)]
        ends = np.cumsum([candidates * count for candidates, count in shapes])
        states = np.empty(ends[-1], STATE)
        histories = np.zeros((ends[-1], max(written.shape[1] for _, written in worlds)), STEP)
        actions = np.empty(ends[-1], np.int64)
        if_accusing = np.empty(ends[-1])
        for decision, (drawn, written), shape, end in zip(decisions, worlds, shapes, ends, strict=True):
            rows = slice(end - shape[0] * shape[1], end)
            states[rows].reshape(shape)[:] = drawn
            histories[rows].reshape(*shape, histories.shape[1])[..., : written.shape[1]] = written
            actions[rows] = np.repeat(decision.actions, shape[1])
            if_accusing[rows] = decision.belief.envelopes().max()
        values = np.split(self._roll_out(rules, states, histories, actions, if_accusing), ends[:-1])
        return [each.reshape(shape) for each, shape in zip(values, shapes, strict=True)]

    def _roll_out(self, rules: Rules, states: Array, histories: Array, actions: Array, if_accusing: Array) -> Array:
        """The chance of winning each game after its action, for the seat that is now to move."""
        batch = Batch(rules, [rules.players] * len(states))
        batch.load(states, histories)
        batch.skip_forced(self._encoding)
        table = batch.states["table"]
        seats = states["table"]["to_move"]
        turns = states["table"]["turn"]
        batch.seatings["callers"] = 1 << seats  # a game stops when the seat is out
        batch.apply(batch.rows, actions)
        # Where the action leads straight to an accusation, the posterior knows its chance.
        accuses = (table["phase"] == ACCUSING) & (table["to_move"] == seats)
        values = np.where(accuses, if_accusing, 0.0)
        rows = batch.rows[~accuses]
        while len(rows):
            is_over = batch.play_on(rows) == FINISHED
            values[rows[is_over]] = table["winner"][rows[is_over]] == seats[rows[is_over]]
            if not len(rows := rows[~is_over]):
                break
            observations, masks, reports = batch.observe(rows, self._encoding)
            log_probs, critic, _ = self.policy.forward(observations, masks)
            estimates = critic[:, 0].numpy(force=True)
            is_back = (table["to_move"][rows] == seats[rows]) & (table["active"][rows] == seats[rows])
            is_back &= table["turn"][rows] > turns[rows]
            # The critic also expects the shaping that is still to be paid.
            values[rows[is_back]] = (estimates - SHAPING_SCALE * reports["entropy"])[is_back].clip(0, 1)
            rows = rows[~is_back]
            log_probs = log_probs[torch.from_numpy(~is_back)]
            batch.run(draw_fractions, (), rows, uniforms := np.empty(len(rows), np.float32))
            choices = sample(log_probs, torch.as_tensor(uniforms, device=log_probs.device))
            batch.apply(rows, batch.translate(rows, choices.numpy(force=True), self._encoding)[0])
        return values
