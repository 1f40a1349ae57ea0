"""JSON Lines, parsed by the standard library's json. Numbers stay text, so cells mean what they do in any file."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from online_regression._files.faults import MAX_NESTING, Doubt, Fault, decoded, garbled, is_garbled, quoted
from online_regression._files.layout import BATCH_ROWS, Layout, Record, matches, positions_of
from online_regression._files.options import Options

# An object is a tuple of pairs, in which a repeated key still shows.
_WITH_POINT = json.JSONDecoder(object_pairs_hook=tuple, parse_float=str, parse_int=str, parse_constant=str)
_WITH_COMMA = json.JSONDecoder(
    object_pairs_hook=tuple, parse_float=lambda text: text.replace(".", ","), parse_int=str, parse_constant=str
)


def find_header(lines: list[bytes], options: Options) -> tuple[Layout, int]:
    """The keys of the first objects. A wanted key that none of them has may still come later."""
    keys: dict[str, None] = {}
    for line in lines[options.skip : options.skip + 1000]:
        try:
            keys |= dict.fromkeys(key for key, _ in _pairs(decoded(line), _WITH_POINT))
        except Fault:
            continue  # reported when the rows are read
    header = list(keys)
    names = [header[positions_of([name], header)[0]] if matches(name, header) else name for name in options.columns]
    return Layout(names, header), options.skip


def batches(data: bytes, layout: Layout, is_last: bool) -> Iterator[list[Sequence[str]]]:
    rows = (cells for _, cells in records(data, layout, is_last))
    while batch := list(islice(rows, BATCH_ROWS)):
        if any(isinstance(cells, Fault) for cells in batch):
            raise Doubt
        yield list(zip(*batch, strict=True))


def records(data: bytes, layout: Layout, is_last: bool) -> Iterator[Record]:
    decoder = _WITH_COMMA if layout.mark == "," else _WITH_POINT
    for number, line in enumerate(data.splitlines()):
        if line.strip():
            try:
                yield number, _cells(_pairs(decoded(line), decoder), layout.names)
            except Fault as fault:
                yield number, fault


def _pairs(line: str, decoder: json.JSONDecoder) -> tuple[tuple[str, Any], ...]:
    if is_garbled(line):
        raise garbled(line, 0)
    try:
        value = decoder.decode(line)
        if len(line) > 2 * MAX_NESTING and line.count("[") + line.count("{") > MAX_NESTING:
            _check_nesting(value, MAX_NESTING)
    except json.JSONDecodeError as error:
        raise Fault(f"{quoted(line.strip())} is not one JSON object ({error.msg}, character {error.colno})") from None
    except RecursionError:
        raise Fault(f"the JSON is nested deeper than the limit of {MAX_NESTING} levels") from None
    if not isinstance(value, tuple):
        raise Fault(f"{quoted(line.strip())} is not a JSON object")
    return value


def _check_nesting(value: Any, levels: int) -> None:
    if isinstance(value, list | tuple):
        if not levels:
            raise RecursionError
        for item in value:
            _check_nesting(item[1] if isinstance(value, tuple) else item, levels - 1)


def _cells(pairs: tuple[tuple[str, Any], ...], names: Sequence[str]) -> list[str]:
    values = dict(pairs)
    if len(values) < len(pairs):
        for name in names:
            if sum(key == name for key, _ in pairs) > 1:
                raise Fault("the key is repeated", column=name)
    return [value if type(value := values.get(name)) is str else _as_text(value, name) for name in names]


def _as_text(value: Any, name: str) -> str:
    if isinstance(value, list | tuple):
        raise Fault("the value is an array or an object", column=name)
    return "" if value is None else json.dumps(value)
