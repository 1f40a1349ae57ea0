"""Running the command as a user does."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from subprocess import PIPE

import pytest

import online_regression

COMMAND = [sys.executable, "-m", "online_regression"]
XY = ("-x", "x", "-y", "y")
PATIENCE_SECONDS = 60  # only so that a hang fails

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and terminals")


def environment(**variables):
    """Standard output is buffered, as it is for users, and modules in the working folder come first."""
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    package_folder = Path(online_regression.__file__).parents[1]
    return inherited | {"PYTHONPATH": os.pathsep.join([os.getcwd(), str(package_folder)])} | variables


def hide(module):
    """Make an extra look uninstalled to commands started in the working folder."""
    Path(f"{module}.py").write_text("raise ImportError")


@contextmanager
def started(*arguments, variables=None, **options):
    options = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE, "env": environment(**variables or {})} | options
    with subprocess.Popen([*COMMAND, *arguments], **options) as process:
        watchdog = threading.Timer(PATIENCE_SECONDS, process.kill)
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            process.kill()


def run(*arguments, stdin=b"", **options):
    """The exit status, standard output and standard error."""
    with started(*arguments, **options) as process:
        out, err = process.communicate(stdin)
    return process.returncode, (out or b"").decode(), err.decode()


def send(process, text):
    process.stdin.write(text.encode())
    process.stdin.flush()


def objects(text):
    return [json.loads(line, parse_constant=pytest.fail) for line in text.splitlines()]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
