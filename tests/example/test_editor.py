"""Runs the example in examples/editor: its server alone, and its page in headless Chromium."""

import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path

import pytest

from tests.loopback import Loopback, error

HERE = Path(__file__).parent
EXAMPLE = HERE.parent.parent / "examples/editor"


@contextmanager
def serving(*options):
    command = [sys.executable, EXAMPLE / "server.py", "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"127\.0\.0\.1:\d+", server.stdout.readline()).group()
        finally:
            server.kill()


@pytest.fixture(scope="module")
def browse():
    names = ("chromium", "chromium-browser", "google-chrome")
    browser = next(filter(None, map(shutil.which, names)), None)
    if not shutil.which("node"):
        pytest.skip("Node is not installed")
    if not browser:
        pytest.skip("Chromium is not installed")
    if not (EXAMPLE / "node_modules").is_dir():
        pytest.skip("run: npm install --prefix examples/editor")
    subprocess.run(["npm", "run", "--silent", "build"], cwd=EXAMPLE, check=True)

    def browse(host, scenario):
        command = ["node", HERE / "browser.mjs", browser, f"http://{host}", scenario]
        done = subprocess.run(command, capture_output=True, text=True, timeout=180)
        assert done.returncode == 0, done.stderr

    return browse


def test_suggestions_are_settled_while_two_people_type(browse):
    with serving() as host:
        browse(host, "recorded")


def test_a_models_markup_stays_text_and_its_failure_is_shown(browse):
    reply = (
        "Here is <img src=x onerror=alert(1)> for you.\n\n"
        "<<<<<<< SEARCH\nlemon\n=======\n<em>lemon</em>\n>>>>>>> REPLACE\n"
        "<<<<<<< SEARCH\n<h2>Dogs</h2>\n=======\n<h3>Dogs</h3>\n>>>>>>> REPLACE\n"
        "<<<<<<< SEARCH\npremises\n=======\n&lt;img src=x onerror=alert(1)&gt;\n>>>>>>> REPLACE\n"
    )
    with (
        Loopback(reply, error(400, "No more")) as model,
        serving("--model", "ollama:any", "--base-url", model.url) as host,
    ):
        browse(host, "markup")
    assert "Add a picture" in model.requests[0].messages[-1]["content"]


@pytest.fixture(scope="module")
def host():
    with serving() as host:
        yield host


def status_of(host, method, path, body=None, **headers):
    connection = HTTPConnection(host, timeout=30)
    try:
        connection.request(method, path, body, headers)
        return connection.getresponse().status
    finally:
        connection.close()


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [
        ("GET", "/", None, 200),
        ("GET", "/events", None, 200),
        ("POST", "/act", '{"do":"stop"}', 204),
    ],
)
def test_only_the_editors_own_page_is_served(host, method, path, body, status):
    assert status_of(host, method, path, body, Origin=f"http://{host}") == status
    assert status_of(host, method, path, body, Host="example.com") == 403
    for origin in ("http://example.com", "http://127.0.0.1:1", "null"):
        assert status_of(host, method, path, body, Origin=origin) == 403


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("{", 400),
        ('{"do": "sing"}', 400),
        ('{"do": "ask", "version": 0, "request": "Fix", "from": 1, "to": 99999}', 400),
        ('{"do": "type", "version": 0, "author": 1, "steps": [], "document": 7}', 400),
        ('{"do": "ask", "version": 5, "request": "Fix", "from": 1, "to": 1}', 409),
    ],
)
def test_a_bad_action_is_refused(host, body, status):
    assert status_of(host, "POST", "/act", body) == status
