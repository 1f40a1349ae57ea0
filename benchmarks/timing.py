"""Interleaved timing of contenders whose answers are checked, and the table that reports it."""

import gc
import math
from time import perf_counter, sleep

import numpy as np

RANDOM = np.random.default_rng()  # unseeded, so that nothing can be tuned to the data


def points(rows):
    xs = RANDOM.normal(50, 10, rows)
    return xs, 3 + 0.5 * xs + RANDOM.normal(0, 2, rows)


def true_slope(xs, ys, weights=None):
    """Two passes in extended precision."""
    xs, ys = np.asarray(xs, np.longdouble), np.asarray(ys, np.longdouble)
    weights = np.ones_like(xs) if weights is None else np.asarray(weights, np.longdouble)
    dx, dy = xs - np.average(xs, weights=weights), ys - np.average(ys, weights=weights)
    return float((weights * dx * dy).sum() / (weights * dx * dx).sum())


def timed_rounds(contenders, items, rounds=9, repeat=1, pause=0.0):
    """For each round, each contender's time in ns an item. A contender is a function and the answer it must return."""
    results = [{} for _ in range(rounds)]
    for times in results:
        for name, (run, expected) in contenders.items():
            gc.collect()
            sleep(pause)  # for the threads of the last contender to stop spinning
            start = perf_counter()
            for _ in range(repeat):
                answer = run()
            times[name] = (perf_counter() - start) * 1e9 / (items * repeat)
            if not math.isclose(answer, expected, rel_tol=1e-6):
                raise AssertionError(f"{name} answered {answer}, not {expected}")
    return results


def race(contenders, *arguments, **options):
    """The least time of each contender."""
    results = timed_rounds(contenders, *arguments, **options)
    return {name: min(times[name] for times in results) for name in contenders}


def median_round(results, first, second):
    """For runs of seconds, whose least times would show only which contender met a quiet spell on a shared host."""
    return sorted(results, key=lambda times: times[first] / times[second])[len(results) // 2]


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print("|" + "---|" * len(cells))


def print_speed_header(unit):
    print_header("work", unit, "beside", unit, "result", "aim")


def figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def report_faster(work, times, peers, aim=None, ours="ours"):
    """Our speed as a multiple of that of the fastest of `peers`."""
    peer = min(peers, key=times.get)
    ratio = times[peer] / times[ours]
    goal = "" if aim is None else f"{aim}x" + ("" if ratio >= aim else ", **missed**")
    print_row(work, figure(times[ours]), peer, figure(times[peer]), f"{figure(ratio)}x the speed", goal)


def report_within(work, times, base, aim=None, ours="ours"):
    """Our time as a multiple of that of `base`."""
    ratio = times[ours] / times[base]
    goal = "" if aim is None else f"at most {aim}x" + ("" if ratio <= aim else ", **missed**")
    print_row(work, figure(times[ours]), base, figure(times[base]), f"{ratio:.2f}x the time", goal)
