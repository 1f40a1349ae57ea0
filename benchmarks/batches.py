"""Columns in memory: `update_many`, `rolling` and groups."""

import statistics

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from scipy.stats import linregress
from statsmodels.regression.rolling import RollingOLS

from benchmarks.timing import RANDOM, points, print_speed_header, race, report_faster, report_within, true_slope
from online_regression import GroupedRegression, OnlineRegression, rolling

POLARS_SLOPE = (pl.cov("x", "y") / pl.col("x").var()).alias("slope")


def fitted_slope(*columns, **options):
    model = OnlineRegression()
    model.update_many(*columns, **options)
    return model.slope


def numpy_two_pass(xs, ys):
    dx = xs - xs.mean()
    return dx @ (ys - ys.mean()) / (dx @ dx)


def in_duckdb(**columns):
    """A table of DuckDB's own, which it reads faster than another library's."""
    connection = duckdb.connect()
    connection.from_arrow(pa.table(columns)).create("points")
    return connection


def arrays(rows, workers, aim):
    xs, ys = points(rows)
    frame, database = pl.DataFrame({"x": xs, "y": ys}), in_duckdb(x=xs, y=ys)
    peers = {
        "NumPy": lambda: numpy_two_pass(xs, ys),
        "SciPy": lambda: linregress(xs, ys).slope,
        "Polars": lambda: frame.select(POLARS_SLOPE).item(),
        "DuckDB": lambda: database.sql("select regr_slope(y, x) from points").fetchall()[0][0],
    }
    runs = {"ours": lambda: fitted_slope(xs, ys, workers=workers), **peers}
    slope = true_slope(xs, ys)
    repeat = 500 if rows < 10**6 else 5
    times = race({name: (run, slope) for name, run in runs.items()}, rows, rounds=7, repeat=repeat, pause=0.2)
    report_faster(f"`update_many`, {rows:,} rows" + f", {workers} workers" * (workers > 1), times, peers, aim)


def kinds_of_column(rows=2_000_000):
    xs, ys = points(rows)
    table = np.column_stack([xs, ys])
    kinds = {
        "int64": ((xs * 1000).astype("int64"), (ys * 1000).astype("int64")),
        "float32": (xs.astype("float32"), ys.astype("float32")),
        "strided": (table[:, 0], table[:, 1]),
        "weighted": (xs, ys, RANDOM.uniform(0.5, 2, rows)),
        "pandas": (pd.Series(xs), pd.Series(ys)),
        "Polars": (pl.Series(xs), pl.Series(ys)),
        "Arrow": (pa.array(xs), pa.array(ys)),
    }
    every = {"float64": (xs, ys), **kinds}
    times = race({name: (lambda c=c: fitted_slope(*c), true_slope(*c)) for name, c in every.items()}, rows, repeat=5)
    for name in kinds:
        report_within(f"`update_many`, {name}", times, "float64", 2, name)


def lists(rows):
    xs, ys = (column.tolist() for column in points(rows))
    peers = {
        "`statistics`": lambda: statistics.linear_regression(xs, ys).slope,
        "SciPy": lambda: linregress(xs, ys).slope,
    }
    runs, slope = {"ours": lambda: fitted_slope(xs, ys), **peers}, true_slope(xs, ys)
    times = race({name: (run, slope) for name, run in runs.items()}, rows, repeat=max(1, 200_000 // rows))
    report_faster(f"`update_many`, lists of {rows:,}", times, peers, 4)


def rolling_slopes(size, rows=1_000_000):
    xs, ys = points(rows)
    x, y, frame = pd.Series(xs), pd.Series(ys), pl.DataFrame({"x": xs, "y": ys})
    slopes = pl.rolling_cov("x", "y", window_size=size) / pl.col("x").rolling_var(size)
    runs = {
        "ours": lambda: rolling(xs, ys, size, readings=["slope"])["slope"][-1],
        "pandas": lambda: (x.rolling(size).cov(y) / x.rolling(size).var()).iloc[-1],
        "Polars": lambda: frame.select(slopes).item(-1, 0),
    }
    slope = true_slope(xs[-size:], ys[-size:])
    times = race({name: (run, slope) for name, run in runs.items()}, rows)
    design = np.column_stack([np.ones(rows), xs])
    times |= race(
        {"statsmodels": (lambda: RollingOLS(ys, design, size).fit(params_only=True).params[-1, 1], slope)}, rows, 1
    )
    for peer, aim in {"pandas": 1.5, "statsmodels": 100, "Polars": None}.items():
        report_faster(f"`rolling`, window of {size:,}", times, [peer], aim)


def grouped_slopes(groups, rows=5_000_000):
    xs, ys = points(rows)
    keys = RANDOM.integers(0, groups, rows)
    columns = {"key": keys, "x": xs, "y": ys}
    frame, polars_frame, database = pd.DataFrame(columns), pl.DataFrame(columns), in_duckdb(**columns)

    def ours():
        models = GroupedRegression()
        models.update_many(keys, xs, ys)
        return sum(model.slope for model in models.values())

    def pandas_sums():
        """Raw sums, which are pandas' fastest way."""
        means = frame.assign(xx=frame.x * frame.x, xy=frame.x * frame.y).groupby("key", sort=False).mean()
        return ((means.xy - means.x * means.y) / (means.xx - means.x * means.x)).sum()

    def pandas_centred():
        """Two passes, which keep their digits where raw sums cancel."""
        centred = frame[["x", "y"]] - frame.groupby("key", sort=False).transform("mean")
        sums = centred.mul(centred.x, axis=0).groupby(frame.key, sort=False).sum()
        return (sums.y / sums.x).sum()

    query = "select sum(slope) from (select regr_slope(y, x) as slope from points group by key)"
    runs = {
        "ours": ours,
        "pandas, centred": pandas_centred,
        "pandas, raw sums": pandas_sums,
        "DuckDB": lambda: database.sql(query).fetchall()[0][0],
        "Polars": lambda: polars_frame.group_by("key").agg(POLARS_SLOPE)["slope"].sum(),
    }
    total = pandas_sums()
    times = race({name: (run, total) for name, run in runs.items()}, rows, rounds=5)
    for peer, aim in {"pandas, centred": 2, "pandas, raw sums": 2, "DuckDB": None, "Polars": None}.items():
        report_faster(f"{groups:,} groups", times, [peer], aim)


def main():
    print_speed_header("ns a row")
    arrays(100, workers=1, aim=3)
    arrays(10_000, workers=1, aim=1.5)
    arrays(10_000_000, workers=1, aim=None)
    arrays(10_000_000, workers=2, aim=2)
    kinds_of_column()
    for rows in (100, 1_000_000):
        lists(rows)
    for size in (10, 100_000):
        rolling_slopes(size)
    for groups in (100, 100_000):
        grouped_slopes(groups)
