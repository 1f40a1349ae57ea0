"""Group keys: what is allowed, and a batch's keys numbered in the order of their first appearance."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Callable
from itertools import count, islice
from typing import Any, TypeAlias

from online_regression._columns import ARROW, Kind, arrow_buffers, one_arrow_array
from online_regression._kernel import KeyTable
from online_regression._numbers import is_missing, place

Key: TypeAlias = "str | int | tuple[Key, ...]"
MISSING = -1


def checked_key(key: Any, index: int = -1) -> Key:
    """The key as plain str, int or tuple, which is how it will come back from storage."""
    if type(key) is str or type(key) is int:
        return key
    if isinstance(key, tuple):
        return tuple(checked_key(part, index) for part in key)
    if isinstance(key, str):
        return str.__str__(key)
    kind = getattr(getattr(key, "dtype", None), "kind", "i")
    if hasattr(key, "__index__") and not isinstance(key, bool) and kind in "iu":
        return int(key)
    raise TypeError(f"a key must be a str, an int or a tuple of them, not {type(key).__name__}{place(index)}")


def stored_key(key: Key) -> Any:
    return [stored_key(part) for part in key] if isinstance(key, tuple) else key


def restored_key(stored: Any) -> Key:
    return tuple(restored_key(part) for part in stored) if isinstance(stored, list) else checked_key(stored)


class KeyCoder:
    """Gives each distinct key of one batch a code. `codes` has the keys in the order of their codes."""

    def __init__(self, kind: Kind, skip: bool) -> None:
        self.kind, self.skip = kind, skip
        self.codes: defaultdict[Key, int] = defaultdict(count().__next__)
        self.integers = KeyTable()

    def keys_from(self, code: int) -> list[Key]:
        return list(islice(reversed(self.codes), len(self.codes) - code))[::-1]

    def encode(self, part: Any, first_index: int) -> Any:
        """The codes of one chunk of keys, as 64-bit integers."""
        if self.kind is ARROW and not part.null_count and str(part.type).startswith(("string", "large_s", "dict")):
            part = one_arrow_array(part).dictionary_encode()
            if not part.dictionary.null_count:
                names = part.dictionary.to_pylist()
                return _codes(
                    KeyTable(), arrow_buffers(part.indices), lambda index: self.codes[checked_key(names[index])]
                )
        buffers = self.kind.buffers and self.kind.buffers(part)
        if buffers and buffers[0].format in "ilq" and buffers[1] is None and "bool" not in _type_name(part):
            return _codes(self.integers, buffers, self.codes.__getitem__)
        keys = self.kind.objects(part)
        if set(map(type, keys)) <= {str, int}:
            return array("q", map(self.codes.__getitem__, keys))
        return array("q", (self._code(key, first_index + row) for row, key in enumerate(keys)))

    def _code(self, key: Any, index: int) -> int:
        if not (is_missing(key) or (isinstance(key, float) and key != key)):
            return self.codes[checked_key(key, index)]
        if not self.skip:
            raise ValueError(f'the key{place(index)} is missing: pass missing="skip" to leave such rows out')
        return MISSING


def _codes(table: KeyTable, buffers: Any, code_of: Callable[[int], int]) -> Any:
    codes = array("q", [0]) * len(buffers[0])
    table.encode(buffers[0], codes, code_of)
    return codes


def _type_name(part: Any) -> str:
    return str(getattr(part, "dtype", getattr(part, "type", ""))).lower()
