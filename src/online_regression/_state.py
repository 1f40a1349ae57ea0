"""The stored format: its envelope, and the fields that all models share. docs/state-format.md describes it."""

from __future__ import annotations

from math import isfinite
from operator import attrgetter
from typing import Any

from online_regression._errors import StateError
from online_regression._kernel import Basis, Moments
from online_regression._numbers import CEILING, MOST_ROWS

FORMAT = "online-regression"
VERSION = 1

Fields = dict[str, Any]

_PAIRED = ("weight", "x", "y", "sxx", "sxy", "sse")
_SUMS = (*(name + part for name in _PAIRED for part in ("", "_lo")), "sse_doubt")
_sums_of = attrgetter(*_SUMS)


def seal(contents: Fields) -> Fields:
    """The contents with the format's name, its version and a checksum."""
    state = {"format": FORMAT, "version": VERSION, **contents}
    return {**state, "checksum": _checksum(_canonical(state))}


def sealed_text(contents: Fields) -> str:
    """`seal(contents)` as JSON, made from the very text that the checksum covers."""
    text = _canonical({"format": FORMAT, "version": VERSION, **contents})
    return f'{text[:-1]},"checksum":"{_checksum(text)}"}}'


def unseal(state: Any) -> Fields:
    """The state, once its envelope has been checked."""
    if not isinstance(state, dict) or state.get("format") != FORMAT:
        raise StateError("this is not an online-regression state")
    require_version(state.get("version"))
    try:
        checksum = _checksum(_canonical({name: value for name, value in state.items() if name != "checksum"}))
    except RecursionError:
        raise StateError("the state is nested too deeply") from None
    except (TypeError, ValueError) as error:
        raise StateError(f"the state is not plain JSON data: {error}") from None
    if state.get("checksum") != checksum:
        raise StateError("the state was altered or damaged: its checksum does not match")
    return state


def require_version(version: object) -> None:
    if type(version) is not int or version < 1:
        raise StateError("the state is damaged: it has no valid format version")
    if version > VERSION:
        raise StateError(f"the state has format version {version}, newer than {VERSION}: upgrade online-regression")


def _canonical(state: Fields) -> str:
    import json

    return json.dumps(state, sort_keys=True, separators=(",", ":"), allow_nan=False, check_circular=False)


def _checksum(text: str) -> str:
    import hashlib

    return "sha256:" + hashlib.sha256(text.encode()).hexdigest()


def require(condition: bool, fault: str) -> None:
    if not condition:
        raise StateError(f"the state is impossible: {fault}")


def write_floats(*values: float) -> str:
    """Hexadecimal, which no JSON tool on the way will round."""
    return " ".join(map(float.hex, values))


def read_floats(text: str) -> list[float]:
    return list(map(float.fromhex, text.split()))


def read_count(value: object, name: str) -> int:
    require(type(value) is int and 0 <= value <= MOST_ROWS, f"{name} is not a count")
    return value  # type: ignore[return-value]


def require_pair(high: float, low: float, name: str) -> None:
    require(isfinite(high), f"{name} is not finite")
    require(abs(low) <= 1e-12 * abs(high) + 1e-300, f"the rounding error of {name} is too large")


def moments_fields(moments: Moments) -> Fields:
    return {"n": moments.n, "sums": write_floats(*_sums_of(moments))}


def moments_of(n: int, sums: list[float]) -> Moments:
    moments = Moments()
    moments.n = n
    for name, value in zip(_SUMS, sums, strict=True):
        setattr(moments, name, value)
    return moments


def moments_from(fields: Fields) -> Moments:
    sums = read_floats(fields["sums"])
    moments = moments_of(read_count(fields["n"], "n"), sums)
    for name, high, low in zip(_PAIRED, sums[::2], sums[1::2], strict=False):
        require_pair(high, low, name)
    require(moments.sxx >= 0 and moments.sse >= 0 and 0 <= moments.sse_doubt < CEILING, "a sum of squares is negative")
    require(moments.weight > 0 if moments.n else not any(sums), "the count and the weight disagree")
    require(moments.sxx > 0 or moments.sxy == 0, "x covaries with y but never varied")
    require(moments.n > 1 or moments.sxx == moments.sse == 0, "a single observation has a spread")
    return moments


_BASIS_FLOATS = ("count", "count_squared", "scale", "df", "slope", "intercept", "ss_model", "ss_total")


def basis_fields(basis: Basis) -> Fields:
    """A snapshot's fields, for comparing and pickling it."""
    summaries = [moments_fields(basis.moments), moments_fields(basis.squared)]
    return {"summaries": summaries, "floats": write_floats(*attrgetter(*_BASIS_FLOATS)(basis))}


def basis_from(fields: Fields) -> Basis:
    moments, squared = (moments_of(summary["n"], read_floats(summary["sums"])) for summary in fields["summaries"])
    count, count_squared, *overrides = read_floats(fields["floats"])
    basis = Basis(moments, squared, count, count_squared)
    for name, value in zip(_BASIS_FLOATS[2:], overrides, strict=True):
        setattr(basis, name, value)
    return basis
