# cython: language_level=3, annotation_typing=False, infer_types=True, auto_pickle=False, binding=False
# cython: embedsignature=True, embedsignature.format=clinic
# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""All the work that is done once for each observation.

This is ordinary Python. The build compiles it with the C types in _kernel.pxd; without a compiler it runs as it is.
A name that ends in `_lo` is what rounding left over from the float of the same name.
"""

from __future__ import annotations

import math
from _thread import RLock
from array import array
from collections.abc import Callable
from contextlib import nullcontext
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from online_regression._numbers import LOSSLESS, Real, is_missing, place, refusal, split_wide

if TYPE_CHECKING:
    import cython
else:
    # The compiler resolves these names itself. This stands in for them when the file runs uncompiled.
    globals()["cython"] = SimpleNamespace(compiled=False, nogil=nullcontext())

if not cython.compiled:
    from math import exp2, sqrt

COMPILED: bool = cython.compiled

NAN = math.nan
INF = math.inf
LEAST = 5e-324  # stands for a sum of squares that is not zero but has underflowed
TINY = 2.3e-308  # below this a float loses digits
FLOOR = 1e-270  # below this a sum of squares may lack terms that underflowed, so it is not read
CEILING = 1e300
MOST_ROWS = 2**62
LOW_32_BITS, LOW_64_BITS, GOLDEN_RATIO = 2**32 - 1, 2**64 - 1, 0x9E3779B97F4A7C15
FORGOTTEN = 900.0  # half-lives after which an observation is gone
BLOCK = 512  # rows summed at a time: few enough for the L1 cache and for plain sums to keep their digits
USABLE, SKIPPED, REFUSED = 0, 1, 2
ZEROS = memoryview(array("d", [0.0]) * BLOCK)
ONES = memoryview(array("d", [1.0]) * BLOCK)


# Numbers as pairs of floats


def split(value: Any) -> tuple[float, float]:
    """A real number as a float and what rounding left over."""
    if type(value) is not int:
        if isinstance(value, float):
            return value, 0.0
        convert = LOSSLESS.get(type(value))
        if convert is None:
            return split_wide(value)
        value = convert(value)
        if type(value) is float:
            return value, 0.0
    try:
        if cython.compiled or abs(value) < 2**63:
            return _split_int64(value)
    except OverflowError:
        pass
    return split_wide(value)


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

    def is_finite(self) -> bool:
        return (self.x - self.x) + (self.y - self.y) + (self.at - self.at) == 0.0 and 0.0 <= self.weight < INF

    def is_moderate(self) -> bool:
        """True if no number of such events can overflow a summary."""
        return (self.x * self.x + self.y * self.y + 1.0) * self.weight < 1e280

    def copy(self) -> Event:
        twin = Event.__new__(Event)
        twin.x, twin.x_lo, twin.y, twin.y_lo = self.x, self.x_lo, self.y, self.y_lo
        twin.weight, twin.at, twin.at_lo = self.weight, self.at, self.at_lo
        return twin

    def is_after(self, at: float, at_lo: float) -> bool:
        return _difference(self.at, self.at_lo, at, at_lo) > 0.0

    def precedes(self, other: Event) -> bool:
        return other.is_after(self.at, self.at_lo)

    def __lt__(self, other: Event) -> bool:
        return self.precedes(other)


def checked_event(x: Real, y: Real, weight: Real, at: Real) -> Event:
    event = Event.__new__(Event)
    event.x, event.x_lo = split(x)
    event.y, event.y_lo = split(y)
    event.weight = split(weight)[0]
    event.at, event.at_lo = split(at)
    if not (event.is_finite() and event.is_moderate()):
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
    ) -> bool:
        """Become `base` plus a summary that weighs no more. False, with nothing changed, if that is not finite.

        With dx, dy the distance between the two centres and g = W₁W₂ / (W₁ + W₂), Sxx gains g·dx² and Sxy gains
        g·dx·dy. SSE gains only terms that cannot be negative, so it keeps its digits when the fit is good.
        For a summary of one point this is Welford's update.
        """
        share = weight / (base.weight + weight)
        g = weight - weight * share
        dx = (x - base.x) + (x_lo - base.x_lo)
        dy = (y - base.y) + (y_lo - base.y_lo)
        gain_xx = g * dx * dx
        gain_xy = g * dx * dy
        gain_yy = g * dy * dy
        spread = base.sxx + gain_xx
        if spread < TINY:
            gain_xx = LEAST if dx != 0.0 else 0.0
            gain_xy = 0.0
            sse += gain_yy
        elif gain_xx <= base.sxx:
            miss = dy - base.sxy / base.sxx * dx
            sse += g * miss * miss * (base.sxx / spread)
        else:
            sse += _disagreement(base.sxx, base.sxy, gain_xx, gain_xy)
        if sxx > 0.0:
            sse += _disagreement(spread, base.sxy + gain_xy, sxx, sxy)
            gain_xx += sxx
            gain_xy += sxy
        if gain_yy < FLOOR and dy != 0.0:
            sse += LEAST
        if not base.weight + spread + sxx + gain_yy + base.sse + sse < CEILING:
            return False

        # Kahan's sums, written out because a call for each would double the time of the uncompiled build.
        self.n = base.n + n
        old, step = base.weight, weight + base.weight_lo
        self.weight = new = old + step
        self.weight_lo = (old - new) + step
        old, step = base.x, dx * share + base.x_lo
        self.x = new = old + step
        self.x_lo = (old - new) + step
        old, step = base.y, dy * share + base.y_lo
        self.y = new = old + step
        self.y_lo = (old - new) + step
        old, step = base.sxx, gain_xx + base.sxx_lo
        self.sxx = new = old + step
        self.sxx_lo = (old - new) + step
        old, step = base.sxy, gain_xy + base.sxy_lo
        self.sxy = new = old + step
        self.sxy_lo = (old - new) + step
        old, step = base.sse, sse + base.sse_lo
        self.sse = new = old + step
        self.sse_lo = (old - new) + step
        return True

    def become_union(self, heavy: Moments, light: Moments) -> bool:
        """Become the summary of both, either of which may be this one. False, with nothing changed, on overflow."""
        if light.weight > heavy.weight:
            # Moving the light side's mean nearly all the way to the heavy one's would lose its digits.
            return self.become_union(light, heavy)
        if light.n == 0:
            self.assign(heavy)
            return True
        doubt = heavy.sse_doubt + light.sse_doubt
        if heavy.n > MOST_ROWS - light.n or not self._join(
            heavy, light.n, light.weight, light.x, light.x_lo, light.y, light.y_lo, light.sxx, light.sxy, light.sse
        ):
            return False
        self.sse_doubt = doubt
        return True

    def absorb(self, other: Moments) -> bool:
        return self.become_union(self, other)

    def add(self, x: float, x_lo: float, y: float, y_lo: float, weight: float) -> bool:
        """Take one point. False, with nothing changed, if it is invalid or would overflow."""
        if 0.0 < weight <= self.weight:
            return self._join(self, 1, weight, x, x_lo, y, y_lo, 0.0, 0.0, 0.0)
        if not (abs(x) < INF and abs(y) < INF and 0.0 <= weight < CEILING):
            return False
        if weight == 0.0:
            return True
        point = Moments.__new__(Moments)
        point.set(1, weight, x, x_lo, y, y_lo, 0.0, 0.0, 0.0)
        return self.absorb(point)

    def push(self, event: Event) -> bool:
        return self.add(event.x, event.x_lo, event.y, event.y_lo, event.weight)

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
        if self.sxx < FLOOR or (0.0 < self.sse < FLOOR and self.ss_model() < FLOOR):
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
        self.df: float = max(moments.n - 2, 0) if squared is moments else 0.0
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
        if divisor > 1e-6 * count and q > 0.0:
            self.divisor, self.df = divisor, divisor * (count / count_squared)
            self.spread = sqrt(moments.sxx) / sqrt(spread_ratio)
            self.pivot = -weight_ratio * offset / spread_ratio
            self.pivot_error = sqrt(weight_ratio * (squared.sxx / q)) / sqrt(moments.weight)


def plain_basis(moments: Moments) -> Basis:
    """The basis of a summary without decay, which must not change afterwards."""
    basis = Basis.__new__(Basis)
    basis.describe(moments, moments, moments.n, moments.n)
    return basis


# States that forget


class Ageing:
    """A state with a clock, which follows the events' times or else counts them. `span` is in the clock's units."""

    __slots__ = ("dropped", "now", "now_lo", "span", "timed")

    def __init__(self, span: float, timed: bool) -> None:
        self.span, self.timed, self.dropped = span, timed, 0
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
        self.advance(event.at, event.at_lo)

    def expire(self) -> None:
        raise NotImplementedError

    def copy_clock(self, other: Ageing) -> None:
        self.now, self.now_lo, self.dropped = other.now, other.now_lo, other.dropped


class Decay(Ageing):
    """Weights that halve every `span`.

    Rather than shrink the sums at each event, new events weigh more: 2^((at − landmark) / span). The landmark moves
    up once a half-life, so few roundings enter. The other sums are those that `Basis` describes.
    """

    __slots__ = ("count", "count_squared", "landmark", "landmark_lo", "moments", "squared")

    def __init__(self, span: float, timed: bool) -> None:
        Ageing.__init__(self, span, timed)
        self.moments, self.squared = Moments(), Moments()
        self.count = self.count_squared = 0.0
        self.landmark, self.landmark_lo = -INF, 0.0

    def half_lives_to(self, at: float, at_lo: float) -> float:
        return _difference(at, at_lo, self.landmark, self.landmark_lo) / self.span

    def move_landmark(self, at: float, at_lo: float) -> None:
        age = self.half_lives_to(at, at_lo)
        factor = exp2(-age) if 0.0 <= age <= FORGOTTEN else 0.0
        self.moments.scale(factor)
        if self.moments.n == 0:
            factor = 0.0
        self.squared.scale(factor * factor)
        self.count *= factor
        self.count_squared *= factor * factor
        self.landmark, self.landmark_lo = at, at_lo

    def expire(self) -> None:
        if self.moments.n > 0 and self.half_lives_to(self.now, self.now_lo) > FORGOTTEN:
            self.move_landmark(self.now, self.now_lo)

    def _settle(self, event: Event) -> None:
        """Once x or y has stood still for so long that its old spread has no digits left, treat it as constant."""
        moments = self.moments
        dx = _difference(event.x, event.x_lo, moments.x, moments.x_lo)
        # The squared summary forgets twice as fast, so the ratio of the two spreads is the weight of the old one.
        faded = self.squared.sxx < moments.sxx * (1e-100 if event.x_lo == 0.0 else 1e-18) or moments.sxx < 1e10 * FLOOR
        if faded and moments.weight * dx * dx <= 1e-12 * moments.sxx:
            moments.sse = moments.ss_total()
            moments.sxx = moments.sxx_lo = moments.sxy = moments.sxy_lo = 0.0
            moments.x, moments.x_lo = event.x, event.x_lo
        resolution = 1e-9 * abs(event.y_lo) + 1e-200
        faded = moments.ss_total() < 1e10 * FLOOR + moments.weight * resolution * resolution
        if faded and abs(_difference(event.y, event.y_lo, moments.y, moments.y_lo)) < resolution:
            moments.sse = moments.sse_lo = moments.sxy = moments.sxy_lo = 0.0
            moments.y, moments.y_lo = event.y, event.y_lo

    def push(self, event: Event) -> bool:
        if not event.is_moderate():
            return False
        self.tick(event)
        if _difference(self.now, self.now_lo, event.at, event.at_lo) > FORGOTTEN * self.span:
            self.dropped += 1
            return True
        age = self.half_lives_to(event.at, event.at_lo)
        if age > 1.0 or self.moments.n == 0:
            self.move_landmark(event.at, event.at_lo)
            if self.moments.n > 0:
                self._settle(event)
            age = 0.0
        factor = exp2(age)
        self.count += factor
        self.count_squared += factor * factor
        self.squared.add(event.x, event.x_lo, event.y, event.y_lo, event.weight * factor * factor)
        return self.moments.add(event.x, event.x_lo, event.y, event.y_lo, event.weight * factor)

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
        elif self.half_lives_to(other.landmark, other.landmark_lo) > 0.0:
            self.move_landmark(other.landmark, other.landmark_lo)
        else:
            other.move_landmark(self.landmark, self.landmark_lo)
        self.count += other.count
        self.count_squared += other.count_squared
        self.squared.absorb(other.squared)
        return self.moments.absorb(other.moments)

    def assign(self, other: Decay) -> None:
        self.copy_clock(other)
        self.moments.assign(other.moments)
        self.squared.assign(other.squared)
        self.count, self.count_squared = other.count, other.count_squared
        self.landmark, self.landmark_lo = other.landmark, other.landmark_lo

    def copy(self) -> Decay:
        twin = Decay(self.span, self.timed)
        twin.assign(self)
        return twin

    def current(self) -> Moments:
        return self.moments


class Run:
    """Events, newest first, of which the first `size` are alive. `summaries[i]` covers `events[: i + 1]`."""

    __slots__ = ("events", "size", "summaries")

    def __init__(self, events: list[Event], summaries: list[Moments], size: int) -> None:
        self.events, self.summaries, self.size = events, summaries, size


def summarised_run(events: list[Event]) -> Run:
    summaries = []
    summary = Moments()
    for event in events:
        summary.push(event)
        summaries.append(summary.copy())
    return Run(events, summaries, len(events))


class Window(Ageing):
    """The events of the last `span`, kept without subtraction.

    Events arrive in `recent`, in any order, under one running summary. When one of them expires, they are all sorted
    into a run, from which expiry is a step back. In-order events leave a single run: the two-stack queue. Late events
    leave more, and merging runs of like size keeps their number logarithmic.
    """

    __slots__ = ("cutoff", "cutoff_lo", "oldest", "recent", "recent_summary", "runs", "union")

    def __init__(self, span: float, timed: bool) -> None:
        Ageing.__init__(self, span, timed)
        self.recent: list[Event] = []
        self.runs: list[Run] = []
        self.oldest: Event | None = None
        self.recent_summary, self.union = Moments(), Moments()
        self.cutoff, self.cutoff_lo = -INF, 0.0

    def push(self, event: Event) -> bool:
        if not event.is_moderate():
            return False
        self.tick(event)
        if self.is_alive(event):
            self.hold(event.copy())
        else:
            self.dropped += 1
        return True

    def is_alive(self, event: Event) -> bool:
        # The second test is for a span too small to change `now` when subtracted from it.
        return event.is_after(self.cutoff, self.cutoff_lo) or (event.at == self.now and event.at_lo == self.now_lo)

    def could_hold(self, event: Event) -> bool:
        in_time = self.is_alive(event) and not event.is_after(self.now, self.now_lo)
        return in_time and event.weight > 0.0 and event.is_moderate()

    def hold(self, event: Event) -> None:
        self.recent.append(event)
        self.recent_summary.push(event)
        if self.oldest is None or event.precedes(self.oldest):
            self.oldest = event

    def expire(self) -> None:
        self.cutoff, self.cutoff_lo = _two_sum(self.now, -self.span)
        # Times that are plain floats are compared as the caller would: with the rounded `now - span`.
        self.cutoff_lo = self.cutoff_lo + self.now_lo if self.now_lo != 0.0 or abs(self.now) >= 2.0**53 else 0.0
        for index in range(len(self.runs) - 1, -1, -1):
            run = self.runs[index]
            while run.size > 0 and not self.is_alive(run.events[run.size - 1]):
                run.size -= 1
            if run.size == 0:
                del self.runs[index]
        if self.oldest is not None and not self.is_alive(self.oldest):
            self._seal()

    def _seal(self) -> None:
        events = []
        for event in self.recent:
            if self.is_alive(event):
                events.append(event)
        while self.runs:
            run = self.runs[len(self.runs) - 1]
            if run.size > 2 * len(events):
                break
            events += run.events[: run.size]
            self.runs.pop()
        if events:
            events.sort(reverse=True)
            self.runs.append(summarised_run(events))
        self.recent, self.oldest = [], None
        self.recent_summary.clear()

    def absorb(self, other: Window) -> bool:
        """Take in another window. If the clock counts, its events come after these."""
        events = list(other.recent)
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
        twin = Window(self.span, self.timed)
        twin.copy_clock(self)
        twin.cutoff, twin.cutoff_lo = self.cutoff, self.cutoff_lo
        twin.recent, twin.oldest = list(self.recent), self.oldest
        twin.recent_summary.assign(self.recent_summary)
        for run in self.runs:
            twin.runs.append(Run(run.events, run.summaries, run.size))
        return twin

    def current(self) -> Moments:
        self.union.assign(self.recent_summary)
        for run in self.runs:
            self.union.absorb(run.summaries[run.size - 1])
        return self.union


# The methods that models inherit, because a Python wrapper would cost more than the work

NO_LOCK = _NO_LOCK = nullcontext()  # the second name is a C variable, which saves a look-up


class Stream:
    """Holds a state. Compiled, a step that makes no Python call is atomic under the GIL and needs no lock."""

    __slots__ = ("_lock", "_state")

    _lock: Any
    _state: Any

    def _start(self, state: Any) -> None:
        self._state = state
        self._lock = _NO_LOCK if cython.compiled and not isinstance(state, Window) else RLock()

    def _moments(self) -> Moments:
        """A summary that no other thread changes before the caller's next Python call."""
        if cython.compiled and type(self._state) is Moments:
            return self._state
        if self._state is None:
            raise RuntimeError("the model's __init__ was not called")
        if self._lock is _NO_LOCK:
            ageing: Ageing = self._state
            return ageing.current()
        with self._lock:
            moments: Moments = self._state if type(self._state) is Moments else self._state.current()
            return moments.copy()

    @property
    def slope(self) -> float:
        """Sxy / Sxx. NaN until x has varied."""
        return self._moments().slope()

    @property
    def intercept(self) -> float:
        """The line's value at x = 0."""
        return self._moments().intercept()

    def predict(self, x: Real) -> float:
        """The line's value at x."""
        high, low = split(x)
        return self._moments().height(high, low, 0.0, 0.0)


