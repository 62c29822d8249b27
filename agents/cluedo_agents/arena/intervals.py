"""95% intervals by resampling whole deals, since the games of one deal are not independent."""

from collections.abc import Iterator

import numpy as np

RESAMPLES = 2000
Array = np.ndarray


def resampled_sums(by_deal: Array, resamples: int = RESAMPLES) -> Iterator[Array]:
    """The sum over deals, for each of many bootstrap samples. It depends on nothing but the data."""
    deals, rng = len(by_deal), np.random.default_rng(0)
    kinds, counts = np.unique(by_deal.reshape(deals, -1), axis=0, return_counts=True)
    kinds = kinds.astype(float)
    for _ in range(resamples):
        yield (rng.multinomial(deals, counts / deals) @ kinds).reshape(by_deal.shape[1:])


def mean_interval(by_deal: Array, low: float = 0.0, high: float = 1.0) -> list[float]:
    """The interval of the mean of one figure for each deal, which lies between `low` and `high`."""
    deals, mean = len(by_deal), float(by_deal.mean())
    values, counts = np.unique(by_deal, return_counts=True)
    if len(values) == 1:
        # Resampling would claim certainty. This share of other deals could have been missed by chance.
        missed = 1 - 0.025 ** (1 / deals)
        return [mean - missed * (mean - low), mean + missed * (high - mean)]
    means = np.random.default_rng(0).multinomial(deals, counts / deals, 5 * RESAMPLES) @ values / deals
    return np.quantile(means, [0.025, 0.975]).tolist()
