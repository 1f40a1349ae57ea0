"""Windows and decay: known faults, clocks, and the coverage of intervals under decay."""

import math
import random
from decimal import Decimal
from fractions import Fraction
from itertools import permutations

import pytest
from pytest import approx

from online_regression import DecayingRegression, WindowedRegression
from tests.data import XS, YS, updated
from tests.oracle import assert_fits, exact_fit

TIMED = [lambda: WindowedRegression(duration=10), lambda: DecayingRegression(10, clock="time")]
COUNTED = [lambda: WindowedRegression(size=10), lambda: DecayingRegression(10)]


def timed(model, points):
    for x, y in points:
        model.update(x, y, at=x)
    return model


def test_a_spike_that_has_left_leaves_no_trace():
    model = updated(WindowedRegression(size=3), [0, 1e9, 1, 2, 3], [0, 1e9, 2, 4, 7])
    assert (model.slope, model.correlation) == approx((2.5, 5 / math.sqrt(2 * 38 / 3)), rel=1e-15)


def test_a_window_over_constant_y_is_exactly_flat():
    model = updated(WindowedRegression(size=3), range(6), [9.7, 3.1, 0.4, 0.3, 0.3, 0.3])
    assert model.slope == 0
    assert math.isnan(model.correlation)


def test_events_at_the_same_time_all_count():
    model = timed(WindowedRegression(duration=10), [(5, 1), (5, 3), (6, 4)])
    assert (model.n, model.slope) == (3, approx(2))


def test_the_window_is_open_at_its_old_end_and_counts_what_it_drops():
    model = timed(WindowedRegression(duration=10), [(0, 0), (10, 1), (0, 5), (0.5, 3)])
    assert (model.n, model.dropped, model.now) == (2, 1, 10)
    model.advance(20)
    assert (model.n, model.dropped, model.now) == (0, 1, 20)


def test_nanosecond_times_are_exact():
    start = 1_800_000_000_000_000_001
    model = timed(WindowedRegression(duration=3), [(start + step, step**2) for step in range(6)])
    assert (model.n, model.now, model.slope) == (3, start + 5, approx(8))


def test_a_window_and_its_copies_go_their_own_ways():
    model = updated(WindowedRegression(size=4), XS[:2], YS[:2])
    first = model.copy()
    updated(model, [7] * 5, [7] * 5)
    second = first.copy()
    updated(first, [8], [8])
    assert_fits(updated(second, XS[2:], YS[2:]), XS, YS)
    assert_fits(first, [*XS[:2], 8], [*YS[:2], 8])
    assert_fits(model, [7] * 4, [7] * 4)


def test_late_events_leave_few_runs_to_combine():
    generator, model = random.Random(2), WindowedRegression(duration=2000)
    for now in range(10_000):
        model.update(now, now % 7, at=now - (generator.uniform(0, 2000) if now % 10 == 0 else 0))
        assert len(model._state.runs) <= 2 * math.log2(2000)
    assert sum(len(run.events) for run in model._state.runs) < 3 * 2000


@pytest.mark.parametrize("points", list(permutations([(0, 0), (1, 2), (3, 3)])))
def test_decay_by_time_does_not_depend_on_the_order_of_arrival(points):
    assert timed(DecayingRegression(1, clock="time"), points).slope == approx(18 / 23, rel=1e-15)


@pytest.mark.parametrize("half_life", [0.002, 0.1, 1, 1e9])
def test_two_points_give_their_own_line_at_any_half_life(half_life):
    model = timed(DecayingRegression(half_life, clock="time"), [(0, 0), (1, 2)])
    assert (model.slope, model.intercept) == approx((2, 0), abs=1e-14)


@pytest.mark.parametrize("gap", [100, 899, 901, 1050, 10_000])
def test_after_a_long_gap_the_fit_is_that_of_the_new_points(gap):
    model = timed(DecayingRegression(1, clock="time"), [(0, 9), (1, -9), (2, 4)])
    for x, y in zip(XS, YS, strict=True):
        model.update(x, y, at=gap)
    assert (model.slope, model.intercept, model.slope_stderr) == approx((1.1, 1.1, math.sqrt(0.27)), rel=1e-13)


