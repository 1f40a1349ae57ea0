"""Every statistic, defined once, from the basis that a model hands over.

A reading takes the basis once, or one snapshot, so that it is never torn by a concurrent update.
"""

from __future__ import annotations

from math import copysign, hypot, inf, isinf, isnan, nan, sqrt
from typing import Any

from online_regression._kernel import Basis, split
from online_regression._numbers import FLOOR, Real, require_positive
from online_regression._report import Summary, report_of
from online_regression._results import Anova, AnovaRow, Decomposition, Interval, OriginFit, SlopeTest
from online_regression._state import basis_fields, basis_from
from online_regression._student_t import critical_value, two_sided_p


class Readings:
    """What can be asked of any model. A reading that the data do not define is NaN."""

    __slots__ = ()

    def _basis(self) -> Basis:
        raise NotImplementedError

    def snapshot(self) -> Fit:
        """All the readings as they stand now, unaffected by later updates."""
        return Fit(self._basis())

    # The data

    @property
    def n(self) -> int:
        """The number of observations."""
        return self._basis().moments.n

    @property
    def total_weight(self) -> float:
        """W, the sum of the weights."""
        basis = self._basis()
        return basis.moments.weight * basis.scale

    @property
    def mean_x(self) -> float:
        """The weighted mean of x."""
        moments = self._basis().moments
        return moments.x if moments.n else nan

    @property
    def mean_y(self) -> float:
        """The weighted mean of y."""
        moments = self._basis().moments
        return moments.y if moments.n else nan

    @property
    def ss_x(self) -> float:
        """Sxx = Σw(x − mean_x)²."""
        basis = self._basis()
        return basis.ss_x * basis.scale

    @property
    def ss_xy(self) -> float:
        """Sxy = Σw(x − mean_x)(y − mean_y)."""
        basis = self._basis()
        return _ss_xy(basis) * basis.scale

    @property
    def std_x(self) -> float:
        """The sample standard deviation of x."""
        basis = self._basis()
        return _root_ratio(basis.ss_x, _sample_weight(basis))

    @property
    def std_y(self) -> float:
        """The sample standard deviation of y."""
        basis = self._basis()
        return _root_ratio(basis.ss_total, _sample_weight(basis))

    @property
    def covariance(self) -> float:
        """The sample covariance, Sxy / (W·(n − 1)/n)."""
        basis = self._basis()
        return _ss_xy(basis) / _sample_weight(basis)

    # The line

    @property
    def slope(self) -> float:
        """Sxy / Sxx. NaN until x has varied."""
        return self._basis().slope

    @property
    def intercept(self) -> float:
        """The line's value at x = 0."""
        return self._basis().intercept

    def predict(self, x: Real) -> float:
        """The line's value at x."""
        return self._basis().moments.height(*split(x), 0.0, 0.0)

    def residual(self, x: Real, y: Real) -> float:
        """y − predict(x), computed without rounding the prediction."""
        return 0.0 - self._basis().moments.height(*split(x), *split(y))

    def solve_x(self, y: Real) -> float:
        """The x at which the line reaches y. NaN if the line is flat."""
        basis = self._basis()
        return _x_at(basis, _from_mean_y(basis, y) / basis.slope) if basis.slope else nan

    def predict_z(self, z: Real) -> float:
        """The z-score of y that a z-score of x predicts: r · z."""
        return self.correlation * split(z)[0]

    # The decomposition

    @property
    def ss_total(self) -> float:
        """Σw(y − mean_y)², which is ss_model + ss_error."""
        basis = self._basis()
        return basis.ss_total * basis.scale

    @property
    def ss_model(self) -> float:
        """Σw(prediction − mean_y)²."""
        basis = self._basis()
        return basis.ss_model * basis.scale

    @property
    def ss_error(self) -> float:
        """Σw(y − prediction)²."""
        basis = self._basis()
        return basis.sse * basis.scale

    @property
    def df_error(self) -> float:
        """n − 2, or its equivalent under decay."""
        return _whole(self._basis().df)

    @property
    def f_statistic(self) -> float:
        """The model's mean square over the error's, which is slope_t squared."""
        t = self.slope_t
        return t * t

    def anova(self) -> Anova:
        """The analysis of variance."""
        fit = self.snapshot()
        df_total = fit.df_error + 1 if fit.n > 1 else 0
        return Anova(
            AnovaRow(1, fit.ss_model, fit.ss_model),
            AnovaRow(fit.df_error, fit.ss_error, fit.residual_variance),
            AnovaRow(df_total, fit.ss_total, fit.ss_total / df_total if df_total else nan),
            fit.f_statistic,
            fit.slope_p_value,
        )

    def decompose(self, x: Real, y: Real) -> Decomposition:
        """One point's distance from the mean of y, and the parts of it that the line does and does not explain."""
        basis = self._basis()
        total = _from_mean_y(basis, y) if basis.moments.n else nan
        return Decomposition(total, basis.slope * _from_mean_x(basis, x), Fit(basis).residual(x, y))

    # Strength

    @property
    def correlation(self) -> float:
        """Pearson's r."""
        basis = self._basis()
        return copysign(sqrt(Fit(basis).r_squared), basis.slope)

    @property
    def r_squared(self) -> float:
        """ss_model / ss_total."""
        basis = self._basis()
        return _ratio(basis.ss_model, basis.ss_total)

    @property
    def non_determination(self) -> float:
        """ss_error / ss_total: 1 − r², with all its digits."""
        basis = self._basis()
        return _ratio(basis.sse, basis.ss_total)

    @property
    def adjusted_r_squared(self) -> float:
        """1 − (1 − r²)(n − 1)/(n − 2)."""
        fit = self.snapshot()
        return fit.r_squared - fit.non_determination / fit.df_error if fit.df_error else nan

    # Scatter

    @property
    def mean_squared_residual(self) -> float:
        """ss_error / N, or / W with weights."""
        basis = self._basis()
        return _ratio(basis.sse, basis.moments.weight)

    @property
    def rmse(self) -> float:
        """The standard error of estimate over N: the root of mean_squared_residual."""
        basis = self._basis()
        return _root_ratio(basis.sse, basis.moments.weight)

    @property
    def residual_variance(self) -> float:
        """ss_error / (N − 2), the unbiased estimate of the noise variance."""
        basis = self._basis()
        return basis.sse / basis.divisor

    @property
    def residual_stderr(self) -> float:
        """The standard error of estimate over N − 2: the root of residual_variance."""
        return _noise(self._basis())

    # Inference

    @property
    def slope_stderr(self) -> float:
        """residual_stderr / √Sxx."""
        basis = self._basis()
        return _noise(basis) / basis.spread

    @property
    def intercept_stderr(self) -> float:
        """residual_stderr · √(1/W + mean_x²/Sxx)."""
        return _stderr_at(self._basis(), 0.0)

    @property
    def slope_t(self) -> float:
        """slope / slope_stderr."""
        fit = self.snapshot()
        return _ratio(fit.slope, fit.slope_stderr)

    @property
    def intercept_t(self) -> float:
        """intercept / intercept_stderr."""
        fit = self.snapshot()
        return _ratio(fit.intercept, fit.intercept_stderr)

    @property
    def slope_p_value(self) -> float:
        """The two-sided p-value for a true slope of zero."""
        return self.slope_test(0.0).p_value

    @property
    def intercept_p_value(self) -> float:
        """The two-sided p-value for a true intercept of zero."""
        fit = self.snapshot()
        return two_sided_p(fit.intercept_t, fit.df_error)

    def slope_test(self, null: Real = 0.0) -> SlopeTest:
        """The two-sided t-test that the true slope is `null`."""
        basis = self._basis()
        t = _ratio(basis.slope - split(null)[0], Fit(basis).slope_stderr)
        return SlopeTest(t, two_sided_p(t, basis.df))

    def slope_interval(self, level: Real = 0.95) -> Interval:
        """The confidence interval for the slope."""
        basis = self._basis()
        return _around(basis.slope, _critical(basis, level) * Fit(basis).slope_stderr)

    def intercept_interval(self, level: Real = 0.95) -> Interval:
        """The confidence interval for the intercept."""
        basis = self._basis()
        return _around(basis.intercept, _critical(basis, level) * _stderr_at(basis, 0.0))

    def mean_interval(self, x: Real, level: Real = 0.95) -> Interval:
        """The confidence interval for the mean of y at x."""
        basis = self._basis()
        return _around(Fit(basis).predict(x), _critical(basis, level) * _stderr_at(basis, x))

    def prediction_interval(self, x: Real, level: Real = 0.95, weight: Real = 1.0) -> Interval:
        """The interval for a new observation of that weight at x."""
        basis = self._basis()
        return _around(Fit(basis).predict(x), _critical(basis, level) * _stderr_of_new(basis, x, weight))

    def studentized_residual(self, x: Real, y: Real, weight: Real = 1.0) -> float:
        """The residual of a point that the model has not seen, over its standard error. It follows Student's t."""
        basis = self._basis()
        return _ratio(Fit(basis).residual(x, y), _stderr_of_new(basis, x, weight))

    def solve_x_interval(self, y: Real, level: Real = 0.95) -> Interval:
        """Fieller's interval for solve_x(y): every x whose mean_interval holds y.

        It is (−inf, inf) unless the slope differs from zero at that level.
        """
        basis = self._basis()
        rise = _from_mean_y(basis, y)
        doubt = _critical(basis, level) / abs(t) if (t := Fit(basis).slope_t) else inf * _critical(basis, level)
        if isnan(doubt + rise):
            return Interval(nan, nan)
        if doubt >= 1.0:
            return Interval(-inf, inf)
        # The roots of (reach − d)² = doubt² · (d² + (pivot_error · spread)²), with d measured from the pivot.
        reach = rise / basis.slope - basis.pivot
        shrink = (1.0 - doubt) * (1.0 + doubt)
        margin = doubt * hypot(reach, sqrt(shrink) * basis.pivot_error * basis.spread)
        return Interval(*(_x_at(basis, basis.pivot + (reach + side) / shrink) for side in (-margin, margin)))

    # Other

    def through_origin(self) -> OriginFit:
        """The fit y = b·x to the same data."""
        return _through_origin(self._basis())

    def to_dict(self) -> dict[str, float]:
        """Every reading that is a property, by name."""
        fit = self.snapshot()
        return {name: getattr(fit, name) for name in PROPERTIES}

    def summary(self, x: str = "x", y: str = "y") -> Summary:
        """A report, as text that a notebook shows as HTML. `x` and `y` name the variables."""
        fit = self.snapshot()
        return report_of(fit.to_dict(), fit.anova(), x, y)

    def __repr__(self) -> str:
        fit = self.snapshot()
        return f"<{type(self).__name__} n={fit.n} slope={fit.slope:.6g} intercept={fit.intercept:.6g}>"


