"""States of any kind, and checkpoint files that survive a crash."""

from __future__ import annotations

import os
import stat
from _thread import RLock
from contextlib import suppress
from typing import Any, NamedTuple

from online_regression._errors import StateError
from online_regression._models.base import Mergeable
from online_regression._models.grouped import GroupedRegression
from online_regression._models.kinds import KINDS
from online_regression._state import VERSION, sealed_text, unseal

MOST_NESTING = 100
_SAVING: dict[tuple[int, int], RLock] = {}  # by process too, since a fork may copy a lock that is held


class Checkpoint(NamedTuple):
    model: Any
    position: Any
    labels: Any


def from_state(state: dict[str, Any]) -> Any:
    """The model, of whatever kind, that `to_state` described. Raises StateError if it cannot be trusted."""
    fields = unseal(state).get("model")
    name = fields.get("kind") if isinstance(fields, dict) else None
    kinds: list[type[Mergeable]] = [*KINDS.values(), GroupedRegression]
    for kind in kinds:
        if name == kind._KIND:
            return kind._restore(VERSION, fields)
    raise StateError(f"the state holds an unknown kind of model: {name!r}")


def save(model: Mergeable, path: str | os.PathLike[str], position: Any = None, labels: Any = None) -> None:
    """Write the model and the caller's place in the stream to a file, atomically and durably.

    `position` and `labels` are any JSON data. The command line keeps column names in `labels`.
    """
    if not isinstance(model, Mergeable):
        raise TypeError(f"save() takes a model and then a path, not {type(model).__name__}")
    _require_json("position", position)
    _require_json("labels", labels)
    target = os.path.realpath(path)
    # Held from reading the model on, so that one thread cannot put an older state in place of another's newer one.
    with _SAVING.setdefault((os.getpid(), hash(target) % 64), RLock()):
        _replace(target, sealed_text({"position": position, "labels": labels, "model": model._fields()}).encode())


def load(path: str | os.PathLike[str]) -> tuple[Any, Any]:
    """The model and the position that `save` wrote. Raises StateError for a damaged, foreign or newer file."""
    return read_checkpoint(path)[:2]


def read_checkpoint(path: str | os.PathLike[str]) -> Checkpoint:
    try:
        state = _read_json(path)
        return Checkpoint(from_state(state), state.get("position"), state.get("labels"))
    except StateError as error:
        raise StateError(f"{os.fspath(path)}: {error}") from None


def _read_json(path: str | os.PathLike[str]) -> Any:
    import json

    with open(path, "rb") as file:
        start = file.read(64)
        if not start:
            raise StateError("the file is empty")
        if b"{" not in start:  # without reading what may be a huge data file
            raise StateError("this is not an online-regression state")
        try:
            return json.loads(start + file.read())
        except RecursionError:
            raise StateError("the file is nested too deeply") from None
        except ValueError as error:
            raise StateError(f"the file is truncated, damaged or not a state: {error}") from None


def _require_json(name: str, value: Any, depth: int = 0) -> None:
    """Refuse what would not come back from JSON as it went in."""
    if depth > MOST_NESTING:
        raise ValueError(f"{name} is nested more than {MOST_NESTING} deep")
    if isinstance(value, dict):
        if not all(isinstance(key, str) for key in value):
            raise ValueError(f"{name} has keys that JSON would turn into strings: make them strings first")
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            _require_json(name, item, depth + 1)
    elif not (value is None or isinstance(value, str | int) or (isinstance(value, float) and value - value == 0)):
        raise ValueError(f"{name} holds {value!r}, which JSON would not keep: use str, int, finite float, list, dict")


def _replace(path: str, data: bytes) -> None:
    """Put the data in place of the file, which is at every moment either wholly old or wholly new."""
    mode = None
    with suppress(FileNotFoundError):
        mode = os.stat(path).st_mode
    if mode is not None and not stat.S_ISREG(mode):
        raise OSError(f"cannot save to {path}: it is not a regular file")
    folder, name = os.path.split(path)
    temporary = os.path.join(folder, f".{name[:50]}.{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            if mode is not None:
                os.chmod(temporary, stat.S_IMODE(mode))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, path)
    except BaseException as error:
        with suppress(OSError):
            os.unlink(temporary)
        if isinstance(error, OSError) and error.errno:
            error.filename = path
        raise
    if os.name == "posix":  # the new name is durable only once its folder is
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
