"""Least squares in exact rational arithmetic, straight from the definitions."""

import math
from fractions import Fraction
from types import SimpleNamespace


def _integers(values):
    """The values over one denominator, which is far quicker than summing fractions."""
    ratios = [value.as_integer_ratio() for value in values]
    denominator = math.lcm(*{below for _, below in ratios})
    return [above * (denominator // below) for above, below in ratios], denominator


def exact_fit(xs, ys, weights=None):
    """The sums and the line as Fractions. What is undefined is None."""
    xs, x_unit = _integers(xs)
    ys, y_unit = _integers(ys)
    weights, w_unit = _integers([1] * len(xs) if weights is None else weights)
    rows = [row for row in zip(xs, ys, weights, strict=True) if row[2]]

    def total(x_power, y_power):
        above = sum(w * x**x_power * y**y_power for x, y, w in rows)
        return Fraction(above, w_unit * x_unit**x_power * y_unit**y_power)

    fit = SimpleNamespace(n=len(rows), total_weight=total(0, 0), slope=None, intercept=None, ss_error=None)
    if rows:
        fit.mean_x, fit.mean_y = total(1, 0) / fit.total_weight, total(0, 1) / fit.total_weight
        fit.ss_x = total(2, 0) - fit.total_weight * fit.mean_x**2
        fit.ss_xy = total(1, 1) - fit.total_weight * fit.mean_x * fit.mean_y
        fit.ss_total = total(0, 2) - fit.total_weight * fit.mean_y**2
    if rows and fit.ss_x:
        fit.slope = fit.ss_xy / fit.ss_x
        fit.intercept = fit.mean_y - fit.slope * fit.mean_x
        fit.ss_model = fit.slope * fit.ss_xy
        fit.ss_error = fit.ss_total - fit.ss_model
    if fit.slope is not None and fit.n > 2:
        variance = fit.ss_error / (fit.n - 2)
        fit.slope_stderr = root(variance / fit.ss_x)
        fit.intercept_stderr = root(variance * (1 / fit.total_weight + fit.mean_x**2 / fit.ss_x))
    return fit


def root(square):
    """A square root to about 60 digits."""
    return Fraction(math.isqrt(square.numerator * square.denominator << 400), square.denominator << 200)


def digits(value, exact):
    """How many significant digits of `value` are right, up to 16."""
    if not math.isfinite(value):
        return 0.0
    error = abs(Fraction(value) - exact)
    if error <= abs(exact) / 10**16:
        return 16.0
    return 0.0 if error >= abs(exact) else -math.log10(error / abs(exact))


def assert_fits(model, xs, ys, weights=None, tolerance=1e-12):
    """Hold a model against the oracle, each reading to a share of the size of the terms that make it."""
    exact = exact_fit(xs, ys, weights)
    assert model.n == exact.n
    if exact.slope is None:
        assert math.isnan(model.slope)
        return
    slope_size = root(exact.ss_total / exact.ss_x)
    sizes = {
        "total_weight": exact.total_weight,
        "mean_x": abs(exact.mean_x) + root(exact.ss_x / exact.total_weight),
        "mean_y": abs(exact.mean_y) + root(exact.ss_total / exact.total_weight),
        "ss_x": exact.ss_x,
        "ss_total": exact.ss_total,
        "ss_error": root(exact.ss_error * exact.ss_total) + Fraction(tolerance) * exact.ss_total,
        "slope": slope_size,
        "intercept": abs(exact.mean_y) + slope_size * (abs(exact.mean_x) + root(exact.ss_x / exact.total_weight)),
    }
    for name, size in sizes.items():
        value, expected = getattr(model, name), getattr(exact, name)
        assert math.isfinite(value), name
        assert abs(Fraction(value) - expected) <= Fraction(tolerance) * size, (name, value, float(expected))
