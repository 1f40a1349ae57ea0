# cython: language_level=3, annotation_typing=False, infer_types=True, auto_pickle=False, binding=False
# cython: embedsignature=True, embedsignature.format=clinic
# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The arithmetic, and the loops over observations.

This is ordinary Python. The build compiles it with the C types in _kernel.pxd; without a compiler it runs as it is.
A name that ends in `_lo` is what rounding left over from the float of the same name.
"""

from __future__ import annotations

import math
from _thread import RLock, allocate_lock
from array import array
from collections.abc import Callable
from contextlib import nullcontext
from types import MethodDescriptorType, SimpleNamespace
from typing import TYPE_CHECKING, Any, TypeVar

from online_regression._numbers import (
    CEILING,
    FLOOR,
    LEAST,
    LOSSLESS,
    MOST_ROWS,
    Real,
    is_missing,
    overflow,
    place,
    refusal,
    split_wide,
)

if TYPE_CHECKING:
    import cython
else:
    # The compiler resolves these names itself. This stands in for them when the file runs uncompiled.
    globals()["cython"] = SimpleNamespace(compiled=False, nogil=nullcontext(), cast=lambda _, value: value)

if not cython.compiled:
    from _thread import get_ident
    from math import exp2, sqrt

    buffer_of: Any = None
    double_in: Any = None
    int64_in: Any = None
    new_method: Any = None

    # Compiled, these are enums.
    FULL, LINE, SLOPE = range(3)  # how much of a summary is kept up
    USABLE, SKIPPED, REFUSED = range(3)  # what becomes of a row
    IN_PLACE, FLOAT64, FLOAT32, INT32, INT64 = range(5)  # how a column is read
    N, WEIGHT, X, Y, X_LO, Y_LO, SXX, SXY, SSE, SLOT = range(10)  # the floats in a slot of `Roller`, and their number

Class = TypeVar("Class", bound=type)

COMPILED: bool = cython.compiled

NAN = math.nan
INF = math.inf
TINY = 2.3e-308  # below this a float loses digits
LOW_32_BITS, LOW_64_BITS = 2**32 - 1, 2**64 - 1
EXACT_INTEGERS = 2**53
FORGOTTEN = 900.0  # half-lives after which an observation is gone
BLOCK = 512  # rows summed at a time: few enough for the L1 cache and for plain sums to keep their digits
STRETCH = 2**15  # rows sorted by group at a time: few enough for the L2 cache
BUFFER_CHUNK = 2**18  # rows of a batch taken at a time, where they need not become Python objects
OBJECT_CHUNK = 2**13
PLAIN_ARRAYS: set[type] = {array}  # types that are no more than their buffer. NumPy's is added on first sight.
_LOSSLESS = LOSSLESS  # a C variable, which saves a look-up
ZEROS = memoryview(array("d", [0.0]) * BLOCK)


# Numbers as pairs of floats


def split(value: Any) -> tuple[float, float]:
    """A real number as a float and what rounding left over."""
    if type(value) is int:
        is_wide = 0
        whole = int64_in(value, cython.address(is_wide)) if cython.compiled else value
        if not is_wide and (cython.compiled or abs(value) < 2**63):
            return _split_int64(whole)
    elif isinstance(value, float):
        return value if cython.compiled else float(value), 0.0
    return _split_other(value)


def _split_other(value: Any) -> tuple[float, float]:
    convert = _LOSSLESS.get(type(value))
    return split_wide(value) if convert is None else split(convert(value))


def _split_int64(value: int) -> tuple[float, float]:
    # By halves, because processors convert 32-bit integers several at a time.
    upper = value >> 32
    lower = value & LOW_32_BITS
    shifted = upper * 4294967296.0
    high = shifted + lower
    return high, (shifted - high) + lower


def _two_sum(a: float, b: float) -> tuple[float, float]:
    total = a + b
    b_part = total - a
    return total, (a - (total - b_part)) + (b - b_part)


def _product_error(a: float, b: float) -> float:
    """What rounding drops from a·b (Dekker's method)."""
    a_hi = a * 134217729.0
    a_hi -= a_hi - a
    b_hi = b * 134217729.0
    b_hi -= b_hi - b
    return ((a_hi * b_hi - a * b) + a_hi * (b - b_hi) + (a - a_hi) * b_hi) + (a - a_hi) * (b - b_hi)


def _difference(a: float, a_lo: float, b: float, b_lo: float) -> float:
    return (a - b) + (a_lo - b_lo)


class Event:
    """One observation. It is never changed once a window holds it."""

    __slots__ = ("at", "at_lo", "weight", "x", "x_lo", "y", "y_lo")

    at: float
    at_lo: float
    weight: float
    x: float
    x_lo: float
    y: float
    y_lo: float

    def copy(self) -> Event:
        twin = Event.__new__(Event)
        twin.x, twin.x_lo, twin.y, twin.y_lo = self.x, self.x_lo, self.y, self.y_lo
        twin.weight, twin.at, twin.at_lo = self.weight, self.at, self.at_lo
        return twin

    def __lt__(self, other: Event) -> bool:
        return _precedes(self, other)


# These are not methods, because a call that a subclass could override is not inlined.


def _is_finite(event: Event) -> bool:
    return (event.x - event.x) + (event.y - event.y) + (event.at - event.at) == 0.0 and 0.0 <= event.weight < INF


def _are_moderate(x: float, y: float, weight: float) -> bool:
    """True if no number of such events can overflow a summary."""
    return (x * x + y * y + 1.0) * weight < 1e280


def _is_moderate(event: Event) -> bool:
    return _are_moderate(event.x, event.y, event.weight)


def _is_after(event: Event, at: float, at_lo: float) -> bool:
    return _difference(event.at, event.at_lo, at, at_lo) > 0.0


def _precedes(event: Event, other: Event) -> bool:
    return _is_after(other, event.at, event.at_lo)


def checked_event(x: Real, y: Real, weight: Real, at: Real) -> Event:
    event = Event.__new__(Event)
    if type(x) is float and type(y) is float and type(weight) is float and type(at) is float:
        event.x, event.y, event.weight, event.at = x, y, weight, at
        event.x_lo = event.y_lo = event.at_lo = 0.0
    else:
        event.x, event.x_lo = split(x)
        event.y, event.y_lo = split(y)
        event.weight = split(weight)[0]
        event.at, event.at_lo = split(at)
    if not (_is_finite(event) and _is_moderate(event)):
        raise refusal(event.x, event.y, event.weight, event.at)
    return event


# The summary and the one step that changes it


def _disagreement(sxx: float, sxy: float, other_sxx: float, other_sxy: float) -> float:
    """The squared error that comes of making two lines share a slope: (b₁ − b₂)² · S₁S₂ / (S₁ + S₂)."""
    if sxx < TINY or other_sxx < TINY:
        return 0.0
    gap = sxy / sxx - other_sxy / other_sxx
    # Ordered so that no partial product overflows or underflows before the result does.
    return gap * (min(sxx, other_sxx) * (max(sxx, other_sxx) / (sxx + other_sxx))) * gap


class Moments:
    """Count, weight, the two means, Sxx, Sxy and the sum of squared errors.

    `sse_doubt` bounds the error of an `sse` that came from subtracting someone else's sums.
    """

    __slots__ = (
        "n", "sse", "sse_doubt", "sse_lo", "sxx", "sxx_lo", "sxy", "sxy_lo", "weight", "weight_lo", "x", "x_lo", "y",
        "y_lo",
    )  # fmt: skip

    def __init__(self) -> None:
        self.set(0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)

    def set(
        self, n: int, weight: float, x: float, x_lo: float, y: float, y_lo: float, sxx: float, sxy: float, sse: float
    ) -> None:
        self.n, self.weight, self.sxx, self.sxy, self.sse = n, weight, sxx, sxy, sse
        self.x, self.x_lo, self.y, self.y_lo = x, x_lo, y, y_lo
        self.weight_lo = self.sxx_lo = self.sxy_lo = self.sse_lo = self.sse_doubt = 0.0

    def set_point(self, event: Event) -> None:
        self.set(1, event.weight, event.x, event.x_lo, event.y, event.y_lo, 0.0, 0.0, 0.0)

    def clear(self) -> None:
        self.set(0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)

    def assign(self, other: Moments) -> None:
        self.n, self.weight, self.weight_lo = other.n, other.weight, other.weight_lo
        self.x, self.x_lo, self.y, self.y_lo = other.x, other.x_lo, other.y, other.y_lo
        self.sxx, self.sxx_lo, self.sxy, self.sxy_lo = other.sxx, other.sxx_lo, other.sxy, other.sxy_lo
        self.sse, self.sse_lo, self.sse_doubt = other.sse, other.sse_lo, other.sse_doubt

    def copy(self) -> Moments:
        twin = Moments.__new__(Moments)
        twin.assign(self)
        return twin

    def _join(
        self,
        base: Moments,
        n: int,
        weight: float,
        x: float,
        x_lo: float,
        y: float,
        y_lo: float,
        sxx: float,
        sxy: float,
        sse: float,
        detail: int,
    ) -> bool:
        """Become `base` plus a summary that weighs no more. False, with nothing changed, if that is not finite.

        With dx, dy the distance between the two centres and g = W₁W₂ / (W₁ + W₂), Sxx gains g·dx² and Sxy gains
        g·dx·dy. SSE gains only terms that cannot be negative, so it keeps its digits when the fit is good.
        For a summary of one point this is Welford's update.

        Below the `detail` FULL, which is for moderate events, `sse` is a plain sum of all y's spread. At SLOPE the
        means are left as they were too, so that nothing more can be joined to the result.
        """
        total = base.weight + weight
        # g is `weight · base_share`. Division is slow, so what does not need it is multiplied first.
        share, base_share = weight / total, base.weight / total
        dx = (x - base.x) - (base.x_lo - x_lo)
        dy = (y - base.y) - (base.y_lo - y_lo)
        pull = weight * dx
        gain_xx = pull * dx * base_share
        gain_xy = pull * dy * base_share
        raw_yy = weight * dy * dy
        spread = base.sxx + gain_xx
        if detail == FULL and base.sxx >= TINY and gain_xx <= base.sxx:
            miss = dy - base.sxy / base.sxx * dx
            sse += weight * base_share * miss * miss * (base.sxx / spread)
        elif spread < TINY:
            gain_xx = LEAST if dx != 0.0 else 0.0
            gain_xy = 0.0
            sse += raw_yy * base_share
        elif detail != FULL:
            sse += raw_yy * base_share
        else:
            sse += _disagreement(base.sxx, base.sxy, gain_xx, gain_xy)
        if sxx > 0.0:
            if detail == FULL:
                sse += _disagreement(spread, base.sxy + gain_xy, sxx, sxy)
            spread += sxx
            gain_xx += sxx
            gain_xy += sxy
        if raw_yy < FLOOR and dy != 0.0:
            sse += LEAST
        if detail == FULL and not total + raw_yy + base.sse + spread + sse < CEILING:
            return False

        self.n = base.n + n
        if detail == SLOPE:
            self.sxx, self.sxy = base.sxx + (gain_xx + base.sxx_lo), base.sxy + (gain_xy + base.sxy_lo)
            self.sse = base.sse + sse
            return True
        # Kahan's sums, written out because a call for each would double the time of the uncompiled build.
        step = weight + base.weight_lo
        new = base.weight + step
        self.weight, self.weight_lo = new, (base.weight - new) + step
        step = dx * share + base.x_lo
        new = base.x + step
        self.x, self.x_lo = new, (base.x - new) + step
        step = dy * share + base.y_lo
        new = base.y + step
        self.y, self.y_lo = new, (base.y - new) + step
        step = gain_xx + base.sxx_lo
        new = base.sxx + step
        self.sxx, self.sxx_lo = new, (base.sxx - new) + step
        step = gain_xy + base.sxy_lo
        new = base.sxy + step
        self.sxy, self.sxy_lo = new, (base.sxy - new) + step
        if detail == LINE:
            self.sse = base.sse + sse
            return True
        step = sse + base.sse_lo
        new = base.sse + step
        self.sse, self.sse_lo = new, (base.sse - new) + step
        return True

    def _join_ordered(self, heavy: Moments, light: Moments, detail: int) -> bool:
        if light.n == 0:
            self.assign(heavy)
            return True
        if detail == FULL and heavy.n > MOST_ROWS - light.n:
            return False
        doubt = heavy.sse_doubt + light.sse_doubt
        joined = self._join(
            heavy, light.n, light.weight, light.x, light.x_lo, light.y, light.y_lo, light.sxx, light.sxy, light.sse,
            detail,
        )  # fmt: skip
        if joined and detail == FULL:
            self.sse_doubt = doubt
        return joined

    def become_union(self, first: Moments, second: Moments, detail: int) -> bool:
        """Become the summary of both, either of which may be this one. False, with nothing changed, on overflow."""
        # Moving the light side's mean nearly all the way to the heavy one's would lose its digits.
        if second.weight > first.weight:
            return self._join_ordered(second, first, detail)
        return self._join_ordered(first, second, detail)

    def absorb(self, other: Moments) -> bool:
        return self.become_union(self, other, FULL)

    def add(self, x: float, x_lo: float, y: float, y_lo: float, weight: float, detail: int) -> bool:
        """Take one point. False, with nothing changed, if it is invalid or would overflow."""
        if 0.0 < weight <= self.weight:
            # The compiler may leave out an addition of −0.0, but not one of 0.0.
            return self._join(self, 1, weight, x, x_lo, y, y_lo, 0.0, 0.0, -0.0, detail)
        return self._add_unusual(x, x_lo, y, y_lo, weight)

    def _add_unusual(self, x: float, x_lo: float, y: float, y_lo: float, weight: float) -> bool:
        if not (abs(x) < INF and abs(y) < INF and 0.0 <= weight < CEILING):
            return False
        if weight == 0.0:
            return True
        point = self if self.n == 0 else Moments.__new__(Moments)
        point.set(1, weight, x, x_lo, y, y_lo, 0.0, 0.0, 0.0)
        return point is self or self.absorb(point)

    def push(self, event: Event) -> bool:
        return self.add(event.x, event.x_lo, event.y, event.y_lo, event.weight, FULL)

    def is_untouched(self) -> bool:
        return self.n == 0

    def scale(self, factor: float) -> None:
        """Multiply every weight by a factor of at most 1."""
        if self.weight * factor < TINY:
            self.clear()
            return
        total = self.ss_total()
        if self.sxx * factor < TINY:
            self.sxx = self.sxx_lo = self.sxy = self.sxy_lo = 0.0
            self.sse = total
        self.weight, self.weight_lo = self.weight * factor, self.weight_lo * factor
        self.sxx, self.sxx_lo = self.sxx * factor, self.sxx_lo * factor
        self.sxy, self.sxy_lo = self.sxy * factor, self.sxy_lo * factor
        self.sse, self.sse_lo = self.sse * factor, self.sse_lo * factor
        if total > 0.0 and total * factor < FLOOR:
            self.sse += LEAST

    def ss_model(self) -> float:
        return self.sxy / self.sxx * self.sxy if self.sxx >= TINY else 0.0

    def ss_total(self) -> float:
        return self.ss_model() + self.sse

    def slope(self) -> float:
        if self.sxx < FLOOR or (self.sse < FLOOR and self.sse > 0.0 and self.ss_model() < FLOOR):
            return NAN
        slope = self.sxy / self.sxx
        return slope if abs(slope) < INF else NAN

    def height(self, x: float, x_lo: float, y: float, y_lo: float) -> float:
        """How far the line passes above (x, y), worked in pairs of floats because the terms cancel."""
        slope = self.slope()
        if slope != slope:
            return NAN
        slope_lo = (self.sxy - slope * self.sxx) - _product_error(slope, self.sxx)
        slope_lo = (slope_lo + (self.sxy_lo - slope * self.sxx_lo)) / self.sxx
        dx, dx_lo = _two_sum(x, -self.x)
        dy, dy_lo = _two_sum(self.y, -y)
        rest = _product_error(slope, dx) + slope_lo * dx + slope * (dx_lo + (x_lo - self.x_lo))
        rest += dy_lo + (self.y_lo - y_lo)
        return (dy + slope * dx) + (rest if abs(rest) < INF else 0.0)

    def intercept(self) -> float:
        return self.height(0.0, 0.0, 0.0, 0.0)


def _least_pull(moments: Moments, x_lo: float) -> float:
    """Under decay, the Σw²(x − mean_x)² below which what the old spread does to the mean is lost in `x_lo`."""
    return min(moments.weight * (1e-9 * x_lo) * (1e-9 * x_lo), 1e-3 * moments.sxx)


class Basis:
    """What every model hands to the readings.

    Under decay, `squared` is the summary with each decay factor squared, and the two counts sum the factors and their
    squares. Without decay they are the summary itself and n. True weights are `scale` times those of `moments`.

    The noise variance is `sse / divisor`. In units of the noise, the line's standard error at a distance d from the
    mean of x is hypot(pivot_error, (d − pivot) / spread).
    """

    __slots__ = (
        "count", "count_squared", "df", "divisor", "intercept", "moments", "pivot", "pivot_error", "scale", "slope",
        "spread", "squared", "ss_model", "ss_total", "ss_x", "sse",
    )  # fmt: skip

    def __init__(self, moments: Moments, squared: Moments, count: float, count_squared: float) -> None:
        self.describe(moments, squared, count, count_squared)

    def describe(self, moments: Moments, squared: Moments, count: float, count_squared: float) -> None:
        if moments is None or squared is None:
            raise TypeError("a basis needs two summaries")
        self.moments, self.squared, self.count, self.count_squared = moments, squared, count, count_squared
        self.scale = 1.0
        self.slope, self.intercept = moments.slope(), moments.intercept()
        total = moments.ss_total()
        self.ss_x = NAN if 0.0 < moments.sxx < FLOOR else moments.sxx
        self.ss_total = total if total == 0.0 or FLOOR <= total < INF else NAN
        self.ss_model = self.sse = self.divisor = self.spread = self.pivot = self.pivot_error = NAN
        self.df = max(count - 2.0, 0.0) if squared is moments else 0.0
        if self.slope != self.slope or self.ss_total != self.ss_total:
            return
        self.ss_model = moments.ss_model()
        if moments.sse >= 1000.0 * moments.sse_doubt:
            self.sse = moments.sse
        # With V = Σw² and Q = Σw²(x − mean_x)², SSE is expected to be σ²·(count − V/W − Q/Sxx).
        offset = _difference(squared.x, squared.x_lo, moments.x, moments.x_lo)
        q = squared.sxx + squared.weight * offset * offset
        weight_ratio, spread_ratio = squared.weight / moments.weight, q / moments.sxx
        divisor = count - weight_ratio - spread_ratio
        if divisor > 1e-6 * count and q >= max(FLOOR, _least_pull(moments, moments.x_lo)):
            self.divisor, self.df = divisor, divisor * (count / count_squared)
            self.spread = sqrt(moments.sxx) / sqrt(spread_ratio)
            self.pivot = -weight_ratio * offset / spread_ratio
            self.pivot_error = sqrt(weight_ratio * (squared.sxx / q)) / sqrt(moments.weight)


def plain_basis(moments: Moments) -> Basis:
    """The basis of a summary without decay, which must not change afterwards."""
    basis = Basis.__new__(Basis)
    basis.describe(moments, moments, moments.n * 1.0, moments.n * 1.0)
    return basis


# States that forget


class Ageing:
    """A state with a clock, which follows the events' times or else counts them. `span` is in the clock's units."""

    __slots__ = ("dropped", "now", "now_lo", "span", "span_lo", "timed")

    def __init__(self, span: float, span_lo: float, timed: bool) -> None:
        self.span, self.span_lo, self.timed, self.dropped = span, span_lo, timed, 0
        self.now, self.now_lo = -INF if timed else 0.0, 0.0

    def push(self, event: Event) -> bool:
        """Take a finite event of positive weight. False, with nothing changed, if it could overflow."""
        raise NotImplementedError

    def current(self) -> Moments:
        """The summary of what counts now. It is live, so copy it or hold the lock."""
        raise NotImplementedError

    def advance(self, at: float, at_lo: float) -> None:
        if _difference(at, at_lo, self.now, self.now_lo) > 0.0:
            self.now, self.now_lo = at, at_lo
            self.expire()

    def tick(self, event: Event) -> None:
        if not self.timed:
            event.at = self.now + 1.0
        Ageing.advance(self, event.at, event.at_lo)

    def expire(self) -> None:
        raise NotImplementedError

    def is_untouched(self) -> bool:
        return self.current().n == 0 and self.dropped == 0

    def copy_clock(self, other: Ageing) -> None:
        self.now, self.now_lo, self.dropped = other.now, other.now_lo, other.dropped


class Decay(Ageing):
    """Weights that halve every `span`.

    Rather than shrink the sums at each event, new events weigh more: 2^((at − landmark) / span). The landmark moves
    up once a half-life, so few roundings enter. The other sums are those that `Basis` describes.
    """

    __slots__ = ("count", "count_squared", "landmark", "landmark_lo", "moments", "squared")

    def __init__(self, span: float, span_lo: float, timed: bool) -> None:
        Ageing.__init__(self, span, span_lo, timed)
        self.moments, self.squared = Moments(), Moments()
        self.count = self.count_squared = 0.0
        self.landmark, self.landmark_lo = -INF, 0.0

    def discount(self) -> float:
        """What turns the weights in `moments` into those of `now`."""
        return exp2(-_half_lives_to(self, self.now, self.now_lo)) if self.moments.n > 0 else 1.0

    def move_landmark(self, at: float, at_lo: float) -> None:
        age = _half_lives_to(self, at, at_lo)
        factor = exp2(-age) if 0.0 <= age <= FORGOTTEN else 0.0
        self.moments.scale(factor)
        if self.moments.n == 0:
            factor = 0.0
        self.squared.scale(factor * factor)
        self.count *= factor
        self.count_squared *= factor * factor
        self.landmark, self.landmark_lo = at, at_lo

    def expire(self) -> None:
        if self.moments.n > 0 and _half_lives_to(self, self.now, self.now_lo) > FORGOTTEN:
            self.move_landmark(self.now, self.now_lo)

    def _settle(self, x: float, x_lo: float, y: float, y_lo: float) -> None:
        """Once x or y has stood at this value for so long that its old spread has no digits left, make it constant."""
        moments = self.moments
        if moments.n == 0:
            return
        # The squared summary forgets twice as fast. So the ratio of the two spreads is the old one's discount, and
        # `pull` is about W times the squared distance by which the old spread holds the mean away from x.
        pull = self.squared.sxx
        dx = _difference(x, x_lo, moments.x, moments.x_lo)
        is_faded = pull < max(1e-100 * moments.sxx, _least_pull(moments, x_lo)) or moments.sxx < 1e10 * FLOOR
        if is_faded and moments.weight * dx * dx <= max(1e-12 * moments.sxx, 100.0 * pull):
            moments.sse = moments.ss_total()
            moments.sxx = moments.sxx_lo = moments.sxy = moments.sxy_lo = 0.0
            moments.x, moments.x_lo = x, x_lo
        grain = 1e-15 * abs(y_lo) + 1e-200
        is_faded = moments.ss_total() < 1e10 * FLOOR + moments.weight * grain * grain
        if is_faded and abs(_difference(y, y_lo, moments.y, moments.y_lo)) < grain:
            moments.sse = moments.sse_lo = moments.sxy = moments.sxy_lo = 0.0
            moments.y, moments.y_lo = y, y_lo

    def push(self, event: Event) -> bool:
        if not _is_moderate(event):
            return False
        Ageing.tick(self, event)
        if _difference(self.now, self.now_lo, event.at, event.at_lo) > FORGOTTEN * self.span:
            self.dropped += 1
            return True
        age = _half_lives_to(self, event.at, event.at_lo)
        if age > 1.0 or self.moments.n == 0:
            self.move_landmark(event.at, event.at_lo)
            age = 0.0
        if age == 0.0 or event.x_lo != 0.0:
            self._settle(event.x, event.x_lo, event.y, event.y_lo)
        factor = exp2(age)
        self.count += factor
        self.count_squared += factor * factor
        self.squared.add(event.x, event.x_lo, event.y, event.y_lo, event.weight * factor * factor, LINE)
        return self.moments.add(event.x, event.x_lo, event.y, event.y_lo, event.weight * factor, FULL)

    def absorb(self, other: Decay) -> bool:
        """Take in a state that nothing else holds. If the clock counts, its events come after these."""
        if self.moments.n > MOST_ROWS - other.moments.n:
            return False
        if not self.timed:
            other.landmark += self.now
            other.now += self.now
        self.advance(other.now, other.now_lo)
        other.advance(self.now, self.now_lo)
        self.dropped += other.dropped
        if other.moments.n == 0:
            return True
        if self.moments.n == 0:
            self.landmark, self.landmark_lo = other.landmark, other.landmark_lo
        elif _half_lives_to(self, other.landmark, other.landmark_lo) > 0.0:
            self.move_landmark(other.landmark, other.landmark_lo)
        else:
            other.move_landmark(self.landmark, self.landmark_lo)
        mine, theirs = self.moments, other.moments
        if mine.n > 0 and theirs.n > 0:
            self._settle(theirs.x, theirs.x_lo, theirs.y, theirs.y_lo)
            other._settle(mine.x, mine.x_lo, mine.y, mine.y_lo)
        self.count += other.count
        self.count_squared += other.count_squared
        self.squared.become_union(self.squared, other.squared, LINE)
        return self.moments.absorb(other.moments)

    def assign(self, other: Decay) -> None:
        self.copy_clock(other)
        self.moments.assign(other.moments)
        self.squared.assign(other.squared)
        self.count, self.count_squared = other.count, other.count_squared
        self.landmark, self.landmark_lo = other.landmark, other.landmark_lo

    def copy(self) -> Decay:
        twin = Decay(self.span, self.span_lo, self.timed)
        twin.assign(self)
        return twin

    def current(self) -> Moments:
        return self.moments


def _half_lives_to(decay: Decay, at: float, at_lo: float) -> float:
    return _difference(at, at_lo, decay.landmark, decay.landmark_lo) / decay.span


class Run:
    """Events, newest first, of which the first `size` are alive. `summaries[i]` covers `events[: i + 1]`."""

    __slots__ = ("events", "size", "summaries")

    events: list[Event]
    size: int
    summaries: list[Moments]


def _run(events: list[Event], summaries: list[Moments], size: int) -> Run:
    run = Run.__new__(Run)
    run.events, run.summaries, run.size = events, summaries, size
    return run


def summarised_run(events: list[Event]) -> Run:
    summaries = []
    summary = Moments.__new__(Moments)
    summary.clear()
    for event in events:
        summary = summary.copy()
        summary.push(event)
        summaries.append(summary)
    return _run(events, summaries, len(events))


def is_newest_first(events: list[Event]) -> bool:
    for index in range(1, len(events)):
        event = events[index - 1]
        if _precedes(event, events[index]):
            return False
    return True


class Window(Ageing):
    """The events of the last `span`, kept without subtraction.

    Events arrive in `recent`, in any order, under one running summary. When one of them expires, they are all sorted
    into a run, from which expiry is a step back. In-order events leave a single run: the two-stack queue. Late events
    leave more, and merging runs of like size keeps their number logarithmic.
    """

    __slots__ = ("borrowed", "cutoff", "cutoff_lo", "oldest", "recent", "recent_summary", "runs", "union")

    def __init__(self, span: float, span_lo: float, timed: bool) -> None:
        Ageing.__init__(self, span, span_lo, timed)
        self.recent: list[Event] = []
        self.borrowed = -1  # in a copy, how much of the original's `recent` is its own
        self.runs: list[Run] = []
        self.oldest: Event | None = None
        self.recent_summary, self.union = Moments(), Moments()
        self.cutoff, self.cutoff_lo = -INF, 0.0

    def push(self, event: Event) -> bool:
        if not _is_moderate(event):
            return False
        Ageing.tick(self, event)
        if self.is_alive(event):
            self.hold(event if type(event) is Event else event.copy())  # a cursor over rows moves on
        else:
            self.dropped += 1
        return True

    def is_alive(self, event: Event) -> bool:
        # The second test is for a span too small to change `now` when subtracted from it.
        return _is_after(event, self.cutoff, self.cutoff_lo) or (event.at == self.now and event.at_lo == self.now_lo)

    def could_hold(self, event: Event) -> bool:
        in_time = self.is_alive(event) and not _is_after(event, self.now, self.now_lo)
        return in_time and event.weight > 0.0 and _is_moderate(event)

    def recent_events(self) -> list[Event]:
        """A new list of them, in order of arrival."""
        return self.recent[: len(self.recent) if self.borrowed < 0 else self.borrowed]

    def hold(self, event: Event) -> None:
        if self.borrowed >= 0:
            self.recent, self.borrowed = self.recent_events(), -1
        self.recent.append(event)
        self.recent_summary.push(event)
        if self.oldest is None or _precedes(event, self.oldest):
            self.oldest = event

    def expire(self) -> None:
        self.cutoff, self.cutoff_lo = _two_sum(self.now, -self.span)
        if self.now_lo != 0.0 or self.span_lo != 0.0 or abs(self.now) >= 2.0**53:
            # The slack is the pairs' own rounding, without which 0.3 − 0.1 in Decimals could fall short of 0.2.
            self.cutoff_lo += (self.now_lo - self.span_lo) + 1e-31 * max(abs(self.now), self.span)
        else:
            self.cutoff_lo = 0.0  # plain floats are compared as the caller would: with the rounded `now - span`
        for index in range(len(self.runs) - 1, -1, -1):
            run = self.runs[index]
            while run.size > 0 and not self.is_alive(run.events[run.size - 1]):
                run.size -= 1
            if run.size == 0:
                del self.runs[index]
        if self.oldest is not None and not self.is_alive(self.oldest):
            self._seal()

    def _seal(self) -> None:
        events = self.recent_events()
        events.reverse()
        while self.runs:
            run = self.runs[len(self.runs) - 1]
            if run.size > 2 * len(events):
                break
            events += run.events[: run.size]
            self.runs.pop()
        if not is_newest_first(events):
            events.sort(reverse=True)
        while events and not self.is_alive(events[len(events) - 1]):
            events.pop()
        if events:
            self.runs.append(summarised_run(events))
        self.recent, self.borrowed, self.oldest = [], -1, None
        self.recent_summary.clear()

    def absorb(self, other: Window) -> bool:
        """Take in another window. If the clock counts, its events come after these."""
        events = other.recent_events()
        for run in other.runs:
            events += run.events[: run.size]
        events.sort()
        if self.timed:
            self.advance(other.now, other.now_lo)
        self.dropped += other.dropped
        for event in events:
            if not self.timed or self.is_alive(event):
                self.push(event.copy())
        return True

    def copy(self) -> Window:
        twin = Window(self.span, self.span_lo, self.timed)
        twin.copy_clock(self)
        twin.cutoff, twin.cutoff_lo = self.cutoff, self.cutoff_lo
        # The list only ever grows, so sharing it makes a copy cheap whatever the window's size.
        twin.recent, twin.oldest = self.recent, self.oldest
        twin.borrowed = len(self.recent) if self.borrowed < 0 else self.borrowed
        twin.recent_summary.assign(self.recent_summary)
        for run in self.runs:
            twin.runs.append(_run(run.events, run.summaries, run.size))
        return twin

    def current(self) -> Moments:
        self.union.assign(self.recent_summary)
        for run in self.runs:
            self.union.absorb(run.summaries[run.size - 1])
        return self.union


# The methods that models inherit, because a Python wrapper would cost more than the work


class NoLock:
    """For the compiled build, in which a step that makes no Python call is atomic under the GIL."""

    def __init__(self) -> None:
        self.depth = 0

    def acquire(self) -> None:
        pass

    def release(self) -> None:
        pass

    def is_free(self) -> bool:
        return self.depth == 0

    def __enter__(self) -> None:
        self.acquire()

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self.release()


class QuickLock(NoLock):
    """A re-entrant lock for the compiled build. The GIL guards its fields, so only contention costs a system call."""

    def __init__(self) -> None:
        self.owner = self.depth = self.waiting = 0
        self.gate = allocate_lock()

    def acquire(self) -> None:
        thread = get_ident()
        while self.depth > 0 and self.owner != thread:
            self.waiting += 1
            try:
                self.gate.acquire(True, 0.05)  # the limit is for a wake-up that went to an interrupted thread
            finally:
                self.waiting -= 1
        self.owner = thread
        self.depth += 1

    def release(self) -> None:
        self.depth -= 1
        if self.waiting > 0 and self.gate.locked():
            self.gate.release()


NO_LOCK = NoLock()


class Stream:
    """Holds a state, and the lock that guards it. Its C steps are functions, as methods would enlarge every model."""

    __slots__ = ("_lock", "_state")

    _lock: Any
    _state: Any

    def _start(self, state: Any) -> None:
        self._state = state
        if cython.compiled:
            # A window makes lists, which can set off the garbage collector and so run any Python code.
            self._lock = QuickLock() if type(state) is Window else NO_LOCK
        else:
            self._lock = RLock()

    @property
    def slope(self) -> float:
        """Sxy / Sxx. NaN until x has varied."""
        return _moments(self).slope()

    @property
    def intercept(self) -> float:
        """The line's value at x = 0."""
        return _moments(self).intercept()

    def predict(self, x: Real) -> float:
        """The line's value at x."""
        high, low = split(x)
        return _moments(self).height(high, low, 0.0, 0.0)


def _guarded_moments(stream: Stream) -> Moments:
    if stream._state is None:
        raise RuntimeError("the model's __init__ was not called")
    if cython.compiled and stream._lock.is_free():
        ageing: Ageing = stream._state
        return ageing.current()
    with stream._lock:
        moments: Moments = stream._state if type(stream._state) is Moments else stream._state.current()
        return moments.copy()


def _moments(stream: Stream) -> Moments:
    """A summary that no other thread changes before the caller's next Python call."""
    if cython.compiled and type(stream._state) is Moments:
        return cython.cast("Moments", stream._state)  # type: ignore[no-any-return]
    return _guarded_moments(stream)


def claim_methods(cls: Class) -> Class:
    """Make a class the holder of its compiled methods: CPython's quick call needs an instance of the exact holder."""
    if cython.compiled:
        for name in ("update", "predict", "merge"):
            method = getattr(cls, name)
            if type(method) is MethodDescriptorType:
                setattr(cls, name, new_method(cls, cython.cast("PyMethodDescrObject*", method).d_method))
    return cls


def holding(cls: Any, state: Any) -> Any:
    """A new model of that class round a state."""
    model = cls.__new__(cls)
    model._start(state)
    return model


def _add(stream: Stream, x: float, x_lo: float, y: float, y_lo: float, weight: float) -> bool:
    if cython.compiled:
        added = _moments(stream).add(x, x_lo, y, y_lo, weight, FULL)
    else:
        with stream._lock:
            added = stream._state.add(x, x_lo, y, y_lo, weight, FULL)
    if not added:
        raise refusal(x, y, weight)
    return True


def _add_floats(stream: Stream, x: float, y: float, weight: float) -> bool:
    """The usual case of `_add`, small enough to inline. False leaves it to `_add` to say what is wrong."""
    if type(stream._state) is not Moments:
        return False
    return cython.cast("Moments", stream._state).add(x, 0.0, y, 0.0, weight, FULL)  # type: ignore[no-any-return]


def _absorb(stream: Stream, other: Stream) -> bool:
    moments = _moments(other)
    if cython.compiled:
        return _moments(stream).absorb(moments)
    with stream._lock:
        return stream._state.absorb(moments)  # type: ignore[no-any-return]


class Accumulator(Stream):
    __slots__ = ()

    def update(self, x: Real, y: Real, weight: Real = 1.0) -> None:
        """Add one observation. `weight` is its precision; at zero, nothing is added."""
        if type(x) is not float or type(y) is not float or type(weight) is not float:
            x_hi, x_lo = split(x)
            y_hi, y_lo = split(y)
            _add(self, x_hi, x_lo, y_hi, y_lo, weight if type(weight) is float else split(weight)[0])
        elif not (cython.compiled and _add_floats(self, double_in(x), double_in(y), double_in(weight))):
            _add(self, x, 0.0, y, 0.0, weight)

    def merge(self, other: Any) -> None:
        """Add all the observations of another `OnlineRegression`, which stays as it is."""
        if not isinstance(other, Accumulator):
            self._require_mergeable(other)  # type: ignore[attr-defined]
        if not _absorb(self, other):
            raise ValueError("merging would overflow the model: rescale the data")


def _push(stream: Stream, event: Event, has_time: bool) -> None:
    state = stream._state
    if state is None or state.timed != has_time:
        stream._require_time(has_time)  # type: ignore[attr-defined]
    if event.weight == 0.0:
        return
    if not cython.compiled:
        with stream._lock:
            stream._state.push(event)
        return
    stream._lock.acquire()  # `with` would make two Python calls
    try:
        state = stream._state  # another thread may have replaced it meanwhile
        state.push(event)
    finally:
        stream._lock.release()


class AgeingAccumulator(Stream):
    __slots__ = ()

    def update(self, x: Real, y: Real, weight: Real = 1.0, *, at: Real | None = None) -> None:
        """Add one observation. A model that ages by time needs its time, `at`."""
        _push(self, checked_event(x, y, weight, 0.0 if at is None else at), at is not None)


# Columns


def new_doubles(length: int) -> memoryview[float]:
    return memoryview(bytearray(8 * length)).cast("d")


def _address(view: Any) -> Any:
    """Something to index in place of a memoryview, which must outlive it: in the compiled build, a pointer."""
    if cython.compiled:
        return buffer_of(view).buf
    else:
        return view


def _from(doubles: Any, start: int) -> Any:
    if cython.compiled:
        return doubles + start
    else:
        return doubles[start:]


def _widen(source: Any, start: int, count: int, stride: int, high: Any) -> None:
    for i in range(count):
        high[i] = source[(start + i) * stride] * 1.0


def _widen_exactly(source: Any, start: int, count: int, high: Any) -> bool:
    """False if an integer is beyond ±2⁵³. One within, plus 2⁵³, has no bit set above its first 54."""
    bits = 0
    for i in range(count):
        high[i] = source[start + i] * 1.0
        value = source[start + i] & LOW_64_BITS
        bits |= (value + EXACT_INTEGERS) & LOW_64_BITS
    return bits >> 54 == 0


def _widen_int64(source: Any, start: int, count: int, high: Any, low: Any) -> None:
    for i in range(count):
        high[i], low[i] = _split_int64(source[start + i])


class Column:
    """Numbers in a buffer, shown a block at a time as `high` and `low`. Contiguous doubles are read in place."""

    def __init__(self, values: Any, lows: Any = None, missing: Any = None) -> None:
        """Memoryviews: `values` is readable, and `missing` has a byte a row."""
        self.values, self.lows, self.missing, self.length = values, lows, missing, len(values)
        self.items: list[Any] | None = None
        self.first_item = 0
        self.source = _address(values)
        self.stride = buffer_of(values).strides[0] // 8 if cython.compiled else 1
        self.kind = FORMAT_KINDS[values.format]
        self.is_wide, self.earlier_mean = lows is not None, NAN
        self.zeros = self.low = cython.cast("double*", _address(ZEROS))
        if lows is not None:
            self.low_source = cython.cast("double*", _address(lows))
        if missing is not None:
            self.mask = cython.cast("char*", _address(missing))
        if self.kind == FLOAT64 and self.stride == 1 and missing is None:
            self.kind = IN_PLACE
        else:
            self.scratch_view = new_doubles(2 * BLOCK)
            self.scratch = cython.cast("double*", _address(self.scratch_view))

    def originals(self) -> Any:
        """The values as they were given, unrounded."""
        return self.values if self.items is None else self.items[self.first_item : self.first_item + self.length]

    def load(self, start: int, count: int) -> None:
        if self.lows is not None:
            self.low = _from(self.low_source, start)
        if self.kind == IN_PLACE:
            self.high = _from(cython.cast("double*", self.source), start)
            return
        self.high = high = self.scratch
        if self.kind == FLOAT64:
            _widen(cython.cast("double*", self.source), start, count, self.stride, high)
        elif self.kind == FLOAT32:
            _widen(cython.cast("float*", self.source), start, count, 1, high)
        elif self.kind == INT32:
            _widen(cython.cast("int32_t*", self.source), start, count, 1, high)
        else:
            integers = cython.cast("int64_t*", self.source)
            self.low = self.zeros
            self.is_wide = abs(integers[start] * 1.0) > 1e16 or not _widen_exactly(integers, start, count, high)
            if self.is_wide:
                self.low = _from(self.scratch, BLOCK)
                _widen_int64(integers, start, count, high, self.low)
        if self.missing is not None:
            for i in range(count):
                if self.mask[start + i]:
                    high[i] = NAN

    def measure_from(self, centre: float, centre_lo: float, count: int, distances: Any) -> None:
        high, low = self.high, self.low
        for i in range(count):
            distances[i] = _difference(high[i], low[i], centre, centre_lo)

    def is_constant(self, count: int) -> bool:
        for i in range(count):  # noqa: SIM110 - a generator would not compile to a C loop
            if self.high[i] != self.high[0] or self.low[i] != self.low[0]:
                return False
        return True

    def expected_mean(self, last_mean: float) -> float:
        """A guess at this block's mean. It reads no rows, since reading ahead would stall on memory."""
        step = last_mean - self.earlier_mean
        self.earlier_mean = last_mean
        return last_mean + step if step == step else last_mean


FORMAT_KINDS = {"d": FLOAT64, "f": FLOAT32, "i": INT32, "q": INT64, "l": INT64 if array("l").itemsize == 8 else INT32}
FORMATS = tuple(FORMAT_KINDS)


def is_readable(view: Any) -> bool:
    """Whether a `Column` can take this memoryview as it is."""
    if view.ndim != 1 or view.format not in FORMAT_KINDS:
        return False
    return bool(view.c_contiguous or (view.format == "d" and view.strides[0] % 8 == 0))


def column_of(items: list[Any], start: int, count: int, name: str, first_index: int) -> Column:
    """A column of `count` Python objects from `start` on, which stand at `first_index` in their batch."""
    values, lows = new_doubles(count), None
    high = low = cython.cast("double*", _address(values))
    for i in range(count):
        if start + i >= len(items):
            raise RuntimeError(f"{name} changed size while it was being read")
        item = items[start + i]
        if type(item) is float:
            high[i] = item
            continue
        try:
            high[i], rest = (NAN, 0.0) if item is None else split(item)
        except TypeError as error:
            if not is_missing(item):
                raise TypeError(f"{name}{place(first_index + i)}: {error}") from None
            high[i], rest = NAN, 0.0
        if rest != 0.0:
            if lows is None:
                lows = new_doubles(count)
                low = cython.cast("double*", _address(lows))
            low[i] = rest
    column = Column(values, lows)
    column.items, column.first_item = items, start
    return column


class Rows(Event):
    """Columns of one length, and a cursor over them: after `seek`, this is the event in that row."""

    def __init__(
        self, xs: Column, ys: Column, weights: Column | None, times: Column | None, first_index: int, skip: bool
    ) -> None:
        self.xs, self.ys, self.first_index, self.skip = xs, ys, first_index, skip
        self.weights: Any = weights
        self.times: Any = times
        self.weighted, self.timed = weights is not None, times is not None
        self.length = xs.length
        self.start = self.stop = 0
        self.weight, self.at, self.at_lo, self.fetched = 1.0, 0.0, 0.0, 0.0

    def load(self, start: int) -> None:
        count = min(BLOCK, self.length - start)
        self.start, self.stop = start, start + count
        self.xs.load(start, count)
        self.ys.load(start, count)
        if self.weighted:
            self.weights.load(start, count)
        if self.timed:
            self.times.load(start, count)

    def seek(self, row: int) -> int:
        if not self.start <= row < self.stop:
            self.load(row)
        i = row - self.start
        self.x, self.x_lo, self.y, self.y_lo = self.xs.high[i], self.xs.low[i], self.ys.high[i], self.ys.low[i]
        if self.weighted:
            self.weight = self.weights.high[i]
        if self.timed:
            self.at, self.at_lo = self.times.high[i], self.times.low[i]
        if _is_finite(self):
            return USABLE if self.weight > 0.0 else SKIPPED
        infinite = abs(self.x) == INF or abs(self.y) == INF or abs(self.at) == INF or self.weight == INF
        return REFUSED if infinite or self.weight < 0.0 or not self.skip else SKIPPED

    def put(self, index: int, event: Event) -> None:
        """Write into blank rows, which have been loaded from their start."""
        self.xs.high[index], self.ys.high[index] = event.x, event.y
        if self.xs.is_wide:
            self.xs.low[index], self.ys.low[index] = event.x_lo, event.y_lo
        if self.weighted:
            self.weights.high[index] = event.weight

    def error(self, row: int) -> ValueError:
        self.seek(row)
        return refusal(self.x, self.y, self.weight, self.at, self.first_index + row)

    def is_usable(self, row: int) -> bool:
        """Seek the row. False if it is to be left out; raises if it is to be refused."""
        status = self.seek(row)
        if status == REFUSED:
            raise self.error(row)
        return status == USABLE


def small_rows(xs: Any, ys: Any, weights: Any, skip: bool) -> Rows | None:
    """Short lists and plain arrays of one length, at little cost. None for any others."""
    x_column, y_column = _small_column(xs, "x"), _small_column(ys, "y")
    if x_column is None or y_column is None or x_column.length != y_column.length:
        return None
    weight_column = None if weights is None else _small_column(weights, "weight")
    if weights is not None and (weight_column is None or weight_column.length != x_column.length):
        return None
    return Rows(x_column, y_column, weight_column, None, 0, skip)


def _small_column(column: Any, name: str) -> Column | None:
    if type(column) is list:
        return column_of(column, 0, len(column), name, 0) if len(column) <= OBJECT_CHUNK else None
    if type(column) not in PLAIN_ARRAYS:
        return None
    try:
        view = memoryview(column)
    except ValueError:  # a dtype that has no buffer format
        return None
    return Column(view) if is_readable(view) and len(view) <= BUFFER_CHUNK else None


# Block sums


def _sum_block(xs: Any, ys: Any, weights: Any, weighted: bool, count: int, x: float, y: float, slope: float) -> Any:
    """Sum w, dx, e, dx², dx·e and e², where dx is measured from x and e from the line of that slope through (x, y).

    Eight lanes a sum let the compiler use vector instructions without reordering any addition.
    """
    sw = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
    sx = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
    se = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
    sxx = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
    sxe = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
    see = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
    unusable = NAN
    for step in range(count // 8):
        for lane in range(8):
            i = 8 * step + lane
            dx = xs[i] - x
            e = (ys[i] - y) - slope * dx
            weight = 1.0
            if weighted:
                weight = weights[i] if weights[i] > 0.0 else unusable  # such a row is for the careful path
                sw[lane] += weight
            sx[lane] += weight * dx
            se[lane] += weight * e
            sxx[lane] += weight * dx * dx
            sxe[lane] += weight * dx * e
            see[lane] += weight * e * e
    weight = _total(sw) if weighted else count * 1.0
    return weight, _total(sx), _total(se), _total(sxx), _total(sxe), _total(see)


def _total(lanes: list[float]) -> float:
    return ((lanes[0] + lanes[4]) + (lanes[2] + lanes[6])) + ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7]))


