import math
from pathlib import Path

import pytest

from tests.cli.helpers import objects
from tests.files.helpers import write


@pytest.mark.parametrize("level", [0.95, 0.5])
def test_intervals(cli, level):
    cli("fit clean.csv -x x -y y --save state.json")
    (fields,) = objects(cli(f"predict state.json 4 --level {level} --json").out)
    t = level * math.sqrt(2 / (1 - level**2))  # Student's t has a closed form at two degrees of freedom
    variance, leverage = 2.7 / 2, 1 / 4 + 2.5**2 / 5
    assert fields["prediction"] == pytest.approx(5.5)
    for name, share in {"mean_interval": leverage, "prediction_interval": 1 + leverage}.items():
        half = t * math.sqrt(variance * share)
        assert fields[name] == pytest.approx([5.5 - half, 5.5 + half])


def test_the_table(cli):
    cli("fit clean.csv -x x -y y --save state.json")
    lines = cli("predict state.json 4 -1e3").out.splitlines()
    assert [line.split()[:2] for line in lines] == [["x", "y"], ["4", "5.5"], ["-1e3", "-1098.9"]]
    assert "must be a number" in cli("predict state.json 2026-01-01", status=2).err


def test_dates_where_x_was_a_date(cli):
    write(Path("data.csv"), "x,y\n01/02/2026,1\n02/02/2026,3\n")
    cli("fit data.csv -x x -y y --date-format %d/%m/%Y --per day --save state.json")
    rows = objects(cli("predict state.json 03/02/2026 2026-02-03T13:00+01:00 --json").out)
    assert [row["prediction"] for row in rows] == pytest.approx([5, 6])
    assert rows[0]["mean_interval"] == [None, None]
    assert "must be a date" in cli("predict state.json 5", status=2).err


def test_nineteen_digit_integers(cli):
    write(Path("data.csv"), "x,y\n1800000000000000001,1\n1800000000000000002,3\n")
    cli("fit data.csv -x x -y y --save state.json")
    (fields,) = objects(cli("predict state.json 1800000000000000003 --json").out)
    assert (fields["x"], fields["prediction"]) == (1_800_000_000_000_000_003, 5)


def test_each_group_predicts(cli):
    write(Path("data.csv"), "x,y,k\n0,0,a\n1,2,a\n0,0,b\n")
    cli("fit data.csv -x x -y y --by k --save state.json")
    rows = objects(cli("predict state.json 3 --json").out)
    assert [(row["group"], row["prediction"]) for row in rows] == [("a", 6), ("b", None)]


def test_a_state_with_no_line(cli):
    write(Path("data.csv"), "x,y\n")
    cli("fit data.csv -x x -y y --save state.json")
    assert "no line" in cli("predict state.json 2026-01-01", status=1).err
