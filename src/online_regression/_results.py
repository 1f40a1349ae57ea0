"""The small records that readings return."""

from __future__ import annotations

from typing import NamedTuple

from online_regression._kernel import split
from online_regression._numbers import Real


class Interval(NamedTuple):
    low: float
    high: float


class SlopeTest(NamedTuple):
    t: float
    p_value: float


class Decomposition(NamedTuple):
    """One point's distances: total = y − mean_y, model = prediction − mean_y, error = y − prediction."""

    total: float
    model: float
    error: float


class AnovaRow(NamedTuple):
    df: float
    ss: float
    ms: float


class Anova(NamedTuple):
    model: AnovaRow
    error: AnovaRow
    total: AnovaRow
    f: float
    p_value: float


class OriginFit(NamedTuple):
    """The fit y = slope · x. Its sums of squares and `r_squared` are about zero, not about the mean."""

    n: int
    slope: float
    slope_stderr: float
    slope_t: float
    slope_p_value: float
    residual_stderr: float
    df_error: float
    ss_total: float
    ss_model: float
    ss_error: float
    r_squared: float

    def predict(self, x: Real) -> float:
        return self.slope * split(x)[0]
