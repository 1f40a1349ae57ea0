"""Delimited text, parsed by the standard library's csv."""

import csv
import io
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, islice, product
from typing import Any

from online_regression._files import splitting
from online_regression._files.faults import (
    MAX_COLUMNS,
    MAX_LINE_BYTES,
    Doubt,
    Fault,
    decoded,
    garbled,
    is_garbled,
    quoted,
)
from online_regression._files.layout import BATCH_ROWS, Layout, Record, matches, positions_of
from online_regression._files.options import Options

_DELIMITERS = "\t;|,"  # the comma last, since it may be a decimal mark
_MAX_TITLES = 200
_BATCH_BYTES = 1 << 14  # few enough for their cells to stay in the cache
_TOTAL = re.compile(r"((grand |sub-?)?totals?|sum|summe|gesamt)( ?[:(].*)?", re.IGNORECASE)


class OpenQuote(Fault):
    """The text ends inside the quotes of the row that starts at `line`."""


def _parse(data: bytes, delimiter: str, errors: str = "surrogateescape") -> Any:
    lines: Iterable[str] = io.TextIOWrapper(io.BytesIO(data), "utf-8", errors, newline="")
    if _is_simple(data, delimiter):
        lines = data.decode().splitlines()
    if delimiter == " ":
        lines = (line.strip().replace("\t", " ") + "\n" for line in lines)
    return _reader(lines, delimiter)


def _reader(lines: Iterable[str], delimiter: str) -> Any:
    if csv.field_size_limit() < 2 * MAX_LINE_BYTES:
        csv.field_size_limit(2 * MAX_LINE_BYTES)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)


def _is_simple(data: bytes, delimiter: str) -> bool:
    """Whether the text splits into rows at every line end, and a blank cell is parsed as an empty one."""
    return data.isascii() and not any(byte in data for byte in b'"\v\f\x1c\x1d\x1e\x1f' + b"\t" * (delimiter != "\t"))


def _is_blank(row: Sequence[str]) -> bool:
    return not "".join(row).strip()


def find_header(lines: list[bytes], options: Options) -> tuple[Layout, int]:
    """The layout, and the number of lines above the data."""
    filled = list(compress(range(options.skip, len(lines)), map(bytes.strip, lines[options.skip :])))
    others = list(islice((number for number in filled if not lines[number].lstrip().startswith(b"#")), _MAX_TITLES))
    if options.no_header:
        return _numbered_columns(lines, (others or filled)[0], options)

    # The header is the first line with the wanted names. Any sentence splits at spaces, and a comment may be prose,
    # so those are tried last, from the data upwards.
    delimiters = options.delimiter or _DELIMITERS
    first_data = next((number for number in others if _has_numbers(lines[number])), len(lines))
    above = filled[: bisect_left(filled, first_data)][::-1][:_MAX_TITLES]
    candidates = chain(product(others, delimiters), product(above + others, options.delimiter or _DELIMITERS + " "))
    likeliest: tuple[tuple[int, bool, int], int, list[str]] = ((-1, False, 0), filled[0], [])
    for number, delimiter in candidates:
        row, length = _row_at(lines, number, delimiter, options.columns)
        header = _without_trailing_blanks(row)
        found = sum(bool(matches(name, header)) for name in options.columns)
        if found == len(options.columns):
            _check_text(lines, options.skip, number + length)
            positions = positions_of(options.columns, header, number)
            layout = Layout([header[p].strip() for p in positions], header, delimiter, positions, len(row))
            _check_not_data(header, number)
            _check_no_data_above(lines, [other for other in others if other < number], layout)
            return layout, number + length
        rank = (found, number in others and delimiter != " " and len(header) > 1, len(header) * (number in above[:1]))
        if rank > likeliest[0]:
            likeliest = (rank, number, header)
    _, number, header = likeliest
    _check_text(lines, options.skip, number + 1)
    try:
        positions_of(options.columns, header, number)
    except Fault as fault:
        hint = "if that is not the header, see --skip, --delimiter and --no-header"
        raise Fault(f"{fault.reason} ({hint})", number) from None
    raise AssertionError("a line with every name is a header")


