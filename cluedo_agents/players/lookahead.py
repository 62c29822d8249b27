"""A network that looks ahead: it tries its likeliest actions in sampled worlds, and plays the best of log π + ηQ.

The worlds' envelopes are drawn by the network's own guess, which holds what it has read from the rivals' play. In a
rollout the network plays every seat for one round, and the critic then says what the position is worth.
"""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from cluedo_agents.networks.distribution import probabilities, sample
from cluedo_agents.players.network import NetworkAgent
from cluedo_env import IllegalActionError, Rules, View
from cluedo_env.batch.batch import Batch
from cluedo_env.batch.kernels import draw_fractions
from cluedo_env.batch.records import FINISHED
from cluedo_env.batch.rewards import SHAPING_SCALE
from cluedo_env.beliefs.infostate import InfoStateArrays, infostate_from
from cluedo_env.beliefs.worlds import imagine
from cluedo_env.compiler import entry
from cluedo_env.rules.history import STEP
from cluedo_env.rules.state import STATE
from cluedo_env.variant.cards import ENVELOPE

Array = np.ndarray
MAX_ROLLOUTS = 100_000
_CANDIDATES = 4
_LEAST_ODDS = 0.02  # of a candidate. A rollout's evidence would not lift a less likely action to the top.
_MOST_ROWS = 4096  # rollouts at a time
# η grows with the number of worlds toward this, and is half of it at _HALF_TRUST worlds.
_ETA, _HALF_TRUST = 50.0, 32
_UNSEARCHED = ("accuse", "show", "reveal", "peek")  # no round of play tells more about these than the network knows


class _Decision(NamedTuple):
    view: View
    actions: list[int]  # full ones, likeliest first
    log_probs: Array
    guess: Array  # by card, the odds that it is in the envelope
    rng: np.random.Generator


@entry
def _imagine_all(
    arrays: InfoStateArrays, history: Array, triples: Array, keys: Array, worlds: Array, written: Array
) -> None:
    """A world for each triple, which is its envelope."""
    infostate = infostate_from(arrays)
    for index in range(len(worlds)):
        infostate.own.seen[ENVELOPE] = infostate.variant.cards.triple_cards[triples[index]]
        imagine(infostate, history, keys[index], worlds[index], written[index])
    infostate.own.seen[ENVELOPE] = 0


def _generator(view: View) -> np.random.Generator:
    """Seeded by what the seat knows, so that a decision does not depend on the games beside it."""
    known = view.events().tobytes() + repr((view.hand, view.characters)).encode()
    return np.random.default_rng(int.from_bytes(hashlib.blake2b(known, digest_size=8).digest()))


def _draw_envelopes(decision: _Decision, count: int) -> Array:
    """Triples by their exact odds, with each card's reweighed to the guess. Evenly spaced draws have less noise."""
    view = decision.view
    leaning = decision.guess / np.maximum(view.probabilities()["envelope"], 1e-12)
    suspects, weapons, rooms = np.split(leaning + 1e-12, np.cumsum(view.rules.card_set.shape)[:-1])
    sums = (view.envelopes() * suspects[:, None, None] * weapons[:, None] * rooms).cumsum()
    return np.searchsorted(sums, (np.arange(count) + decision.rng.uniform(0.01, 0.99)) / count * sums[-1])


def _worlds(decision: _Decision, count: int) -> tuple[Array, Array]:
    arrays, history = decision.view.for_kernels()
    states, histories = np.zeros(count, STATE), np.zeros((count, len(history)), STEP)
    keys = decision.rng.integers(1 << 62, size=count)
    _imagine_all(
        arrays._replace(owns=arrays.owns.copy()), history, _draw_envelopes(decision, count), keys, states, histories
    )
    return states, histories


