"""Random JSON and YAML files, random patches for them, and the checks that every edit must pass."""

import json
import re

import yaml

import barkup
from barkup.document.nodes import first_difference

STRINGS = [
    *["a", "two words", "no", "On", "null", "~", "1.10", "0755", "1e3", "22:22", "2024-01-02", ""],
    *["a: b", "a #b", "# c", "- d", "[e]", "{f}", "*g", "&h", "!i", "it's", 'say "j"', "k,l", "<<"],
    *[
        " m",
        "n ",
        "o\np",
        "q\nr\n",
        "s\n\n",
        "\n t",
        "é😀",
        "\t",
        "\x85",
        "u\\v",
        "---",
        "? w",
        "=",
    ],
    "a long line of words that a writer wraps " * 3 + "here",
]
SCALARS = [*STRINGS, 0, 7, -3, 1.5, 1e-7, 1e22, True, False, None]
KEYS = ["a", "b", "c", "d", "e", "name", "on", "1", "a b", "x: y", "", "<<", "data-name", "value"]


def value(dice, depth=0):
    kind = dice.random() * (0.45 if depth == 0 else 1)
    if depth > 3 or kind > 0.45:
        return dice.choice(SCALARS)
    if kind < 0.25:
        return {dice.choice(KEYS): value(dice, depth + 1) for _ in range(dice.randrange(5))}
    return [value(dice, depth + 1) for _ in range(dice.randrange(4))]


class Dumper(yaml.SafeDumper):
    """With literal blocks, and dashes that are indented, as people write them."""

    def increase_indent(self, flow=False, indentless=False):
        return super().increase_indent(flow, False)

    def represent_str(self, text):
        return self.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)

    def ignore_aliases(self, data):
        return True


Dumper.add_representer(str, Dumper.represent_str)


class UsualDumper(yaml.SafeDumper):
    pass


for dumper in Dumper, UsualDumper:
    # A number in YAML 1.2, and so to be quoted.
    dumper.add_implicit_resolver("tag:yaml.org,2002:float", re.compile("1e3"), "1")


def yaml_text(dice):
    values = [value(dice) for _ in range(dice.choice([1, 1, 1, 2, 3]))]
    text = yaml.dump_all(
        values,
        Dumper=dice.choice([Dumper, UsualDumper]),
        default_flow_style=dice.choice([False, False, None, True]),
        indent=dice.choice([2, 4]),
        explicit_start=dice.random() < 0.2,
        sort_keys=False,
        width=dice.choice([40, 80]),
    )
    text = commented(dice, text, "#", lambda each: read_yaml(each) == values)
    text = text.replace("\n", "\r\n") if dice.random() < 0.2 else text
    return text.rstrip() if dice.random() < 0.2 else text


def json_text(dice):
    text = json.dumps(value(dice), indent=dice.choice([None, 2, 2, "\t"]))
    if dice.random() < 0.3:
        # Short arrays on one line, as Prettier writes them.
        text = re.sub(r"\[\n[^\[\]]*\]", lambda short: re.sub(r"\n\s*", "", short[0]), text)
    return commented(dice, text + "\n", "//", lambda each: True) if dice.random() < 0.4 else text


def commented(dice, text, sign, is_same):
    for count in range(dice.randrange(6)):
        at = dice.choice([found.start() for found in re.finditer("\n", text)])
        margin = " " * dice.randrange(6)
        note = dice.choice([f" {sign} n{count}", f"\n{margin}{sign} n{count}", "\n"])
        text = changed if is_same(changed := text[:at] + note + text[at:]) else text
    return text


def read_yaml(text):
    try:
        return list(yaml.load_all(text, yaml.CSafeLoader))
    except yaml.YAMLError:
        return None


def read_json(text):
    return [json.loads(re.sub(r"// n\d", "", text))]


