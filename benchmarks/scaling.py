"""Time and peak memory at the usual size, and at ten times that."""

import math
import tempfile
from pathlib import Path

from benchmarks.processes import in_process
from benchmarks.timing import figure, print_header, print_row

# Every point is near the line of slope 2.
SETUP = """\
from array import array
from itertools import cycle, islice, repeat
xs = array("d", [i / 100 for i in range(1000)])
ys = array("d", [2 * x + (i % 2) / 1e6 for i, x in enumerate(xs)])
def each(values, n): return islice(cycle(values.tolist()), n)
def updated(model, n):
    for x, y in zip(each(xs, n), each(ys, n)): model.update(x, y)
    return model.slope
def batched(model, *columns):
    model.update_many(*columns)
    return model
def grouped(n):
    groups = GroupedRegression()
    for i, (x, y) in enumerate(zip(each(xs, n), each(ys, n))): groups.update(i // 3, x, y)
    return groups[0].slope
def streamed(n):
    model, columns = OnlineRegression(), (xs * 100, ys * 100)
    for _ in range(n // 100_000): model.update_many(*columns)
    return model.slope
"""
FEATURES = {
    "`update`": (10**6, "updated(OnlineRegression(), N)"),
    "`update_many`, arrays": (10**8, "streamed(N)"),
    "`update_many`, generators": (10**6, "batched(OnlineRegression(), each(xs, N), each(ys, N)).slope"),
    "decay": (10**6, "updated(DecayingRegression(1000), N)"),
    "exact": (10**5, "updated(ExactRegression(), N)"),
    "window of 1,000": (10**6, "updated(WindowedRegression(1000), N)"),
    "window of a third of the rows": (300_000, "updated(WindowedRegression(N // 3), N)"),
    "`rolling`, which returns a value a row": (10**6, "rolling(each(xs, N), each(ys, N))['slope'][-1]"),
    "a group for every 3 rows, by `update`": (300_000, "grouped(N)"),
    "a group for every 3 rows, in one batch": (
        300_000,
        "batched(GroupedRegression(), (i // 3 for i in range(N)), each(xs, N), each(ys, N))[0].slope",
    ),
}


def report(work, rows, run):
    cells = []
    for size in (rows, 10 * rows):
        outcome = min((run(size) for _ in range(2)), key=lambda outcome: outcome.seconds)
        if not math.isclose(outcome.answer, 2, rel_tol=1e-3):
            raise AssertionError(f"{work} answered {outcome.answer}")
        cells.append((figure(outcome.seconds * 1e9 / size), round(outcome.megabytes)))
    (time, memory), (time_after, memory_after) = cells
    print_row(work, f"{rows:,}", time, time_after, memory, memory_after)


def fitted_file(path, rows):
    block = "".join(f"{i / 100},{i / 50}\n" for i in range(100_000))
    with open(path, "w") as file:
        file.writelines(["x,y\n", *[block] * (rows // 100_000)])
    return in_process(f"answer = fit_files({str(path)!r}, 'x', 'y', jobs=2).model.slope")


def main():
    print_header("work", "rows", "ns a row", "at 10x the rows", "peak MB", "at 10x the rows")
    for work, (rows, expression) in FEATURES.items():
        report(work, rows, lambda size, code=expression: in_process(f"N = {size}; answer = {code}", SETUP))
    with tempfile.TemporaryDirectory() as folder:
        report("CSV, no extras, two jobs", 5_000_000, lambda size: fitted_file(Path(folder, "data.csv"), size))
