"""The fit of a part of the input, and how parts add up."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

from online_regression import GroupedRegression, OnlineRegression
from online_regression._files.faults import MAX_GROUPS, MIXED_KINDS, Fault
from online_regression._files.options import SECONDS_PER, Options

Point = tuple[float, Any, Any, str]  # a random rank, then x and y with all their digits, and the key


class Shard:
    """A model and its counts. Times are still in nanoseconds."""

    def __init__(self, options: Options, sample_size: int = 0) -> None:
        self.options, self.sample_size = options, sample_size
        self.model: Any = OnlineRegression() if options.by is None else GroupedRegression()
        self.rows_read = self.rows_bad = 0
        self.units: tuple[str | None, ...] | None = None  # unknown until there is a value
        self.sample: list[Point] = []
        self.unfinished = b""

    @property
    def models(self) -> Iterable[OnlineRegression]:
        return [self.model] if self.options.by is None else self.model.values()

    @property
    def rows_used(self) -> int:
        return sum(model.n for model in self.models)

    def convert_times(self) -> None:
        """Put times in their final unit. It is done last, so that whole nanoseconds are what is summed."""
        if self.units and any(self.units):
            per_x, per_y = (SECONDS_PER[unit] * 10**9 if unit else 1 for unit in self.units)
            for model in self.models:
                model._divide(per_x, per_y)
            self.sample = [(rank, _over(x, per_x), _over(y, per_y), key) for rank, x, y, key in self.sample]

    def add_columns(self, columns: Sequence[Any], seed: str) -> None:
        """Take sequences or Arrow arrays, in the order of `Options.columns`."""
        xs, ys = columns[:2]
        weights = None if self.options.weight is None else columns[2]
        keys = () if self.options.by is None else (columns[-1],)
        try:
            self.model.update_many(*keys, xs, ys, weights=weights, missing="skip")
        except ValueError as error:
            raise _too_large() from error
        self.rows_read += len(xs)
        if self.sample_size:
            self._keep_sample(self._draw(columns, f"{seed} {self.rows_read}"))

    def merge(self, other: Shard) -> None:
        if self.units and other.units and self.units != other.units:
            raise Fault(MIXED_KINDS)
        try:
            self.model.merge(other.model)
        except ValueError as error:
            raise _too_large() from error
        if self.options.by is not None and len(self.model) > MAX_GROUPS:
            raise Fault(
                f"there are more groups than the limit of {MAX_GROUPS:,}; is --by right?", column=self.options.by
            )
        self.units = self.units or other.units
        self.rows_read += other.rows_read
        self.rows_bad += other.rows_bad
        self._keep_sample(other.sample)

    def _keep_sample(self, points: Iterable[Point]) -> None:
        # Every row has a random rank, so the lowest ranks are a fair sample however the rows were divided.
        self.sample = sorted([*self.sample, *points])[: self.sample_size]

    def _draw(self, columns: Sequence[Any], seed: str) -> Iterable[Point]:
        from random import Random

        random, length = Random(seed), len(columns[0])
        rows = random.sample(range(length), min(length, self.sample_size))
        drawn = [
            [c[row] for row in rows] if isinstance(c, Sequence) else c.take(rows).to_pylist() for c in columns if rows
        ]
        rank = 0.0
        for index, values in enumerate(zip(*drawn, strict=True)):
            rank += random.expovariate(length - index)  # the next lowest of `length` exponential ranks
            x, y, weight = values[0], values[1], 1 if self.options.weight is None else values[2]
            if weight and not any(number is None or math.isnan(number) for number in (x, y, weight)):
                yield rank, x, y, "" if self.options.by is None else values[-1]


def _over(value: Any, divisor: int) -> Any:
    from fractions import Fraction

    return Fraction(value) / divisor


def _too_large() -> Fault:
    return Fault("the values are too large to fit; rescale them")
