"""What is decided once for a file, and how columns are found by name."""

from collections.abc import Sequence
from typing import NamedTuple

from online_regression._files.cells import normalized
from online_regression._files.faults import Fault, quoted

Record = tuple[int, Sequence[str] | Fault]  # a row's line, then its wanted cells or what is wrong with it
BATCH_ROWS = 500  # few enough to stay in the cache


class Layout(NamedTuple):
    """Plain data, so that a checkpoint can hold it."""

    names: Sequence[str]  # of the wanted columns, as the file spells them
    header: Sequence[str]  # all the names
    delimiter: str | None = None  # None for JSON Lines and Parquet
    positions: Sequence[int] = ()  # of the wanted columns
    fields: int = 0  # in the header, counting the empty ones that trailing separators make
    mark: str = "."  # the decimal mark, or "" where it is unknown
    is_time: Sequence[bool | None] = (None, None)  # for x and y; None where no value shows it


def folded(name: str) -> str:
    return normalized(" ".join(name.split()).casefold())


def matches(name: str, header: Sequence[str]) -> list[int]:
    """Where the name is. Case and spacing count only if that tells two columns apart."""
    exact = [position for position, other in enumerate(header) if other.strip() == name]
    wanted = folded(name)
    return exact or [position for position, other in enumerate(header) if folded(other) == wanted]


def positions_of(names: Sequence[str], header: Sequence[str], line: int | None = None) -> list[int]:
    positions = []
    for name in names:
        found = matches(name, header)
        if not found:
            listed = ", ".join(map(quoted, header[:50])) + (f" and {len(header) - 50} more" if header[50:] else "")
            raise Fault(f"there is no column {quoted(name)}; the columns are {listed or 'none'}", line)
        if len(found) > 1:
            numbers = " and ".join(str(position + 1) for position in found[:2])
            raise Fault(
                f"columns {numbers} are both named {quoted(name)}; rename one, or go by number with --no-header --skip",
                line,
            )
        positions.append(found[0])
    return positions
