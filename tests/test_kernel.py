"""The accuracy promises, and the inputs on which streaming formulas are known to break."""

import math
import os
import random
from array import array
from decimal import Decimal
from fractions import Fraction
from functools import cache
from itertools import accumulate, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

import online_regression
from online_regression import OnlineRegression
from tests.builds import plain_package
from tests.data import HARD_SETS, WAYS, XS, YS, by_batch, by_merge, by_update, columns, hard_set, observations
from tests.oracle import assert_fits, digits, exact_fit

each_way = pytest.mark.parametrize("fit", WAYS)


@pytest.mark.skipif("EXPECTED_BUILD" not in os.environ, reason="either build may be installed")
def test_the_expected_build_is_the_one_under_test():
    assert os.environ["EXPECTED_BUILD"] == ("compiled" if online_regression.COMPILED else "plain")


@cache
def solved(name):
    xs, ys = hard_set(name, 100_000)
    return xs, ys, exact_fit(xs, ys)


@each_way
@pytest.mark.parametrize("name", HARD_SETS)
def test_promised_digits(name, fit):
    xs, ys, exact = solved(name)
    model = fit(xs, ys)
    intercept, errors = (10, 8) if "near-perfect" in name else (14, 13.5)
    promised = {"slope": 14.5, "intercept": intercept, "slope_stderr": errors, "intercept_stderr": errors}
    for reading, least in promised.items():
        assert digits(getattr(model, reading), getattr(exact, reading)) >= least, reading


@given(observations, st.integers(0, 1000))
def test_any_split_and_merge_tree_agrees_with_the_oracle(rows, seed):
    assert_fits(by_merge(*columns(rows), seed=seed, most_shards=6), *columns(rows))


@given(observations)
def test_every_prefix_agrees_with_the_oracle(rows):
    model = OnlineRegression()
    for count, row in enumerate(rows[:12], 1):
        model.update(*row)
        assert_fits(model, *columns(rows[:count]))


@given(observations)
def test_an_empty_model_is_the_identity(rows):
    model = by_update(*columns(rows))
    assert model + OnlineRegression() == model == OnlineRegression() + model


@given(observations, st.integers(-(10**20), 10**20), st.integers(-300, 300), st.integers(-300, 300))
def test_shifting_and_scaling_follow_the_algebra(rows, shift, x_power, y_power):
    xs, ys, weights = columns([(round(x) % 100, y, weight) for x, y, weight in rows])
    model = by_update(xs, ys, weights)
    scaled = by_update([math.ldexp(x, x_power) for x in xs], [math.ldexp(y, y_power) for y in ys], weights)
    shifted = by_update([x + shift for x in xs], ys, weights)
    assert scaled.slope == pytest.approx(math.ldexp(model.slope, y_power - x_power), rel=1e-15, abs=0, nan_ok=True)
    assert scaled.correlation == pytest.approx(model.correlation, rel=1e-14, abs=1e-40, nan_ok=True)
    assert shifted.correlation == pytest.approx(model.correlation, abs=1e-8, nan_ok=True)


@given(observations)
def test_the_builds_agree_to_the_bit(rows):
    def results(package):
        values = columns(rows)
        models = [package.OnlineRegression(), package.WindowedRegression(7), package.DecayingRegression(4)]
        for model in models:
            for row in rows:
                model.update(*row)
            model.update_many(*values)
        models.append(package.OnlineRegression())
        models[-1].update_many(values[0] * 8, values[1] * 8)
        grouped = package.GroupedRegression()
        grouped.update_many(array("q", [i % 2 for i in range(3 * len(rows))]), *(column * 3 for column in values))
        rolled = package.rolling(values[0], values[1], 5)
        return repr([[model.to_state(), model.to_dict()] for model in models] + [grouped.to_state(), rolled])

    assert not plain_package().COMPILED
    assert results(online_regression) == results(plain_package())