def _sum_from_line(rows: Rows, count: int, x: float, x_lo: float, y: float, y_lo: float, slope: float) -> Any:
    if not cython.compiled:
        x_distances, y_distances = [0.0] * count, [0.0] * count
    xs, ys = rows.xs.high, rows.ys.high
    if x_lo != 0.0 or rows.xs.is_wide:
        rows.xs.measure_from(x, x_lo, count, x_distances)
        xs, x = x_distances, 0.0
    if y_lo != 0.0 or rows.ys.is_wide:
        rows.ys.measure_from(y, y_lo, count, y_distances)
        ys, y = y_distances, 0.0
    # Two calls, so that the compiler makes a loop for each.
    if rows.weighted:
        return _sum_block(xs, ys, rows.weights.high, True, count, x, y, slope)
    return _sum_block(xs, ys, xs, False, count, x, y, slope)


def _summarise_block(rows: Rows, count: int, block: Moments) -> bool:
    """Replace `block` by the summary of the first `count` loaded rows, a multiple of 8. False if they need more care.

    One pass measures the rows from a trial line, which continues the last block's. If correcting that line cancels
    more than one bit, the pass is repeated from the corrected line.
    """
    slope = block.sxy / block.sxx if block.sxx > 0.0 else 0.0
    if block.n == 0:
        x, x_lo, y, y_lo = rows.xs.high[0], rows.xs.low[0], rows.ys.high[0], rows.ys.low[0]
        rows.xs.earlier_mean = rows.ys.earlier_mean = NAN
    else:
        x, x_lo = rows.xs.expected_mean(block.x), block.x_lo if rows.xs.low[0] != 0.0 else 0.0
        y, y_lo = rows.ys.expected_mean(block.y), block.y_lo if rows.ys.low[0] != 0.0 else 0.0
    for _ in range(4):
        weight, sx, se, raw_xx, raw_xe, raw_ee = _sum_from_line(rows, count, x, x_lo, y, y_lo, slope)
        explained = slope * raw_xx * slope
        if (
            not weight + raw_xx + raw_ee + explained < CEILING
            or (raw_xx < FLOOR and not rows.xs.is_constant(count))
            or (raw_ee + explained < FLOOR and not rows.ys.is_constant(count))
        ):
            return False
        mean_dx, mean_e = sx / weight, se / weight
        sxx = raw_xx - sx * mean_dx
        sxe = raw_xe - sx * mean_e
        turn = sxe / sxx if sxx > 0.0 else 0.0
        sse = raw_ee - se * mean_e - turn * sxe
        sxy = slope * sxx + sxe
        x, x_lo = _two_sum(x, x_lo + mean_dx)
        y, y_lo = _two_sum(y, y_lo + (mean_e + slope * mean_dx))
        # On an exact line the errors are only rounding, and no pass would improve on them.
        if 2.0 * sxx >= raw_xx and (2.0 * sse >= raw_ee or raw_ee <= 1e-31 * explained):
            block.set(count, weight, x, x_lo, y, y_lo, sxx, sxy, abs(sse))
            return True
        slope += turn
    return False


