"""Every reading that statsmodels, SciPy or mpmath has, against theirs."""

import random

import pytest

from online_regression import rolling
from tests.data import by_batch, by_update

pytestmark = pytest.mark.peers


def close_to(expected):
    return pytest.approx(expected, rel=1e-9, abs=1e-300)


def sample(n):
    generator = random.Random(n)
    xs = [generator.uniform(-3, 9) for _ in range(n)]
    return xs, [1 + 0.3 * x + generator.gauss(0, 1 + n / 100) for x in xs], [generator.uniform(0.2, 5) for _ in xs]


@pytest.fixture(params=[3, 4, 5, 10, 17, 100, 5000])
def data(request):
    return sample(request.param)


@pytest.mark.parametrize("is_weighted", [False, True])
def test_statsmodels(data, is_weighted):
    import statsmodels.api as sm

    xs, ys, weights = data
    design = sm.add_constant(xs)
    peer = (sm.WLS(ys, design, weights) if is_weighted else sm.OLS(ys, design)).fit()
    model = by_update(*data[: 2 + is_weighted])
    expected = {
        "n": peer.nobs, "ss_total": peer.centered_tss, "ss_model": peer.ess, "ss_error": peer.ssr,
        "df_error": peer.df_resid, "f_statistic": peer.fvalue, "r_squared": peer.rsquared,
        "adjusted_r_squared": peer.rsquared_adj, "residual_variance": peer.mse_resid,
    }  # fmt: skip
    for index, term in enumerate(["intercept", "slope"]):
        for suffix, values in {
            "": peer.params,
            "_stderr": peer.bse,
            "_t": peer.tvalues,
            "_p_value": peer.pvalues,
        }.items():
            expected[term + suffix] = values[index]
    assert {name: getattr(model, name) for name in expected} == close_to(expected)
    assert (model.anova().p_value, model.anova().total.ms) == close_to((peer.f_pvalue, peer.mse_total))
    test = peer.t_test("x1 = 0.25")
    assert model.slope_test(0.25) == close_to((test.tvalue.item(), test.pvalue.item()))
    new = peer.get_prediction([[1, 12]], **({"weights": [2.0]} if is_weighted else {}))
    for level in (0.5, 0.95, 0.999):
        assert [*model.intercept_interval(level), *model.slope_interval(level)] == close_to(
            peer.conf_int(1 - level).ravel()
        )
        assert model.mean_interval(12, level) == close_to(new.conf_int(alpha=1 - level)[0])
        interval = model.prediction_interval(12, level, 1 + is_weighted)
        assert interval == close_to(new.conf_int(obs=True, alpha=1 - level)[0])

    peer = sm.WLS(ys, xs, weights if is_weighted else 1.0).fit()
    slope = peer.params[0], peer.bse[0], peer.tvalues[0], peer.pvalues[0]
    sums = peer.uncentered_tss, peer.ess, peer.ssr, peer.rsquared
    assert model.through_origin() == close_to((peer.nobs, *slope, peer.mse_resid**0.5, peer.df_resid, *sums))


def test_a_new_points_score_is_the_externally_studentized_residual():
    import statsmodels.api as sm

    xs, ys, _ = sample(12)
    expected = sm.OLS(ys, sm.add_constant(xs)).fit().get_influence().resid_studentized_external[-1]
    assert by_update(xs[:-1], ys[:-1]).studentized_residual(xs[-1], ys[-1]) == close_to(expected)


def test_scipy_and_numpy(data):
    import numpy as np
    from scipy.stats import linregress

    xs, ys, _ = data
    model, peer = by_batch(xs, ys), linregress(xs, ys)
    assert (model.slope, model.intercept, model.correlation, model.slope_p_value, model.slope_stderr) == close_to(
        peer[:]
    )
    assert model.intercept_stderr == close_to(peer.intercept_stderr)
    assert (model.std_x**2, model.covariance, model.std_y**2) == close_to(np.cov(xs, ys).ravel()[[0, 1, 3]])


def test_mpmath_solves_for_fiellers_bounds():
    import mpmath
    from scipy.stats import t

    from tests.oracle import exact_fit

    xs, ys, _ = sample(100)
    exact = {name: mpmath.mpf(float(value)) for name, value in vars(exact_fit(xs, ys)).items()}
    reach = t.ppf(0.975, 98) ** 2 * exact["ss_error"] / 98

    def gap(x):
        miss = exact["intercept"] + exact["slope"] * x - 8
        return miss**2 - reach * (1 / exact["n"] + (x - exact["mean_x"]) ** 2 / exact["ss_x"])

    centre = (8 - exact["intercept"]) / exact["slope"]
    bounds = [float(mpmath.findroot(gap, (centre, far), solver="bisect", maxsteps=200)) for far in (-1e3, 1e3)]
    assert by_batch(xs, ys).solve_x_interval(8) == close_to(bounds)


def test_rolling_against_statsmodels():
    import statsmodels.api as sm
    from statsmodels.regression.rolling import RollingOLS

    xs, ys, _ = sample(100)
    peer = RollingOLS(ys, sm.add_constant(xs), 10).fit()
    ours = rolling(xs, ys, 10, min_n=10, readings=["slope", "slope_stderr", "r_squared"])
    for values, expected in zip(ours.values(), [peer.params[:, 1], peer.bse[:, 1], peer.rsquared], strict=True):
        assert list(values) == pytest.approx(expected, rel=1e-9, nan_ok=True)
