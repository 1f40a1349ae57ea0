"""What can be wrong inside a file, and the limits on what is read."""

from online_regression._errors import InputError
from online_regression._text import printable

MAX_LINE_BYTES = 16 << 20
MAX_COLUMNS = 100_000
MAX_NESTING = 100
MAX_GROUPS = 1_000_000
MAX_KEY_LENGTH = 1000
MAX_MAGNITUDE = 1e150

MIXED_KINDS = "a column holds dates here and numbers in what came before, or the reverse"
NOT_UTF8 = "is not UTF-8 text; name the file's encoding with --encoding (such as cp1252 or utf-16)"


class Fault(ValueError):
    """Something wrong at a line. Lines count from 0 in the text at hand: a worker cannot know how many came before."""

    def __init__(self, reason: str, line: int | None = None, column: str | None = None) -> None:
        self.reason, self.line, self.column = reason, line, column
        super().__init__(reason, line, column)

    def located(self, file: str, lines_before: int = 0, unit: str = "line") -> InputError:
        place = file
        if self.line is not None:
            place += f", {unit} {lines_before + self.line + 1}"
        if self.column is not None:
            place += f", column {quoted(self.column)}"
        return InputError(printable(f"{place}: {self.reason}"))


class Doubt(ValueError):
    """A fast reader cannot vouch for this text, so a more careful one must read it."""


def quoted(text: str) -> str:
    """Text from a file, short enough for a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def decoded(data: bytes) -> str:
    """The text, with bytes that are not UTF-8 kept as surrogates so that the row they spoil can be named."""
    return data.decode("utf-8", "surrogateescape")


def is_garbled(text: str) -> bool:
    return not text.isascii() and text.encode("utf-8", "replace").decode() != text


def garbled(text: str, line: int, column: str | None = None) -> Fault:
    return Fault(f"{quoted(text.strip().encode('utf-8', 'replace').decode())} {NOT_UTF8}", line, column)


def check_line_lengths(data: bytes) -> None:
    if len(data) > MAX_LINE_BYTES:
        for number, line in enumerate(data.splitlines()):
            if len(line) > MAX_LINE_BYTES:
                raise Fault(f"the line is longer than the limit of {MAX_LINE_BYTES >> 20} MiB", number)
