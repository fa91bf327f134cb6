"""How far a count of right answers can be trusted, given that the pictures are only a sample."""

from scipy.stats import binomtest


def interval(right: int, count: int) -> tuple[float, float]:
    """Wilson's 95% interval for the accuracy. Unlike ± two standard errors, it holds for 10 right of 10."""
    low, high = binomtest(right, count).proportion_ci(method="wilson")
    return float(low), float(high)


def chance_of_gap(only_first: int, only_second: int) -> float:
    """McNemar's exact test: how often two equally good models would be at least this far apart.

    Only the pictures that one of them gets right, and the other wrong, say anything about that.
    """
    differing = only_first + only_second
    return float(binomtest(only_first, differing).pvalue) if differing else 1
