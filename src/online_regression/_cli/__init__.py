"""The command line. Each command's module has `add_arguments` and `run`, and its docstring is its help."""

import argparse
import io
import os
import re
import sys
from collections.abc import Sequence

from online_regression import COMPILED, __version__
from online_regression._cli import fit, merge, predict, watch
from online_regression._cli.arguments import UsageError
from online_regression._cli.output import PROGRAM, Failure, note
from online_regression._errors import InputError, StateError

_COMMANDS = {"fit": fit, "merge": merge, "predict": predict, "watch": watch}
_EXAMPLES = """\
examples:
  online-regression fit latency.csv -x load -y latency
  online-regression fit 'logs/*.jsonl.gz' -x load -y latency --save model.json
  online-regression predict model.json 0.9
  online-regression watch latency.csv -x load -y latency --follow --window 1000

Each command has its own --help. Exit status: 0 done, 1 bad input or no line to report, 2 wrong usage."""


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = _parser().parse_args(argv)
    try:
        try:
            arguments.run(arguments)
        finally:
            _flush()
    except UsageError as error:
        arguments.parser.error(str(error))
    except BrokenPipeError:
        pass
    except (Failure, InputError, StateError) as error:
        note(str(error))
        return 1
    except OSError as error:
        note(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _flush() -> None:
    try:
        print(end="", flush=True)  # there may be no sys.stdout
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes once more as it exits
        if not isinstance(error, BrokenPipeError):
            raise


def _parser() -> argparse.ArgumentParser:
    formatter = argparse.RawDescriptionHelpFormatter
    description = "Fit a least-squares line to data that never sits in memory."
    parser = argparse.ArgumentParser(PROGRAM, description=description, epilog=_EXAMPLES, formatter_class=formatter)
    build = "compiled" if COMPILED else "plain Python, built without a compiler"
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {__version__} ({build})")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, module in _COMMANDS.items():
        summary, _, examples = (module.__doc__ or "").partition("\n\n")
        command = commands.add_parser(
            name, help=summary, description=summary, epilog=examples, formatter_class=formatter
        )
        command._negative_number_matcher = re.compile(r"-\.?\d")  # or argparse takes -1e3 for an option
        module.add_arguments(command)
        command.add_argument("--json", action="store_true", help="print JSON, one object a line")
        command.set_defaults(run=module.run, parser=command)
    return parser
