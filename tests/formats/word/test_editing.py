"""Edits of Word files. `edited` also checks that each reads back and is undone to the byte."""

import base64
import json

import pytest

import barkup
from tests.formats.word.files import (
    NUMBERING,
    body,
    bookmark,
    checked,
    deleted,
    docx,
    edited,
    entries,
    field,
    holding,
    item,
    p,
    refusal,
    replace,
    run,
    sample,
    table,
    view,
    xml,
)

DATA = sample()


def remove(target):
    return {"op": "remove", "id": target}


def test_words_across_runs_change_only_their_part():
    saved = edited(DATA, replace("Supplier", "Seller"))
    assert "<p>The <strong>Seller</strong> delivers" in body(saved)
    old, new = (barkup.loads(each).note.archive.entries for each in (DATA, saved))
    assert [name for name in old if old[name].record != new[name].record] == ["word/document.xml"]


def test_new_words_keep_the_font():
    data = docx(p(run("Pay in ten days", '<w:rFonts w:ascii="Arial"/>')))
    saved = edited(data, replace("ten days</p>", "<em>two</em> days</p>\n<p> Thanks</p>"))
    assert body(saved) == "<p>Pay in <em>two</em> days</p>\n<p> Thanks</p>"
    assert xml(saved).count("<w:r>") == xml(saved).count("Arial")


def test_bold_is_set_for_complex_scripts_and_overrides_a_style():
    data = docx(p(run("שלום", "<w:rtl/>"), run(" loud", '<w:rStyle w:val="Strong"/>')))
    saved = edited(data, replace("שלום<strong> loud</strong>", "<strong>שלום</strong> loud"))
    assert "<w:b/><w:bCs/><w:rtl/>" in xml(saved)
    assert '<w:b w:val="0"/>' in xml(saved)


def test_a_new_clause_renumbers_the_rest():
    saved = edited(DATA, replace("transfer</li>", 'transfer</li>\n<li level="2">No cash.</li>'))
    assert '<li n="1.2" level="2">No cash.</li>\n<li n="1.3" level="2">Interest' in body(saved)
    assert refusal(DATA, replace('n="1.2"', 'n="1.9"')).reason == "read-only"


def test_a_level_and_a_style_can_change():
    saved = edited(
        DATA,
        replace('level="2">Interest', 'level="3">Interest'),
        {"op": "set-attribute", "id": "text=Signed", "key": "style", "value": "heading 1"},
    )
    assert '<li n="(b)" level="3">Interest' in body(saved)
    assert "<h1>Signed" in body(saved)


@pytest.mark.parametrize("numbering", [NUMBERING, None])
def test_a_new_list_starts_at_one(numbering):
    data = docx(item("old"), p("a"), p("b"), numbering=numbering)
    new = "<ol><li>x</li><li>y</li></ol><ul><li>z</li></ul>"
    saved = edited(data, {"op": "insert", "before": "text=b", "content": new})
    assert '<li n="1.">x</li>\n<li n="2.">y</li>\n</ol>\n<ul>\n<li>z</li>' in body(saved)


def test_a_typed_reference_that_would_go_stale_stops_a_reply():
    document = barkup.loads(docx(item("A"), item("One", 1), item("Two", 1), p("See clause 1.2.")))
    [issue] = barkup.apply_reply(document, json.dumps([remove("text=One")])).issues
    assert "seems to refer to 1.2, which is now 1.1" in issue.message
    mended = [remove("text=One"), replace("clause 1.2", "clause 1.1")]
    assert barkup.apply_reply(document, json.dumps(mended)).ok


def test_rows_and_columns():
    saved = edited(
        DATA, replace("<td>4</td></tr>", "<td>4</td></tr>\n<tr><td>Jam</td><td></td></tr>")
    )
    assert "<tr><td>Jam</td><td></td></tr>" in body(saved)
    wider = edited(DATA, replace("</td></tr>", "</td><td>x</td></tr>", all=True))
    assert xml(wider).count("<w:gridCol ") == 3


def test_a_merged_cell_outlives_the_row_that_began_it():
    cell = "<w:tc><w:tcPr><w:vMerge{}/></w:tcPr><w:p/></w:tc>".format
    data = docx(table(["a", "b"], [cell(' w:val="restart"'), "c"], [cell(""), "d"]), p())
    assert 'merged="above"' in body(data)
    assert "merged" not in body(edited(data, remove(holding(data, "c", "tr"))))


def test_links_are_added_changed_and_removed():
    linked = edited(DATA, replace("the goods", 'the <a href="https://a.test/?x&y">goods</a>'))
    assert (
        'Target="https://a.test/?x&amp;y"'
        in entries(linked)["word/_rels/document.xml.rels"].decode()
    )
    assert '<a href="#here">goods</a>' in body(
        edited(linked, replace("https://a.test/?x&y", "#here"))
    )
    assert body(
        edited(linked, replace('<a href="https://a.test/?x&y">goods</a>', "goods"))
    ) == body(DATA)


