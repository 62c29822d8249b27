"""The whole tree of a small game, in sequence form. It does not depend on any agent.

A *sequence* is an information state with one of its legal actions. It stands for all that its seat has done so far,
since a seat forgets nothing. The first sequences, one for each seat, are those before the seats' first decisions.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np

from cluedo_agents.exact import kernels
from cluedo_agents.exact.kernels import OPEN, PRIVATE, Children, Decisions, Walker
from cluedo_env import CluedoError, Rules
from cluedo_env.batch.core import BatchCore
from cluedo_env.encodings.encoding import Encoding
from cluedo_env.envs.spiel.dealing import deal_count
from cluedo_env.rules.history import STEP
from cluedo_env.rules.state import SCRIPT, STATE
from cluedo_env.variant.actions import MAX_ACTIONS
from cluedo_env.variant.cards import ENVELOPE, FACE_DOWN, NOBODY, members

Array = np.ndarray
MAX_DEALS = 200_000
MAX_NODES = 30_000_000
_NODES_AT_ONCE = 32_768
_GAMES_AT_ONCE = 2048
_PROBES = 1000  # the nodes of each depth from which the tree's size is estimated


class Nodes(NamedTuple):
    """Nodes of one depth."""

    deals: Array
    histories: Array  # by [node, step]

    def take(self, rows: Array | slice) -> "Nodes":
        return Nodes(self.deals[rows], self.histories[rows])


class Level(NamedTuple):
    """The information states of one depth. The sequences of each lie together, in the order of its legal actions."""

    examples: Nodes  # one of each state's nodes
    seats: Array
    parents: Array  # the sequence that its seat played before
    counts: Array  # of legal actions
    firsts: Array  # its first sequence
    states: Array  # by node
    winners: Array  # by child of those nodes; the children that are OPEN are the next level's nodes

    @property
    def sequences(self) -> slice:
        return slice(self.firsts[0], self.firsts[-1] + self.counts[-1])


@dataclass(frozen=True)
class Tree:
    walker: Walker
    rules: Rules
    levels: list[Level]
    actions: Array  # by sequence
    offered: Array  # by sequence: whether the action space has it
    wins: tuple[Array, ...]
    """For each seat, the ends at which it has won, as [end, seat] -> the last sequence. Other ends pay nothing."""

    @property
    def deals(self) -> int:
        """All are equally likely."""
        return len(self.walker.scripts)

    @property
    def nodes(self) -> int:
        return self.deals + sum(len(level.winners) for level in self.levels)

    @property
    def information_states(self) -> int:
        return sum(len(level.counts) for level in self.levels)


def _parts(count: int, size: int) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, count, size))


def in_batches(walker: Walker, rules: Rules, nodes: Nodes) -> Iterator[tuple[slice, BatchCore]]:
    """Some of the nodes at a time, as games that agents can be asked about."""
    for part in _parts(len(nodes.deals), _GAMES_AT_ONCE):
        deals, histories = nodes.take(part)
        games = BatchCore(rules, np.full(len(deals), rules.players))
        states = np.zeros(len(deals), STATE)
        kernels.restore(walker, deals, histories, states)
        games.load(states, histories)
        yield part, games


def _mask(cards: Sequence[int]) -> int:
    return sum(1 << card for card in cards)


def _deals_of(pack: int, sizes: list[int], row_length: int) -> list[tuple[int, ...]]:
    """Each as the hands' masks, the row's mask, and the row's cards."""
    if not sizes:
        return [(_mask(row), *row) for row in permutations(members(pack), row_length)]
    hands = map(_mask, combinations(members(pack), sizes[0]))
    return [(hand, *rest) for hand in hands for rest in _deals_of(pack & ~hand, sizes[1:], row_length)]


def _every_deal(rules: Rules) -> Array:
    """As scripts, in which seat 0 begins."""
    cards = rules.compiled["cards"][0]
    holders = [ENVELOPE, *range(rules.players), FACE_DOWN]
    deals = [
        (envelope, *rest)
        for envelope in cards["triple_cards"][: cards["triples"]].tolist()
        for rest in _deals_of(int(cards["all"]) & ~envelope, rules.hand_sizes(), rules.row_length)
    ]
    scripts = np.zeros(len(deals), SCRIPT)
    masks, rows = np.hsplit(np.array(deals), [len(holders)])
    scripts["fixes_deal"] = scripts["fixes_first"] = True
    scripts["deal"]["cards"][:, holders] = masks
    scripts["deal"]["row"][:, : rules.row_length] = rows
    return scripts


def _roots(walker: Walker) -> Nodes:
    return Nodes(np.arange(len(walker.scripts), dtype=np.int32), np.zeros((len(walker.scripts), 0), STEP))


def _decisions(walker: Walker, nodes: Nodes) -> Decisions:
    by_node = (np.zeros(len(nodes.deals), kind) for kind in (np.int8, np.int32, PRIVATE))
    decisions = Decisions(*by_node, seen=np.zeros_like(nodes.histories))  # type: ignore[misc]
    kernels.describe(walker, *nodes, decisions)
    return decisions


def _children(walker: Walker, nodes: Nodes, counts: Array) -> Children:
    children = Children(*(np.zeros(counts.sum(), kind) for kind in (np.int32, np.int32, STEP, np.int8)))
    kernels.expand(walker, *nodes, children)
    return children


def _open_nodes(parents: Nodes, children: Children) -> Nodes:
    is_open = children.winners == OPEN
    deals, histories = parents.take(children.parents[is_open])
    return Nodes(deals, np.hstack([histories, children.steps[is_open, None]]))


