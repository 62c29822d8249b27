"""The deals that fit some evidence, as an array: all of them if they are few, and else a uniform sample.

Counting card by card leaves a graph of partial deals, with the number of ways to finish each. A walk down that graph
turns any number below the total into a deal of its own, so one walk serves both to list and to sample.
"""

from collections.abc import Sequence

import numpy as np

from cluedo_env import View
from cluedo_env.beliefs.by_card import MAX_STATES, TOO_HARD, count_by_card
from cluedo_env.beliefs.counting import count_deals
from cluedo_env.beliefs.evidence import EVIDENCE, gather, propagate
from cluedo_env.beliefs.infostate import InfoStateArrays
from cluedo_env.beliefs.scratch import thread_scratch
from cluedo_env.compiler import Record, count_bits, entry, kernel, lowest_bit
from cluedo_env.rules.chance import fraction, pick, random_bits
from cluedo_env.variant.cards import ENVELOPE, HOLDERS, KINDS
from cluedo_env.variant.edition import Edition

Array = np.ndarray
_EVERY_DEAL = -1  # in place of a key for random numbers


@entry
def _count(card_sets: Array, scratch: Array) -> float:
    return count_deals(card_sets[0], scratch[0])


@entry
def _build_graph(card_sets: Array, scratch: Array) -> float:
    work = scratch[0]
    propagate(card_sets[0], work.evidence, work.puzzle)
    return count_by_card(work.puzzle, work.by_card, work.counts, MAX_STATES)


@kernel
def _deal_free_cards(puzzle: Record, deal: Array, free: int, position: float, rng_key: int) -> None:
    """Nothing is known of these cards, so any hand that has room may get them."""
    for kind in range(KINDS):
        choices = free & puzzle.kind_mask[kind]
        if not deal[ENVELOPE] & puzzle.kind_mask[kind]:
            position, number = divmod(position, count_bits(choices))
            for _ in range(int(number) if rng_key == _EVERY_DEAL else 0):
                choices &= choices - 1
            card = lowest_bit(choices) if rng_key == _EVERY_DEAL else pick(random_bits(rng_key, 1, kind), choices)
            deal[ENVELOPE] |= 1 << card
            free ^= 1 << card
    ways, placed = 1.0, 0
    for holder in range(ENVELOPE):
        for more in range(puzzle.need[holder] - count_bits(deal[holder] & puzzle.open)):
            placed += 1
            ways = ways * placed / (more + 1)
    while free:
        if rng_key != _EVERY_DEAL:
            position = np.floor(fraction(random_bits(rng_key, 2, lowest_bit(free))) * ways)
        chosen, share = 0, 0.0
        for holder in range(ENVELOPE):
            room = puzzle.need[holder] - count_bits(deal[holder] & puzzle.open)
            if room and position >= 0:
                chosen, share = holder, ways * room / count_bits(free)
                position -= share
        deal[chosen] |= free & -free
        free, ways, position = free & free - 1, share, position + share


@entry
def _walk(scratch: Array, successors: Array, rng_key: int, deals: Array) -> None:
    """`successors` is zeroed room for the state that follows each, by who gets the card."""
    puzzle, graph = scratch[0].puzzle, scratch[0].by_card
    free = int(puzzle.open)
    for layer in range(graph.layers):
        free, start = free ^ 1 << graph.card[layer], graph.first_edge[layer]
        for number in range(graph.runs[layer]):
            run = graph.run[layer, number]
            for index in range(start, run.end):
                successors[graph.edge[index].source, run.holder] = graph.edge[index].target
            start = run.end
    for index in range(len(deals)):
        deal, state, position = deals[index], 0, float(index)
        key = rng_key if rng_key == _EVERY_DEAL else random_bits(rng_key, 0, index)
        for holder in range(HOLDERS):
            deal[holder] = puzzle.has[holder]
        for layer in range(graph.layers):
            if key != _EVERY_DEAL:
                position = np.floor(fraction(random_bits(key, 0, layer)) * graph.state[state].after)
            chosen, ways = 0, 0.0
            for holder in range(HOLDERS):
                successor = successors[state, holder]
                if successor and position >= 0 and graph.state[successor].after:
                    chosen, ways = holder, graph.state[successor].after
                    position -= ways
            deal[chosen] |= 1 << graph.card[layer]
            state, position = successors[state, chosen], position + ways
        _deal_free_cards(puzzle, deal, free, position, key)


