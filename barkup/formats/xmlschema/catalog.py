"""The system's XML catalogs, which name the local copies of published schemas.

They are searched as OASIS XML Catalogs 1.1 says in section 7: by the kind of entry and the length
of its match, wherever it stands in its file. libxml2 would not tell us which copy it used.
"""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urljoin, urlsplit
from urllib.request import url2pathname

from lxml import etree

_NAMESPACE = "{urn:oasis:names:tc:entity:xmlns:xml:catalog}"
_Names = dict[str, list[str]]
"""What is looked for: the spellings of a "system" id, a "public" id or a "uri"."""


class _EntryKind(NamedTuple):
    """One kind of catalog entry. `_ENTRY_KINDS` has them in the order in which they are tried."""

    tag: str
    identifier: str
    """What the entry looks up: "system", "public" or "uri"."""
    key: str
    """The attribute that must be all of the identifier, its start or its end."""
    target: str
    """The attribute that gives the answer."""


_ENTRY_KINDS = (
    _EntryKind("system", "system", "systemId", "uri"),
    _EntryKind("rewriteSystem", "system", "systemIdStartString", "rewritePrefix"),
    _EntryKind("systemSuffix", "system", "systemIdSuffix", "uri"),
    _EntryKind("delegateSystem", "system", "systemIdStartString", "catalog"),
    _EntryKind("public", "public", "publicId", "uri"),
    _EntryKind("delegatePublic", "public", "publicIdStartString", "catalog"),
    _EntryKind("uri", "uri", "name", "uri"),
    _EntryKind("rewriteURI", "uri", "uriStartString", "rewritePrefix"),
    _EntryKind("uriSuffix", "uri", "uriSuffix", "uri"),
    _EntryKind("delegateURI", "uri", "uriStartString", "catalog"),
)


class _CatalogMatch(NamedTuple):
    """The address that an entry gives, and how many characters of the identifier it matched."""

    length: int
    address: str


def local_file(address: str) -> Path | None:
    """Give the local file that an address names, if there is one."""
    parts = urlsplit(address)
    if parts.scheme not in ("", "file") or parts.netloc not in ("", "localhost"):
        return None
    path = Path(url2pathname(parts.path))
    return path if path.is_file() else None


def catalogued(addresses: Sequence[str], public_id: str | None, *, is_entity: bool) -> Path | None:
    """Find the local copy of a DTD's external entity, or of a file that a schema includes by URI.

    Catalogs often list one as the other, so that is tried next, as libxml2 does.
    """
    catalogs = os.environ.get("XML_CATALOG_FILES", "/etc/xml/catalog").split()
    spellings = [_normal("uri", address) for address in addresses]
    external: _Names = {"system": spellings}
    if public_id:
        external["public"] = [_normal("public", public_id)]
    searches = (external, {"uri": spellings})
    for names in searches if is_entity else reversed(searches):
        if address := _resolve(catalogs, names, set()):
            return local_file(address)
    return None


def _resolve(catalogs: Iterable[str], names: _Names, seen: set[tuple[Path, int]]) -> str | None:
    """Give the address that the first catalog to know one of the names maps it to."""
    pending = list(catalogs)
    while pending:
        path = local_file(pending.pop(0))
        # A delegation drops one of two identifiers, and may then come back to a catalog.
        if path is None or (visit := (path.resolve(), len(names))) in seen:
            continue
        seen.add(visit)
        root = _read_catalog(path)
        for kind in _ENTRY_KINDS:
            matches = sorted(_matches(root, kind, names), key=lambda match: -match.length)
            if matches and kind.target == "catalog":
                # Once an entry delegates, no other catalog is asked.
                delegates = [match.address for match in matches]
                return _resolve(delegates, {kind.identifier: names[kind.identifier]}, seen)
            if matches:
                return matches[0].address
        pending[:0] = [_target(entry, "catalog") for entry in root.iter(f"{_NAMESPACE}nextCatalog")]
    return None


def _read_catalog(path: Path) -> etree._Element:
    """Read a catalog. As the standard requires, one that cannot be read counts as empty."""
    parser = etree.XMLParser(resolve_entities=False)
    try:
        return etree.fromstring(path.read_bytes(), parser, base_url=path.absolute().as_uri())
    except (OSError, etree.XMLSyntaxError):
        return etree.Element("catalog")


def _matches(root: etree._Element, kind: _EntryKind, names: _Names) -> Iterable[_CatalogMatch]:
    for entry in root.iter(_NAMESPACE + kind.tag):
        if kind.identifier == "public" and "system" in names and _prefers_system(entry):
            continue
        if not (key := _normal(kind.identifier, entry.get(kind.key, ""))):
            continue
        for name in names.get(kind.identifier, ()):
            if (
                name == key
                or (kind.key.endswith("StartString") and name.startswith(key))
                or (kind.key.endswith("Suffix") and name.endswith(key))
            ):
                rest = name[len(key) :] if kind.target == "rewritePrefix" else ""
                yield _CatalogMatch(len(key), _target(entry, kind.target) + rest)


def _prefers_system(entry: etree._Element) -> bool:
    choices = (group.get("prefer") for group in entry.iterancestors())
    return next(filter(None, choices), "public") == "system"


def _target(entry: etree._Element, attribute: str) -> str:
    return urljoin(entry.base or "", entry.get(attribute, ""))


def _normal(identifier: str, name: str) -> str:
    """Normalise an identifier as the standard requires before two are compared."""
    if identifier == "public":
        return " ".join(name.split())
    return re.sub(r'[^!-~]|["<>\\^`{|}]', lambda found: quote(found[0]), name)
