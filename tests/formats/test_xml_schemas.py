"""One small vocabulary in three schema languages, which must all say the same."""

import json
import pickle
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import pytest
from lxml import etree

from barkup import BarkupError, Grammar, Policy, dump_bytes, loads
from barkup.editing.prompts import system_prompt

FOLDER = Path(__file__).parent / "xml_schemas"
SCHEMAS = {kind: (FOLDER / f"guide.{kind}").read_text("utf-8") for kind in ("dtd", "xsd", "rng")}
DTD, XSD, RNG = SCHEMAS.values()
GUIDE = (
    '<guide id="g"><!-- <p> --><title id="t">Pumps</title>'
    '<part id="one"><title id="t1">Fit</title><?page 2?><p id="a">See <link id="l" to="c"/>.</p>'
    '<list id="list"><p id="b">Open</p></list></part>'
    '<part id="two"><title id="t2">Run</title><p id="c">Go</p><p id="d">Stop</p></part></guide>'
)
TOLERANT = Policy(tolerate_existing=True)
XS, RELAX = "http://www.w3.org/2001/XMLSchema", "http://relaxng.org/ns/structure/1.0"


def saved(folder, text, name="schema", encoding="utf-8"):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


@pytest.fixture(params=SCHEMAS)
def kind(request):
    return request.param


@pytest.fixture
def grammar(kind, tmp_path):
    return Grammar.load(saved(tmp_path, SCHEMAS[kind]))


