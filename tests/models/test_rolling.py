import math
from array import array
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from online_regression import rolling
from online_regression._kernel import BUFFER_CHUNK, OBJECT_CHUNK
from tests.data import XS, YS, columns, observations
from tests.oracle import assert_fits

CHECKED = ("n", "total_weight", "mean_x", "mean_y", "ss_x", "ss_total", "ss_error", "slope", "intercept")


@given(observations, st.integers(1, 12))
def test_each_row_agrees_with_a_refit_of_its_window(rows, size):
    xs, ys, weights = columns(rows)
    results = rolling(xs, ys, size, min_n=0, readings=CHECKED, weights=weights)
    for row in range(len(rows)):
        fit = SimpleNamespace(**{name: values[row] for name, values in results.items()})
        assert_fits(fit, *columns(rows[max(0, row + 1 - size) : row + 1]))
    for readings in (["slope"], ["slope", "intercept"]):
        quick = rolling(xs, ys, size, readings=readings, weights=weights)
        assert repr(quick) == repr({name: results[name] for name in readings})


def test_a_skipped_row_keeps_its_place():
    slopes = rolling(range(5), [0, math.nan, 4, 6, 8], size=3, missing="skip")["slope"]
    assert list(slopes) == pytest.approx([math.nan, math.nan, 2, 2, 2], nan_ok=True)
    counts = rolling(range(5), [0, None, 4, 6, 8], size=3, min_n=3, missing="skip", readings="n")["n"]
    assert list(counts) == pytest.approx([math.nan] * 4 + [3], nan_ok=True)


@pytest.mark.parametrize("column", [list, iter])
def test_windows_cross_the_chunks_of_a_batch(column):
    xs = range(BUFFER_CHUNK + 5 if column is list else 2 * OBJECT_CHUNK + 5)
    results = rolling(column(xs), column([x * x for x in xs]), size=3)
    assert isinstance(results["slope"], array)
    assert list(results["slope"][2:]) == pytest.approx([2 * (x - 1) for x in xs[2:]], rel=1e-14)


def test_wrong_input_is_refused():
    with pytest.raises(ValueError, match="y at index 1 is NaN"):
        rolling([0, 1], [0, math.nan])
    with pytest.raises(ValueError, match="y at index 1 is NaN"):
        rolling([0, 1], [0, math.nan], readings=[])
    with pytest.raises(ValueError, match="not a reading; choose from n, "):
        rolling(XS, YS, readings=["gradient"])
    with pytest.raises(ValueError, match="more than a window"):
        rolling(XS, YS, size=3, min_n=4)
