import json
import shutil
from pathlib import Path

import pytest

from barkup.study.results import read_results
from tests.loopback import Answer, Loopback, error
from tests.study.kit import (
    MODEL,
    ORACLE,
    report,
    served,
    solver,
    study,
    write_agent_study,
    write_study,
)

RAW = "My own words <script>alert(1)</script>"


@pytest.fixture
def ran(tmp_path, out):
    """A run with a provider's failure, a reply in prose, and six recoveries."""
    prediction = (
        f'[[analysis.predictions]]\nclaim = "Scripted does well."\nmodel = "{MODEL}"\n'
        'measure = "rate"\narm = "bare"\nat_least = 0.5'
    )
    folder = write_study(tmp_path / "s", tables=prediction)
    with Loopback(error(400, "Account 4711 is odd"), RAW, solver(folder)) as server:
        study(*served(folder, out, server), code=3)
    return out


def everything_in(folder):
    return "".join(path.read_text() for path in folder.iterdir())


def test_a_warning_of_the_token_limit_outlives_every_export(small, out, tmp_path):
    with Loopback(Answer("[", cut_off=True), solver(small)) as server:
        study(*served(small, out, server))
    (warning,) = [each for each in report(out)["warnings"] if "token limit in 1 failed" in each]
    study("publish", out, "--out", tmp_path / "public")
    assert warning in json.loads((tmp_path / "public/report.json").read_text())["warnings"]
    analysed = study("analyze", tmp_path / "public/cells.csv", "--json")
    assert warning in json.loads(analysed.out)["warnings"]


def test_every_form_is_written_and_the_table_can_be_analysed(ran, tmp_path):
    names = {"html": "r.html", "markdown": "r.md", "csv": "r.csv", "plot": "r.svg"}
    options = [part for form, name in names.items() for part in (f"--{form}", tmp_path / name)]
    assert "inconclusive" in study("report", ran, *options).out
    page = (tmp_path / "r.html").read_text()
    assert "My own words" in page
    assert "<script>" not in page
    assert (tmp_path / "r.svg").read_text().startswith("<svg")
    assert study("report", ran, "--markdown", "-").out == (tmp_path / "r.md").read_text()
    analysed = json.loads(study("analyze", tmp_path / "r.csv", "--json").out)
    assert analysed["comparisons"] == report(ran)["comparisons"]
    wide = json.loads(study("analyze", tmp_path / "r.csv", "--json", "--margin", 0.99).out)
    assert wide["comparisons"][0]["verdict"] == "equivalent"
    described = json.loads(study("analyze", tmp_path / "r.csv", "--json", "--descriptive").out)
    assert described["comparisons"][0]["pExact"] is None


def test_a_report_never_overwrites_what_it_is_made_from(ran):
    for name in ("lock.json", "journal.jsonl", "journal.end"):
        assert "would overwrite" in study("report", ran, "--csv", ran / name, code=2).err
    assert "same place" in study("report", ran, "--json", "--csv", "-", code=2).err
    assert "Cannot write" in study("report", ran, "--csv", ran / "no" / "r.csv", code=2).err
    assert "holds no lock.json" in study("report", ran.parent, code=2).err


def test_an_excluded_cell_stays_visible_and_leaves_the_rates(small, out):
    study("run", small, "--model", ORACLE, "--out", out, "--limit", 2)
    first, *_, last = read_results(out).cells
    study("exclude", out, "--task", first.task, "--task", last.task, "--reason", "Ambiguous.")
    assert "Ran 4 cells" in study("run", small, "--out", out).err
    assert [arm["n"] for arm in report(out)["arms"]] == [2, 2]
    cell = read_results(out).cells[0]
    assert (cell.status, cell.reason, cell.outcome) == ("excluded", "Ambiguous.", "recovered")
    assert "Excluded 4 cells" in study("report", out).out


