"""Results to standard output, and everything else to standard error."""

import json
import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from online_regression._text import printable

PROGRAM = "online-regression"
_GROUP_READINGS = ("n", "slope", "intercept", "slope_stderr", "slope_p_value", "r_squared")


class Failure(Exception):
    """The command ends with this message and exit status 1."""


def note(message: str) -> None:
    print(f"{PROGRAM}: {printable(message)}", file=sys.stderr)


def print_json(fields: Mapping[str, Any]) -> None:
    print(json.dumps({name: _finite(value) for name, value in fields.items()}, allow_nan=False))


def _finite(value: Any) -> Any:
    if isinstance(value, tuple):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def shown(value: Any, digits: int = 6) -> str:
    if isinstance(value, float):
        return "-" if math.isnan(value) else f"{value:.{digits}g}"
    return printable(str(value)) or "(none)"


def print_table(header: Sequence[str], rows: Sequence[Sequence[Any]], digits: int = 6) -> None:
    lines = [[shown(value, digits) for value in row] for row in (header, *rows)]
    first, *others = (max(map(len, column)) for column in zip(*lines, strict=True))
    for label, *cells in lines:
        print(label.ljust(first), *map(str.rjust, cells, others), sep="  ")


def groups_of(model: Any) -> list[tuple[Any, Any]]:
    """Each key and its model, in the keys' order. A single model has the key None."""
    return sorted(model.items(), key=lambda item: str(item[0])) if isinstance(model, Mapping) else [(None, model)]


def keyed(key: Any, fields: Mapping[str, Any]) -> dict[str, Any]:
    return {**fields} if key is None else {"group": key, **fields}


def print_model(model: Any, axes: tuple[str, str], by: str | None, as_json: bool) -> None:
    if as_json:
        for key, fit in groups_of(model):
            print_json(keyed(key, fit.to_dict()))
    elif isinstance(model, Mapping):
        print(printable(f"{axes[1]} against {axes[0]}"), end="\n\n")
        rows = [[key, *(getattr(fit, name) for name in _GROUP_READINGS)] for key, fit in groups_of(model)]
        print_table([by or "group", *_GROUP_READINGS], rows)
    else:
        print(model.summary(x=axes[0], y=axes[1]))


def _fits(model: Any) -> Iterable[Any]:
    return model.values() if isinstance(model, Mapping) else [model]


def has_line(model: Any) -> bool:
    return not all(math.isnan(fit.slope) for fit in _fits(model))


def require_line(model: Any) -> None:
    if not has_line(model):
        where = " in any group" if isinstance(model, Mapping) else ""
        reason = "x does not vary" if any(fit.n > 1 for fit in _fits(model)) else "there are fewer than two usable rows"
        raise Failure(f"no line to report{where}: {reason}")


def row_counts(read: int, skipped: int, bad: int = 0) -> str:
    def rows(count: int) -> str:
        return f"{count:,} row{'s' * (count != 1)}"

    return f"{rows(read)} read, {rows(skipped)} skipped" + (f" ({bad:,} bad)" if bad else "")
