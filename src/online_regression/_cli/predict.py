"""Predict y from a saved state, with intervals for the mean and for a new observation.

examples:
  online-regression predict model.json 0.5 0.9 --level 0.99
  online-regression predict trend.json 2027-01-01
"""

from argparse import ArgumentParser, Namespace
from contextlib import suppress
from typing import Any

from online_regression._cli.arguments import UsageError, between
from online_regression._cli.labels import Labels, load_labelled
from online_regression._cli.output import groups_of, keyed, print_json, print_table, require_line
from online_regression._files.cells import Numbers, Times, in_unit
from online_regression._files.faults import Fault
from online_regression._files.options import Options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("state", metavar="STATE", help="a file written by --save or --checkpoint")
    parser.add_argument("xs", nargs="+", metavar="X", help="a number, or a date if x was a date")
    level = between(0, 1, float, "a number between 0 and 1")
    parser.add_argument("--level", type=level, default=0.95, help="the intervals' confidence level (default: 0.95)")


def run(arguments: Namespace) -> None:
    model, labels, _ = load_labelled(arguments.state)
    require_line(model)
    xs = [(text, _value(text, labels)) for text in arguments.xs]
    rows = []
    for key, fit in groups_of(model):
        for text, x in xs:
            y = fit.predict(x)
            mean, new = fit.mean_interval(x, arguments.level), fit.prediction_interval(x, arguments.level)
            if arguments.json:
                given = text if labels.x_unit else x if isinstance(x, float) else int(x)
                fields = {"x": given, "prediction": y, "mean_interval": mean, "prediction_interval": new}
                print_json(keyed(key, fields | {"level": arguments.level}))
            else:
                rows.append([key] * (key is not None) + [text, y, *mean, *new])
    if rows:
        percent = f"{100 * arguments.level:g}%"
        bounds = [f"{kind} {percent} {end}" for kind in ("mean", "new") for end in ("low", "high")]
        header = [labels.by or "group", labels.x or "x", labels.axes[1], *bounds]
        print_table(header[-len(rows[0]) :], rows, digits=10 if labels.y_unit else 6)


def _value(text: str, labels: Labels) -> Any:
    options = Options("x", "y")
    if not labels.x_unit:
        with suppress(Fault):
            if (number := Numbers(options).read(text)) is not None:
                return number
        raise UsageError(f"X must be a number, not {text!r}")
    for date_format in (labels.date_format, None):
        with suppress(Fault):
            if (time := Times(options._replace(date_format=date_format)).read(text)) is not None:
                return in_unit(time, labels.x_unit)
    raise UsageError(f"X must be a date such as 2026-01-31 or 2026-01-31T12:00Z, not {text!r}")
