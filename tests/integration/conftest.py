import subprocess
from contextlib import ExitStack

import pytest


@pytest.fixture
def start():
    """Starts processes that do not outlive the test."""
    with ExitStack() as stack:

        def start(command, **options):
            process = stack.enter_context(subprocess.Popen(command, **options))
            stack.callback(process.kill)
            return process

        yield start
