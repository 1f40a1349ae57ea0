"""Report the fit as rows arrive on a pipe or in a growing file.

examples:
  sensor | online-regression watch -x load -y latency --every 100 --half-life 500
  online-regression watch app.jsonl -x time -y bytes --follow --checkpoint state.json
"""

import os
import sys
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

import online_regression
from online_regression._cli.arguments import add_columns, add_reading_options, count, options_of, positive
from online_regression._cli.labels import Labels, load_labelled, save_labelled
from online_regression._cli.output import Failure, note, print_json, require_line, row_counts, shown
from online_regression._files.sources import source_at

if TYPE_CHECKING:
    from online_regression._files.following import Tail

_READINGS = ("n", "slope", "intercept", "slope_stderr", "r_squared")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", default="-", metavar="FILE", help="CSV or JSON Lines (default: standard input)"
    )
    add_columns(parser)
    parser.add_argument("--every", type=count, default=1, metavar="N", help="report every N usable rows (default: 1)")
    memory = parser.add_mutually_exclusive_group()
    memory.add_argument("--window", type=count, metavar="N", help="fit only the last N rows")
    memory.add_argument("--half-life", type=positive, metavar="N", help="halve a row's weight every N rows")
    parser.add_argument("--follow", action="store_true", help="wait for more at the end of the file, like tail -F")
    parser.add_argument(
        "--checkpoint", metavar="STATE", help="keep the model and the position here, and resume from it"
    )
    add_reading_options(parser)


def run(arguments: Namespace) -> None:
    from online_regression._files.following import Tail

    tail = Tail(source_at(arguments.file), options_of(arguments), arguments.follow, note)
    watcher = _Watcher(arguments, tail)
    if arguments.checkpoint and os.path.exists(arguments.checkpoint):
        watcher.resume(arguments.checkpoint)
    try:
        watcher.consume()
    finally:
        if watcher.skipped and not isinstance(sys.exception(), Exception):  # at the end, or on Ctrl-C
            note(row_counts(watcher.used + watcher.skipped, watcher.skipped))
    require_line(watcher.model)


class _Watcher:
    def __init__(self, arguments: Namespace, tail: "Tail") -> None:
        self.arguments, self.tail = arguments, tail
        self.used = self.skipped = 0
        self.memory = {"window": arguments.window, "half_life": arguments.half_life}
        self.model: Any = online_regression.OnlineRegression()
        if arguments.window:
            self.model = online_regression.WindowedRegression(size=arguments.window)
        elif arguments.half_life:
            self.model = online_regression.DecayingRegression(half_life=arguments.half_life)

    @property
    def labels(self) -> Labels:
        return Labels.of(self.tail.options, self.tail.table.units if self.tail.table and self.used else None)

    def consume(self) -> None:
        is_reported = False
        for values in self.tail:
            if values is None:
                print(end="", flush=True)
                if self.arguments.checkpoint:
                    self.save(self.arguments.checkpoint)
            elif None in values or values[2:] == [0]:
                self.skipped += 1
            else:
                try:
                    self.model.update(*values)
                except ValueError as error:
                    raise Failure(f"{self.tail.source.name}: {error}") from None
                self.used += 1
                is_reported = self.used % self.arguments.every == 0
                if is_reported:
                    self.report()
        if self.used and not is_reported:
            self.report()

    def report(self) -> None:
        if self.arguments.json:
            print_json(self.model.to_dict())
        else:
            print(f"rows={self.used}", *(f"{name}={shown(getattr(self.model, name))}" for name in _READINGS), sep="  ")

    def save(self, path: str) -> None:
        position = {"tail": self.tail.position, "used": self.used, "skipped": self.skipped, "memory": self.memory}
        save_labelled(self.model, path, self.labels, position)

    def resume(self, path: str) -> None:
        self.model, labels, position = load_labelled(path)
        try:
            self.tail.resume(position["tail"])
            self.used, self.skipped, memory = position["used"], position["skipped"], position["memory"]
        except (TypeError, KeyError, ValueError):
            raise Failure(f"{path}: this state is not a checkpoint of watch with these columns") from None
        self.labels.joined(labels, path)
        if memory != self.memory:
            raise Failure(f"{path}: the checkpoint was made with another --window or --half-life")
