import math
import random
from array import array
from collections.abc import Mapping

import pytest

from online_regression import DecayingRegression, GroupedRegression, OnlineRegression, WindowedRegression, from_state
from tests.data import XS, YS, by_update, columns, updated
from tests.oracle import assert_fits


def two_groups():
    return updated(GroupedRegression(), "aabb", XS, YS)


def test_it_is_a_mapping_and_a_look_up_creates_nothing():
    groups = two_groups()
    assert isinstance(groups, Mapping)
    assert (list(groups), groups["a"].slope, groups["b"].slope) == (["a", "b"], 2, 3)
    with pytest.raises(KeyError):
        groups["c"]
    assert (groups.get("c"), "c" in groups, groups.pop("c", None), len(groups)) == (None, False, None, 2)
    assert groups.pop("a") == by_update(XS[:2], YS[:2])
    del groups["b"]
    assert not groups


def test_total_is_the_model_of_all_rows():
    assert_fits(two_groups().total(), XS, YS)
    assert GroupedRegression().total() == OnlineRegression()
    with pytest.raises(ValueError, match="no shared order"):
        GroupedRegression(WindowedRegression(size=3)).total()


def test_merge_copies():
    groups, other = GroupedRegression(), two_groups()
    groups.merge(other)
    groups.merge(groups)
    assert (groups["a"].n, other) == (4, two_groups())


def test_a_failed_merge_changes_no_group():
    groups = updated(GroupedRegression(), "ab", [1, 1e200], [1, 1])
    before = groups.copy()
    with pytest.raises(ValueError, match="overflow"):
        groups.merge(updated(GroupedRegression(), "cab", [1, 2, -1e200], [1, 1, 1]))
    assert groups == before


def test_a_refused_or_weightless_row_creates_no_group():
    groups = GroupedRegression()
    with pytest.raises(ValueError, match="NaN"):
        groups.update("a", math.nan, 1)
    groups.update("b", 1, 1, 0)
    groups.update_many(["c", None], [None, 1], [1, 1], missing="skip")
    with pytest.raises(ValueError, match="key at index 1 is missing"):
        groups.update_many(["d", None], [1, 1], [1, 1])
    assert len(groups) == 0


def test_advance_and_prune_drop_quiet_groups():
    groups = GroupedRegression(WindowedRegression(duration=10))
    groups.update_many(["old", "new"], [1, 1], [1, 1], at=[0, 8])
    groups.advance(12)
    groups.update("late", 1, 1, at=1)
    assert {key: model.n for key, model in groups.items()} == {"old": 0, "new": 1, "late": 0}
    groups.prune()
    assert list(groups) == ["new"]


def test_an_advance_holds_for_the_groups_that_a_merge_brings():
    advanced, other = (GroupedRegression(WindowedRegression(duration=10)) for _ in range(2))
    advanced.advance(12)
    other.update_many(["a", "a"], [1, 1], [1, 1], at=[0, 8])
    for merged in (advanced + other, other + advanced):
        assert (merged["a"].n, merged["a"].now) == (1, 12)


def test_keys_keep_their_type_when_stored():
    keys = ["1", 1, ("1", 1), ((1,), ""), 2**80, "\ud800"]
    assert list(from_state(updated(GroupedRegression(), keys, range(6), range(6)).to_state())) == keys


@pytest.mark.parametrize("key", [1.0, True, None, b"a", ("a", 1.5), ["a"]])
def test_other_keys_are_refused(key):
    with pytest.raises(TypeError, match="a key must be"):
        GroupedRegression().update(key, 1, 1)
    if key is not None:
        with pytest.raises(TypeError, match="at index 1"):
            GroupedRegression().update_many([1, key], [1, 1], [1, 1])


def test_the_template_is_an_empty_model_and_is_copied():
    with pytest.raises(TypeError, match="must be a model"):
        GroupedRegression(OnlineRegression)
    with pytest.raises(ValueError, match="must be empty"):
        GroupedRegression(by_update(XS, YS))
    template = DecayingRegression(5)
    groups = GroupedRegression(template)
    template.update(1, 1)
    groups.update("a", 1, 1)
    assert (groups["a"].n, groups["a"].half_life) == (1, 5)


@pytest.mark.parametrize("count", [3, 200, 2500])
@pytest.mark.parametrize("shape", ["floats", "timestamps", "weighted with gaps"])
def test_large_batches_with_integer_keys(count, shape):
    generator, rows = random.Random(count), range(40_000)
    names = [(i - count // 2) << (40 * (i % 2)) for i in range(count)]  # some differ only in their high bits
    keys = array("q", generator.choices(names, k=len(rows)))
    xs = array("q", [18 * 10**17 + 3 * i for i in rows]) if shape == "timestamps" else array("d", [i / 7 for i in rows])
    ys = array("d", [math.nan if "gaps" in shape and i % 9 == 0 else generator.random() + i / 1e4 for i in rows])
    weights = array("d", [i % 4 for i in rows]) if "weighted" in shape else None
    groups, expected = GroupedRegression(), {}
    groups.update_many(keys, xs, ys, weights, missing="skip")
    for key, x, y, weight in zip(keys, xs, ys, weights or [1] * len(rows), strict=True):
        if weight and y == y:
            expected.setdefault(key, []).append((x, y, weight))
    assert set(groups) == set(expected)
    for key in list(expected)[:40]:
        assert_fits(groups[key], *columns(expected[key]), tolerance=1e-14)


def test_a_huge_row_in_a_large_batch_is_named():
    xs = array("d", range(1000))
    xs[777] = 1e200
    with pytest.raises(ValueError, match="index 777"):
        GroupedRegression().update_many(array("q", [0, 1] * 500), xs, xs)
