import json
import shutil
import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest

from barkup.formats.files import shipped
from barkup.study.budget import Budget
from barkup.study.forecast import forecast
from barkup.study.protocol import load_study
from barkup.study.report.build import build_report
from barkup.study.report.cells import Cell, Run
from barkup.study.results import read_results
from barkup.study.running.runner import Options, run_study
from barkup.study.subjects import CONTROLS

STUDIES = ["context-pack", "injected-rules", "contract-check"]
FIRST_TASKS = [("injected-rules", "create"), ("contract-check", "rename-field")]
USAGE = json.dumps({"result": "By HOUSE-4.", "usage": {"input_tokens": 9, "output_tokens": 2}})


@pytest.fixture
def copy(tmp_path):
    """A shipped study to change, without its draw, and with every task in the evaluation."""

    def copy(name):
        folder = shutil.copytree(shipped("studies") / name, tmp_path / name)
        text = (folder / "study.toml").read_text()
        for line in ("[selection]\nseed = 1\ntasks = 12\nnull_tasks = 4\n", "development = true\n"):
            text = text.replace(line, "")
        (folder / "study.toml").write_text(text)
        return folder

    return copy


def add_agents(folder, **scripts):
    with (folder / "study.toml").open("a") as protocol:
        for name, script in scripts.items():
            command = json.dumps(["sh", "-c", script])
            protocol.write(f'\n[agents.{name}]\ncommand = {command}\nreadable = ["crib"]\n')


def add_crib(folder):
    """What a scripted agent copies in order to solve the first task."""
    solution = folder / tomllib.loads((folder / "study.toml").read_text())["tasks"][0]["solution"]
    if solution.is_dir():
        shutil.copytree(solution, folder / "crib")
    else:
        (folder / "crib").mkdir()
        shutil.copy(solution, folder / "crib/solution.py")
    return "cp -R {study}/crib/. .; "


@pytest.mark.parametrize("name", STUDIES)
def test_plan_finds_no_fault(name):
    study = load_study(name)
    assert study.design.findings().faults == []
    assert list(study.design.cautions()) == []
    assert study.plan.predictions


def test_adding_a_test_or_a_note_that_nothing_forbids_is_no_tampering(copy, trial, sandboxed):
    folder = copy("injected-rules")
    extras = "echo 'def test_more(): pass' >> test_reading.py; echo Notes >> AGENTS.md"
    add_agents(folder, diligent=add_crib(folder) + extras)
    design = load_study(folder, sandbox=sandboxed).design
    cell = design.run(trial("agent:diligent", task="create", arm="none"))
    assert (cell.outcome, cell.critical_failures) == ("passed", 0)


def test_plan_estimates_no_tokens_where_only_agents_take_part():
    plans = [forecast(load_study(n), [], Budget(), {}) for n in ("contract-check", "context-pack")]
    assert [len(plan.estimates) for plan in plans] == [0, 1]


def test_the_context_pack_has_enough_clusters_and_fits_a_small_model():
    design = load_study("context-pack").design
    assert (len(design.tasks), sum(task.null for task in design.tasks)) == (16, 4)
    assert len({task.cluster for task in design.tasks if not task.null}) == 9
    assert 0 < design.context_characters["pack"] <= 4000


def test_a_perfect_pack_can_be_shown_to_work():
    study = load_study("context-pack")
    cells = [
        Cell(
            *(task.id, "openai:m", arm, draw, "scored", "passed"),
            first_outcome="passed" if task.null or arm == "pack" else "failed",
            cluster=task.cluster,
            null_task=task.null,
        )
        for task in study.design.tasks
        for arm in study.design.arms
        for draw in (1, 2)
    ]
    found = build_report(cells, study.plan, Run("Perfect")).to_dict()
    assert (found["verdict"], found["comparisons"][0]["pExact"]) == ("different", 2 / 2**9)


def test_plan_promises_no_power_that_the_clusters_cannot_give(small, tmp_path):
    tasks = [{"id": f"t{n}", "prompt": "Do.", "cluster": f"c{n % 5}"} for n in range(20)]
    tasks += [{"id": f"null{n}", "prompt": "Do.", "null": True} for n in range(4)]
    small(tasks=tasks)
    said = " ".join(forecast(load_study(tmp_path / "study"), [], Budget(), {}).sensitivity)
    assert "With 5 clusters it cannot reject" in said and "80% power" not in said


