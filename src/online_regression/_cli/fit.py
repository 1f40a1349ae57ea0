"""Fit a line to files, folders, glob patterns or standard input.

examples:
  online-regression fit latency.csv -x load -y latency --plot fit.png
  online-regression fit logs/ -x time -y latency --per day --by host
  online-regression fit 'part-*.parquet' -x load -y latency --json --save model.json
  cat points.txt | online-regression fit - --no-header -x 1 -y 2
"""

from argparse import ArgumentParser, Namespace

from online_regression._cli.arguments import UsageError, add_columns, add_reading_options, count, options_of
from online_regression._cli.labels import Labels, save_labelled
from online_regression._cli.output import Failure, has_line, note, print_model, require_line, row_counts
from online_regression._cli.progress import ProgressBar
from online_regression._files.fitting import fit_paths, result_of

PLOTTED_POINTS = 3000


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="CSV, JSON Lines or Parquet; - is standard input")
    add_columns(parser)
    parser.add_argument("--by", metavar="COL", help="fit a line for each value of this column")
    parser.add_argument("--jobs", type=count, metavar="N", help="the number of workers (default: one a core)")
    parser.add_argument("--save", metavar="STATE", help="save the model, for merge and predict")
    parser.add_argument("--plot", metavar="FILE", help="draw the fit in a .png, .svg or .pdf file")
    add_reading_options(parser)


def run(arguments: Namespace) -> None:
    options = options_of(arguments)
    if arguments.plot is not None:
        if not arguments.plot.lower().endswith((".png", ".svg", ".pdf")):
            raise UsageError("the name after --plot must end in .png, .svg or .pdf")
        try:
            from online_regression._cli.plot import draw
        except ImportError:
            raise Failure("--plot needs matplotlib: pip install 'online-regression[plot]'") from None

    with ProgressBar() as bar:
        sample_size = PLOTTED_POINTS if arguments.plot else 0
        total = fit_paths(arguments.files, options, arguments.jobs, sample_size=sample_size, progress=bar.update)
    result, labels = result_of(total), Labels.of(options, total.units)

    # Files come first, since a closed pipe ends the command.
    if arguments.save:
        save_labelled(result.model, arguments.save, labels)
    if arguments.plot and has_line(result.model):
        draw(result.model, total.sample, labels, arguments.plot)
    print_model(result.model, labels.axes, labels.by, arguments.json)
    counts = row_counts(result.rows_read, result.rows_skipped, result.rows_bad)
    if not arguments.json:
        print(f"\n{counts}")
    elif result.rows_skipped:
        note(counts)
    if arguments.plot or not arguments.save:
        require_line(result.model)
