import gzip
import json
from contextlib import suppress
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from online_regression import InputError
from online_regression._files import following, sources
from online_regression._files.following import Tail
from online_regression._files.options import checked_options
from online_regression._files.sources import source_at
from tests.files.helpers import file_of, seeded, write
from tests.files.strategies import debris, tables


class Idle(Exception):
    pass


def tail_of(path, follow=False, warn=lambda _: None, **options):
    return Tail(source_at(str(path)), checked_options(x="x", y="y", **options), follow, warn)


def append(path, text):
    with path.open("ab") as file:
        file.write(text.encode())


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log"


@pytest.fixture
def followed(log, monkeypatch):
    """Follow the log, taking one step each time that it has nothing new. Gives the rows, with each step's number."""

    def follow(*steps, tail=None, **options):
        seen, pauses = [], iter(range(1000))

        def sleep(_):
            step, phase = divmod(next(pauses), 3)
            if phase == 2:
                if step == len(steps):
                    raise Idle
                steps[step]()
                seen.append(step)

        monkeypatch.setattr(following, "time", SimpleNamespace(sleep=sleep))
        with suppress(Idle):
            for values in filter(None, tail or tail_of(log, follow=True, **options)):
                seen.append(values)
        return seen

    return follow


def test_a_half_written_line_is_held_back(log, followed):
    write(log, "x,")
    steps = (lambda text=text: append(log, text) for text in ("y,k\n1,2", '5,"a\n', 'b"\r', "\n3,4,c\n5,"))
    assert followed(*steps) == [0, 1, 2, 3, [1, 25], [3, 4]]


@pytest.mark.parametrize("after", ["x,y\n7,8\n", "y,x,a longer header\n8,7,\n", "7,8\n"])
def test_truncation(log, followed, after):
    write(log, "x,y\n1,2\n3,4\n5,")
    warnings = []
    assert followed(lambda: write(log, after), warn=warnings.append) == [[1, 2], [3, 4], 0, [7, 8]]
    assert warnings == [f"{log} was truncated or replaced; reading it from the start"]


def test_rotation_finishes_the_old_file_first(log, followed):
    old = log.with_suffix(".1")
    write(log, "x,y\n1,2\n")
    steps = [lambda: log.rename(old), log.touch, lambda: append(old, "3,4\n"), lambda: append(log, "x,y\n5,6\n")]
    assert followed(*steps) == [[1, 2], 0, 1, 2, [3, 4], 3, [5, 6]]


def test_rotation_of_an_empty_file(log, followed):
    log.touch()
    assert followed(lambda: write(log.with_suffix(".new"), "x,y\n1,2\n").replace(log)) == [0, [1, 2]]


def test_a_new_file_with_no_header_may_begin_with_a_missing_value(log, followed):
    write(log, "x,y\n1,2\n")
    assert followed(lambda: write(log, "3,\n5,6\n")) == [[1, 2], 0, [3, None], [5, 6]]


def test_a_changed_file_is_refused_on_resuming_unless_followed(log, followed):
    first = tail_of(write(log, "x,y\n1,2\n"))
    list(first)
    write(log, "x,y\n1,3\n4,5\n")
    plain, follower = tail_of(log), tail_of(log, follow=True)
    plain.resume(first.position)
    follower.resume(first.position)
    with pytest.raises(InputError, match="changed since the checkpoint"):
        list(plain)
    assert followed(tail=follower) == [[1, 3], [4, 5]]


def test_a_fault_names_its_line_after_resuming(log):
    first, second = tail_of(write(log, "x,y\n1,2\n")), tail_of(log)
    list(first)
    append(log, "3,4\n5,bad\n")
    second.resume(first.position)
    with pytest.raises(InputError, match="line 4, column 'y'"):
        list(second)


def test_a_whole_file_is_judged_by_its_head_however_it_arrives(log, monkeypatch):
    monkeypatch.setattr(sources, "BLOCK_BYTES", 8)
    assert list(filter(None, tail_of(write(log, "x|y\n1|2\n3|4,5\n")))) == [[1, 2], [3, 4.5]]


@seeded(100)
@given(tables(), st.integers(1, 100), st.integers(0, 10), st.sampled_from([bytes, gzip.compress]))
def test_resuming_from_any_position_gives_every_row_once(table, size, stop, pack):
    with file_of(pack(table.data)) as path, pytest.MonkeyPatch.context() as patch:
        patch.setattr(sources, "BLOCK_BYTES", size)
        patch.setattr(following, "TAIL_BYTES", 0)
        first, second, rows = tail_of(path, decimal=table.decimal), tail_of(path, decimal=table.decimal), []
        saved = [(0, first.position)]
        for values in first:
            if values is None:
                saved.append((len(rows), json.loads(json.dumps(first.position))))
            else:
                rows.append(values)
        count, position = saved[stop % len(saved)]
        second.resume(position)
        assert rows[:count] + list(filter(None, second)) == rows
    assert [row for row in rows if None not in row] == [list(row) for row in zip(table.xs, table.ys, strict=True)]


@seeded(150)
@given(debris, st.booleans())
def test_arbitrary_bytes_give_rows_or_an_input_error(data, skip_bad):
    with file_of(data) as path, suppress(InputError):
        assert len(list(filter(None, tail_of(path, skip_bad=skip_bad)))) <= len(data.splitlines())