@pytest.fixture
def server():
    """A server of our own on loopback, which lists what it was asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{httpd.server_port}", asked
        httpd.shutdown()


def put(node, key, value):
    return {"op": "set-attribute", "id": node, "key": key, "value": value}


def insert(kind, **place):
    return {"op": "insert", "node": {"type": kind, "id": "new"}, **place}


def remove(node):
    return {"op": "remove", "id": node}


def found(issues):
    return [(issue.reason, issue.node_id) for issue in issues]


HARMLESS = {"op": "set-text", "id": "t", "text": "Valves"}
FAULTS = [
    (put("one", "levl", "basic"), "unknown-attribute", "one", '"level"'),
    (put("two", "level", "exprt"), "schema-violation", "two", '"expert"'),
    ({"op": "remove-attribute", "id": "l", "key": "to"}, "missing-attribute", "l", '"to"'),
    (insert("lst", after="c"), "unknown-type", "new", '"list"'),
    (insert("title", parentId="list"), "invalid-child", "list", ""),
    (remove("b"), "too-few-children", "list", ""),
    (remove("c"), "dangling-ref", "l", "id that stays"),
    (put("l", "to", "nowhere"), "dangling-ref", "l", "id that stays"),
    (put("a", "id", "d"), "duplicate-id", "a", "another"),
]


@pytest.mark.parametrize(("operation", "reason", "node", "hint"), FAULTS)
def test_a_fault_is_named_placed_and_traced(grammar, operation, reason, node, hint):
    document = loads(GUIDE, grammar)
    (issue,) = document.apply([HARMLESS, operation, HARMLESS]).issues
    assert (issue.reason, issue.node_id, issue.caused_by) == (reason, node, 1)
    assert issue.path.startswith("guide > part")
    assert hint in issue.hint


def test_text_where_none_belongs(grammar):
    document = loads(GUIDE.replace("</list>", "loose</list>"), grammar)
    assert found(document.check()) == [("unexpected-text", "list")]


@pytest.mark.parametrize(("operation", "reason", "node", "hint"), FAULTS)
@pytest.mark.parametrize(
    "old",
    [('id="g"', 'id="g" old="1"'), ("<?page 2?>", "<old/>"), ("<?page 2?>", "<list/>")],
    ids=["attribute", "element", "empty list"],
)
def test_an_old_fault_is_tolerated_and_hides_no_new_one(
    grammar, old, operation, reason, node, hint
):
    document = loads(GUIDE.replace(*old), grammar)
    assert len(document.check()) == 1
    assert not document.apply([HARMLESS]).ok
    assert document.apply([remove("d"), HARMLESS], policy=TOLERANT).ok
    assert found(document.apply([operation], policy=TOLERANT).issues) == [(reason, node)]


def test_many_faults_are_all_found(grammar):
    many = "".join(f'<p id="p{n}" old="1"/>' for n in range(150))
    document = loads(GUIDE.replace('<p id="d">', f'{many}<p id="d">'), grammar)
    assert document.check()[-1].message == "50 more issues are not listed."
    result = document.apply([put("d", "old", "1")], policy=TOLERANT)
    assert found(result.issues) == [("unknown-attribute", "d")]


def random_operation(rng, ids):
    node, other = rng.choices(ids, k=2)
    place = {rng.choice(["before", "after", "parentId"]): other}
    kind = rng.choice(["p", "list", "title", "part", "link"])
    return rng.choice(
        [
            remove(node),
            {"op": "move", "id": node, **place},
            {"op": "insert", "node": {"type": kind}, **place},
            {"op": "set-type", "id": node, "type": kind},
            {"op": "set-text", "id": node, "text": "words"},
            put(node, rng.choice(["level", "to"]), rng.choice(["basic", "d", "x y"])),
        ]
    )


def test_verdicts_are_those_of_a_validating_parser(grammar, tmp_path):
    judge, rng = etree.DTD(str(saved(tmp_path, DTD, "judge.dtd"))), random.Random(1)
    free, bound, verdicts = loads(GUIDE), loads(GUIDE, grammar), []
    for _ in range(400):
        patch = [random_operation(rng, [node.id for node in free][1:]) for _ in range(2)]
        if (result := free.apply(patch)).ok:
            verdicts.append(judge.validate(etree.fromstring(dump_bytes(result.document))))
            assert bound.apply(patch).ok == verdicts[-1], patch
    assert 10 < sum(verdicts) < len(verdicts) - 10


@pytest.mark.parametrize("old", ["<old><p/></old>", "<title/><title/>", "<part/><list/><link/>"])
def test_tolerance_never_lets_in_what_a_sound_document_refuses(grammar, old):
    sound, rng = loads(GUIDE, grammar), random.Random(2)
    broken = loads(GUIDE.replace('<list id="list">', f'{old}<list id="list">'), grammar)
    ids, accepted = [node.id for node in sound if node.id not in ("g", "t1")], 0
    for _ in range(120):
        patch = [random_operation(rng, ids)]
        if broken.apply(patch, policy=TOLERANT).ok:
            accepted += 1
            assert sound.apply(patch).ok, patch
    assert accepted


@pytest.mark.parametrize(
    ("operation", "reason"),
    [(put("a", "a b", "1"), "bad-name"), (put("a", "id", "\x01"), "bad-character")],
)
def test_a_patch_that_breaks_xml_itself_is_refused_for_that(grammar, operation, reason):
    assert found(loads(GUIDE, grammar).apply([operation]).issues) == [(reason, "a")]


def test_elements_from_entities_are_checked_and_shift_no_blame(grammar):
    prolog = '<!DOCTYPE guide [<!ENTITY w "100&#37;"><!ENTITY both "<p>&w;</p><p/>">]>'
    document = loads(prolog + GUIDE.replace("<?page 2?>", "&both;"), grammar)
    assert not document.check()
    assert found(document.apply([put("a", "x", "1")]).issues) == [("unknown-attribute", "a")]
    misplaced = loads(prolog + GUIDE.replace("Open", "&both;"), grammar)
    assert {issue.node_id for issue in misplaced.check()} == {"b"}


def test_entities_that_only_a_dtd_defines(grammar, kind):
    text = '<!DOCTYPE guide SYSTEM "far.dtd">' + GUIDE.replace("Go", "&maker; <![CDATA[&1;]]>")
    assert not loads(text, grammar).check()
    (issue,) = loads(text.replace("maker", "makr"), grammar).check() or [None]
    assert (issue and (issue.node_id, issue.hint)) == (
        ("c", 'Did you mean "&maker;"?') if kind == "dtd" else None
    )


def test_a_document_makes_us_open_nothing(grammar, tmp_path, server):
    address, asked = server
    bad = saved(tmp_path, "<wrong/>", "bad.xml").as_uri()
    declares = saved(tmp_path, '<!ENTITY late "<wrong/>">', "bad.ent").as_uri()
    prolog = (
        f'<!DOCTYPE guide SYSTEM "{address}/a.dtd" [<!ENTITY % more SYSTEM "{declares}">%more;'
        f'<!ENTITY file SYSTEM "{bad}"><!ENTITY web SYSTEM "{address}/b.xml">]>'
    )
    assert not loads(prolog + GUIDE.replace("Go", "&file;&web;&late;"), grammar).check()
    assert not asked


def test_entity_expansion_is_bounded_and_nothing_passes_unchecked(grammar):
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    prolog = f'<!DOCTYPE guide [<!ENTITY e0 "laugh">{levels}]>'
    document = loads(prolog + GUIDE.replace("Go", "&e10;"), grammar)
    assert found(document.check()) == [("not-checked", "g")]
    assert found(document.apply([HARMLESS], policy=TOLERANT).issues) == [("not-checked", "g")]


def test_the_wrong_root(grammar):
    text = '<!DOCTYPE guide><part id="r"><title/></part>'
    assert found(loads(text, grammar).check()) == [("invalid-root", "r")]


def test_a_dtd_trims_tokens_binds_prefixes_and_knows_unparsed_entities(tmp_path):
    schema = """<!NOTATION png SYSTEM "png"><!ELEMENT a (m:b*)><!ELEMENT m:b EMPTY>
    <!ATTLIST a xmlns:m CDATA #FIXED "urn:m" image ENTITY #IMPLIED>
    <!ATTLIST m:b id ID #IMPLIED m:size (big | small) #IMPLIED>"""
    prolog = '<!DOCTYPE a [<!ENTITY logo SYSTEM "logo.png" NDATA png>]>'
    grammar = Grammar.load(saved(tmp_path, schema))
    for binding in ("", 'xmlns:m="urn:m"'):
        text = f'{prolog}<a image="logo" {binding}><m:b m:size=" big " id=" x "/><m:b id="b"/></a>'
        document = loads(text, grammar)
        assert not document.check()
        (issue,) = document.apply([put("b", "m:size", "huge")]).issues
        assert (issue.node_id, issue.attribute) == ("b", "m:size")


