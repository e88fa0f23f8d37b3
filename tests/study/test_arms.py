import gzip
import json
from dataclasses import fields
from pathlib import Path

import pytest

from barkup import Settings
from barkup.study.patches.arms import KEYS
from barkup.study.protocol import load_study
from barkup.study.results import read_results
from tests.loopback import Loopback
from tests.study.kit import MODEL, ORACLE, events, served, study


@pytest.fixture
def armed(tmp_path):
    def armed(arms, tables=""):
        (tmp_path / "study.toml").write_text(
            f'version = 2\ngrammar = "page"\narms = [{arms}]\n'
            f"generate = {{ count = 2, sizes = [12, 20], seed = 1 }}\n{tables}"
        )
        return tmp_path

    return armed


def plan(folder):
    return json.loads(study("plan", folder, "--json").out)


def test_an_arm_can_set_every_field_of_the_settings():
    assert {field.name for field in fields(Settings)} <= KEYS.keys()


def test_each_arm_is_asked_in_its_own_way_and_plan_says_how(armed, tmp_path):
    (tmp_path / "mine.md").write_bytes(b"\xef\xbb\xbfEdit it.\r\nBe exact.\r\n")
    folder = armed(
        """{ name = "plain" },
        { name = "told", instructions = "Be brief.", view = "json" },
        { name = "own", system_file = "mine.md", seeded = true, feedback = "mine" }""",
        '[templates]\nmine = "No."\n[settings]\nrounds = 2',
    )
    shown = plan(folder)
    plain, told, own = ([m["content"] for m in each] for each in shown["messages"].values())
    assert len(plain) == 2 and "Be brief." in told[0] and told[1] != plain[1]
    assert (own[0], own[3]) == ("Edit it.\nBe exact.", "No.")
    assert shown["differences"].keys() == {"view", "feedback", "seeded", "system", "instructions"}
    sentence = "The arms differ in view: markup in plain and own; json in told."
    assert sentence in study("plan", folder).out


def test_arms_have_their_own_rounds_and_the_report_knows_the_method(armed, out):
    folder = armed('"bare", { name = "patient", rounds = 3 }')
    with Loopback("No.") as server:
        study(*served(folder, out, server), "--max-tokens", 900)
    results = read_results(out)
    assert [(cell.rounds, cell.seeded) for cell in results.cells[:2]] == [(1, True), (3, False)]
    assert "The arms differ in rounds: 1 in bare; 3 in patient." in results.run.method
    assert results.run.sampling[MODEL].max_tokens == 900
    assert "temperature" not in server.requests[0].body


def test_a_change_to_one_arm_supersedes_only_its_cells(armed, out):
    for rounds, cells in ((2, 4), (3, 2)):
        folder = armed(f'"bare", {{ name = "patient", rounds = {rounds} }}')
        ended = study("run", folder, "--model", ORACLE, "--out", out, "--amend", "More.", "--json")
        assert json.loads(ended.out)["ran"] == cells


def test_the_view_is_aimed_only_where_a_failure_is_seeded(armed):
    assert load_study(armed('"patch", "bare"')).design.by_name["patch"].focus
    assert not load_study(armed('"patch", "unseeded"')).design.by_name["patch"].focus


def test_a_schema_is_sent_only_in_the_arms_that_ask_for_it_and_is_journalled(armed, out):
    folder = armed(
        """{ name = "held", operations = ["remove"] }, { name = "free", structured = false },
        { name = "strict", reader = "strict" }, "rewrite" """
    )
    with Loopback("No.") as server:
        study(*served(folder, out, server), "--limit", 4)
    held, *others = (request.schema for request in server.requests)
    assert others == [None] * 3
    assert '"remove"' in json.dumps(held) and '"move"' not in json.dumps(held)
    assert ["schema" in event for event in events(out, "exchange")] == [True, False, False, False]
    assert 'In arm "held", the right patch has an operation' in study("plan", folder).out