def _absorb_loaded(rows: Rows, count: int, block: Moments, total: Moments) -> int:
    """Absorb as many of the first `count` loaded rows as can be summed in lanes, and say how many that is."""
    count -= count % 8
    return count if count > 0 and _summarise_block(rows, count, block) and total.absorb(block) else 0


def _absorb_singly(rows: Rows, start: int, stop: int, total: Moments, point: Moments) -> int:
    """The first row that is refused, or -1."""
    for row in range(start, stop):
        status = rows.seek(row)
        if status == USABLE:
            point.set_point(rows)
        if status == REFUSED or (status == USABLE and not (rows.weight < CEILING and total.absorb(point))):
            return row
    return -1


def _keep_usable(rows: Rows, kept: Rows) -> int:
    """Copy the usable rows of the loaded block to `kept`, and count them. Zero if any is refused."""
    count = 0
    for row in range(rows.start, rows.stop):
        status = rows.seek(row)
        if status == REFUSED:
            return 0
        kept.put(count, rows)
        count += status == USABLE
    return count


def _absorb_rows(
    rows: Rows, start: int, kept: Rows, total: Moments, block: Moments, point: Moments, trial: Moments
) -> int:
    """The first row that is refused, or -1. Unless `kept` is `rows`, it has room for a block without its gaps."""
    while start < rows.length:
        rows.load(start)
        done = _absorb_loaded(rows, rows.stop - start, block, total)
        if done == 0 and kept is not rows:
            count = _keep_usable(rows, kept)
            trial.assign(total)
            done = _absorb_loaded(kept, count, block, trial)
            if done > 0 and _absorb_singly(kept, done, count, trial, point) < 0:
                total.assign(trial)
                done = rows.stop - start
            else:
                done = 0
        if done == 0:
            block.clear()
        refused = _absorb_singly(rows, start + done, rows.stop, total, point)
        if refused >= 0:
            return refused
        start += BLOCK
    return -1


