"""Batches of the standard library's kinds of column. Those of other libraries are in tests/peers."""

import ctypes
import tracemalloc
from array import array
from collections import deque
from fractions import Fraction
from math import inf, nan

import pytest

from online_regression import OnlineRegression
from online_regression._kernel import BUFFER_CHUNK, OBJECT_CHUNK
from tests.data import UNTIMED, XS, YS, by_batch, by_update, updated
from tests.oracle import assert_fits

LONG_XS = [i * 7 % 101 for i in range(1203)]
LONG_YS = [i % 100 for i in range(1203)]
KINDS = {
    "tuple": tuple,
    "generator": lambda values: (value for value in values),
    "deque": deque,
    "dict values": lambda values: dict(enumerate(values)).values(),
    "strided": lambda values: memoryview(array("d", [v for value in values for v in (value, nan)]))[::2],
    "strided integers": lambda values: memoryview(array("q", [v for value in values for v in (value, 9)]))[::2],
    "reversed": lambda values: memoryview(array("d", values[::-1]))[::-1],
    "read-only": lambda values: memoryview(array("d", values).tobytes()).cast("d"),
    "ctypes": lambda values: (ctypes.c_double * len(values))(*values),
    **{f"array {code}": lambda values, code=code: array(code, values) for code in "bBhHiIlLqQfd"},
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_column_gives_the_same_model(kind):
    column = KINDS[kind]
    model = by_batch(column(LONG_XS), column(LONG_YS), column(LONG_YS))
    assert model == by_batch(LONG_XS, LONG_YS, LONG_YS)
    assert_fits(model, LONG_XS, LONG_YS, LONG_YS, tolerance=1e-14)
    assert by_batch(column([]), column([])) == OnlineRegression()


@pytest.mark.parametrize("kind", UNTIMED)
@pytest.mark.parametrize("gap", [3, 500])
def test_missing_values_are_skipped_on_request(kind, gap):
    xs = [None if i % gap == 1 else x for i, x in enumerate(LONG_XS)]
    ys = [nan if i % gap == 2 else y for i, y in enumerate(LONG_YS)]
    kept = [i for i in range(len(xs)) if i % gap not in (1, 2)]
    model, expected = UNTIMED[kind](), updated(UNTIMED[kind](), [xs[i] for i in kept], [ys[i] for i in kept])
    with pytest.raises(ValueError, match='x at index 1 is NaN or missing: pass missing="skip"'):
        model.update_many(xs, ys)
    model.update_many(xs, ys, missing="skip")
    assert model.to_dict() == pytest.approx(expected.to_dict(), rel=1e-9)


@pytest.mark.parametrize("column", [list, iter, lambda values: array("d", values)])
@pytest.mark.parametrize("workers", [1, 3])
def test_the_first_fault_is_named_however_far_in(column, workers):
    first = BUFFER_CHUNK + 5
    xs = [1.0, 2.0] * (first // 2) + [1.0, inf] + [3.0] * BUFFER_CHUNK + [inf]
    model = by_update(XS, YS)
    with pytest.raises(ValueError, match=f"x at index {first} is infinite"):
        model.update_many(column(xs), column([1.0] * len(xs)), missing="skip", workers=workers)
    assert model == by_update(XS, YS)


def test_the_result_does_not_depend_on_workers():
    xs, ys = (array("d", [value / 7 for value in values]) * 500 for values in (LONG_XS, LONG_YS))
    assert len(xs) > 2 * BUFFER_CHUNK
    assert by_batch(xs, ys) == by_batch(xs, ys, workers=2) == by_batch(xs, ys, workers=64)


@pytest.mark.parametrize("column", [list, iter])
@pytest.mark.parametrize("rows", [0, 3, OBJECT_CHUNK])
def test_unequal_lengths_are_refused(column, rows):
    model = OnlineRegression()
    for lengths in ((rows, rows + 1), (rows + 1, rows), (rows, rows, rows + 1)):
        with pytest.raises(ValueError, match="unequal lengths"):
            model.update_many(*(column([1.0] * length) for length in lengths))
    assert model.n == 0


@pytest.mark.parametrize("value", ["123", b"123", {1, 2, 3}, {1: 1, 2: 2, 3: 3}, 3, None])
def test_what_is_no_column_is_refused(value):
    with pytest.raises(TypeError, match="x must be a column"):
        by_batch(value, [1, 2, 3])


def test_a_buffer_of_foreign_byte_order_is_refused():
    with pytest.raises(TypeError, match="buffer of format '>d'"):
        by_batch(memoryview((ctypes.c_double.__ctype_be__ * 4)(*XS)), YS)


def test_a_list_that_shrinks_while_it_is_read_is_refused():
    class Shrinking(Fraction):
        def __float__(self):
            xs.clear()
            return 1.0

    xs = [1.0, Shrinking(1), 2.0]
    with pytest.raises(RuntimeError, match="x changed size"):
        by_batch(xs, [1, 2, 3])


def test_wrong_options_are_refused():
    with pytest.raises(ValueError, match='"raise" or "skip"'):
        by_batch(XS, YS, missing="drop")
    with pytest.raises(ValueError, match="workers must be at least 1"):
        by_batch(XS, YS, workers=0)


def peak_bytes(xs, ys):
    tracemalloc.start()
    try:
        by_batch(xs, ys)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_generators_are_read_in_constant_memory():
    few, many = (peak_bytes(*(map(float, range(n * OBJECT_CHUNK)) for _ in "xy")) for n in (3, 9))
    assert many < 1.1 * few


def test_arrays_of_doubles_are_not_copied():
    xs = array("d", LONG_XS) * 40
    assert peak_bytes(xs, xs) < len(xs) * 8 / 4
