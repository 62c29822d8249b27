"""95% intervals over whole deals, since the games of one deal are not independent.

A plain bootstrap knows only the results that it has seen, so it is too sure of itself near 0 and 1 and on few deals.
Here the deals get random weights (a Bayesian bootstrap), and each bound adds one deal that is as extreme as a deal
can be. This is Gaffke's bound. For deals that are simply won or lost, it is the Clopper-Pearson interval.
"""

import numpy as np

TAIL = 0.025
_DRAWS, _DRAWS_IN_TAIL = 10_000, 50


def extra_deal_weights(draws: int) -> np.ndarray:
    """The weight of the extreme deal in each draw: exponential, as any deal's, but evenly spread to lessen noise."""
    return -np.log((np.arange(draws) + 0.5) / draws)


def mean_interval(by_deal: np.ndarray, low: float = 0.0, high: float = 1.0, tail: float = TAIL) -> list[float]:
    """The interval of the mean of one figure for each deal, which lies between `low` and `high`.

    Each bound is wrong with a chance of `tail` at most.
    """
    values, counts = np.unique(by_deal, return_counts=True)
    if len(values) == 1:
        mean, unseen = float(values[0]), 1 - tail ** (1 / len(by_deal))
        return [mean - unseen * (mean - low), mean + unseen * (high - mean)]
    # The weights of equal deals add up to a gamma variable. A fixed seed makes the bounds depend on the data alone.
    draws = max(_DRAWS, round(_DRAWS_IN_TAIL / tail))
    weights = np.random.default_rng(0).gamma(counts, size=(draws, len(counts)))
    extra = extra_deal_weights(draws)
    sums, totals = weights @ values, weights.sum(axis=1) + extra
    return [
        float(np.quantile((sums + extra * low) / totals, tail)),
        float(np.quantile((sums + extra * high) / totals, 1 - tail)),
    ]
