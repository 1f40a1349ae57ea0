"""Files, with and without pyarrow, and start-up."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb
import polars as pl

from benchmarks.batches import POLARS_SLOPE
from benchmarks.processes import in_process
from benchmarks.timing import (
    RANDOM,
    figure,
    median_round,
    points,
    print_header,
    print_row,
    print_speed_header,
    race,
    report_faster,
    report_within,
    timed_rounds,
    true_slope,
)
from online_regression import fit_files

ROWS = 5_000_000
BARE_LOOP = """\
import csv
def read(path):
    with open(path, newline="") as file:
        rows = csv.reader(file)
        header = next(rows)
        at_x, at_y = header.index("x"), header.index("y")
        for row in rows:
            x, y = float(row[at_x]), float(row[at_y])
    return x
"""


def table(rows, is_wide=False):
    xs, ys = (column.round(6) for column in points(rows))
    columns = {"x": xs, "y": ys}
    if is_wide:
        hosts = pl.Series([f"host-{i}" for i in range(50)]).gather(RANDOM.integers(0, 50, rows))
        others = {f"c{i}": RANDOM.normal(0, 100, rows).round(3) for i in range(8)}
        columns = {"id": RANDOM.integers(0, 10**9, rows), "host": hosts, **columns, **others}
    return pl.DataFrame(columns), true_slope(xs, ys)


def with_arrow(work, path, slope, scan, aim):
    runs = {
        "ours": lambda: fit_files(path, "x", "y").model.slope,
        "DuckDB": lambda: duckdb.connect().sql(f"select regr_slope(y, x) from '{path}'").fetchall()[0][0],
        "Polars": lambda: scan(path).select(POLARS_SLOPE).collect().item(),
    }
    times = race({name: (run, slope) for name, run in runs.items()}, ROWS, rounds=5, pause=0.2)
    report_faster(work, times, ["DuckDB"], aim)
    report_faster(work, times, ["Polars"])


def without_extras(work, path, slope, last_x):
    def fit(jobs):
        return lambda: in_process(f"answer = fit_files({str(path)!r}, 'x', 'y', jobs={jobs}).model.slope").answer

    bare = "a bare `csv` loop"
    contenders = {
        bare: (lambda: in_process(f"answer = read({str(path)!r})", BARE_LOOP).answer, last_x),
        "one job": (fit(1), slope),
        "two jobs": (fit(2), slope),
    }
    results = timed_rounds(contenders, ROWS, rounds=7)
    report_within(f"{work}, no extras, one job", median_round(results, "one job", bare), bare, 1.2, "one job")
    times = median_round(results, "one job", "two jobs")
    report_faster(f"{work}, no extras, two jobs", times, ["one job"], 1.7, "two jobs")


def start_up(folder):
    frame, slope = table(100)
    frame.write_csv(folder / "small.csv")
    command = [sys.executable, "-m", "online_regression", "fit", folder / "small.csv", "-x", "x", "-y", "y", "--json"]
    importing = "import time; t = time.perf_counter(); import online_regression; print(time.perf_counter() - t)"
    seconds = min(float(subprocess.check_output([sys.executable, "-c", importing])) for _ in range(20))
    times = race({"fit": (lambda: json.loads(subprocess.check_output(command))["slope"], slope)}, 1, rounds=20)
    print_header("work", "ms", "aim")
    print_row("`import online_regression`", figure(seconds * 1e3), "under 15")
    print_row("`online-regression fit`, 100 rows, the whole process", figure(times["fit"] / 1e6), "under 100")


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print_speed_header("ns a row")
        for work, is_wide in {"CSV, 2 columns": False, "CSV, 12 columns": True}.items():
            frame, slope = table(ROWS, is_wide)
            frame.write_csv(folder / "data.csv")
            with_arrow(work, folder / "data.csv", slope, pl.scan_csv, 1.1)
            without_extras(work, folder / "data.csv", slope, frame["x"][-1])
        frame, slope = table(ROWS)
        frame.write_parquet(folder / "data.parquet", compression="snappy")
        with_arrow("Parquet", folder / "data.parquet", slope, pl.scan_parquet, 1.8)
        frame.write_ndjson(folder / "data.jsonl")
        with_arrow("JSON Lines", folder / "data.jsonl", slope, pl.scan_ndjson, None)
        start_up(folder)
