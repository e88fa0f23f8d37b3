"""Reading files, and finding those that ship with barkup."""

from os import PathLike
from pathlib import Path

from barkup import limits
from barkup.document.issues import unreadable
from barkup.errors import BarkupError
from barkup.text.encoding import Encoding

FilePath = str | PathLike[str]


def read_bytes(path: FilePath, most: int = limits.DOCUMENT_BYTES) -> bytes:
    """Read a file of at most `most` bytes, or raise a `BarkupError` that says why not."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(most + 1)
    except (OSError, TypeError, ValueError) as error:
        raise BarkupError(f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from None
    if len(data) > most:
        raise BarkupError(f"{path} is larger than the limit of {most // 2**20} MB.")
    return data


def text_in(data: bytes, encoding: Encoding) -> str:
    """Decode a document's bytes, or raise a `DocumentError` that says why that fails."""
    try:
        return encoding.decode(data)
    except BarkupError as error:
        raise unreadable("bad-encoding", str(error)) from None


def shipped(folder: str) -> Path:
    """Find a folder of barkup's data: in the installed package, or beside it in a checkout."""
    package = Path(__file__).parent.parent
    installed = package / "data" / folder
    return installed if installed.is_dir() else package.parent / folder
