import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from online_regression import DecayingRegression, GroupedRegression, WindowedRegression, load, save
from online_regression._kernel import OBJECT_CHUNK
from tests.data import UNTIMED, XS, YS, updated

KEEP_ALL = UNTIMED | {"window": lambda: WindowedRegression(10**6), "decay": lambda: DecayingRegression(1e300)}


@pytest.fixture(autouse=True)
def eager_switching():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(interval)


def run_together(writers, read=lambda: None):
    with ThreadPoolExecutor(len(writers)) as pool:
        futures = [pool.submit(writer) for writer in writers]
        while not all(future.done() for future in futures):
            read()
    for future in futures:
        future.result()


def assert_whole(fit):
    """Every point is on one line and weighs 2, which a torn reading would belie."""
    assert fit.total_weight == 2 * fit.n
    if fit.ss_x > 0:
        assert (fit.slope, fit.mean_y) == pytest.approx((3, 1 + 3 * fit.mean_x), rel=1e-9)


def write(model, offset, *key):
    for x in range(offset, offset + 2000, 2):
        model.update(*key, x, 1 + 3 * x, 2)
        if x % 20 == 0:
            model.update_many(*[[name] * 10 for name in key], [x] * 10, [1 + 3 * x] * 10, [2] * 10)


@pytest.mark.parametrize("kind", [*KEEP_ALL, "small window"])
def test_writers_lose_nothing_and_no_reading_is_torn(kind):
    model = KEEP_ALL.get(kind, lambda: WindowedRegression(50))()

    def read():
        assert_whole(model.snapshot())
        slope = model.slope
        assert slope != slope or slope == pytest.approx(3, rel=1e-9)

    run_together([lambda i=i: write(model, 1000 * i) for i in range(8)], read)
    assert model.n == (16_000 if kind in KEEP_ALL else 50)
    assert_whole(model)


def test_groups_lose_nothing():
    groups = GroupedRegression()

    def read():
        assert_whole(groups.total())
        for model in groups.values():
            assert_whole(model.snapshot())

    run_together([lambda i=i: write(groups, 1000 * i, i % 2) for i in range(8)], read)
    assert [model.n for model in groups.values()] == [8000, 8000]


@pytest.mark.parametrize("kind", ["online", "exact", "window", "grouped"])
def test_opposed_merges_cannot_deadlock(kind):
    make = {"window": lambda: WindowedRegression(duration=9), "grouped": GroupedRegression}.get(kind) or UNTIMED[kind]
    first, second = make(), make()

    def merge_often(target, source):
        for _ in range(2000):
            target.merge(source)

    threads = [
        threading.Thread(target=merge_often, args=pair, daemon=True) for pair in ((first, second), (second, first))
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(60)
    assert not any(thread.is_alive() for thread in threads)


def test_the_newest_state_is_the_one_that_stays_saved(tmp_path):
    model = UNTIMED["online"]()

    def update_and_save():
        model.update(1, 2)
        save(model, tmp_path / "model.json")

    for _ in range(25):
        run_together([update_and_save] * 8, read=lambda: time.sleep(0.001))
        assert load(tmp_path / "model.json")[0] == model


def test_a_window_waits_for_whoever_holds_it():
    model = WindowedRegression(5)
    writer = threading.Thread(target=model.update, args=(1, 1))
    with model._lock:
        writer.start()
        writer.join(0.1)
        assert model.n == 0
    writer.join()
    assert model.n == 1


@pytest.mark.parametrize("kind", [*UNTIMED, "grouped"])
def test_an_interrupt_inside_a_batch_leaves_the_model_as_it_was(kind):
    def interrupted():
        yield from range(OBJECT_CHUNK + 1)
        raise KeyboardInterrupt

    keys = [[0] * (2 * OBJECT_CHUNK)] if kind == "grouped" else []
    model = updated(UNTIMED.get(kind, GroupedRegression)(), *(column[:4] for column in keys), XS, YS)
    before = model.copy()
    with pytest.raises(KeyboardInterrupt):
        model.update_many(*keys, interrupted(), range(2 * OBJECT_CHUNK))
    assert model == before