PROPERTIES = tuple(name for name, member in vars(Readings).items() if isinstance(member, property))


class Fit(Readings):
    """The readings of a model at one moment, from `snapshot()`."""

    __slots__ = ("__basis",)

    def __init__(self, basis: Basis) -> None:
        self.__basis = basis

    def _basis(self) -> Basis:
        return self.__basis

    def snapshot(self) -> Fit:
        return self

    def __eq__(self, other: object) -> bool:
        return basis_fields(self.__basis) == basis_fields(other.__basis) if isinstance(other, Fit) else NotImplemented

    def __hash__(self) -> int:
        return hash(repr(basis_fields(self.__basis)))

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored_fit, (basis_fields(self.__basis),)


def _restored_fit(fields: dict[str, Any]) -> Fit:
    return Fit(basis_from(fields))


def _ratio(numerator: float, denominator: float) -> float:
    """Division as IEEE 754 has it, where Python would raise."""
    return numerator / denominator if denominator else numerator * inf


def _root_ratio(numerator: float, denominator: float) -> float:
    # Roots first, because the ratio may be beyond the range of floats when its root is not.
    return _ratio(sqrt(numerator), sqrt(denominator))


def _whole(df: float) -> float:
    return int(df) if df % 1 == 0 else df


def _ss_xy(basis: Basis) -> float:
    return nan if isnan(basis.ss_x + basis.ss_total) else basis.moments.sxy


