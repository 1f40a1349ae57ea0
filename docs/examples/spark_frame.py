"""Fit a line to a Spark DataFrame. Rows stay in their partitions, and only states cross the network.

    pip install pyspark pyarrow pandas
    spark-submit spark_frame.py latency.csv --format csv -x "unix_micros(time)" -y latency --by host

Every executor needs online-regression and those packages.
"""

import argparse
import operator
import pickle

import pyarrow
from pyspark.sql import SparkSession

from online_regression import GroupedRegression, OnlineRegression, save


def fit_frame(frame, x, y, by=None, kind=OnlineRegression):
    """The model of `y` against `x`, or one for each value of `by`. All three are column names or SQL expressions."""
    empty = GroupedRegression(kind()) if by else kind()
    columns = [by, x, y] if by else [x, y]

    def fit_partition(batches):
        model = empty.copy()
        for batch in batches:
            model.update_many(*batch.columns, missing="skip")
        yield pyarrow.record_batch({"state": [pickle.dumps(model)]})

    selected = frame.selectExpr(*(f"{column} AS c{index}" for index, column in enumerate(columns)))
    models = selected.mapInArrow(fit_partition, "state binary").rdd.map(lambda row: pickle.loads(row.state))
    return models.treeAggregate(empty, operator.add, operator.add)


def main():
    parser = argparse.ArgumentParser(description="Fit a line to a table with Spark.")
    parser.add_argument("path", help="a file or folder that Spark can read")
    parser.add_argument("--format", default="parquet", help="parquet by default; csv needs a header")
    parser.add_argument("-x", required=True, help="the column or SQL expression to predict from")
    parser.add_argument("-y", required=True, help="the column or SQL expression to predict")
    parser.add_argument("--by", help="fit a line for each value of this column")
    parser.add_argument("--save", metavar="STATE", help="write the model to this file")
    args = parser.parse_args()

    with SparkSession.builder.appName("online-regression").getOrCreate() as spark:
        frame = spark.read.load(args.path, format=args.format, header=True, inferSchema=True)
        model = fit_frame(frame, args.x, args.y, args.by)
    if args.save:
        save(model, args.save)
    for name, line in sorted(model.items()) if args.by else [("all", model)]:
        print(f"{name}: n={line.n} slope={line.slope:.6g} intercept={line.intercept:.6g}")


if __name__ == "__main__":
    main()
