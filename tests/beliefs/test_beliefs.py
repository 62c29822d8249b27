from collections import Counter
from itertools import product
from math import factorial, prod

import numpy as np
import pytest
from scipy.stats import chisquare

import oracle
from cluedo_env import CluedoError, Game, Rules
from cluedo_env.beliefs.given import Evidence
from cluedo_env.beliefs.scratch import thread_scratch
from cluedo_env.variant.cards import ENVELOPE
from random_variants import random_rules
from support import VARIANTS, position, variant_id


@pytest.mark.parametrize("rules", VARIANTS, ids=variant_id)
@pytest.mark.parametrize("steps", [30, 55, 90])
def test_beliefs_equal_an_independent_count(rules, steps):
    steps *= 2 if rules.players > 4 or rules.floor_plan.accuse_anywhere else 1
    check_against_the_oracle(position(rules, steps, steps).view(steps % rules.players))


@pytest.mark.parametrize("seed", range(60))
def test_so_they_do_in_any_variant(seed):
    rules = random_rules(seed, most_cards=16)
    steps = seed % 7 * (6 if rules.floor_plan else 2)
    check_against_the_oracle(position(rules, seed, steps).view(seed % rules.players))


def test_and_with_thirty_cards():
    views = (position(Rules.preset("large", players=6), 0, steps).view(1) for steps in range(40, 400, 6))
    view = next(view for view in views if view.deal_count() < 100_000)
    assert view.deal_count() > 100
    check_against_the_oracle(view)


def check_against_the_oracle(view):
    rules = view.rules
    total, counts = oracle.count_for(view)
    assert view.deal_count() == total
    for card, holder in product(rules.cards, [*range(rules.players), "envelope", "face_down"]):
        assert view.probability(card, holder) == counts[holder, card] / total
    triples = product(*rules.card_set.kinds)
    assert view.envelopes().ravel().tolist() == [counts[frozenset(triple)] / total for triple in triples]


def answered_questions(rules, count):
    """Evidence with no hand known to lack any card, so that every clause stays open; and the same as oracle tests."""
    rng, deal, cards = np.random.default_rng(rules.players), Game(rules, 0, first=0).deal, rules.cards
    evidence = Evidence(rules.card_set, rules.hand_sizes(), 0, list(map(cards.index, deal.face_up)))
    tests = []
    while len(tests) < count:
        named, seat = {str(rng.choice(kind)) for kind in rules.card_set.kinds}, int(rng.integers(rules.players))
        if named & set(deal.hands[seat]):
            evidence.holds_one_of(seat, map(cards.index, named))
            tests.append((seat, lambda hand, named=named: bool(hand & named)))
    return deal, evidence, tests


@pytest.mark.parametrize(("players", "questions"), [(3, 12), (6, 45), (3, 45), (3, 250), (6, 130)])
def test_many_open_clauses_stay_exact(players, questions):
    rules = Rules(players)
    deal, evidence, tests = answered_questions(rules, questions)
    cards, wrong = rules.cards, {"plum", "rope", "courtyard"}
    evidence.has(0, map(cards.index, deal.hands[0]))
    evidence.holds_one_of(ENVELOPE, map(cards.index, wrong))
    tests += [("envelope", lambda hand: hand != wrong), (0, lambda hand: hand == set(deal.hands[0]))]
    found = evidence.count(with_envelopes=True)
    total, counts = oracle.count(cards, dict(enumerate(rules.hand_sizes())), tests, deal.face_up)
    assert found.total == total
    assert found.by_holder[:players].tolist() == [[counts[seat, card] for card in cards] for seat in range(players)]
    assert found.envelopes.ravel().tolist() == [counts[frozenset(three)] for three in product(*rules.card_set.kinds)]


def test_counting_hand_by_hand_reaches_thirty_cards():
    rules = Rules.preset("large", players=6)
    _, evidence, tests = answered_questions(rules, 700)
    found = evidence.count()
    assert thread_scratch()["by_hand"]["first_hand"][0, -1] > 0
    assert bin(thread_scratch()["puzzle"]["open"][0]).count("1") > 21
    total, counts = oracle.count(rules.cards, dict(enumerate(rules.hand_sizes())), tests, (), rules.card_set.kinds)
    assert found.total == total
    assert found.by_holder[ENVELOPE].tolist() == [counts["envelope", card] for card in rules.cards]


def test_past_the_limit_there_is_an_error_and_no_estimate():
    rules = Rules.preset("large", players=3)
    evidence = Evidence(rules.card_set, rules.hand_sizes(), 0, [])
    for suspect, weapon in product(range(10), range(10, 18)):
        evidence.holds_one_of(0, [suspect, weapon, 18])
    with pytest.raises(CluedoError, match="past the limit of exact counting"):
        evidence.count()
    assert Game(rules, 0).view(0).probabilities()["envelope"].sum() == pytest.approx(3)


def test_a_count_too_large_to_be_exact_is_a_float_and_certainties_stay():
    view = Game(Rules.preset("large", players=6), 0, first=0).view(5)
    unseen = [len(set(kind) - set(view.hand)) for kind in view.rules.card_set.kinds]
    expected = prod(unseen) * factorial(23) // prod(map(factorial, [5, 5, 5, 4, 4]))
    assert expected > 2**53
    assert isinstance(view.deal_count(), float)
    assert view.deal_count() == pytest.approx(expected, rel=1e-12)
    assert view.probability(view.hand[0], 5) == 1
    assert set(view.sample_deal(0).hands[5]) == set(view.hand)


@pytest.mark.parametrize("players", [2, 4])
def test_samples_are_uniform_over_the_deals_that_fit(players):
    views = (position(Rules(players), seed, 70).view(0) for seed in range(200))
    view = next(view for view in views if 10 < view.deal_count() < 60)
    rng = np.random.default_rng(0)
    deals = [view.sample_deal(rng) for _ in range(3000)]
    drawn = Counter((*map(frozenset, deal.hands), frozenset(deal.envelope)) for deal in deals)
    assert len(drawn) == view.deal_count()
    assert chisquare(list(drawn.values())).pvalue > 0.001


@pytest.mark.parametrize("rules", VARIANTS + [random_rules(seed) for seed in range(16)], ids=variant_id)
def test_a_seat_sees_the_same_when_what_it_cannot_know_is_dealt_again(rules):
    redealt = 0
    for seed, steps in enumerate([0, 3, 11, 26, 47, 80]):
        game = position(rules, seed, steps)
        for seat in range(rules.players):
            view = game.view(seat)
            # Through a record, so that the rules themselves vouch for the other world.
            other = Game.from_record(view.sample_game(seed).record())
            redealt += other.deal != game.deal
            twin = other.view(seat)
            assert (twin.history(), twin.legal_actions()) == (view.history(), view.legal_actions())
            assert (twin.observation(events=40) == view.observation(events=40)).all()
            assert twin.events().tolist() == view.events().tolist()
            assert (twin.action_mask("compact-accuse") == view.action_mask("compact-accuse")).all()
            for name in ("_table", "_own", "_history"):
                assert getattr(twin, name).tobytes() == getattr(view, name).tobytes()
    assert redealt >= rules.players


def test_a_view_holds_nothing_of_its_game():
    view = position(Rules(), 0, 30).view(0)
    assert set(vars(view)) == {"rules", "seat", "_table", "_own", "_beliefs", "_odds", "_history"}
    assert view._table.base is view._own.base is None