def _sample_weight(basis: Basis) -> float:
    n = basis.moments.n
    return basis.moments.weight / n * (n - 1) if n > 1 else nan


def _from_mean_x(basis: Basis, x: Real) -> float:
    high, low = split(x)
    return (high - basis.moments.x) + (low - basis.moments.x_lo)


def _from_mean_y(basis: Basis, y: Real) -> float:
    high, low = split(y)
    return (high - basis.moments.y) + (low - basis.moments.y_lo)


def _x_at(basis: Basis, distance: float) -> float:
    return basis.moments.x + (basis.moments.x_lo + distance)


def _noise(basis: Basis) -> float:
    return _root_ratio(basis.sse, basis.divisor)


def _stderr_at(basis: Basis, x: Real) -> float:
    """The standard error of the line's value at x."""
    return _noise(basis) * hypot(basis.pivot_error, (_from_mean_x(basis, x) - basis.pivot) / basis.spread)


def _stderr_of_new(basis: Basis, x: Real, weight: Real) -> float:
    return hypot(_stderr_at(basis, x), _noise(basis) / sqrt(require_positive("weight", weight)))


def _critical(basis: Basis, level: Real) -> float:
    probability = split(level)[0]
    if not 0.0 < probability < 1.0:
        raise ValueError(f"level must be between 0 and 1, such as 0.95, not {level}")
    return critical_value(probability, basis.df)


