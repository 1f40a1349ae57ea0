"""Combine saved states into the model of all their rows.

examples:
  online-regression merge monday.json tuesday.json
  online-regression merge shards/*.json --save all.json
"""

from argparse import ArgumentParser, Namespace

from online_regression._cli.labels import load_labelled, save_labelled
from online_regression._cli.output import Failure, print_model, require_line


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("states", nargs="+", metavar="STATE", help="a file written by --save or --checkpoint")
    parser.add_argument("--save", metavar="STATE", help="save the combined model")


def run(arguments: Namespace) -> None:
    total, labels, _ = load_labelled(arguments.states[0])
    for path in arguments.states[1:]:
        model, its_labels, _ = load_labelled(path)
        labels = labels.joined(its_labels, path)
        try:
            total.merge(model)
        except (TypeError, ValueError) as error:
            raise Failure(f"{path}: {error}") from None
    if arguments.save:
        save_labelled(total, arguments.save, labels)
    print_model(total, labels.axes, labels.by, arguments.json)
    if not arguments.save:
        require_line(total)
