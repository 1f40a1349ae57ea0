"""What all models share: copying, comparing, adding, storing, and taking a batch all or nothing."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, TypeAlias

from online_regression._columns import Batch
from online_regression._errors import StateError
from online_regression._kernel import COMPILED, Rows, feed, holding
from online_regression._numbers import require_count
from online_regression._readings import Readings
from online_regression._state import VERSION, Fields, require_version, seal, unseal

# Any iterable of numbers. Arrays and data frames' columns are read without iterating.
Numbers: TypeAlias = Iterable[Any]
Missing: TypeAlias = Literal["raise", "skip"]


class Mergeable:
    """The operators and the storing that follow from `copy`, `merge` and a model's fields."""

    __slots__ = ()
    __hash__: ClassVar[None] = None  # type: ignore[assignment]
    _KIND: ClassVar[str]

    def copy(self) -> Self:
        raise NotImplementedError

    def merge(self, other: Self) -> None:
        raise NotImplementedError

    def _fields(self) -> Fields:
        """The whole state as JSON data, with its kind."""
        raise NotImplementedError

    @classmethod
    def _from_fields(cls, fields: Fields) -> Self:
        raise NotImplementedError

    def _require_same_kind(self, other: object) -> None:
        if getattr(other, "_KIND", None) != self._KIND or isinstance(other, type):
            raise TypeError(f"cannot merge {type(other).__name__} into {type(self).__name__}: the kinds must match")

    def to_state(self) -> dict[str, Any]:
        """The model as plain JSON data, from which `from_state` restores every bit."""
        return seal({"model": self._fields()})

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        """The model that `to_state` described, which must be of this kind."""
        return cls._restore(VERSION, unseal(state).get("model"))

    @classmethod
    def _restore(cls, version: int, fields: Any) -> Self:
        require_version(version)
        try:
            if fields["kind"] != cls._KIND:
                raise StateError(f"the state is of kind {fields['kind']!r}, not {cls._KIND!r}")
            return cls._from_fields(fields)
        except StateError:
            raise
        except KeyError as error:
            raise StateError(f"the state lacks the field {error}") from None
        except (TypeError, ValueError, AttributeError, OverflowError, RecursionError) as error:
            raise StateError(f"the state is malformed: {error}") from None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self)._restore, (VERSION, self._fields()), getattr(self, "__dict__", None)

    def __eq__(self, other: object) -> bool:
        return self._fields() == other._fields() if isinstance(other, Mergeable) else NotImplemented

    def __iadd__(self, other: Self) -> Self:
        self.merge(other)
        return self

    def __add__(self, other: Self) -> Self:
        if not isinstance(other, Mergeable):
            return NotImplemented
        return self.copy().__iadd__(other)

    def __radd__(self, other: Literal[0]) -> Self:
        # sum() starts from 0.
        return self.copy() if type(other) is int and other == 0 else NotImplemented


class Model(Readings, Mergeable):
    """One line's model. Its `_state` has `copy()`, `absorb(other)` and `is_untouched()`, and is guarded by `_lock`."""

    __slots__ = ()
    _state: Any
    _lock: Any

    def _start(self, state: Any) -> None:
        raise NotImplementedError

    def _empty_state(self) -> Any:
        raise NotImplementedError

    def _batch_state(self) -> Any:
        """An empty state in which to gather a batch for this model."""
        return self._empty_state()

    @staticmethod
    def _feed(rows: Rows, states: list[Any], codes: Any) -> None:
        feed(rows, states, codes)

    def _require_time(self, has_time: bool) -> None:
        if has_time:
            raise TypeError(f"this {type(self).__name__} does not age by time, so it takes no `at`")

    def _require_mergeable(self, other: Any) -> None:
        self._require_same_kind(other)

    if TYPE_CHECKING:

        @classmethod
        def _holding(cls, state: Any) -> Self: ...

    else:
        _holding = classmethod(holding)

    def _copy_state(self) -> Any:
        with self._lock:
            return self._state.copy()

    def _append(self, state: Any) -> None:
        """Take in a state that nothing else holds, all or nothing."""
        with self._lock:
            if COMPILED:  # nothing interrupts the call
                absorbed = self._state.absorb(state)
            else:
                trial = self._state.copy()
                if absorbed := trial.absorb(state):
                    self._state = trial
        if not absorbed:
            raise ValueError("the data would overflow the model: rescale them")

    def _update_many(self, batch: Batch, workers: int) -> None:
        require_count("workers", workers)
        state = self._batch_state()
        for rows, _ in batch:
            self._feed(rows, [state], None)
        self._append(state)

    def merge(self, other: Self) -> None:
        """Add all the observations of a model of the same kind and settings, which stays as it is."""
        self._require_mergeable(other)
        self._append(other._copy_state())

    def copy(self) -> Self:
        """An independent model in the same state."""
        twin = self._holding(self._copy_state())
        if hasattr(self, "__dict__"):  # a subclass's own attributes
            vars(twin).update(vars(self))
        return twin

    def clear(self) -> None:
        """Forget every observation, and keep the settings."""
        with self._lock:
            self._state = self._empty_state()
