"""The files of one schema. Each is read here, so libxml2 never follows an address itself."""

from collections.abc import Callable, Mapping
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar
from urllib.parse import quote, urljoin

from lxml import etree

from barkup.errors import BarkupError
from barkup.formats.files import read_bytes
from barkup.formats.xmlschema.catalog import catalogued, local_file
from barkup.text.wording import clip, printable

Element = etree._Element
Modules = dict[str, Element]
"""A schema's files, the main one first, under the names by which they now include each other."""

_Validator = TypeVar("_Validator")
_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"


def sentence(message: str) -> str:
    """Turn one of libxml2's messages into one short line."""
    return printable(clip(" ".join(message.split()), 300)).rstrip(". ") + "."


class Sources(etree.Resolver):
    """Finds, reads and remembers the files of one schema. It is also lxml's resolver for them."""

    def __init__(self, path: Path, data: bytes) -> None:
        self.main = path.absolute()
        self._files = {self.main: data}

    def fingerprint(self) -> str:
        """Give a digest of all files read, which depends on their content and not their paths."""
        digests = sorted({sha256(data).digest() for data in self._files.values()})
        return sha256(sha256(self._files[self.main]).digest() + b"".join(digests)).hexdigest()

    def locate(
        self, address: str, base: str = "", public_id: str | None = None, *, is_entity: bool = True
    ) -> Path:
        """Find the local file for an address, directly or through a catalog, or else refuse."""
        whole = urljoin(base, address)
        path = self.main if whole == self.main.as_uri() else local_file(whole)
        path = path or catalogued([whole, address], public_id, is_entity=is_entity)
        if path is None:
            raise BarkupError(
                f"It includes {printable(clip(address, 200))}, which is neither a file here nor "
                "in an XML catalog. A schema is never fetched from the network."
            )
        return path

    def read(self, path: Path) -> bytes:
        if path not in self._files:
            self._files[path] = read_bytes(path)
        return self._files[path]

    def resolve(self, address: str, public_id: str, context: object) -> object:  # type: ignore[override]
        path = self.locate(address, public_id=public_id)
        return self.resolve_string(self.read(path), context, base_url=path.as_uri())

    def parse(self, data: bytes, path: Path) -> Element:
        parser = etree.XMLParser(resolve_entities=True, no_network=True)
        parser.resolvers.add(self)
        try:
            return etree.fromstring(data, parser, base_url=path.as_uri())
        except etree.XMLSyntaxError as error:
            name = (local_file(error.filename or "") or path).name
            raise BarkupError(f"{name} is not well formed: {sentence(error.msg)}") from None

    def modules(self, links: Mapping[str, str]) -> Modules:
        """Parse the main file and all that it includes, and point their links at one another.

        `links` gives each tag that includes a file, with the attribute that names the file.
        """
        paths, modules = [self.main], {}
        names = {self.main.resolve(): f"1-{self.main.name}"}
        for path in paths:
            root = modules[names[path.resolve()]] = self.parse(self.read(path), path)
            for link in root.iter(*links):
                if address := link.get(links[link.tag]):
                    target = self.locate(address.strip(), link.base or "", is_entity=False)
                    if target.resolve() not in names:
                        paths.append(target)
                        names[target.resolve()] = f"{len(paths)}-{target.name}"
                    link.set(links[link.tag], quote(names[target.resolve()]))
            etree.strip_attributes(root, _XML_BASE)
        return modules


def compiled(modules: Modules, compiler: Callable[..., _Validator]) -> _Validator:
    """Compile a schema from copies in a temporary folder, as lxml has no hook for its includes."""
    with TemporaryDirectory(prefix="barkup-") as folder:
        for name, root in modules.items():
            Path(folder, name).write_bytes(etree.tostring(root, encoding="utf-8"))
        try:
            return compiler(file=str(Path(folder, next(iter(modules)))))
        except etree.LxmlError as error:
            first = next(iter(error.error_log.filter_from_errors()), None)  # type: ignore[attr-defined]
            message = (first.message if first else str(error)).replace(f"{folder}/", "")
            raise BarkupError(f"The schema cannot be used: {sentence(message)}") from None
