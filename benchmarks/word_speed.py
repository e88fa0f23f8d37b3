"""Opening a long Word contract, making one tracked edit and saving it, beside adeu.

Run it as: python benchmarks/word_speed.py [--adeu PYTHON]
adeu needs Python 3.12, so `--adeu` names an interpreter that has it.
"""

import argparse
import io
import random
import subprocess
import tempfile
import time
import tracemalloc
import zipfile
from pathlib import Path

import barkup
from barkup.document.nodes import text_of
from barkup.patch.quoting.view import quotable

WORDS = "the provider will process personal data only on written instructions unless law requires"
OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
PACKAGE = "http://schemas.openxmlformats.org/package/2006"
MAIN = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
FONT = '<w:rFonts w:ascii="Arial" w:eastAsia="Arial" w:hAnsi="Arial" w:cs="Arial"/>'
SIZE = '<w:color w:val="000000"/><w:sz w:val="16"/><w:szCs w:val="16"/>'
CLAUSES_ON_A_PAGE = 12
OLD, NEW = "ninety-one days", "sixty days"
WITH_ADEU = f"""
import io, sys, time
from adeu import ModifyText, RedlineEngine
data, times = open(sys.argv[1], "rb").read(), []
for _ in range(3):
    start = time.process_time()
    engine = RedlineEngine(io.BytesIO(data), author="Ana")
    engine.process_batch([ModifyText(target_text={OLD!r}, new_text={NEW!r})])
    engine.save_to_stream()
    times.append(time.process_time() - start)
print(min(times))
"""


def run(text: str, is_bold: bool = False) -> str:
    properties = f"<w:rPr>{FONT}{'<w:b/>' if is_bold else ''}{SIZE}</w:rPr>"
    return f'<w:r>{properties}<w:t xml:space="preserve">{text} </w:t></w:r>'


def clause(dice: random.Random, number: int, ending: str) -> str:
    texts = [" ".join(dice.choices(WORDS.split(), k=5)) for _ in range(9)]
    runs = "".join(run(text, is_bold=place == 4) for place, text in enumerate([*texts, ending]))
    level = f'<w:ilvl w:val="{1 if number % 8 else 0}"/><w:numId w:val="1"/>'
    return f"<w:p><w:pPr><w:numPr>{level}</w:numPr><w:rPr>{FONT}</w:rPr></w:pPr>{runs}</w:p>"


def contract(pages: int) -> bytes:
    dice, count = random.Random(0), pages * CLAUSES_ON_A_PAGE
    body = "".join(clause(dice, n, OLD if n == count // 2 else "now") for n in range(count))
    levels = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/><w:lvlText w:val="{text}"/></w:lvl>'
        for depth, text in enumerate(("%1.", "%1.%2"))
    )

    def related(kind: str, target: str) -> str:
        link = f'<Relationship Id="rId1" Type="{OFFICE}/{kind}" Target="{target}"/>'
        return f'<Relationships xmlns="{PACKAGE}/relationships">{link}</Relationships>'

    def typed(part: str, kind: str) -> str:
        content = f"application/vnd.openxmlformats-officedocument.wordprocessingml.{kind}+xml"
        return f'<Override PartName="/word/{part}.xml" ContentType="{content}"/>'

    parts = {
        "[Content_Types].xml": f'<Types xmlns="{PACKAGE}/content-types">'
        f"{typed('document', 'document.main')}{typed('numbering', 'numbering')}</Types>",
        "_rels/.rels": related("officeDocument", "word/document.xml"),
        "word/_rels/document.xml.rels": related("numbering", "numbering.xml"),
        "word/document.xml": f"<w:document {MAIN}><w:body>{body}</w:body></w:document>",
        "word/numbering.xml": f'<w:numbering {MAIN}><w:abstractNum w:abstractNumId="0">{levels}'
        '</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num></w:numbering>',
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def redline(data: bytes) -> float:
    start = time.process_time()
    patch = [{"op": "replace", "old": OLD, "new": NEW}]
    result = barkup.loads(data).apply(patch, policy=barkup.Policy(track="Ana"))
    barkup.dump_bytes(result.document)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--adeu", metavar="PYTHON")
    python = parser.parse_args().adeu
    data = contract(150)
    ours = min(redline(data) for _ in range(3))
    print(f"150 pages: {ours * 1000:.0f} ms of CPU")
    if python:
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder) / "contract.docx").write_bytes(data)
            said = subprocess.run([python, "-c", WITH_ADEU, path], capture_output=True, check=True)
        print(f"Time, as a share of adeu's: {ours / float(said.stdout.split()[-1]):.2f}")
    print(f"Ten times the pages: {redline(contract(1500)) / ours:.1f} times the time")
    unpacked = sum(each.file_size for each in zipfile.ZipFile(io.BytesIO(data)).infolist())
    tracemalloc.start()
    redline(data)
    print(f"Memory: {tracemalloc.get_traced_memory()[1] / unpacked:.1f} times the unpacked size")
    tracemalloc.stop()
    document = barkup.loads(data)
    print(f"View: {len(quotable(document).text) / len(text_of(document.root)):.2f} times the text")


if __name__ == "__main__":
    main()
