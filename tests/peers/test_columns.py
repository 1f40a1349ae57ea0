"""Columns and scalars of NumPy, pandas, Polars and Arrow."""

import math
from decimal import Decimal
from fractions import Fraction

import pytest

from online_regression import ExactRegression, GroupedRegression, OnlineRegression, _columns
from tests.data import XS, YS, by_batch, by_update
from tests.oracle import assert_fits

pytestmark = pytest.mark.peers

VALUES = [i * 7 % 101 for i in range(1203)]
OTHERS = [i % 100 for i in range(1203)]
STAMPS = [1_800_000_000_000_000_000 + 100 * x for x in XS]
NUMPY_TYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", ">f8", ">f4", ">i8"]


@pytest.fixture(scope="module")
def make():
    """Evaluates an expression in which `v` is the values."""
    import numpy
    import pandas
    import polars
    import pyarrow

    names = {"np": numpy, "pd": pandas, "pl": polars, "pa": pyarrow, "Decimal": Decimal}
    return lambda expression, values=None: eval(expression, names | {"v": values})


WITH_NULLS = [
    "np.ma.array([x or 0 for x in v], mask=[x is None for x in v])",
    *(f"pd.Series(v, dtype='{kind}')" for kind in ("Int64", "UInt64", "int64[pyarrow]")),
    "pl.Series(v, dtype=pl.Int64)",
    "pa.array(v, pa.int64())",
    "pa.array([None] * 3 + v, pa.uint64())[3:]",
    "pa.chunked_array([v[:2], [], v[2:]], pa.int64())",
]
SMALL_WITH_NULLS = [
    *(f"pd.Series(v, dtype='{kind}')" for kind in ("Int8", "Float32", "float64", "double[pyarrow]")),
    *(f"pl.Series(v).cast(pl.{kind})" for kind in ("Float64", "Float32", "UInt8")),
    *(f"pa.array(v, pa.{kind}())" for kind in ("float64", "float32", "int32", "uint8")),
]
BUFFERS = [
    *(f"np.array(v, '{kind}')" for kind in NUMPY_TYPES),
    *(f"np.repeat(np.array(v, '{kind}'), 3)[::3]" for kind in ("f8", "f4", "i8")),
    "np.array(v[::-1], float)[::-1]",
    "np.array([(0, x) for x in v], [('pad', 'i1'), ('x', 'f8')])['x']",
    "pd.Index(v)",
    *WITH_NULLS,
    *SMALL_WITH_NULLS,
]
OBJECTS = [
    "np.array(v, object)",
    "np.array(v, np.longdouble)",
    "list(np.array(v, 'f4'))",
    "list(np.array(v, 'i8'))",
    "list(pa.array(v))",
    "pd.Series(v, dtype='category')",
    "pl.Series(v).cast(pl.Decimal(9, 2))",
    "pa.array(map(Decimal, v))",
    "pa.array(v).dictionary_encode()",
]


@pytest.mark.parametrize("expression", BUFFERS + OBJECTS)
def test_every_kind_of_column_gives_the_model_of_a_list(make, expression, monkeypatch):
    expected = by_batch(VALUES, OTHERS, OTHERS)
    if expression in BUFFERS:
        monkeypatch.setattr(_columns, "column_of", None)  # no loop over Python objects
    for _ in range(2):  # a type's first sight takes another path
        assert by_batch(make(expression, VALUES), make(expression, OTHERS), make(expression, OTHERS)) == expected
    exact = ExactRegression()
    exact.update_many(make(expression, VALUES), make(expression, OTHERS))
    assert_fits(exact, VALUES, OTHERS, tolerance=2e-16)


@pytest.mark.parametrize("expression", [*WITH_NULLS, *SMALL_WITH_NULLS, "[pd.NA if x is None else x for x in v]"])
def test_nulls_are_missing_values(make, expression):
    xs, ys = make(expression, [*XS[:2], None, *XS[2:]]), [*YS[:2], 99, *YS[2:]]
    with pytest.raises(ValueError, match="x at index 2 is NaN or missing"):
        by_batch(xs, ys)
    assert_fits(by_batch(xs, ys, missing="skip"), XS, YS)