@pytest.mark.parametrize(
    "schema",
    [
        f'<schema xmlns="{XS}" targetNamespace="urn:n" elementFormDefault="qualified">'
        '<element name="sum"><complexType><sequence>'
        '<element name="n" type="int" maxOccurs="9"/></sequence></complexType></element></schema>',
        f'<element xmlns="{RELAX}" name="sum" ns="urn:n" datatypeLibrary="{XS}-datatypes">'
        '<oneOrMore><element name="n"><data type="int"/></element></oneOrMore></element>',
    ],
    ids=["xsd", "rng"],
)
def test_typed_text_under_mixed_prefixes(tmp_path, schema):
    text = '<sum xmlns="urn:n" xmlns:x="urn:n"><x:n>1</x:n><n>2</n><x:n>3</x:n><n>4</n></sum>'
    document = loads(text, Grammar.load(saved(tmp_path, schema)))
    for node in list(document)[1:]:
        (issue,) = document.apply([{"op": "set-text", "id": node.id, "text": "x"}]).issues
        assert (issue.code, issue.node_id, issue.caused_by) == ("invalid-text", node.id, 0)


def test_xsd_keys(tmp_path):
    keys = (
        '<xs:key name="k"><xs:selector xpath=".//p"/><xs:field xpath="@id"/></xs:key>'
        '<xs:keyref name="r" refer="k"><xs:selector xpath=".//link"/><xs:field xpath="@to"/>'
        "</xs:keyref></xs:element>"
    )
    document = loads(GUIDE, Grammar.load(saved(tmp_path, XSD.replace("</xs:element>", keys, 1))))
    assert not document.check()
    (issue,) = document.apply([put("l", "to", "two")]).issues
    assert issue.code == "schema-violation"
    assert "'two'" in issue.message


def including(kind, address):
    return {
        "dtd": f'<!ENTITY % m{len(address)} SYSTEM "{address}">%m{len(address)};',
        "xsd": f'<schema xmlns="{XS}"><include schemaLocation="{address}"/></schema>',
        "rng": f'<grammar xmlns="{RELAX}"><include href="{address}"/></grammar>',
    }[kind]


