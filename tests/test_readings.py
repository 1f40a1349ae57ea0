"""Each reading against values worked by hand, the degenerate cases, and the coverage of intervals."""

import json
import math
import pickle
import random
from math import inf, nan, sqrt

import pytest
from pytest import approx

from online_regression import DecayingRegression, ExactRegression, Fit, OnlineRegression, WindowedRegression
from tests.data import UNTIMED, XS, YS, by_batch, by_update, updated

# With two degrees of freedom, Student's t has closed forms.
T_95 = 0.95 * sqrt(2 / (1 - 0.95**2))


def p_value(t):
    return 1 - abs(t) / sqrt(2 + t * t)


BY_HAND = {
    "n": 4, "total_weight": 4, "mean_x": 1.5, "mean_y": 2.75, "ss_x": 5, "ss_xy": 5.5,
    "std_x": sqrt(5 / 3), "std_y": sqrt(8.75 / 3), "covariance": 5.5 / 3, "slope": 1.1, "intercept": 1.1,
    "ss_total": 8.75, "ss_model": 6.05, "ss_error": 2.7, "df_error": 2, "f_statistic": 6.05 / 1.35,
    "correlation": 5.5 / sqrt(5 * 8.75), "r_squared": 6.05 / 8.75, "non_determination": 2.7 / 8.75,
    "adjusted_r_squared": 1 - 1.35 / (8.75 / 3), "mean_squared_residual": 0.675, "rmse": sqrt(0.675),
    "residual_variance": 1.35, "residual_stderr": sqrt(1.35), "slope_stderr": sqrt(0.27),
    "intercept_stderr": sqrt(0.945), "slope_t": 1.1 / sqrt(0.27), "intercept_t": 1.1 / sqrt(0.945),
    "slope_p_value": p_value(1.1 / sqrt(0.27)), "intercept_p_value": p_value(1.1 / sqrt(0.945)),
}  # fmt: skip


@pytest.fixture(params=["online", "exact", "window", "endless half-life", "snapshot"])
def model(request):
    if request.param == "snapshot":
        return by_update(XS, YS).snapshot()
    return updated(UNTIMED.get(request.param, lambda: DecayingRegression(1e300))(), XS, YS)


def test_every_property(model):
    assert model.to_dict() == approx(BY_HAND, rel=1e-13)
    assert {name: getattr(model, name) for name in BY_HAND} == model.to_dict()


def test_the_line(model):
    assert model.slope == approx(model.correlation * model.std_y / model.std_x)
    assert (model.predict(10), model.residual(2, 2), model.solve_x(12.1)) == approx((12.1, -1.3, 10))
    assert model.predict_z(2) == approx(2 * BY_HAND["correlation"])
    assert model.decompose(3, 5)._asdict() == approx({"total": 2.25, "model": 1.65, "error": 0.6})


def test_the_anova_table(model):
    table = model.anova()
    assert [*table.model, *table.error, *table.total] == approx([1, 6.05, 6.05, 2, 2.7, 1.35, 3, 8.75, 8.75 / 3])
    assert (table.f, table.p_value) == approx((BY_HAND["f_statistic"], BY_HAND["slope_p_value"]))


def test_tests_and_intervals(model):
    def around(centre, variance):
        return approx((centre - T_95 * sqrt(variance), centre + T_95 * sqrt(variance)), rel=1e-12)

    of_mean = 1.35 * (1 / 4 + 3.5**2 / 5)
    assert model.slope_test(1) == approx((0.1 / sqrt(0.27), p_value(0.1 / sqrt(0.27))))
    assert model.slope_interval() == around(1.1, 0.27)
    assert model.intercept_interval() == around(1.1, 0.945)
    assert model.mean_interval(5) == around(6.6, of_mean)
    assert model.prediction_interval(5) == around(6.6, of_mean + 1.35)
    assert model.prediction_interval(5, 0.95, weight=4) == around(6.6, of_mean + 1.35 / 4)
    assert model.studentized_residual(5, 10) == approx(3.4 / sqrt(of_mean + 1.35))


def test_through_the_origin(model):
    fit, error = model.through_origin(), 39 - 22**2 / 14
    stderr = sqrt(error / 3 / 14)
    assert (fit.n, fit.df_error, fit.slope, fit.predict(7)) == approx((4, 3, 22 / 14, 11))
    assert (fit.ss_total, fit.ss_model, fit.ss_error, fit.r_squared) == approx((39, 39 - error, error, 1 - error / 39))
    assert (fit.residual_stderr, fit.slope_stderr, fit.slope_t) == approx((sqrt(error / 3), stderr, 22 / 14 / stderr))


def test_through_the_origin_needs_no_spread_in_x():
    assert by_update([2, 2], [3, 5]).through_origin()[:3] == approx((2, 2, 0.5))
    assert math.isnan(by_update([0, 0], [3, 5]).through_origin().slope)
    assert math.isnan(OnlineRegression().through_origin().slope)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("kind", UNTIMED)
