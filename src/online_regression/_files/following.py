"""Rows as they arrive on a pipe or in a growing file, with a position from which to resume."""

import os
import time
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from io import BufferedReader
from typing import Any

from online_regression._files.cells import in_unit
from online_regression._files.faults import MAX_LINE_BYTES, MIXED_KINDS, Fault, check_line_lengths
from online_regression._files.layout import Layout
from online_regression._files.options import Options
from online_regression._files.sources import BLOCK_BYTES, Source, as_utf8, open_source, packing, unpacked_blocks
from online_regression._files.splitting import HEAD_BYTES, TAIL_BYTES, count_lines, whole_lines
from online_regression._files.table import Rows, Table, find_table

POLL_SECONDS = 0.1
_MAX_TITLES = 10  # on a slow pipe, a misspelt column must not go unreported for long
_MAX_EMPTY_ROWS = 100


class _Replaced(Exception):
    """The file no longer begins with what has been read."""


class Tail:
    """Iterating gives each row's values, and None whenever `position` covers exactly the rows given so far."""

    def __init__(self, source: Source, options: Options, follow: bool, warn: Callable[[str], None]) -> None:
        self.source, self.options, self.warn = source, options, warn
        self.is_file = source.path is not None and os.path.isfile(source.path)
        self.follow = follow and self.is_file
        self.table: Table | None = None
        self._offset = self._lines = self._checksum = 0

    @property
    def position(self) -> dict[str, Any]:
        layout = self.table and [list(field) if isinstance(field, tuple) else field for field in self.table.layout]
        return {"offset": self._offset, "lines": self._lines, "checksum": self._checksum, "layout": layout}

    def resume(self, position: dict[str, Any]) -> None:
        """A pipe cannot be read again, so its rows are all new."""
        self.table = position["layout"] and Table(Layout(*position["layout"]), self.options)
        if self.is_file:
            self._offset, self._lines, self._checksum = position["offset"], position["lines"], position["checksum"]

    def __iter__(self) -> Iterator[list[Any] | None]:
        while True:
            try:
                with open_source(self.source) as file:
                    growing = self.follow and not packing(file)
                    blocks = self._growing_blocks(file) if growing else unpacked_blocks(file)
                    yield from self._rows(self._unread(as_utf8(blocks, self.options.encoding, self.source.name)))
                if not growing:
                    return
            except _Replaced:
                if not self.follow:
                    reason = "the file has changed since the checkpoint; --follow reads it as a new file"
                    raise Fault(reason).located(self.source.name) from None
            except Fault as fault:
                raise fault.located(self.source.name, self._lines) from None
            self.warn(f"{self.source.name} was truncated or replaced; reading it from the start")
            self._offset = self._lines = self._checksum = 0
            yield None

    def _growing_blocks(self, file: BufferedReader) -> Iterator[bytes]:
        """Blocks until another file takes this one's name, with an empty one whenever there is nothing new."""
        raw: Any = file.raw  # a buffer would answer with what the file used to hold
        start, recent = 0, b""
        is_rotated = False
        while True:
            # Reading the last bytes again shows a truncation even if the file has since grown back.
            raw.seek(start)
            data = raw.read(len(recent) + BLOCK_BYTES) or b""
            if not data.startswith(recent):
                raise _Replaced
            block, recent = data[len(recent) :], data[-TAIL_BYTES:]
            start += len(data) - len(recent)
            if is_rotated and not block:
                return
            yield block
            if not block:
                time.sleep(POLL_SECONDS)
                with suppress(FileNotFoundError):
                    # Until the new file has content, the writer may still be using the old one.
                    named = os.stat(self.source.path or "")
                    is_rotated = named.st_size > 0 and not os.path.samestat(named, os.fstat(file.fileno()))

    def _unread(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        """Pass over what the position covers, checking that it is still the same text."""
        remaining, checksum, block = self._offset, 0, b""
        while remaining:
            if not (block := next(blocks, b"")):
                raise _Replaced
            checksum = zlib.crc32(block[:remaining], checksum)
            block, remaining = block[remaining:], max(0, remaining - len(block))
        if checksum != self._checksum:
            raise _Replaced
        yield block
        yield from blocks

    def _rows(self, blocks: Iterator[bytes]) -> Iterator[list[Any] | None]:
        held = b""
        has_begun = self._offset > 0
        # A file that is not growing keeps its last lines together, so that a totals row among them is seen.
        kept = TAIL_BYTES if self.is_file and not self.follow else 0
        for block in filter(None, blocks):
            held += block
            if not has_begun:
                check_line_lengths(held)
                if kept and len(held) <= HEAD_BYTES:
                    continue  # the layout is decided from as much as fit sees
                if (start := self._find_start(held[: whole_lines(held)], is_last=False)) is None:
                    continue
                has_begun, held = True, self._pass(held, start)
            ready = len(held) if len(held) > 2 * MAX_LINE_BYTES else whole_lines(held[: max(0, len(held) - kept)])
            if ready:
                held = yield from self._take(held, ready, is_last=False)
        if not has_begun:
            if self.follow and not held.strip():
                return  # a log that was rotated before anything was written to it
            held = self._pass(held, self._find_start(held, is_last=True) or 0)
        ready = whole_lines(held) if self.is_file else len(held)
        held = yield from self._take(held, ready, is_last=ready == len(held))
        if held:  # a last line with no end may yet grow, so no position covers it
            yield from self._values(held, is_last=True)

    def _take(self, held: bytes, size: int, is_last: bool) -> Generator[list[Any] | None, None, bytes]:
        """Give the rows that are complete in the first `size` bytes, and return the bytes after them."""
        unfinished = yield from self._values(held[:size], is_last)
        held = self._pass(held, size - len(unfinished))
        yield None
        return held

    def _values(self, data: bytes, is_last: bool) -> Generator[list[Any], None, bytes]:
        assert self.table is not None
        rows = Rows(self.table)
        units = [(axis, unit) for axis, unit in enumerate(self.table.units) if unit]
        for values in rows.of_text(data, is_last):
            for axis, unit in units:
                values[axis] = values[axis] and in_unit(values[axis], unit)
            yield values
        return rows.unfinished

    def _pass(self, held: bytes, size: int) -> bytes:
        self._offset += size
        self._lines += count_lines(held[:size])
        self._checksum = zlib.crc32(held[:size], self._checksum)
        return held[size:]

    def _find_start(self, head: bytes, is_last: bool) -> int | None:
        """Where the rows start, or None if more must arrive to tell."""
        lines = [line for line in head.splitlines(keepends=True)[self.options.skip :] if line.strip()[:1] not in b"#"]
        if self.table and not self.options.skip:
            strict = Table(self.table.layout, self.options._replace(skip_bad=False))  # to which a header is wrong
            if _has_values(strict, b"".join(lines)):
                return 0  # a rotated log that goes on without its header
        can_wait = not is_last and len(head) < HEAD_BYTES
        try:
            table, start = find_table(head, self.source.name, self.options)
        except Fault:
            if can_wait and len(lines) <= _MAX_TITLES:
                return None
            raise
        if None in table.layout.is_time:
            if can_wait and len(lines) <= _MAX_EMPTY_ROWS and _has_values(table, head[start:]) is not None:
                return None
            if self.table:
                table = Table(table.layout._replace(is_time=self.table.layout.is_time), self.options)
        if self.table and None not in self.table.layout.is_time and table.units != self.table.units:
            raise Fault(MIXED_KINDS)
        self.table = table
        try:
            table.check_columns()
        except Fault as fault:
            self.warn(f"so far, {fault.reason}")
        return start


def _has_values(table: Table, data: bytes) -> bool | None:
    """Whether any row is complete. None if a wrong one comes first."""
    try:
        return any(None not in values for values in Rows(table).of_text(data, is_last=False))
    except Fault:
        return None