class Accumulator(Stream):
    __slots__ = ()

    def update(self, x: Real, y: Real, weight: Real = 1.0) -> None:
        """Add one observation. `weight` is its precision; at zero, nothing is added."""
        x_hi, x_lo = (x, 0.0) if type(x) is float else split(x)
        y_hi, y_lo = (y, 0.0) if type(y) is float else split(y)
        precision = weight if type(weight) is float else split(weight)[0]
        if cython.compiled:
            added = self._moments().add(x_hi, x_lo, y_hi, y_lo, precision)
        else:
            with self._lock:
                added = self._state.add(x_hi, x_lo, y_hi, y_lo, precision)
        if not added:
            raise refusal(x_hi, y_hi, precision)

    def merge(self, other: Any) -> None:
        """Add all the observations of another `OnlineRegression`, which stays as it is."""
        if not isinstance(other, Accumulator):
            self._require_mergeable(other)  # type: ignore[attr-defined]
        if not self._absorb(other):
            raise ValueError("merging would overflow the model: rescale the data")

    def _absorb(self, other: Accumulator) -> bool:
        moments = other._moments()
        if cython.compiled:
            return self._moments().absorb(moments)
        with self._lock:
            return self._state.absorb(moments)  # type: ignore[no-any-return]


class AgeingAccumulator(Stream):
    __slots__ = ()

    def update(self, x: Real, y: Real, weight: Real = 1.0, *, at: Real | None = None) -> None:
        """Add one observation. A model that ages by time needs its time, `at`."""
        self._push(checked_event(x, y, weight, 0.0 if at is None else at), at is not None)

    def _push(self, event: Event, has_time: bool) -> None:
        state = self._state
        if state is None or state.timed != has_time:
            self._require_time(has_time)  # type: ignore[attr-defined]
        if event.weight == 0.0:
            return
        if self._lock is _NO_LOCK:
            state.push(event)
            return
        self._lock.acquire()
        try:
            state = self._state  # a batch may have replaced it meanwhile
            state.push(event)
        finally:
            self._lock.release()


