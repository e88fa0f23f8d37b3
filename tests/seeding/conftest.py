import pytest

from barkup.formats import Grammar
from barkup.formats.files import shipped
from barkup.seeding.matrix import Matrix


@pytest.fixture(scope="session")
def page():
    return Grammar.load("page")


@pytest.fixture(scope="session")
def course():
    return Grammar.load("course")


@pytest.fixture(scope="session")
def matrices():
    files = shipped("corruptions").glob("*.toml")
    return {file.stem: Matrix.from_toml(file.read_text("utf-8"), file.stem) for file in files}


@pytest.fixture
def tree():
    def text(node_id):
        return {"type": "text-atom", "id": node_id, "attributes": {"maxLength": 80}}

    blocks = [
        {"type": "block", "id": "b1", "children": [text("t1"), text("t2")]},
        {"type": "block", "id": "b2", "children": [text("t3")]},
    ]
    return {
        "type": "document",
        "id": "d",
        "children": [{"type": "page", "id": "p", "children": blocks}],
    }
