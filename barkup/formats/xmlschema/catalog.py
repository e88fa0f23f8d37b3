"""The system's XML catalogs, which name the local copies of published schemas."""

import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urljoin, urlsplit
from urllib.request import url2pathname

from lxml import etree

_ENTRIES = "{urn:oasis:names:tc:entity:xmlns:xml:catalog}*"
_WHOLE = ("systemId", "publicId", "name")
_STARTS = ("systemIdStartString", "publicIdStartString", "uriStartString")


def local_file(address: str) -> Path | None:
    """The file on this machine that an address names, if there is one."""
    parts = urlsplit(address)
    if parts.scheme not in ("", "file") or parts.netloc not in ("", "localhost"):
        return None
    path = Path(url2pathname(parts.path))
    return path if path.is_file() else None


def catalogued(name: str) -> Path | None:
    """The local copy for an address or a public id. libxml2 would not tell us which it used."""
    catalogs = os.environ.get("XML_CATALOG_FILES", "/etc/xml/catalog").split()
    seen: set[Path] = set()
    found = (address for catalog in catalogs for address in _matches(catalog, name, seen))
    return next(filter(None, map(local_file, found)), None)


def _matches(address: str, name: str, seen: set[Path]) -> Iterator[str]:
    path = local_file(address)
    if path is None or path in seen:
        return
    seen.add(path)
    parser = etree.XMLParser(resolve_entities=False)
    try:
        root = etree.fromstring(path.read_bytes(), parser, base_url=path.absolute().as_uri())
    except (OSError, etree.XMLSyntaxError):
        return
    further = []
    for entry in root.iter(_ENTRIES):
        base, start = entry.base or "", next(filter(None, map(entry.get, _STARTS)), "")
        if name in map(entry.get, _WHOLE):
            yield urljoin(base, entry.get("uri"))
        elif name.startswith(start) and (prefix := entry.get("rewritePrefix")):
            yield urljoin(base, prefix) + name[len(start) :]
        elif name.startswith(start) and (catalog := entry.get("catalog")):
            further.append(urljoin(base, catalog))
    for catalog in further:
        yield from _matches(catalog, name, seen)
