import gzip
import json
import os
import subprocess
import sys

import pytest

from barkup.seeding.cases import read_cases


@pytest.fixture
def barkup(tmp_path, tree, pytestconfig):
    (tmp_path / "doc.json").write_text(json.dumps(tree, indent=1))
    (tmp_path / "fix.json").write_text('[{"op": "move", "id": "t1", "after": "t3"}]')

    def run(line, **variables):
        return subprocess.run(
            [
                sys.executable,
                "-P",
                "-c",
                "from barkup.cli import main; main()",
                "seed",
                *line.split(),
            ],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(pytestconfig.rootpath), **variables},
            capture_output=True,
            text=True,
        )

    return run


def test_two_processes_write_the_same_gzipped_bytes(barkup, tmp_path, course):
    for name in "12":
        line = f"-g course --matrix hidden-causes --count 8 --size 20-30 --seed 5 -o {name}.gz"
        assert barkup(line, PYTHONHASHSEED=name).returncode == 0
    data = (tmp_path / "1.gz").read_bytes()
    assert data == (tmp_path / "2.gz").read_bytes()
    assert len(read_cases(gzip.decompress(data), "cases", course)) == 8


def test_a_task_without_a_case_is_reported_and_the_others_are_written(barkup, tmp_path):
    rows = [json.loads(line) for line in barkup("doc.json -g page --count 3").stdout.splitlines()]
    rows[1]["expected"] = rows[1]["tree"]
    (tmp_path / "tasks").write_text("\n".join(map(json.dumps, rows)))
    done = barkup("tasks -g page -o cases.jsonl --json")
    summary = json.loads(done.stdout)
    assert (done.returncode, summary["tasks"], summary["classes"]) == (1, 3, {"dangling-id": 2})
    assert [failure["id"] for failure in summary["failures"]] == [rows[1]["id"]]
    assert len((tmp_path / "cases.jsonl").read_text().splitlines()) == 2


def test_one_given_patch_is_corrupted(barkup):
    case = json.loads(
        barkup("--document doc.json --patch fix.json -g page --class bad-anchor").stdout
    )
    assert case["corrupted"] == [{"op": "move", "id": "t1", "before": "d"}]
    assert case["issues"][0]["reason"] == "root-anchor"


def test_an_operator_of_ones_own_is_found_beside_its_matrix(barkup, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "slips.py").write_text("def refuse(task):\n    return 'I cannot.'\n")
    (tmp_path / "mine" / "m.toml").write_text('edits.move = ["no"]\noperators.no = "slips:refuse"')
    case = json.loads(barkup("doc.json --patch fix.json -g page --matrix mine/m.toml").stdout)
    assert (case["class"], case["issues"][0]["reason"]) == ("no", "no-patch")


@pytest.mark.parametrize(
    ("line", "code", "said"),
    [
        ("doc.json -g page -o ./doc.json", 2, "one of the inputs"),
        ("doc.json -g page --size 9", 2, "--size does not go with a document"),
        ("-g page --size big", 2, "such as 20-60"),
        ("-g page --matrix wilde", 2, 'Did you mean "wild"'),
        ("-g page --patch fix.json", 2, "Give --document"),
        ("doc.json -g course --patch fix.json -o fix", 1, "Only a correct patch"),
        ("doc.json -g page --patch fix.json --class wrong-type -o fix", 1, "nothing was written"),
    ],
)
def test_a_mistake_is_explained_and_no_file_is_touched(barkup, tmp_path, line, code, said):
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    done = barkup(line)
    assert (done.returncode, done.stdout) == (code, "")
    assert said in done.stderr
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before
