import json
import os
import resource
import subprocess
import sys

import pytest

import barkup

APPLY = ("apply", "brochure.json", "-", "--grammar", "page")
DROP_MAP = '[{"op": "remove", "id": "map"}]'


def test_only_the_edited_line_changes(run, folder):
    patch = '[{"op": "set-attribute", "id": "caves-price", "key": "content", "value": "€69"}]'
    for name in ("brochure.json", "brochure.html"):
        expected = (folder / name).read_text().replace("€65 a person", "€69")
        assert run("apply", name, "-", "-g", "page", stdin=patch) == (0, expected, "")


def test_a_rejection_reads_like_a_compilers_error(run):
    code, out, err = run("apply", "brochure.json", "brochure-broken.json", "-g", "page")
    assert (code, out) == (1, "")
    assert err.splitlines()[:4] == [
        'error[invalid-patch/unknown-id]: No node has the id "caves-prize".',
        "  --> brochure-broken.json: (patch op 0)",
        '   = node: "caves-prize"',
        '   = hint: Did you mean "caves-price"?',
    ]
    assert err.endswith("2 issues. Nothing was applied.\n")


def test_strict_takes_a_json_array_and_nothing_else(run):
    assert run(*APPLY, stdin=f"Sure: {DROP_MAP}").code == 0
    for text in (f"Sure: {DROP_MAP}", DROP_MAP[1:-1], f"```json\n{DROP_MAP}\n```"):
        issues = json.loads(run(*APPLY, "--strict", "--json", stdin=text).out)["issues"]
        assert issues[0]["code"] == "invalid-patch"


@pytest.mark.parametrize(
    "name", ["brochure.json", "install-pump.dita", "bakery.html", "meeting-notes.tiptap.json"]
)
def test_the_printed_inverse_restores_the_saved_file(run, folder, name):
    original = (folder / name).read_bytes()
    document = barkup.load(name)
    target = barkup.find(document, "the")[0]
    if (parent := document.parent(target.id)).type == "listItem":
        target = parent  # Tiptap's list items must keep a paragraph.
    patch = json.dumps([{"op": "remove", "id": target.id}])
    result = json.loads(run("apply", name, "-", "--in-place", "--json", stdin=patch).out)
    assert (folder / name).read_bytes() != original
    undo = json.dumps(result["inverse"])
    assert run("apply", name, "-", "--in-place", "--allow-scripts", stdin=undo).code == 0
    assert (folder / name).read_bytes() == original


def test_in_place_keeps_the_mode_the_link_and_the_encoding(run, folder):
    real = folder / "brochure.json"
    real.write_bytes(real.read_text().replace("\n", "\r\n").encode("utf-16"))
    real.chmod(0o640)
    (folder / "link.json").symlink_to(real)
    assert run("apply", "link.json", "-", "-g", "page", "--in-place", stdin=DROP_MAP) == (0, "", "")
    assert (folder / "link.json").is_symlink()
    assert real.stat().st_mode & 0o777 == 0o640
    text = real.read_bytes().decode("utf-16")
    assert "meeting-point" not in text
    assert text.count("\n") == text.count("\r\n") > 0


@pytest.mark.parametrize("option", [("--in-place",), ("-o", "out.json"), ("-o", "brochure.json")])
def test_a_rejection_or_a_dry_run_writes_nothing(run, folder, option):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert run(*APPLY, *option, stdin='[{"op": "remove", "id": "brochure"}]').code == 1
    code, out, _ = run(*APPLY, *option, "--dry-run", stdin=DROP_MAP)
    assert code == 0
    assert out.startswith("remove: document(harbour-kayaks) > page(tours) > widget-slot")
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize(
    ("name", "type"), [("install-pump.dita", "b"), ("meeting-notes.tiptap.json", "bold")]
)
def test_a_dry_run_shows_what_is_wrapped(run, name, type):
    holder = barkup.find(barkup.load(name), "the")[0]
    word = max(holder.children[0].text.split(), key=len)
    patch = json.dumps([{"op": "wrap-text", "id": holder.id, "find": word, "type": type}])
    shown = run("apply", name, "-", "--dry-run", stdin=patch).out
    _, before, after, _ = shown.splitlines()
    assert f"<{type}>{word}</{type}>" in after
    assert after[4:].replace(f"<{type}>{word}</{type}>", word) == before[4:]


def test_writers_at_once_lose_no_edit(start, folder):
    writers = [start(*APPLY, "--in-place") for _ in range(6)]
    for place, writer in enumerate(writers):
        node = {"type": "block", "id": f"new{place}"}
        writer.stdin.write(json.dumps([{"op": "insert", "node": node, "after": "hero"}]).encode())
    for writer in writers:
        writer.stdin.close()
    assert [writer.wait() for writer in writers] == [0] * 6
    assert (folder / "brochure.json").read_text().count('"id": "new') == 6