def test_headers_notes_and_comments_can_be_edited():
    saved = edited(
        DATA, replace("Draft", "Final"), replace("short", "brief"), replace("they", "we")
    )
    assert all(words in view(saved) for words in ("Final contract", "is brief", "Are we"))
    assert "<w:footnoteRef/>" in xml(saved, "footnotes")


def test_a_note_or_comment_goes_with_its_marker():
    assert "short" not in view(edited(DATA, replace('<footnote label="1"/>', "")))
    assert refusal(DATA, remove(holding(DATA, "short", "aside"))).reason == "broken-link"
    assert "comment" not in xml(edited(DATA, remove(holding(DATA, "right", "aside"))))
    assert "right" not in view(edited(DATA, remove("text=these words")))


def test_a_comment_passes_to_new_words_that_replace_more_than_its_own():
    saved = edited(DATA, replace("and these words too", "plus everything too"))
    assert '<comment label="0">plus everything</comment> too' in body(saved)


def test_a_comment_stays_on_words_that_change():
    assert '<comment label="0">those terms</comment>' in body(
        edited(DATA, replace("these words", "those terms"))
    )


@pytest.mark.parametrize(
    "operation",
    [
        replace("twelve long", "twelve very long"),
        {
            "op": "replace-text",
            "id": "text=Notice",
            "find": "twelve long",
            "with": "twelve very long",
        },
        {"op": "set-text", "id": "text=Notice", "text": "Notice is very short."},
        {
            "op": "replace-node",
            "id": "text=Notice",
            "with": "<p>Notice is twelve very long days.</p>",
        },
    ],
)
def test_other_peoples_revisions_survive_and_gain_no_words(operation):
    saved = edited(DATA, operation)
    assert deleted("ten") in xml(saved)
    [run] = [
        run for node in barkup.loads(saved) for run in node.children if "very" in (run.text or "")
    ]
    assert not run.marks


def test_a_bookmark_and_a_section_break_outlive_their_paragraphs():
    saved = edited(DATA, remove("text=delivers"), remove("text=first section"))
    assert xml(saved).count("<w:bookmark") == 2
    assert xml(saved).count("<w:sectPr") == 2


def test_a_section_break_goes_to_the_second_half():
    saved = edited(DATA, replace("first section ends", "first</p>\n<p>section ends"))
    assert (
        xml(saved).index("first<")
        < xml(saved).index("<w:sectPr")
        < xml(saved).index("section ends")
    )


def test_both_copies_of_a_text_box_change():
    content = f"<w:txbxContent>{p('In a box')}</w:txbxContent>"
    box = f"<w:pict><v:shape><v:textbox>{content}</v:textbox></v:shape></w:pict>"
    both = f'<mc:Choice Requires="v">{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>'
    data = docx(p(f"<w:r><mc:AlternateContent>{both}</mc:AlternateContent></w:r>"))
    assert body(data).count("In a box") == 1
    assert xml(edited(data, replace("a box", "a frame"))).count("frame") == 2


def control(properties):
    return docx(
        p(
            f"<w:sdt><w:sdtPr>{properties}</w:sdtPr><w:sdtContent>{run('Name')}</w:sdtContent></w:sdt>"
        )
    )


def test_a_placeholder_is_filled_in():
    assert "showingPlcHdr" not in xml(edited(control("<w:showingPlcHdr/>"), replace("Name", "Ada")))


BEGIN, END = (f'<w:r><w:fldChar w:fldCharType="{step}"/></w:r>' for step in ("begin", "end"))


