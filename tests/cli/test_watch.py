import json
import signal
from fractions import Fraction
from pathlib import Path

import pytest

from online_regression import load
from tests.cli.helpers import XY, objects, posix_only, run, send, started, wait_until
from tests.files.helpers import CLEAN, XS, YS, write
from tests.oracle import assert_fits, exact_fit


def next_report(process):
    return json.loads(process.stdout.readline())


def test_every_nth_row_and_the_last_are_reported(cli):
    assert [report["n"] for report in objects(cli("watch clean.csv -x x -y y --every 3 --json").out)] == [3, 4]
    (line,) = cli("watch clean.csv -x x -y y --every 4").out.splitlines()
    assert line.startswith("rows=4  n=4  slope=1.1  intercept=1.1  ")


@pytest.mark.parametrize(
    ("memory", "weights"),
    [("--window 3", [0, 1, 1, 1]), ("--half-life 1", [Fraction(1, 2**age) for age in (3, 2, 1, 0)])],
)
def test_forgetting(cli, memory, weights):
    last = objects(cli(f"watch clean.csv -x x -y y {memory} --json").out)[-1]
    assert last["slope"] == pytest.approx(float(exact_fit(XS, YS, weights).slope))


def test_dates_weights_and_skipped_rows(cli):
    rows = "".join(f"2026-01-0{x + 1},{y},{x + 1}\n" for x, y in zip(XS, YS, strict=True))
    write(Path("data.csv"), f"x,y,w\n,1,1\n{rows}2026-01-09,1,0\n2026-01-09,bad,1\n")
    printed = cli("watch data.csv -x x -y y --weight w --per day --skip-bad --json")
    assert objects(printed.out)[-1]["slope"] == pytest.approx(float(exact_fit(XS, YS, [1, 2, 3, 4]).slope))
    assert "7 rows read, 3 rows skipped" in printed.err


def test_failures(cli):
    write(Path("one.csv"), "x,y\n1,2\n")
    assert "no line" in cli("watch one.csv -x x -y y", status=1).err
    write(Path("total.csv"), "k,x,y\na,0,1\nb,1,3\nTotal,1,4")
    assert "line 4: 'Total'" in cli("watch total.csv -x x -y y", status=1).err


@pytest.mark.parametrize(("header", "row"), [("A title\nx,y\n", "{},{}\n"), ("", '{{"x": {}, "y": {}}}\n')])
def test_each_event_on_a_pipe_is_reported_before_the_next_arrives(header, row):
    with started("watch", *XY, "--json") as process:
        send(process, header)
        for n, point in enumerate(zip(XS, YS, strict=True), 1):
            send(process, row.format(*point))
            assert next_report(process)["n"] == n
        assert process.communicate() == (b"", b"")
        assert process.returncode == 0


def test_a_closed_pipe_ends_it_quietly():
    with started("watch", *XY, "--json") as process:
        send(process, "x,y\n0,1\n")
        next_report(process)
        process.stdout.close()
        send(process, "1,3\n")
        assert (process.wait(), process.stderr.read()) == (0, b"")


@posix_only
def test_follow_through_growth_truncation_and_rotation_until_ctrl_c():
    log = write(Path("log.csv"), "x,y\n0,1\n1,")
    with started("watch", log, *XY, "--json", "--follow") as process:
        assert next_report(process)["n"] == 1
        with log.open("a") as file:
            file.write("3\n")
        assert next_report(process)["slope"] == 2
        write(log, "x,y\n2,2\n")
        assert next_report(process)["n"] == 3
        log.rename("log.1")
        write(log, "y,x\n5,3\n")
        assert next_report(process)["slope"] == pytest.approx(1.1)
        process.send_signal(signal.SIGINT)
        out, err = process.communicate()
    assert (process.returncode, out) == (130, b"")
    assert err.count(b"truncated or replaced") == len(err.splitlines()) == 2


@posix_only
def test_every_row_counts_once_after_sigkill():
    xs = list(range(3000))
    ys = [x * x % 101 for x in xs]
    write(Path("data.csv"), "x,y,note\n" + "".join(f'{x},{y},"a\n{"b" * 500}"\n' for x, y in zip(xs, ys, strict=True)))
    arguments = ("watch", "data.csv", *XY, "--json", "--checkpoint", "state.json")
    for stop in (1100, 1700, 2300):  # the first checkpoint comes within two blocks of 500 rows
        with started(*arguments) as process:  # unread reports fill the pipe, so it cannot get far ahead
            while next_report(process)["n"] < stop:
                pass
            process.send_signal(signal.SIGKILL)
            process.wait()
        assert 0 < load("state.json")[0].n < len(xs)
    assert run(*arguments)[0] == 0
    assert_fits(load("state.json")[0], xs, ys)


@posix_only
def test_a_checkpoint_leaves_out_a_half_written_line(cli):
    log = write(Path("log.csv"), "x,y\n0,1\n1,3\n2,")
    with started("watch", log, *XY, "--follow", "--checkpoint", "state.json"):
        wait_until(Path("state.json").exists)
    write(log, CLEAN)
    for _ in range(2):
        assert objects(cli("watch log.csv -x x -y y --checkpoint state.json --json").out)[-1]["n"] == 4
    assert_fits(load("state.json")[0], XS, YS)


def test_a_checkpoint_of_a_pipe_goes_on_with_new_rows():
    for rows in (b"x,y\n0,1\n1,3\n", b"y,x\n2,2\n5,3"):
        assert run("watch", *XY, "--checkpoint", "state.json", stdin=rows)[0] == 0
    assert_fits(load("state.json")[0], XS, YS)


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ("watch clean.csv -x y -y x --checkpoint", "the x column"),
        ("watch clean.csv -x x -y y --window 3 --checkpoint", "another --window"),
        ("fit clean.csv -x x -y y --save", "not a checkpoint"),
    ],
)
def test_another_runs_state_is_refused_and_kept(cli, before, expected):
    cli(f"{before} state.json")
    state = Path("state.json").read_bytes()
    assert expected in cli("watch clean.csv -x x -y y --checkpoint state.json", status=1).err
    assert Path("state.json").read_bytes() == state
