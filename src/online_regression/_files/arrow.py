"""Fast reading of text with pyarrow.

Arrow's parsers are more lenient than the default reader in places. Text in which that could matter raises a ValueError,
as does text that Arrow refuses, and the default reader takes over. So rows, values and errors are the same either way.
"""

import re
from codecs import BOM_UTF8
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from online_regression._files import delimited
from online_regression._files.cells import EXACT_FLOATS, Keys, Numbers, Times
from online_regression._files.faults import MAX_LINE_BYTES, Doubt
from online_regression._files.table import Table

# One object a line, with too few brackets to be nested deeply.
_PLAIN_JSON = r"\A(?:\{[^\[{\r\n]*(?:[\[{][^\[{\r\n]*){0,30}\}(?:\r?\n|\z))*\z"


def text_columns(data: bytes, table: Table, is_last: bool) -> list[Any]:
    if len(data) > MAX_LINE_BYTES or data.startswith(BOM_UTF8):
        raise Doubt
    text = pa.Array.from_buffers(pa.string(), 1, [None, _int32s(0, len(data)), pa.py_buffer(data)])
    text.validate(full=True)  # as UTF-8
    layout = table.layout
    is_delimited = layout.delimiter is not None
    names = [str(position) for position in layout.positions] if is_delimited else list(layout.names)
    if len(set(names)) < len(names):
        raise Doubt
    if is_delimited:
        _check_delimited(data, text, table, is_last)
    elif layout.mark != "." or not _contains(text, _PLAIN_JSON):
        raise Doubt
    parse = _parse_delimited if is_delimited else _parse_json

    types = {
        n: pa.float64() if isinstance(r, Numbers) else pa.string() for n, r in zip(names, table.readers, strict=True)
    }
    parsed = parse(data, table, types)
    if wide := [name for name in names if types[name] == pa.float64() and _is_wide(parsed[name])]:
        parsed = parse(data, table, types | dict.fromkeys(wide, pa.int64()))
    columns = [converted(parsed[name], reader) for name, reader in zip(names, table.readers, strict=True)]
    if is_delimited and columns[0].null_count and columns[1].null_count:
        # A row of bare separators is blank, not missing. Any line with no visible ASCII besides them may be one.
        filler = rf"(?:[^!-~\r\n]|[\x22\x{ord(layout.delimiter or ''):02x}])"
        if _contains(text, rf"(?:\A|[\r\n]){filler}+(?:[\r\n]|\z)"):
            raise Doubt
    return columns


def _int32s(*values: int) -> Any:
    from array import array

    return pa.py_buffer(array("i", values))


def _contains(strings: Any, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(strings, pattern)).as_py())


def _check_delimited(data: bytes, text: Any, table: Table, is_last: bool) -> None:
    layout = table.layout
    if layout.delimiter not in (",", ";", "\t", "|") or layout.mark in (layout.delimiter, ""):
        raise Doubt
    if is_last and delimited.totals_lines(data, layout):
        raise Doubt
    if b'"' in data:
        field = rf'(?:"(?:[^"]|"")*"|[^"{layout.delimiter}\r\n]*)'
        if not _contains(text, rf"\A{field}(?:[{layout.delimiter}\r\n]{field})*\z"):
            raise Doubt


def _parse_delimited(data: bytes, table: Table, types: dict[str, Any]) -> Any:
    from pyarrow import csv

    layout = table.layout
    names = [str(position) for position in range(layout.fields)]
    trailing = dict.fromkeys(names[len(layout.header) :], pa.string())
    parsed = csv.read_csv(
        pa.BufferReader(data),
        csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
        csv.ParseOptions(delimiter=layout.delimiter, newlines_in_values=b'"' in data),
        csv.ConvertOptions(
            column_types=types | trailing,
            include_columns=[*types, *trailing],
            null_values=list(table.readers[0].missing),  # type: ignore[union-attr]
            decimal_point=layout.mark,
            check_utf8=False,
        ),
    )
    if any(_contains(parsed[name], r"\S") for name in trailing):
        raise Doubt
    return parsed


def _parse_json(data: bytes, table: Table, types: dict[str, Any]) -> Any:
    from pyarrow import json

    parsed = json.read_json(
        pa.BufferReader(data),
        json.ReadOptions(use_threads=False, block_size=len(data) + 1),
        json.ParseOptions(explicit_schema=pa.schema(types), unexpected_field_behavior="ignore"),
    )
    # Arrow takes two objects on a line, and Inf and -NaN in columns that it ignores.
    if (
        parsed.num_rows != data.count(b"\n") + (not data.endswith(b"\n"))
        or re.search(rb"Inf\b", data)
        or b"-NaN" in data
    ):
        raise Doubt
    return parsed


def _is_wide(floats: Any) -> bool:
    """Whether any value may have lost digits. NaN is doubted, since Arrow has spellings of its own for it."""
    bound = magnitude_bound(floats, EXACT_FLOATS)
    if bound != bound:
        raise Doubt
    return bound >= EXACT_FLOATS


def magnitude_bound(floats: Any, limit: float) -> float:
    """The largest magnitude or, as it is ten times quicker, the sum of them if that is below the limit or NaN."""
    magnitudes = pc.abs(floats)
    total = pc.sum(magnitudes, min_count=0).as_py()
    return float(pc.max(magnitudes).as_py() if total >= limit else total)


def converted(column: Any, reader: Numbers | Times | Keys) -> Any:
    """A parsed column as the values that `reader` would give for its text."""
    if isinstance(column, pa.ChunkedArray):
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    if isinstance(reader, Keys):
        return _keys(column, reader)
    if isinstance(reader, Times):
        return _nanoseconds(column, reader)
    column = without(column, list(reader.missing_values))
    if reader.is_weight and (pc.min(column).as_py() or 0) < 0:
        raise Doubt
    return column


def _keys(column: Any, reader: Keys) -> Any:
    encoded = column.dictionary_encode(null_encoding="encode")
    written = encoded.dictionary.to_pylist()
    keys = [reader.read(key or "") for key in written]
    return encoded if keys == written else pa.array(keys, pa.string()).take(encoded.indices)


def _nanoseconds(column: Any, reader: Times) -> Any:
    if pa.types.is_string(column.type):
        column = without(column, list(reader.missing))
        earliest, latest = pc.min_max(column).as_py().values()
        if reader.format or earliest is None or earliest < "1678" or latest >= "2262":  # the span of 64 bits
            raise Doubt
        column = column.cast(pa.timestamp("ns", "UTC" if re.search("[Z+-]", earliest[10:]) else None))
    return column.cast(pa.timestamp("ns", getattr(column.type, "tz", None))).cast(pa.int64())


def without(column: Any, values: list[Any]) -> Any:
    """The column with nulls in place of these values."""
    if not values:
        return column
    if pa.types.is_string(column.type):
        found = pc.is_in(column, pa.array(values, pa.string()))
    elif not pa.types.is_floating(column.type) and any(abs(value) >= EXACT_FLOATS for value in values):
        raise Doubt
    else:
        # A column of floats holds only its nearest value to one such as -999.9.
        kind = pa.float32() if pa.types.is_float32(column.type) else pa.float64()
        floats = [*map(float, values), *[-0.0, 0.0] * (0 in values)]
        found = pc.is_in(column.cast(kind, safe=False), pa.array(floats, kind))
    return pc.if_else(found, pa.nulls(len(column), column.type), column) if pc.any(found).as_py() else column
