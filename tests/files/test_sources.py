import bz2
import gzip
import lzma
import random

import pytest

from online_regression import InputError, fit_files
from tests.files.helpers import CLEAN, assert_clean, cut_every, fit, large_table, refusal, write

packers = pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress], ids=["gzip", "bzip2", "xz"])


@packers
def test_archives_are_known_by_content_and_may_have_several_members(pack):
    assert_clean(fit(pack(CLEAN[:9].encode()) + pack(CLEAN[9:].encode())))


@packers
@pytest.mark.parametrize("skip_bad", [False, True])
def test_a_truncated_archive_is_an_error(pack, skip_bad):
    data = pack(large_table(1500)[0].encode())
    for length in (12, len(data) // 2, len(data) - 1):
        with cut_every(10_000):
            assert "damaged or cut short" in refusal(data[:length], skip_bad=skip_bad)


@packers
@pytest.mark.parametrize("rows", [1, 5000])
def test_a_damaged_later_member_is_an_error(pack, rows):
    generator = random.Random(0)
    later = pack("".join(f"{generator.random()},1\n" for _ in range(rows)).encode())
    assert "damaged or cut short" in refusal(pack(CLEAN.encode()) + b"?" + later[1:])


@packers
def test_an_archive_may_be_padded_with_zeros(pack):
    assert_clean(fit(pack(CLEAN[:9].encode()) + bytes(8) + pack(CLEAN[9:].encode()) + bytes(512)))


def test_a_spreadsheet_is_refused_with_advice():
    assert "as CSV" in refusal(b"PK\x03\x04" + bytes(30))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_a_named_encoding(encoding):
    assert_clean(fit(CLEAN.replace("x", "größe").encode(encoding), x="größe", encoding=encoding))


def test_a_wrong_encoding_names_the_line_however_far_down():
    with cut_every(10_000):
        message = refusal(b"x,y,k\n" + (b"1,2," + b"a" * 200 + b"\n") * 5000 + b"1,2,\x81\n", encoding="cp1252")
    assert message.startswith("data, line 5002: the text is not cp1252")


def test_folders_patterns_and_lists_of_differing_files(tmp_path):
    paths = [
        write(tmp_path / "a" / "part[0].csv", "x,y\n0,1\n"),
        write(tmp_path / "a" / "part1.gz", gzip.compress(b"Y;k;X\n3;a;1\n2;b;2\n")),
        write(tmp_path / "b" / "c" / "part2.jsonl", '{"x": 3, "y": 5}\n'),
        write(tmp_path / "b" / "part3.csv", "x,y\n"),
    ]
    for name in ("_SUCCESS", ".hidden", "README.md"):
        write(tmp_path / "a" / name, "not data")
    for given in (tmp_path, paths, iter(paths), f"{tmp_path}/**/part*", [tmp_path / "a", f"{tmp_path}/[b]"]):
        assert_clean(fit_files(given, "x", "y"))


@pytest.mark.parametrize(("name", "expected"), [("a.csv", "No such file"), ("*.csv", "no data files"), ("", "no data")])
def test_nothing_to_read(tmp_path, name, expected):
    with pytest.raises(InputError, match=expected):
        fit_files(tmp_path / name, "x", "y")


def test_skip_bad_passes_over_an_empty_file(tmp_path):
    assert_clean(fit_files([write(tmp_path / "a", ""), write(tmp_path / "b", CLEAN)], "x", "y", skip_bad=True))


def test_dates_in_one_file_and_numbers_in_another(tmp_path):
    with pytest.raises(InputError, match=r"b\.csv: a column holds dates"):
        fit_files([write(tmp_path / "a.csv", CLEAN), write(tmp_path / "b.csv", "x,y\n2026-01-01,1\n")], "x", "y")
