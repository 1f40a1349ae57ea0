"""Arguments that several commands share."""

import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable

from online_regression._files.options import SECONDS_PER, Options, checked_options


class UsageError(Exception):
    """The command line is wrong in a way that argparse cannot see."""


def between(low: float, high: float, kind: Callable[[str], float], expected: str) -> Callable[[str], float]:
    def convert(text: str) -> float:
        try:
            if low < (value := kind(text)) < high:
                return value
        except ValueError:
            pass
        raise ArgumentTypeError(f"expected {expected}, not {text!r}")

    return convert


count = between(0, 2**53, int, "a whole number above 0")
positive = between(0, math.inf, float, "a number above 0")


def add_columns(parser: ArgumentParser) -> None:
    parser.add_argument("-x", required=True, metavar="COL", help="the column to predict from")
    parser.add_argument("-y", required=True, metavar="COL", help="the column to predict")
    parser.add_argument("--weight", metavar="COL", help="a column of precision weights")


def add_reading_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("reading options").add_argument
    add("--delimiter", metavar="CHAR", help="a character, 'tab' or 'space' (default: found from the header)")
    add("--decimal", metavar="MARK", help="'.' or ','; giving it also allows thousands separators")
    add("--encoding", metavar="NAME", help="such as cp1252 or utf-16 (default: UTF-8)")
    add("--skip", type=int, metavar="N", help="pass over N lines above the header")
    add("--no-header", action="store_true", help="the first row is data; give columns by number, from 1")
    add("--na", action="append", metavar="VALUE", help="another spelling of 'missing'; may be repeated")
    add("--date-format", metavar="FORMAT", help="how dates are written if not as ISO 8601, such as '%%d/%%m/%%Y'")
    add("--per", choices=SECONDS_PER, help="the unit in which dates are counted (default: second)")
    add("--skip-bad", action="store_true", help="skip and count wrong rows instead of stopping")


def options_of(arguments: Namespace) -> Options:
    try:
        return checked_options(**{name: getattr(arguments, name, None) for name in Options._fields})
    except ValueError as error:
        raise UsageError(error) from None