# Batches


def new_doubles(length: int) -> memoryview[float]:
    return memoryview(bytearray(8 * length)).cast("d")


def _from(view: Any, start: int) -> Any:
    if cython.compiled:
        return cython.cast(cython.p_double, cython.address(view[start]))
    else:
        return view[start:]


def _widen(source: Any, start: int, count: int, high: Any) -> None:
    for i in range(count):
        high[i] = source[start + i] + 0.0


def _widen_int64(source: Any, start: int, count: int, high: Any, low: Any) -> None:
    for i in range(count):
        high[i], low[i] = _split_int64(source[start + i])


class Column:
    """Numbers in a buffer, shown a block at a time as `high` and `low`. Contiguous doubles are read in place."""

    FORMATS = ("d", "f", "i", "q", "l" if array("l").itemsize == 8 else "q")

    def __init__(self, values: Any, lows: Any = None, missing: Any = None, items: list[Any] | None = None) -> None:
        """`values` has one of `FORMATS`. `missing` has a byte a row. `items` are the objects that were converted."""
        self.values, self.items, self.length = values, items, len(values)
        self.has_lows, self.has_missing = lows is not None, missing is not None
        self.low = _from(ZEROS, 0)
        code = values.format
        if self.has_lows:
            self.lows = lows
        if self.has_missing:
            self.missing = missing
        if code == "d" and values.c_contiguous and not self.has_missing:
            self.kind, self.doubles = IN_PLACE, values
            return
        self.scratch = new_doubles(2 * BLOCK)
        if code == "d":
            self.kind, self.strided = STRIDED, values
        elif code == "f":
            self.kind, self.floats = FLOAT32, values
        elif code == "i":
            self.kind, self.int32s = INT32, values
        else:
            self.kind, self.int64s = INT64, values

    def is_wide(self) -> bool:
        return self.has_lows or self.kind == INT64

    def load(self, start: int, count: int) -> None:
        if self.has_lows:
            self.low = _from(self.lows, start)
        if self.kind == IN_PLACE:
            self.high = _from(self.doubles, start)
            return
        self.high = high = _from(self.scratch, 0)
        if self.kind == STRIDED:
            _widen(self.strided, start, count, high)
        elif self.kind == FLOAT32:
            _widen(self.floats, start, count, high)
        elif self.kind == INT32:
            _widen(self.int32s, start, count, high)
        else:
            self.low = _from(self.scratch, BLOCK)
            _widen_int64(self.int64s, start, count, high, self.low)
        if self.has_missing:
            for i in range(count):
                if self.missing[start + i]:
                    high[i] = NAN

    def is_constant(self, count: int) -> bool:
        for i in range(count):  # noqa: SIM110 - a generator would not compile to a C loop
            if self.high[i] != self.high[0] or self.low[i] != self.low[0]:
                return False
        return True

    def rough_centre(self, count: int) -> tuple[float, float]:
        """The mean of eight evenly spaced values. It is exact for a constant column."""
        offset = 0.0
        for eighth in range(8):
            i = (2 * eighth + 1) * count // 16
            offset += _difference(self.high[i], self.low[i], self.high[0], self.low[0])
        return _two_sum(self.high[0], self.low[0] + offset / 8.0)


