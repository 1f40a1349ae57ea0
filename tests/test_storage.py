import errno
import json
import math
import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from online_regression import OnlineRegression, StateError, WindowedRegression, from_state, load, save
from online_regression._state import seal
from tests.builds import plain_package
from tests.crashing import kill_repeatedly
from tests.data import XS, YS, by_update, columns, model_of_each_kind
from tests.oracle import assert_fits

EVENTS, MODELS = model_of_each_kind()
FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


@pytest.mark.parametrize("kind", MODELS)
def test_every_bit_comes_back(kind, path):
    model, position = MODELS[kind], {"partition 0": [2**70, 0.1, None, True, "é"]}
    save(model, path, position)
    assert load(path) == (model, position)
    assert from_state(json.loads(json.dumps(model.to_state()))) == model == pickle.loads(pickle.dumps(model))
    assert os.listdir(path.parent) == [path.name]


@pytest.mark.parametrize("kind", MODELS)
def test_states_and_pickles_pass_between_the_builds(kind):
    model = MODELS[kind]
    assert from_state(plain_package().from_state(model.to_state()).to_state()) == model
    assert b"_kernel" not in pickle.dumps(model)


@pytest.mark.parametrize("kind", MODELS)
def test_files_of_format_1_open_whole(kind):
    model, position = load(FIXTURES / "format-1" / f"{kind}.json")
    assert position == {"offset": 12}
    if kind == "grouped":
        assert {key: group.n for key, group in model.items()} == {"1": 4, 1: 4, ("a", 2): 4}
        model, kind = model.total(), "decay-by-time"
    xs, ys, weights, times = columns(EVENTS, 4)
    ages = [11 - at for at in (times if "time" in kind else range(12))]
    share = {"window-by-count": lambda age: age < 5, "window-by-time": lambda age: age < 7}.get(kind, lambda _: 1)
    shares = [0.5**age if "decay" in kind else share(age) for age in ages]
    assert_fits(model, xs, ys, [weight * share for weight, share in zip(weights, shares, strict=True)])
    assert model.slope_stderr == pytest.approx(MODELS[kind].slope_stderr, rel=1e-12)


def test_every_truncation_and_changed_byte_is_refused_or_harmless(path):
    saved = by_update(XS, YS), {"offset": 1.5}
    save(saved[0], path, saved[1])
    data = path.read_bytes()
    damaged = [data[:length] for length in range(len(data))]
    for index, byte in enumerate(data):
        # Of all 255 changes, these stand for every class of byte that JSON tells apart.
        others = {byte ^ 1, byte ^ 32, byte ^ 128, *b'\0 \n"\\,:.-+09eE[]{}'}
        damaged += [data[:index] + bytes([other]) + data[index + 1 :] for other in others]
    with open(path, "wb", buffering=0) as file:
        for text in damaged:
            file.seek(0)
            file.write(text)
            file.truncate()
            try:
                loaded = load(path)
            except StateError:
                continue
            assert loaded == saved


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"x,y\n1,2\n", "not an online-regression state"),
        (b'{"slope": 1}', "not an online-regression state"),
        (pickle.dumps(OnlineRegression(), 0), "not an online-regression state"),
        (b'{"format": "online-regression", "ver', "truncated"),
        (b'{"format": "online-regression", "version": 2}', "newer than 1: upgrade"),
        (b'{"format": "online-regression", "version": 1, "model": {}}', "checksum"),
        (b'{"a":' * 200_000, "nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_file_is_refused_with_its_name_and_the_cause(path, content, cause):
    path.write_bytes(content)
    with pytest.raises(StateError, match=f"model.json: .*{cause}"):
        load(path)


def test_a_missing_file(path):
    with pytest.raises(FileNotFoundError):
        load(path)


def with_sum(index, value):
    fields = by_update(XS, YS).to_state()["model"]
    sums = fields["sums"].split()
    sums[index] = value.hex()
    return fields | {"sums": " ".join(sums)}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        (with_sum(6, -5.0), "sum of squares is negative"),
        (with_sum(10, -1.0), "sum of squares is negative"),
        (with_sum(2, math.nan), "not finite"),
        (with_sum(0, 0.0), "count and the weight"),
        (with_sum(3, 1.0), "rounding error"),
        (with_sum(2, 1.5) | {"n": -1}, "not a count"),
        (with_sum(2, 1.5) | {"n": 1}, "single observation"),
        (with_sum(2, 1.5) | {"sums": [1]}, "malformed"),
        ({"kind": "online"}, "lacks the field"),
        ({"kind": "os.system"}, "unknown kind"),
        (MODELS["exact"].to_state()["model"] | {"n": 2}, "no observations have these sums"),
        (MODELS["window-by-count"].to_state()["model"] | {"span": "0x2 0"}, "outside the window"),
        (MODELS["decay-by-time"].to_state()["model"] | {"span": "0 0"}, "not positive"),
        (MODELS["grouped"].to_state()["model"] | {"groups": [[1, with_sum(2, 1.5)]]}, "not the template's"),
    ],
)
def test_an_impossible_state_is_refused_even_with_a_right_checksum(fields, cause):
    with pytest.raises(StateError, match=cause):
        from_state(seal({"model": fields}))


def test_a_class_restores_only_its_own_kind():
    with pytest.raises(StateError, match="of kind 'online'"):
        WindowedRegression.from_state(OnlineRegression().to_state())


@pytest.mark.parametrize("position", [{0: 5}, (1, 2), b"1-0", math.nan, [{"a": {1.5}}]])
def test_a_position_that_json_would_change_is_refused(path, position):
    with pytest.raises(ValueError, match="position"):
        save(OnlineRegression(), path, position)
    assert not path.exists()


@pytest.mark.skipif(os.name != "posix", reason="needs resource limits")
def test_a_write_that_fails_half_way_leaves_the_old_file_whole(path):
    save(by_update(XS, YS), path, 4)
    code = f"""if True:
        import resource, online_regression as o
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        try: o.save(o.OnlineRegression(), {str(path)!r})
        except OSError as error: print(error.errno, error.filename)"""
    assert subprocess.check_output([sys.executable, "-B", "-c", code], text=True) == f"{errno.EFBIG} {path}\n"
    assert load(path) == (by_update(XS, YS), 4)
    assert os.listdir(path.parent) == [path.name]


@pytest.mark.skipif(os.name != "posix", reason="needs modes and links")
def test_saving_keeps_a_files_mode_and_a_link_to_it(path):
    save(OnlineRegression(), path)
    path.chmod(0o600)
    link = path.with_name("link")
    link.symlink_to(path)
    save(by_update(XS, YS), link)
    assert (link.is_symlink(), path.stat().st_mode & 0o777, load(path)[0].n) == (True, 0o600, 4)


@pytest.mark.skipif(os.name != "posix", reason="folders are synced only there")
def test_the_data_reach_the_disk_before_the_name_does(path, monkeypatch):
    synced, real_fsync = [], os.fsync
    monkeypatch.setattr(os, "fsync", lambda file: (synced.append((os.fstat(file), path.exists())), real_fsync(file)))
    save(OnlineRegression(), path)
    assert [(status.st_ino, is_named) for status, is_named in synced] == [
        (path.stat().st_ino, False),
        (path.parent.stat().st_ino, True),
    ]


def test_a_killed_process_leaves_the_model_of_a_clean_run(path):
    assert kill_repeatedly(path, 30) > 0
