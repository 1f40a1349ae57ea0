"""A progress bar on standard error, if that is a terminal and the run is long."""

import sys
from time import monotonic

DELAY_SECONDS = 0.7
_REDRAW_SECONDS = 0.1
_WIDTH = 24


class ProgressBar:
    def __init__(self) -> None:
        self._is_terminal = sys.stderr is not None and sys.stderr.isatty()
        self._started = monotonic()
        self._due = self._started + DELAY_SECONDS
        self._length = 0

    def __enter__(self) -> "ProgressBar":
        return self

    def __exit__(self, *_: object) -> None:
        if self._length:
            self._draw("")

    def update(self, done: int, total: int | None, rows: int) -> None:
        now = monotonic()
        if not self._is_terminal or now < self._due:
            return
        self._due = now + _REDRAW_SECONDS
        text = f"{rows:,} rows"
        if total and done:
            share = min(done / total, 1)
            minutes, seconds = divmod(round((now - self._started) * (1 / share - 1)), 60)
            text = f"[{'#' * round(share * _WIDTH):.<{_WIDTH}}] {share:4.0%}  {text}  {minutes}:{seconds:02} left"
        self._draw(text)

    def _draw(self, text: str) -> None:
        print(f"\r{text:{self._length}}\r", end="", file=sys.stderr, flush=True)
        self._length = len(text)