IN_PLACE, STRIDED, FLOAT32, INT32, INT64 = 0, 1, 2, 3, 4


def column_of(items: list[Any], name: str, first_index: int) -> Column:
    """A column of Python objects. The list must be the caller's own, so that nothing changes it meanwhile."""
    values, lows = new_doubles(len(items)), None
    high = low = values
    for i in range(len(items)):
        item = items[i]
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
                low = lows = new_doubles(len(items))
            low[i] = rest
    return Column(values, lows, None, items)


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
        self.weight, self.at, self.at_lo = 1.0, 0.0, 0.0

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
        if self.is_finite():
            return USABLE if self.weight > 0.0 else SKIPPED
        infinite = abs(self.x) == INF or abs(self.y) == INF or abs(self.at) == INF or self.weight == INF
        return REFUSED if infinite or self.weight < 0.0 or not self.skip else SKIPPED

    def error(self, row: int) -> ValueError:
        self.seek(row)
        return refusal(self.x, self.y, self.weight, self.at, self.first_index + row)

    def is_usable(self, row: int) -> bool:
        """Seek the row. False if it is to be left out; raises if it is to be refused."""
        status = self.seek(row)
        if status == REFUSED:
            raise self.error(row)
        return status == USABLE


def _sum_block(rows: Rows, count: int, line: Moments, slope: float, general: bool) -> Any:
    """Sum w, dx, e, dx², dx·e and e², where dx is measured from `line`'s centre and e from the trial line.

    Four lanes a sum let the compiler use vector instructions without reordering any addition.
    """
    xs, x_lows, ys, y_lows = rows.xs.high, rows.xs.low, rows.ys.high, rows.ys.low
    weights = rows.weights.high if rows.weighted else _from(ONES, 0)
    x, x_lo, y, y_lo = line.x, line.x_lo, line.y, line.y_lo
    sw = [0.0, 0.0, 0.0, 0.0]
    sx = [0.0, 0.0, 0.0, 0.0]
    se = [0.0, 0.0, 0.0, 0.0]
    sxx = [0.0, 0.0, 0.0, 0.0]
    sxe = [0.0, 0.0, 0.0, 0.0]
    see = [0.0, 0.0, 0.0, 0.0]
    for step in range(count // 4):
        for lane in range(4):
            i = 4 * step + lane
            dx = xs[i] - x
            dy = ys[i] - y
            weight = 1.0
            if general:
                dx += x_lows[i] - x_lo
                dy += y_lows[i] - y_lo
                weight = weights[i] if weights[i] > 0.0 else NAN  # such a row is for the careful path
                sw[lane] += weight
            e = dy - slope * dx
            sx[lane] += weight * dx
            se[lane] += weight * e
            sxx[lane] += weight * dx * dx
            sxe[lane] += weight * dx * e
            see[lane] += weight * e * e
    return _total(sw) if general else count, _total(sx), _total(se), _total(sxx), _total(sxe), _total(see)


def _total(lanes: list[float]) -> float:
    return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3])