def test_an_arm_that_asks_afresh_keeps_every_attempt(armed, out):
    folder = armed('{ name = "again", afresh = true, rounds = 2, system = "Edit." }')
    with Loopback("First.", "Second.") as server:
        study(*served(folder, out, server), "--limit", 1)
    assert server.requests[0].messages == server.requests[1].messages
    said = [message["content"] for message in read_results(out).cells[0].transcript]
    assert (said[::3], said[2::3]) == (["Edit."] * 2, ["First.", "Second."])


@pytest.mark.parametrize(
    ("arms", "message"),
    [
        ('{ name = "a", veiw = "json" }', 'Did you mean "view"?'),
        ('{ name = "a", rounds = "2" }', "arms[0].rounds: It must be a whole number"),
        ('{ name = "a", edit_format = "rewite" }', 'Did you mean "rewrite"?'),
        ('{ name = "a", feedback = "baer" }', 'Did you mean "bare"?'),
        ('{ name = "a", edit_format = "rewrite", view = "json" }', "view is for barkup's own"),
        (
            '{ name = "a", edit_format = "rewrite", seeded = true }',
            "Only barkup's own edits",
        ),
        ('{ name = "a", system_file = "absent" }', "absent"),
        ('{ view = "json" }', 'The key "name" is missing'),
        ('"bare", { name = "bare" }', "more than once"),
    ],
)
def test_a_faulty_arm_is_refused_with_its_cause(armed, arms, message):
    assert message in study("plan", armed(arms), code=2).err


@pytest.mark.parametrize(
    ("arms", "message"),
    [
        ('{ name = "a" }, { name = "b" }', "are the same"),
        ('{ name = "a" }, { name = "b", feedback = "bare" }', "and send none"),
    ],
)
def test_arms_that_cannot_differ_are_named(armed, arms, message):
    assert message in study("plan", armed(arms)).out


def test_a_token_limit_that_could_cut_off_a_right_reply_is_named_before_the_run(armed, out):
    folder = armed('"patch", "rewrite"', "[sampling]\nmax_tokens = 200")
    for said in (study("plan", folder).out, study("lock", folder, "--model", MODEL, "-o", out).err):
        assert 'in arm "rewrite" may take' in said and 'in arm "patch" may take' not in said


def test_cases_that_an_arm_would_spoil_are_named(armed, tmp_path):
    arms = '{ name = "hinted", seeded = true, focus = false, show_rules = false }'
    folder = armed(arms)
    shipped = Path(__file__).parents[2] / "studies/hidden-causes/cases.jsonl.gz"
    cases = tmp_path / "cases.jsonl"
    cases.write_bytes(b"\n".join(gzip.decompress(shipped.read_bytes()).splitlines()[:6]))
    protocol = folder / "study.toml"
    protocol.write_text(protocol.read_text().replace('"page"', '"course"'))
    shown = study("plan", folder, "--cases", cases).out
    assert 'In arm "hinted", the prompt shows a cause that should be hidden' in shown


def test_a_new_study_is_of_version_3(tmp_path):
    study("new", tmp_path / "mine")
    assert "\nversion = 3\n" in (tmp_path / "mine/study.toml").read_text()


def test_an_arms_own_sampling_is_sent_locked_and_wins(armed, out):
    arms = """{ name = "usual" },
        { name = "deep", sampling = { reasoning_effort = "%s", max_tokens = 900 } }"""
    folder = armed(arms % "high", '[sampling]\nreasoning_effort = "low"\ntemperature = 0.5')
    assert plan(folder)["estimates"][0]["outputTokens"][1] > 2 * 900
    with Loopback("No.") as server:
        study(*served(folder, out, server), "--max-tokens", 700)
        armed(arms % "max", '[sampling]\nreasoning_effort = "low"\ntemperature = 0.5')
        refusal = study(*served(folder, out, server), "--max-tokens", 700, code=2).err
    usual, deep = (json.dumps(request.body) for request in server.requests[:2])
    assert all(part in usual for part in ('effort": "low"', 'tokens": 700', 'temperature": 0.5'))
    assert all(part in deep for part in ('effort": "high"', 'tokens": 900', 'temperature": 0.5'))
    assert 'arms.deep.reasoning_effort changed from "high" to "max"' in refusal
    assert any("differ in reasoning_effort" in line for line in read_results(out).run.method)
