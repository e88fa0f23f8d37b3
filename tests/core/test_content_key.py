from itertools import product

from barkup.document.nodes import TEXT, Node, content_key, first_difference
from barkup.text.jsontext import read_float

VALUES = [
    *(None, True, False, 0, 1, 1.0, -0.0, 0.1, 10**22, 1e22, 10**23, 1e23, "1", "", float("nan")),
    *map(read_float, ["1.00", "0.10", "0.10000000000000000001", "1e99999999999999999999"]),
    *([], {}, [1], [True], [1, 2], [2, 1], {"a": 1, "b": [2]}, {"b": [2.0], "a": 1}, [["a", 1]]),
    "1e99999999999999999999",
]


def run(text, *marks):
    return Node("", TEXT, text=text, marks=tuple(Node("", mark) for mark in marks))


CONTENTS = [
    (),
    (run(""),),
    (run("ab"),),
    (run("a"), run("", "bold"), run("b")),
    (run("a", "bold"), run("b")),
    (run("ab", "bold"),),
    (run("a", "bold"), run("b", "bold")),
    (Node("", "#comment", text="ab"),),
    (Node("x", "b", children=(run("ab"),)),),
    (Node("y", "b", children=(run("a"), run("b")), saved_id="y", source="<B>"),),
    (Node("x", "b", "named", children=(run("ab"),)),),
]


def test_nodes_share_a_key_just_when_they_have_no_difference():
    nodes = [Node("a", "p", attributes={"key": value}) for value in VALUES]
    nodes += [Node("b", "p", children=children) for children in CONTENTS]
    for left, right in product(nodes, repeat=2):
        keys = {content_key(left), content_key(right)}
        assert (len(keys) == 1) == (first_difference(left, right) is None), (left, right)
