"""Builds Word files for the tests, and checks what must hold after any edit of one."""

import io
import os
import re
import zipfile
from collections import Counter
from pathlib import Path

import pytest
from lxml import etree

import barkup
from barkup.document.nodes import first_difference, text_of
from barkup.patch.quoting.view import quotable

W = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
R = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
NAMESPACES = (
    f'xmlns:w="{W}" xmlns:r="{R}" xmlns:v="urn:schemas-microsoft-com:vml" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)
BY_BOB = 'w:author="Bob" w:date="2024-01-01T00:00:00Z"'
STYLES = (
    '<w:style w:type="paragraph" w:default="1" w:styleId="Normal">'
    '<w:name w:val="Normal"/></w:style>'
    '<w:style w:type="paragraph" w:styleId="Kop1"><w:name w:val="heading 1"/>'
    '<w:pPr><w:outlineLvl w:val="0"/></w:pPr></w:style>'
    '<w:style w:type="paragraph" w:styleId="Quote"><w:name w:val="Quote"/></w:style>'
    '<w:style w:type="character" w:styleId="Strong"><w:name w:val="Strong"/>'
    "<w:rPr><w:b/></w:rPr></w:style>"
)


def level(depth, format, text, more=""):
    return (
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/><w:numFmt w:val="{format}"/>{more}'
        f'<w:lvlText w:val="{text}"/></w:lvl>'
    )


NUMBERING = (
    '<w:abstractNum w:abstractNumId="0">'
    f"{level(0, 'decimal', '%1.')}{level(1, 'decimal', '%1.%2')}{level(2, 'lowerLetter', '(%3)')}"
    '</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    '<w:num w:numId="2"><w:abstractNumId w:val="0"/>'
    '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride></w:num>'
)


def run(text, properties=""):
    properties = properties and f"<w:rPr>{properties}</w:rPr>"
    return f'<w:r>{properties}<w:t xml:space="preserve">{text}</w:t></w:r>'


def p(*content, properties=""):
    inside = "".join(each if each.startswith("<") else run(each) for each in content)
    return f"<w:p>{properties and f'<w:pPr>{properties}</w:pPr>'}{inside}</w:p>"


def item(text, depth=0, list_id=1):
    numbering = f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{list_id}"/></w:numPr>'
    return p(text, properties=numbering)


def table(*rows):
    def cell(text):
        return text if text.startswith("<w:tc>") else f"<w:tc>{p(text)}</w:tc>"

    grid = '<w:gridCol w:w="2000"/>' * len(rows[0])
    inside = "".join(f"<w:tr>{''.join(map(cell, row))}</w:tr>" for row in rows)
    return f"<w:tbl><w:tblPr/><w:tblGrid>{grid}</w:tblGrid>{inside}</w:tbl>"


def field(code, result):
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{step}"/></w:r>' for step in ("begin", "separate", "end")
    )
    return f"{begin}<w:r><w:instrText>{code}</w:instrText></w:r>{separate}{run(result)}{end}"


def inserted(text, number=90):
    return f'<w:ins w:id="{number}" {BY_BOB}>{run(text)}</w:ins>'


def deleted(text, number=91):
    words = f'<w:delText xml:space="preserve">{text}</w:delText>'
    return f'<w:del w:id="{number}" {BY_BOB}><w:r>{words}</w:r></w:del>'


def bookmark(name="here", number=5):
    return (
        f'<w:bookmarkStart w:id="{number}" w:name="{name}"/>',
        f'<w:bookmarkEnd w:id="{number}"/>',
    )


def commented(text, number=0):
    return (
        f'<w:commentRangeStart w:id="{number}"/>{run(text)}<w:commentRangeEnd w:id="{number}"/>'
        f'<w:r><w:commentReference w:id="{number}"/></w:r>'
    )


