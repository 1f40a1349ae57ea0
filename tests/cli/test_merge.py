from pathlib import Path

import pytest

from online_regression import ExactRegression, OnlineRegression, WindowedRegression, load, save
from tests.cli.helpers import objects
from tests.files.helpers import XS, YS, write
from tests.oracle import assert_fits


def test_shards_too_small_for_a_line_add_up(cli):
    for name, rows in {"a": "", "b": "0,1\n", "c": "1,3\n2,2\n3,5\n"}.items():
        write(Path(name), "load,latency\n" + rows)
        cli(f"fit {name} -x load -y latency --save {name}.json")
    assert "no line" in cli("merge a.json b.json", status=1).err
    cli("merge a.json b.json --save ab.json")
    assert cli("merge ab.json c.json --save all.json").out.startswith("latency = 1.1 + 1.1 * load\n")
    assert_fits(load("all.json")[0], XS, YS)


def test_groups_are_merged_by_key(cli):
    for name, rows in {"a": "0,0,p\n0,0,q\n", "b": "1,3,q\n1,2,p\n"}.items():
        write(Path(name), "x,y,k\n" + rows)
        cli(f"fit {name} -x x -y y --by k --save {name}.json")
    groups = objects(cli("merge a.json b.json --json").out)
    assert {group["group"]: group["slope"] for group in groups} == {"p": 2, "q": 3}


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ("-x t -y z --per day", "the y column is 'z'"),
        ("-x t -y y", "the time unit of x is 'second'"),
        ("-x t -y y --per day --weight z", "the weight column"),
        ("-x t -y y --per day --by z", "the by column"),
    ],
)
def test_states_that_disagree_are_refused(cli, other, expected):
    write(Path("data.csv"), "t,y,z\n2026-01-01,1,1\n")
    cli("fit data.csv -x T -y y --per day --save a.json")
    cli(f"fit data.csv {other} --save b.json")
    assert f"b.json: {expected}" in cli("merge a.json b.json --save c.json", status=1).err
    assert not Path("c.json").exists()


def test_states_saved_by_the_library(cli):
    cli("fit clean.csv -x x -y y --save a.json")
    for name, model in {
        "online": OnlineRegression(),
        "exact": ExactRegression(),
        "last": WindowedRegression(size=9),
    }.items():
        model.update_many(XS, YS)
        save(model, name)
    assert objects(cli("merge online a.json --json").out)[0]["n"] == 8
    assert "exact: " in cli("merge a.json exact", status=1).err
    assert "last: " in cli("merge last last", status=1).err
