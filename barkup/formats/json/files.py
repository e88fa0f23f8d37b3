"""Reads the bytes of a JSON file into its value, its text and its encoding."""

from barkup.document.index import Overlay, too_large
from barkup.document.issues import unreadable
from barkup.document.nodes import Node
from barkup.errors import BarkupError
from barkup.text.collector import collector_paused
from barkup.text.encoding import Encoding, detect_encoding
from barkup.text.jsonsource import JsonSource, JsonText
from barkup.text.jsontext import JsonError, TooDeep


class JsonFile:
    """The file that a JSON document was read from. All versions share it as their `note`."""

    def __init__(self, source: JsonSource, encoding: Encoding) -> None:
        self.source, self.encoding = source, encoding
        self.nodes: Overlay[Node] = Overlay({})
        """The nodes as they were read, by id. The text of an unchanged one is copied whole."""
        self.usage: object = None
        """A cache of what an editor's format has inferred from the nodes as they were read."""
        self.from_value = False
        """Whether the caller gave dicts and lists, and so expects them back."""


@collector_paused()
def read_json_file(data: bytes, *, comments: bool = False) -> JsonFile:
    """Decode and parse a JSON file, or raise a `DocumentError` that says what is wrong with it."""
    encoding = detect_encoding(data)
    try:
        return JsonFile(JsonText(encoding.decode(data), comments=comments).source(), encoding)
    except TooDeep:
        raise too_large(0) from None
    except JsonError as error:
        raise unreadable("syntax-error", f"The document is not valid JSON: {error}") from None
    except BarkupError as error:
        raise unreadable("bad-encoding", str(error)) from None
