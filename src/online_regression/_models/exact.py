"""The model that never rounds, and so can take observations back."""

from __future__ import annotations

from _thread import RLock
from math import gcd, lcm, nan
from typing import Any, Self

from online_regression._columns import Batch
from online_regression._kernel import Basis, Moments, Rows, checked_event, plain_basis
from online_regression._models.base import Missing, Model, Numbers
from online_regression._numbers import CEILING, FLOOR, LEAST, MOST_ROWS, Real, place, split_ratio, unwrap
from online_regression._state import Fields, read_count, require

MOST_DENOMINATOR_BITS = 20_000  # floats need at most 3,222; only fractions with ever new denominators come near


class Sums:
    """Σw, Σwx, Σwy, Σwx², Σwxy and Σwy² as integers over one denominator."""

    __slots__ = ("denominator", "n", "totals")

    def __init__(self, n: int = 0, denominator: int = 1, totals: tuple[int, ...] = (0,) * 6) -> None:
        self.n, self.denominator, self.totals = n, denominator, totals

    def copy(self) -> Sums:
        return Sums(self.n, self.denominator, self.totals)

    def in_lowest_terms(self) -> Sums:
        divisor = gcd(self.denominator, *self.totals)
        return Sums(self.n, self.denominator // divisor, tuple(total // divisor for total in self.totals))

    def _over(self, denominator: int) -> tuple[int, tuple[int, ...]]:
        """The sums over a multiple of both denominators."""
        common = lcm(self.denominator, denominator)
        if common.bit_length() > MOST_DENOMINATOR_BITS:
            raise ValueError(f"the common denominator would pass {MOST_DENOMINATOR_BITS} bits: round the data first")
        factor = common // self.denominator
        return common, tuple(total * factor for total in self.totals)

    def add(self, x: Any, y: Any, weight: Any, sign: int) -> None:
        x, x_unit = x.as_integer_ratio()
        y, y_unit = y.as_integer_ratio()
        weight, weight_unit = weight.as_integer_ratio()
        unit = lcm(x_unit, y_unit)
        x *= unit // x_unit
        y *= unit // y_unit
        denominator, totals = self.denominator, self.totals
        needed = weight_unit * unit * unit
        factor, remainder = divmod(denominator, needed)
        if remainder:
            denominator, totals = self._over(needed)
            factor = denominator // needed
        factor *= sign * weight
        w, wx, wy = factor * unit, factor * x, factor * y
        sw, sx, sy, sxx, sxy, syy = totals
        totals = (sw + w * unit, sx + w * x, sy + w * y, sxx + wx * x, sxy + wx * y, syy + wy * y)
        self.n, self.denominator, self.totals = self.n + sign, denominator, totals

    def is_untouched(self) -> bool:
        return self.n == 0

    def absorb(self, other: Sums) -> bool:
        if self.n + other.n > MOST_ROWS:
            return False
        denominator, mine = self._over(other.denominator)
        totals = tuple(a + b for a, b in zip(mine, other._over(denominator)[1], strict=True))
        self.n, self.denominator, self.totals = self.n + other.n, denominator, totals
        return True

    def centred(self) -> tuple[int, int, int]:
        """Sxx, Sxy and Syy, each times Σw and the denominator squared."""
        w, x, y, xx, xy, yy = self.totals
        return w * xx - x * x, w * xy - x * y, w * yy - y * y

    def is_possible(self) -> bool:
        """Whether some n observations of positive weight have these sums."""
        if self.n <= 0:
            return self.n == 0 and not any(self.totals)
        xx, xy, yy = self.centred()
        if self.totals[0] <= 0 or xx < 0 or yy < 0 or (self.n == 1 and (xx or yy)):
            return False
        return xy * xy == xx * yy if self.n == 2 else xy * xy <= xx * yy


class ExactRegression(Model):
    """A line from exact sums: observations can be removed, and no order or sharding changes a bit of the result."""

    __slots__ = ("_lock", "_state")
    _KIND = "exact"

    def __init__(self) -> None:
        self._start(Sums())

    def update(self, x: Real, y: Real, weight: Real = 1) -> None:
        """Add one observation. `weight` is its precision; at zero, nothing is added."""
        x, y, weight = _exact_values(x, y, weight)
        if weight:
            with self._lock:
                self._state.add(x, y, weight, 1)

    def remove(self, x: Real, y: Real, weight: Real = 1) -> None:
        """Take back an observation. Raises ValueError if the sums show that it was never added."""
        x, y, weight = _exact_values(x, y, weight)
        if weight:
            with self._lock:
                trial = self._state.copy()
                trial.add(x, y, weight, -1)
                if not trial.is_possible():
                    raise ValueError(f"cannot remove x = {x}, y = {y}, weight = {weight}: it is not in the model")
                self._state = trial.in_lowest_terms()

    def update_many(
        self, xs: Numbers, ys: Numbers, weights: Numbers | None = None, missing: Missing = "raise", workers: int = 1
    ) -> None:
        """Add columns of observations, all or nothing, in one thread whatever `workers` is."""
        self._update_many(Batch({"x": xs, "y": ys, "weight": weights}, missing), workers)

    def _start(self, state: Sums) -> None:
        self._state, self._lock = state, RLock()

    def _empty_state(self) -> Sums:
        return Sums()

    @staticmethod
    def _feed(rows: Rows, states: list[Any], codes: Any) -> None:
        columns = [column.originals() for column in (rows.xs, rows.ys, rows.weights) if column is not None]
        for row, values in enumerate(zip(*columns, strict=True)):
            code = 0 if codes is None else codes[row]
            if rows.is_usable(row) and code >= 0:
                try:
                    states[code].add(*_exact_values(*values), 1)
                except ValueError as error:
                    raise ValueError(f"the row{place(rows.first_index + row)}: {error}") from None

    def _basis(self) -> Basis:
        sums = self._copy_state()
        moments = Moments()
        if sums.n == 0:
            return plain_basis(moments)
        w, x, y = sums.totals[:3]
        xx, xy, yy = sums.centred()
        unit = w * sums.denominator
        moments.n, moments.weight = sums.n, w / sums.denominator
        moments.x, moments.x_lo = split_ratio(x, w)
        moments.y, moments.y_lo = split_ratio(y, w)
        moments.sxx, moments.sxx_lo = split_ratio(xx, unit)
        moments.sxy, moments.sxy_lo = split_ratio(xy, unit)
        moments.sse = (xx * yy - xy * xy) / (xx * unit) if xx else yy / unit
        # As in the kernel, a spread that underflows must not pass for none.
        if xx and not moments.sxx:
            moments.sxx = LEAST
        if yy and yy / unit < FLOOR:
            moments.sse += LEAST
        basis = plain_basis(moments)
        if basis.ss_total == basis.ss_total:
            basis.ss_total = yy / unit
        if basis.slope == basis.slope:
            basis.slope, basis.ss_model = _quotient(xy, xx), xy * xy / (xx * unit)
            basis.intercept = _quotient(y * xx - x * xy, w * xx)
        return basis

    def _fields(self) -> Fields:
        sums = self._copy_state().in_lowest_terms()  # so that equal data give equal states
        totals = " ".join(map(hex, sums.totals))
        return {"kind": self._KIND, "n": sums.n, "denominator": hex(sums.denominator), "sums": totals}

    @classmethod
    def _from_fields(cls, fields: Fields) -> Self:
        totals = tuple(int(text, 16) for text in fields["sums"].split())
        sums = Sums(read_count(fields["n"], "n"), int(fields["denominator"], 16), totals)
        require(sums.denominator > 0 and sums.denominator.bit_length() <= MOST_DENOMINATOR_BITS, "a bad denominator")
        require(
            len(totals) == 6 and max(map(abs, totals)) < sums.denominator * int(CEILING), "the sums are out of range"
        )
        require(sums.is_possible(), "no observations have these sums")
        return cls._holding(sums)


def _exact_values(x: Any, y: Any, weight: Any = 1) -> tuple[Any, Any, Any]:
    """The three as objects that have `as_integer_ratio`, once they have passed the usual checks."""
    event = checked_event(x, y, weight, 0.0)
    if type(x) is float and type(y) is float and type(weight) is int:
        return x, y, weight
    x, y, weight = unwrap(x), unwrap(y), unwrap(weight)
    if (x and not event.x) or (y and not event.y) or (weight and not event.weight):
        raise ValueError("a value is too close to zero for a float: rescale the data")
    return x, y, weight


def _quotient(numerator: int, denominator: int) -> float:
    try:
        return numerator / denominator
    except OverflowError:
        return nan