def _blank_rows(length: int, like: Rows) -> Rows:
    wide = like.xs.is_wide or like.ys.is_wide or like.xs.kind == INT64 or like.ys.kind == INT64
    xs = Column(new_doubles(length), new_doubles(length) if wide else None)
    ys = Column(new_doubles(length), new_doubles(length) if wide else None)
    blank = Rows(xs, ys, Column(new_doubles(length)) if like.weighted else None, None, 0, False)
    blank.load(0)
    return blank


def summarise(rows: Rows) -> Moments:
    """The summary of the rows."""
    total = Moments()
    block, point, trial = total.copy(), total.copy(), total.copy()
    kept = rows
    if rows.skip or rows.weighted:
        kept = _blank_rows(min(rows.length, BLOCK), rows)
    if rows.length <= OBJECT_CHUNK:  # too little work to be worth waiting for the GIL again
        refused = _absorb_rows(rows, 0, kept, total, block, point, trial)
    else:
        with cython.nogil:
            refused = _absorb_rows(rows, 0, kept, total, block, point, trial)
    if refused >= 0:
        raise rows.error(refused)
    return total


# Groups


def feed(rows: Rows, states: list[Any], codes: Any) -> None:
    """Push each row to the state that its code names, or leave it out if that is negative. No codes means code 0."""
    are_summaries = codes is not None and len(states) > 0 and type(states[0]) is Moments
    are_few = are_summaries and 32 * len(states) <= min(rows.length, STRETCH)
    by_code = _blank_rows(min(rows.length, STRETCH), rows) if are_few else rows
    start = 0
    while start < rows.length:
        stop = min(start + (STRETCH if are_few else 128), rows.length)
        if are_summaries and len(states) > 2048:
            rows.fetched += _fetch(states, codes, start, stop)
        if not (are_few and _absorb_sorted(rows, start, stop, states, codes, by_code)):
            _push_each(rows, start, stop, states, codes)
        start = stop


