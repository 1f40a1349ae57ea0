import gzip
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from online_regression import InputError
from tests.files.helpers import XS, YS, assert_clean, cut_every, fit, refusal, seeded
from tests.files.strategies import debris, tables
from tests.oracle import assert_fits


@seeded(200)
@given(tables(), st.integers(1, 200), st.sampled_from([bytes, gzip.compress]))
def test_any_dialect_cut_anywhere_gives_the_same_fit(table, size, pack):
    with cut_every(size):
        result = fit(pack(table.data))
    assert_fits(result.model, table.xs, table.ys)
    assert (result.rows_read, result.rows_skipped) == (len(table.xs) + table.skipped, table.skipped)


@seeded(400)
@given(
    debris | st.binary(),
    st.integers(1, 60),
    st.sampled_from([{}, {"by": "k"}, {"x": 1, "y": 2, "no_header": True}, {"encoding": "utf-16"}, {"per": "day"}]),
    st.booleans(),
)
def test_arbitrary_bytes_give_a_result_or_an_input_error(data, size, options, skip_bad):
    with cut_every(size), suppress(InputError):
        result = fit(data, skip_bad=skip_bad, **options)
        assert result.rows_bad <= result.rows_skipped <= result.rows_read <= len(data.splitlines())


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_line_breaks_inside_quotes_at_every_cut(end):
    notes = ["\n9,9,a\n9,9,b\n", '""\n9,9,""\n', "\nnot,a,row,at all\n", "\n\n"]
    text = "x,y,note\n" + "".join(f'{x},{y},"{note}"\n' for x, y, note in zip(XS, YS, notes, strict=True))
    for size in range(1, len(text)):
        with cut_every(size):
            assert_clean(fit(text.replace("\n", end)))
            assert "line 15, column 'y': 'bad'" in refusal(f"{text}4,bad,\n5,worse,\n".replace("\n", end))


def test_a_totals_row_is_found_only_at_the_end_of_the_file():
    rows = "a,1,2\n" * 1000
    with cut_every(6000):
        assert fit(f"k,x,y\n{rows}Total,1,2\n{rows}").model.n == 2001
        assert "line 1002: 'Total'" in refusal(f"k,x,y\n{rows}Total,1,2\n\n")
