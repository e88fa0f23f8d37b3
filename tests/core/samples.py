"""What the tests of the core share: a small course, operations, and generated documents."""

from hypothesis import strategies as st

from barkup import Document, Grammar
from barkup.testing import grammars, trees

COURSE = Grammar.load("course")
NESTING = Grammar.from_dict(
    {
        "nodes": {
            "box": {
                "children": ["box"],
                "attributes": {"data": {"type": "json"}, "text": {"type": "string"}},
            }
        }
    }
)


def node(type, id, *children, **attributes):
    fields = {"type": type, "id": id, "attributes": attributes, "children": list(children)}
    return {key: value for key, value in fields.items() if value}


def box(id, *children, **attributes):
    return node("box", id, *children, **attributes)


def boxes(*children, **attributes):
    return Document.from_dict(box("root", *children, **attributes), NESTING)


def chain(prefix, depth, **attributes):
    tree = box(f"{prefix}{depth}", **attributes)
    for level in range(depth - 1, 0, -1):
        tree = box(f"{prefix}{level}", tree)
    return tree


def course():
    intro = node("lesson", "intro", node("reading", "welcome", body="Hello"), title="Intro")
    knots = node("lesson", "knots", title="Knots", minutes=20, requires="intro")
    quiz = node("quiz", "quiz", node("question", "q1", prompt="Why?"))
    module = node("module", "basics", intro, knots, quiz, title="Basics") | {"name": "week 1"}
    return Document.from_dict(node("course", "c", module, title="Sailing", code="S1"), COURSE)


def put(id, key, value):
    return {"op": "set-attribute", "id": id, "key": key, "value": value}


def unset(id, key):
    return {"op": "remove-attribute", "id": id, "key": key}


def rename(id, name):
    return {"op": "set-name", "id": id, "name": name}


def remove(id):
    return {"op": "remove", "id": id}


def insert(node, **placement):
    return {"op": "insert", "node": node, **placement}


def move(id, **placement):
    return {"op": "move", "id": id, **placement}


def reasons(result):
    return [issue.reason for issue in result.issues]


@st.composite
def documents(draw):
    grammar = draw(grammars())
    return Document.from_dict(draw(trees(grammar)), grammar)


def scribble(value):
    """Change every list and dict inside a value."""
    if isinstance(value, list | dict):
        for item in list(value.values() if isinstance(value, dict) else value):
            scribble(item)
        value.clear()
