import json
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from online_regression._files import delimited
from online_regression._files.faults import Doubt, Fault
from online_regression._files.layout import Layout
from online_regression._files.options import checked_options
from online_regression._files.table import find_table
from tests.files.helpers import CLEAN, assert_clean, fit, refusal, seeded

SPECTRUM = Path(__file__).parents[3] / "shared" / "data" / "csv-spectrum"
ROWS = CLEAN.removeprefix("x,y\n")

UNTIDY = {
    **{f"separated by {name!r}": CLEAN.replace(",", name) for name in (";", "\t", "|", " ", ", ", " | ")},
    "aligned": "  x     y\n  0     1\n  1 \t 3\n  2     2  \n  3     5\n",
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "titles": 'Report, "final"\nMade 2026-01-02\n\n' + CLEAN,
    "comments": "# x, y\n#\n# more\n" + CLEAN,
    "header in a comment": "# made today\n# x y\n" + ROWS.replace(",", " "),
    "names in another case": " X , Y \n" + ROWS,
    "blank rows": CLEAN.replace("\n", "\n\n,\n  \n"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators below the header": "x,y\n" + ROWS.replace("\n", ",\n"),
    "decimal commas": "x;y\n0,0;1,0\n1,0;3,0\n2,0;2,0\n3,0;5,0\n",
    "quoted decimal commas": 'x,y\n"0,0",1\n"1,0",3\n2,2\n3,"5,0"\n',
    "last cells left out": "x,y,note\n0,1\n1,3,a\n2,2\n3,5\n",
    "a line break in a name": '"a\nb",x,y\n,0,1\n,1,3\n,2,2\n,3,5\n',
    "inches": 'x,y,size\n0,1,5"\n1,3,6"\n2,2,\n3,5,7"\n',
    "a category named Total": "k,x,y\nPart,0,1\nTotal,1,3\nPart,2,2\nTotal,3,5\n",
}


@pytest.mark.parametrize("name", UNTIDY)
def test_an_untidy_file_gives_the_clean_result(name):
    assert_clean(fit(UNTIDY[name]))


def test_layout_options():
    assert_clean(fit(CLEAN.replace(",", ":"), delimiter=":"))
    assert_clean(fit(CLEAN.replace(",", "\t"), delimiter="tab"))
    assert_clean(fit("x,y\n9,9\n" + CLEAN, skip=2))
    assert_clean(fit("# made today\n" + ROWS.replace(",", " "), x=1, y=2, no_header=True))


def test_exact_case_tells_two_columns_apart():
    assert_clean(fit("X,x,y\n7,0,1\n8,1,3\n7,2,2\n9,3,5\n"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (CLEAN + "4,1,234\n", ["line 6: 3 fields, not 2: '234'", "--delimiter"]),
        ("x,y,x\n1,2,3\n", ["line 1: columns 1 and 3 are both named 'x'", "--no-header"]),
        ("k,x,y\na,0,1\nb,1,3\nTotal,1,4\n\n", ["line 4: 'Total' marks a totals row", "--skip-bad"]),
        ("k,x,y\na,0,1\nb,1,3\nSUM (2 rows),1,4\n", ["line 4: 'SUM (2 rows)' marks a totals row"]),
        ("A title\nload;y\n1;2\n", ["line 2: there is no column 'x'; the columns are 'load', 'y'"]),
        (b"x,y,k\n1,2,a\n2,3,caf\xe9\n", ["line 3, column 'k': 'caf?'", "--encoding"]),
        (b"x,y,caf\xe9\n1,2,a\n", ["line 1", "--encoding"]),
        (CLEAN.encode("utf-16"), ["line 1", "--encoding"]),
        (CLEAN.encode("utf-16-le"), ["line 1", "--encoding"]),
        ('x,y,k\n1,2,"a\n2,3,b\n', ["line 2: a quote opens in this row and is never closed"]),
        ('x,y,k\n1,2,"a\n2,3,"b"\n', ["line 2: a quote opens in this row"]),
        ('x,y,k\n1,2,"a"b\n', ["line 2: text follows a closing quote"]),
        ("x,y,k\n1,20,a\n2,3", ["line 3", "cut short"]),
        ("k x y\na 1 2\n2 3\n", ["line 3", "spaces do not show which are missing"]),
        ("7,8\n" + CLEAN, ["line 1: this looks like data", "--skip"]),
        ("\n \n", ["the file is empty", "--skip-bad"]),
    ],
)
def test_a_wrong_table_is_refused(text, expected):
    message = refusal(text)
    assert all(part in message for part in expected), message


@pytest.mark.parametrize("text", ["1,2\n2,5\n3,5\n", "a,b\n1,2\n2,5\n3,5\n"])
def test_a_row_of_data_is_not_taken_for_a_header(text):
    assert "--no-header" in refusal(text, x=1, y=2)


def test_columns_may_be_named_by_numbers():
    assert_clean(fit("0,1\n" + ROWS, x=0, y=1))
    assert_clean(fit("2025,2026,land\n" + ROWS, x=2025, y=2026))


def test_skip_bad_skips_wrong_rows_of_every_kind():
    result = fit(CLEAN.encode() + b'1,2,3\n\xff,1\n"1"2,3\nNA,1\nTotal,11\n', skip_bad=True)
    assert_clean(result, skipped=5)
    assert result.rows_bad == 4


@pytest.mark.skipif(not SPECTRUM.is_dir(), reason="the csv-spectrum files are not here")
def test_csv_spectrum():
    paths = sorted(SPECTRUM.glob("csvs/*.csv"))
    assert paths
    for path in paths:
        expected = json.loads((SPECTRUM / "json" / f"{path.stem}.json").read_bytes())
        first, data = next(iter(expected[0])), path.read_bytes()
        for name in expected[0]:
            table, start = find_table(data, path.name, checked_options(x=first, y=name))
            rows = [cells for _, cells in table.records(data[start:], is_last=True)]
            assert rows == [[row[first], row[name]] for row in expected], path.name


PIECES = ["1,2\n", "3,4\r\n", '"5","6"\n', "7", ",", '"', '""', "\n", "\r\n", "\r", " ", "\0", "é"]
WHOLE_LINES = st.lists(st.sampled_from(PIECES), max_size=12).map(
    lambda pieces: "".join(pieces).removesuffix("\n") + "\n"
)


@seeded(500)
@given(WHOLE_LINES, st.integers(1, 30))
@example("1\n2,3,4\n", 30)  # as many fields as two whole rows
@example("1\n2\n3\n4,5\n", 30)
@example("1\n\0,3,4\n", 30)
@example('1,"2\n3",4\n', 30)
@example('1,"2\r\n3"\r\n4,5\r\n', 4)
def test_a_batch_of_lines_holds_the_rows_that_they_hold_singly(text, batch_bytes):
    layout = Layout(["x", "y"], ["x", "y"], ",", [0, 1], 2)
    with patch.object(delimited, "_BATCH_BYTES", batch_bytes):
        try:
            batches = list(delimited.batches(text.encode(), layout, is_last=False))
        except (Doubt, Fault):
            batches = None
    singly = None
    with suppress(Fault):
        records = [cells for _, cells in delimited.records(text.encode(), layout, is_last=False)]
        singly = None if any(isinstance(cells, Fault) for cells in records) else records
    assert singly == (batches and [list(row) for batch in batches for row in zip(*batch, strict=True)])
