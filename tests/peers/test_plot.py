import math
import os
from statistics import fmean

import pytest

from online_regression._cli import main
from tests.cli.helpers import XY, run
from tests.files.helpers import CLEAN, XS, YS, cut_every, write

pytestmark = pytest.mark.peers


@pytest.fixture
def plot(tmp_path, monkeypatch):
    """Run fit --plot on some text, and give the figure that it saved."""
    from matplotlib.figure import Figure

    figures, savefig = [], Figure.savefig
    monkeypatch.setattr(Figure, "savefig", lambda figure, path: (figures.append(figure), savefig(figure, path)))
    monkeypatch.chdir(tmp_path)

    def drawn(text, *arguments, name="fit.svg"):
        write(tmp_path / "data.csv", text)
        assert main(["fit", "data.csv", *(arguments or XY), "--plot", name]) == 0
        return figures[-1]

    return drawn


def points(axes):
    return sorted(map(tuple, axes.collections[0].get_offsets().tolist()))


@pytest.mark.parametrize(("name", "start"), [("fit.png", b"\x89PNG"), ("fit.svg", b"<?xml"), ("fit.pdf", b"%PDF")])
def test_formats(plot, tmp_path, name, start):
    plot(CLEAN, name=name)
    assert (tmp_path / name).read_bytes().startswith(start)


def test_what_is_drawn(plot):
    above, below = plot(CLEAN + "9,NA\n").axes
    assert points(above) == list(zip(XS, YS, strict=True))
    assert [residual for _, residual in points(below)] == pytest.approx([-0.1, 0.8, -1.3, 0.6])
    drawn = {artist.get_label(): artist for artist in above.get_children()}
    assert list(drawn["mean of y"].get_ydata()) == [2.75, 2.75]
    assert drawn["fitted line"].get_xydata()[[0, -1]].ravel() == pytest.approx([0, 1.1, 3, 4.4])
    for name, share in {"95% confidence band": 0.7, "95% prediction band": 1.7}.items():
        top = drawn[name].get_paths()[0].vertices[:, 1].max()
        assert top == pytest.approx(4.4 + 4.302653 * math.sqrt(1.35 * share))


def test_the_sample_is_bounded_and_fair(plot):
    # Long rows come first, so a sample that took as many from each chunk would favour them.
    text = "x,y,note\n" + "".join(f"{x},{x % 7},{'a' * 100 * (x < 10_000)}\n" for x in range(20_000))
    with cut_every(100_000):
        above, _ = plot(text, *XY, "--jobs", "1").axes
    xs = [x for x, _ in points(above)]
    assert len(set(xs)) == 3000
    assert fmean(xs) == pytest.approx(10_000, abs=400)
    assert "n 20,000 (3,000 shown)" in above.get_title()


def test_the_largest_groups_get_a_panel_each(plot):
    figure = plot("x,y,k\n" + "".join(f"{x},{x * x},{k}\n" for k in range(1, 14) for x in range(k)), *XY, "--by", "k")
    assert sorted(len(points(axes)) for axes in figure.axes[::2]) == list(range(2, 14))
    assert figure.get_suptitle() == "The 12 largest of 13 groups"


def test_dates_are_placed_as_dates(plot):
    above, _ = plot("x,y\n1970-01-02,1\n1970-01-04,2\n", *XY, "--per", "hour").axes
    assert points(above) == [(1, 1), (3, 2)]


@pytest.mark.parametrize(
    "rows",
    [
        "0001-01-01,1,a\n2026-01-01,2,a\n9999-12-31,4,a\n",
        "2026-01-01T00:00:00.000000001,1,a\n2026-01-01T00:00:00.000000002,3,a\n",
        "1800000000000000001,1,a\n1800000000000000002,3,a\n1800000000000000003,2,a\n",
        "1,5,a\n2,5,a\n3,5,a\n1,1,b\n",
    ],
    ids=["the ends of the calendar", "nanoseconds", "19 digits", "flat, and a lone point"],
)
def test_awkward_data_is_drawn(plot, rows):
    figure = plot("x,y,k\n" + rows, *XY, "--by", "k")
    assert sum(len(points(axes)) for axes in figure.axes[::2]) == rows.count("\n")


def test_residuals_keep_their_digits(plot):
    rows = "".join(f"{1_800_000_000_000_000_000 + x},{y}\n" for x, y in zip(XS, YS, strict=True))
    _, below = plot("x,y\n" + rows).axes
    assert sorted(residual for _, residual in points(below)) == pytest.approx([-1.3, -0.1, 0.6, 0.8])


def test_names_and_keys_stay_plain_text(plot, tmp_path):
    from xml.etree import ElementTree

    name = "$\\nonsense{$ --><script>\x1b"
    figure = plot(f"{name},y,k\n0,1,{name}\n1,3,{name}\n", "-x", name, "-y", "y", "--by", "k")
    assert figure.axes[1].get_xlabel() == "$\\nonsense{$ --><script>\\x1b"
    assert not [node for node in ElementTree.parse(tmp_path / "fit.svg").iter() if "script" in node.tag]


def test_a_closed_pipe_does_not_lose_the_picture(tmp_path):
    path = write(tmp_path / "data.csv", CLEAN)
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as closed:
        run("fit", path, *XY, "--plot", tmp_path / "fit.svg", stdout=closed, variables={"PYTHONUNBUFFERED": "1"})
    assert (tmp_path / "fit.svg").exists()
