"""Runs every python and console block of the manual, page by page, in a copy of docs/examples."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import online_regression
from online_regression._readings import Readings

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
ALIAS = f'online_regression() {{ {shlex.quote(sys.executable)} -m online_regression "$@"; }}; '


def assert_shows(output, expected):
    """A line of three dots stands for any lines."""
    pattern = "".join(r"(?:.*\n)*" if line == "..." else re.escape(line) + "\n" for line in expected)
    assert re.fullmatch(pattern, output), output


def run_console(block):
    for command, output in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
        if "--plot" not in command or find_spec("matplotlib"):
            script = ALIAS + command.replace("online-regression ", "online_regression ")
            done = subprocess.run(["sh", "-c", script], capture_output=True, text=True, timeout=120)
            assert_shows(done.stdout, output.splitlines())


def run_python(block, names, capsys):
    exec(block, names)
    assert_shows(capsys.readouterr().out, re.findall(r"^\s*print\(.*\)  # (.*)$", block, re.MULTILINE))


@pytest.mark.skipif(os.name != "posix", reason="the commands are for a POSIX shell")
@pytest.mark.parametrize("name", [*PAGES, pytest.param("textbook.md", marks=pytest.mark.peers, id="with the plot")])
def test_the_examples_show_what_happens(name, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "docs" / "examples", tmp_path, dirs_exist_ok=True)
    shutil.copytree(ROOT / "docs" / "examples", tmp_path / "docs" / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, block in BLOCK.findall(PAGES[name].read_text(encoding="utf-8")):
        assert language in ("python", "console", "text", "sh", "json")
        if language == "python":
            run_python(block, names, capsys)
        elif language == "console":
            run_console(block)
        elif language == "json":
            Path("block.json").write_text(block)
            assert online_regression.load("block.json")[0].n > 0


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", PAGES[name].read_text(encoding="utf-8"))
    assert [target for target in targets if not (PAGES[name].parent / target).exists()] == []


def test_the_reference_has_every_public_name():
    text = PAGES["reference.md"].read_text(encoding="utf-8")
    names = [*online_regression.__all__, *(name for name in vars(Readings) if not name.startswith("_"))]
    assert [name for name in names if not re.search(rf"`{name}\b", text)] == []
