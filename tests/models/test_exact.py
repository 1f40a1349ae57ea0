from array import array
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from online_regression import ExactRegression
from tests.data import HARD_SETS, XS, YS, columns, hard_set, observations, updated
from tests.oracle import exact_fit

ROUNDED_ONCE = ("slope", "intercept", "ss_x", "ss_xy", "ss_total", "ss_model", "ss_error", "mean_x", "mean_y")


def assert_correctly_rounded(model, *values):
    exact = exact_fit(*values)
    if exact.slope is not None:
        assert [getattr(model, name) for name in ROUNDED_ONCE] == [float(getattr(exact, name)) for name in ROUNDED_ONCE]


@pytest.mark.parametrize("name", HARD_SETS)
def test_hard_data_are_correctly_rounded(name):
    xs, ys = hard_set(name, 500)
    assert_correctly_rounded(updated(ExactRegression(), xs, ys), xs, ys)


@given(observations, st.randoms(use_true_random=False), st.integers(0, 40))
def test_no_order_or_sharding_changes_a_bit(rows, generator, cut):
    model = updated(ExactRegression(), *columns(rows))
    assert_correctly_rounded(model, *columns(rows))
    generator.shuffle(rows)
    batched = ExactRegression()
    batched.update_many(*columns(rows[:cut]))
    assert batched + updated(ExactRegression(), *columns(rows[cut:])) == model


@pytest.mark.parametrize(
    "xs", [[Decimal(x) / 10 for x in XS], [Fraction(x, 3) for x in XS], array("q", [2**62 + x for x in XS])]
)
def test_decimals_fractions_and_wide_integers_are_not_rounded(xs):
    model = ExactRegression()
    model.update_many(xs, [3 * x for x in xs])
    assert (model.slope, model.intercept, model.ss_error) == (3, 0, 0)


def test_a_removed_spike_leaves_no_trace():
    model = updated(ExactRegression(), [*XS, 1e100], [*YS, 1e-100], [1, 1, 1, 1, 0.3])
    model.remove(1e100, 1e-100, 0.3)
    assert model == updated(ExactRegression(), XS, YS)
    for x, y in zip(XS, YS, strict=True):
        model.remove(x, y)
    assert model == ExactRegression()


@pytest.mark.parametrize(
    ("rows", "removal"), [(0, (1, 1)), (1, (0, 2)), (2, (5, 5)), (3, (1, 2)), (4, (100, 0)), (4, (1, 3, 4))]
)
def test_a_removal_that_leaves_an_impossible_state_is_refused(rows, removal):
    model = updated(ExactRegression(), XS[:rows], YS[:rows])
    with pytest.raises(ValueError, match="cannot remove"):
        model.remove(*removal)
    assert model == updated(ExactRegression(), XS[:rows], YS[:rows])


def test_removed_fractions_take_their_denominators_with_them():
    model = updated(ExactRegression(), XS, YS)
    for i in range(1000):
        model.update(Fraction(1, 2**60 + i), 1)
        model.remove(Fraction(1, 2**60 + i), 1)
    assert model.slope == 1.1


def test_ever_new_denominators_are_refused_before_they_fill_memory():
    model = ExactRegression()
    with pytest.raises(ValueError, match="round the data first"):
        model.update_many([Fraction(1, 2**60 + i) for i in range(1000)], range(1000))
    with pytest.raises(ValueError, match="too close to zero"):
        model.update(Decimal("1e-999999999"), 1)
    assert model.n == 0
