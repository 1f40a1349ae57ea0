"""The model of the most recent observations."""

from __future__ import annotations

from operator import attrgetter
from typing import Self

from online_regression._kernel import (
    Basis,
    Event,
    Window,
    claim_methods,
    is_newest_first,
    plain_basis,
    split,
    summarised_run,
)
from online_regression._models.ageing import AgeingModel, clock_from
from online_regression._numbers import Real, require_count, require_positive
from online_regression._state import Fields, read_floats, require, require_pair, write_floats

_EVENT = ("at", "at_lo", "x", "x_lo", "y", "y_lo", "weight")
_values_of = attrgetter(*_EVENT)


@claim_methods
class WindowedRegression(AgeingModel):
    """A line through the last `size` observations, or through those with now − duration < at ≤ now."""

    __slots__ = ()
    _KIND = "windowed"

    def __init__(self, size: int | None = None, *, duration: Real | None = None) -> None:
        if size is not None and duration is None:
            self._start(Window(float(require_count("size", size)), 0.0, False))
        elif duration is not None and size is None:
            self._start(Window(require_positive("duration", duration), split(duration)[1], True))
        else:
            raise TypeError("pass either size or duration")

    @property
    def size(self) -> int | None:
        """How many observations the window holds, if it ages by count."""
        return None if self._state.timed else int(self._state.span)

    @property
    def duration(self) -> float | None:
        """How long the window is, if it ages by time."""
        return float(self._state.span) if self._state.timed else None

    def _basis(self) -> Basis:
        with self._lock:
            return plain_basis(self._state.current().copy())

    def _fields(self) -> Fields:
        # The runs are kept apart because their bounds decide how later sums round.
        window = self._copy_state()
        runs = [_event_texts(run.events[: run.size]) for run in window.runs]
        return {**self._clock_fields(window), "runs": runs, "recent": _event_texts(window.recent_events())}

    @classmethod
    def _from_fields(cls, fields: Fields) -> Self:
        window = clock_from(Window, fields)
        for texts in fields["runs"]:
            events = [_event_from(text, window) for text in texts]
            require(bool(events) and is_newest_first(events), "a run is empty or out of order")
            window.runs.append(summarised_run(events))
        for text in fields["recent"]:
            window.hold(_event_from(text, window))
        require(window.timed or window.current().n <= window.span == int(window.span), "the window overflows its size")
        return cls._holding(window)


def _event_texts(events: list[Event]) -> list[str]:
    return [write_floats(*_values_of(event)) for event in events]


def _event_from(text: str, window: Window) -> Event:
    event = Event()
    values = read_floats(text)
    for name, value in zip(_EVENT, values, strict=True):
        setattr(event, name, value)
    for index in (0, 2, 4):
        require_pair(values[index], values[index + 1], _EVENT[index])
    require(window.could_hold(event), "an event is outside the window or out of range")
    return event
