import shlex
from pathlib import Path
from types import SimpleNamespace

import pytest

from online_regression._cli import main
from tests.files.helpers import CLEAN


@pytest.fixture(autouse=True)
def _working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("clean.csv").write_text(CLEAN)


@pytest.fixture
def cli(capsys):
    """Run a command line in this process, check its exit status, and give what it printed."""

    def call(line, status=0):
        try:
            actual = main(shlex.split(line))
        except SystemExit as stop:
            actual = stop.code
        out, err = capsys.readouterr()
        assert actual == status, err
        return SimpleNamespace(out=out, err=err)

    return call
