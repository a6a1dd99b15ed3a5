"""The package as users get it. Its dependencies come from the environment of the tests."""

import os
import shutil
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from support import ROOT, finish, runs_in

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_package_runs_from_any_folder(tmp_path, origin):
    source = tmp_path / "source"
    for name in ("src", "conf", "experiments"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    if origin == "wheel":  # by way of the sdist, so that both are tested
        finish("-m", "build", "--no-isolation", program=[sys.executable], cwd=source)
        (requirement,) = source.glob("dist/*.whl")
    else:
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for step in (["init"], ["add", "."], ["commit", "-m", "All"]):
            subprocess.run([*git, *step], cwd=source, check=True, capture_output=True)
        requirement = f"git+{source.as_uri()}"

    venv.create(tmp_path / "env", with_pip=True)
    scripts = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    (packages,) = (tmp_path / "env").rglob("site-packages")
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    options = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    finish(
        "-m", "pip", "install", *options, requirement, program=[scripts / "python"], cwd=tmp_path
    )
    shutil.rmtree(source, ignore_errors=True)

    (folder := tmp_path / "any folder").mkdir()
    where = finish(
        "-c", "import tttlab; print(tttlab.__file__)", program=[scripts / "python"], cwd=folder
    )
    assert packages in Path(where.stdout.strip()).parents
    finish("experiment=random_baseline", "seeds=2", program=[scripts / "tttlab"], cwd=folder)
    finish("-m", "tttlab", "report", program=[scripts / "python"], cwd=folder)
    assert [run.status for run in runs_in(folder)] == ["FINISHED"]
