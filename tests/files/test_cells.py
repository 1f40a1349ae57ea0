from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from online_regression._files.cells import Numbers, Times
from online_regression._files.faults import Fault
from online_regression._files.options import checked_options
from tests.files.helpers import CLEAN, XS, YS, assert_clean, fit, refusal, seeded
from tests.files.strategies import NUMBER_CELLS, TIME_CELLS
from tests.oracle import assert_fits

NEW_YEAR = 20_454 * 86_400  # 2026-01-01: 56 years, 14 of them leap years


@pytest.mark.parametrize("cell", ["", " ", "NA", "na", "N/A", "null", "NULL", "NaN", "nan", '""'])
def test_a_missing_cell_skips_the_row(cell):
    assert_clean(fit(f"{CLEAN}{cell},9\n9,{cell}\n"), skipped=2)


@pytest.mark.parametrize(
    ("na", "cell"), [("***", "***"), (-999, "-999.00"), (["?", "-9.99"], "-999e-2"), ("inf", "inf")]
)
def test_other_spellings_of_missing(na, cell):
    assert_clean(fit(f"{CLEAN}9,{cell}\n", na=na), skipped=1)


@pytest.mark.parametrize(
    ("cell", "complaint"),
    [
        ("abc", "--na"),
        ("inf", "not finite"),
        ("-Infinity", "not finite"),
        ("1e999", "limit"),
        ("1_0", "not a number"),
        ("0x10", "not a number"),
        ("１２", "not a number"),
        ("12%", "not a number"),
        ("1,234", "--decimal"),
        ("01/02/2026", "--date-format"),
    ],
)
def test_a_wrong_cell_is_named_or_skipped(cell, complaint):
    text = f'{CLEAN}4,"{cell}"\n'
    message = refusal(text)
    assert message.startswith(f"data, line 6, column 'y': '{cell}' ")
    assert complaint in message
    assert "--skip-bad" in message
    result = fit(text, skip_bad=True)
    assert_clean(result, skipped=1)
    assert result.rows_bad == 1


@pytest.mark.parametrize("cell", ["1,234", "1.234"])
def test_three_digits_after_a_mark_are_ambiguous_among_semicolons(cell):
    assert "--decimal" in refusal(f"x;y\n1;{cell}\n")


@pytest.mark.parametrize(
    ("cell", "decimal", "value"),
    [
        ("1,234", ",", 1.234),
        ("1,234", ".", 1234),
        ("1.234", ",", 1234),
        ("1.234,5", ",", 1234.5),
        ("1 234.5", ".", 1234.5),
    ],
)
def test_a_given_decimal_mark_settles_it(cell, decimal, value):
    assert fit(f"x;y\n1;{cell}\n", decimal=decimal).model.mean_y == value


def test_another_cell_can_show_the_decimal_mark():
    assert fit("x;y\n0,5;1,234\n").model.mean_y == 1.234
    assert "line 4, column 'y': '1.5'" in refusal("x;y\n0,5;1,25\n1,5;2\n2;1.5\n")


@pytest.mark.parametrize("template", ["{},{}\n", "{}.0,{}\n", '{{"x": {}, "y": {}}}\n'])
def test_nineteen_digit_integers_keep_every_digit(template):
    rows = [template.format(1_800_000_000_000_000_000 + 100 * x, y) for x, y in zip(XS, YS, strict=True)]
    assert fit("x,y\n" * ("x" not in template) + "".join(rows)).model.slope == pytest.approx(0.011, rel=1e-14)


@pytest.mark.parametrize(
    ("cell", "seconds"),
    [
        ("2026-01-01", 0),
        ("2026-01-01 01:02", 3720),
        ("2026-01-01T00:00:01.25Z", 1.25),
        ("2026-01-01T05:30:00+05:30", 0),
        ("2025-12-31 19:00:00 -0500", 0),
        ("2026-01-01 00:00:07 UTC", 7),
        ("20260101T000100", 60),
    ],
)
def test_iso_times_are_seconds_since_1970(cell, seconds):
    assert fit(f"x,y\n{cell},1\n").model.mean_x == NEW_YEAR + seconds


def test_nanoseconds_are_kept():
    rows = "".join(f"2026-01-01T00:00:00.00000000{x}Z,{y}\n" for x, y in zip(XS, YS, strict=True))
    assert fit("x,y\n" + rows).model.slope == pytest.approx(1.1e9, rel=1e-14)


@pytest.mark.parametrize(("per", "days"), [("day", 1), ("hour", Fraction(1, 24)), ("year", Fraction(1461, 4))])
def test_time_units(per, days):
    rows = "".join(f"0{x + 1}/01/2026,{y}\n" for x, y in zip(XS, YS, strict=True))
    model = fit("x,y\n" + rows, date_format="%d/%m/%Y", per=per).model
    assert_fits(model, [Fraction(20_454 + x) / days for x in XS], YS)


def test_wrong_dates():
    assert "line 2, column 'x': '01/02/2026'" in refusal("x,y\n01/02/2026,1\n")
    assert "line 3, column 'x': '2026-02-30'" in refusal("x,y\n2026-02-28,1\n2026-02-30,1\n")
    assert "line 3, column 'x': '17'" in refusal("x,y\n2026-02-28,1\n17,1\n")
    assert "--per" in refusal(CLEAN, per="day")


def test_weights():
    text = "x,y,w\n0,1,1\n1,3,2.5\n2,2,4\n3,5,0.5\n9,9,0\n9,9,\n"
    result = fit(text, weight="w")
    assert_fits(result.model, XS, YS, [1, 2.5, 4, 0.5])
    assert result.rows_skipped == 2
    assert "line 8, column 'w': '-1' is a negative weight" in refusal(text + "1,1,-1\n", weight="w")


def test_keys_are_text_and_never_missing():
    groups = fit("x,y,k\n1,1,01\n1,1,1\n1,1, 1 \n1,1,NA\n1,1,\n1,1,é\n1,1,e\u0301\n", by="k").model
    assert {key: model.n for key, model in groups.items()} == {"01": 1, "1": 2, "NA": 1, "": 1, "é": 2}
    assert "limit of 1000 characters" in refusal(f"x,y,k\n1,1,{'k' * 1001}\n", by="k")


def _outcome(read, cells):
    try:
        return [None if value != value else value for value in read(cells)]
    except Fault as fault:
        return fault.reason


@seeded(300)
@given(
    st.lists(st.sampled_from(NUMBER_CELLS), min_size=1, max_size=3),
    st.sampled_from([(".", None), (",", None), ("", None), (".", "."), (",", ",")]),
    st.sampled_from([(), "-999", "1800000000000000001"]),
    st.booleans(),
)
def test_a_batch_of_numbers_is_read_as_its_cells_are(cells, marks, na, is_weight):
    reader = Numbers(checked_options(x="x", y="y", decimal=marks[1], na=na), marks[0], is_weight)
    assert _outcome(reader.read_many, cells) == _outcome(lambda cells: map(reader.read, cells), cells)


@pytest.mark.parametrize("other", ["NA", "2026-01-02", "2026-01-02T00:00Z"])
def test_a_batch_of_times_is_read_as_its_cells_are(other):
    reader = Times(checked_options(x="x", y="y"))
    for cells in ([cell, other] for cell in TIME_CELLS):
        assert _outcome(reader.read_many, cells) == _outcome(lambda cells: map(reader.read, cells), cells)
