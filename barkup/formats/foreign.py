"""Names for the kinds of file that barkup cannot edit, so that a refusal can say what it saw."""

import re

from barkup.text.encoding import opening

_SIGNATURES = {
    rb"PK\x03\x04.*(?:word/document|word/_rels)": "a Word file (docx)",
    rb"PK\x03\x04.*xl/(?:workbook|_rels)": "an Excel file (xlsx)",
    rb"PK\x03\x04.*ppt/(?:presentation|slides)": "a PowerPoint file (pptx)",
    rb"PK\x03\x04.{26}mimetype.{0,60}opendocument": "an OpenDocument file (odt, ods or odp)",
    rb"PK\x03\x04.{26}mimetype.{0,60}epub": "an EPUB book",
    rb"PK[\x03\x05\x07][\x04\x06\x08]": "a zip archive",
    rb"\xd0\xcf\x11\xe0": "an old Microsoft Office file (doc, xls or ppt)",
    rb"%PDF-": "a PDF file",
    rb"\{\\rtf": "an RTF file",
    rb"\x1f\x8b": "a gzip archive",
    rb"\x89PNG": "a PNG image",
    rb"\xff\xd8\xff": "a JPEG image",
    rb"GIF8[79]a": "a GIF image",
    rb"RIFF....WEBP": "a WebP image",
    rb"II\*\x00|MM\x00\*": "a TIFF image",
}
_BINARY = re.compile(r"[\x00-\x08\x0e-\x1a]")
_TEXTS = {
    r"\Z": "an empty file",
    r"\{[{%#]": "a template (Jinja, Handlebars or the like)",
}


def binary_kind(data: bytes) -> str | None:
    """What a file is, if it is no text of ours whatever its name says."""
    for signature, kind in _SIGNATURES.items():
        if re.match(signature, data, re.DOTALL):
            return kind
    return "a binary file" if _BINARY.search(opening(data)) else None


def text_kind(start: str) -> str | None:
    return next((kind for pattern, kind in _TEXTS.items() if re.match(pattern, start)), None)