@each_way
@pytest.mark.parametrize(
    "points",
    [
        pytest.param([(1, 1, 1), (1 + 2**-50, 2, 1), (2, 5, 1), (3, 4, 1), (5, 9, 1)], id="nearly equal x at first"),
        pytest.param([(1e9, 1e9, 1e-12), (0.1, 0.3, 1e12), (0.2, 0.1, 1e12), (0.4, 0.7, 1e12)], id="a light outlier"),
        pytest.param([(0, 0, 1), (1e-170, 5, 1), (1, 1, 1), (2, 3, 1)], id="a distance whose square underflows"),
        pytest.param(
            [(0, 0, 1), (2.6e-154, 0, 1), (2.8e-154, 5, 1), (1, 1, 1), (2, 3, 1)], id="a spread that all but underflows"
        ),
        pytest.param([(1e9, 0, 1)] + [(i % 7 / 10, i % 11 / 10, 1) for i in range(999)], id="an outlier first"),
    ],
)
def test_awkward_orders_keep_their_digits(points, fit):
    model, exact = fit(*columns(points)), exact_fit(*columns(points))
    assert digits(model.slope, exact.slope) >= 14
    assert digits(model.ss_error, exact.ss_error) >= 14
    assert digits(model.predict(1), exact.intercept + exact.slope) >= 14  # some intercepts here are all but zero


def test_merging_lines_whose_squared_slopes_overflow():
    xs, ys = [x * 1e-100 for x in (1, 2, 3, 4)], [y * 1e100 for y in (1, 3, 2, 7)]
    model, exact = by_update(xs[:2], ys[:2]) + by_update(xs[2:], ys[2:]), exact_fit(xs, ys)
    for reading in ("slope", "ss_error", "slope_stderr", "intercept_stderr"):
        assert digits(getattr(model, reading), getattr(exact, reading)) >= 14, reading


def test_many_small_weights_keep_their_digits():
    # Doubling by merge reaches the count at which plain sums of W and SSE drop each new weight's low bits.
    model = by_update(XS, YS, [0.1] * 4)
    for _ in range(25):
        model += model
    for _ in range(25_000):
        for x, y in zip(XS, YS, strict=True):
            model.update(x, y, 0.1)
    copies = (2**25 + 25_000) * Fraction(0.1)
    assert digits(model.total_weight, 4 * copies) >= 15
    assert digits(model.ss_error, Fraction(27, 10) * copies) >= 15


def test_one_huge_outlier_is_a_stated_limit_which_the_exact_model_lacks():
    xs, ys = [1e12, 0.1, 0.2, 0.4], [2e12, 1.3, 1.1, 1.7]
    exact, model = exact_fit(xs, ys), online_regression.ExactRegression()
    model.update_many(xs, ys)
    assert digits(by_update(xs, ys).slope, exact.slope) >= 14.5
    assert digits(by_update(xs, ys).ss_error, exact.ss_error) >= 3
    assert (model.intercept, model.ss_error) == (float(exact.intercept), float(exact.ss_error))


@each_way
@pytest.mark.parametrize("copies", [1, 300])
class TestFaultsKnownFromOtherLibraries:
    def test_integer_nanoseconds(self, fit, copies):
        xs = [1_800_000_000_000_000_000 + 100 * x for x in XS] * copies
        for column in (xs, array("q", xs), [Decimal(x) for x in xs]):
            assert fit(column, YS * copies).slope == pytest.approx(0.011, rel=1e-15)
        assert fit(xs, YS * copies).residual(xs[3], 5) == pytest.approx(0.6, rel=1e-14)

    def test_constant_x_has_no_line(self, fit, copies):
        model = fit([0.1] * 3 * copies, [1, 2, 4] * copies)
        assert math.isnan(model.slope)
        assert (model.ss_x, model.mean_x) == (0, 0.1)

    def test_constant_y_has_a_slope_of_exactly_zero(self, fit, copies):
        model = fit([0, 1, 3] * copies, [0.1] * 3 * copies)
        assert (model.slope, model.intercept, model.ss_error) == (0, 0.1, 0)

    @pytest.mark.parametrize("scale", [1e100, 1e-100])
    def test_extreme_scales(self, fit, copies, scale):
        model = fit([x * scale for x in XS] * copies, [y * scale for y in YS] * copies)
        assert model.correlation == pytest.approx(math.sqrt(6.05 / 8.75), rel=1e-14)

    def test_a_weight_of_zero_adds_nothing(self, fit, copies):
        model = fit([0, 1, 2] + [3] * copies, [0, 2, 1] + [9] * copies, [1, 1, 1] + [0] * copies)
        assert (model.n, model.slope_stderr) == (3, pytest.approx(math.sqrt(0.75), rel=1e-14))

    def test_the_error_of_a_steep_line_does_not_cancel(self, fit, copies):
        model = fit(XS * copies, [1, 1e9 - 1, 2e9 - 1, 3e9 + 1] * copies)
        assert model.ss_error == pytest.approx(4 * copies, rel=1e-6)


