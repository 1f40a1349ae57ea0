"""Running the example programs, and waiting for them without fixed pauses."""

import subprocess
import sys
import time
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
PATIENCE = 180  # seconds; reached only when something is broken


def example(name, *arguments):
    return [sys.executable, str(EXAMPLES / name), *map(str, arguments)]


def run(command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, **options)
    assert done.returncode == 0, done.stderr
    return done


def wait_for(condition, what, process=None):
    """The first true value of `condition`. Fails at once if the process that should bring it about has ended."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert process is None or process.poll() is None, f"the process ended before {what}"
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.01)
    return value


def printed_lines(models):
    """What the examples print for a mapping from name to model."""
    return [f"{name}: n={m.n} slope={m.slope:.6g} intercept={m.intercept:.6g}" for name, m in sorted(models.items())]
