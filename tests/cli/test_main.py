import os
import re
import shlex
from pathlib import Path

import pytest

from online_regression import __version__
from online_regression._cli import _parser
from tests.cli.helpers import XY, run


def test_version():
    status, out, _ = run("--version")
    assert status == 0
    assert out.startswith(f"online-regression {__version__} ")


@pytest.mark.parametrize("command", ["", "fit", "merge", "predict", "watch"])
def test_help_has_examples_that_parse(cli, command):
    examples = re.findall(r"online-regression (.*)", cli(f"{command} --help").out.partition("examples:")[2])
    assert len(examples) >= 2
    for example in examples:
        _parser().parse_args(shlex.split(example))


@pytest.mark.parametrize(
    "line",
    [
        "",
        "fit clean.csv -x x",
        "fit clean.csv -x x -y y --jobs 0",
        "fit clean.csv -x x -y y --no-header",
        "fit clean.csv -x x -y y --encoding nonsense",
        "fit clean.csv -x x -y y --plot fit.txt",
        "predict state.json 1 --level 95",
        "watch clean.csv -x x -y y --window 5 --half-life 5",
        "watch clean.csv -x x -y y --half-life nan",
    ],
)
def test_wrong_usage_exits_with_2(cli, line):
    printed = cli(line, status=2)
    assert "usage:" in printed.err
    assert not printed.out


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("fit absent.csv -x x -y y", "absent.csv: No such file"),
        ("fit clean.csv -x x -y z", "the columns are 'x', 'y'"),
        ("fit clean.csv -x x -y y --save absent/state.json", "absent/state.json: cannot save the state: No such"),
        ("fit clean.csv -x x -y y --save .", "not a regular file"),
        ("merge absent.json", "absent.json: No such file"),
        ("predict clean.csv 1", "clean.csv: this is not an online-regression state"),
        ("watch . -x x -y y", "directory"),
    ],
)
def test_bad_input_exits_with_1_and_one_message(cli, line, expected):
    printed = cli(line, status=1)
    (message,) = printed.err.splitlines()
    assert expected in message
    assert not printed.out


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_is_one_message():
    with open("/dev/full", "wb") as full:
        status, _, err = run("fit", "clean.csv", *XY, stdout=full)
    assert status == 1
    (message,) = err.splitlines()
    assert "No space left" in message


def test_names_that_the_terminal_cannot_encode_are_escaped():
    Path("data.csv").write_bytes("x,y,k\n0,1,é\n1,3,é\n".encode())
    status, out, _ = run("fit", "data.csv", *XY, "--by", "k", variables={"PYTHONIOENCODING": "ascii"})
    assert status == 0
    assert r"\xe9" in out
