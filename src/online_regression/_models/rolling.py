"""A sliding window's readings for every row of a table."""

from __future__ import annotations

from array import array
from collections.abc import Iterable
from functools import partial
from math import nan
from sys import maxsize
from typing import Any

from online_regression._columns import Batch
from online_regression._kernel import Basis, Roller, Rows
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
    batch = Batch({"x": xs, "y": ys, "weight": weights}, missing)
    if batch.length < maxsize:
        results = {name: array("d", [nan]) * batch.length for name in results}
    for rows, _ in batch:
        for values in results.values():
            values += array("d", [nan]) * (rows.first_index + rows.length - len(values))
        _roll(roller, rows, {name: memoryview(values)[rows.first_index :] for name, values in results.items()})
    return results


def _roll(roller: Roller, rows: Rows, outputs: dict[str, Any]) -> None:
    slopes, intercepts = outputs.pop("slope", None), outputs.pop("intercept", None)
    roller.roll(rows, slopes, intercepts, partial(_record, outputs) if outputs else None)


def _record(outputs: dict[str, Any], row: int, basis: Basis) -> None:
    fit = Fit(basis)
    for name, values in outputs.items():
        values[row] = getattr(fit, name)
