"""Whatever a caller passes as columns, cut into chunks that the kernel can read.

Libraries are recognised by the methods of their types, so none is imported.
"""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterator, Mapping, Set
from itertools import islice
from sys import maxsize
from typing import Any, NamedTuple

from online_regression._kernel import (
    BUFFER_CHUNK,
    FORMATS,
    OBJECT_CHUNK,
    PLAIN_ARRAYS,
    Column,
    Rows,
    column_of,
    is_readable,
)
from online_regression._numbers import not_real

# The values, in one of FORMATS, and a byte a row that marks the missing ones.
Buffers = tuple[Any, Any]


def _numpy_buffers(part: Any) -> Buffers | None:
    dtype = part.dtype
    if dtype.char == "d" and dtype.isnative and part.flags.aligned:
        return memoryview(part), None
    if dtype.kind not in "fiub" or dtype.itemsize > 8 or (dtype.str[1:] == "u8" and part.max() >= 2**63):
        return None
    code = dtype.char if dtype.char in FORMATS else "d" if dtype.kind == "f" else "q"
    return memoryview(part.astype(code, order="C", copy=not part.flags.aligned)), None


def _with_mask(values: Any, mask: Any) -> Buffers | None:
    buffers = _numpy_buffers(values)
    return buffers and (buffers[0], memoryview(mask.astype("B", order="C")) if mask.any() else None)


def _masked_buffers(part: Any) -> Buffers | None:
    return _with_mask(part.data, part.mask)


def _pandas_buffers(part: Any) -> Buffers | None:
    dtype = getattr(part.dtype, "numpy_dtype", None)
    if dtype is None or dtype.kind not in "fiub":
        return None
    return _with_mask(part.to_numpy(dtype=dtype, na_value=dtype.type(0)), part.isna())


def _polars_buffers(part: Any) -> Buffers | None:
    if not (part.dtype.is_float() or part.dtype.is_integer()) or "128" in str(part.dtype):
        return None
    try:
        if part.null_count() and part.dtype.is_integer():
            return _with_mask(part.fill_null(0).to_numpy(), part.is_null().to_numpy())
        return _numpy_buffers(part.to_numpy())
    except ImportError:  # Polars shows its buffers only through NumPy
        return None


_ARROW_FORMATS = {"double": "d", "float": "f", "int32": "i", "int64": "q"}


def _arrow_view(part: Any, code: Any) -> Any:
    width = array(code).itemsize
    return memoryview(part.buffers()[1])[part.offset * width : (part.offset + len(part)) * width].cast(code)


def one_arrow_array(part: Any) -> Any:
    if not hasattr(part, "chunks"):
        return part
    return part.chunk(0) if part.num_chunks == 1 else part.combine_chunks()


def arrow_buffers(part: Any) -> Buffers | None:
    name = str(part.type)
    if name not in _ARROW_FORMATS:
        if not name.startswith(("int", "uint", "bool")):
            return None
        try:
            part, name = part.cast("int64"), "int64"
        except ValueError:  # beyond 2**63
            return None
    part = one_arrow_array(part)
    mask = _arrow_view(part.is_null().cast("uint8"), "B") if part.null_count else None
    return _arrow_view(part, _ARROW_FORMATS[name]), mask


def _view_buffers(part: Any) -> Buffers | None:
    return (part, None) if is_readable(part) else None


class Kind(NamedTuple):
    """How to read a slice of one type of column: as buffers if it can be, and as Python objects."""

    buffers: Callable[[Any], Buffers | None] | None
    objects: Callable[[Any], list[Any]]


_NUMPY = Kind(_numpy_buffers, lambda part: part.tolist())
_MASKED = Kind(_masked_buffers, _NUMPY.objects)
_PANDAS = Kind(_pandas_buffers, lambda part: list(part.astype(object)))
_POLARS = Kind(_polars_buffers, lambda part: part.to_list())
ARROW = Kind(arrow_buffers, lambda part: part.to_pylist())
_VIEW = Kind(_view_buffers, list)
_SEQUENCE = Kind(None, list)
_ITERATOR = Kind(None, list)