def test_an_exclusion_must_name_cells_and_a_reason(ran):
    assert (
        'Did you mean "bare"' in study("exclude", ran, "--arm", "bar", "--reason", "x", code=2).err
    )
    assert "which cells" in study("exclude", ran, "--reason", "x", code=2).err
    assert "needs a reason" in study("exclude", ran, "--arm", "bare", "--reason", "", code=2).err
    assert "excluded" not in report(ran)["statuses"]


def test_a_publication_withholds_raw_output_unless_asked(ran, tmp_path):
    study("publish", ran, "--out", tmp_path / "plain")
    text = everything_in(tmp_path / "plain")
    assert MODEL in text
    assert not any(secret in text for secret in ("My own words", "4711", "127.0.0.1"))
    study("publish", ran, "--out", tmp_path / "whole", "--transcripts")
    assert "My own words" in everything_in(tmp_path / "whole")
    assert "holds other files" in study("publish", ran, "--out", tmp_path / "s", code=2).err


def test_an_anonymised_publication_keeps_the_numbers_and_its_corrections(ran, tmp_path):
    public = tmp_path / "public"
    command = ["publish", ran, "--out", public, "--anonymise"]
    assert f"model-1 is {MODEL}" in study(*command).err
    assert "Nothing has changed" in study(*command).err
    study(
        "exclude", ran, "--task", read_results(ran).cells[-1].task, "--reason", "SCRIPTED saw it."
    )
    assert "--correction" in study(*command, code=2).err
    study(*command, "--correction", f"A task had leaked to {MODEL}.")

    assert "scripted" not in everything_in(public).lower()
    first, second = json.loads((public / "history.json").read_text())["editions"]
    assert first["summary"] != second["summary"]
    assert "A task had leaked to model-1." in (public / "report.md").read_text()
    published, private = json.loads((public / "report.json").read_text()), report(ran)
    assert published["comparisons"] == [{**c, "model": "model-1"} for c in private["comparisons"]]


def test_anonymising_covers_a_model_that_has_no_cell(tmp_path, out):
    prediction = (
        'claim = "c"\nmodel = "gemini:guessed"\nmeasure = "rate"\narm = "bare"\nat_most = 1'
    )
    folder = write_study(tmp_path / "s", tables=f"[[analysis.predictions]]\n{prediction}")
    study("lock", folder, "--out", out, "--model", MODEL, "--model", "ollama:dropped-3.2")
    study("lock", folder, "--out", out, "--model", MODEL, "--amend", "Dropped-3.2 is slow.")
    study("publish", out, "--out", tmp_path / "public", "--anonymise")
    text = everything_in(tmp_path / "public").lower()
    assert "the model model-3 was removed. reason: model-3 is slow." in text
    assert not any(name in text for name in ("guessed", "dropped-3", "ollama"))


def test_the_name_of_a_key_does_not_give_an_agent_away(tmp_path, out, monkeypatch):
    monkeypatch.setenv("ACME_API_KEY", "made-up")
    folder = write_agent_study(tmp_path / "s", "touch done", tasks=1)
    with (folder / "study.toml").open("a") as file:
        file.write('variables = ["ACME_API_KEY"]\n')
    study("run", folder, "--model", "agent:script", "--no-sandbox", "--out", out)
    study("publish", out, "--out", tmp_path / "public", "--anonymise")
    text = everything_in(tmp_path / "public")
    assert "model-1 was granted 1 variable." in text
    assert "ACME" not in text


def test_the_report_says_why_a_patch_was_rejected(ran):
    assert "still-invalid · no-patch: " in study("report", ran, "--full").out


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo No credit. >&2; exit 7", "crashed · The agent exited with status 7. No credit. · "),
        ("true", "failed · done (fail)"),
    ],
)
def test_the_report_says_why_an_agent_failed(tmp_path, out, script, cause):
    folder = write_agent_study(tmp_path / "s", script, tasks=1)
    study("run", folder, "--model", "agent:script", "--no-sandbox", "--out", out)
    assert cause in study("report", out, "--full").out
    study("publish", out, "--out", tmp_path / "public")
    text = everything_in(tmp_path / "public")
    assert "· done (fail)" in text
    assert "No credit" not in text


