"""The model that remembers everything, in constant memory."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from math import isfinite
from typing import Self

from online_regression._columns import Batch
from online_regression._kernel import (
    Accumulator,
    Basis,
    Moments,
    claim_methods,
    plain_basis,
    small_rows,
    split,
    summarise,
)
from online_regression._models.base import Missing, Model, Numbers
from online_regression._numbers import CEILING, Real, is_missing, overflow, require_count
from online_regression._state import Fields, moments_fields, moments_from


@claim_methods
class OnlineRegression(Accumulator, Model):
    """A least-squares line through all the observations so far. It can be shared between threads."""

    __slots__ = ()
    _KIND = "online"

    def __init__(self) -> None:
        self._start(Moments())

    @classmethod
    def from_moments(
        cls,
        *,
        n: int,
        mean_x: Real | None,
        mean_y: Real | None,
        ss_x: Real | None,
        ss_xy: Real | None,
        ss_y: Real | None = None,
        ss_error: Real | None = None,
    ) -> Self:
        """The model with these sums about the means, such as SQL's `regr_*` give. Pass `ss_y` or `ss_error`.

        If the fit is so good that ss_y − ss_xy²/ss_x is mostly rounding, the readings that need the error sum are NaN.
        """
        moments = Moments()
        moments.n = require_count("n", int(n) if split(n)[0] % 1 == 0 else n, least=0)
        if moments.n == 0:
            return cls._holding(moments)
        if (ss_y is None) == (ss_error is None):
            raise TypeError("pass either ss_y or ss_error")
        moments.weight = float(n)
        moments.x, moments.x_lo = _finite("mean_x", mean_x)
        moments.y, moments.y_lo = _finite("mean_y", mean_y)
        moments.sxx, moments.sxx_lo = _finite("ss_x", ss_x)
        moments.sxy, moments.sxy_lo = _finite("ss_xy", ss_xy)
        given = (_finite("ss_error", ss_error) if ss_y is None else _finite("ss_y", ss_y))[0]
        if moments.sxx < 0 or given < 0:
            raise ValueError("a sum of squares cannot be negative")
        if (moments.sxx == 0 and moments.sxy != 0) or (n == 1 and moments.sxx + given > 0):
            raise ValueError(f"no {n} observations have these sums")
        moments.sse = given
        if ss_y is not None and moments.sxy != 0:
            # The slack is for sums that were rounded on their way here.
            if moments.ss_model() > given * (1 + 1e-6):
                raise ValueError("ss_xy² exceeds ss_x · ss_y, so no data have these sums")
            rest = given - moments.ss_model()
            moments.sse, moments.sse_doubt = max(rest, 0.0), max(given * 2.0**-50, -rest)
        if n == 2 and moments.sxx > 0:
            if moments.sse > 1e-6 * moments.ss_total():
                raise ValueError("two observations lie on a line, but these sums leave an error")
            moments.sse = moments.sse_doubt = 0.0
        if not moments.sxx + moments.ss_total() < CEILING:
            raise ValueError("these sums would overflow the model: rescale the data")
        return cls._holding(moments)

    def update_many(
        self, xs: Numbers, ys: Numbers, weights: Numbers | None = None, missing: Missing = "raise", workers: int = 1
    ) -> None:
        """Add columns of observations, all or nothing.

        `missing="skip"` leaves out rows with NaN, None, null or a mask. `workers` threads share the work on large
        arrays, and do not change the result.
        """
        is_simple = type(workers) is int and workers > 0 and missing in ("raise", "skip")
        rows = small_rows(xs, ys, weights, missing == "skip") if is_simple else None
        if rows is None:
            self._append(_summarise_batch(Batch({"x": xs, "y": ys, "weight": weights}, missing), workers))
        else:
            self._append(summarise(rows))

    def _divide(self, x_divisor: int, y_divisor: int) -> None:
        """Become the model of x / x_divisor and y / y_divisor, with each sum rounded once."""
        from fractions import Fraction

        x, y = x_divisor, y_divisor
        with self._lock:
            moments = self._state
            for name, divisor in {"x": x, "y": y, "sxx": x * x, "sxy": x * y, "sse": y * y}.items():
                exact = Fraction(getattr(moments, name)) + Fraction(getattr(moments, name + "_lo"))
                high, low = split(exact / divisor)
                setattr(moments, name, high)
                setattr(moments, name + "_lo", low)

    def _empty_state(self) -> Moments:
        return Moments()

    def _basis(self) -> Basis:
        return plain_basis(self._copy_state())

    def _fields(self) -> Fields:
        return {"kind": self._KIND, **moments_fields(self._copy_state())}

    @classmethod
    def _from_fields(cls, fields: Fields) -> Self:
        return cls._holding(moments_from(fields))


def _finite(name: str, value: Real | None) -> tuple[float, float]:
    if is_missing(value) or not isfinite(split(value)[0]):
        raise ValueError(f"{name} must be a finite number unless n is 0, not {value}")
    return split(value)


def _summarise_batch(batch: Batch, workers: int) -> Moments:
    if require_count("workers", workers) > 1 and batch.in_buffers and batch.length > batch.chunk_size:
        summaries: Iterable[Moments] = _summarise_in_threads(batch, workers)
    else:
        summaries = (summarise(rows) for rows, _ in batch)
    total = Moments()
    for index, summary in enumerate(summaries):
        if not total.absorb(summary):
            raise overflow(index * batch.chunk_size)
    return total


def _summarise_in_threads(batch: Batch, workers: int) -> Iterator[Moments]:
    """Each chunk's summary, in order. Every thread, this one too, takes the next chunk whenever it is free."""
    from threading import Thread

    starts = range(0, batch.length, batch.chunk_size)
    waiting = deque(starts)
    outcomes: dict[int, Moments | Exception] = {}

    def work() -> None:
        try:
            while True:
                start = waiting.popleft()
                try:
                    outcomes[start] = summarise(batch.chunk(start)[0])
                except Exception as error:
                    outcomes[start] = error
                    return
        except IndexError:
            pass
        finally:
            waiting.clear()

    threads = [Thread(target=work) for _ in range(min(workers, len(starts)) - 1)]
    for thread in threads:
        thread.start()
    try:
        work()
    finally:
        for thread in threads:
            thread.join()
    for outcome in map(outcomes.__getitem__, starts):
        if isinstance(outcome, Exception):
            raise outcome
        yield outcome
