"""What a saved state remembers about its columns."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from online_regression import save
from online_regression._cli.output import Failure
from online_regression._errors import StateError
from online_regression._files.layout import folded
from online_regression._files.options import SECONDS_PER, Options
from online_regression._storage import read_checkpoint


class Labels(NamedTuple):
    """None stands for what is not known, as in a state that the library saved, and agrees with anything."""

    x: str | None = None
    y: str | None = None
    weight: str | None = None  # "" for no such column
    by: str | None = None
    x_unit: str | None = None  # "" for numbers
    y_unit: str | None = None
    date_format: str | None = None

    @classmethod
    def of(cls, options: Options, units: Sequence[str | None] | None) -> "Labels":
        x_unit, y_unit = (unit or "" for unit in units) if units else (None, None)
        return cls(options.x, options.y, options.weight or "", options.by or "", x_unit, y_unit, options.date_format)

    def joined(self, other: "Labels", where: str) -> "Labels":
        """What the two know together, if they agree. `where` names the other."""
        for field, mine, theirs in zip(self._fields[:-1], self, other, strict=False):
            if mine is not None and theirs is not None and folded(mine) != folded(theirs):
                what = f"the time unit of {field[0]}" if field.endswith("_unit") else f"the {field} column"
                raise Failure(f"{where}: {what} is {_shown(theirs)} here, which does not agree with {_shown(mine)}")
        return Labels(*(theirs if mine is None else mine for mine, theirs in zip(self, other, strict=True)))

    @property
    def axes(self) -> tuple[str, str]:
        return _axis(self.x or "x", self.x_unit), _axis(self.y or "y", self.y_unit)


def _shown(label: str) -> str:
    return repr(label) if label else "none"


def _axis(name: str, unit: str | None) -> str:
    return f"{name} [{unit}s since 1970]" if unit else name


def save_labelled(model: Any, path: str, labels: Labels, position: Any = None) -> None:
    try:
        save(model, path, position=position, labels=labels._asdict())
    except OSError as error:
        raise Failure(f"{path}: cannot save the state: {error.strerror or error}") from error


def load_labelled(path: str) -> tuple[Any, Labels, Any]:
    """The model, its labels and its position."""
    model, position, stored = read_checkpoint(path)
    stored = stored if isinstance(stored, dict) else {}
    labels = Labels(*(value if isinstance(value := stored.get(field), str) else None for field in Labels._fields))
    if not {labels.x_unit, labels.y_unit} <= {None, "", *SECONDS_PER}:
        raise StateError(f"{path}: the time unit is unknown")
    return model, labels, position