def zipped(entries):
    """Zip some entries, at a level of compression that barkup does not use."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in entries.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)
    return buffer.getvalue()


def entries(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def docx(*blocks, **parts):
    """Build a file. Each keyword gives the content of a part, or None to leave that out."""
    given = {"styles": STYLES, "numbering": NUMBERING} | parts
    given = {kind: xml for kind, xml in given.items() if xml is not None}
    content_type = "application/vnd.openxmlformats-officedocument.wordprocessingml.{}+xml".format
    types = (
        f'<Override PartName="/word/document.xml" ContentType="{content_type("document.main")}"/>'
    )
    files, links = {}, ""
    for kind, xml in given.items():
        root = {"header": "hdr", "footer": "ftr"}.get(kind, kind)
        files[f"word/{kind}.xml"] = f"<w:{root} {NAMESPACES}>{xml}</w:{root}>"
        types += f'<Override PartName="/word/{kind}.xml" ContentType="{content_type(kind)}"/>'
        links += f'<Relationship Id="{kind}" Type="{R}/{kind}" Target="{kind}.xml"/>'
    package = "http://schemas.openxmlformats.org/package/2006"
    related = f'<Relationships xmlns="{package}/relationships">{{}}</Relationships>'.format
    rels = "application/vnd.openxmlformats-package.relationships+xml"
    main = f'<Relationship Id="rId1" Type="{R}/officeDocument" Target="word/document.xml"/>'
    body = f"<w:body>{''.join(blocks)}<w:sectPr/></w:body>"
    return zipped(
        {
            "[Content_Types].xml": f'<Types xmlns="{package}/content-types">'
            f'<Default Extension="rels" ContentType="{rels}"/>{types}</Types>',
            "_rels/.rels": related(main),
            "word/document.xml": f"<w:document {NAMESPACES}>{body}</w:document>",
            "word/_rels/document.xml.rels": related(links),
            **files,
        }
    )


def sample():
    """Build a file that has something of everything."""
    start, end = bookmark()
    note = p("<w:r><w:footnoteRef/></w:r>", "It is short.")
    return docx(
        p("Terms", properties='<w:pStyle w:val="Kop1"/>'),
        item("Payment"),
        item("Pay within thirty days.", 1),
        item("by bank transfer", 2),
        item("Interest is due on late payments.", 1),
        p(start, "The ", run("Sup", "<w:b/>"), run("plier", "<w:b/>"), " delivers the goods."),
        p("Notice is ", deleted("ten"), inserted("twelve long"), " days.", end),
        p("See ", field("PAGE", "1"), " and ", commented("these words"), " too."),
        table(["Item", "Price"], ["Tea", "4"], ["Rye bread", "3"]),
        p("A note", '<w:r><w:footnoteReference w:id="1"/></w:r>', " follows."),
        p("The first section ends.", properties="<w:sectPr/>"),
        p("Signed by both parties."),
        header=p("Draft contract"),
        footnotes=f'<w:footnote w:id="1">{note}</w:footnote>',
        comments=f'<w:comment w:id="0" {BY_BOB}>{p("Are they right?")}</w:comment>',
    )


def real_files():
    folder = Path(os.environ.get("BARKUP_SHARED", "/nowhere")) / "word"
    found = [pytest.param(path, id=path.stem) for path in sorted(folder.glob("*.docx"))]
    reason = "BARKUP_SHARED names no folder with Word files."
    return found or [pytest.param(None, marks=pytest.mark.skip(reason=reason))]


def view(data):
    return quotable(barkup.loads(data)).text


def body(data):
    return view(data).partition("\n</body>")[0].removeprefix("<body>\n")


def xml(data, part="document"):
    return entries(data)[f"word/{part}.xml"].decode()


def replace(old, new, **options):
    return {"op": "replace", "old": old, "new": new} | options


def holding(data, words, *types):
    """Give the id of the last element that has some words, or of the last of some types."""
    nodes = [
        n for n in barkup.loads(data) if words in text_of(n) and (n.type in types or not types)
    ]
    return nodes[-1].id


def traps(data):
    """Count the faults that outside checkers miss, with another parser than barkup's."""
    found = Counter()
    for name, content in entries(data).items():
        if not re.fullmatch(r"word/(?:document|header|footer|\w+notes|comments)\d*\.xml", name):
            continue
        root = etree.fromstring(content)

        def select(path, root=root):
            return root.xpath(path, namespaces={"w": W})

        revisions = select("//w:ins/@w:id | //w:del/@w:id | //w:rPrChange/@w:id | //w:moveTo/@w:id")
        found["repeated id"] += len(revisions) - len(set(revisions))
        found["t in del"] += len(select("//w:del//w:t"))
        found["delText outside del"] += len(select("//w:delText[not(ancestor::w:del)]"))
        found["cell without paragraph"] += len(
            select("//w:tc[not(.//w:p) or *[last()][self::w:tbl]]")
        )
        bare = select("(//w:t | //w:delText)[not(@xml:space)]/text()")
        found["lost space"] += sum(text != text.strip(" ") for text in bare)
        steps = Counter(select("//w:fldChar/@w:fldCharType"))
        found["half a field"] += abs(steps["begin"] - steps["end"])
        for kind in ("bookmark", "commentRange", "moveToRange", "moveFromRange"):
            starts, ends = (Counter(select(f"//w:{kind}{side}/@w:id")) for side in ("Start", "End"))
            found[f"half a {kind}"] += ((starts - ends) + (ends - starts)).total()
    return found


def checked(data, result):
    """Give the file that an edit saves, having checked that it reads back and can be undone."""
    assert result.ok, result.issues
    saved = barkup.dump_bytes(result.document)
    again = barkup.loads(saved)
    assert first_difference(result.document.root, again.root) is None
    assert not traps(saved) - traps(data)
    for edited in (result.document, again):
        undone = edited.apply(result.inverse, policy=barkup.Policy(allow_scripts=True))
        assert undone.ok, undone.issues
        assert barkup.dump_bytes(undone.document) == data
    return saved


def edited(data, *operations, **policy):
    result = barkup.loads(data).apply(list(operations), policy=barkup.Policy(**policy))
    return checked(data, result)


def refusal(data, *operations, **policy):
    result = barkup.loads(data).apply(list(operations), policy=barkup.Policy(**policy))
    assert not result.ok
    return result.issues[0]
