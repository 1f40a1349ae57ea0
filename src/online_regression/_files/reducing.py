"""The reduce step. A file's chunks are merged in order, then the files in order, whoever did the work."""

from __future__ import annotations

from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial
from io import BufferedReader
from itertools import groupby, islice
from typing import NamedTuple

from online_regression._files import splitting
from online_regression._files.faults import Fault
from online_regression._files.mapping import fit_chunk, fit_row_groups, has_arrow
from online_regression._files.options import Options
from online_regression._files.shards import Shard
from online_regression._files.sources import Source, as_utf8, open_source, packing, unpacked_blocks
from online_regression._files.table import Empty, Table, find_table
from online_regression._files.workers import Workers

SMALL_CHUNKS = 4  # so few are read sooner than a pool starts or pyarrow loads
_COMPRESSED = (".gz", ".bz2", ".xz", ".parquet")

Progress = Callable[[int, int | None, int], None]  # bytes done, bytes in all if known, rows read
Parts = Generator[tuple[int, Shard | Fault], None, None]  # each with the bytes of the file read so far


class Job(NamedTuple):
    options: Options
    sample_size: int
    is_large: bool


def fit_sources(
    sources: list[Source], options: Options, workers: Workers, sample_size: int, progress: Progress
) -> Shard:
    sizes = [source.size or 0 for source in sources]
    work = sum(size * (4 if _is_packed(source) else 1) for source, size in zip(sources, sizes, strict=True))
    job = Job(options, sample_size, is_large=work > SMALL_CHUNKS * splitting.CHUNK_BYTES)
    total_bytes, done_bytes = sum(sizes), 0
    known_bytes = total_bytes if all(sizes) else None
    total = Shard(options, sample_size)

    def is_shared(source: Source) -> bool:
        """Whether the workers share this source. Otherwise one of them reads it all."""
        if source.size is None or (not workers.is_remote and (workers.jobs == 1 or not job.is_large)):
            return True
        if _is_packed(source) and not source.name.endswith(".parquet"):
            return len(sources) < workers.jobs and not workers.is_remote
        return job.is_large and source.size > splitting.CHUNK_BYTES and 4 * workers.jobs * source.size > total_bytes

    def report(position: int, rows: int) -> None:
        progress(done_bytes + position, known_bytes, total.rows_read + rows)

    for shared, run in groupby(sources, is_shared):
        if shared:
            shards = ((source, fit_source(job, workers, source, report)) for source in run)
        else:
            shards = workers.map(partial(fit_source, job, workers.within_task()), run)
        with closing(shards):
            for source, shard in shards:
                try:
                    total.merge(shard)
                except Fault as fault:
                    raise fault.located(source.name) from None
                done_bytes += source.size or 0
                report(0, 0)
    return total


def _is_packed(source: Source) -> bool:
    """A guess that only steers the scheduling."""
    return source.name.lower().endswith(_COMPRESSED)


def fit_source(job: Job, workers: Workers, source: Source, report: Callable[[int, int], None] | None = None) -> Shard:
    total = Shard(job.options, job.sample_size)
    is_parquet = False
    with open_source(source) as file:
        try:
            is_parquet = bool(source.size) and packing(file) == "parquet"
            table, parts = (
                _parquet_parts(job, workers, source) if is_parquet else _text_parts(job, workers, source, file)
            )
            with closing(parts):
                for position, shard in parts:
                    if isinstance(shard, Fault):
                        raise shard
                    total.merge(shard)
                    if report:
                        report(position, total.rows_read)
            if total.rows_used:
                total.units = table.units
            if not total.rows_used or (job.options.by is not None and list(total.model) == [""]):
                table.check_columns()
        except Fault as fault:
            if not (isinstance(fault, Empty) and job.options.skip_bad):
                place = (total.rows_read, "row") if is_parquet else (0, "line")
                raise fault.located(source.name, *place) from None
    return total


def _text_parts(job: Job, workers: Workers, source: Source, file: BufferedReader) -> tuple[Table, Parts]:
    text: splitting.FileText | splitting.StreamText
    if source.path and source.size and job.options.encoding == "utf-8" and not packing(file):
        text = splitting.FileText(file, source.path, source.size)
    else:
        text = splitting.StreamText(as_utf8(unpacked_blocks(file), job.options.encoding, source.name))
    head = splitting.head(text)
    table, start = find_table(head, source.name, job.options)

    def parts() -> Parts:
        chunks = splitting.chunks(text, start)
        unfinished = b""
        # A stream may prove long, so only its first chunks are sure not to need the workers.
        for runner, some in ((Workers(), islice(chunks, 0 if job.is_large else SMALL_CHUNKS)), (workers, chunks)):
            task = partial(fit_chunk, table, job.sample_size, runner.within_task(), runner is workers)
            with closing(runner.map(task, some)) as results:
                for chunk, shard in results:
                    if unfinished:  # the cut before this chunk fell inside quotes
                        shard = task(chunk.after(unfinished))
                    if isinstance(shard, Fault):
                        raise shard.located(source.name, chunk.lines_before() - splitting.count_lines(unfinished))
                    unfinished = shard.unfinished
                    yield file.tell() if source.size else 0, shard

    return table, parts()


def _parquet_parts(job: Job, workers: Workers, source: Source) -> tuple[Table, Parts]:
    if not has_arrow():
        raise Fault("reading Parquet needs pyarrow: pip install 'online-regression[arrow]'")
    from online_regression._files import parquet

    path, size = source.path or "", source.size or 0
    table, runs = parquet.find_table(path, job.options)
    runner = workers if len(runs) > 1 else Workers()
    results = runner.map(partial(fit_row_groups, table, job.sample_size, workers.within_task(), path), runs)
    return table, ((size * done // len(runs), shard) for done, (_, shard) in enumerate(results, 1))
