import pytest

import barkup


def notes(*texts):
    children = [
        {"type": "note", "id": f"n{place}", "attributes": {"body": text}}
        for place, text in enumerate(texts)
    ]
    return barkup.Document.from_dict({"type": "pad", "id": "root", "children": children})


def ids(nodes):
    return [node.id for node in nodes]


def test_distinct_words_rank_and_ties_keep_document_order():
    document = notes("red red red", "blue", "red fox", "RED")
    assert ids(barkup.find(document, "red fox red")) == ["n2", "n0", "n3"]


def test_five_by_default():
    document = notes(*["same"] * 8)
    assert ids(barkup.find(document, "same")) == ["n0", "n1", "n2", "n3", "n4"]
    assert len(barkup.find(document, "same", limit=7)) == 7


@pytest.mark.parametrize(
    ("query", "wanted", "decoy"),
    [
        ("ПРИВЕТ", "привет, мир", "пока"),
        ("東京", "明日は東京に行きます", "京都の東"),
        ("猫", "我的猫很小", "我的狗"),
        ("किताब", "यह किताब है", "कुतुब"),
        ("ภาษาไทย", "ฉันเรียนภาษาไทยทุกวัน", "อังกฤษ"),
        ("cafe\u0301", "Café", "caff"),
        ("STRASSE", "Straße", "Strass"),
        ("istanbul", "İstanbul", "stanbul"),
        ("서울", "서울에서 만나요", "부산"),
        ("مرحبا", "مَرْحَبًا بالعالم", "مرح"),
        ("שָׁלוֹם", "שלום עולם", "שלט"),
    ],
)
def test_words_in_any_script(query, wanted, decoy):
    assert ids(barkup.find(notes(decoy, wanted), query)) == ["n1"]


def test_text_counts_for_its_paragraph_and_not_for_the_section():
    document = barkup.loads('<s id="s">\n <p id="p">Open the <b id="b">valve</b>.</p>\n</s>')
    assert ids(barkup.find(document, "open valve")) == ["p", "b"]


def test_selection_takes_all_criteria_together(brochure):
    prices = barkup.select(brochure, type="text-atom", attributes={"textStyle": "price"})
    assert ids(prices) == ["sunrise-price", "caves-price"]
    assert ids(barkup.select(brochure, type="block", within="caves")) == []
    assert ids(barkup.select(brochure, name="hero", attributes={"featured": True})) == ["hero"]
    assert ids(barkup.select(brochure, attributes={"featured": 1})) == []


def test_accents_and_other_forms_of_a_word_are_found():
    assert ids(barkup.find(notes("tea", "Café"), "cafe")) == ["n1"]
    assert ids(barkup.find(notes("tea", "two valves"), "valve")) == ["n1"]
