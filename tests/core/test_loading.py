from hypothesis import given, settings
from hypothesis import strategies as st

from barkup import Document
from barkup.patch.draft import Draft
from barkup.patch.operations.parser import parse_patch
from barkup.patch.running import run
from barkup.testing import grammars, patches
from tests.core.samples import documents


@settings(max_examples=60)
@given(documents(), grammars(), st.data())
def test_the_nodes_that_the_loader_vouches_for_hide_no_violation(document, other, data):
    draft = Draft(document)
    run(draft, parse_patch(data.draw(patches(document)), document.format))
    for grammar in document.grammar, other:
        loaded = Document.from_dict(draft.finish().to_dict(), grammar)
        assert loaded.check() == Document(loaded.root, grammar, loaded.format).check()


def test_a_tree_with_ids_stays_one_beside_an_apps_own_fields():
    def tree(**fields):
        return {"type": "list", "id": "r", "children": [{"type": "item", "id": "a", **fields}]}

    assert Document.from_dict(tree(owner="sales", createdAt=7)).format.name == "json"
    assert Document.from_dict(tree(label="Buy rope")).format.name == "json-data"
