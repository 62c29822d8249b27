"""The exact best response to an agent in a small game. docs/methods.md has the method.

A *plan* gives each sequence the probability that its seat plays all of it, if chance and the rivals allow.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from cluedo_agents.exact.tree import Tree, build_tree, in_batches
from cluedo_agents.registry import version_of
from cluedo_agents.versions import package_versions
from cluedo_env import CluedoError, Rules, checks
from cluedo_env.agents.instances import LocalInstances
from cluedo_env.agents.sampled import SAMPLES, policy_of
from cluedo_env.batch.core import BatchCore
from cluedo_env.batch.policies import action_probabilities, check_policy
from cluedo_env.encodings.encoding import Encoding
from cluedo_env.errors import cause_of, enough_memory
from cluedo_env.rules.chance import derive_seed
from cluedo_env.variant.rules import checked_rules

Array = np.ndarray
Progress = Callable[[int, int], None]
Ask = Callable[[BatchCore], Array]
"""A policy's probabilities by [game, full action]."""

FORMAT = 1
_TOLERANCE = 1e-3  # for the sum of a policy's probabilities
_TIE_BREAK = 1e-9


def exact_exploitability(
    agent: Any, rules: Any = None, progress: Progress | None = None, *, samples: int | None = None, seed: int = 0
) -> dict[str, Any]:
    """Compute what a best response gains against an agent, in a game without a board.

    The agent plays every seat, each with an instance of its own, and a response takes one seat at a time. Returns are
    1 for a win and 0 otherwise, or 1 and -1 with two players and `last_player_wins`. The game may have up to 200,000
    deals and 30 million nodes. Its tree is kept for the next call.

    Args:
        agent: An agent's name, a live agent, or an OpenSpiel policy of our game, whose rules and actions then hold.
        rules: A `Rules`, or a game that OpenSpiel has loaded. A C++ policy does not know its game, so give it here.
        progress: Is called with the number of information states that are done, and the number of all.
        samples: How often an agent that is no `Policy` is asked in each information state; 32 by default. Unless it
            declares `stateless`, each answer comes from a new copy that is first led through the seat's earlier
            decisions, which takes several times as long.
        seed: Fixes those samples.

    Returns:
        A dict that can be written as JSON, with these keys.

        - `nash_conv`: the sum over the seats of what a best response gains over the agent's own play. It is 0 at an
          equilibrium.
        - `exploitability`: that sum over the number of seats. If `zero_sum` is true, it is OpenSpiel's figure.
        - `best_response_values`, `agent_values`: the expected returns, by seat.
        - `best_response_win_rate`, `agent_win_rate`: the share of games won by the response, and by the agent against
          itself, with the first seat drawn as in the arena.
        - `highest_win_rate`: the same for a response that prefers any guess to a draw. No measured win rate against
          the agent exceeds it, except by chance.
        - `samples`, `seed`: as given. `samples` is None if the agent gave its probabilities.
        - `held_out_exploitability`: what the same response gains against fresh samples, or None if none varied. A
          response also exploits the noise of its own samples, so expect the true figure between this and
          `exploitability`.
        - `tree`: the numbers of `deals`, `nodes` and `information_states`.
        - `format`, `method`, `agent`, `rules`, `versions`: 1, `"exact"`, and what was measured.

    Raises:
        CluedoError: If the game is too large, if the agent fails, or if it is an outside program or plain `stranger`.
    """
    seed = checks.seed(seed)
    samples = SAMPLES if samples is None else samples
    asks: list[Ask]
    if _is_from_openspiel(agent):
        from cluedo_env.envs.spiel.agents import game_of, policy_probabilities

        game = game_of(agent, rules)
        rules = game.rules
        encoding = game.spec.encoding
        asks = [partial(policy_probabilities, agent, game)]
    else:
        rules = checked_rules(getattr(rules, "rules", rules) if _is_from_openspiel(rules) else rules)
        instances = LocalInstances(agent, rules)
        agent = instances.agent
        encoding = Encoding()
        uses = ["response"] if instances.traits.is_policy else ["response", "held out"]
        asks = [_asking(instances, rules.players, samples, derive_seed(seed, use)) for use in uses]

    with enough_memory("the game's tree"):
        tree = build_tree(rules, encoding)
        plan = plan_of(tree, asks[0], progress)
        is_sampled = len(asks) > 1
        # A response also exploits the noise of the samples that it was fitted to, but not that of fresh ones.
        is_noisy = is_sampled and (samples == 1 or (plan % 1 > 0).any())
        figures = measure_plan(tree, plan, plan_of(tree, asks[1]) if is_noisy else None)
    return {
        "format": FORMAT,
        "method": "exact",
        "agent": version_of(agent),
        **figures,
        "zero_sum": _is_zero_sum(rules),
        "samples": samples if is_sampled else None,
        "seed": seed,
        "tree": {"deals": tree.deals, "nodes": tree.nodes, "information_states": tree.information_states},
        "rules": rules.to_json(),
        "versions": package_versions(),
    }


def _is_from_openspiel(value: object) -> bool:
    """Without importing it, since it is optional."""
    return any(kind.__module__.startswith(("open_spiel.", "pyspiel")) for kind in type(value).__mro__)


def _is_zero_sum(rules: Rules) -> bool:
    return rules.players == 2 and rules.last_player_wins


