"""The model whose observations fade."""

from __future__ import annotations

from math import inf
from typing import Literal, Self

from online_regression._kernel import Basis, Decay, claim_methods
from online_regression._models.ageing import AgeingModel, clock_from, read_time
from online_regression._numbers import Real, require_positive
from online_regression._state import Fields, moments_fields, moments_from, read_floats, require, write_floats


@claim_methods
class DecayingRegression(AgeingModel):
    """A line in which a weight halves every `half_life` observations or, with `clock="time"`, units of `at`.

    Standard errors and intervals allow for the decay.
    """

    __slots__ = ()
    _KIND = "decaying"

    def __init__(self, half_life: Real, clock: Literal["count", "time"] = "count") -> None:
        if clock not in ("count", "time"):
            raise ValueError(f'clock must be "count" or "time", not {clock!r}')
        self._start(Decay(require_positive("half_life", half_life), 0.0, clock == "time"))

    @property
    def half_life(self) -> float:
        return float(self._state.span)

    @property
    def clock(self) -> Literal["count", "time"]:
        return "time" if self._state.timed else "count"

    def _basis(self) -> Basis:
        decay = self._copy_state()
        basis = Basis(decay.moments, decay.squared, decay.count, decay.count_squared)
        basis.scale = decay.discount()
        return basis

    def _fields(self) -> Fields:
        decay = self._copy_state()
        return {
            **self._clock_fields(decay),
            "landmark": write_floats(decay.landmark, decay.landmark_lo),
            "counts": write_floats(decay.count, decay.count_squared),
            "moments": moments_fields(decay.moments),
            "squared": moments_fields(decay.squared),
        }

    @classmethod
    def _from_fields(cls, fields: Fields) -> Self:
        decay = clock_from(Decay, fields)
        decay.landmark, decay.landmark_lo = read_time(fields["landmark"], "the landmark")
        decay.count, decay.count_squared = read_floats(fields["counts"])
        decay.moments.assign(moments_from(fields["moments"]))
        decay.squared.assign(moments_from(fields["squared"]))
        counts = (decay.count, decay.count_squared)
        require(all(0 < count < inf if decay.moments.n else count == 0 for count in counts), "a count is out of range")
        require(not decay.moments.n or -inf < decay.landmark <= decay.now, "the landmark is not in the past")
        return cls._holding(decay)
