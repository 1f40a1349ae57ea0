"""One file's way of writing rows: decided from its head, then applied to any part of it."""

import re
from array import array
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from online_regression._files import delimited, jsonlines
from online_regression._files.cells import Keys, Numbers, Times, decimal_mark_shown
from online_regression._files.faults import MAX_LINE_BYTES, Fault, check_line_lengths
from online_regression._files.layout import Layout, Record, positions_of
from online_regression._files.options import Options
from online_regression._files.splitting import HEAD_BYTES

SAMPLE_ROWS = 1000


class Empty(Fault):
    """There is not even a header."""


class Table:
    def __init__(self, layout: Layout, options: Options) -> None:
        self.layout, self.options = layout, options
        self.readers: list[Numbers | Times | Keys] = [
            Times(options) if is_time else Numbers(options, layout.mark) for is_time in layout.is_time
        ]
        if options.weight is not None:
            self.readers.append(Numbers(options, layout.mark, is_weight=True))
        if options.by is not None:
            self.readers.append(Keys())

    @property
    def units(self) -> tuple[str | None, ...]:
        """The time unit of x and of y, or None for a column of numbers."""
        return tuple((self.options.per or "second") if is_time else None for is_time in self.layout.is_time)

    def check_columns(self) -> None:
        """Only JSON gets this far with a column that its first rows lack."""
        positions_of(self.layout.names, self.layout.header)

    def columns(self, data: bytes, is_last: bool) -> list[Any]:
        """The values of regular text, quickly. A ValueError means that `Rows` must read it."""
        columns: list[Any] = [array("d") for _ in self.readers]
        for batch in (delimited if self.layout.delimiter else jsonlines).batches(data, self.layout, is_last):
            for index, (reader, cells) in enumerate(zip(self.readers, batch, strict=True)):
                values = reader.read_many(cells)
                if isinstance(values, list) and isinstance(columns[index], array):
                    columns[index] = columns[index].tolist()
                columns[index] += values
        return columns

    def transposed(self, rows: Iterable[list[Any]]) -> list[list[Any]]:
        values = list(chain.from_iterable(rows))
        return [values[start :: len(self.readers)] for start in range(len(self.readers))]

    def records(self, data: bytes, is_last: bool) -> Iterator[Record]:
        records = delimited.records if self.layout.delimiter else jsonlines.records
        return records(data, self.layout, is_last)

    def values(self, cells: Sequence[str] | Fault) -> list[Any]:
        if isinstance(cells, Fault):
            raise cells
        values = []
        for name, reader, cell in zip(self.layout.names, self.readers, cells, strict=True):
            try:
                values.append(reader.read(cell))
            except Fault as fault:
                raise Fault(fault.reason, column=name) from None
        return values


class Rows:
    """The careful reading, a row at a time, which defines the result and names every fault."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.bad = 0
        self.unfinished = b""  # the start of a row whose quotes close after the text ends

    def of_text(self, data: bytes, is_last: bool) -> Iterator[list[Any]]:
        check_line_lengths(data)
        try:
            yield from self.of_records(self.table.records(data, is_last))
        except delimited.OpenQuote as fault:
            self.unfinished = b"".join(data.splitlines(keepends=True)[fault.line :])
            if is_last or len(self.unfinished) > MAX_LINE_BYTES:
                limit = "" if is_last else f" within the limit of {MAX_LINE_BYTES >> 20} MiB"
                raise Fault(fault.reason + limit, fault.line) from None

    def of_records(self, records: Iterable[Record]) -> Iterator[list[Any]]:
        """Each row's values. A bad row that is skipped has none but None."""
        for line, cells in records:
            try:
                yield self.table.values(cells)
            except Fault as fault:
                if not self.table.options.skip_bad:
                    raise Fault(f"{fault.reason} (--skip-bad skips such rows)", line, fault.column) from None
                self.bad += 1
                yield [None, None] + ["" if isinstance(r, Keys) else None for r in self.table.readers[2:]]


