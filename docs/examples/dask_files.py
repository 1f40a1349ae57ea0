"""Fit a line to many files on a Dask cluster.

    pip install "dask[distributed]"
    python dask_files.py latency.csv -x load -y latency --scheduler tcp://127.0.0.1:8786

Every worker needs online-regression, and must see the files at the same paths as this program.
"""

import argparse

from distributed import Client

from online_regression import fit_files, save


def connect(scheduler=None):
    """A client of that scheduler or, without one, of new worker processes on this machine."""
    if scheduler:
        return Client(scheduler)
    return Client(host="127.0.0.1", threads_per_worker=1, dashboard_address=None)


def fit_on_cluster(client, paths, x, y, by=None):
    # A file can change under the same name, so Dask must not reuse an earlier task's result.
    return fit_files(paths, x=x, y=y, by=by, executor=client.get_executor(pure=False))


def main():
    parser = argparse.ArgumentParser(description="Fit a line to many files on a Dask cluster.")
    parser.add_argument("paths", nargs="+", help="files, folders or glob patterns")
    parser.add_argument("-x", required=True, help="the column to predict from")
    parser.add_argument("-y", required=True, help="the column to predict")
    parser.add_argument("--by", help="fit a line for each value of this column")
    parser.add_argument("--scheduler", help="the cluster's address; by default, workers start on this machine")
    parser.add_argument("--save", metavar="STATE", help="write the model to this file")
    args = parser.parse_args()

    with connect(args.scheduler) as client:
        model = fit_on_cluster(client, args.paths, args.x, args.y, args.by).model
    if args.save:
        save(model, args.save)
    for name, line in sorted(model.items()) if args.by else [("all", model)]:
        print(f"{name}: n={line.n} slope={line.slope:.6g} intercept={line.intercept:.6g}")


if __name__ == "__main__":
    main()
