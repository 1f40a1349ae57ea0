"""What the caller asks for, checked once."""

import codecs
from collections.abc import Iterable
from typing import Any, NamedTuple, TypedDict

SECONDS_PER = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "year": 31_557_600}
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


class ReadingOptions(TypedDict, total=False):
    """The keywords of `fit_files` that say how a file is written."""

    delimiter: str | None
    decimal: str | None
    encoding: str
    skip: int
    no_header: bool
    na: str | float | Iterable[str | float]
    date_format: str | None
    per: str | None
    skip_bad: bool


class Options(NamedTuple):
    x: str
    y: str
    weight: str | None = None
    by: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8"
    skip: int = 0
    no_header: bool = False
    na: tuple[str, ...] = ()
    date_format: str | None = None
    per: str | None = None
    skip_bad: bool = False

    @property
    def columns(self) -> list[str]:
        """The columns to read, in the order that every row keeps: x, y, then the weight and the key if asked for."""
        return [name for name in (self.x, self.y, self.weight, self.by) if name is not None]


def checked_options(**given: Any) -> Options:
    """Options in their plain form, or a ValueError that says which is wrong."""
    if unknown := given.keys() - Options._fields:
        raise TypeError(f"unknown option {min(unknown)!r}")
    given = {name: value for name, value in given.items() if value is not None}
    given |= {role: str(given[role]) for role in ("x", "y", "weight", "by") if role in given}
    na = given.get("na", ())
    given["na"] = tuple(str(value).strip() for value in ([na] if isinstance(na, str | int | float) else na))
    if given.get("delimiter") in _DELIMITER_NAMES:
        given["delimiter"] = _DELIMITER_NAMES[given["delimiter"]]
    options = Options(**given)

    if options.delimiter is not None and (len(options.delimiter) != 1 or options.delimiter in '"\r\n'):
        raise ValueError("the delimiter must be 'tab', 'space' or one character other than a quote or a line end")
    if options.decimal not in (None, ".", ","):
        raise ValueError("the decimal mark must be '.' or ','")
    if options.per not in (None, *SECONDS_PER):
        raise ValueError(f"the time unit must be one of {', '.join(SECONDS_PER)}")
    if options.skip < 0:
        raise ValueError("the number of lines to skip must not be negative")
    if options.no_header and not all(name.isdecimal() and int(name) > 0 for name in options.columns):
        raise ValueError("without a header, columns are given by number, from 1")
    if options.date_format is not None:
        _check_date_format(options.date_format)
    try:
        "".encode(options.encoding)
    except (LookupError, UnicodeError):
        raise ValueError(f"{options.encoding!r} is not a known text encoding") from None
    return options._replace(encoding=codecs.lookup(options.encoding).name.removesuffix("-sig"))


def _check_date_format(date_format: str) -> None:
    import re
    from datetime import UTC, datetime

    if "%Z" in date_format:
        raise ValueError("%Z in a date format ignores the zone: use %z, or write the zone's name if it is UTC")
    try:
        datetime.strptime(datetime(2001, 2, 3, tzinfo=UTC).strftime(date_format), date_format)
    except (ValueError, re.error):
        raise ValueError(f"{date_format!r} is not a date format such as '%d/%m/%Y %H:%M'") from None
