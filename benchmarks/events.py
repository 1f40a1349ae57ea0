"""One observation at a time."""

import math

import runstats
from river import stats, utils
from scipy.stats import linregress
from scipy.stats import t as student

from benchmarks.timing import (
    RANDOM,
    figure,
    points,
    print_row,
    print_speed_header,
    race,
    report_faster,
    report_within,
    true_slope,
)
from online_regression import (
    DecayingRegression,
    ExactRegression,
    GroupedRegression,
    OnlineRegression,
    WindowedRegression,
)
from tests.builds import plain_package

EVENTS = 300_000


def looping(make, statement, *columns, read=lambda model: model.slope, **names):
    """The loop as a program would write it. Each is compiled afresh, since CPython adapts a call to what it meets."""
    variables = ", ".join(["x", "y", "z"][: len(columns)])
    exec(f"def loop(model, rows):\n for {variables} in rows: {statement}\n return model", names)
    rows = list(zip(*columns, strict=True))
    return lambda: read(names["loop"](make(), rows))


def updating(make, xs, ys, **options):
    return looping(make, "model.update(x, y)", xs, ys, **options)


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

    variants = {
        "`update`, ints": (updating(OnlineRegression, *ints), true_slope(*ints)),
        "`update`, nanosecond timestamps": (updating(OnlineRegression, *stamps), true_slope(*ints)),
        "`update`, NumPy scalars": (updating(OnlineRegression, *scalars), true_slope(*scalars)),
        "`update`, with a weight": (
            looping(OnlineRegression, "model.update(x, y, z)", xs, ys, weights),
            true_slope(xs, ys, weights),
        ),
        "`merge`": (looping(OnlineRegression, "model.merge(shard)", xs, ys, shard=shard), slope),
    }
    readings = {
        f"`update`, then `{name}`": (looping(OnlineRegression, f"model.update(x, y); model.{name}", xs, ys), slope)
        for name in ("slope", "predict(x)")
    }
    contenders = {
        "`update`": (updating(OnlineRegression, xs, ys), slope),
        "`math.copysign`": (looping(lambda: math, "model.copysign(x, y)", xs, ys, read=lambda _: 1), 1),
        "river `Cov`": (updating(stats.Cov, xs, ys, read=stats.Cov.get), covariance(xs, ys)),
        "runstats": (looping(runstats.Regression, "model.push(x, y)", xs, ys, read=runstats.Regression.slope), slope),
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
                    updating(lambda size=size: utils.Rolling(stats.Cov, size), xs, ys, read=lambda model: model.get()),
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
        run = looping(lambda: WindowedRegression(duration=duration), "model.update(x, y, at=z)", xs, ys, times)
        inside = [row for row, at in enumerate(times) if at > times[-1] - duration]
        return run, true_slope([xs[row] for row in inside], [ys[row] for row in inside])

    delays = RANDOM.uniform(0, duration, EVENTS) * (RANDOM.random(EVENTS) < 0.1)
    late = [at - delay for at, delay in enumerate([*delays.tolist()[:-1], 0.0])]
    times = race({"ours": timed(late), "none late": timed([float(at) for at in range(EVENTS)])}, EVENTS)
    report_within(f"time window of {duration:,}, a tenth late", times, "none late")


def other_models(xs, ys):
    slope = true_slope(xs, ys)
    keys = RANDOM.integers(0, 100, EVENTS).tolist()
    grouped = looping(GroupedRegression, "model.update(z, x, y)", xs, ys, keys, read=lambda model: model.total().slope)
    contenders = {
        "`ExactRegression.update`": (updating(ExactRegression, xs, ys), slope),
        "`GroupedRegression.update`": (grouped, slope),
    }
    times = race(contenders | {"`update`": (updating(OnlineRegression, xs, ys), slope)}, EVENTS, rounds=3)
    for name in contenders:
        report_within(name, times, "`update`", ours=name)


def inference(xs, ys):
    """The slowest of each over many sizes, since Student's t changes its method with the degrees of freedom."""
    slowest = {}
    for rows in (3, 4, 5, 8, 15, 16, 40, 1000, EVENTS):
        model, peer = OnlineRegression(), linregress(xs[:rows], ys[:rows])
        model.update_many(xs[:rows], ys[:rows])
        high = peer.slope + student.ppf(0.975, rows - 2) * peer.stderr
        contenders = {
            "`slope_p_value`": (lambda model=model: model.slope_p_value, peer.pvalue),
            "`slope_interval()`": (lambda model=model: model.slope_interval().high, high),
        }
        for name, time in race(contenders, 1, rounds=3, repeat=1000).items():
            slowest[name] = max(time, slowest.get(name, 0))
    for name, time in slowest.items():
        print_row(f"{name}, slowest of n = 3 to {EVENTS:,}", figure(time), "", "", "", "under 20,000")


def main():
    xs, ys = (column.tolist() for column in points(EVENTS))
    print_speed_header("ns a call")
    for part in (plain_updates, forgetting, late_events, other_models, inference):
        part(xs, ys)
