"""The map step: from one part of a file to a shard. These functions may run in another process or machine."""

from _thread import allocate_lock
from contextlib import suppress
from functools import cache
from typing import Any

from online_regression._files.faults import Fault, check_line_lengths
from online_regression._files.shards import Shard
from online_regression._files.splitting import Chunk
from online_regression._files.table import Rows, Table
from online_regression._files.workers import Workers

_IMPORTING = allocate_lock()  # an import that fails in one thread seems to succeed in another that waited for it


@cache
def has_arrow() -> bool:
    try:
        with _IMPORTING:
            import pyarrow  # noqa: F401
    except ImportError:
        return False
    return True


def fit_chunk(table: Table, sample_size: int, workers: Workers, use_arrow: bool, chunk: Chunk) -> Shard | Fault:
    """A fault is returned, not raised, since it does not count if the chunk turns out to start inside quotes."""
    workers.stop_if_abandoned()
    try:
        if use_arrow and has_arrow():
            from online_regression._files.arrow import text_columns

            data = chunk.read()
            with suppress(ValueError):
                return _shard(table, sample_size, chunk, data, text_columns(data, table, chunk.is_last))
        return workers.call(_fit_text, table, sample_size, chunk)
    except Fault as fault:
        return fault


def _fit_text(table: Table, sample_size: int, chunk: Chunk) -> Shard:
    data = chunk.read()
    check_line_lengths(data)
    rows = Rows(table)
    try:
        columns = table.columns(data, chunk.is_last)
    except ValueError:
        columns = table.transposed(rows.of_text(data, chunk.is_last))
    shard = _shard(table, sample_size, chunk, data, columns)
    shard.rows_bad, shard.unfinished = rows.bad, rows.unfinished
    return shard


def _shard(table: Table, sample_size: int, chunk: Chunk, data: bytes, columns: list[Any]) -> Shard:
    shard = Shard(table.options, sample_size)
    shard.add_columns(columns, seed=f"{chunk.start} {data[:1000]!r}")
    return shard


def fit_row_groups(table: Table, sample_size: int, workers: Workers, path: str, groups: list[int]) -> Shard | Fault:
    from online_regression._files import parquet

    shard, rows = Shard(table.options, sample_size), Rows(table)
    seed = f"{path} {groups[0]}"
    try:
        for batch in parquet.batches(path, table, groups):
            workers.stop_if_abandoned()
            try:
                shard.add_columns(parquet.typed_columns(batch, table), seed)
            except ValueError:
                records = enumerate(parquet.text_rows(batch, table.layout.mark), shard.rows_read)
                shard.add_columns(table.transposed(rows.of_records(records)), seed)
    except Fault as fault:
        return fault
    shard.rows_bad = rows.bad
    return shard