def _summarise_block(rows: Rows, count: int, block: Moments) -> bool:
    """Replace `block` by the summary of the first `count` loaded rows, a multiple of 4. False if they need more care.

    One pass measures the rows from a trial line: the last block's slope through a rough centre. If correcting that
    line cancels more than one bit, the pass is repeated from the corrected line.
    """
    slope = block.sxy / block.sxx if block.sxx > 0.0 else 0.0
    block.x, block.x_lo = rows.xs.rough_centre(count)
    block.y, block.y_lo = rows.ys.rough_centre(count)
    for attempt in range(4):
        if attempt > 0 or rows.weighted or rows.xs.is_wide() or rows.ys.is_wide():
            weight, sx, se, raw_xx, raw_xe, raw_ee = _sum_block(rows, count, block, slope, True)
        else:
            block.x_lo = block.y_lo = 0.0
            weight, sx, se, raw_xx, raw_xe, raw_ee = _sum_block(rows, count, block, slope, False)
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
        x, x_lo = _two_sum(block.x, block.x_lo + mean_dx)
        y, y_lo = _two_sum(block.y, block.y_lo + (mean_e + slope * mean_dx))
        block.set(count, weight, x, x_lo, y, y_lo, sxx, slope * sxx + sxe, abs(sse))
        # On an exact line the errors are only rounding, and no pass would improve on them.
        if 2.0 * sxx >= raw_xx and (2.0 * sse >= raw_ee or raw_ee <= 1e-31 * explained):
            return True
        slope += turn
    return False


