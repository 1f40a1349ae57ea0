"""Cutting text into chunks at line ends. The cuts depend on the bytes alone, so every run adds up the same parts."""

import re
from collections.abc import Iterator
from io import BufferedReader
from typing import NamedTuple

from online_regression._files.faults import MAX_LINE_BYTES, Fault

CHUNK_BYTES = 1 << 20
HEAD_BYTES = 1 << 18  # the layout is decided from this much
TAIL_BYTES = 1 << 12  # the last chunk holds at least this much, in which a totals row is looked for
_STEP_BYTES = 1 << 14
_LINE_END = re.compile(rb"\n|\r(?=[^\n])")


class Chunk(NamedTuple):
    """Whole lines: a range of a file that a worker reads for itself, or the bytes where there is no such file."""

    start: int
    end: int
    is_last: bool
    content: str | bytes
    line: int = 0  # where the bytes start

    def lines_before(self) -> int:
        """A file's lines are counted only for a message, since counting takes a sixth as long as Arrow's parsing."""
        if isinstance(self.content, bytes):
            return self.line
        lines, last = 0, b""
        for start in range(0, self.start, CHUNK_BYTES):
            block = last + self._replace(start=start, end=min(start + CHUNK_BYTES, self.start)).read()
            lines += count_lines(block) - count_lines(last)  # the overlap is for a CRLF across the cut
            last = block[-1:]
        return lines

    def read(self) -> bytes:
        if isinstance(self.content, bytes):
            return self.content
        with open(self.content, "rb") as file:
            file.seek(self.start)
            data = file.read(self.end - self.start)
        if len(data) < self.end - self.start:
            raise Fault("the file shrank while it was being read")
        return data

    def after(self, data: bytes) -> "Chunk":
        return Chunk(self.start - len(data), self.end, self.is_last, data + self.read())


class FileText:
    """A plain file, in which only the bytes round the cuts are read."""

    def __init__(self, file: BufferedReader, path: str, size: int) -> None:
        self._file, self._path, self._size = file, path, size

    def peek(self, start: int, size: int) -> bytes:
        self._file.seek(start)
        return self._file.read(max(0, min(size, self._size - start)))

    def take(self, start: int, end: int, is_last: bool) -> Chunk:
        return Chunk(start, min(end, self._size), is_last, self._path)


class StreamText:
    """A stream, of which only the part not yet taken is held."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._held, self._start, self._line = blocks, bytearray(), 0, 0

    def peek(self, start: int, size: int) -> bytes:
        start -= self._start
        while len(self._held) < start + size and (block := next(self._blocks, None)) is not None:
            self._held += block
        return bytes(self._held[start : start + size])

    def take(self, start: int, end: int, is_last: bool) -> Chunk:
        data = self.peek(start, end - start)
        line = self._line + count_lines(self.peek(self._start, start - self._start))
        del self._held[: end - self._start]
        self._start, self._line = end, line + count_lines(data)
        return Chunk(start, start + len(data), is_last, data, line)


def head(text: FileText | StreamText) -> bytes:
    return text.peek(0, _line_end(text, HEAD_BYTES))


def chunks(text: FileText | StreamText, start: int) -> Iterator[Chunk]:
    """Cuts are optimistic: one may fall inside quotes, which the reader of the chunk before it finds out."""
    is_last = False
    while not is_last:
        end = _line_end(text, start + CHUNK_BYTES)
        is_last = len(text.peek(end, TAIL_BYTES)) < TAIL_BYTES
        yield text.take(start, end + TAIL_BYTES if is_last else end, is_last)
        start = end


def _line_end(text: FileText | StreamText, start: int) -> int:
    """Where the line at `start` ends, or else a place past the end of the text or past the limit on a line."""
    for position in range(start, start + MAX_LINE_BYTES + 2 * _STEP_BYTES, _STEP_BYTES):
        window = text.peek(position, _STEP_BYTES + 1)
        if found := _LINE_END.search(window):
            return position + found.end()
        if len(window) <= _STEP_BYTES:
            break
    return position + len(window)


def whole_lines(data: bytes) -> int:
    """The length of the complete lines. A final CR may be half of a CRLF, so it does not count yet."""
    return max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1


def count_lines(data: bytes) -> int:
    return data.count(b"\n") + (data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else 0)
