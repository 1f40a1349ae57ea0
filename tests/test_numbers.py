"""What counts as a number, in every model."""

from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from math import inf, nan

import pytest

from tests.data import UNTIMED, XS, YS, by_update, updated


@pytest.fixture(params=UNTIMED)
def model(request):
    return updated(UNTIMED[request.param](), XS, YS)


@pytest.mark.parametrize("kind", [float, Decimal, Fraction])
def test_real_numbers_of_any_type_give_the_same_model(kind):
    assert by_update(map(kind, XS), map(kind, YS), [kind(1)] * 4) == by_update(XS, YS, [True] * 4)


@pytest.mark.parametrize("origin", [2**53, 2**63 - 2, -(2**63) - 2, 10**28, Decimal("1e15"), Fraction(10**15, 3)])
@pytest.mark.parametrize("kind", UNTIMED)
def test_wide_numbers_keep_their_low_digits(kind, origin):
    plain = updated(UNTIMED[kind](), XS, YS)
    wide = updated(UNTIMED[kind](), [origin + x for x in XS], [origin + y for y in YS])
    tolerance = 1e-3 if origin == 10**28 else 1e-11  # a pair of floats has about 32 digits
    assert wide.slope == pytest.approx(plain.slope, rel=tolerance)
    assert wide.residual(origin + 2, origin + 2) == pytest.approx(plain.residual(2, 2), rel=tolerance)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ((nan, 1, 1), "x( at index 1)? is NaN"),
        ((1, Decimal("sNaN"), 1), "y( at index 1)? is NaN"),
        ((1, nan, 0), "is NaN"),
        ((1, 1, nan), "weight( at index 1)? is NaN"),
        ((1, -inf, 1), "y( at index 1)? is infinite"),
        ((10**400, 1, 1), "too large for a float"),
        ((1, Decimal("1e999999999"), 1), "too large for a float"),
        ((1, 1, inf), "weight( at index 1)? is infinite"),
        ((1, 1, -1), "weight( at index 1)? is negative"),
        ((1e200, 1, 1), "would overflow"),
        ((1, 1e200, 1), "would overflow"),
        ((1, 1, 1e308), "would overflow"),
    ],
)
def test_a_wrong_value_is_refused_and_changes_nothing(model, row, message):
    before = model.copy()
    with pytest.raises(ValueError, match=message):
        model.update(*row)
    with pytest.raises(ValueError, match=message) as refusal:
        model.update_many(*([2, value] for value in row))
    assert "index 1" in str(refusal.value)
    assert model == before


@pytest.mark.parametrize(
    ("value", "advice"),
    [
        ("1.5", r"float\(\)"),
        (b"1", r"float\(\)"),
        (1j, "real part"),
        (datetime(2026, 1, 1), "timestamp"),
        (date(2026, 1, 1), "timestamp"),
        (timedelta(1), "total_seconds"),
        ([1], "pass a float"),
    ],
)
def test_a_wrong_type_is_refused_with_advice(model, value, advice):
    before = model.copy()
    for call in (lambda: model.update(value, 1), lambda: model.update(1, 1, value), lambda: model.predict(value)):
        with pytest.raises(TypeError, match=advice):
            call()
    with pytest.raises(TypeError, match=f"y at index 1.*{advice}"):
        model.update_many([1, 2], [1, value], missing="skip")
    assert model == before