def estimated_nodes(walker: Walker) -> float:
    """From a walk that keeps only a sample of each depth, and lets each node stand for those dropped."""
    rng = np.random.default_rng(0)
    nodes = _roots(walker)
    weight = 1.0
    total = 0.0
    while len(nodes.deals):
        if len(nodes.deals) > _PROBES:
            weight *= len(nodes.deals) / _PROBES
            nodes = nodes.take(rng.choice(len(nodes.deals), _PROBES, replace=False))
        counts = _decisions(walker, nodes).counts
        total += weight * counts.sum()
        nodes = _open_nodes(nodes, _children(walker, nodes, counts))
    return total


def _refusal(reason: str, fix: str) -> CluedoError:
    return CluedoError(
        f"this game is too large for an exact best response: {reason}; {fix} (--preset tiny and small fit with no "
        "other flag), or leave out --exact to train a response"
    )


def _checked_walker(rules: Rules) -> Walker:
    """Raises unless the tree is small enough, without walking it."""
    if rules.floor_plan:
        raise _refusal("it has a board and dice", "play a few cards with --board none")
    deals = deal_count(rules)
    questions = math.prod(rules.card_set.shape)
    if deals > MAX_DEALS:
        raise _refusal(f"it has {deals:,} deals, and the limit is {MAX_DEALS:,}", "give an --edition of fewer cards")
    # Any question may be asked in every turn. Logarithms, since the number can have thousands of digits.
    digits = math.log10(deals) + rules.max_turns * math.log10(questions)
    size = f"over 10^{int(digits)}"
    if digits <= math.log10(MAX_NODES) + 1:
        room = np.zeros(3, STATE), np.zeros((2, MAX_ACTIONS), np.int16)
        history = np.zeros(rules.longest_turn * rules.max_turns, STEP)
        walker = Walker(rules.compiled, rules.players, _every_deal(rules), *room, history)
        if (nodes := estimated_nodes(walker)) <= MAX_NODES:
            return walker
        size = f"about {round(nodes, -6):,.0f}"
    raise _refusal(f"its tree has {size} nodes, and the limit is {MAX_NODES:,}", "lower --max-turns or use fewer cards")


def is_solvable(rules: Rules) -> bool:
    try:
        _checked_walker(rules)
    except CluedoError:
        return False
    return True


def _information_states(decisions: Decisions) -> tuple[Array, Array]:
    """One node of each information state, and each node's state."""
    columns = decisions.seen, decisions.privates[:, None], decisions.seats[:, None]
    known = np.hstack([column.view(np.uint8) for column in columns])
    _, examples, states = np.unique(known.view(f"V{known.shape[1]}")[:, 0], return_index=True, return_inverse=True)
    return examples, states.astype(np.int32)


def _offered(walker: Walker, rules: Rules, nodes: Nodes, encoding: Encoding) -> Array:
    """By [node, full action], whether the action space has a choice that stands for it."""
    offered = np.full((len(nodes.deals), len(rules.action_table)), encoding.actions == "full")
    for part, games in in_batches(walker, rules, nodes) if encoding.actions != "full" else ():
        rows, choices = map(np.ascontiguousarray, np.nonzero(games.observe(games.rows, encoding)[1]))
        offered[part][rows, games.translate(rows, choices, encoding)[0]] = True
    return offered


@lru_cache(maxsize=1)  # a learning curve measures many agents in one game
def build_tree(rules: Rules, encoding: Encoding) -> Tree:
    """Walk the game depth by depth. A decision whose actions all end the game alike counts as that end."""
    walker = _checked_walker(rules)
    seats = rules.players
    nodes = _roots(walker)
    played = np.tile(np.arange(seats, dtype=np.int32), (len(nodes.deals), 1))  # by [node, seat], the last sequence
    levels = list[Level]()
    wins = [list[Array]() for _ in range(seats)]
    start = seats
    actions = [np.full(seats, NOBODY, np.int16)]
    offered = [np.ones(seats, bool)]
    while len(nodes.deals):
        decisions = _decisions(walker, nodes)
        examples, states = _information_states(decisions)
        deciders = decisions.seats[examples]
        counts = decisions.counts[examples]
        firsts = start + np.cumsum(counts) - counts
        in_space = _offered(walker, rules, nodes.take(examples), encoding)
        actions.append(np.zeros(counts.sum(), np.int16))

        next_nodes = []
        next_played = []
        winners = []
        for part in _parts(len(states), _NODES_AT_ONCE):
            children = _children(walker, nodes.take(part), decisions.counts[part])
            children.winners[~in_space[states[part][children.parents], children.steps["action"]]] = NOBODY
            sequences = firsts[states[part]][children.parents] + children.positions
            actions[-1][sequences - start] = children.steps["action"]
            after = played[part][children.parents]
            after[np.arange(len(after)), children.steps["seat"]] = sequences
            for seat in range(seats):
                wins[seat].append(after[children.winners == seat])
            next_nodes.append(_open_nodes(nodes.take(part), children))
            next_played.append(after[children.winners == OPEN])
            winners.append(children.winners)

        offered.append(in_space[np.repeat(np.arange(len(counts)), counts), actions[-1]])
        parents = played[examples, deciders]
        levels.append(Level(nodes.take(examples), deciders, parents, counts, firsts, states, np.concatenate(winners)))
        nodes = Nodes(*map(np.concatenate, zip(*next_nodes, strict=True)))
        played = np.concatenate(next_played)
        start += len(actions[-1])
    return Tree(walker, rules, levels, np.concatenate(actions), np.concatenate(offered), (*map(np.concatenate, wins),))