def _absorb_loaded(rows: Rows, count: int, block: Moments, total: Moments) -> int:
    """Absorb as many of the first `count` loaded rows as can be summed in lanes, and say how many that is."""
    count -= count % 4
    if count >= 8 and _summarise_block(rows, count, block) and total.absorb(block):
        return count
    block.clear()
    return 0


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
        kept.xs.high[count], kept.xs.low[count] = rows.x, rows.x_lo
        kept.ys.high[count], kept.ys.low[count] = rows.y, rows.y_lo
        kept.weights.high[count] = rows.weight
        count += status == USABLE
    return count


def summarise(rows: Rows) -> Moments:
    """The summary of the rows, computed without the GIL."""
    total, block, point, trial = Moments(), Moments(), Moments(), Moments()
    kept = rows
    can_skip = rows.skip or rows.weighted
    if can_skip:
        xs, ys = Column(new_doubles(BLOCK), new_doubles(BLOCK)), Column(new_doubles(BLOCK), new_doubles(BLOCK))
        kept = Rows(xs, ys, Column(new_doubles(BLOCK)), None, 0, False)
        kept.load(0)
    refused = -1
    with cython.nogil:
        start = 0
        while start < rows.length and refused < 0:
            rows.load(start)
            done = _absorb_loaded(rows, rows.stop - start, block, total)
            if done == 0 and can_skip:
                count = _keep_usable(rows, kept)
                trial.assign(total)
                done = _absorb_loaded(kept, count, block, trial)
                if done > 0 and _absorb_singly(kept, done, count, trial, point) < 0:
                    total.assign(trial)
                    done = rows.stop - start
                else:
                    done = 0
            refused = _absorb_singly(rows, start + done, rows.stop, total, point)
            start += BLOCK
    if refused >= 0:
        raise rows.error(refused)
    return total


