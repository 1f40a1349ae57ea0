"""The main job after each way of installing, in a new environment outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from glob import glob
from pathlib import Path

import pytest

pytestmark = pytest.mark.integration

ROOT = Path(__file__).parents[2]
CLEAN = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def run(*command, compiler=True, **options):
    environment = CLEAN if compiler else CLEAN | {"CC": "false"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def newest_python():
    """The newest on the path or under pyenv, unless NEWEST_PYTHON names one."""
    found = [shutil.which(f"python3.{minor}") for minor in range(12, 30)]
    found += glob(os.path.expanduser("~/.pyenv/versions/3.*/bin/python"))
    versions = {sys.version_info[1]: sys.executable}
    for python in filter(None, found):
        done = subprocess.run([python, "-c", "import sys; print(sys.version_info[1])"], capture_output=True)
        if done.returncode == 0:  # a pyenv shim may stand for nothing
            versions[int(done.stdout)] = python
    return os.environ.get("NEWEST_PYTHON", versions[max(versions)])


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository of the working tree's files, without what earlier builds left there."""
    folder = tmp_path_factory.mktemp("clone")
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "Everything"]):
        run("git", *arguments, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def sdist(clone):
    run(sys.executable, "-m", "build", "--sdist", cwd=clone)
    return next(clone.glob("dist/*.tar.gz"))


@pytest.mark.parametrize("compiler", [True, False], ids=["compiler", "no compiler"])
@pytest.mark.parametrize("source", ["sdist", "wheel", "git"])
@pytest.mark.parametrize("python", ["this", "newest"])
def test_the_main_job_runs(python, source, compiler, clone, sdist, tmp_path):
    run(sys.executable if python == "this" else newest_python(), "-m", "venv", tmp_path / "venv")
    scripts = tmp_path / "venv" / "bin"
    pip = [scripts / "python", "-m", "pip", "--disable-pip-version-check"]
    before = set(run(*pip, "list", "--format=freeze").split())
    target = f"git+{clone.as_uri()}" if source == "git" else sdist
    if source == "wheel":
        run(*pip, "wheel", "--no-cache-dir", sdist, compiler=compiler, cwd=tmp_path)
        target = next(tmp_path.glob("*.whl"))
    run(*pip, "install", "--no-cache-dir", target, compiler=compiler)

    (added,) = set(run(*pip, "list", "--format=freeze").split()) - before
    assert added.replace("_", "-").startswith("online-regression==")
    assert list(tmp_path.glob("venv/lib/*/site-packages/online_regression/py.typed"))
    assert ("(compiled)" if compiler else "without a compiler") in run(scripts / "online-regression", "--version")
    (tmp_path / "data.csv").write_text("x,y\n0,1\n1,3\n2,2\n3,5\n")
    fit = run(scripts / "online-regression", "fit", "data.csv", "-x", "x", "-y", "y", "--json", cwd=tmp_path)
    assert json.loads(fit)["slope"] == pytest.approx(1.1)


def test_type_checkers_see_the_signatures(tmp_path):
    program = "from online_regression import *\nm = OnlineRegression()\nreveal_type(m.slope)\nm.update('1', 2)\n"
    (tmp_path / "program.py").write_text(program)
    done = subprocess.run([sys.executable, "-m", "mypy", "program.py"], cwd=tmp_path, capture_output=True, text=True)
    assert 'Revealed type is "float"' in done.stdout.replace("builtins.", "")
    assert 'program.py:4: error: Argument 1 to "update"' in done.stdout
    assert "Found 1 error" in done.stdout