def by_single_rows(model, xs, ys, times):
    for x, y, at in zip(xs, ys, times, strict=True):
        model.update(x, y, at=at)


def by_one_batch(model, xs, ys, times):
    model.update_many(xs, ys, at=times)


each_way = pytest.mark.parametrize("feed", [by_single_rows, by_one_batch])
each_value = pytest.mark.parametrize("value", [0.0, 5.0, Decimal("5.1"), 1_800_000_000_000_000_001])


def assert_right_or_nan(model, xs, ys, ages):
    exact = exact_fit(xs, ys, [Fraction(1, 2**age) for age in ages])
    assert math.isnan(model.slope) or model.slope == approx(float(exact.slope), rel=1e-5)


@each_way
@each_value
def test_while_x_is_stuck_the_slope_is_right_or_nan(feed, value):
    xs, ys, times = [value - 2000, value - 1000, value], [1, 3, 2], [0, 0, 0]
    model = DecayingRegression(1, clock="time")
    feed(model, xs, ys, times)
    for now in range(1, 1100):
        feed(model, [value] * 3, [1, 2, 5], [now] * 3)
        xs, ys, times = xs + [value] * 3, [*ys, 1, 2, 5], times + [now] * 3
        if now < 70 or now % 50 == 0:
            assert_right_or_nan(model, xs, ys, [now - at for at in times])
        assert now > 20 or not math.isnan(model.slope)
    assert math.isnan(model.slope)
    model.update(value + 1, 7, at=now)
    assert model.slope == approx(7 - 8 / 3)


@each_way
@each_value
@pytest.mark.parametrize("gap", [10, 40, 60, 110, 300, 520, 850])
def test_one_x_after_a_long_gap_gives_the_right_slope_or_nan(feed, value, gap):
    xs, ys = [value - 5, value - 4, value - 3] + [value] * 4, [1, 3, 2, 1, 2, 4, 3]
    model = DecayingRegression(1, clock="time")
    feed(model, xs[:3], ys[:3], [0] * 3)
    feed(model, xs[3:], ys[3:], [gap] * 4)
    assert_right_or_nan(model, xs, ys, [gap] * 3 + [0] * 4)
    # As the gap grows, the variance of the slope tends to σ²·(50 + 12²/4) / 50², with σ² = 5/3.
    assert math.isnan(model.slope_stderr) or model.slope_stderr == approx(math.sqrt(5 / 3 * 86) / 50, rel=0.01)


@each_way
@each_value
def test_a_y_that_stands_still_ends_exactly_flat(feed, value):
    model = DecayingRegression(1, clock="time")
    feed(model, [0, 1, 2], [value + 1, value + 3, value + 2], [0] * 3)
    for now in range(1, 1100):
        feed(model, [0, 1, 3], [value] * 3, [now] * 3)
        assert not math.isnan(model.slope)
    assert (model.slope, model.residual(9, value), model.std_y) == (0, 0, 0)


@pytest.mark.parametrize("duration", [Decimal("0.1"), Decimal("0.3"), Fraction(7, 10), 3])
def test_decimal_times_leave_the_window_exactly_on_time(duration):
    model = WindowedRegression(duration=duration)
    for tenths in range(700):
        model.update(1, 1, at=Decimal(tenths) / 10)
        assert model.n == min(tenths + 1, 10 * duration)


def test_time_passing_shrinks_the_weight_and_leaves_the_line():
    model = timed(DecayingRegression(2, clock="time"), zip(XS, YS, strict=True))
    before = model.snapshot()
    model.advance(7)
    model.advance(1)
    assert (model.now, model.total_weight) == (7, approx(before.total_weight / 4))
    assert (model.slope, model.slope_stderr) == (before.slope, before.slope_stderr)