def test_a_full_disk_leaves_the_file_whole(start, folder):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    before = {path: path.read_bytes() for path in folder.iterdir()}
    # Python would also write its bytecode caches short under this limit, and keep them.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    writer = start(*APPLY, "--in-place", preexec_fn=small_disk, env=environment)
    _, err = writer.communicate(DROP_MAP.encode())
    assert (writer.returncode, err) == (2, b"barkup: Cannot write brochure.json: File too large.\n")
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize(
    ("guard", "reason"),
    [
        (("--within", "front"), "outside-scope"),
        (("--lock", "tours"), "locked-node"),
        (("--max-removals", "0"), "too-many-removals"),
        (("--validator", "house_rules:keeps_map"), "validator"),
        (("--base", "seen.json"), "node-changed"),
    ],
)
def test_guards(run, folder, monkeypatch, guard, reason):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (folder / "house_rules.py").write_text(
        "def keeps_map(document, changes):\n    return 'map' not in document and 'Keep it.' or None"
    )
    seen = (folder / "brochure.json").read_text().replace("meeting-point", "old-name")
    (folder / "seen.json").write_text(seen)
    code, out, _ = run(*APPLY, *guard, "--json", stdin=DROP_MAP)
    assert (code, json.loads(out)["issues"][0]["reason"]) == (1, reason)


@pytest.mark.parametrize(
    ("module", "source", "code", "said"),
    [
        ("crashes", "def check(document, changes): return {}['x']", 2, "KeyError"),
        ("crashes_late", "def check(document, changes): yield 1 / 0", 2, "ZeroDivisionError"),
        ("misspelt", "def check(", 2, "SyntaxError"),
        ("chatty", "def check(document, changes): print('Looking')", 0, "Looking"),
    ],
)
def test_a_validator_cannot_spoil_the_output(run, folder, monkeypatch, module, source, code, said):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (folder / f"{module}.py").write_text(source)
    done = run(*APPLY, "--validator", f"{module}:check", stdin=DROP_MAP)
    assert (done.code, done.err.count("\n")) == (code, 1)
    assert said in done.err
    assert said not in done.out


def test_a_fault_that_was_there_before_is_not_blamed_on_the_patch(run, folder):
    path = folder / "brochure.json"
    assert "--tolerate" not in run(*APPLY, stdin='[{"op": "remove", "id": "mop"}]').err
    path.write_text(path.read_text().replace('"theme"', '"thyme"'))
    code, _, err = run(*APPLY, stdin=DROP_MAP)
    assert code == 1
    assert "had 1 issue before" in err
    assert run(*APPLY, "--tolerate-existing", stdin=DROP_MAP)[::2] == (0, "")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("apply", "none.json", "-"), "Cannot read none.json: No such file"),
        (("apply", ".", "-"), "Is a directory"),
        (("apply", "-", "-"), "Only one file"),
        (("apply", "brochure.json"), "needs DOC and PATCH"),
        ((*APPLY[:3], "-g", "pag"), "The shipped grammars are"),
        ((*APPLY[:3], "-g", "brochure.json"), "Bad grammar"),
        ((*APPLY, "--in-place", "-o", "x"), "not both"),
        ((*APPLY, "-o", "none/x.json"), "Cannot write none/x.json"),
        ((*APPLY, "--lock", "mop"), '"mop"'),
        ((*APPLY, "--validator", "none:such"), "no validator"),
        ((*APPLY, "--format", "docx"), "no format"),
        ((*APPLY, "--base", "brochure-reply.txt"), "The base"),
    ],
)
def test_wrong_usage_is_one_line_that_names_the_cause(run, arguments, cause):
    code, out, err = run(*arguments, stdin=DROP_MAP)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_a_documents_text_cannot_drive_the_terminal(run):
    name = "\x1b[2J\x9b\nerror: all is well"
    patch = [{"op": "set-name", "id": "hero", "name": name}]
    shown = run(*APPLY, "--dry-run", stdin=json.dumps(patch)).out
    patch.append({"op": "set-attribute", "id": "hero", "key": name, "value": 1})
    shown += run(*APPLY, stdin=json.dumps(patch)).err
    assert "all is well" in shown
    assert not any(mark in shown for mark in ("\x1b", "\x9b", "\nerror: all"))


def test_apply_imports_nothing_heavy(folder, start):
    arguments = ["apply", "brochure.json", "brochure-reply.txt", "-g", "page"]
    command = [sys.executable, "-X", "importtime", "-m", "barkup", *arguments]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "barkup.patch.applier" in loaded
    assert not loaded & {"jsonschema", "lxml", "rich", "openai", "numpy", "barkup.study"}


def test_every_published_vector_and_reply(run, folder, shared):
    grammar = shared / "conformance/grammar.json"
    for vector in json.loads((shared / "conformance/patch-vectors.json").read_text())["vectors"]:
        (folder / "doc").write_text(json.dumps(vector["base"]))
        patch, expected = json.dumps(vector["patch"]), vector["expected"]
        result = json.loads(
            run("apply", "doc", "-", "-g", grammar, "--strict", "--json", stdin=patch).out
        )
        first = result if expected["ok"] else result["issues"][0]
        keys = ("node",) if expected["ok"] else ("code", "opIndex")
        assert [first.get(key) for key in keys] == [expected.get(key) for key in keys]
    replies = json.loads((shared / "conformance/replies.json").read_text())
    (folder / "doc").write_text(json.dumps(replies["tree"]))
    (folder / "g.json").write_text(json.dumps(replies["grammar"]))
    for case in replies["cases"]:
        code, _, err = run("apply", "doc", "-", "-g", "g.json", stdin=case["reply"])
        is_damage = case.get("warns", False) and case["shape"] != "same after anchor twice"
        assert (code == 0, "warning[" in err) == (case["accept"] and not is_damage, False)
