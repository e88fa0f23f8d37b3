import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import barkup

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
# New cases on every run, and many more: pytest --hypothesis-profile explore
settings.register_profile(
    "explore", deadline=None, max_examples=1000, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder of outside vectors and documents."""
    folder = os.environ.get("BARKUP_SHARED")
    if not folder or not Path(folder, "conformance").is_dir():
        pytest.skip("BARKUP_SHARED does not name the folder of conformance data")
    return Path(folder)


@pytest.fixture(scope="session")
def corpus():
    return Path(__file__).parent.parent / "corpus"


@pytest.fixture(scope="session")
def brochure(corpus):
    return barkup.load(corpus / "documents/brochure.json", barkup.Grammar.load("page"))


@pytest.fixture(scope="session")
def course(corpus):
    return barkup.load(corpus / "documents/course.json", barkup.Grammar.load("course"))


@pytest.fixture
def by_id(monkeypatch):
    """Makes the loop ask for patches by id in every format, unless a test says otherwise."""
    monkeypatch.setitem(barkup.Settings.__init__.__kwdefaults__, "edits", "anchored")
