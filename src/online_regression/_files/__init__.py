"""Fitting files. Each module imports only from those before it in this list.

options, faults      what is asked for, what can be wrong, and the limits
sources, splitting   paths to bytes, and bytes to chunks of whole lines
cells, layout        text to values, and names to columns
delimited, jsonlines one format each
table                a file's decisions, applied quickly or carefully
arrow, parquet       the same through pyarrow
shards, workers      partial results, and where they are computed
mapping, reducing    the two steps of a fit
fitting, following   the entry points, for whole files and for rows as they arrive
"""

from online_regression._files.fitting import FileResult, fit_files

__all__ = ["FileResult", "fit_files"]
