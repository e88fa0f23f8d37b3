"""A JSON file as its value, its encoding and its style."""

from typing import Any, NamedTuple

from barkup.errors import BarkupError
from barkup.model.index import too_large
from barkup.model.issues import unreadable
from barkup.text.encoding import Encoding, detect_encoding
from barkup.text.jsonstyle import JsonStyle
from barkup.text.jsontext import JsonError, TooDeep, parse_json


class JsonFile(NamedTuple):
    encoding: Encoding = Encoding()
    style: JsonStyle = JsonStyle()


def read_json_file(data: bytes) -> tuple[Any, JsonFile]:
    encoding = detect_encoding(data)
    try:
        text = encoding.decode(data)
        return parse_json(text), JsonFile(encoding, JsonStyle.of(text))
    except TooDeep:
        raise too_large(0) from None
    except JsonError as error:
        raise unreadable("syntax-error", f"The document is not valid JSON: {error}") from None
    except BarkupError as error:
        raise unreadable("bad-encoding", str(error)) from None
