"""`fit_files` and its result."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import closing
from typing import TYPE_CHECKING, Any, Generic, TypeVar, Unpack, overload

from online_regression import GroupedRegression, OnlineRegression
from online_regression._files.options import Options, ReadingOptions, checked_options
from online_regression._files.reducing import Progress, fit_sources
from online_regression._files.shards import Shard
from online_regression._files.sources import Path, find_sources
from online_regression._files.workers import OnExecutor, Pool, Workers, usable_cores

if TYPE_CHECKING:
    from concurrent.futures import Executor

Model = TypeVar("Model")
_EXECUTOR_JOBS = 32  # an executor does not say how many workers it has


class FileResult(Generic[Model]):
    """What `fit_files` returns.

    `rows_read` counts every row that is not blank. `rows_skipped` counts those that are not in `model`, for a missing
    value, a weight of zero, or a fault under `skip_bad`; `rows_bad` counts the last kind alone.
    """

    def __init__(self, model: Model, rows_read: int, rows_skipped: int, rows_bad: int) -> None:
        self.model, self.rows_read, self.rows_skipped, self.rows_bad = model, rows_read, rows_skipped, rows_bad

    def __repr__(self) -> str:
        return f"FileResult({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"


@overload
def fit_files(
    paths: Path | Iterable[Path],
    x: str | int,
    y: str | int,
    weight: str | int | None = None,
    by: None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    **reading: Unpack[ReadingOptions],
) -> FileResult[OnlineRegression]: ...
@overload
def fit_files(
    paths: Path | Iterable[Path],
    x: str | int,
    y: str | int,
    weight: str | int | None = None,
    *,
    by: str | int,
    jobs: int | None = None,
    executor: Executor | None = None,
    **reading: Unpack[ReadingOptions],
) -> FileResult[GroupedRegression[OnlineRegression]]: ...
def fit_files(
    paths: Path | Iterable[Path],
    x: str | int,
    y: str | int,
    weight: str | int | None = None,
    by: str | int | None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    **reading: Unpack[ReadingOptions],
) -> FileResult[Any]:
    """Fit column `y` against column `x` of files, folders or glob patterns ("-" is standard input).

    `by` names a column of keys, and makes the model a `GroupedRegression`. `jobs` is the number of workers, by default
    one a core. `executor` runs the tasks in their place. The result depends on neither.

    How the files are written is found from their first lines, or given by `delimiter`, `decimal`, `encoding`, `skip`,
    `no_header`, `na`, `date_format` and `per`. A wrong or ambiguous row raises `InputError`, unless `skip_bad` is set.
    """
    return result_of(fit_paths(paths, checked_options(x=x, y=y, weight=weight, by=by, **reading), jobs, executor))


def fit_paths(
    paths: Path | Iterable[Path],
    options: Options,
    jobs: int | None = None,
    executor: Executor | None = None,
    sample_size: int = 0,
    progress: Progress = lambda *_: None,
) -> Shard:
    if jobs is not None and jobs < 1:
        raise ValueError("jobs must be at least 1")
    if executor is not None:
        workers: Workers = OnExecutor(executor, jobs or _EXECUTOR_JOBS)
    else:
        jobs = jobs or usable_cores()
        workers = Pool(jobs) if jobs > 1 else Workers()
    with closing(workers):
        total = fit_sources(find_sources(paths), options, workers, sample_size, progress)
    total.convert_times()
    return total


def result_of(total: Shard) -> FileResult[Any]:
    return FileResult(total.model, total.rows_read, total.rows_read - total.rows_used, total.rows_bad)
