"""An upper confidence bound on the number of wrong items, from a weighted sample drawn without replacement.

The bound holds however often it is looked at, and whenever the sample stops. It is found by betting, as Waudby-Smith
and Ramdas describe: a gambler bets on each draw that fewer items are wrong than some number. If that number is true,
then by Ville's inequality his wealth reaches 20 times his stake in at most one sample of 20. So where it does, the
number is ruled out with 95% confidence.
"""

from bisect import bisect_left

import numpy as np

CONFIDENCE = 0.95
# The stake is divided among gamblers who risk these shares of their wealth on each draw. The boldest wins most where
# nothing is wrong, and loses all to one wrong item.
_RISKED_SHARES = np.array([1, 0.9, 0.7, 0.5, 0.3, 0.15])
_STAKES = np.array([0.5, 0.1, 0.1, 0.1, 0.1, 0.1])


def most_wrong(weights: np.ndarray, is_wrong: np.ndarray) -> int:
    """Return how many of all items may be wrong.

    Args:
        weights: those of all items, in the order of drawing. Each draw took one of the rest with a chance in
            proportion to its weight.
        is_wrong: the verdicts on the first items.
    """
    checked_count = len(is_wrong)
    weight_left = weights[::-1].cumsum()[::-1][:checked_count]
    least_weight_left = np.minimum.accumulate(weights[::-1])[::-1][:checked_count]
    # Each draw gives an unbiased estimate of how many of the remaining items are wrong, as by Horvitz and Thompson.
    estimates = is_wrong * weight_left / weights[:checked_count]
    greatest_estimates = weight_left / least_weight_left
    found_before = is_wrong.cumsum() - is_wrong

    def is_ruled_out(wrong_count: int) -> bool:
        expected = wrong_count - found_before
        greatest_loss = greatest_estimates - expected
        gains = np.divide(expected - estimates, greatest_loss, out=np.zeros(checked_count), where=greatest_loss > 0)
        with np.errstate(divide="ignore"):
            log_wealth = np.log1p(np.outer(_RISKED_SHARES, gains.clip(-1))).sum(axis=1)
        return bool(np.logaddexp.reduce(log_wealth + np.log(_STAKES)) >= -np.log(1 - CONFIDENCE))

    found_count = int(is_wrong.sum())
    unchecked_count = len(weights) - checked_count
    greater_counts = range(found_count + 1, found_count + unchecked_count + 1)
    return found_count + bisect_left(greater_counts, True, key=is_ruled_out)