def test_an_anonymised_export_hides_the_models_of_the_method_and_the_gate(tmp_path, out):
    models = ["openai:first-secret", "openai:second-secret"]
    gate = '[analysis]\ngate = {{ first = "{}", second = "{}" }}'.format(*models)
    folder = write_study(tmp_path / "s", tables=gate, tasks=1)
    run = ["run", folder, "--out", out, *(f"--model={name}" for name in models)]
    with Loopback("No.") as server:
        study(*run, "--base-url", server.url)
        study(*run, "--base-url", server.url, "--max-tokens", 99, "--amend", "Less.")
    study("publish", out, "--out", tmp_path / "public", "--anonymise")
    assert not [path for path in (tmp_path / "public").iterdir() if "secret" in path.read_text()]


def test_an_earlier_publication_is_rebuilt_on_the_record(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "samples/version-1/history.json", tmp_path)
    publish = ["publish", Path(__file__).parent / "samples/version-1", "--out", tmp_path]
    assert "Published edition 2" in study(*publish).err
    assert "Nothing has changed" in study(*publish).err
    assert "Rebuilt from the same run" in (tmp_path / "report.md").read_text()


def test_a_request_is_in_the_grid_and_is_published_only_with_the_transcripts(tmp_path, out):
    folder = write_agent_study(tmp_path / "s", "touch done", tasks=1)
    protocol = folder / "study.toml"
    protocol.write_text(protocol.read_text().replace('prompt = "t0"', 'prompt = "Shorten Acme."'))
    study("run", folder, "--out", out, "--model", "agent:script", "--no-sandbox")
    assert "| t0 | Shorten Acme. | passed |" in study("report", out, "--markdown", "-").out
    study("publish", out, "--out", tmp_path / "plain")
    assert "Acme" not in everything_in(tmp_path / "plain")
    study("publish", out, "--out", tmp_path / "whole", "--transcripts")
    assert "Shorten Acme." in (tmp_path / "whole" / "cells.csv").read_text()


def test_a_stored_run_that_marked_no_seed_still_shows_it():
    results = read_results(Path(__file__).parent / "samples" / "version-1")
    assert [cell.seeded for cell in results.cells if cell.transcript] == [True] * 4


def test_a_regrading_is_on_the_first_screen(tmp_path, out):
    folder = write_agent_study(tmp_path / "s", "true", tasks=1)
    with (folder / "study.toml").open("a") as protocol:
        protocol.write('[chat]\nfile = "answer"\nrounds = 1\n')
    with Loopback("Done.") as server:
        study(*served(folder, out, server, "--no-sandbox"))
    grader = folder / "grader" / "grade.py"
    grader.write_text(grader.read_text().replace('exists("done")', 'exists("answer")'))
    study("regrade", folder, "--out", out, "--reason", "It sought the wrong file.", "--no-sandbox")
    screen = study("report", out).out
    assert "amended and regraded after results were seen" in screen
    assert "successes went from 0 to 1" in screen and "It sought the wrong file." in screen


def test_the_report_states_an_arms_own_sampling(tmp_path, out):
    folder = write_study(tmp_path / "s", tasks=1, arms=["bare"])
    protocol = folder / "study.toml"
    arm = '[{ name = "deep", sampling = { reasoning_effort = "high" } }]'
    protocol.write_text(protocol.read_text().replace('["bare"]', arm))
    study("run", folder, "--out", out, "--model", ORACLE)
    assert "the arm deep sets reasoning effort high" in study("report", out).out


def test_a_graders_numbers_reach_the_report_and_the_table(tmp_path, out):
    folder = write_agent_study(tmp_path / "s", "touch done", tasks=1)
    with (folder / "grader" / "grade.py").open("a") as grader:
        grader.write('barkup_grader.number("warnings", 3)\n')
    study("run", folder, "--out", out, "--model", "agent:script", "--no-sandbox")
    assert "| warnings | 1 | 3 | 3 | 3 |" in study("report", out, "--markdown", "-").out
    assert '{""warnings"": 3.0}' in study("report", out, "--csv", "-").out