def feed(rows: Rows, states: list[Any], codes: Any) -> None:
    """Push each row to the state that its code names, or leave it out if that is negative. No codes means code 0."""
    coded = codes is not None
    for row in range(rows.length):
        code = codes[row] if coded else 0
        if rows.is_usable(row) and code >= 0:
            if type(states[code]) is Moments:
                moments = states[code]
                pushed = moments.push(rows)
            else:
                ageing = states[code]
                pushed = ageing.push(rows)
            if not pushed:
                raise rows.error(row)


class KeyTable:
    """Remembers the codes of integer keys, by open addressing."""

    def __init__(self) -> None:
        # A slot is two entries: a key, then its code plus one, so that zero means free.
        self.bits, self.size, self.slots = 10, 0, memoryview(bytearray(16 << 10)).cast("q")

    def _slot(self, key: int) -> int:
        mixed = key & LOW_64_BITS
        mixed = ((mixed ^ (mixed >> 32)) * GOLDEN_RATIO) & LOW_64_BITS
        slot = 2 * (mixed >> (64 - self.bits))
        while self.slots[slot + 1] != 0 and self.slots[slot] != key:
            slot = (slot + 2) & ((2 << self.bits) - 1)
        return slot

    def _grow(self) -> None:
        old = self.slots
        self.bits += 1
        self.slots = memoryview(bytearray(16 << self.bits)).cast("q")
        for i in range(0, len(old), 2):
            if old[i + 1] != 0:
                slot = self._slot(old[i])
                self.slots[slot], self.slots[slot + 1] = old[i], old[i + 1]

    def encode(self, keys: Any, codes: Any, code_of: Callable[[int], int]) -> None:
        """Fill `codes`, asking `code_of` about each key once. The keys have 32 or 64 bits."""
        narrow = keys.itemsize == 4
        narrow_keys, wide_keys = (keys, None) if narrow else (None, keys)
        for row in range(len(codes)):
            key = narrow_keys[row] if narrow else wide_keys[row]
            slot = self._slot(key)
            code = self.slots[slot + 1] - 1
            if code < 0:
                code = code_of(key)
                self.slots[slot], self.slots[slot + 1] = key, code + 1
                self.size += 1
                if self.size > 1 << (self.bits - 2):
                    self._grow()
            codes[row] = code


