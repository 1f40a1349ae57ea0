import copy
import inspect
import math
import subprocess
import sys

import pytest

from online_regression import ExactRegression, OnlineRegression
from tests.data import UNTIMED, XS, YS, by_update, updated
from tests.oracle import assert_fits

SUMS = {"n": 4, "mean_x": 1.5, "mean_y": 2.75, "ss_x": 5, "ss_xy": 5.5}


@pytest.mark.parametrize("kind", [OnlineRegression, ExactRegression])
def test_the_ways_to_add_models(kind):
    first, second = updated(kind(), XS[:1], YS[:1]), updated(kind(), XS[1:], YS[1:])
    for total in (first + second, sum([first, second])):
        assert_fits(total, XS, YS)
    assert (first.n, second.n) == (1, 3)
    assert sum([first]) is not first
    same = first
    same += second
    same += same
    assert same is first
    assert_fits(first, XS * 2, YS * 2)


@pytest.mark.parametrize("other", [ExactRegression(), OnlineRegression, OnlineRegression().snapshot(), None, 1])
def test_only_its_own_kind_merges(other):
    with pytest.raises(TypeError, match="cannot merge"):
        OnlineRegression().merge(other)


def test_a_merge_that_would_overflow_changes_nothing():
    model = by_update([1e200], [1])
    with pytest.raises(ValueError, match="overflow"):
        model.merge(by_update([-1e200], [1]))
    assert model == by_update([1e200], [1])


@pytest.mark.parametrize("kind", UNTIMED)
def test_copies_are_independent_and_clear_empties(kind):
    model = updated(UNTIMED[kind](), XS, YS)
    for twin in (model.copy(), copy.copy(model), copy.deepcopy(model)):
        assert twin == model
        assert twin.update(1, 1) is None
        assert (twin.n, model.n) == (5, 4)
        assert twin != model
    model.clear()
    assert model == UNTIMED[kind]()
    assert model
    with pytest.raises(TypeError, match="unhashable"):
        hash(model)


def test_a_subclass_keeps_its_type_and_its_overrides():
    class Logarithmic(OnlineRegression):
        def update(self, x, y, weight=1.0):
            super().update(x, math.log2(y), weight)

    model = updated(Logarithmic(), XS, [2**y for y in YS])
    model.base = 2
    assert (type(model + model), model.copy().base) == (Logarithmic, 2)
    assert model.slope == pytest.approx(1.1)


def test_signatures_show_in_either_build():
    assert list(inspect.signature(OnlineRegression().update).parameters) == ["x", "y", "weight"]
    assert "observation" in OnlineRegression.update.__doc__


@pytest.mark.parametrize("error", [{"ss_y": 8.75}, {"ss_error": 2.7}])
def test_from_moments_gives_a_model_that_goes_on(error):
    model = OnlineRegression.from_moments(**SUMS, **error)
    model.update(9, 4)
    assert_fits(model, [*XS, 9], [*YS, 4])


def test_from_moments_of_an_empty_group():
    nothing = dict.fromkeys(["mean_x", "mean_y", "ss_x", "ss_xy", "ss_y"])
    assert OnlineRegression.from_moments(n=0, **nothing) == OnlineRegression()


def test_an_error_sum_lost_to_cancellation_is_nan_until_later_errors_outweigh_the_doubt():
    model = OnlineRegression.from_moments(n=4, mean_x=1.5, mean_y=1.5e9, ss_x=5, ss_xy=5e9, ss_y=5e18 + 4)
    assert (model.slope, model.r_squared) == (1e9, 1)
    assert all(map(math.isnan, [model.ss_error, model.slope_stderr, model.slope_p_value, (model + model).rmse]))
    assert "cancellation" in model.summary()
    model.update(1.5, 0)
    assert model.ss_error == pytest.approx(0.8 * 1.5e9**2)


def test_sums_that_are_visibly_rounded_widen_the_doubt():
    model = OnlineRegression.from_moments(n=100.0, mean_x=0, mean_y=0, ss_x=1e6, ss_xy=1e6, ss_y=1e6 - 0.5)
    model.update(0, 0.01)
    assert math.isnan(model.ss_error)


@pytest.mark.parametrize(
    "change", [{"ss_x": -1}, {"ss_y": 1}, {"n": 1}, {"n": 2}, {"n": -1}, {"mean_x": None}, {"ss_xy": math.nan}]
)
def test_from_moments_refuses_sums_that_no_data_have(change):
    with pytest.raises(ValueError, match=r"negative|sums|must be"):
        OnlineRegression.from_moments(**(SUMS | {"ss_y": 8.75} | change))


def test_importing_loads_no_machinery():
    heavy = ["argparse", "csv", "json", "subprocess", "concurrent.futures", "numpy", "online_regression._files"]
    code = f"import sys; before = set(sys.modules); import online_regression; print(set({heavy}) & (set(sys.modules) - before))"  # noqa: E501
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
