import os
import select
import sys

import pytest

from online_regression._cli import progress
from tests.cli.helpers import XY, hide, objects, posix_only, send, started

pytestmark = posix_only


@pytest.fixture
def terminal():
    """A terminal's descriptor, and a function that gives what has been written to it."""
    screen, device = os.openpty()
    yield device, lambda wait=0.2: os.read(screen, 1 << 16).decode() if select.select([screen], [], [], wait)[0] else ""
    os.close(screen)
    os.close(device)


def test_a_long_run_shows_progress_on_a_terminal(terminal):
    device, shown = terminal
    hide("pyarrow")
    with started("fit", "-", *XY, "--json", "--jobs", "1", stderr=device) as process:
        send(process, "x,y,k\n0,0,\n")
        rows = 1
        while "rows" not in shown(0.05):
            send(process, f"1,2,{'a' * 1000}\n" * 1000)
            rows += 1000
        out, _ = process.communicate()
    assert objects(out.decode())[0]["n"] == rows


def test_the_bar_is_drawn_and_then_erased(terminal, cli, monkeypatch):
    device, shown = terminal
    with open(device, "w", closefd=False) as stream, monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", stream)
        patch.setattr(progress, "DELAY_SECONDS", 3600)
        cli("fit clean.csv -x x -y y")
        assert not shown()
        patch.setattr(progress, "DELAY_SECONDS", 0)
        cli("fit clean.csv -x x -y y")
    first, *_, last = filter(None, "".join(iter(shown, "")).split("\r"))
    assert first.startswith(f"[{'#' * 24}] 100%  4 rows")
    assert last == " " * len(first)


def test_no_bar_without_a_terminal(cli, monkeypatch):
    monkeypatch.setattr(progress, "DELAY_SECONDS", 0)
    assert not cli("fit clean.csv -x x -y y").err