def _asking(instances: LocalInstances, players: int, samples: int, seed: int) -> Ask:
    """Each seat's positions go to that seat's own instance."""
    policies = [policy_of(instances, samples, seed) for _ in range(players)]
    check_policy(policies[0])

    def ask(games: BatchCore) -> Array:
        chances = np.zeros((len(games.rows), len(games.rules.action_table)))
        seats = games.states["table"]["to_move"]
        for seat in np.unique(seats).tolist():
            rows = np.flatnonzero(seats == seat)
            chances[rows] = action_probabilities(policies[seat], games, rows)
        return chances

    return ask


def plan_of(tree: Tree, ask: Ask, progress: Progress | None = None) -> Array:
    """A policy's plan for all seats. It is not asked where it has no choice, or where its own play never leads."""
    plan = np.ones(len(tree.actions))
    done = 0
    for level in tree.levels:
        plan[level.sequences] = np.repeat(plan[level.parents], level.counts)
        asked = np.flatnonzero((plan[level.parents] > 0) & (level.counts > 1))
        for part, games in in_batches(tree.walker, tree.rules, level.examples.take(asked)):
            states = asked[part]
            chances = _checked(ask, games)
            rows, positions = np.nonzero(np.arange(level.counts.max()) < level.counts[states, None])
            sequences = level.firsts[states[rows]] + positions
            plan[sequences] *= chances[rows, tree.actions[sequences]]
            chances[rows, tree.actions[sequences]] = 0
            if chances.any():
                text = tree.rules.action_table[np.nonzero(chances)[1][0]].text
                raise CluedoError(f"the agent plays {text!r} where that is not legal; fix the agent")
            if progress:
                progress(done + int(states[-1]), tree.information_states)
        done += len(level.counts)
    if progress:
        progress(done, tree.information_states)
    return plan


def _checked(ask: Ask, games: BatchCore) -> Array:
    try:
        chances = ask(games)
    except CluedoError:
        raise
    except (Exception, SystemExit) as error:
        cause = cause_of(error)
        raise CluedoError(f"the agent failed with {cause}; fix it, since every decision counts here") from error
    totals = chances.sum(1, keepdims=True)
    if not (chances.min() >= 0 and (abs(totals - 1) < _TOLERANCE).all()):
        raise CluedoError("the agent's probabilities must be at least 0 and sum to 1; fix the agent")
    return chances / totals


def _payoffs(tree: Tree, plan: Array, seat: int) -> tuple[Array, Array]:
    """By a seat's last sequence, its wins and its returns, weighed by the chances of the deal and the rivals' plan.

    OpenSpiel's returns are 1 for a win, and -1 for a loss only in a zero-sum game.
    """

    def chances(winner: int) -> Array:
        ends = tree.wins[winner]
        rivals = np.prod([plan[ends[:, rival]] for rival in range(tree.rules.players) if rival != seat], axis=0)
        return np.bincount(ends[:, seat], rivals, len(plan)) / tree.deals

    wins = chances(seat)
    return wins, wins - chances(1 - seat) if _is_zero_sum(tree.rules) else wins


def _best_plan(tree: Tree, payoffs: Array) -> Array:
    """The plan without chance that collects the most of these payoffs, which are by sequence."""
    worth = np.where(tree.offered, payoffs, -np.inf)
    plan = np.zeros(len(payoffs))
    chosen = []
    for level in reversed(tree.levels):
        start = level.firsts[0]
        options = worth[level.sequences]
        best = np.maximum.reduceat(options, level.firsts - start)
        np.add.at(worth, level.parents, best)
        as_good = start + np.flatnonzero(options == np.repeat(best, level.counts))
        chosen.append(as_good[np.searchsorted(as_good, level.firsts)])
    plan[: tree.rules.players] = 1
    for level, sequences in zip(tree.levels, reversed(chosen), strict=True):
        plan[sequences] = plan[level.parents]
    return plan


def measure_plan(tree: Tree, plan: Array, held_out: Array | None = None) -> dict[str, Any]:
    """The figures of the result. The response also meets `held_out`, another estimate of the same plan."""
    by_seat = []
    held_out_gains = []
    for seat in range(tree.rules.players):
        wins, returns = _payoffs(tree, plan, seat)
        response = _best_plan(tree, returns + _TIE_BREAK * wins)
        most_wins = _best_plan(tree, wins) @ wins
        by_seat.append([response @ returns, plan @ returns, response @ wins, most_wins, plan @ wins])
        if held_out is not None:
            held_out_gains.append((response - held_out) @ _payoffs(tree, held_out, seat)[1])
    best_values, own_values, best_wins, most_wins, own_wins = np.transpose(by_seat)
    nash_conv = max(float(np.sum(best_values - own_values)), 0.0)  # rounding can leave it just below
    return {
        "exploitability": nash_conv / tree.rules.players,
        "nash_conv": nash_conv,
        "held_out_exploitability": float(np.mean(held_out_gains)) if held_out_gains else None,
        "best_response_values": best_values.tolist(),
        "agent_values": own_values.tolist(),
        "best_response_win_rate": float(best_wins.mean()),
        "highest_win_rate": float(most_wins.mean()),
        "agent_win_rate": float(own_wins.mean()),
    }
