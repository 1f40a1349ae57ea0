"""Correct digits of slope, intercept and the slope's standard error, against exact rational arithmetic."""

import warnings

import numpy as np
import runstats
import statsmodels.api as sm
from scipy.stats import linregress

from benchmarks.batches import in_duckdb
from benchmarks.timing import print_header, print_row
from tests.data import HARD_SETS, WAYS, hard_set
from tests.oracle import digits, exact_fit

# SQL has no standard error of its own, so it comes from the sums, as a query would take it.
QUERY = """select regr_slope(y, x), regr_intercept(y, x),
    sqrt(greatest(regr_syy(y, x) - regr_sxy(y, x) ^ 2 / regr_sxx(y, x), 0) / (count(*) - 2) / regr_sxx(y, x))
    from points"""


def ours(way):
    def fit(xs, ys):
        model = way(xs, ys)
        return model.slope, model.intercept, model.slope_stderr

    return fit


def scipy(xs, ys):
    fit = linregress(xs, ys)
    return fit.slope, fit.intercept, fit.stderr


def statsmodels(xs, ys):
    fit = sm.OLS(ys, np.column_stack([np.ones(len(xs)), xs])).fit()
    return fit.params[1], fit.params[0], fit.bse[1]


def running(xs, ys):
    model = runstats.Regression(zip(xs, ys, strict=True))
    return model.slope(), model.intercept()


def main():
    contenders = dict(zip(["`update`", "`update_many`", "merged shards"], map(ours, WAYS), strict=True))
    contenders |= {"SciPy": scipy, "statsmodels": statsmodels, "runstats": running}
    contenders["DuckDB"] = lambda xs, ys: in_duckdb(x=xs, y=ys).sql(QUERY).fetchall()[0]
    print_header("data", *contenders)
    for name in HARD_SETS:
        xs, ys = hard_set(name, 100_000)
        exact = exact_fit(xs, ys)
        expected = exact.slope, exact.intercept, exact.slope_stderr
        with warnings.catch_warnings(action="ignore"):
            answers = [zip(fit(xs, ys), expected, strict=False) for fit in contenders.values()]
        print_row(name, *(" / ".join(f"{digits(*pair):.1f}" for pair in pairs) for pairs in answers))
