import pytest
import webencodings

import barkup
from barkup.document.nodes import text_of
from tests.formats.tagkit import op, patched

FRAMES = ['<meta charset="%s"><p>%s</p>', '<?xml version="1.0" encoding="%s"?><p>%s</p>']


@pytest.mark.parametrize("frame", FRAMES)
def test_every_label_of_the_standard_is_known(frame):
    for label, name in webencodings.LABELS.items():
        is_xml_name = label[0].isalpha() and ":" not in label
        if is_xml_name and not name.startswith(("replacement", "x-user", "utf-16", "windows-1252")):
            data = webencodings.encode(frame % (label, "é я 日"), label, "ignore")
            words = webencodings.decode(data, label)[0].partition("<p>")[2].removesuffix("</p>")
            assert text_of(barkup.loads(data).root) == words, label


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize(
    ("label", "plain", "disputed"),
    [
        ("euc-kr", "가", "똠"),
        ("shift_jis", "日", "〜"),
        ("shift_jis", "日", "\uff5e"),
        ("shift_jis", "日", "①"),
        ("euc-jp", "日", "〜"),
        ("gb2312", "日", "€"),
        ("big5", "日", "•"),
        ("iso-8859-1", "é", "€"),
    ],
)
def test_what_another_decoder_would_misread_is_a_reference(frame, label, plain, disputed):
    saved = patched((frame % (label, "x")).encode(), op("set-text", "<p>", text=plain + disputed))
    assert saved == (frame % (label, f"{plain}&#x{ord(disputed):X};")).encode(label)


def test_cdata_gives_way_to_a_reference():
    source = (FRAMES[1] % ("euc-kr", "<![CDATA[a b]]>")).encode()
    assert b"&#xB620;" in patched(source, op("replace-text", "<p>", find="b", with_="똠"))


@pytest.mark.parametrize(
    ("head", "data", "words"),
    [
        ("<meta charset=latin1>", b"\x93\x81", "“\x81"),
        ("<meta charset=sjis>", b"\xfb\xfc\x81\x60", "髙\uff5e"),
        ("<meta charset=sjis>", b"\xee\xe0", "髙"),
        ("<meta content='text/html; charset=koi8-r' http-equiv=Content-Type>", b"\xd1", "я"),
        ("<meta content='charset=koi8-r'>", "я".encode(), "я"),
        ("<meta name=x content=' charset=koi8-r http-equiv'>", "я".encode(), "я"),
        ("<link title='<meta charset=koi8-r>'><!-- <meta charset=big5> -->", "я".encode(), "я"),
        ("<style>/*<meta charset=big5>*/</style><meta charset=koi8-r>", b"\xd1", "я"),
        ("<meta charset=utf-16><meta charset=koi8-r>", "я".encode(), "я"),
        ("<meta charset=klingon><meta charset=koi8-r>", b"\xd1", "я"),
    ],
)
def test_a_page_is_read_as_a_browser_reads_it(head, data, words):
    source = f"<!doctype html>{head}<p>".encode() + data + b" old"
    assert text_of(barkup.loads(source).root).endswith(f"{words} old")
    edit = op("replace-text", "<p>", find="old", with_="new")
    assert patched(source, edit) == source.replace(b"old", b"new")


@pytest.mark.parametrize("codec", ["windows-1252", "utf-8"])
@pytest.mark.parametrize("edit", [op("remove", id="a"), op("set-text", id="a", text="Tea")])
def test_undo_restores_an_undeclared_encoding_that_the_saved_file_no_longer_shows(codec, edit):
    data = "<!doctype html><p id=a>Café “ici”<p id=b>Open".encode(codec)
    result = barkup.loads(data).apply([edit])
    saved = barkup.dump_bytes(result.document)
    assert saved.isascii()
    assert barkup.dump_bytes(barkup.loads(saved).apply(result.inverse).document) == data


def test_undo_keeps_the_encoding_that_a_later_edit_gave_the_file():
    result = barkup.loads(b"<!doctype html><p id=a>Caf\xe9<p id=b>Open").apply(
        [op("set-text", id="a", text="Tea")]
    )
    later = barkup.dump_bytes(result.document).replace(b"Open", "Fermé".encode())
    undone = barkup.loads(later).apply(result.inverse).document
    assert barkup.dump_bytes(undone) == "<!doctype html><p id=a>Café<p id=b>Fermé".encode()
