"""Dask's and Spark's own aggregates beside ours, on timestamps in the same Parquet files."""

import math
import os
import sys
from fractions import Fraction
from functools import partial
from operator import mul
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import dask.dataframe
import numpy as np
import pyarrow.parquet
from pyspark.sql import SparkSession

from benchmarks.timing import RANDOM, figure, print_header, print_row
from docs.examples.dask_files import connect, fit_on_cluster
from docs.examples.spark_frame import fit_frame
from tests.oracle import digits as correct_digits

ROWS, FILES, ROUNDS = 4_000_000, 4, 3
START = 1_772_442_000
# Ticks a second, and seconds covered. A double holds the first kind of time exactly, and rounds the second.
TIMES = {"µs over a day": (10**6, 86_400), "ns over a second": (10**9, 1)}


def write_table(folder, ticks, seconds):
    """Writes a counter that grows with time, and returns its exact slope."""
    folder.mkdir()
    elapsed = np.sort(RANDOM.integers(0, seconds * ticks, ROWS))
    counts = (elapsed * (1e6 / (seconds * ticks)) + RANDOM.normal(0, 1000, ROWS)).astype(np.int64)
    sx = sy = sxx = sxy = 0
    for index, part in enumerate(np.array_split(np.stack([START * ticks + elapsed, counts]), FILES, axis=1)):
        pyarrow.parquet.write_table(pyarrow.table(list(part), names=["x", "y"]), folder / f"{index}.parquet")
        xs, ys = part.tolist()
        sx, sy, sxx, sxy = sx + sum(xs), sy + sum(ys), sxx + sum(map(mul, xs, xs)), sxy + sum(map(mul, xs, ys))
    return Fraction(ROWS * sxy - sx * sy, ROWS * sxx - sx * sx)


def compare(engine, contenders, tables):
    for times, (folder, exact) in tables.items():
        best, digits = dict.fromkeys(contenders, math.inf), dict.fromkeys(contenders, math.inf)
        for _ in range(ROUNDS):
            for name, find_slope in contenders.items():
                start = perf_counter()
                slope = find_slope(folder)
                best[name] = min(best[name], perf_counter() - start)
                digits[name] = min(digits[name], correct_digits(slope, exact))
        if max(digits.values()) < 6:
            raise AssertionError(f"no method comes near the exact slope: {digits}")
        for name in contenders:
            print_row(engine, times, name, f"{digits[name]:.1f}", figure(best[name]))


def ours_on_dask(client, folder):
    return fit_on_cluster(client, folder, "x", "y").model.slope


def dask_covariance(folder):
    covariance = dask.dataframe.read_parquet(folder).cov().compute()
    return float(covariance.loc["x", "y"] / covariance.loc["x", "x"])


def ours_on_spark(spark, folder):
    return fit_frame(spark.read.parquet(folder), "x", "y").slope


def spark_aggregate(spark, folder):
    return spark.read.parquet(folder).selectExpr("regr_slope(y, x)").first()[0]


def local_spark():
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.driver.host": "127.0.0.1"}
    return SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()


def main():
    with TemporaryDirectory() as scratch:
        tables = {}
        for index, (times, scale) in enumerate(TIMES.items()):
            folder = Path(scratch, str(index))
            tables[times] = str(folder), write_table(folder, *scale)
        print_header("engine", "x", "method", "correct digits of the slope", f"seconds for {ROWS:,} rows")
        with connect() as client:
            compare("Dask", {"`fit_files`": partial(ours_on_dask, client), "`DataFrame.cov`": dask_covariance}, tables)
        with local_spark() as spark:
            contenders = {"`fit_frame`": partial(ours_on_spark, spark), "`regr_slope`": partial(spark_aggregate, spark)}
            compare("Spark", contenders, tables)


if __name__ == "__main__":
    main()