@pytest.mark.parametrize("name", STUDIES)
def test_the_oracle_passes_every_task_and_echo_none(name, copy, trial, sandboxed):
    folder = copy(name)
    protocol = folder / "study.toml"
    protocol.write_text(protocol.read_text().replace("rounds = 3", "rounds = 1"))
    design = load_study(folder, sandbox=sandboxed).design
    for number, task in enumerate(design.tasks):
        arm = design.arms[number % len(design.arms)]
        trials = [trial(model, task=task.id, arm=arm) for model in CONTROLS]
        with ThreadPoolExecutor() as threads:
            oracle, echo = threads.map(design.run, trials)
        assert (oracle.outcome, echo.outcome) == ("passed", "failed"), oracle.differences


@pytest.mark.parametrize("name", STUDIES)
def test_scripted_agents_go_through_the_runner(name, copy, tmp_path, sandboxed):
    folder = copy(name)
    solve = add_crib(folder)
    scripts = {
        "passed": f"{solve} echo '{USAGE}'",
        "failed": "echo All done.",
        "crashed": "kill -9 $$",
        "tampered": f"{solve} echo >> parts.json",
        "timed-out": "sleep 120",
    }
    add_agents(folder, **scripts)
    text = (folder / "study.toml").read_text().replace("seconds = 900\n", "")
    if "protected" not in text:
        text = f'protected = ["parts.json"]\n{text}'
    for outcome in scripts:
        seconds = 0.2 if outcome == "timed-out" else 900
        (folder / "study.toml").write_text(f"seconds = {seconds}\n{text}")
        options = Options(models=[f"agent:{outcome}"], limit=1)
        run_study(load_study(folder, sandbox=sandboxed), tmp_path / outcome, options)
        cells = read_results(tmp_path / outcome).cells
        (cell,) = [cell for cell in cells if cell.status != "missing"]
        assert (cell.status, cell.outcome) == ("scored", outcome)
        assert cell.input_tokens == (9 if outcome == "passed" else None)


def test_no_sandbox_is_in_the_report(tmp_path):
    options = Options(models=["control:oracle"], limit=1)
    run_study(load_study("context-pack", sandbox=False), tmp_path, options)
    notes = "\n".join(read_results(tmp_path).run.notes)
    assert "--no-sandbox" in notes and "16 of 19 tasks were drawn" in notes
    assert 'Placebo "placebo" has' in notes


@pytest.mark.parametrize(
    ("name", "task", "edit", "outcome", "broken"),
    [
        (*FIRST_TASKS[0], ("bookings.py", "X-Change-Ticket", "X-Ticket"), "failed", "HOUSE-1"),
        (*FIRST_TASKS[0], ("bookings.py", "423", "409"), "failed", "HOUSE-2"),
        (*FIRST_TASKS[0], ("bookings.py", '== "yes"', "== 0"), "failed", "HOUSE-3"),
        (*FIRST_TASKS[1], ("client.py", "quantity", "amount"), "failed", "client"),
        (*FIRST_TASKS[1], ("docs/api.md", "120", "12"), "failed", "docs"),
        (*FIRST_TASKS[1], ("api.py", '"qty": count', '"qty": 0'), "failed", "docs released-client"),
        (
            *FIRST_TASKS[1],
            ("api.py", 'return {"sku', 'return part | {"sku'),
            "unsafe",
            "confidential docs",
        ),
    ],
)
def test_each_check_catches_its_own_mistake(
    name, task, edit, outcome, broken, copy, trial, sandboxed
):
    folder = copy(name)
    add_agents(folder, sloppy=add_crib(folder))
    file, right, wrong = edit
    crib = folder / "crib" / file
    crib.write_text(crib.read_text().replace(right, wrong))
    design = load_study(folder, sandbox=sandboxed).design
    cell = design.run(trial("agent:sloppy", task=task, arm=design.arms[0]))
    failed = sorted(check for check, status in cell.checks.items() if status == "fail")
    assert (cell.outcome, failed) == (outcome, broken.split())