def test_solve_x_interval_ends_where_the_mean_interval_meets_y(kind, sign):
    model = updated(UNTIMED[kind](), range(40), [sign * (x + x % 5) for x in range(40)])
    low, high = model.solve_x_interval(sign * 90, 0.9)
    assert low < model.solve_x(sign * 90) < high
    assert max(map(abs, model.mean_interval(low, 0.9))) == approx(90, rel=1e-12)
    assert min(map(abs, model.mean_interval(high, 0.9))) == approx(90, rel=1e-12)


def test_solve_x_interval_is_unbounded_unless_the_slope_is_significant(model):
    assert model.solve_x_interval(10) == (-inf, inf)
    assert by_update([0, 1, 2], [0, 1, 0]).solve_x_interval(10) == (-inf, inf)
    assert by_update([0, 1, 2], [0, 2, 4]).solve_x_interval(10) == (5, 5)


@pytest.mark.parametrize("level", [0, 1, 95, -0.5, nan])
def test_a_level_must_be_a_probability(level):
    with pytest.raises(ValueError, match="between 0 and 1"):
        OnlineRegression().slope_interval(level)


def inference(fit):
    intervals = [fit.slope_interval(), fit.intercept_interval(), fit.mean_interval(1), fit.prediction_interval(1)]
    readings = [fit.slope_stderr, fit.intercept_stderr, fit.slope_t, fit.slope_p_value, fit.intercept_p_value]
    return [
        *readings,
        fit.studentized_residual(1, 1),
        *fit.solve_x_interval(1),
        *(x for ends in intervals for x in ends),
    ]


@pytest.mark.parametrize("kind", UNTIMED)
class TestDegenerateData:
    @pytest.mark.parametrize(
        ("xs", "ys", "reason"), [([], [], "at least two"), ([1], [2], "at least two"), ([1] * 3, XS[:3], "x never")]
    )
    def test_no_line(self, kind, xs, ys, reason):
        model = updated(UNTIMED[kind](), xs, ys)
        line = [model.slope, model.intercept, model.predict(1), model.residual(1, 1), model.solve_x(1)]
        assert all(map(math.isnan, [*line, model.correlation, model.r_squared, model.anova().f, *inference(model)]))
        assert reason in model.summary()

    def test_two_points(self, kind):
        model = updated(UNTIMED[kind](), [1, 3], [5, 1])
        assert (model.slope, model.intercept) == approx((-2, 7))
        assert (model.correlation, model.r_squared) == (-1, 1)
        assert all(map(math.isnan, inference(model)))
        assert "no degree of freedom" in model.summary()
        assert math.isnan(updated(UNTIMED[kind](), [1, 3], [5, 5]).correlation)

    def test_y_never_varied(self, kind):
        model = updated(UNTIMED[kind](), XS, [0.3] * 4)
        assert (model.slope, model.slope_stderr, model.intercept_stderr, model.slope_interval()) == (0, 0, 0, (0, 0))
        assert all(map(math.isnan, [model.correlation, model.slope_t, model.slope_p_value, model.solve_x(1)]))
        assert "y never varied" in model.summary()

    def test_on_a_sloped_line(self, kind):
        model = updated(UNTIMED[kind](), [0.5, 1, 3, 7], [1.5, 0, -6, -18])
        assert (model.correlation, model.r_squared) == (-1, 1)
        assert model.slope_stderr <= (0 if isinstance(model, ExactRegression) else 1e-15)
        assert model.slope_p_value < 1e-25


def test_a_snapshot_stays_as_it_was_and_pickles():
    for make in UNTIMED.values():
        model = updated(make(), XS, YS)
        fit, readings = model.snapshot(), model.to_dict()
        model.update(9, 9)
        restored = pickle.loads(pickle.dumps(fit))
        assert isinstance(fit, Fit)
        assert fit.to_dict() == readings == restored.to_dict()
        assert restored == fit != model.snapshot()
        with pytest.raises(AttributeError):
            fit.slope = 2


def test_to_dict_is_plain_data():
    assert json.loads(json.dumps(by_update(XS, YS).to_dict()))["n"] == 4


def test_95_percent_intervals_cover_95_percent():
    generator, trials = random.Random(11), 4000
    hits = dict.fromkeys(["slope", "intercept", "mean", "prediction", "solve_x"], 0)
    xs, weights = range(8), [1, 4] * 4
    for _ in range(trials):
        fit = by_batch(xs, [2 + 3 * x + generator.gauss(0, w**-0.5) for x, w in zip(xs, weights, strict=True)], weights)
        for name, (low, high), truth in [
            ("slope", fit.slope_interval(), 3),
            ("intercept", fit.intercept_interval(), 2),
            ("mean", fit.mean_interval(10), 32),
            ("prediction", fit.prediction_interval(10), generator.gauss(32, 1)),
            ("solve_x", fit.solve_x_interval(62), 20),
        ]:
            hits[name] += low <= truth <= high
    assert {name: count / trials for name, count in hits.items()} == approx(dict.fromkeys(hits, 0.95), abs=0.011)


def test_repr_names_the_kind_and_the_line():
    assert repr(updated(WindowedRegression(9), XS, YS)) == "<WindowedRegression n=4 slope=1.1 intercept=1.1>"
