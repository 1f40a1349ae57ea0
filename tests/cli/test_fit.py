import gzip
import os
import signal
from pathlib import Path

import pytest

from online_regression import load
from tests.cli.helpers import XY, hide, objects, posix_only, run, send, started
from tests.files.helpers import CLEAN, large_table, write


def test_the_report_and_the_count_of_skipped_rows(cli):
    write(Path("data.csv"), CLEAN + "4,NA\n5,-1e9\n6,bad\n")
    printed = cli("fit data.csv -x x -y y --na -1e9 --skip-bad")
    assert printed.out.startswith("y = 1.1 + 1.1 * x\n")
    assert printed.out.endswith("\n7 rows read, 3 rows skipped (1 bad)\n")
    assert not printed.err


def test_json_is_strict_and_alone_on_standard_output(cli):
    write(Path("data.csv"), "x,y\n0,1\n1,3\n2,\n")
    printed = cli("fit data.csv -x x -y y --json")
    (fields,) = objects(printed.out)
    assert (fields["n"], fields["slope"], fields["slope_stderr"]) == (2, 2, None)
    assert "1 row skipped" in printed.err


def test_groups(cli):
    write(Path("data.csv"), "x,y,k\n0,0,b\n0,0,a\n1,2,a\n1,3,b\n5,5,\n")
    groups = objects(cli("fit data.csv -x x -y y --by k --json").out)
    assert [(group["group"], group["slope"]) for group in groups] == [("", None), ("a", 2), ("b", 3)]
    table = [line.split()[:3] for line in cli("fit data.csv -x x -y y --by k").out.splitlines()[2:6]]
    assert table == [["k", "n", "slope"], ["(none)", "1", "-"], ["a", "2", "2"], ["b", "2", "3"]]


@pytest.mark.parametrize(("rows", "reason"), [("", "fewer than two"), ("1,2\n", "fewer"), ("1,2\n1,3\n", "not vary")])
def test_no_line_is_a_failure_unless_the_state_is_saved(cli, rows, reason):
    write(Path("data.csv"), "x,y\n" + rows)
    assert reason in cli("fit data.csv -x x -y y", status=1).err
    cli("fit data.csv -x x -y y --save state.json")
    assert load("state.json")[0].n == rows.count("\n")


def test_names_and_keys_cannot_act_on_the_terminal(cli):
    name = "\x1b]0;a\x07\x9b2J\u202e"
    write(Path("data.csv"), f"{name},y,k{name}\n0,1,{name}\n1,3,{name}\n")
    for line, status in [
        (f"fit data.csv -x '{name}' -y y", 0),
        (f"fit data.csv -x '{name}' -y y --by 'k{name}' --save state.json", 0),
        ("fit data.csv -x other -y y", 1),
        ("merge state.json", 0),
        ("predict state.json 1", 0),
    ]:
        printed = cli(line, status)
        assert r"\x1b]0;a" in printed.out + printed.err
        assert (printed.out + printed.err).replace("\n", "").isprintable()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_standard_input(pack):
    status, out, _ = run("fit", "-", *XY, "--json", stdin=pack(CLEAN.encode()))
    assert status == 0
    assert objects(out)[0]["slope"] == pytest.approx(1.1)


@posix_only
def test_a_pipe_or_a_descriptor_gives_the_result_of_the_file():
    hide("pyarrow")
    path = write(Path("data.csv"), large_table(24_000)[0])
    options = (*XY, "--json", "--jobs", "2")
    expected = run("fit", path, *options)
    assert objects(expected[1])[0]["n"] == 24_000
    assert run("fit", "-", *options, stdin=path.read_bytes()) == expected
    with path.open() as file:
        assert run("fit", f"/dev/fd/{file.fileno()}", *options, pass_fds=[file.fileno()]) == expected


@pytest.mark.parametrize("zone", ["EST5EDT,M3.2.0,M11.1.0", "IST-5:30"])
def test_the_machines_time_zone_does_not_matter(zone):
    rows = b"x,y\n2026-03-08 01:00,1\n2026-03-08 02:00,3\n2026-03-08T03:00Z,2\n2026-03-08T05:00+01:00,5\n"
    (fields,) = objects(run("fit", "-", *XY, "--per", "hour", "--json", stdin=rows, variables={"TZ": zone})[1])
    assert fields["slope"] == pytest.approx(1.1, rel=1e-14)
    assert fields["mean_x"] == (20_454 + 66) * 24 + 2.5


@posix_only
def test_ctrl_c_stops_the_workers_and_leaves_no_result():
    hide("pyarrow")
    with started("fit", "-", *XY, "--jobs", "2", "--save", "state.json", start_new_session=True) as process:
        send(process, "x,y,k\n" + f"1,2,{'a' * 1000}\n" * 14_000)  # returns only when the workers have begun
        os.killpg(process.pid, signal.SIGINT)
        assert process.stderr.read() == b""  # the workers share it, so it ends only when they do
        assert (process.wait(), process.stdout.read()) == (130, b"")
    assert not Path("state.json").exists()


def test_a_missing_extra_is_named():
    hide("pyarrow")
    hide("matplotlib")
    write(Path("data.parquet"), b"PAR1\x15\x00")
    for arguments, extra in [(["data.parquet"], "arrow"), (["clean.csv", "--plot", "fit.png"], "plot")]:
        status, _, err = run("fit", *arguments, *XY)
        assert status == 1
        assert f"pip install 'online-regression[{extra}]'" in err