def _push_each(rows: Rows, start: int, stop: int, states: list[Any], codes: Any) -> None:
    for row in range(start, stop):
        code = 0 if codes is None else codes[row]
        if rows.is_usable(row) and code >= 0:
            state = states[code]
            if type(state) is Moments:
                pushed = cython.cast("Moments", state).push(rows)
            else:
                ageing = state
                pushed = ageing.push(rows)
            if not pushed:
                raise rows.error(row)


def _absorb_sorted(rows: Rows, start: int, stop: int, summaries: list[Any], codes: Any, by_code: Rows) -> bool:
    """Sort the rows by code, so that they can be summed in blocks. False, with nothing done, if any is very large."""
    starts, ends = array("q", [0]) * (len(summaries) + 2), array("q", [0]) * len(summaries)
    for row in range(start, stop):
        starts[codes[row] + 2] += 1
    starts[1] = 0  # it counted the rows that are left out
    for code in range(len(summaries)):
        starts[code + 2] += starts[code + 1]
        ends[code] = starts[code + 1]
    by_code.load(0)
    for row in range(start, stop):
        code = codes[row]
        if rows.is_usable(row) and code >= 0:
            if not _is_moderate(rows):
                return False
            by_code.put(ends[code], rows)
            ends[code] += 1
    block, point = Moments(), Moments()
    for code in range(len(summaries)):
        by_code.length = ends[code]
        block.clear()
        if _absorb_rows(by_code, starts[code + 1], by_code, summaries[code], block, point, point) >= 0:
            raise overflow(rows.first_index + start)
    return True


