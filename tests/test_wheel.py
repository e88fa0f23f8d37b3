import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    (path,) = WheelBuilder(str(ROOT)).build(
        directory=str(tmp_path_factory.mktemp("dist")), versions=["standard"]
    )
    with zipfile.ZipFile(path) as archive:
        yield archive


def test_it_holds_one_package_with_its_data_and_no_results(wheel):
    names = wheel.namelist()
    assert {name.split("/")[0] for name in names if ".dist-info/" not in name} == {"barkup"}
    assert {"barkup/py.typed", "barkup/study/report/render/page.html"} <= set(names)
    assert [name for name in names if re.search("studies/.*/results/|__pycache__", name)] == []


def test_it_works_outside_the_checkout(wheel, tmp_path):
    wheel.extractall(tmp_path)

    def run(*arguments):
        command = [sys.executable, "-m", "barkup", *arguments]
        return subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True)

    assert (
        "valid" in run("check", "barkup/data/corpus/documents/course.json", "-g", "course").stdout
    )
    assert "60 tasks" in run("study", "plan", "hidden-causes").stdout
    assert len(run("study", "list").stdout.splitlines()) == 7
