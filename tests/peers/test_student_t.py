"""Student's t against mpmath, over the whole promised range."""

import itertools
import math
import random
import sys

import pytest

from online_regression._student_t import critical_value, two_sided_p, upper_quantile

pytestmark = pytest.mark.peers

TOLERANCE = 1e-11
# Both sides of every change of method are here.
DFS = [1e-6, 1e-4, 0.00199, 0.002, 0.03, 0.5, 0.99, 1, 1.5, 2, 3, 7.3, 13.99, 14, 25, 59.9, 60, 1e3, 1e5, 1e8, 1e12]
TAILS = [1e-300, 1e-100, 1e-20, 1e-6, 1e-3, 0.01, 0.05, 0.3, 0.49, 0.5, 0.9, 0.9999, 1 - 1e-6, 1 - 1e-12]
LEVELS = [1e-300, 1e-12, 5e-7, 1e-6, 1e-4, 0.01, 0.38, 0.5, 0.51, 0.8, 0.95, 0.99, 0.999, 1 - 1e-15]


@pytest.fixture(scope="module")
def mp():
    import mpmath

    with mpmath.workdps(60):
        yield mpmath


def reference(mp, t, df):
    """Return P(|T| ≥ t), P(|T| ≤ t) and the derivative of the latter with respect to log t."""
    t, df = mp.mpf(t), mp.mpf(df)
    a, x, y = df / 2, df / (df + t * t), t * t / (df + t * t)
    slope = 2 * x**a * mp.sqrt(y) / mp.beta(a, 0.5)
    if x < 0.7:
        tail = slope / df * mp.hyp2f1(a + 0.5, 1, a + 1, x)
        return tail, 1 - tail, slope
    with mp.workdps(60 + int(-a * mp.log10(x))):  # as many more digits as the subtraction loses
        y = t * t / (df + t * t)
        level = 2 * (1 - y) ** a * mp.sqrt(y) / mp.beta(a, 0.5) * mp.hyp2f1(a + 0.5, 1, 1.5, y, maxterms=10**5)
        return 1 - level, level, slope


def random_points(seed, count=1500):
    """Yield a probability and a df."""
    generator = random.Random(seed)
    for _ in range(count):
        df = 10 ** generator.uniform(*generator.choice([(-6, 0), (0, 2), (0, 12)]))
        yield 10 ** -generator.uniform(0, generator.choice([1, 7, 300])), df


def tail_error(mp, t, df):
    return abs(two_sided_p(t, df) / reference(mp, t, df)[0] - 1)


def quantile_error(mp, function, probability, df):
    """Return the relative error in t, to first order. An inf is right if the largest float is too small."""
    t = function(probability, df)
    tail, level, slope = reference(mp, min(t, sys.float_info.max), df)
    shortfall = tail - probability if function is upper_quantile else probability - level
    return 0 if t == math.inf and shortfall > 0 else abs(shortfall / slope)


@pytest.mark.parametrize("df", DFS)
def test_tail_on_a_grid(mp, df):
    seams = [seam * side for seam in (0.5, math.sqrt(df), math.sqrt(df * (math.e - 1))) for side in (0.9999, 1.0001)]
    for t in [1e-300, 1e-8, 0.1, 1, 2, 3, 5, 10, 37, 1e3, 1e20, 1e160, 1e308, *seams]:
        if df / 2 * mp.log1p(mp.mpf(t) ** 2 / df) < 695:
            assert tail_error(mp, t, df) <= TOLERANCE, t
        else:
            assert two_sided_p(t, df) < 1e-300, t


def test_tail_at_random_points(mp):
    for tail, df in random_points(1):
        t = min(upper_quantile(tail, df), 1e308)
        assert tail_error(mp, t, df) <= TOLERANCE, (t, df)


@pytest.mark.parametrize(("function", "grid"), [(upper_quantile, TAILS), (critical_value, LEVELS)])
def test_quantiles(mp, function, grid):
    for probability, df in [*itertools.product(grid, DFS), *random_points(2)]:
        assert quantile_error(mp, function, probability, df) <= TOLERANCE, (probability, df)
