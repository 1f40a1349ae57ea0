"""Prints the tables of docs/speed.md and docs/accuracy.md."""

import argparse
import os
import platform
from importlib import import_module
from importlib.metadata import version

from online_regression import COMPILED

PARTS = ("events", "batches", "files", "scaling", "digits", "endurance", "engines")
PEERS = ("numpy", "scipy", "statsmodels", "pandas", "polars", "pyarrow", "duckdb", "river", "runstats")


def main():
    parser = argparse.ArgumentParser("benchmarks/run", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    parts = parser.parse_args().parts or PARTS
    if unknown := set(parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()!r}")
    build = "compiled" if COMPILED else "plain"
    print(f"Python {platform.python_version()}, {build} build, {os.cpu_count()} cores, {platform.machine()}")
    print(", ".join(f"{name} {version(name)}" for name in PEERS))
    for part in parts:
        print(f"\n## {part}")
        import_module(f"benchmarks.{part}").main()


if __name__ == "__main__":
    main()