def _fetch(summaries: list[Any], codes: Any, start: int, stop: int) -> float:
    """Read a little of each summary, in a loop so short that the cache misses overlap. The result means nothing."""
    total = 0.0
    for row in range(start, stop):
        index = max(codes[row], 0)
        if type(summaries[index]) is Moments:  # its type, weight and last field lie in all its cache lines
            total += cython.cast("Moments", summaries[index]).weight + cython.cast("Moments", summaries[index]).sse_lo
    return total


class KeyTable:
    """Remembers the codes of integer keys, by open addressing."""

    def __init__(self) -> None:
        # A slot is two entries: a key, then its code plus one, so that zero means free.
        self.mask, self.size, self.slots = 1023, 0, memoryview(bytearray(16 * 1024)).cast("q")

    def _slot(self, key: int) -> int:
        # As in CPython's dict: neighbouring keys take neighbouring slots, and the high bits settle collisions.
        index = rest = key & LOW_64_BITS
        while True:
            index &= self.mask
            if self.slots[2 * index + 1] == 0 or self.slots[2 * index] == key:
                return 2 * index
            rest >>= 5
            index = 5 * index + 1 + rest

    def _grow(self) -> None:
        old = self.slots
        self.mask = 4 * self.mask + 3
        self.slots = memoryview(bytearray(16 * (self.mask + 1))).cast("q")
        for i in range(0, len(old), 2):
            if old[i + 1] != 0:
                slot = self._slot(old[i])
                self.slots[slot], self.slots[slot + 1] = old[i], old[i + 1]

    def encode(self, keys: Any, codes: Any, code_of: Callable[[int], int]) -> None:
        """Fill `codes`, asking `code_of` about each key once. The keys have 32 or 64 bits."""
        narrow = keys.itemsize == 4
        narrow_keys: Any = keys if narrow else None
        wide_keys: Any = None if narrow else keys
        for row in range(len(codes)):
            key = narrow_keys[row] if narrow else wide_keys[row]
            slot = self._slot(key)
            code = self.slots[slot + 1] - 1
            if code < 0:
                code = code_of(key)
                self.slots[slot], self.slots[slot + 1] = key, code + 1
                self.size += 1
                if 2 * self.size > self.mask:
                    self._grow()
            codes[row] = code


