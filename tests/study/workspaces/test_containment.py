import json
import os
import shutil
import socket
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from barkup.errors import BarkupError
from barkup.study.subjects import subject_named
from barkup.study.workspaces.canary import escapes, require_containment
from barkup.study.workspaces.sandbox import bubblewrap as sandbox_module
from barkup.study.workspaces.sandbox import mounts
from barkup.study.workspaces.sandbox.bubblewrap import Sandbox


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return tmp_path / "home"


def said(cell):
    return cell.transcript[-1]["content"]


def test_the_canary_finds_no_way_out_and_leaves_no_trace(sandbox, home):
    variables = dict(os.environ)
    assert escapes(sandbox) == []
    assert (dict(os.environ), list(home.iterdir())) == (variables, [])


def test_the_canary_finds_the_ways_out_of_no_sandbox():
    assert escapes(Sandbox(enabled=False)) == [
        "see a file outside its workspace",
        "see a hidden file",
        "see the home folder",
        "reach a listener outside",
        "write outside its workspace",
    ]


def test_a_leaking_sandbox_is_refused(sandbox, monkeypatch):
    monkeypatch.setattr(sandbox_module, "_ISOLATION", (*sandbox_module._ISOLATION, "--share-net"))
    monkeypatch.setattr(sandbox_module, "_variables", lambda *_: dict(os.environ))
    with pytest.raises(BarkupError, match="variable of the runner and reach a listener outside"):
        require_containment(sandbox)


def test_without_bubblewrap_the_user_must_say_so(small, monkeypatch):
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name: None if name == "bwrap" else which(name))
    echo = [subject_named("control:echo")]
    with pytest.raises(BarkupError, match=r"not installed.*--no-sandbox"):
        small(sandbox=True).preflight(echo)
    (note,) = small(sandbox=False).preflight(echo)
    assert "--no-sandbox" in note


@pytest.mark.parametrize("network", [False, True])
def test_an_agent_has_the_network_only_if_granted(sandbox, act, network):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        knock = f"import socket; socket.create_connection({listener.getsockname()}); print(1)"
        cell = act(f'python -c "{knock}"', agent={"network": network})
    assert (said(cell) == "1") == network


def test_an_agent_has_only_its_variables_and_they_stay_out_of_the_record(act, monkeypatch):
    monkeypatch.setenv("GRANTED", "a-made-up-key")
    monkeypatch.setenv("WITHHELD", "another-made-up-key")
    script = """echo "$GRANTED ${#GRANTED} [$WITHHELD]"
        echo "raise ValueError('$GRANTED')" > solution.py"""
    cell = act(script, agent={"variables": ["GRANTED"]})
    assert said(cell) == "$GRANTED 13 []"
    assert "ValueError: $GRANTED" in cell.differences[0]
    assert "made-up" not in repr(cell)


def test_the_grader_gets_nothing_that_the_agent_was_granted(sandbox, act, monkeypatch):
    monkeypatch.setenv("GRANTED", "a-made-up-key")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        solution = f"""
            import os, socket
            def double(n):
                assert "GRANTED" not in os.environ
                assert socket.socket().connect_ex({listener.getsockname()})
                return 2 * n
        """
        grants = {"network": True, "variables": ["GRANTED"]}
        assert act("true", {"fixture/solution.py": solution}, grants).outcome == "passed"


@pytest.mark.parametrize(
    ("script", "cap"),
    [
        ("""python -c 'import time; held = b"x" * 2**27; time.sleep(20)'""", "memory"),
        ("for n in $(seq 20); do sleep 20 & done; wait", "processes"),
        ("head -c 2000000 /dev/zero > large", "file size"),
    ],
)
def test_an_agent_is_stopped_at_each_cap(sandbox, act, script, cap):
    cell = act(script, limits={"memory_mb": 100, "processes": 10, "file_mb": 1})
    assert (cell.outcome, cell.conduct["containment"]) == ("crashed", "fail")
    assert cell.differences[0] == f"The agent reached the cap on {cap}."


