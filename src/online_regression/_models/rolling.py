"""A sliding window's readings for every row of a table."""

from __future__ import annotations

from array import array
from collections.abc import Iterable
from functools import partial
from math import nan

from online_regression._columns import Batch
from online_regression._kernel import Basis, Roller
from online_regression._models.base import Missing, Numbers
from online_regression._numbers import require_count
from online_regression._readings import PROPERTIES, Fit


def rolling(
    xs: Numbers,
    ys: Numbers,
    size: int = 1000,
    min_n: int = 2,
    missing: Missing = "raise",
    readings: Iterable[str] = ("slope", "intercept"),
    weights: Numbers | None = None,
) -> dict[str, array[float]]:
    """For each row, the named readings of the fit to that row and the `size − 1` before it.

    A skipped row keeps its place in the window. Where a window holds fewer than `min_n` observations, all are NaN.
    """
    roller = Roller(require_count("size", size), require_count("min_n", min_n, least=0))
    if min_n > max(size, 2):
        raise ValueError(f"min_n is {min_n}, more than a window of {size} can hold")
    results = {name: array("d") for name in ([readings] if isinstance(readings, str) else readings)}
    for name in results:
        if name not in PROPERTIES:
            raise ValueError(f"{name!r} is not a reading; choose from {', '.join(PROPERTIES)}")
    for rows, _ in Batch({"x": xs, "y": ys, "weight": weights}, missing):
        chunk = {name: array("d", [nan]) * rows.length for name in results}
        others = [(name, values) for name, values in chunk.items() if name not in ("slope", "intercept")]
        roller.roll(rows, chunk.get("slope"), chunk.get("intercept"), partial(_record, others) if others else None)
        for name, values in chunk.items():
            results[name] += values
    return results


def _record(columns: list[tuple[str, array[float]]], row: int, basis: Basis) -> None:
    fit = Fit(basis)
    for name, values in columns:
        values[row] = getattr(fit, name)