def test_errors_under_decay_follow_the_sandwich_formula():
    xs, ys = [0, 1, 3, 4, 7, 9], [1, 3, 2, 5, 4, 9]
    model, ws = updated(DecayingRegression(2), xs, ys), [0.5 ** ((5 - i) / 2) for i in range(6)]
    assert_fits(model, xs, ys, ws)

    def influence(x):
        """How much each y moves the line's value at x."""
        mean = model.mean_x
        return [w * (1 / sum(ws) + (x - mean) * (xi - mean) / model.ss_x) for xi, w in zip(xs, ws, strict=True)]

    # The expected SSE, for noise of variance 1, is the weighted sum of each residual's variance.
    expected = sum(ws[i] * sum(((i == j) - h) ** 2 for j, h in enumerate(influence(xs[i]))) for i in range(6))
    noise = math.sqrt(model.ss_error / expected)
    slope_influence = [b - a for a, b in zip(influence(0), influence(1), strict=True)]
    assert model.residual_stderr == approx(noise)
    assert model.intercept_stderr == approx(noise * math.hypot(*influence(0)))
    assert model.slope_stderr == approx(noise * math.hypot(*slope_influence))


@pytest.mark.parametrize("x_is_time", [True, False])
@pytest.mark.parametrize("half_life", [20, 60])
def test_intervals_under_decay_cover_93_to_97_percent(half_life, x_is_time):
    generator, model, trials, now = random.Random(half_life), DecayingRegression(half_life), 2500, 0
    hits = [0, 0, 0]
    for _ in range(trials):
        rows = 3 * half_life  # enough to make one trial all but independent of the last
        xs = range(now, now + rows) if x_is_time else [10 * generator.random() for _ in range(rows)]
        model.update_many(xs, [2 + 0.5 * x + generator.gauss(0, 1) for x in xs])
        now, mean = now + rows, 2 + 0.5 * xs[-1]
        intervals = model.slope_interval(), model.mean_interval(xs[-1]), model.prediction_interval(xs[-1])
        for index, ((low, high), truth) in enumerate(
            zip(intervals, [0.5, mean, generator.gauss(mean, 1)], strict=True)
        ):
            hits[index] += low <= truth <= high
    assert all(0.93 <= count / trials <= 0.97 for count in hits), hits


@pytest.mark.parametrize("make", TIMED)
def test_a_timed_model_needs_finite_times(make):
    model = make()
    for call in (lambda: model.update(1, 1), lambda: model.update_many([1], [1])):
        with pytest.raises(TypeError, match="pass `at`"):
            call()
    for call in (lambda: model.update(1, 1, at=math.nan), lambda: model.advance(math.inf)):
        with pytest.raises(ValueError, match=r"at is NaN|finite"):
            call()
    with pytest.raises(ValueError, match="index 1"):
        model.update_many([1, 2], [1, math.nan], at=[50, 60])
    assert (model, model.now) == (make(), None)


@pytest.mark.parametrize("make", COUNTED)
def test_a_counting_model_has_no_time_and_does_not_merge(make):
    for call in (lambda: make().update(1, 1, at=1), lambda: make().update_many([1], [1], at=[1])):
        with pytest.raises(TypeError, match="takes no `at`"):
            call()
    with pytest.raises(TypeError, match="no time"):
        make().advance(1)
    with pytest.raises(ValueError, match="no shared order"):
        make().merge(make())


@pytest.mark.parametrize("make", TIMED)
def test_settings_must_match_to_merge(make):
    for other in (WindowedRegression(duration=11), DecayingRegression(11, clock="time")):
        with pytest.raises((TypeError, ValueError), match=r"settings differ|kinds must match"):
            make().merge(other)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        *[(WindowedRegression, given) for given in ({}, {"size": 0}, {"size": 2.5}, {"size": 1, "duration": 1})],
        *[(DecayingRegression, {"half_life": value}) for value in (0, -1, math.nan, math.inf, "3")],
        (DecayingRegression, {"half_life": 1, "clock": "wall"}),
    ],
)
def test_wrong_settings_are_refused(kind, settings):
    with pytest.raises((TypeError, ValueError), match=r"size|half_life|clock|real number"):
        kind(**settings)