def operation(dice, document):
    nodes = list(document)
    node, other = dice.choice(nodes), dice.choice(nodes)
    keys = [*node.attributes, *(child.name for child in node.children if child.name is not None)]
    key = "value" if node.type == "item" else dice.choice(keys or KEYS)
    place = {dice.choice(["before", "after", "parentId"]): other.id}
    new = dice.choice(
        [
            {"type": "item", "attributes": {"value": value(dice, 2)}},
            {"type": "object", "attributes": {dice.choice(KEYS): value(dice, 2), "z": 1}},
        ]
    )
    renaming = {"op": "set-name", "id": node.id, "name": dice.choice(KEYS)}
    return dice.choice(
        [
            [{"op": "set-attribute", "id": node.id, "key": key, "value": value(dice, 1)}],
            [
                {
                    "op": "set-attribute",
                    "id": node.id,
                    "key": dice.choice(KEYS),
                    "value": value(dice, 1),
                }
            ],
            [{"op": "remove-attribute", "id": node.id, "key": key}],
            [{"op": "remove", "id": node.id}],
            [{"op": "move", "id": node.id, **place}],
            [{"op": "move", "id": node.id, **place}, renaming],
            [{"op": "copy", "id": node.id, **place}],
            [{"op": "insert", "node": new, **place}],
            [{"op": "insert", "node": new | {"name": dice.choice(KEYS)}, **place}],
            [
                {
                    "op": "replace-text",
                    "id": node.id,
                    "find": "words",
                    "with": dice.choice(STRINGS),
                    "all": True,
                }
            ],
            [renaming],
        ]
    )


def reloaded(document):
    return barkup.loads(barkup.dump_bytes(document), document.grammar, format=document.format)


def assert_undone(before, result):
    """In memory, and on the saved file with an inverse that has been stored."""
    after, again = result.document, reloaded(result.document)
    assert first_difference(after.root, again.root) is None
    for document, inverse in (
        (after, result.inverse),
        (again, json.loads(json.dumps(result.inverse))),
    ):
        undone = document.apply(inverse)
        assert undone.ok, undone.issues
        assert barkup.dump_bytes(undone.document) == barkup.dump_bytes(before)


def assert_edits_hold(dice, document, read=None, rounds=8):
    """`read` is another parser. Gives how many of the patches were accepted."""
    accepted = 0
    for _ in range(rounds):
        patch = [each for _ in range(dice.choice([1, 1, 2])) for each in operation(dice, document)]
        try:
            result = document.apply(patch)
            assert "reads-back-otherwise" not in [issue.reason for issue in result.issues]
            if result.ok:
                if read:
                    values = [each for _, each in document.format.values(result.document)]
                    said = read(barkup.dumps(result.document))
                    assert said == values and repr(said).count("True") == repr(values).count("True")
                assert_undone(document, result)
                document, accepted = result.document, accepted + 1
        except Exception as error:
            error.add_note(f"{barkup.dumps(document)!r}\n{patch}\n{barkup.view(document)}")
            raise
    return accepted


def at(document, path):
    """The id of the node at a path such as `/services/web/ports/0`."""
    node = document.root
    for step in filter(None, path.split("/")):
        named = (child for child in node.children if child.name == step)
        node = next(named) if node.type == "object" else node.children[int(step)]
    return node.id


def op(name, id=None, /, **fields):
    """An operation whose nodes are given by their paths. `with_` is `with`."""
    named = {"op": name} | ({"id": id} if id else {})
    return named | {key.rstrip("_"): value for key, value in fields.items()}


def put(path, key, value, **fields):
    return op("set-attribute", path, key=key, value=value, **fields)


def addressed(document, operations):
    places = ("id", "before", "after", "parentId")
    return [
        each | {key: at(document, each[key]) for key in places if each.get(key, "").startswith("/")}
        for each in operations
    ]


def applied(document, operations, policy=None):
    return document.apply(addressed(document, operations), policy=policy)


def edited(text, *operations, format="yaml"):
    """The file afterwards. The edit must undo."""
    document = barkup.loads(text, format=format)
    result = applied(document, operations)
    assert result.ok, result.issues
    assert_undone(document, result)
    return barkup.dumps(result.document)


def refusal(text, *operations, format="yaml", grammar=None):
    (issue,) = applied(barkup.loads(text, grammar, format=format), operations).issues
    return issue
