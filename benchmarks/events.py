"""One observation at a time."""

import math

import runstats
from river import stats, utils

from benchmarks.timing import RANDOM, points, print_speed_header, race, report_faster, report_within, true_slope
from online_regression import (
    DecayingRegression,
    ExactRegression,
    GroupedRegression,
    OnlineRegression,
    WindowedRegression,
)
from tests.builds import plain_package

EVENTS = 300_000


def updating(make, xs, ys, read=lambda model: model.slope, method="update"):
    def run():
        model = make()
        update = getattr(model, method)
        for x, y in zip(xs, ys, strict=True):
            update(x, y)
        return read(model)

    return run


def covariance(xs, ys):
    mean_x, mean_y = math.fsum(xs) / len(xs), math.fsum(ys) / len(ys)
    return math.fsum((x - mean_x) * (y - mean_y) for x, y in zip(xs, ys, strict=True)) / (len(xs) - 1)


def plain_updates(xs, ys):
    slope = true_slope(xs, ys)
    ints = [round(1000 * x) for x in xs], [round(1000 * y) for y in ys]
    stamps = [1_800_000_000_000_000_000 + x for x in ints[0]], ints[1]
    scalars = [list(column) for column in points(EVENTS)]
    weights = RANDOM.uniform(0.5, 2, EVENTS).tolist()
    shard = OnlineRegression()
    shard.update_many(xs, ys)

    def weighted():
        model = OnlineRegression()
        update = model.update
        for x, y, weight in zip(xs, ys, weights, strict=True):
            update(x, y, weight)
        return model.slope

    def then_slope():
        model = OnlineRegression()
        update = model.update
        for x, y in zip(xs, ys, strict=True):
            update(x, y)
            answer = model.slope
        return answer

    def then_predict():
        model = OnlineRegression()
        update, predict = model.update, model.predict
        for x, y in zip(xs, ys, strict=True):
            update(x, y)
            answer = predict(x)
        return answer

    def merging():
        model = OnlineRegression()
        merge = model.merge
        for _x, _y in zip(xs, ys, strict=True):
            merge(shard)
        return model.slope

    variants = {
        "`update`, ints": (updating(OnlineRegression, *ints), true_slope(*ints)),
        "`update`, nanosecond timestamps": (updating(OnlineRegression, *stamps), true_slope(*ints)),
        "`update`, NumPy scalars": (updating(OnlineRegression, *scalars), true_slope(*scalars)),
        "`update`, with a weight": (weighted, true_slope(xs, ys, weights)),
        "`merge`": (merging, slope),
    }
    readings = {
        "`update`, then `slope`": (then_slope, slope),
        "`update`, then `predict`": (then_predict, sum(ys) / EVENTS + slope * (xs[-1] - sum(xs) / EVENTS)),
    }
    contenders = {
        "`update`": (updating(OnlineRegression, xs, ys), slope),
        "`math.copysign`": (updating(lambda: math, xs, ys, lambda _: 1, "copysign"), 1),
        "river `Cov`": (updating(stats.Cov, xs, ys, stats.Cov.get), covariance(xs, ys)),
        "runstats": (updating(runstats.Regression, xs, ys, runstats.Regression.slope, "push"), slope),
        "plain": (updating(plain_package().OnlineRegression, xs, ys), slope),
    }
    times = race(contenders | variants | readings, EVENTS)
    report_faster("`update`, floats", times, ["river `Cov`", "runstats"], 3, "`update`")
    report_within("`update`, floats", times, "`math.copysign`", 1.3, "`update`")
    for name in variants | readings:
        report_within(name, times, "`update`", 2 if name in variants else 2.5, name)
    report_faster("`update`, uncompiled", times, ["runstats"], 2, "plain")


def forgetting(xs, ys):
    peer = "river `Rolling(Cov)`"
    for size in (10, 100_000):
        times = race(
            {
                "ours": (
                    updating(lambda size=size: WindowedRegression(size), xs, ys),
                    true_slope(xs[-size:], ys[-size:]),
                ),
                peer: (
                    updating(lambda size=size: utils.Rolling(stats.Cov, size), xs, ys, lambda window: window.get()),
                    covariance(xs[-size:], ys[-size:]),
                ),
                "decay": (
                    updating(lambda size=size: DecayingRegression(size), xs, ys),
                    true_slope(xs, ys, [0.5 ** (age / size) for age in reversed(range(EVENTS))]),
                ),
                "`update`": (updating(OnlineRegression, xs, ys), true_slope(xs, ys)),
            },
            EVENTS,
        )
        report_faster(f"window of {size:,}", times, [peer], 4)
        report_faster(f"decay, half-life {size:,}", times, [peer], 4, "decay")
        report_within(f"decay, half-life {size:,}", times, "`update`", 2.5, "decay")


def late_events(xs, ys, duration=100_000):
    def timed(times):
        def run():
            model = WindowedRegression(duration=duration)
            for x, y, at in zip(xs, ys, times, strict=True):
                model.update(x, y, at=at)
            return model.slope

        inside = [row for row, at in enumerate(times) if at > times[-1] - duration]
        return run, true_slope([xs[row] for row in inside], [ys[row] for row in inside])

    delays = RANDOM.uniform(0, duration, EVENTS) * (RANDOM.random(EVENTS) < 0.1)
    late = [at - delay for at, delay in enumerate([*delays.tolist()[:-1], 0.0])]
    times = race({"ours": timed(late), "none late": timed([float(at) for at in range(EVENTS)])}, EVENTS)
    report_within(f"time window of {duration:,}, a tenth late", times, "none late")


def other_models(xs, ys):
    slope = true_slope(xs, ys)
    keys = RANDOM.integers(0, 100, EVENTS).tolist()
    model = OnlineRegression()
    model.update_many(xs, ys)
    interval = model.prediction_interval(50.0)

    def grouped():
        groups = GroupedRegression()
        for key, x, y in zip(keys, xs, ys, strict=True):
            groups.update(key, x, y)
        return groups.total().slope

    contenders = {
        "`ExactRegression.update`": (updating(ExactRegression, xs, ys), slope),
        "`GroupedRegression.update`": (grouped, slope),
    }
    times = race(contenders | {"`update`": (updating(OnlineRegression, xs, ys), slope)}, EVENTS, rounds=3)
    inference = {
        "`intercept_p_value`": (lambda: model.intercept_p_value, model.intercept_p_value),
        "`prediction_interval`": (lambda: model.prediction_interval(50.0).high, interval.high),
    }
    times |= race(inference, 1, repeat=2000)
    for name in contenders | inference:
        report_within(name, times, "`update`", ours=name)


def main():
    xs, ys = (column.tolist() for column in points(EVENTS))
    print_speed_header("ns a call")
    for part in (plain_updates, forgetting, late_events, other_models):
        part(xs, ys)