def _recognise(name: str, column: Any) -> tuple[Kind, Any]:
    """The column's kind, and the object to slice or iterate."""
    cls = type(column)
    if cls is list or cls is tuple or cls is range:
        return _SEQUENCE, column
    if getattr(column, "ndim", 1) != 1 or len(getattr(column, "shape", ())) > 1:
        raise ValueError(f"{name} must have one dimension, not the shape {column.shape}: pass one column, or .ravel()")
    if hasattr(cls, "__array_interface__") and hasattr(cls, "astype"):
        if column.dtype.kind not in "fiubO" and name != "keys":
            raise TypeError(f"{name}: {not_real(str(column.dtype), column.dtype.kind)}")
        if column.dtype.kind in "Mm":  # tolist() would turn these into integers
            return _SEQUENCE, column
        if cls.__name__ == "ndarray":
            PLAIN_ARRAYS.add(cls)
        return (_MASKED if hasattr(cls, "filled") else _NUMPY), column
    if hasattr(cls, "isna"):
        if hasattr(column.dtype, "newbyteorder"):  # a NumPy dtype; to_numpy() could round any other through floats
            return _recognise(name, column.to_numpy())
        if name == "keys" and getattr(column.dtype, "storage", None) == "pyarrow":
            return ARROW, getattr(column, "array", column).__arrow_array__()
        return _PANDAS, getattr(column, "array", column)
    if hasattr(cls, "to_pylist"):
        return ARROW, column
    if hasattr(cls, "rechunk") and hasattr(cls, "null_count"):
        return _POLARS, column
    if hasattr(cls, "__array__"):
        return _recognise(name, column.__array__())
    if isinstance(column, array | memoryview):
        view = memoryview(column)
        if len(view.format) > 1 or view.format in "uw":
            raise TypeError(f"{name} is a buffer of format {view.format!r}: pass native numbers, or a NumPy array")
        return _VIEW, view
    if (isinstance(column, str | bytes | Mapping | Set) and not hasattr(cls, "mapping")) or not _is_iterable(cls):
        raise TypeError(f"{name} must be a column, such as a list or an array, not {cls.__name__}")
    return _ITERATOR, iter(column)


def _is_iterable(cls: type) -> bool:
    return hasattr(cls, "__iter__") or hasattr(cls, "__getitem__")


class Batch:
    """The columns of one call, checked against each other. Iterating gives each chunk's `Rows` and its keys."""

    def __init__(self, columns: dict[str, Any], missing: str) -> None:
        """`columns` has "x" and "y", and may have "weight", "at" and "keys", where None means that there is none."""
        if missing not in ("raise", "skip"):
            raise ValueError(f'missing must be "raise" or "skip", not {missing!r}')
        self.skip = missing == "skip"
        given = {name: column for name, column in columns.items() if column is not None or name in ("x", "y", "keys")}
        self.sources = {name: _recognise(name, column) for name, column in given.items()}
        lengths = {name: len(column) for name, (kind, column) in self.sources.items() if kind is not _ITERATOR}
        if len(set(lengths.values())) > 1:
            raise _unequal(lengths)
        indexes = [column.index for column in given.values() if hasattr(type(column), "iloc")]
        if not all(indexes[0].equals(index) for index in indexes[1:]):
            raise ValueError("the pandas columns have different indexes: align them, or pass .to_numpy()")
        self.length = lengths["x"] if len(lengths) == len(given) else maxsize
        self.in_buffers = all(kind.buffers for kind, _ in self.sources.values())
        # A list that fits in one chunk is cut as an array would be, so that a file's readers agree to the bit.
        self.chunk_size = BUFFER_CHUNK if self.in_buffers or self.length <= BUFFER_CHUNK else OBJECT_CHUNK

    def __iter__(self) -> Iterator[tuple[Rows, Any]]:
        for start in range(0, self.length, self.chunk_size):
            rows, keys = self.chunk(start)
            if rows.length == 0:
                return
            yield rows, keys

    def chunk(self, start: int) -> tuple[Rows, Any]:
        """The rows from `start` on. Unless a column is an iterator, chunks can be read in any order."""
        stop = start + self.chunk_size
        parts = {name: self._part(name, start) for name in self.sources}
        lengths = {name: start + len(part) for name, part in parts.items()}
        if len(set(lengths.values())) > 1:
            raise _unequal(lengths, "at least " if max(lengths.values()) == stop else "")
        keys = parts.pop("keys", None)
        columns = {name: _column(*self.sources[name], part, name, start) for name, part in parts.items()}
        return Rows(columns["x"], columns["y"], columns.get("weight"), columns.get("at"), start, self.skip), keys

    def _part(self, name: str, start: int) -> Any:
        kind, column = self.sources[name]
        if kind is _ITERATOR:
            return list(islice(column, self.chunk_size))
        if type(column) is list and name != "keys":
            column = range(len(column))  # the numbers are read in place, since a slice would cost as much again
        return column[start : start + self.chunk_size]


def _column(kind: Kind, column: Any, part: Any, name: str, start: int) -> Column:
    if type(column) is list:
        return column_of(column, start, len(part), name, start)
    buffers = kind.buffers(part) if kind.buffers and len(part) else None
    if buffers:
        return Column(buffers[0], None, buffers[1])
    return column_of(part if type(part) is list else kind.objects(part), 0, len(part), name, start)


def _unequal(lengths: dict[str, int], qualifier: str = "") -> ValueError:
    longest = max(lengths.values())
    sizes = ", ".join(f"{name} has {qualifier if size == longest else ''}{size}" for name, size in lengths.items())
    return ValueError(f"the columns have unequal lengths: {sizes}")