class Lookahead:
    stateless = True

    def __init__(self, policy: NetworkAgent, rollouts: int) -> None:
        self.policy, self._rollouts = policy, rollouts
        self.version = f"{policy.version}{',' if ':' in policy.version else ':'}search={rollouts}"
        self._encoding = policy.design.spec.encoding

    def check_rules(self, rules: Rules) -> None:
        self.policy.check_rules(rules)

    def act(self, view: View) -> int:
        return self.act_batch([view])[0]

    def act_batch(self, views: Sequence[View]) -> list[int]:
        chosen, groups = {}, defaultdict(list)
        for index, view in enumerate(views):
            if not (legal := view.legal_actions()):
                raise IllegalActionError(f"seat {view.seat} has nothing to decide; ask the seat that is to move")
            chosen[index] = legal[0]
            if len(legal) > 1:
                groups[view.rules].append(index)
        for rules, indexes in groups.items():
            chosen.update(zip(indexes, self._decide(rules, [views[index] for index in indexes]), strict=True))
        return list(chosen.values())

    def _decide(self, rules: Rules, views: list[View]) -> list[int]:
        form = self._encoding
        observations = np.stack([view.observation(form.beliefs, form.events, form.tallies) for view in views])
        masks = np.stack([view.action_mask(form.actions, form.beliefs) for view in views])
        self.check_rules(rules)
        log_probs, _, guess = self.policy.forward(observations, masks)
        assert guess is not None  # every built-in network makes one
        odds, guesses = probabilities(log_probs).numpy(force=True), guess.exp().numpy(force=True)
        decisions = [self._shortlist(*each) for each in zip(views, odds, guesses, strict=True)]
        chosen = [decision.actions[0] for decision in decisions]
        open_ones = [index for index, decision in enumerate(decisions) if len(decision.actions) > 1]
        at_a_time = max(_MOST_ROWS // self._rollouts, 1)
        for start in range(0, len(open_ones), at_a_time):
            part = open_ones[start : start + at_a_time]
            for index, values in zip(part, self._action_values(rules, [decisions[n] for n in part]), strict=True):
                decision, worlds = decisions[index], values.shape[1]
                merits = decision.log_probs + _ETA * worlds / (worlds + _HALF_TRUST) * values.mean(axis=1)
                chosen[index] = decision.actions[int(merits.argmax())]
        return chosen

    def _shortlist(self, view: View, odds: Array, guess: Array) -> _Decision:
        by_action: dict[int, float] = defaultdict(float)  # several compact choices may stand for one action
        for choice in np.flatnonzero(odds >= min(_LEAST_ODDS, odds.max())).tolist():
            by_action[view.expand(choice, self._encoding.actions, self._encoding.beliefs)] += odds[choice]
        most = 1 if view.phase in _UNSEARCHED else min(_CANDIDATES, self._rollouts)
        actions = sorted(by_action, key=lambda action: -by_action[action])[:most]
        return _Decision(view, actions, np.log([by_action[action] for action in actions]), guess, _generator(view))

    def _action_values(self, rules: Rules, decisions: list[_Decision]) -> list[Array]:
        """For each decision, values by [candidate, world]. All candidates meet the same worlds and dice."""
        worlds = [_worlds(each, self._rollouts // len(each.actions)) for each in decisions]
        shapes = [(len(each.actions), len(states)) for each, (states, _) in zip(decisions, worlds, strict=True)]
        ends = np.cumsum([candidates * count for candidates, count in shapes])
        states = np.empty(ends[-1], STATE)
        histories = np.zeros((ends[-1], max(written.shape[1] for _, written in worlds)), STEP)
        actions = np.empty(ends[-1], np.int64)
        for decision, (drawn, written), shape, end in zip(decisions, worlds, shapes, ends, strict=True):
            rows = slice(end - shape[0] * shape[1], end)
            states[rows].reshape(shape)[:] = drawn
            histories[rows].reshape(*shape, histories.shape[1])[..., : written.shape[1]] = written
            actions[rows] = np.repeat(decision.actions, shape[1])
        values = np.split(self._roll_out(rules, states, histories, actions), ends[:-1])
        return [each.reshape(shape) for each, shape in zip(values, shapes, strict=True)]

    def _roll_out(self, rules: Rules, states: Array, histories: Array, actions: Array) -> Array:
        """The chance of winning each game after its action, for the seat that is now to move."""
        batch = Batch(rules, [rules.players] * len(states))
        batch.load(states, histories)
        batch.skip_forced(self._encoding)
        table, seats, turns = batch.states["table"], states["table"]["to_move"], states["table"]["turn"]
        batch.seatings["callers"] = 1 << seats  # a game stops when the seat is out
        values, rows = np.zeros(len(states)), batch.rows
        while len(rows):
            batch.apply(rows, actions)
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
            rows, log_probs = rows[~is_back], log_probs[torch.from_numpy(~is_back)]
            batch.run(draw_fractions, (), rows, uniforms := np.empty(len(rows), np.float32))
            choices = sample(log_probs, torch.as_tensor(uniforms, device=log_probs.device))
            actions = batch.translate(rows, choices.numpy(force=True), self._encoding)[0]
        return values
