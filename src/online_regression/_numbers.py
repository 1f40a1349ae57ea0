"""Which Python objects count as real numbers, and what to tell the caller about those that do not."""

from __future__ import annotations

import operator
from collections.abc import Callable
from math import inf, isfinite, isinf, nan
from typing import Any, SupportsFloat, TypeAlias

Real: TypeAlias = SupportsFloat

LEAST = 5e-324  # stands for a sum of squares that is not zero but has underflowed
FLOOR = 1e-270  # below this a sum of squares may lack terms that underflowed, so it is not read
CEILING = 1e300  # no sum may reach this
MOST_ROWS = 2**62

# Types, such as NumPy's scalars, that one call turns into a float or an int with nothing lost. Filled on first sight.
LOSSLESS: dict[type, Callable[[Any], Any]] = {bool: int}

_ADVICE = {
    "text": "convert it with float()",
    "complex": "pass its real part or its magnitude",
    "time": "pass a number, such as .timestamp(), .total_seconds() or .astype('int64')",
    "other": "pass a float, int, Decimal or Fraction",
}
_NUMPY_KINDS = {"U": "text", "S": "text", "T": "text", "c": "complex", "M": "time", "m": "time"}


def not_real(what: str, kind: str) -> TypeError:
    """The error for a value or a column, where `kind` is a key of the advice table or a NumPy dtype kind."""
    advice = _ADVICE.get(_NUMPY_KINDS.get(kind, kind), _ADVICE["other"])
    return TypeError(f"expected a real number, not {what}: {advice}")


def is_missing(value: object) -> bool:
    """True for None, pandas' NA, NumPy's masked constant and Arrow's nulls."""
    return value is None or type(value).__name__ in ("NAType", "MaskedConstant") or not getattr(value, "is_valid", True)


def unwrap(value: Any) -> Any:
    """The value as a float, an int, or another type that has `as_integer_ratio`."""
    kind = getattr(getattr(value, "dtype", None), "kind", None)
    if kind is not None and getattr(value, "ndim", 1) == 0 and not is_missing(value):
        if hasattr(value, "__len__") and not isinstance(value, str | bytes):  # an array with no dimensions
            return unwrap(value[()])
        if kind in "iub" or (kind == "f" and value.itemsize <= 8):
            convert: Any = float if kind == "f" else int if kind == "b" else operator.index
            LOSSLESS[type(value)] = convert
            return convert(value)
    if hasattr(value, "as_integer_ratio") and kind in (None, "f"):
        return value
    if hasattr(value, "as_py"):
        return unwrap(value.as_py())
    if kind is None:
        import numbers

        if isinstance(value, numbers.Real):
            return int(value) if isinstance(value, numbers.Integral) else float(value)
        is_time = any(base.__module__ == "datetime" for base in type(value).__mro__)
        is_text = isinstance(value, str | bytes)
        kind = "time" if is_time else "text" if is_text else "complex" if isinstance(value, complex) else "other"
    raise not_real("None" if value is None else type(value).__name__, kind if getattr(value, "ndim", 0) == 0 else "")


def split_wide(value: object) -> tuple[float, float]:
    """Any real number as the nearest float, and the float nearest to what that leaves over."""
    number = unwrap(value)
    try:
        high = float(number)
    except OverflowError:
        return (inf if number > 0 else -inf), 0.0
    except ValueError:  # a signalling NaN
        return nan, 0.0
    if high == 0.0 or not isfinite(high):
        return high, 0.0
    return split_ratio(*number.as_integer_ratio())


def split_ratio(numerator: int, denominator: int) -> tuple[float, float]:
    high = numerator / denominator
    high_numerator, high_denominator = high.as_integer_ratio()
    return high, (numerator * high_denominator - high_numerator * denominator) / (denominator * high_denominator)


def place(index: int) -> str:
    """Where a value stands, for a message. A negative index means that it is not in a batch."""
    return f" at index {index}" if index >= 0 else ""


def refusal(x: float, y: float, weight: float, at: float = 0.0, index: int = -1) -> ValueError:
    """The error for an observation that a model would not take."""
    values = {"x": x, "y": y, "weight": weight, "at": at}
    for name, value in values.items():
        if isinf(value):
            return ValueError(f"{name}{place(index)} is infinite, or too large for a float")
    if weight < 0:
        return ValueError(f"weight{place(index)} is negative: {weight!r}")
    for name, value in values.items():
        if value != value:
            advice = ' or missing: pass missing="skip" to leave such rows out' if index >= 0 else ""
            return ValueError(f"{name}{place(index)} is NaN{advice}")
    return ValueError(
        f"x = {x!r}, y = {y!r}, weight = {weight!r}{place(index)} would overflow the model: rescale the data"
    )


def overflow(first_index: int) -> ValueError:
    """The error for rows that would each be taken, but not together with what came before."""
    return ValueError(f"the rows from index {first_index} on would overflow the model: rescale the data")


def require_count(name: str, value: int, least: int = 1) -> int:
    """A setting that must be a whole number."""
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}")
    if not least <= value < 2**53:
        raise ValueError(f"{name} must be at least {least} and below 2**53, not {value}")
    return operator.index(value)


def require_positive(name: str, value: Real) -> float:
    """A setting that must be a positive, finite number."""
    number = split_wide(value)[0]
    if not 0.0 < number < inf:
        raise ValueError(f"{name} must be positive and finite, not {value}")
    return number