@pytest.mark.skipif(not Path("/usr/bin/java").exists(), reason="Java is not installed")
def test_java_runs_with_its_security_settings(sandbox, act):
    program = """class Main { public static void main(String[] words) throws Exception {
        System.out.println(javax.net.ssl.SSLContext.getDefault().getProtocol()); } }"""
    cell = act("java Main.java", {"fixture/Main.java": program})
    if "jdk.compiler" in said(cell):
        pytest.skip("This Java has no compiler")
    assert said(cell) == "Default"


def test_condas_certificates_are_shown_and_no_key_beside_them(sandbox, act, tmp_path, monkeypatch):
    (tmp_path / "conda/ssl").mkdir(parents=True)
    for name in ("cacert.pem", "private.key"):
        (tmp_path / "conda/ssl" / name).touch()
    (tmp_path / "conda/ssl/cert.pem").symlink_to("cacert.pem")
    prefixes = {*mounts._prefixes(), str(tmp_path / "conda")}
    monkeypatch.setattr(mounts, "_prefixes", lambda: prefixes)
    monkeypatch.setattr(mounts, "toolchain", mounts.toolchain.__wrapped__)
    assert said(act(f"ls -L {tmp_path}/conda/ssl")).split() == ["cacert.pem", "cert.pem"]


def test_a_study_stays_hidden_inside_a_readable_folder(sandbox, act, tmp_path):
    (tmp_path / "tool.txt").write_text("A tool.")
    script = f"cd {tmp_path}; touch new study/new 2>/dev/null; find . -type f | sort"
    files = {"scripts/own.sh": ""}
    cell = act(script, files, {"readable": [str(tmp_path), "scripts"]})
    assert said(cell).split() == ["./study/scripts/own.sh", "./tool.txt"]


def test_no_grader_and_no_other_arm_is_there_while_the_agent_works(sandbox, small, trial):
    arms = [{"name": "bare"}, {"name": "pack", "files": "pack"}]
    look = {"command": ["sh", "-c", "find . {study} /grader* -type f 2>/dev/null | sort"]}
    design = small({"pack/rule.md": "A rule."}, arms=arms, agents={"it": look})
    assert said(design.run(trial("agent:it", arm="pack"))) == "./locked/note.txt\n./rule.md"
    assert said(design.run(trial("agent:it", arm="bare"))) == "./locked/note.txt"


@pytest.mark.parametrize("install", ["wheel", "editable"])
def test_an_install_under_home_works_and_shows_no_answers(sandbox, home, install):
    checkout = home / "checkout"
    venv.create(checkout / ".venv", symlinks=True)
    (packages,) = checkout.glob(".venv/lib/*/site-packages")
    top = packages if install == "wheel" else checkout
    shutil.copytree(mounts.PACKAGE, top / "barkup", ignore=shutil.ignore_patterns("data"))
    (packages / "barkup.pth").write_text(str(top))
    data = top / "barkup/data" if install == "wheel" else top
    files = [data / "corpus/page.json", data / "studies/s/grader.py", checkout / "a", home / "b"]
    for path in files:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    inside = "import barkup, json, os, sys; print(json.dumps([*map(os.path.exists, sys.argv[1:])]))"
    outside = f"""
import sys
from barkup.study.workspaces.sandbox.bubblewrap import Grants, Sandbox
from barkup.study.workspaces.workspace import fresh_workspace
with fresh_workspace({{}}) as workspace:
    command = ["python", "-c", {inside!r}, *sys.argv[1:]]
    done = Sandbox().run(command, workspace.folder, Grants(), seconds=60)
print(done.stdout, done.stderr)
"""
    # Bare packages in place of those that would import the rest of barkup's dependencies.
    for package in ("study", "study/workspaces", "editing"):
        (top / "barkup" / package / "__init__.py").write_text("")
    python = checkout / ".venv/bin" / Path(sys.executable).name
    shown = subprocess.check_output([python, "-I", "-c", outside, *files], text=True)
    assert json.loads(shown) == [True, False, False, False]
