"""From paths, folders and patterns to streams of UTF-8 bytes."""

import codecs
import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from io import BufferedReader
from typing import Any, NamedTuple

from online_regression._errors import InputError
from online_regression._files.faults import Fault

Path = str | os.PathLike[str]

BLOCK_BYTES = 1 << 18
_SIGNATURES = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<bz2>BZh[1-9](?:1AY&SY|\x17rE8P))|(?P<lzma>\xfd7zXZ\0)|(?P<parquet>PAR1[\x15\x19])"
    rb"|(?P<other>PK\x03\x04|\x28\xb5\x2f\xfd|\xd0\xcf\x11\xe0)"
)
_NOT_DATA = re.compile(r"[._].*|(readme|licen[cs]e)(\.\w+)?|.*\.(md|html|pdf|png|svg|jpg|py)", re.IGNORECASE)


class Source(NamedTuple):
    name: str  # as the user wrote it
    path: str | None  # absolute, since a worker may run elsewhere; None for standard input
    size: int | None  # None for a pipe, which only this process can read, and only once


def find_sources(paths: Path | Iterable[Path]) -> list[Source]:
    names = [paths] if isinstance(paths, str | os.PathLike) else paths
    sources = [source_at(file) for name in names for file in _files_named(os.fspath(name))]
    if not sources:
        raise InputError("there are no files to read")
    return sources


def source_at(name: str) -> Source:
    if name == "-":
        return Source("standard input", None, None)
    with _reporting(name):
        status = os.stat(name)
    is_descriptor = name.startswith(("/dev/std", "/dev/fd/", "/proc/self/"))  # which a worker does not share
    is_file = stat.S_ISREG(status.st_mode) and status.st_size and not is_descriptor
    return Source(name, os.path.join(os.getcwd(), name), status.st_size if is_file else None)


def _files_named(name: str) -> list[str]:
    if os.path.isdir(name):
        files = _files_under(name)
    elif os.path.exists(name) or not re.search(r"[*?[]", name):
        files = [name]
    else:
        import glob

        matches = sorted(glob.glob(name, recursive=True))
        found = (file for match in matches for file in (_files_under(match) if os.path.isdir(match) else [match]))
        files = list(dict.fromkeys(found))  # ** matches a folder and also what is in it
    if not files:
        raise Fault("no data files found").located(name)
    return files


def _files_under(folder: str) -> list[str]:
    with _reporting(folder):
        paths = [os.path.join(folder, name) for name in sorted(os.listdir(folder)) if not _NOT_DATA.fullmatch(name)]
    return [file for path in paths for file in (_files_under(path) if os.path.isdir(path) else [path])]


@contextmanager
def _reporting(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Fault(error.strerror or str(error)).located(name) from error


def open_source(source: Source) -> BufferedReader:
    with _reporting(source.name):
        return open(0, "rb", closefd=False) if source.path is None else open(source.path, "rb")


def packing(file: BufferedReader) -> str | None:
    """What the first bytes declare: "parquet", the module that decompresses the file, or None for plain text."""
    signature = _SIGNATURES.match(file.peek(10))
    if signature and signature.lastgroup == "other":
        raise Fault("spreadsheets, zip and zstd archives are not read; export or unpack the table as CSV")
    return signature.lastgroup if signature else None


def unpacked_blocks(file: BufferedReader) -> Iterator[bytes]:
    """The file's content, each block as soon as it arrives."""
    module = packing(file)
    if module == "parquet":
        raise Fault("Parquet is read only by fit, and from a file, not a pipe")
    try:
        if module in ("bz2", "lzma"):
            yield from filter(None, _members(file, getattr(import_module(module), f"{module.upper()}Decompressor")))
        else:
            yield from _blocks(import_module(module).open(file) if module else file)
    except Exception as error:  # each decompressor has exceptions of its own
        raise Fault(f"the file is damaged or cut short ({error})") from error


def _blocks(stream: BufferedReader) -> Iterator[bytes]:
    return iter(partial(stream.read1, BLOCK_BYTES), b"")


def _members(file: BufferedReader, decompressor: Callable[[], Any]) -> Iterator[bytes]:
    """Unlike bz2.open and lzma.open, this does not take padding or a damaged later member for the end of the file."""
    member = None
    for data in _blocks(file):
        while member or (data := data.lstrip(b"\0")):
            member = member or decompressor()
            yield member.decompress(data, BLOCK_BYTES)
            data = member.unused_data
            if member.eof:
                member = None
            elif member.needs_input:
                break
    if member:
        raise EOFError("it ends before the end-of-stream marker")


def as_utf8(blocks: Iterator[bytes], encoding: str, name: str) -> Iterator[bytes]:
    """Recode the stream, so that everything after this can cut it at line-end bytes."""
    if encoding == "utf-8":
        yield from blocks
        return
    lines = 0
    try:
        for text in codecs.iterdecode(blocks, encoding):
            lines += text.count("\n")
            yield text.encode()
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            lines += error.object[: error.start].count(b"\n")
        reason = f"the text is not {encoding}; name the file's encoding with --encoding"
        raise Fault(reason, lines).located(name) from error
