from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy.stats import chisquare

import oracle
from cluedo_agents.people.solver.from_json import read_case
from cluedo_agents.people.solver.solve import solve_case
from cluedo_env import Game, Rules
from cluedo_env.beliefs.scratch import thread_scratch
from support import VARIANTS, position, variant_id


@pytest.mark.parametrize("rules", VARIANTS, ids=variant_id)
@pytest.mark.parametrize("steps", [30, 55, 90])
def test_beliefs_equal_an_independent_count(rules, steps):
    steps *= 2 if rules.players > 4 or rules.floor_plan.accuse_anywhere else 1
    view = position(rules, steps, steps).view(steps % rules.players)
    total, counts = oracle.count_for(view)
    assert view.deal_count() == total
    for card, holder in product(rules.cards, [*range(rules.players), "envelope", "face_down"]):
        assert view.probability(card, holder) == counts[holder, card] / total
    triples = product(rules.cards[:6], rules.cards[6:12], rules.cards[12:])
    assert view.envelopes().ravel().tolist() == [counts[frozenset(triple)] / total for triple in triples]


@pytest.mark.parametrize(("players", "questions", "by_hand"), [(3, 12, False), (6, 45, True), (3, 45, False)])
def test_many_open_clauses_stay_exact(players, questions, by_hand, tmp_path):
    rng = np.random.default_rng(players)
    deal = Game(Rules(players), 0).deal
    cards = Rules().cards
    events, tests = [], []
    while len(events) < questions:
        named = [str(rng.choice(kind)) for kind in (cards[:6], cards[6:12], cards[12:])]
        seat = int(rng.integers(players))
        if set(named) & set(deal.hands[seat]):
            events.append({"suggestion": {"by": str((seat - 1) % players), "cards": named, "refuted_by": str(seat)}})
            tests.append((seat, lambda hand, named=frozenset(named): bool(hand & named)))
    wrong = [cards[0], cards[6], cards[12]]
    events.append({"wrong_accusation": {"cards": wrong}})
    tests += [("envelope", lambda hand: hand != set(wrong)), (0, lambda hand: hand == set(deal.hands[0]))]
    game = {"players": list(map(str, range(players))), "me": "0", "hand": deal.hands[0], "face_up": deal.face_up}
    result = solve_case(read_case(game | {"events": events}, tmp_path))
    assert (thread_scratch()["puzzle"]["clauses"][0] > 25) == by_hand
    total, counts = oracle.count(cards, dict.fromkeys(range(players), len(deal.hands[0])), tests, deal.face_up)
    assert result["deals"] == total
    for card, seat in product(cards, range(players)):
        assert result["probabilities"][card][str(seat)] == counts[seat, card] / total
    for envelope in result["envelopes"]:
        assert envelope["probability"] == counts[frozenset(envelope["cards"])] / total


@pytest.mark.parametrize("players", [2, 4])
def test_samples_are_uniform_over_the_deals_that_fit(players):
    views = (position(Rules(players), seed, 70).view(0) for seed in range(200))
    view = next(view for view in views if 10 < view.deal_count() < 60)
    rng = np.random.default_rng(0)
    deals = [view.sample_deal(rng) for _ in range(3000)]
    drawn = Counter((*map(frozenset, deal.hands), frozenset(deal.envelope)) for deal in deals)
    assert len(drawn) == view.deal_count()
    assert chisquare(list(drawn.values())).pvalue > 0.001


@pytest.mark.parametrize("rules", VARIANTS, ids=variant_id)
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
            assert (twin.observation() == view.observation()).all()
            assert (twin.action_mask("compact-accuse") == view.action_mask("compact-accuse")).all()
            for name in ("_table", "_own", "_history"):
                assert getattr(twin, name).tobytes() == getattr(view, name).tobytes()
    assert redealt > 3 * rules.players


def test_a_view_holds_nothing_of_its_game():
    view = position(Rules(), 0, 30).view(0)
    assert set(vars(view)) == {"rules", "seat", "_table", "_own", "_beliefs", "_odds", "_history"}
    assert view._table.base is view._own.base is None
