"""Coverage, by simulation from known truths."""

import choix
import numpy as np
import pytest
from scipy import stats

from cluedo_agents.arena.intervals import mean_interval
from cluedo_agents.arena.ratings import anchors, nash_averages, rating_intervals, ratings, sure_cycles

ELO = 400 / np.log(10)


@pytest.mark.parametrize("deals", [1, 3, 30, 1000])
def test_deals_that_are_won_or_lost_whole_are_covered_at_every_rate(deals):
    """The rotations of a deal all alike are the hardest case. Coverage is summed exactly."""
    wins = np.arange(min(deals, 40) + 1)
    bounds = np.array([mean_interval(np.arange(deals) < count) for count in wins])
    assert (np.diff(bounds, axis=0) > 0).all()
    for rate in np.geomspace(0.01, min(deals * 0.99, 20), 60) / deals:
        covered = (bounds[:, 0] <= rate) & (rate <= bounds[:, 1])
        assert stats.binom.pmf(wins, deals, rate)[covered].sum() > 0.945
    exact = stats.binomtest(1, deals).proportion_ci()
    assert bounds[1] == pytest.approx([exact.low, exact.high], rel=0.1)


@pytest.mark.parametrize(("deals", "rate"), [(2, 0.25), (5, 0.9), (100, 0.005), (1000, 0.0006), (1000, 0.999)])
def test_win_rates_near_the_ends_and_on_few_deals_are_covered(deals, rate):
    samples = np.sort(np.random.default_rng(1).binomial(4, rate, (300, deals)) / 4)
    kinds, counts = np.unique(samples, axis=0, return_counts=True)
    low, high = np.transpose([mean_interval(kind) for kind in kinds])
    assert counts[(low <= rate) & (rate <= high)].sum() >= 0.95 * 300


def test_one_win_raises_the_upper_bound_and_many_deals_give_the_usual_width():
    assert mean_interval(np.zeros(100)) == [0, pytest.approx(0.0362, abs=1e-4)]
    assert mean_interval(np.eye(1000)[0] / 4)[1] > mean_interval(np.zeros(1000))[1]
    shares = np.random.default_rng(0).binomial(4, 0.25, 2000) / 4
    assert np.ptp(mean_interval(shares)) == pytest.approx(2 * 1.96 * stats.sem(shares), rel=0.06)


def test_the_fit_is_that_of_choix():
    beats = np.random.default_rng(0).integers(0, 50, (6, 6)) * (1 - np.eye(6))
    beats[0], beats[1] = 0, beats[1] * 1000
    expected = choix.ilsr_pairwise_dense(beats + 0.5 * (1 - np.eye(6)), max_iter=10_000)
    assert np.diff(ratings(beats)) == pytest.approx(ELO * np.diff(expected), abs=0.01)


@pytest.mark.parametrize(
    ("rated", "expected"),
    [
        ([0, 500, -500], [0, 1, 2]),
        ([0, -900, 50], [0, 2]),
        ([2000, 0, 50, -900, -950, -990], [1, 2]),
        ([900, -900], [0, 1]),
    ],
)
def test_zero_is_the_mean_of_all_but_those_who_are_far_away(rated, expected):
    assert np.flatnonzero(anchors(np.array(rated))).tolist() == expected


def simulated(truth, deals, rng, games=4):
    odds = 1 / (1 + np.exp((truth[None] - truth[:, None]) / ELO))
    wins = np.triu(rng.binomial(games, odds, (deals, *odds.shape)), 1)
    return wins + np.triu(games - wins, 1).swapaxes(1, 2)


@pytest.mark.parametrize(
    ("truth", "deals"),
    [([0, 0], 1), ([0, 0, 0], 3), ([400, -400], 20), ([500, 400, -900], 5), ([350, 300, -650], 50), ([60, -60], 200)],
)
def test_ratings_are_covered_on_few_deals_and_for_agents_that_hardly_win(truth, deals):
    truth, rng = np.array(truth), np.random.default_rng(2)
    covered = []
    for _ in range(40):
        beats = simulated(truth, deals, rng)
        low, high = rating_intervals(beats, 4, 4).T
        on_this_scale = truth - truth[anchors(ratings(beats.sum(axis=0)))].mean()
        covered.append((low <= on_this_scale) & (on_this_scale <= high))
    assert np.mean(covered, axis=0).min() >= 0.92


@pytest.mark.parametrize("others", [[-9000], [-1300], [9000], [-9000, -9000]])
def test_agents_that_hardly_ever_win_or_lose_leave_the_other_intervals_narrow(others):
    beats = simulated(np.array([50, 0, -50, *others]), 500, np.random.default_rng(0))
    alone = np.ptp(rating_intervals(beats[:, :3, :3], 4, 4), axis=1)
    assert np.ptp(rating_intervals(beats, 4, 4)[:3], axis=1) == pytest.approx(alone, rel=0.25)
    assert ratings(beats.sum(axis=0))[:3] == pytest.approx([50, 0, -50], abs=12)


def test_rating_intervals_have_the_usual_width_on_many_deals():
    beats = simulated(np.zeros(2), 5000, np.random.default_rng(0))
    error = ELO / np.sqrt(4 * 5000)  # of half the log-odds of a fair coin
    assert np.ptp(rating_intervals(beats, 4, 4)[0]) == pytest.approx(2 * 1.96 * error, rel=0.15)


def noisy_margins(leads, deals, rng):
    upper = np.triu(np.where(rng.random((deals, *leads.shape)) < (1 + leads) / 2, 1.0, -1.0), 1)
    return upper - upper.swapaxes(1, 2)


def test_a_true_cycle_is_found_with_its_nash_mixture():
    leads = np.array([[0, 2, -4, 5], [-2, 0, 2, 5], [4, -2, 0, 5], [-5, -5, -5, 0]]) / 10
    assert sure_cycles(noisy_margins(leads, 1000, np.random.default_rng(0))) == [[0, 1, 2]]
    weights, averages = nash_averages(leads)
    assert (weights.tolist(), averages.tolist()) == ([0.25, 0.5, 0.25, 0], [0, 0, 0, -0.5])
    twice = [0, 1, 2, 3, 0]
    assert nash_averages(leads[np.ix_(twice, twice)])[1].tolist() == averages[twice].tolist()


def test_a_cycle_that_holds_only_pair_by_pair_is_not_claimed_among_many_agents():
    lead = np.repeat([1.0, -1.0], [63, 37])
    assert mean_interval(lead, -1)[0] > 0
    margins = np.zeros((100, 8, 8))
    margins[:, [0, 1, 2], [1, 2, 0]] = lead[:, None]
    margins -= margins.swapaxes(1, 2)
    assert sure_cycles(margins[:, :3, :3]) == [[0, 1, 2]]
    assert sure_cycles(margins) == []
