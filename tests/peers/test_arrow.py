"""Reading through pyarrow: text as the default reader has it, and Parquet."""

import json
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from online_regression import InputError, fit_files
from online_regression._files import mapping
from tests.files.helpers import CLEAN, XS, YS, assert_clean, cut_every, file_of, large_table, seeded, write
from tests.files.strategies import NUMBER_CELLS, TIME_CELLS, debris, tables
from tests.oracle import assert_fits

pytestmark = pytest.mark.peers

OPTIONS = [{}, {"by": "k"}, {"weight": "y"}, {"na": -999}, {"na": "0"}, {"decimal": ","}, {"skip_bad": True}]


def assert_readers_agree(data, size=1 << 20, **options):
    outcomes = []
    with file_of(data) as path:
        for arrow in (False, True):
            with cut_every(size, arrow):
                try:
                    outcomes.append(vars(fit_files(path, "x", "y", jobs=1, **options)))
                except InputError as error:
                    outcomes.append(str(error))
    assert outcomes[0] == outcomes[1], data


def texts_of(rows):
    """The rows as two kinds of delimited text, and as JSON with strings and with bare values."""
    yield "x,y,k\n" + "".join(",".join(f'"{cell}"' if "," in cell else cell for cell in row) + "\n" for row in rows)
    yield "x;y;k;\r\n" + "".join(";".join(row) + ";\r\n" for row in rows)
    yield "".join(f'{{"x": {json.dumps(x)}, "y": {y or "null"}, "k": {json.dumps(k)}}}\n' for x, y, k in rows)
    yield "".join(f'{{"x": {x or "null"}, "y": {y or "null"}, "k": {json.dumps(k)}}}\n' for x, y, k in rows)


@seeded(300)
@given(tables(), st.integers(1, 400), st.sampled_from([None, "note"]))
def test_readers_agree_on_tables(table, size, by):
    assert_readers_agree(table.data, size, by=by)


@seeded(600)
@given(debris, st.integers(1, 60), st.sampled_from(OPTIONS))
def test_readers_agree_on_debris(data, size, options):
    assert_readers_agree(data, size, **options)


@seeded(150)
@given(st.data(), st.sampled_from([NUMBER_CELLS, TIME_CELLS]), st.sampled_from(OPTIONS))
def test_readers_agree_on_mixed_cells(data, cells, options):
    row = st.tuples(st.sampled_from(cells), st.sampled_from(NUMBER_CELLS[:8]), st.sampled_from(["a", " a", "", "NA"]))
    for text in texts_of(data.draw(st.lists(row, min_size=1, max_size=3))):
        assert_readers_agree(text, **options)


@pytest.mark.parametrize(
    ("first", "cells"),
    [("1.5", NUMBER_CELLS), ("2", NUMBER_CELLS), ("2026-01-01", TIME_CELLS), ("2026-01-01T00:00Z", TIME_CELLS)],
)
def test_readers_agree_on_every_awkward_cell(first, cells):
    for cell in cells:
        for text in texts_of([(first, "1", "a"), (cell, "2", "a")]):
            assert_readers_agree(text)


@pytest.mark.parametrize("by", [None, "key"])
@pytest.mark.parametrize("as_json", [False, True])
def test_arrow_alone_reads_a_regular_file(by, as_json, monkeypatch):
    _, xs, ys, keys = large_table(100_000)
    row = '{{"x": {}, "y": {}, "key": "{}"}}\n' if as_json else "{:.3f},{:.3f},{}\n"
    with file_of("x,y,key\n" * (not as_json) + "".join(map(row.format, xs, ys, keys))) as path:
        with cut_every(1 << 20):
            expected = fit_files(path, "x", "y", by=by, jobs=1)
        monkeypatch.setattr(mapping, "_fit_text", None)
        with cut_every(1 << 20, arrow=True):
            one, two = (fit_files(path, "x", "y", by=by, jobs=jobs) for jobs in (1, 2))
    assert vars(one) == vars(two) == vars(expected)


@pytest.fixture
def pa():
    import pyarrow

    return pyarrow


@pytest.fixture
def parquet(pa, tmp_path):
    from pyarrow.parquet import write_table

    def written(columns, **options):
        write_table(pa.table(columns), tmp_path / "data.parquet", **options)
        return tmp_path / "data.parquet"

    return written