def _around(centre: float, margin: float) -> Interval:
    return Interval(centre - margin, centre + margin)


def _through_origin(basis: Basis) -> OriginFit:
    moments, squared = basis.moments, basis.squared
    # √Σwx², and the shares of it that come from the spread of x and from its mean. Roots keep all within range.
    root_weight, root_xx = sqrt(moments.weight), sqrt(basis.ss_x)
    norm = hypot(root_xx, root_weight * moments.x)
    of_spread, of_mean = _ratio(root_xx, norm), _ratio(root_weight * moments.x, norm)
    explained = _ratio(_ss_xy(basis), norm) + of_mean * root_weight * moments.y
    ss_model = explained * explained
    ss_total = basis.ss_total + moments.weight * moments.y * moments.y
    if root_xx:
        # Holding the intercept at zero adds its square, weighted by how well the data fix it.
        held = basis.intercept * of_spread * root_weight
        ss_error = basis.sse + held * held
    else:
        ss_error = basis.ss_total if norm else nan
    if isinf(ss_total) or (moments.y and ss_total < FLOOR):
        ss_total = ss_model = ss_error = nan
    ratio = _ratio(hypot(sqrt(squared.sxx), sqrt(squared.weight) * squared.x), norm)  # exactly 1 without decay
    divisor = basis.count - ratio * ratio
    has_error = divisor > 1e-6 * basis.count
    df = divisor * (basis.count / basis.count_squared) if has_error else 0.0
    noise = _root_ratio(ss_error, divisor) if has_error else nan
    slope, stderr = _ratio(explained, norm), _ratio(noise * ratio, norm)
    t = _ratio(slope, stderr)
    sums = (ss_total * basis.scale, ss_model * basis.scale, ss_error * basis.scale)
    r_squared = _ratio(ss_model, ss_model + ss_error)
    return OriginFit(moments.n, slope, stderr, t, two_sided_p(t, df), noise, _whole(df), *sums, r_squared)