def _numbered_columns(lines: list[bytes], number: int, options: Options) -> tuple[Layout, int]:
    _check_text(lines, number, number + 1)
    positions = [int(name) - 1 for name in options.columns]
    for delimiter in options.delimiter or _DELIMITERS + " ":
        row, _ = _row_at(lines, number, delimiter)
        if len(row) > max(positions):
            header = [str(position + 1) for position in range(len(row))]
            return Layout(options.columns, header, delimiter, positions, len(row)), number
    raise Fault(f"there is no column {max(positions) + 1} in the first row; see --skip and --delimiter", number)


def _row_at(lines: list[bytes], number: int, delimiter: str, names: Sequence[str] = ()) -> tuple[list[str], int]:
    """The row that starts at a line, and how many lines it takes. A leading # is dropped unless it is in a name."""
    first = lines[number]
    if not any(name.startswith("#") for name in names):
        first = first.removeprefix(b"#")
    rows = _parse(b"".join([first, *lines[number + 1 : number + 50]]) if b'"' in first else first, delimiter)
    try:
        row: list[str] = next(rows, [])
    except csv.Error:
        return [], 1
    if len(row) > MAX_COLUMNS:
        raise Fault(f"the row has more than the limit of {MAX_COLUMNS:,} columns", number)
    return row, rows.line_num


def _without_trailing_blanks(row: list[str]) -> list[str]:
    width = len(row)
    while width and not row[width - 1].strip():
        width -= 1
    return row[:width]


def _has_numbers(line: bytes) -> bool:
    """Whether most of the line's words are numbers, as in data and not in a title or a header."""
    words = re.findall(rb"[^\s,;|\"]+", line[:1000])
    return 2 * sum(word.lstrip(b"+-.")[:1].isdigit() for word in words) > len(words)


def _check_text(lines: list[bytes], start: int, stop: int) -> None:
    for number in range(start, stop):
        if is_garbled(text := decoded(lines[number])) or "\0" in text:
            raise garbled(text, number)


def _check_not_data(header: list[str], number: int) -> None:
    """Columns asked for as 1 and 2 are found in any row that holds those numbers. 0, 1, 2 is what pandas writes."""
    names = [name.strip() for name in header if name.strip()]
    if all(re.fullmatch(r"[-+.,0-9]+", name) for name in names) and names != list(map(str, range(len(names)))):
        advice = "give columns by number with --no-header, and pass over any header with --skip"
        raise Fault(f"this row has the wanted names, but it looks like data; {advice}", number)


def _check_no_data_above(lines: list[bytes], numbers: list[int], layout: Layout) -> None:
    for number in numbers:
        row, _ = _row_at(lines, number, layout.delimiter or "")
        cells = [row[p] for p in layout.positions[:2]] if len(row) == layout.fields else [""]
        if all(_has_numbers(cell.encode()) for cell in cells):
            raise Fault(
                "this looks like data, but it is above the header; if it is not, pass over it with --skip", number
            )


def batches(data: bytes, layout: Layout, is_last: bool) -> Iterator[list[Sequence[str]]]:
    """The wanted columns, a batch of rows at a time. Anything irregular raises a ValueError."""
    if is_last and totals_lines(data, layout):
        raise Doubt
    delimiter, width, first = layout.delimiter or "", len(layout.header), layout.positions[0]
    is_simple, may_be_cut = _is_simple(data, delimiter), is_last and ends_abruptly(data)
    try:
        for cells, others in _parse_batches(data, delimiter, width):
            if not all(cells[first::width] if is_simple else map(str.strip, cells[first::width])):  # a blank row?
                rows = (cells[start : start + width] for start in range(0, len(cells), width))
                cells = list(chain.from_iterable(row for row in rows if row[first].strip() or not _is_blank(row)))
            if cells:
                yield [cells[position::width] for position in layout.positions]
            if wanted := [_wanted(row, layout, may_be_cut) for row in others if not _is_blank(row)]:
                yield list(zip(*wanted, strict=True))
    except csv.Error:
        raise Doubt from None