@pytest.mark.parametrize("kind", ["int8", "uint64", "float16", "float32", "float64", "string"])
def test_parquet_numbers(pa, parquet, kind):
    xs = pa.array([*XS, None], "float32").cast(kind)
    assert_clean(fit_files(parquet({" X": xs, "y.z": [*YS, 9], "other": [[1]] * 5}), "x", "y.z"), skipped=1)


@pytest.mark.parametrize("kind", [int, Decimal])
def test_parquet_keeps_nineteen_digits(parquet, kind):
    path = parquet({"x": [kind(1_800_000_000_000_000_000 + 100 * x) for x in XS], "y": YS})
    assert fit_files(path, "x", "y").model.slope == pytest.approx(0.011, rel=1e-14)


@pytest.mark.parametrize("year", [2026, 2500])
def test_parquet_times(pa, parquet, year):
    days = [date(year, 1, 1 + x) for x in XS]
    times = [datetime(year, 1, 1 + x, tzinfo=UTC) for x in XS]
    for column in (days, list(map(str, days)), pa.array(times, pa.timestamp("ms", "Asia/Tokyo"))):
        model = fit_files(parquet({"x": column, "y": YS}), "x", "y", per="day").model
        assert_fits(model, [(day - date(1970, 1, 1)).days for day in days], YS)


@pytest.mark.parametrize("kind", ["float32", "float64"])
@pytest.mark.parametrize("last", [float("nan"), float("inf")])
def test_parquet_missing_values_match_at_the_columns_precision(pa, parquet, kind, last):
    path = parquet({"x": [*XS, 9, 9], "y": pa.array([*YS, -999.9, last], kind)})
    assert_clean(fit_files(path, "x", "y", na=-999.9, skip_bad=True), skipped=2)


def test_parquet_keys_are_text_and_join_those_of_other_formats(pa, parquet, tmp_path):
    text = write(tmp_path / "data.csv", "x,y,k\n1,1,7\n")
    for keys in ([7, 7, 8, None], pa.array(["7", "7", "8", None]).dictionary_encode()):
        groups = fit_files([parquet({"x": XS, "y": YS, "k": keys}), text], "x", "y", by="k").model
        assert {key: model.n for key, model in groups.items()} == {"7": 3, "8": 1, "": 1}


def test_parquet_row_groups_give_the_same_bits_for_any_jobs(parquet):
    xs = [x / 7 for x in range(600_000)]
    path = parquet({"x": xs, "y": [x * x % 11 for x in xs]}, row_group_size=100_000)
    one, three = (fit_files(path, "x", "y", jobs=jobs) for jobs in (1, 3))
    assert one.model.n == len(xs)
    assert vars(one) == vars(three)


def test_parquet_with_no_rows_or_one_column_twice(pa, parquet, tmp_path):
    empty = pa.array([], "float64")
    assert_clean(fit_files([parquet({"x": empty, "y": empty}), write(tmp_path / "data.csv", CLEAN)], "x", "y"))
    assert fit_files(parquet({"x": XS}), "x", "x").model.slope == 1


@pytest.mark.parametrize(
    ("ys", "expected"),
    [
        ([1.0] * 300_000 + [float("inf")], "row 300001, column 'y': 'inf' is not finite"),
        ([1e151, 1e151], "row 1, column 'y': .* is beyond the limit"),
        (["1", "abc"], "row 2, column 'y': 'abc' is not a number"),
        ([b"1"] * 2000 + [b"\xff"], "column 'y': .*not numbers, dates or"),
        ([[1], [2]], "column 'y': the values are of type list"),
    ],
    ids=["infinite", "huge", "text", "bytes", "lists"],
)
def test_parquet_faults(parquet, ys, expected):
    with pytest.raises(InputError, match=expected):
        fit_files(parquet({"x": range(len(ys)), "y": ys}, row_group_size=100_000), "x", "y")


def test_parquet_that_is_cut_short_or_lacks_the_column(parquet):
    path = parquet({"x": XS, "y": YS})
    with pytest.raises(InputError, match="no column 'z'; the columns are 'x', 'y'"):
        fit_files(path, "x", "z")
    with pytest.raises(InputError, match="damaged or cut short"):
        fit_files(write(path, path.read_bytes()[:-9]), "x", "y")
