"""From the text of a cell to a number, a time or a key.

Each kind has `read`, which defines what a cell means, and `read_many`, which gives the same values at C speed where
cheap checks of a whole batch allow. A missing cell is None, or NaN in a batch.
"""

import math
import re
from array import array
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import repeat
from operator import floordiv, mul, sub
from struct import pack
from typing import Any

from online_regression._files.faults import MAX_KEY_LENGTH, MAX_MAGNITUDE, Fault, quoted
from online_regression._files.options import SECONDS_PER, Options

EXACT_FLOATS = 2.0**53  # from here on, a float drops digits of an integer
_MISSING = {"", "na", "n/a", "null", "nan", "-nan", "+nan"}
_USUAL_MISSING = ("", "NA", "na", "N/A", "n/a", "null", "NULL", "Null", "NaN", "nan", "NAN", "-nan")

_NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_THOUSANDS_OR_FRACTION = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_GROUPED = r"[+-]?[1-9][0-9]{0,2}([.,' \xa0\u202f\u2019])[0-9]{3}(?:\1[0-9]{3})*(?:(?!\1)[.,][0-9]*)?"
_DATE_LIKE = r"(?i)\d{1,4}[-/. ](\d\d?|[a-z]{3,9})[-/. ]\d{1,4}\b|\d{4}[-/]\d\d$|[a-z]{3,9} \d\d?,? \d{4}|\d\d?:\d\d"
_ISO_TIME = re.compile(
    r"(?P<whole>\d{4}-\d\d-\d\d(?:[Tt ]\d\d(?::\d\d(?::\d\d)?)?)?|\d{8}T\d{4}(?:\d\d)?)"
    r"(?:(?:(?<=:\d\d:\d\d)|(?<=T\d{6}))[.,](?P<fraction>\d+))?"
    r"(?:(?<!-\d\d) ?(?:[Zz]|UTC|(?P<offset>[+-]\d\d(?::?\d\d)?)))?",
    re.ASCII,
)
_ZERO_DIGITS = str.maketrans("123456789", "0" * 9)
_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)


class Numbers:
    """Numbers with the given decimal mark. Where it is unknown (""), a cell must show by itself what it means."""

    def __init__(self, options: Options, mark: str = ".", is_weight: bool = False) -> None:
        self.mark, self.is_weight = mark, is_weight
        self._mark_was_given = options.decimal is not None
        self.missing = dict.fromkeys(_USUAL_MISSING + options.na, "nan")
        spellings = (text.replace(",", ".") if mark == "," else text for text in options.na)
        self.missing_values = {_exact(text) for text in spellings if _NUMBER.fullmatch(text)}

    def read(self, cell: str) -> Any:
        text = cell.strip()
        if text in self.missing or text.lower() in _MISSING:
            return None
        plain = self._with_point(text.replace("\N{MINUS SIGN}", "-"))
        if not _NUMBER.fullmatch(plain):
            raise Fault(f"{quoted(text)} {self._complaint(text)}")
        value = _exact(plain)
        if value in self.missing_values:
            return None
        if abs(float(value)) > MAX_MAGNITUDE:
            raise Fault(
                f"{quoted(text)} is beyond the limit of {MAX_MAGNITUDE:g}; if it means missing, pass it to --na"
            )
        if self.is_weight and value < 0:
            raise Fault(f"{quoted(text)} is a negative weight; if it means missing, pass it to --na")
        return value

    def read_many(self, cells: Sequence[str]) -> Sequence[Any]:
        try:
            return self._read_plain(cells)
        except ValueError:
            with suppress(ValueError):
                return self._read_plain(list(map(self.missing.get, cells, cells)))
        return list(map(self.read, cells))

    def _read_plain(self, cells: Sequence[str]) -> Sequence[Any]:
        text = "".join(cells)
        if not text.isascii() or "_" in text or (self.mark != "." and "." in text):
            raise ValueError("float() is too lenient for these")
        if self.mark == ",":
            cells = list(map(str.replace, cells, repeat(","), repeat(".")))
        values: list[Any] = list(map(float, cells))
        # hypot is the quickest bound on every magnitude. max and min pass over NaN when they start from a number.
        largest = 0.0 if math.hypot(*values) < EXACT_FLOATS else max(0.0, *map(abs, values))
        if largest >= MAX_MAGNITUDE:
            raise ValueError("too large")
        if largest >= EXACT_FLOATS:
            values = [None if cell == "nan" else int(cell) for cell in cells]
        if self.is_weight and min(0, 0, *filter(None, values)) < 0:
            raise ValueError("a negative weight")
        if self.missing_values and not self.missing_values.isdisjoint(values):
            return [None if value in self.missing_values else value for value in values]
        # A chunk's worth of float objects would not stay in the cache.
        return values if largest >= EXACT_FLOATS else array("d", pack(f"{len(values)}d", *values))

    def _with_point(self, text: str) -> str:
        """The text as Python writes numbers, or something that is no number."""
        if self._mark_was_given and (grouped := re.fullmatch(_GROUPED, text)) and grouped[1] != self.mark:
            text = text.replace(grouped[1], "")
        if self.mark == ".":
            return text
        is_unclear = "." in text if self.mark else _THOUSANDS_OR_FRACTION.fullmatch(text)
        return "" if is_unclear else text.replace(",", ".")

    def _complaint(self, text: str) -> str:
        if _ISO_TIME.fullmatch(text):
            return "is a date, in a column that does not begin with dates; if x is a date, pass --per second"
        if re.fullmatch(_GROUPED, text) or _NUMBER.fullmatch(text.replace(",", ".")):
            if self._mark_was_given:
                return f"is not a number with --decimal {self.mark}"
            return "may have a decimal mark or a thousands separator; name the decimal mark with --decimal . or ,"
        if re.match(_DATE_LIKE, text):
            return "is not a number or an ISO date; say how to read it with --date-format, such as '%d/%m/%Y'"
        kind = "finite" if text.lower().lstrip("+-") in ("inf", "infinity") else "a number"
        return f"is not {kind}; if it means missing, pass it to --na"


