"""Parquet, read with pyarrow a row group at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from online_regression._files.arrow import converted, magnitude_bound, without
from online_regression._files.cells import Keys, Numbers, Times
from online_regression._files.faults import MAX_MAGNITUDE, Doubt, Fault
from online_regression._files.layout import Layout, positions_of
from online_regression._files.options import Options
from online_regression._files.table import SAMPLE_ROWS, Table, decide_cells

TASK_ROWS = 1 << 18
BATCH_ROWS = 1 << 16


@contextmanager
def _opened(path: str) -> Iterator[Any]:
    try:
        with pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False, page_checksum_verification=True) as file:
            yield file
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise Fault(f"the Parquet file is damaged or cut short ({str(error).strip()})") from error


def find_table(path: str, options: Options) -> tuple[Table, list[list[int]]]:
    """The table, and its row groups in runs that are worth a task each."""
    with _opened(path) as file:
        schema = file.schema_arrow
        names = [schema.names[position] for position in positions_of(options.columns, schema.names)]
        for name in names:
            if pa.types.is_nested(kind := schema.field(name).type):
                raise Fault(f"the values are of type {kind}, not numbers, dates or text", column=name)
        first = next(file.iter_batches(SAMPLE_ROWS, columns=names, use_threads=False), None)
        sample = [] if first is None else text_rows([first[name] for name in names], options.decimal)
        dated = [_is_time(schema.field(name).type) for name in names[:2]]
        runs: list[list[int]] = []
        rows = TASK_ROWS
        for group in range(file.num_row_groups):
            if rows >= TASK_ROWS:
                runs.append([])
                rows = 0
            runs[-1].append(group)
            rows += file.metadata.row_group(group).num_rows
    layout = decide_cells(Layout(names, schema.names), sample, options).layout
    is_time = [typed or shown for typed, shown in zip(dated, layout.is_time, strict=True)]
    return Table(layout._replace(is_time=is_time), options), runs


def batches(path: str, table: Table, groups: list[int]) -> Iterator[list[Any]]:
    with _opened(path) as file:
        for batch in file.iter_batches(BATCH_ROWS, groups, list(table.layout.names), use_threads=False):
            yield [
                _plain(batch[name], name, reader)
                for name, reader in zip(table.layout.names, table.readers, strict=True)
            ]


def _plain(column: Any, name: str, reader: Numbers | Times | Keys) -> Any:
    """The column, in a form that both `typed_columns` and `text_rows` read alike."""
    kind = column.type
    if pa.types.is_floating(kind) and isinstance(reader, Numbers):
        return without(column.cast(pa.float32()) if pa.types.is_float16(kind) else column, list(reader.missing_values))
    if isinstance(reader, Keys) or not (_is_number(kind) or _is_time(kind)):
        try:
            return _as_text(column)
        except pa.ArrowInvalid:
            raise Fault("the values are not numbers, dates or UTF-8 text", column=name) from None
    return column


def typed_columns(batch: list[Any], table: Table) -> list[Any]:
    """The values, quickly. A ValueError means that the batch must be read as `text_rows`."""
    return [_typed(column, reader) for column, reader in zip(batch, table.readers, strict=True)]


def _typed(column: Any, reader: Numbers | Times | Keys) -> Any:
    kind = column.type
    if isinstance(reader, Keys):
        return converted(column, reader)
    if not (_is_time(kind) if isinstance(reader, Times) else _is_number(kind)):
        raise Doubt
    if pa.types.is_float64(kind):
        bound = magnitude_bound(column, MAX_MAGNITUDE)
        if bound != bound:  # NaN is a missing value here
            bound = magnitude_bound(column.filter(pc.equal(column, column)), MAX_MAGNITUDE)
        if bound > MAX_MAGNITUDE:
            raise Doubt
    return converted(column, reader)


def text_rows(batch: list[Any], mark: str | None) -> list[Sequence[str]]:
    """The rows as a text file would have them."""
    columns = []
    for column in batch:
        is_float = pa.types.is_floating(column.type)
        cells = [cell or "" for cell in _as_text(column.cast(pa.float64()) if is_float else column).to_pylist()]
        has_point = is_float or pa.types.is_decimal(column.type)
        columns.append([cell.replace(".", ",") for cell in cells] if has_point and mark == "," else cells)
    return list(zip(*columns, strict=True))


def _as_text(column: Any) -> Any:
    if pa.types.is_timestamp(column.type):
        column = column.cast(pa.timestamp(column.type.unit))  # as UTC
    return column.cast(pa.string())


def _is_number(kind: Any) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind))


def _is_time(kind: Any) -> bool:
    return bool(pa.types.is_timestamp(kind) or pa.types.is_date(kind))
