"""Fuzz the markup in a patch: `python fuzz/patch_markup.py -max_total_time=120`, with atheris."""

import sys

import atheris
from tokens import spelled

with atheris.instrument_imports(include=["barkup.notation", "barkup.patch"]):
    import barkup.patch.rewriting

import barkup
from barkup.document.nodes import first_difference

SOURCES = [
    "<r><p id='a'>One <b id='b'>two</b>&#160;<!--c-->three\n four</p>\n<p id='c'>five</p></r>",
    '{"type":"doc","content":[{"type":"paragraph","attrs":{"id":"a"},"content":['
    '{"type":"text","text":"One "},{"type":"text","marks":[{"type":"bold"}],"text":"two"},'
    '{"type":"mention","attrs":{"id":"b"}}]},{"type":"paragraph","attrs":{"id":"c"}}]}',
    '{"type":"box","id":"r","children":[{"type":"box","id":"a"},{"type":"box","id":"c"}]}',
]
DOCUMENTS = [barkup.loads(source) for source in SOURCES]
TOKENS = [
    *(tag for name in ("p", "b", "bold", "paragraph") for tag in (f"<{name}>", f"</{name}>")),
    *("<p ", "<b ", "<mention ", "<div data-type=box ", "</div>", "/>", "<br>", "</br>", "\n  "),
    *(' id="a"', ' id="b"', ' id="c"', ' data-omitted-children="1"', ' data-stored-id="b"'),
    *(' data-collapsed="true" data-child-count="1"', "One ", "two", "three ", "four", "five"),
    *("&amp;", "&nbsp;", "&#", "&#x", "<!--", "\xa0", "\u0301", "\ud800", "😀"),
]


def check(data: bytes) -> None:
    markup = spelled(data, TOKENS)
    patches = (
        [{"op": "replace-node", "id": "a", "with": markup}],
        [{"op": "replace-node", "id": "a", "through": "c", "with": markup}],
        [{"op": "insert", "after": "a", "content": markup}],
    )
    for source, document in zip(SOURCES, DOCUMENTS, strict=True):
        for result in filter(None, map(document.apply, patches)):
            again = barkup.loads(barkup.dump_bytes(result.document), format=document.format)
            assert first_difference(result.document.root, again.root) is None
            assert barkup.dumps(again.apply(result.to_dict()["inverse"]).document) == source


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
