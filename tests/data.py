"""Data and strategies that several tests share."""

import itertools
import random

from hypothesis import strategies as st

from online_regression import (
    DecayingRegression,
    ExactRegression,
    GroupedRegression,
    OnlineRegression,
    WindowedRegression,
)

# Slope 1.1, intercept 1.1, Sxx 5, SSE 2.7, SS total 8.75.
XS, YS = [0, 1, 2, 3], [1, 3, 2, 5]

# A set's name says whether its fit is near-perfect, where fewer digits are promised.
HARD_SETS = {
    "ordinary": lambda i, r: (x := r.gauss(50, 10), 3 + 0.5 * x + r.gauss(0, 2)),
    "Unix time": lambda i, r: (1.8e9 + i / 1000, 20 + i / 1000 + r.gauss(0, 2)),
    "offset by 1e12": lambda i, r: (1e12 + (x := r.gauss(0, 10)), 1e12 + 2 * x + r.gauss(0, 5)),
    "integer nanoseconds": lambda i, r: (1_800_000_000_000_000_000 + 100 * i + r.randrange(50), i + r.gauss(0, 500)),
    "clock drift (near-perfect)": lambda i, r: (x := 1.8e9 + i, x + 20e-6 * i + r.gauss(0, 1e-5)),
    "calibration (near-perfect)": lambda i, r: (x := r.uniform(0, 1000), 0.25 + 1.5 * x + r.gauss(0, 1e-6)),
}

numbers = st.one_of(
    st.integers(-5, 5),
    st.floats(-1e6, 1e6).map(lambda value: round(value, 6)),
    st.integers(-1000, 1000).map(lambda steps: 1e9 + steps / 1000),
)
weights = st.one_of(st.just(1.0), st.sampled_from([0, 2, 0.1]), st.floats(1e-3, 1e3))
observations = st.lists(st.tuples(numbers, numbers, weights), max_size=40)

# Each makes an empty model that `update(x, y)` suits.
UNTIMED = {
    "online": OnlineRegression,
    "exact": ExactRegression,
    "window": lambda: WindowedRegression(size=100),
    "decay": lambda: DecayingRegression(half_life=30),
}


def hard_set(name, rows, seed=1):
    generator = random.Random(seed)
    xs, ys = zip(*(HARD_SETS[name](i, generator) for i in range(rows)), strict=True)
    return list(xs), list(ys)


def columns(rows, width=3):
    return [[row[i] for row in rows] for i in range(width)]


def updated(model, *values):
    for row in zip(*values, strict=True):
        model.update(*row)
    return model


def by_update(*values):
    return updated(OnlineRegression(), *values)


def by_batch(*values, **options):
    model = OnlineRegression()
    model.update_many(*values, **options)
    return model


def by_merge(*values, seed=0, most_shards=30):
    """Shards of random sizes, merged in a random tree."""
    generator, rows = random.Random(seed), len(values[0])
    cuts = [0, *sorted(generator.randint(0, rows) for _ in range(generator.randrange(1, most_shards))), rows]
    shards = [
        generator.choice([by_update, by_batch])(*(column[start:stop] for column in values))
        for start, stop in itertools.pairwise(cuts)
    ]
    while len(shards) > 1:
        generator.shuffle(shards)
        shards.append(shards.pop() + shards.pop())
    return shards[0]


WAYS = [by_update, by_batch, by_merge]


def model_of_each_kind():
    """Models with the same twelve events. The stored fixtures hold these, so they must not change."""
    events = [(i + (i * 7 % 5) / 8, 2 * i + (i * i % 7) / 4, 1 + i % 3, float(i - 4 * (i % 5 == 4))) for i in range(12)]
    untimed = {
        "online": OnlineRegression(),
        "exact": ExactRegression(),
        "window-by-count": WindowedRegression(size=5),
        "decay-by-count": DecayingRegression(half_life=1),
    }
    timed = {"window-by-time": WindowedRegression(duration=7), "decay-by-time": DecayingRegression(1, clock="time")}
    grouped = GroupedRegression(DecayingRegression(1, clock="time"))
    for index, (x, y, weight, at) in enumerate(events):
        for model in untimed.values():
            model.update(x, y, weight)
        for model in timed.values():
            model.update(x, y, weight, at=at)
        grouped.update(["1", 1, ("a", 2)][index % 3], x, y, weight, at=at)
    return events, untimed | timed | {"grouped": grouped}
