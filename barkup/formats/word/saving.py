"""Saves a Word document, and gets its earlier bytes back after an undo.

No two compressors give the same bytes. So the inverse of an edit carries, as they were compressed,
the entries that the edit replaced. It also names the entries that the edit added.
"""

import posixpath
from base64 import b64decode, b64encode
from collections.abc import Sequence

from barkup.document.document import Document
from barkup.document.issues import DocumentError
from barkup.document.nodes import Node
from barkup.document.syntax import bad_source
from barkup.formats.word.archive import Archive, entry_key, read_archive
from barkup.formats.word.elements import element_at
from barkup.formats.word.nodes import write
from barkup.formats.word.package import CONTENT_TYPES, Package, relationships_of

_ADDED_PARTS = ("numbering", "comments", "commentsExtended")
"""The kinds of part that an edit adds to a file that lacks them."""


def saved_archive(root: Node, package: Package) -> Archive:
    """Give the file's archive, in which only the parts that differ are written anew."""
    texts = {str(part.attribute("part")): write(part) for part in root.children}
    comments = package.part("comments")
    if comments and comments not in texts and (emptied := element_at(package.text(comments))):
        texts[comments] = emptied.holding("")  # The file's first comment has been undone.
    changed = {name: text for name, text in texts.items() if text != package.text(name)}
    contents = {
        name: package.encoded(name, text) for name, text in (package.written | changed).items()
    }
    return package.archive.with_contents(contents)


def earlier_file(before: Document, after: Document) -> dict[str, object]:
    """Describe the file before an edit, given the file after it."""
    old, new = (saved_archive(each.root, each.note) for each in (before, after))
    replaced = {
        key: b64encode(entry.record).decode()
        for key, entry in old.entries.items()
        if key not in new.entries or new.entries[key].record != entry.record
    }
    return {
        "replaced": replaced,
        "added": [key for key in new.entries if key not in old.entries],
        "directory": b64encode(old.directory).decode(),
    }


def restored_package(described: object, present: Document, root: Node) -> Package:
    """Give the package that `earlier_file` described, if an undo has led back to it.

    `root` is the document after the undo. If a later edit remains in it, or the file has been saved
    by another program, the present package stays.
    """
    package: Package = present.note
    match described:
        case {"replaced": dict(replaced), "added": list(added), "directory": str(directory)}:
            if not {*map(str, replaced), *map(str, added)} <= _writable(package, root.children):
                raise bad_source("what barkup wrote into the inverse")
        case _:
            raise bad_source("what barkup wrote into the inverse")
    entries = saved_archive(present.root, package).entries
    try:
        records = {key: each.record for key, each in entries.items() if key not in added}
        records |= {key: b64decode(text) for key, text in replaced.items()}
        earlier = Package(read_archive(b"".join([*records.values(), b64decode(directory)])))
        read = {key: each.record for key, each in earlier.archive.entries.items()}
        texts = (earlier.text(str(part.attribute("part"))) == write(part) for part in root.children)
        for key in replaced:
            earlier.text(key)  # This checks that it is sound XML.
        return earlier if read == records and all(texts) else package
    except (DocumentError, ValueError, TypeError):
        return package


def _writable(package: Package, parts: Sequence[Node]) -> set[str]:
    """List the entries that an edit can write."""
    names = [str(part.attribute("part")) for part in parts]
    names += [*map(relationships_of, names), CONTENT_TYPES]
    for kind in (*_ADDED_PARTS, "styles", "commentsIds", "footnotes", "endnotes"):
        names += package.related(kind)
    # An edit may have added a part, and the inverse of its undo then adds that again.
    folder = posixpath.dirname(package.main)
    names += [f"{folder}/{kind}.xml" for kind in _ADDED_PARTS]
    return set(map(entry_key, names))
