"""Student's t against closed forms, stored values and its own inverse."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from online_regression._student_t import critical_value, two_sided_p, upper_quantile

# t, df, P(|T| ≥ t) and P(|T| ≤ t), from mpmath's betainc at 400 digits.
TABLE = [
    (0.0001, 1e-06, 0.9999999001659905, 9.983400953388894e-08),
    (5.0, 1e-06, 0.9999907897024443, 9.210297555692002e-06),
    (1e200, 0.001, 0.6283464249722301, 0.37165357502776986),
    (0.3, 0.5, 0.8448591521304908, 0.15514084786950919),
    (1e308, 0.5, 6.414019508284458e-155, 1.0),
    (2.0, 3.0, 0.1393259685588432, 0.8606740314411568),
    (2.5, 7.3, 0.03965023466560047, 0.9603497653343995),
    (3.7, 13.9, 0.0024038865271459346, 0.997596113472854),
    (4.9, 14.0, 0.0002342963935159705, 0.999765703606484),
    (4.8, 14.0, 0.00028256466716974785, 0.9997174353328303),
    (1000000000.0, 30.0, 2.0729069305124125e-249, 1.0),
    (0.4, 100.0, 0.6900096744078906, 0.30999032559210943),
    (50.0, 1000.0, 2.758672412325165e-274, 1.0),
    (2.0, 1000000.0, 0.045500533851319205, 0.9544994661486808),
    (1.96, 1000000000000.0, 0.04999579029671816, 0.9500042097032818),
    (37.0, 1000000000000.0, 1.1451147818207014e-299, 1.0),
]

seeded = settings(derandomize=True, deadline=None, max_examples=200)


def close_to(expected):
    return pytest.approx(expected, rel=1e-11, abs=0)


def powers_of_ten(low, high):
    return st.floats(low, high).map(lambda exponent: 10.0**exponent)


@pytest.mark.parametrize("t", [1e-9, 0.3, 1.0, 1.4, 1.5, 12.7, 1e6, 1e140])
def test_tail_has_the_closed_forms(t):
    root = math.sqrt(2 + t * t)
    assert two_sided_p(t, 1) == close_to(2 / math.pi * math.atan(1 / t))
    assert two_sided_p(-t, 2) == close_to(2 / (root * (root + t)))


@pytest.mark.parametrize("p", [1e-300, 1e-12, 0.05, 0.5, 0.68, 0.95, 0.999])
def test_quantiles_have_the_closed_forms(p):
    assert critical_value(p, 1) == close_to(math.tan(math.pi / 2 * p))
    assert upper_quantile(p, 1) == close_to(1 / math.tan(math.pi / 2 * p))
    assert critical_value(p, 2) == close_to(p * math.sqrt(2 / (1 - p * p)))
    assert upper_quantile(p, 2) == close_to((1 - p) * math.sqrt(2 / (p * (2 - p))))


@pytest.mark.parametrize(("t", "df", "tail", "level"), TABLE)
def test_stored_values(t, df, tail, level):
    assert two_sided_p(t, df) == close_to(tail)
    # Only the smaller probability holds enough digits to give t back.
    assert (upper_quantile(tail, df) if tail < level else critical_value(level, df)) == close_to(t)


@seeded
@given(powers_of_ten(-300, 0), powers_of_ten(0, 12))
def test_quantile_inverts_the_tail(tail, df):
    assert two_sided_p(upper_quantile(tail, df), df) == close_to(tail)


@seeded
@given(powers_of_ten(-3, 1.5), powers_of_ten(-6, 12))
def test_tail_falls_as_t_grows(t, df):
    assert 0 < two_sided_p(t * 1.0001, df) < two_sided_p(t, df) < 1


@seeded
@given(powers_of_ten(-12, -0.001), powers_of_ten(-1, 12))
def test_critical_value_grows_with_the_level(level, df):
    assert 0 < critical_value(level, df) < critical_value(level * 1.0001, df)


@seeded
@given(st.floats(0, 1, exclude_min=True, exclude_max=True), st.floats(allow_nan=False), st.floats(0, exclude_min=True))
def test_any_valid_floats_give_an_answer(p, t, df):
    assert 0 <= two_sided_p(t, df) <= 1
    assert critical_value(p, df) >= 0
    assert upper_quantile(p, df) >= 0


@pytest.mark.parametrize("function", [two_sided_p, critical_value, upper_quantile])
@pytest.mark.parametrize(("value", "df"), [(0.5, 0.0), (0.5, -1.0), (0.5, math.nan), (math.nan, 5.0)])
def test_undefined_is_nan(function, value, df):
    assert math.isnan(function(value, df))


@pytest.mark.parametrize("df", [5e-324, 1e-6, 1.0, 20.0, 1e12, math.inf])
def test_ends_of_the_range(df):
    assert two_sided_p(0.0, df) == 1.0
    assert two_sided_p(math.inf, df) == two_sided_p(-math.inf, df) == 0.0
    assert upper_quantile(1.0, df) == 0.0
    assert upper_quantile(0.0, df) == math.inf


def test_overflowing_quantile_is_infinite():
    assert critical_value(0.95, 1e-3) == upper_quantile(1e-300, 0.9) == math.inf


def test_infinite_df_is_normal():
    assert two_sided_p(3.0, math.inf) == close_to(math.erfc(3 / math.sqrt(2)))
    assert critical_value(0.95, math.inf) == close_to(1.959963984540054)
