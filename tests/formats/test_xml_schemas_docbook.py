"""DocBook's schemas, as Debian installs them."""

import json
import random
from functools import cache
from pathlib import Path

import pytest
from lxml import etree

from barkup import Grammar, Policy, dump_bytes, loads

FOLDER = Path("/usr/share/xml/docbook/schema")
DOCBOOK_4 = FOLDER / "dtd/4.5/docbookx.dtd"
DOCBOOK_5 = {
    FOLDER / "dtd/5.0/docbook.dtd": etree.DTD,
    FOLDER / "xsd/5.0/docbook.xsd": etree.XMLSchema,
    FOLDER / "rng/5.0/docbook.rng": etree.RelaxNG,
}
ARTICLE = """<article xmlns="http://docbook.org/ns/docbook" version="5.0" xml:id="top"
  xmlns:xlink="http://www.w3.org/1999/xlink"><title xml:id="title">Pumps</title>
  <section xml:id="fit"><title xml:id="t1">Fit</title>
    <para xml:id="p1">See <link xml:id="web" xlink:href="a.html">this</link>.</para>
    <orderedlist xml:id="steps"><listitem xml:id="item"><para xml:id="p2"/></listitem></orderedlist>
  </section>
  <section xml:id="run"><title xml:id="t2">Run</title>
    <para xml:id="p3"><emphasis xml:id="em">Go</emphasis></para><para xml:id="p4"/>
  </section>
</article>"""

pytestmark = pytest.mark.skipif(
    not all(path.is_file() for path in (DOCBOOK_4, *DOCBOOK_5)),
    reason="needs Debian's docbook-xml and docbook5-xml",
)
each_language = pytest.mark.parametrize("path", DOCBOOK_5, ids=lambda path: path.suffix)
grammar = cache(Grammar.load)


def put(node, key, value):
    return {"op": "set-attribute", "id": node, "key": key, "value": value}


@each_language
@pytest.mark.parametrize(
    ("operation", "reason", "node"),
    [
        (put("em", "rol", "bold"), "unknown-attribute", "em"),
        (put("web", "xlink:hrf", "b.html"), "unknown-attribute", "web"),
        (put("steps", "numeration", "greek"), "schema-violation", "steps"),
        (put("em", "linkend", "gone"), "dangling-ref", "em"),
        ({"op": "remove", "id": "item"}, "too-few-children", "steps"),
        ({"op": "set-type", "id": "em", "type": "xlink:b"}, "unknown-type", "em"),
        ({"op": "move", "id": "p4", "parentId": "em"}, "invalid-child", "em"),
    ],
)
def test_a_new_fault_is_found_beside_an_old_one(path, operation, reason, node):
    document = loads(ARTICLE.replace('"t1"', '"t1" old="1"'), grammar(path))
    (issue,) = document.apply([operation], policy=Policy(tolerate_existing=True)).issues
    assert (issue.reason, issue.node_id, issue.caused_by) == (reason, node, 0)


@each_language
def test_verdicts_are_lxmls(path):
    judge, rng = DOCBOOK_5[path](file=str(path)), random.Random(3)
    free, bound, verdicts = loads(ARTICLE), loads(ARTICLE, grammar(path)), set()
    for _ in range(60):
        node, other = rng.choices([node.id for node in free], k=2)
        patch = [{"op": "move", "id": node, rng.choice(["after", "parentId"]): other}]
        if (result := free.apply(patch)).ok:
            valid = judge.validate(etree.fromstring(dump_bytes(result.document)))
            verdicts.add(valid)
            assert bound.apply(patch).ok == valid, patch
    assert verdicts == {True, False}


def test_docbook_4_with_its_entities_and_a_customisation_layer(tmp_path):
    layer = tmp_path / "house.dtd"
    public = '"-//OASIS//DTD DocBook XML V4.5//EN" "elsewhere/docbookx.dtd"'
    layer.write_text(
        f'<!ENTITY % local.common.attrib "owner CDATA #IMPLIED"><!ENTITY % db PUBLIC {public}>%db;'
    )
    text = f'<!DOCTYPE article PUBLIC {public}><article><para id="p">&mdash;&euro;</para></article>'
    patch = [put("p", "owner", "Ada")]
    assert not loads(text, grammar(DOCBOOK_4)).check()
    assert not loads(text, grammar(DOCBOOK_4)).apply(patch).ok
    result = loads(text, grammar(layer)).apply(patch)
    assert dump_bytes(result.document).decode() == text.replace('"p"', '"p" owner="Ada"')
    assert len(json.dumps(grammar(layer).to_dict())) < 200
