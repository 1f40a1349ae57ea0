"""The limits."""

import gzip
import tracemalloc

import pytest

from online_regression import InputError, fit_files
from online_regression._files import shards
from tests.files.helpers import CLEAN, assert_clean, cut_every, file_of, fit, refusal

MIB = 1 << 20


def peak_bytes(path, expected=None):
    tracemalloc.start()
    try:
        if expected:
            with pytest.raises(InputError, match=expected):
                fit_files(path, "x", "y", jobs=1)
        else:
            fit_files(path, "x", "y", jobs=1)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_line_up_to_the_limit_is_read():
    rows = "x,y,note\n0,1,\n1,3,{}\n2,2,\n3,5,\n"
    assert_clean(fit(rows.format("a" * (16 * MIB - 4))))
    assert "line 3: the line is longer than the limit of 16 MiB" in refusal(rows.format("a" * (16 * MIB - 3)))


@pytest.mark.parametrize("start", ["", CLEAN, "x,y\n" + "1,2\n" * 70_000], ids=["header", "head", "body"])
def test_an_endless_line_is_refused_in_bounded_memory(start):
    with file_of(gzip.compress(start.encode()) + gzip.compress(b"a" * MIB) * 1000) as path, cut_every(MIB):
        assert peak_bytes(path, "limit of 16 MiB") < 100 * MIB


def test_an_endless_quote_is_refused():
    data = gzip.compress(b'x,y\n1,"') + gzip.compress((b"a" * 1023 + b"\n") * 1024) * 1000
    with cut_every(6 * MIB):
        assert "line 2: a quote opens in this row and is never closed within the limit" in refusal(data)


def test_memory_does_not_grow_with_the_file():
    peaks = []
    for rows in (1000, 1000, 10_000):  # the first run also pays for imports
        with file_of("x,y,note\n" + f"1,2,{'a' * 400}\n" * rows) as path, cut_every(50_000):
            peaks.append(peak_bytes(path))
    assert peaks[2] < 1.2 * peaks[1]


def test_the_number_of_groups(monkeypatch):
    monkeypatch.setattr(shards, "MAX_GROUPS", 4)
    assert len(fit(CLEAN, by="x").model) == 4
    assert "more groups than the limit of 4; is --by right?" in refusal(CLEAN + "4,4\n", by="x")


def test_short_rows_under_a_wide_header_take_little_memory():
    with file_of("x,y" + ",a" * 20_000 + "\n" + "1,2\n" * 1000) as path:
        assert peak_bytes(path) < 20 * MIB


def test_the_number_of_columns():
    assert "limit of 100,000 columns" in refusal("x,y" + ",a" * 99_999 + "\n1,2\n")


@pytest.mark.parametrize(("above", "skip"), [("\n", 0), ("title\n", 300_000)])
def test_a_header_too_far_down_is_not_an_empty_file(above, skip):
    assert "first 256 KiB" in refusal(above * 300_000 + CLEAN, skip=skip, skip_bad=True)


def test_text_from_the_file_is_short_and_inert_in_a_message():
    message = refusal(f"x,y\n1,\x1b[2J{'a' * 10_000}\n")
    assert r"\x1b[2J" in message
    assert message.isprintable()
    assert len(message) < 250
