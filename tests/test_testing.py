"""The strategies give what they promise, for grammars that they did not make."""

import subprocess
import sys

import pytest
from hypothesis import Phase, find, given, settings
from hypothesis import strategies as st

from barkup import BarkupError, Document, Grammar, testing
from barkup.formats.json.tree import TREE_JSON
from barkup.patch.operations.table import offered
from barkup.testing import grammars, patches, trees
from tests.core.samples import COURSE, course, reasons

SCHEMAS = [
    {"type": "number", "exclusiveMinimum": 0, "maximum": 20, "multipleOf": 0.01},
    {"type": "string", "minLength": 12, "maxLength": 14},
    {"type": ["string", "null"], "pattern": r"^#[\da-f]{6}$"},
    {"oneOf": [{"const": "auto"}, {"type": "integer", "minimum": 100}]},
    {"type": "array", "items": {"enum": [1, 2, 3]}, "minItems": 2, "uniqueItems": True},
    {"type": "array", "prefixItems": [{"type": "boolean"}], "items": False, "maxItems": 1},
    {
        "$defs": {"size": {"type": "integer", "minimum": 7, "maximum": 8}},
        "properties": {"width": {"$ref": "#/$defs/size"}},
        "required": ["width"],
        "additionalProperties": False,
    },
]
RULES = {f"a{n}": {"type": "json", "required": True, "schema": s} for n, s in enumerate(SCHEMAS)}
DEMANDING = Grammar.from_dict(
    {
        "roots": ["top"],
        "nodes": {
            "top": {
                "children": ["middle", "endless"],
                "attributes": {"to": {"type": "string", "required": True, "ref": "leaf"}, **RULES},
            },
            "middle": {"children": ["leaf"], "maxChildren": 1},
            "endless": {"children": ["endless"], "minChildren": 1},
            "leaf": {},
        },
    }
)


def test_the_public_names():
    assert testing.__all__ == ["grammars", "patches", "trees"]


@given(grammars() | st.sampled_from([Grammar.load("page"), COURSE, DEMANDING]), st.data())
def test_trees_are_valid_and_valid_patches_apply(grammar, data):
    document = Document.from_dict(data.draw(trees(grammar)), grammar)
    assert document.check() == ()
    assert document.apply(data.draw(patches(document, valid=True, size=2))).ok


@settings(max_examples=20)
@given(trees(DEMANDING, size=1))
def test_a_required_reference_brings_its_target(tree):
    assert Document.from_dict(tree, DEMANDING).node(tree["attributes"]["to"]).type == "leaf"


def test_patches_reach_every_operation_and_many_faults():
    document, applied, faults = course(), set(), set()

    @settings(max_examples=300)
    @given(patches(document, size=2))
    def collect(patch):
        result = document.apply(patch)
        applied.update(change.op for change in result.changes)
        faults.update(reasons(result))

    collect()
    assert applied == {each.name for each in offered(TREE_JSON)} - {"replace"}
    assert faults >= {"unknown-id", "invalid-child", "too-few-children", "missing-attribute"}


def test_a_grammar_without_a_valid_tree_is_named():
    grammar = Grammar.from_dict({"nodes": {"a": {"children": ["a"], "minChildren": 1}}})
    with pytest.raises(BarkupError, match="no valid tree"):
        find(trees(grammar), bool, settings=settings(phases=[Phase.generate]))


def test_without_hypothesis_one_line_names_the_extra():
    code = "import sys; sys.modules['hypothesis'] = None; import barkup.testing"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stderr.splitlines()[-1].endswith('pip install ".[testing]"')
