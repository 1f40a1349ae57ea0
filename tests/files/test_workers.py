import gzip
import multiprocessing
import os
import subprocess
import sys
import threading
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, ThreadPoolExecutor

import pytest

from online_regression import InputError, fit_files
from online_regression._files import mapping
from tests.files.helpers import CLEAN, assert_clean, large_table, write
from tests.oracle import assert_fits

SPAWN = multiprocessing.get_context("spawn")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A file that is split, an archive and small files, then the rows of them all."""
    path, xs, ys = tmp_path_factory.mktemp("shards"), [], []
    for seed, (name, rows) in enumerate({"large.csv": 18_000, "packed.gz": 5000, "s1.csv": 50, "s2.csv": 7}.items()):
        text, its_xs, its_ys, _ = large_table(rows, seed)
        write(path / name, gzip.compress(text.encode(), 1) if name.endswith(".gz") else text)
        xs, ys = xs + its_xs, ys + its_ys
    return path, xs, ys


@pytest.fixture(scope="module")
def ways():
    with ThreadPoolExecutor(3) as threads, ProcessPoolExecutor(2, SPAWN) as processes:
        yield [{"jobs": 1}, {"jobs": 2}, {"jobs": 5}, {"executor": threads}, {"executor": processes}]


@pytest.fixture
def children(monkeypatch):
    """The worker processes that the default reader starts."""
    started = []

    class Recorded(subprocess.Popen):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            started.append(self)

    monkeypatch.setattr(mapping, "has_arrow", lambda: False)
    monkeypatch.setattr(subprocess, "Popen", Recorded)
    return started


@pytest.mark.parametrize("by", [None, "key"])
@pytest.mark.usefixtures("children")
def test_the_result_is_the_same_to_the_bit_however_it_is_computed(folder, ways, by):
    path, xs, ys = folder
    first, *others = (fit_files(path, "x", "y", by=by, **way) for way in ways)
    assert_fits(first.model.total() if by else first.model, xs, ys)
    for other in others:
        assert vars(other) == vars(first)


@pytest.mark.usefixtures("children")
def test_the_first_fault_is_reported_however_it_is_computed(tmp_path, ways):
    rows = f"1,2,{'a' * 250}\n" * 6000
    paths = [write(tmp_path / "a.csv", f"x,y,k\n{rows}1,bad\n{rows}1,worse\n{rows}"), write(tmp_path / "b.csv", "")]
    for way in ways:
        with pytest.raises(InputError, match=r"a\.csv, line 6002, column 'y': 'bad'"):
            fit_files(paths, "x", "y", **way)


def test_one_large_file_is_shared_and_no_worker_outlives_the_call(folder, children):
    fit_files(folder[0] / "large.csv", "x", "y", jobs=2)
    assert len(children) == 2
    assert all(child.returncode is not None for child in children)


def test_small_inputs_start_no_pool(tmp_path, children, monkeypatch):
    monkeypatch.setattr(threading.Thread, "start", lambda _: pytest.fail("a thread was started"))
    paths = [write(tmp_path / "a.csv", CLEAN), write(tmp_path / "b.gz", gzip.compress(b"x,y\n"))]
    assert_clean(fit_files(paths, "x", "y", jobs=8))
    assert not children


def _die(*_):
    os._exit(1)


@pytest.mark.usefixtures("children")
def test_a_dead_worker_is_an_error(folder, monkeypatch):
    monkeypatch.setattr(mapping, "_fit_text", _die)
    with pytest.raises(ChildProcessError, match="worker process died"):
        fit_files(folder[0], "x", "y", jobs=2, skip_bad=True)


def test_a_dead_worker_of_an_executor_is_an_error(folder):
    with ProcessPoolExecutor(1, SPAWN, os._exit, (1,)) as executor, pytest.raises(BrokenExecutor):
        fit_files(folder[0], "x", "y", executor=executor)


@pytest.mark.parametrize("is_file", [True, False], ids=["a script with no guard", "no main file, as in a notebook"])
def test_the_callers_main_module_is_not_run_again(folder, tmp_path, is_file):
    code = f"""
import multiprocessing, sys
multiprocessing.set_start_method("spawn")
sys.modules["pyarrow"] = None
from online_regression import fit_files
print(fit_files({str(folder[0] / "large.csv")!r}, "x", "y", jobs=2).model.n)
"""
    arguments = [write(tmp_path / "script.py", code)] if is_file else ["-c", code]
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr) == ("18000\n", "")