def test_modules_are_read_and_fingerprinted(kind, tmp_path):
    def fingerprint(folder, module):
        folder.mkdir()
        saved(folder, module, "my parts/é")
        saved(folder, including(kind, "é"), "my parts/middle")
        grammar = Grammar.load(saved(folder, including(kind, "my%20parts/middle")))
        assert found(loads(GUIDE, grammar).apply([remove("c")]).issues) == [("dangling-ref", "l")]
        assert found(loads(GUIDE, grammar).apply([remove("b")]).issues)[0][0] == "too-few-children"
        return json.dumps(grammar.to_dict())

    first = fingerprint(tmp_path / "a b#%", SCHEMAS[kind])
    assert first == fingerprint(tmp_path / "ü", SCHEMAS[kind])
    assert first != fingerprint(tmp_path / "c", SCHEMAS[kind].replace("basic", "easy"))


def test_an_address_is_looked_up_in_catalogs_and_never_fetched(kind, tmp_path, server, monkeypatch):
    address, asked = server
    main = saved(tmp_path, including(kind, f"{address}/guide"))
    with pytest.raises(BarkupError, match="never fetched"):
        Grammar.load(main)
    saved(tmp_path, SCHEMAS[kind], "copies/guide")
    catalog = (
        '<catalog xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog">'
        f'<rewriteSystem systemIdStartString="{address}/" rewritePrefix="copies/"/></catalog>'
    )
    monkeypatch.setenv("XML_CATALOG_FILES", saved(tmp_path, catalog, "catalog").as_uri())
    assert not loads(GUIDE, Grammar.load(main)).check()
    assert not asked


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "iso-8859-1"])
def test_a_schema_is_told_from_its_content(kind, tmp_path, encoding):
    declared = f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?>\n'
    text = (declared + SCHEMAS[kind]).replace("\n", "\r\n")
    document = loads(GUIDE, Grammar.load(saved(tmp_path, text, "SCHEMA.JSON", encoding)))
    assert found(document.apply([remove("b")]).issues) == [("too-few-children", "list")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# A guide\nstart = element guide { text }", "compact syntax"),
        ('default namespace = "urn:a"\nelement a { empty }', "compact syntax"),
        ('<schema xmlns="http://purl.oclc.org/dsdl/schematron"/>', "Schematron"),
        (GUIDE, 'root "guide"'),
        ("<!ELEMENT a EMPTY>\n<!ELEMENT b (a,>", "line 2"),
        ("<!-- nothing -->", "no element"),
        ("%inline;<!ELEMENT a EMPTY>", "%inline;"),
        ('<!ENTITY % me SYSTEM "schema">%me;', "recursive"),
        ('<?xml version="1.0" encoding="klingon"?><!ELEMENT a EMPTY>', "klingon"),
        (XSD.replace("</xs:complexType>", '<xs:assert test="1"/></xs:complexType>'), "assert"),
        (XSD[:300], "not well formed"),
        (XSD.replace('type="part"', 'type="prat"'), "prat"),
        (RNG.replace('<ref name="p"/>', '<ref name="q"/>'), "q has no matching"),
        (including("rng", "schema"), "recursion"),
        *[(including(kind, "gone.mod"), "gone.mod") for kind in SCHEMAS],
    ],
)
def test_a_bad_schema_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(BarkupError, match=cause):
        Grammar.load(saved(tmp_path, text))


def test_other_formats_are_refused(grammar):
    with pytest.raises(BarkupError, match="is for xml"):
        loads('{"type": "guide"}', grammar)
    assert loads('{"type": "guide"}', grammar, format="json").check()[0].reason == "wrong-format"


def test_threads_and_processes_can_share_a_grammar(grammar):
    document = loads(GUIDE, pickle.loads(pickle.dumps(grammar)))
    with ThreadPoolExecutor(8) as pool:
        results = pool.map(lambda fault: found(document.apply([fault[0]]).issues), FAULTS * 10)
    assert list(results) == [[(reason, node)] for _, reason, node, _ in FAULTS * 10]


def test_the_prompt_names_a_small_vocabulary(grammar):
    document = loads(GUIDE, grammar)
    assert "- part: attributes id, level (basic | expert)" in system_prompt(document)
    assert "expert" not in system_prompt(document, show_rules=False)


def test_lxml_is_imported_only_for_a_schema():
    code = "import sys, barkup; barkup.Grammar.load('page'); barkup.loads('<a/>').check()"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'lxml' not in sys.modules"], check=True)
