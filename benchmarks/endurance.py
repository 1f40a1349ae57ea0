"""Very long streams, many crashes, and many groups."""

import tempfile
from fractions import Fraction
from pathlib import Path

from benchmarks.processes import in_process
from benchmarks.timing import figure, print_header, print_row
from tests.crashing import kill_repeatedly
from tests.oracle import digits

# Row i is x = 1.8e9 + i, y = 3i + 1000·(i mod 7).
STREAMS = {
    "`update_many`": (
        10**9,
        """\
import numpy as np
for start in range(0, N, 100_000):
    i = np.arange(start, start + 100_000)
    model.update_many(1.8e9 + i, 3.0 * i + 1000.0 * (i % 7))""",
    ),
    "`update`": (10**8, "for i in range(N): model.update(1.8e9 + i, 3.0 * i + 1000.0 * (i % 7))"),
}
GROUPS = """\
groups = GroupedRegression(DecayingRegression(100, clock="time"))
rows = range(200_000)
groups.update_many([f"host-{i % 50_000}" for i in rows], rows, [i % 11 for i in rows], at=rows)"""


def closed_form_slope(n):
    """Σ(i − mean)·(i mod 7), summed over each remainder's arithmetic series, over Σ(i − mean)²."""
    classes = [range(remainder, n, 7) for remainder in range(7)]
    covariation = sum(rows[0] * len(rows) * Fraction(rows[0] + rows[-1] - (n - 1), 2) for rows in classes)
    return 3 + 1000 * covariation / Fraction(n**3 - n, 12)


def main():
    print_header("stream", "rows", "correct digits of the slope", "peak MB", "at a hundredth of the rows")
    for work, (rows, loop) in STREAMS.items():
        setups = (f"N, model = {size}, OnlineRegression()" for size in (rows, rows // 100))
        long, short = (in_process(f"{loop}\nanswer = model.slope", setup) for setup in setups)
        correct = digits(long.answer, closed_form_slope(rows))
        print_row(work, f"{rows:,}", f"{correct:.1f}", round(long.megabytes), round(short.megabytes))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        saves = kill_repeatedly(path, 1000)
        print(f"\n1,000 kills over {saves:,} saves: the file always loaded, and equalled a clean run.")
        saving = in_process(f"answer = save(groups, {str(path)!r})", GROUPS)
        loading = in_process(f"answer = len(load({str(path)!r})[0])")
        times = f"saved in {figure(saving.seconds)} s and loaded in {figure(loading.seconds)} s"
        print(f"{loading.answer:,} decaying groups {times}, as {figure(path.stat().st_size / 1e6)} MB.")