@pytest.mark.parametrize(
    ("data", "operation", "reason"),
    [
        (control('<w:dataBinding w:xpath="/a"/>'), replace("Name", "Ada"), "read-only"),
        (DATA, replace(">1</field>", ">2</field>"), "read-only"),
        (docx(p(BEGIN, "one"), p("two", END)), remove("text=two"), "foreign-syntax"),
        (DATA, replace("Signed", "<blink>Signed</blink>"), "invalid-child"),
        (DATA, replace("Signed", "Signed<img>"), "unknown-type"),
        (DATA, replace("Signed", "Sig\x0bned"), "bad-character"),
        (DATA, replace("<p>Signed", '<p color="red">Signed'), "unknown-attribute"),
        (DATA, remove(holding(DATA, "Draft", "header")), "root-target"),
        (DATA, replace("Signed", '<a href="javascript:go()">Signed</a>'), "adds-script"),
        (DATA, replace("Signed", '<a href="ms-msdt:/id">Signed</a>'), "adds-script"),
        (DATA, replace("Signed", '<field code="DDEAUTO cmd">x</field>'), "adds-script"),
        (DATA, replace("Signed", '<field code="includeText a.docx">x</field>'), "adds-script"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_refusals(data, operation, reason):
    assert refusal(data, operation).reason == reason


DRAWING = '<w:drawing><wp:docPr xmlns:wp="urn:wp" id="1" descr="Logo"/></w:drawing>'
PICTURED = docx(p("Signed", f"<w:r>{DRAWING}</w:r>"))


def described(alt):
    return {"op": "set-attribute", "id": holding(PICTURED, "", "img"), "key": "alt", "value": alt}


@pytest.mark.parametrize("author", [None, "Ana"])
@pytest.mark.parametrize("character", ["\x01", "\ufffe"])
def test_no_attribute_takes_a_character_that_would_break_the_file(character, author):
    new_field = replace("Signed", f'<field code="PAGE {character}">1</field>')
    for operation in (described(f"Our{character}logo"), new_field):
        assert refusal(PICTURED, operation, track=author).reason == "bad-character"


def test_the_description_of_a_picture_keeps_its_line_breaks():
    saved = barkup.loads(edited(PICTURED, described("Our\r\nlogo")))
    assert [node.attribute("alt") for node in saved if node.type == "img"] == ["Our\r\nlogo"]


def test_an_old_active_field_is_no_bar():
    data = docx(p("See ", field("INCLUDETEXT a.docx", "this")))
    assert "Read" in body(edited(data, replace("See", "Read")))


def test_undoing_an_earlier_edit_keeps_a_later_one():
    first = barkup.loads(DATA).apply([replace("goods", '<a href="https://a.test">goods</a>')])
    later = edited(checked(DATA, first), replace("Signed", '<a href="https://a.test">Signed</a>'))
    undone = barkup.dump_bytes(barkup.loads(later).apply(first.inverse).document)
    assert body(undone) == body(DATA).replace("Signed", '<a href="https://a.test">Signed</a>')


def test_an_inverse_cannot_bring_another_part():
    result = barkup.loads(DATA).apply([replace("thirty", "sixty")])
    inverse = json.loads(json.dumps(result.inverse))
    inverse[0]["file"]["replaced"]["word/vbaproject.bin"] = base64.b64encode(b"x").decode()
    assert not result.document.apply(inverse).ok


def test_a_diff_turns_one_file_into_the_other():
    saved = edited(DATA, replace("thirty", "<em>sixty</em>"), remove("text=by bank"))
    old, new = barkup.loads(DATA), barkup.loads(saved)
    assert view(barkup.dump_bytes(old.apply(barkup.diff(old, new)).document)) == view(saved)


def test_an_undo_can_be_undone():
    data = docx(p("Pay now."), numbering=None)
    comment = {"op": "comment", "find": "now", "text": "Why?"}
    result = barkup.loads(data).apply(
        [comment, replace("</p>\n</body>", "</p><ul><li>a</li></ul></body>")]
    )
    saved = checked(data, result)
    assert checked(saved, barkup.loads(saved).apply(result.inverse)) == data


def test_a_stored_session_undoes_to_the_same_bytes():
    reply = "<<<<<<< SEARCH\nthirty\n=======\nsixty\n>>>>>>> REPLACE"
    session = barkup.Session(barkup.loads(DATA), lambda messages: reply)
    assert session.edit("Double the period in clause 1.1.").status == "applied"
    restored = barkup.Session.from_dict(json.loads(json.dumps(session.to_dict())))
    assert "sixty" in body(barkup.dump_bytes(restored.document))
    assert barkup.dump_bytes(restored.undo()) == DATA


def test_a_description_leaves_out_what_is_hidden():
    described = barkup.loads(DATA).apply([replace("The <strong>", "A <strong>")]).describe()
    assert "Supplier" in described
    assert "bookmark" not in described


def test_a_new_link_around_the_end_of_a_bookmark():
    start, end = bookmark()
    data = docx(p(start, "one", end, " two"))
    link = {"op": "wrap-text", "id": "text=one", "find": "one two", "type": "a"}
    assert xml(edited(data, link | {"attributes": {"href": "#here"}})).count("bookmarkEnd") == 1


def test_replace_node_keeps_the_colours_of_runs_that_share_a_word_and_a_mark():
    red, blue = (f'<w:b/><w:color w:val="{colour}"/>' for colour in ("FF0000", "0000FF"))
    name = run("Sup", red) + run("plier", blue)
    data = docx(p("The ", name, " delivers."))
    markup = "<p>The <strong>Sup</strong><strong>plier</strong> ships.</p>"
    operation = {"op": "replace-node", "id": holding(data, "delivers"), "with": markup}
    assert name in xml(edited(data, operation))