def _total(edition: Edition, evidence: Array) -> float:
    thread_scratch()["evidence"] = evidence
    return _count(edition.array, thread_scratch())


def _draw(edition: Edition, evidence: Array, count: int, rng: np.random.Generator | None) -> Array:
    """`count` deals: without a generator, that is all of them."""
    scratch, deals = thread_scratch(), np.empty((count, HOLDERS), np.int32)
    scratch["evidence"] = evidence
    if not count:
        return deals
    if _build_graph(edition.array, scratch) != TOO_HARD:
        successors = np.zeros((scratch["by_card"]["states"][0], HOLDERS), np.int32)
        _walk(scratch, successors, _EVERY_DEAL if rng is None else int(rng.integers(1 << 62)), deals)
        return deals
    # So many clauses overflow the graph. Each place of one open card makes a smaller problem.
    open_cards, parts = int(scratch["puzzle"]["open"][0]), np.repeat(evidence, HOLDERS)
    parts["has"][np.arange(HOLDERS), np.arange(HOLDERS)] |= open_cards & -open_cards
    return _draw_from_all(edition, np.split(parts, HOLDERS), count, rng)


def _draw_from_all(edition: Edition, parts: Sequence[Array], count: int, rng: np.random.Generator | None) -> Array:
    totals = np.array([_total(edition, part) for part in parts])
    counts = totals if rng is None else rng.multinomial(count, totals / totals.sum())
    return np.concatenate([_draw(edition, part, int(each), rng) for part, each in zip(parts, counts, strict=True)])


def list_deals(edition: Edition, evidences: Sequence[Array], most: int, rng: np.random.Generator) -> tuple[Array, bool]:
    """Masks of cards by [deal, holder], and whether those are all that fit.

    Each evidence is an array of one EVIDENCE. No deal may fit two of them, and some deal must fit one.
    """
    is_all = sum(_total(edition, evidence) for evidence in evidences) <= most
    return _draw_from_all(edition, evidences, most, None if is_all else rng), is_all


@entry
def _gather(arrays: InfoStateArrays, evidences: Array) -> None:
    gather(arrays.variants[0].cards, arrays.tables[0], arrays.owns[0], evidences[0])


@kernel
def _fits(cards: Record, evidence: Record, deal: Array) -> bool:
    for holder in range(HOLDERS):
        if evidence.has[holder] & ~deal[holder] or evidence.lacks[holder] & deal[holder]:
            return False
    for holder in range(HOLDERS):
        for word in range(evidence.clauses.shape[1]):
            triples = evidence.clauses[holder, word]
            while triples:
                three = cards.triple_cards[64 * word + lowest_bit(triples)]
                if (three == deal[holder]) if holder == ENVELOPE else not three & deal[holder]:
                    return False
                triples &= triples - 1
    return True


@entry
def _flag_fitting(card_sets: Array, evidences: Array, deals: Array, flags: Array) -> None:
    for index in range(len(deals)):
        flags[index] = _fits(card_sets[0], evidences[0], deals[index])


def evidence_of(view: View) -> Array:
    _gather(view.for_kernels()[0], evidence := np.zeros(1, EVIDENCE))
    return evidence


def fitting(edition: Edition, evidence: Array, deals: Array) -> Array:
    """Flags for the deals that fit."""
    _flag_fitting(edition.array, evidence, deals, flags := np.empty(len(deals), bool))
    return flags


@entry
def _add_up(deals: Array, weights: Array, sums: Array) -> None:
    for index in range(len(deals)):
        for holder in range(HOLDERS):
            cards = int(deals[index, holder])
            while cards:
                sums[holder, lowest_bit(cards)] += weights[index]
                cards &= cards - 1


def marginals_of(edition: Edition, deals: Array, weights: Array) -> Array:
    """By [holder, card], the weight of the deals that have the card there."""
    sums = np.zeros((HOLDERS, len(edition.cards)))
    _add_up(deals, weights, sums)
    return sums


def envelopes_of(edition: Edition, deals: Array, weights: Array) -> Array:
    """By [suspect, weapon, room], the weight of the deals with that envelope."""
    masks = edition.array["triple_cards"][0, : np.prod(edition.shape)]
    order = masks.argsort()
    triples = order[np.searchsorted(masks[order], deals[:, ENVELOPE])]
    return np.bincount(triples, weights, len(masks)).reshape(edition.shape)
