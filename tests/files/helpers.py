"""Small tables, and ways to steer how they are read."""

import random
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import settings

from online_regression import InputError, fit_files
from online_regression._files import mapping, reducing, splitting
from tests.oracle import assert_fits

XS, YS = [0, 1, 2, 3], [1, 3, 2, 5]  # slope 1.1, intercept 1.1
CLEAN = "x,y\n0,1\n1,3\n2,2\n3,5\n"


def seeded(examples):
    return settings(derandomize=True, deadline=None, max_examples=examples)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@contextmanager
def file_of(content, name="data"):
    with tempfile.TemporaryDirectory() as folder:
        yield write(Path(folder, name), content)


def fit(content, x="x", y="y", name="data", jobs=1, **options):
    with file_of(content, name) as path:
        return fit_files(path, x, y, jobs=jobs, **options)


def refusal(content, **options):
    """The message, from the file's name on."""
    with pytest.raises(InputError) as caught:
        fit(content, **options)
    return str(caught.value).removeprefix(tempfile.gettempdir()).split("/", 2)[-1]


def assert_clean(result, skipped=0):
    assert_fits(result.model, XS, YS)
    assert (result.rows_read, result.rows_skipped) == (4 + skipped, skipped)


@contextmanager
def cut_every(size, arrow=False):
    """Treat any file as large, and cut it at the first line end after every `size` bytes."""
    with (
        patch.multiple(splitting, CHUNK_BYTES=size, TAIL_BYTES=min(size, splitting.TAIL_BYTES)),
        patch.object(reducing, "SMALL_CHUNKS", 0),
        patch.object(mapping, "has_arrow", lambda: arrow),
    ):
        yield


def large_table(rows=20_000, seed=0):
    """Text of 250 bytes a row, so that few rows make many chunks, and its x, y and keys."""
    generator = random.Random(seed)
    xs = [generator.uniform(0, 100) for _ in range(rows)]
    ys = [3 + x / 2 + generator.gauss(0, 1) for x in xs]
    keys = [generator.choice("abc") for _ in xs]
    notes = ["." * 210, '"' + "7,7,a,no\n" * 23 + '"']
    lines = (
        f"{x!r},{y!r},{key},{notes[i > rows // 2]}\n" for i, (x, y, key) in enumerate(zip(xs, ys, keys, strict=True))
    )
    return "x,y,key,note\n" + "".join(lines), xs, ys, keys