@pytest.mark.parametrize(
    "expression", [*WITH_NULLS, "pd.Series(pd.Categorical(v, categories=v[:-1]))", "pa.array(v).dictionary_encode()"]
)
def test_timestamps_keep_their_digits_beside_nulls(make, expression):
    assert by_batch(make(expression, [*STAMPS, None]), [*YS, 0], missing="skip").slope == pytest.approx(
        0.011, rel=1e-15
    )


@pytest.mark.parametrize(
    "expression", ["np.array(v, 'u8')", "pa.array(v, pa.uint64())", "pl.Series(v, dtype=pl.UInt64)"]
)
def test_unsigned_integers_beyond_2_to_the_63(make, expression):
    assert by_batch(make(expression, [2**64 - 4 + x for x in XS]), YS).slope == pytest.approx(1.1, rel=1e-15)


def test_numpy_scalars(make):
    assert by_update(make("np.array(v)", STAMPS), make("np.array(v, 'f4')", YS)) == by_update(STAMPS, YS)
    assert type(by_update(make("np.array(v, float)", XS), YS).mean_x) is float
    third = make("np.longdouble(1) / 3")
    assert by_update([third], [make("np.array(True)")]) == by_update([Fraction(*third.as_integer_ratio())], [1])


@pytest.mark.parametrize(
    "expression",
    [
        *(f"np.array(v, '{kind}')" for kind in ("M8[ns]", "m8[ns]", "c16", "U3")),
        "pd.Series(pd.to_datetime(v))",
        "pd.Series(pd.to_datetime(v, utc=True))",
        "pd.Series(v).astype(str)",
        "pl.Series(v).cast(pl.Datetime('ns'))",
        "pl.Series(v).cast(pl.Duration('ms'))",
        "pa.array(v, pa.timestamp('ns'))",
        "pa.array(map(str, v))",
    ],
)
def test_times_text_and_complex_numbers_are_refused(make, expression):
    column = make(expression, XS)
    with pytest.raises(TypeError, match="expected a real number"):
        by_batch(column, YS, missing="skip")
    with pytest.raises(TypeError, match="expected a real number"):
        OnlineRegression().update(column[1], 1)


def test_pandas_columns_must_be_aligned(make):
    xs = make("pd.Series(v)", XS)
    with pytest.raises(ValueError, match="different indexes"):
        by_batch(xs, xs[::-1])


@pytest.mark.parametrize("expression", ["np.ones((4, 1))", "pd.DataFrame({'x': v})", "pl.DataFrame({'x': v})"])
def test_a_table_is_no_column(make, expression):
    with pytest.raises(ValueError, match="one dimension"):
        by_batch(make(expression, XS), YS)


KEY_COLUMNS = ["np.array(v)", "pd.Series(v)", "pd.Series(v, dtype='category')", "pl.Series(v)", "pa.array(v)"]


@pytest.mark.parametrize(
    "expression", [*KEY_COLUMNS, "pa.array(v).dictionary_encode()", "pa.chunked_array([v[:1], v[1:]])"]
)
@pytest.mark.parametrize("keys", [[7, 7, -2, -2], ["b", "b", "a", "a"]])
def test_keys_come_out_as_plain_values(make, expression, keys):
    groups = GroupedRegression()
    groups.update_many(make(expression, keys), XS, YS)
    assert [(type(key), key, model.slope) for key, model in groups.items()] == [
        (type(keys[0]), keys[0], 2),
        (type(keys[0]), keys[2], 3),
    ]


@pytest.mark.parametrize("expression", KEY_COLUMNS)
@pytest.mark.parametrize("keys", [[True, False], [0.5, math.pi]])
def test_keys_of_other_types_are_refused(make, expression, keys):
    with pytest.raises(TypeError, match="a key must be"):
        GroupedRegression().update_many(make(expression, keys), [1, 2], [1, 2])