# Rolling


class Roller:
    """The fit over the last `size` rows, row by row.

    Rows are taken in laps of `size`. `head` covers this lap so far. Up to `position`, `slots` holds this lap's rows;
    from there on, slot i holds the summary of the last lap from its row i on.
    """

    def __init__(self, size: int, min_n: int) -> None:
        self.size, self.min_n, self.position = size, min_n, 0
        self.head, self.tail, self.union = Moments(), Moments(), Moments()
        self.memory = new_doubles(0)

    def _end_lap(self, detail: int) -> None:
        tail = self.tail
        tail.clear()
        for index in range(self.size - 1, 0, -1):
            slot = _from(self.slots, SLOT * index)
            tail.add(slot[X], slot[X_LO], slot[Y], slot[Y_LO], slot[WEIGHT], detail)
            slot[N] = tail.n
            slot[X], slot[Y], slot[X_LO], slot[Y_LO] = tail.x, tail.y, tail.x_lo, tail.y_lo
            slot[WEIGHT], slot[SXX], slot[SXY], slot[SSE] = tail.weight, tail.sxx, tail.sxy, tail.sse
        self.head.clear()
        self.position = 0

    def _roll_block(self, rows: Rows, slopes: Any, intercepts: Any, visit: Any, detail: int) -> None:
        """Take the loaded rows. They are read from their columns, since a `seek` for each costs a tenth of the time."""
        head, tail, union, kept = self.head, self.tail, self.union, FULL if detail == FULL else LINE
        xs, x_lows, ys, y_lows = rows.xs.high, rows.xs.low, rows.ys.high, rows.ys.low
        weights, weighted = rows.weights.high if rows.weighted else xs, rows.weighted
        start = rows.start
        for i in range(rows.stop - start):
            row, slot = start + i, _from(self.slots, SLOT * self.position)
            x, x_lo, y, y_lo, weight = xs[i], x_lows[i], ys[i], y_lows[i], weights[i] if weighted else 1.0
            if weight > 0.0 and _are_moderate(x, y, weight):
                slot[WEIGHT], slot[X], slot[Y], slot[X_LO], slot[Y_LO] = weight, x, y, x_lo, y_lo
                head.add(x, x_lo, y, y_lo, weight, kept)
            elif rows.is_usable(row):  # and so, too large
                raise rows.error(row)
            else:
                slot[WEIGHT] = 0.0
            slot = _from(slot, SLOT)
            tail.set(
                int(slot[N]), slot[WEIGHT], slot[X], slot[X_LO], slot[Y], slot[Y_LO], slot[SXX], slot[SXY], slot[SSE]
            )
            union.become_union(head, tail, detail)
            if union.n >= self.min_n:
                if slopes is not None:
                    slopes[row] = union.slope()
                if detail != SLOPE and intercepts is not None:
                    intercepts[row] = union.intercept()
                if detail == FULL:
                    visit(row, plain_basis(union))
            self.position += 1
            if self.position == self.size:
                self._end_lap(kept)

    def roll(self, rows: Rows, slopes: Any, intercepts: Any, visit: Callable[[int, Basis], None] | None) -> None:
        """Write what is asked for, in the rows whose window holds `min_n` observations."""
        # The slot after the last is always empty, and so are all that no lap has reached.
        if len(self.memory) < SLOT * (min(self.size, self.position + rows.length) + 1):
            larger = new_doubles(SLOT * (min(self.size, 2 * self.position + rows.length) + 1))
            larger[: len(self.memory)] = self.memory
            self.memory, self.slots = larger, cython.cast("double*", _address(larger))
        for start in range(0, rows.length, BLOCK):
            rows.load(start)
            # Three calls, so that the compiler makes a loop for each.
            if visit is not None:
                self._roll_block(rows, slopes, intercepts, visit, FULL)
            elif intercepts is not None:
                self._roll_block(rows, slopes, intercepts, visit, LINE)
            else:
                self._roll_block(rows, slopes, intercepts, visit, SLOPE)