def test_an_empty_model_plus_a_huge_one():
    huge = by_update([1e160], [1])
    assert OnlineRegression() + huge == huge == huge + OnlineRegression()
    assert (OnlineRegression() + huge).mean_x == 1e160


@each_way
def test_correlation_never_exceeds_one(fit):
    generator = random.Random(3)
    for _ in range(200):
        slope, xs = generator.uniform(-9, 9), [generator.random() for _ in range(generator.randrange(2, 40))]
        assert 1 - 1e-12 < abs(fit(xs, [slope * x for x in xs]).correlation) <= 1


@each_way
@given(st.integers(-320, 305), st.integers(-320, 305), st.sampled_from([1, 10]))
def test_at_any_scale_a_reading_is_right_or_nan_or_the_data_are_refused(fit, x_power, y_power, copies):
    xs, ys = [x * 10.0**x_power for x in XS] * copies, [y * 10.0**y_power for y in YS] * copies
    is_promised = max(abs(x_power), abs(y_power)) <= 100
    try:
        model = fit(xs, ys)
    except ValueError:
        assert not is_promised
        return
    exact = exact_fit(xs, ys)
    for reading in ("slope", "intercept", "ss_x", "ss_error", "ss_total", "slope_stderr", "intercept_stderr"):
        value, expected = getattr(model, reading), getattr(exact, reading)
        is_right = digits(value, expected) >= 13 or (math.isfinite(value) and abs(Fraction(value) - expected) < 1e-320)
        assert is_right or (math.isnan(value) and not is_promised), reading


@each_way
@pytest.mark.parametrize("weight", [1e-50, 1e50])
def test_the_corners_of_the_promised_range_work_at_extreme_weights(fit, weight):
    for x_scale, y_scale, copies in product([1e-100, 1e100], [1e-100, 1e100], [1, 10]):
        values = [x * x_scale for x in XS] * copies, [y * y_scale for y in YS] * copies, [weight] * 4 * copies
        model, exact = fit(*values), exact_fit(*values)
        for reading in ("slope", "intercept", "ss_error", "slope_stderr", "intercept_stderr"):
            assert digits(getattr(model, reading), getattr(exact, reading)) >= 13, reading


@pytest.mark.parametrize("shape", ["walk", "steps", "spikes", "constant stretches", "wide and narrow integers"])
def test_blocks_that_do_not_continue_the_last_one(shape):
    generator, rows = random.Random(5), range(6000)

    xs = {
        "walk": lambda: list(accumulate(generator.gauss(0, 1) for _ in rows)),
        "steps": lambda: [10.0 ** (i // 512) + generator.random() for i in rows],
        "spikes": lambda: [1e140 if i == 700 else generator.random() for i in rows],
        "constant stretches": lambda: [(0.1, 1e-30, 0.0, 7.7)[i // 512 % 4] for i in rows],
        "wide and narrow integers": lambda: array("q", [2**53 - 3000 + i for i in rows]),
    }[shape]()
    ys = [i % 13 + i / 500 for i in rows]
    assert_fits(by_batch(xs, ys), xs, ys, tolerance=1e-14)