class Roller:
    """The fit over the last `size` rows, row by row.

    Rows are taken in laps of `size`. `head` covers this lap so far, and `tails[i]` the last lap from its row i on.
    """

    def __init__(self, size: int, min_n: int) -> None:
        self.size, self.min_n, self.position = size, min_n, 0
        self.head, self.union = Moments(), Moments()
        self.tails: list[Moments] = []

    def _step(self, rows: Rows, row: int) -> None:
        if self.position == len(self.tails):
            self.tails.append(Moments())
        tail = self.tails[self.position]
        if rows.is_usable(row):
            if not rows.is_moderate():
                raise rows.error(row)
            tail.set_point(rows)
            self.head.absorb(tail)
        else:
            tail.clear()
        self.position += 1
        if self.position < len(self.tails):
            self.union.become_union(self.head, self.tails[self.position])
        else:
            self.union.assign(self.head)
        if self.position == self.size:
            for i in range(self.size - 2, 0, -1):
                tail = self.tails[i]
                tail.absorb(self.tails[i + 1])
            self.head.clear()
            self.position = 0

    def roll(self, rows: Rows, slopes: Any, intercepts: Any, visit: Callable[[int, Basis], None] | None) -> None:
        """Write what is asked for, in the rows whose window holds `min_n` observations."""
        for row in range(rows.length):
            self._step(rows, row)
            if self.union.n >= self.min_n:
                if slopes is not None:
                    slopes[row] = self.union.slope()
                if intercepts is not None:
                    intercepts[row] = self.union.intercept()
                if visit is not None:
                    visit(row, plain_basis(self.union))
