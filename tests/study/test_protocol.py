import json

import pytest

from barkup.seeding.cases import seed, write_cases
from barkup.seeding.matrix import load_matrix
from barkup.study.protocol import load_study
from tests.study.kit import MODEL, ORACLE, study, write_study


@pytest.mark.parametrize(
    ("keys", "tables", "message"),
    [
        ("roundz = 2", "", 'There is no key "roundz". Did you mean "rounds"?'),
        ('view = "markpu"', "", 'view: "markpu" is not a choice here. Did you mean "markup"?'),
        ('rounds = "2"', "", 'rounds: It must be a whole number, not "2".'),
        ("draws = 2.0", "", "draws: It must be a whole number"),
        ("draws = 0", "", "draws: 0 is less than the minimum of 1"),
        ("version = 4", "", "This barkup reads 1 to 3, not 4"),
        ('design = "patch"', "", 'Did you mean "patches"?'),
        ("rounds = ", "", "is not TOML"),
        ('matrix = "publishd"', "", 'Did you mean "published"?'),
        ('matrix = "hidden-causes"', "", "set show_rules = false"),
        ('cases = "cases.jsonl"', "", "not both"),
        ("", "[sampling]\ntemperature = nan", "sampling.temperature: It must be a number"),
        ("", '[templates]\nbare = "No."', "That is a built-in arm"),
        ("", '[analysis]\ngate = {first = "structured", second = "baer"}', 'Did you mean "bare"?'),
        ("", "[analysis]\nalfa = 0.1", 'analysis: There is no key "alfa". Did you mean "alpha"?'),
        ("", "[analysis]\nmargin = nan", "analysis.margin: It must be a number"),
        ("", '[[analysis.predictions]]\nmeasure = "rates"', 'Did you mean "rate"?'),
        ("roundz = 2\nveiw = 1", "", "2 faults"),
    ],
)
def test_a_faulty_protocol_is_refused_with_its_cause(tmp_path, keys, tables, message):
    assert message in study("plan", write_study(tmp_path, keys, tables), code=2).err


def test_an_unknown_arm_is_refused(tmp_path):
    folder = write_study(tmp_path, arms=["strctured"])
    assert 'Did you mean "structured"?' in study("plan", folder, code=2).err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_protocol_saved_on_windows_keeps_its_lock(tmp_path, out, encoding):
    template = '[templates]\nmine = """\nNo:\n$issues\nAgain."""'
    folder = write_study(tmp_path / "s", tables=template, arms=["mine", "bare"])
    study("lock", folder, "--model", ORACLE, "--out", out)
    path = folder / "study.toml"
    path.write_text(path.read_text(), encoding=encoding, newline="\r\n")
    study("run", folder, "--out", out)


def test_arms_differ_only_in_their_feedback(tmp_path):
    arms = ["structured", "codes", "bare", "mine", "unseeded"]
    folder = write_study(tmp_path, tables='[templates]\nmine = "Oops: $codes"', arms=arms)
    messages = json.loads(study("plan", folder, "--json").out)["messages"]
    unseeded = messages.pop("unseeded")
    assert [message["role"] for message in unseeded] == ["system", "user"]
    for seeded in messages.values():
        assert seeded[:3] == [*unseeded, messages["bare"][2]]
        assert [message["role"] for message in seeded[2:]] == ["assistant", "user"]
    assert len({seeded[3]["content"] for seeded in messages.values()}) == 4
    assert messages["mine"][3]["content"].startswith("Oops: ")


def test_plan_shows_messages_size_cost_and_power(small):
    shown = study("plan", small, "--model", MODEL, "--price", f"{MODEL}=1000,0").out
    design = load_study(small).design
    opening = [design.messages(task.id, arm) for task in design.tasks for arm in design.arms]
    characters = sum(len(message["content"]) for messages in opening for message in messages)
    assert all(message["content"] in shown for message in opening[0] + opening[1])
    assert "= 8 cells" in shown
    assert f"{characters:,} characters" in shown
    assert f"a cost of {characters / 3.5 / 1000:.3g}" in shown
    assert "With 4 tasks it cannot reject" in shown


def test_plan_warns_of_a_gate_that_needs_more_models(tmp_path):
    gate = '[analysis]\ngate = {first = "structured", second = "bare", models = 2}'
    shown = study("plan", write_study(tmp_path, tables=gate), "--model", MODEL).out
    assert "with 1 it cannot pass" in shown


@pytest.mark.parametrize("share", ["3/45", "0.066667", "6.6667%"])
def test_power_gives_the_published_figures(share):
    answer = json.loads(study("power", "--first-only", share, "--tasks", 45, "--json").out)
    assert answer["tasksNeeded"] == 118
    assert answer["power"] == pytest.approx(0.077, abs=0.001)


@pytest.mark.parametrize(("clusters", "possible"), [(5, False), (20, True)])
def test_power_counts_clusters(clusters, possible):
    ended = study("power", "--first-only", "60%", "--tasks", 60, "--clusters", clusters, "--json")
    answer = json.loads(ended.out)
    assert (answer["power"] > 0) == (answer["powerAtMost"] > 0) == possible


def test_a_model_that_the_analysis_names_and_the_run_lacks_is_named(tmp_path):
    folder = write_study(tmp_path, tables=f'[analysis]\nprimary = ["{MODEL}", "openai:other"]')
    assert '"openai:other", which is not among' in study("plan", folder, "--model", MODEL).out


def test_new_copies_a_study_without_its_results(small, tmp_path):
    (small / "results").mkdir()
    study("new", tmp_path / "mine", "--from", small)
    assert [path.name for path in (tmp_path / "mine").iterdir()] == ["study.toml"]
    assert "already exists" in study("new", tmp_path / "mine", code=2).err


def test_list_names_the_shipped_studies():
    names = {each["name"] for each in json.loads(study("list", "--json").out)["studies"]}
    assert {"feedback-arms", "hidden-causes"} <= names
    assert 'Did you mean "feedback-arms"?' in study("plan", "feedback-arm", code=2).err


@pytest.mark.parametrize("rule", ['class = "dangling"', 'model = "openai:other"'])
def test_a_prediction_that_cannot_be_settled_is_named_before_the_run(tmp_path, out, rule):
    prediction = f'claim = "c"\nmeasure = "rate"\narm = "bare"\nat_most = 1\n{rule}'
    folder = write_study(tmp_path / "s", tables=f"[[analysis.predictions]]\n{prediction}")
    assert '"c" cannot be settled' in study("plan", folder, "--model", MODEL).out
    assert '"c" cannot be settled' in study("lock", folder, "--model", MODEL, "--out", out).err


def test_hidden_causes_in_a_study_that_shows_its_rules_are_noted(small, tmp_path, out):
    hiding = write_study(tmp_path / "s", 'matrix = "hidden-causes"\nshow_rules = false')
    cases = tmp_path / "cases.jsonl"
    task = load_study(small).design.cases["t1-004"].task
    cases.write_text(write_cases(seed([task], load_matrix("hidden-causes", tmp_path)).cases))
    assert "may show" not in study("plan", hiding, "--cases", cases).out
    study("run", small, "--cases", cases, "--model", ORACLE, "--out", out)
    assert "hidden causes, which these prompts may show" in study("report", out).out


@pytest.mark.parametrize("keys", ['title = ""\narms = ["bare"]', "arms = []"])
def test_an_empty_text_or_list_is_refused_in_plain_words(tmp_path, keys):
    (tmp_path / "study.toml").write_text(keys)
    assert ": It must not be empty." in study("plan", tmp_path, code=2).err