def _exact(number: str) -> Any:
    value = float(number)
    if not EXACT_FLOATS <= abs(value) < math.inf:
        return value
    from decimal import Context

    return Context(prec=40).create_decimal(number)


def decimal_mark_shown(cell: str) -> str | None:
    """The decimal mark that the cell leaves no doubt about."""
    text = cell.strip()
    if _NUMBER.fullmatch(text.replace(",", ".")) and not _THOUSANDS_OR_FRACTION.fullmatch(text):
        return "," if "," in text else "." if "." in text else None
    return None


class Times:
    """Dates and timestamps as whole nanoseconds since 1970 UTC, which lose nothing. No zone means UTC."""

    def __init__(self, options: Options) -> None:
        self.format = options.date_format
        self.missing = frozenset(_USUAL_MISSING + options.na)

    def read(self, cell: str) -> int | None:
        text = cell.strip()
        if text in self.missing or text.lower() in _MISSING:
            return None
        with suppress(ValueError):
            if self.format:
                return _nanoseconds([datetime.strptime(text, self.format)])[0]
            if parts := _ISO_TIME.fullmatch(text):
                fraction = int((parts["fraction"] or "")[:9].ljust(9, "0"))
                return _nanoseconds([datetime.fromisoformat(parts["whole"] + (parts["offset"] or ""))])[0] + fraction
        expected = f"--date-format {self.format!r}" if self.format else "ISO 8601; another form needs --date-format"
        raise Fault(f"{quoted(text)} is not a date in {expected}")

    def read_many(self, cells: Sequence[str]) -> list[Any]:
        present = cells if self.missing.isdisjoint(cells) else [c for c in cells if c not in self.missing]
        # A batch has few shapes, so these are checked instead of every cell.
        shapes = map(_ISO_TIME.fullmatch, set("\0".join(present).translate(_ZERO_DIGITS).split("\0")))
        if not self.format and all(shape and len(shape["fraction"] or "") <= 6 for shape in shapes):
            with suppress(ValueError, TypeError):  # TypeError: some have a zone and some have none
                times = _nanoseconds(list(map(datetime.fromisoformat, present)))
                if present is cells:
                    return times
                remaining = iter(times)
                return [None if cell in self.missing else next(remaining) for cell in cells]
        return list(map(self.read, cells))


def _nanoseconds(times: list[datetime]) -> list[int]:
    epoch = _EPOCH.replace(tzinfo=UTC) if times[0].tzinfo else _EPOCH
    return list(map(mul, map(floordiv, map(sub, times, repeat(epoch)), repeat(_MICROSECOND)), repeat(1000)))


def in_unit(nanoseconds: int, unit: str) -> Any:
    """Exactly, as a Fraction."""
    from fractions import Fraction

    return Fraction(nanoseconds, SECONDS_PER[unit] * 10**9)


class Keys:
    """Group keys. They are never missing: NA may be Namibia, and rows with no key share the empty one."""

    def read(self, cell: str) -> str:
        key = normalized(cell.strip())
        if len(key) > MAX_KEY_LENGTH:
            raise Fault(f"{quoted(key)} is longer than the limit of {MAX_KEY_LENGTH} characters for a key")
        return key

    def read_many(self, cells: Sequence[str]) -> list[Any]:
        keys = {cell: self.read(cell) for cell in set(cells)}
        return list(map(keys.__getitem__, cells))


def normalized(text: str) -> str:
    """One spelling for accented letters, which some systems store as two characters."""
    if text.isascii():
        return text
    from unicodedata import normalize

    return normalize("NFC", text)