def _parse_batches(data: bytes, delimiter: str, width: int) -> Iterator[tuple[list[str], list[list[str]]]]:
    """The cells of some rows that have `width` fields, then any other rows that follow them."""
    file, start = io.BytesIO(data), 0
    while cells := _parse_as_one_row(file.read(_BATCH_BYTES) + file.readline(_BATCH_BYTES), delimiter, width):
        yield cells, []
        start = file.tell()
    parser = _parse(data[start:], delimiter, "strict")
    while True:
        cells, others = [], []
        for row in islice(parser, BATCH_ROWS):
            if len(row) != width:
                others = [row, *islice(parser, BATCH_ROWS)]
                break
            cells += row
        if not cells and not others:
            return
        yield cells, others


def _parse_as_one_row(lines: bytes, delimiter: str, width: int) -> list[str]:
    """The cells of lines that each hold a row of `width` fields, or else none. This makes no list for each row.

    Each line end becomes a field of one NUL. If all of them turn up in their places, none was inside quotes.
    """
    if not lines.endswith(b"\n") or delimiter == " " or b"\0" in lines:
        return []
    text, line_end = lines.decode(), "\r\n" if b"\r" in lines else "\n"
    row = text.replace(line_end, f"{delimiter}\0{delimiter}")
    count = (len(row) - len(text)) // (3 - len(line_end))
    try:
        cells: list[str] = next(_reader([row], delimiter))
    except csv.Error:
        return []
    if cells.pop() or len(cells) != count * (width + 1) or cells[width :: width + 1].count("\0") != count:
        return []
    del cells[width :: width + 1]
    return cells


def records(data: bytes, layout: Layout, is_last: bool) -> Iterator[Record]:
    """Every row that is not blank. A fault that leaves unclear where the next row starts is raised, not yielded."""
    parser = _parse(data, layout.delimiter or "")
    totals = totals_lines(data, layout) if is_last else {}
    cut_line = splitting.count_lines(data) if ends_abruptly(data) else None
    while True:
        line = parser.line_num
        try:
            row = next(parser, None)
            if row is None:
                return
            if _is_blank(row):
                continue
            if is_garbled("".join(row)):
                position = next(position for position, cell in enumerate(row) if is_garbled(cell))
                raise garbled(row[position], line, layout.header[position] if layout.header[position:] else None)
            if line in totals:
                raise Fault(f"{quoted(totals[line])} marks a totals row, which is not an observation")
            yield line, _wanted(row, layout, may_be_cut=line == cut_line)
        except Fault as fault:
            yield line, fault
        except csv.Error as error:
            if "end of data" in str(error):
                raise OpenQuote("a quote opens in this row and is never closed", line) from None
            if parser.line_num > line + 1:
                raise Fault("a quote opens in this row and is not closed at the end of a field", line) from None
            yield line, Fault('text follows a closing quote; a quote inside quotes is written ""')


def _wanted(row: list[str], layout: Layout, may_be_cut: bool) -> list[str]:
    """The wanted cells of a row that may have trailing separators, or leave out its last empty cells."""
    width = len(layout.header)
    if len(row) > width and not _is_blank(row[width:]):
        extra = quoted(next(cell for cell in row[width:] if cell.strip()))
        raise Fault(f"{len(row)} fields, not {width}: {extra} has no column; check the quotes and --delimiter")
    if len(row) < width and (may_be_cut or layout.delimiter == " "):
        reason = "the file seems to be cut short" if may_be_cut else "spaces do not show which are missing"
        raise Fault(f"only {len(row)} of {width} fields, and {reason}")
    return [row[position] if position < len(row) else "" for position in layout.positions]


def ends_abruptly(data: bytes) -> bool:
    return not data.endswith((b"\n", b"\r"))


def totals_lines(data: bytes, layout: Layout) -> dict[int, str]:
    """Which of the last three rows bear a label such as Total. A label that rows near them share is a category."""
    tail = data[-splitting.TAIL_BYTES :]
    lines = tail.splitlines(keepends=True)
    rows = [[cell.strip('" \t\r\n') for cell in decoded(line).split(layout.delimiter)] for line in lines]
    last_rows = [index for index, row in enumerate(rows) if any(row)][-3:]
    labels = {index: cell for index in last_rows for cell in rows[index] if _TOTAL.fullmatch(cell)}
    return {
        splitting.count_lines(data[: len(data) - len(b"".join(lines[index:]))]): label
        for index, label in labels.items()
        if sum(label in row for row in rows) == 1
    }