def find_table(head: bytes, name: str, options: Options) -> tuple[Table, int]:
    """The table that begins with these lines, and the offset of its first row."""
    check_line_lengths(head)
    text = head.removeprefix(BOM_UTF8)
    lines = text.splitlines(keepends=True)
    start = b"".join(lines[options.skip :]).lstrip()
    if not start and len(head) > HEAD_BYTES:
        raise Fault(f"the table does not begin within the limit of the first {HEAD_BYTES >> 10} KiB")
    if not start:
        reason = "there is nothing below the lines that --skip passes over" if options.skip else "the file is empty"
        raise Empty(f"{reason} (with --skip-bad, fit passes over such files)")
    may_be_json = not (options.delimiter or options.no_header)
    if may_be_json and re.match(rb"\[\s*\{", start):
        raise Fault("this is one JSON array, not JSON Lines; write one object a line, as jq -c '.[]' does")
    is_json = may_be_json and (start.startswith(b"{") or re.search(r"(?i)\.(jsonl|ndjson)(\.\w+)?$", name))
    layout, lines_above = (jsonlines if is_json else delimited).find_header(lines, options)
    data = b"".join(lines[lines_above:])
    return decide_cells(layout, _sample(data, layout, options), options), len(head) - len(data)


def _sample(data: bytes, layout: Layout, options: Options) -> list[Sequence[str]]:
    """The first rows, or fewer if more could not change what `decide_cells` makes of them."""
    may_hold_commas = b"," in data and layout.delimiter is not None and (layout.delimiter != "," or b'"' in data)
    is_mark_plain = not (options.decimal or may_hold_commas or layout.delimiter == ";")
    readers = Numbers(options), Times(options)
    sample = []
    with suppress(Fault):  # reported when the rows are read
        for _, cells in islice(Table(layout, options).records(data, is_last=False), SAMPLE_ROWS):
            if not isinstance(cells, Fault):
                sample.append(cells)
                if is_mark_plain and None not in (_is_time([cell], *readers) for cell in cells[:2]):
                    break
    return sample


def decide_cells(layout: Layout, sample: list[Sequence[str]], options: Options) -> Table:
    """Settle the decimal mark, and whether x and y are dates, from the first rows."""
    columns = list(zip(*sample, strict=True)) or [()] * len(layout.names)
    mark = options.decimal or _decimal_mark(columns[: 2 + (options.weight is not None)], layout.delimiter)
    numbers, times = Numbers(options, mark), Times(options)
    # A date format such as %Y also fits plain numbers. It is meant for x before y.
    x_is_time = _is_time(columns[0], times, numbers)
    y_is_time = _is_time(columns[1], *((numbers, times) if x_is_time is not False else (times, numbers)))
    if (options.per or options.date_format) and not (x_is_time or y_is_time):
        if x_is_time is None:
            x_is_time = True
        elif y_is_time is None:
            y_is_time = True
        else:
            raise Fault("neither x nor y holds dates that --per or --date-format could apply to")
    return Table(layout._replace(mark=mark, is_time=(x_is_time, y_is_time)), options)


def _decimal_mark(columns: list[tuple[str, ...]], delimiter: str | None) -> str:
    cells = [cell for column in columns for cell in column]
    if delimiter is None or (delimiter != ";" and "," not in "".join(cells)):
        return "."
    shown = Counter(map(decimal_mark_shown, cells))
    if shown[","] > shown["."]:
        return ","
    # Semicolons come from places where 1.234 may be a thousand and more.
    return "" if delimiter == ";" and not shown["."] else "."


def _is_time(cells: Sequence[str], *readers: Numbers | Times) -> bool | None:
    """Whether the first cell that can be read is a date."""
    for cell in cells:
        for reader in readers:
            with suppress(Fault):
                if reader.read(cell) is not None:
                    return isinstance(reader, Times)
    return None
