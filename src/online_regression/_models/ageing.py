"""What the models that forget have in common: a clock."""

from __future__ import annotations

from math import inf, isfinite
from typing import Any, TypeVar

from online_regression._columns import Batch
from online_regression._kernel import Ageing, AgeingAccumulator, split
from online_regression._models.base import Missing, Model, Numbers
from online_regression._numbers import Real
from online_regression._state import Fields, read_count, read_floats, require, require_pair, write_floats

State = TypeVar("State", bound=Ageing)


class AgeingModel(AgeingAccumulator, Model):
    __slots__ = ()

    def update_many(
        self,
        xs: Numbers,
        ys: Numbers,
        weights: Numbers | None = None,
        missing: Missing = "raise",
        workers: int = 1,
        *,
        at: Numbers | None = None,
    ) -> None:
        """Add columns of observations in their order, all or nothing, and so in one thread whatever `workers` is."""
        self._require_time(at is not None)
        self._update_many(Batch({"x": xs, "y": ys, "weight": weights, "at": at}, missing), workers)

    def advance(self, t: Real) -> None:
        """Move the clock on to `t` without an observation. An earlier time changes nothing."""
        if not self._state.timed:
            raise TypeError(f"this {type(self).__name__} ages by count, so it has no time to advance")
        high, low = split(t)
        if not isfinite(high):
            raise ValueError(f"the time must be finite, not {t}")
        with self._lock:
            self._state.advance(high, low)

    @property
    def now(self) -> float | None:
        """The latest time seen. None before the first, and in a model that ages by count."""
        with self._lock:
            state = self._state
            high, low = state.now, state.now_lo
        if not state.timed or high == -inf:
            return None
        return int(high) + round(low) if abs(high) >= 2**53 else high  # type: ignore[no-any-return]

    @property
    def dropped(self) -> int:
        """How many events came too late to count."""
        return self._state.dropped  # type: ignore[no-any-return]

    def _empty_state(self) -> Any:
        return type(self._state)(self._state.span, self._state.span_lo, self._state.timed)

    def _batch_state(self) -> Any:
        state = self._empty_state()
        with self._lock:
            if state.timed:
                state.advance(self._state.now, self._state.now_lo)
        return state

    def _require_time(self, has_time: bool) -> None:
        if not self._state.timed:
            super()._require_time(has_time)
        elif not has_time:
            raise TypeError(f"this {type(self).__name__} ages by time, so each observation needs its time: pass `at`")

    def _require_mergeable(self, other: Any) -> None:
        self._require_same_kind(other)
        if not (self._state.timed and other._state.timed):
            raise ValueError("models that age by count cannot merge, because their streams have no shared order")
        if (self._state.span, self._state.span_lo) != (other._state.span, other._state.span_lo):
            raise ValueError(f"cannot merge models whose settings differ: {self._state.span} and {other._state.span}")

    def _clock_fields(self, state: Ageing) -> Fields:
        return {
            "kind": self._KIND,
            "clock": "time" if state.timed else "count",
            "span": write_floats(state.span, state.span_lo),
            "now": write_floats(state.now, state.now_lo),
            "dropped": state.dropped,
        }


def clock_from(kind: type[State], fields: Fields) -> State:
    """An empty state with the stored settings and clock."""
    span, span_lo = read_floats(fields["span"])
    require_pair(span, span_lo, "the window or half-life")
    require(0 < span < inf, "the window or half-life is not positive")
    require(fields["clock"] in ("time", "count"), "the clock is unknown")
    state = kind(span, span_lo, fields["clock"] == "time")
    state.dropped = read_count(fields["dropped"], "dropped")
    now = read_time(fields["now"], "now")
    require(state.timed or 0 <= now[0] < 2**53, "the clock's count is out of range")
    state.advance(*now)
    return state


def read_time(text: str, name: str) -> tuple[float, float]:
    """A stored time, where minus infinity means that there has been none."""
    high, low = read_floats(text)
    if (high, low) != (-inf, 0):
        require_pair(high, low, name)
    return high, low
