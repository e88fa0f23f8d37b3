"""Fuzz the zip reader and writer: `pip install atheris`, then `python fuzz/word_zip.py`."""

import io
import sys
import zipfile

import atheris

with atheris.instrument_imports(include=["barkup.formats.word", "zipfile"]):
    import barkup
    from barkup.formats.word import archive, settle  # noqa: F401 (or it would load too late)

RELATIONSHIP = '<Relationship Id="a" Type="x/officeDocument" Target="word/document.xml"/>'
BODY = '<w:p><w:r><w:t>one</w:t></w:r><w:ins w:id="1"><w:r><w:tab/></w:r></w:ins></w:p>'
PARTS = {
    "_rels/.rels": f"<Relationships>{RELATIONSHIP}</Relationships>",
    "word/document.xml": f"<w:document><w:body>{BODY}</w:body></w:document>",
    "média/é.bin": "picture",
}


def sound_file() -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as file:
        for name, text in PARTS.items():
            file.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


SOUND = sound_file()


def damaged(changes: bytes) -> bytes:
    """Overwrite some bytes of a sound file. Each three bytes give a place and its new value."""
    data = bytearray(SOUND)
    for at in range(0, len(changes) - 2, 3):
        data[int.from_bytes(changes[at : at + 2]) % len(data)] = changes[at + 2]
    return bytes(data)


def check(changes: bytes) -> None:
    data = damaged(changes[:30])
    try:
        document = barkup.loads(data, format="word")
    except barkup.DocumentError:
        return
    assert barkup.dump_bytes(document) == data
    result = document.apply([{"op": "replace", "old": "one", "new": "two"}])
    saved = barkup.loads(barkup.dump_bytes(result.document), format="word")
    for name, entry in document.note.archive.entries.items():
        assert (
            name == "word/document.xml" or saved.note.archive.entries[name].record == entry.record
        )
    assert barkup.dump_bytes(saved.apply(result.inverse).document) == data


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
