"""What the Atlassian Document Format allows. Jira refuses a whole document for one fault in it."""

from collections.abc import Collection, Mapping, Sequence

from barkup.formats.editors.fields import names
from barkup.formats.editors.rules import (
    ANYTHING,
    FLAG,
    HEADING_LEVEL,
    NUMBER,
    OBJECT,
    STRING,
    WORDS,
    Rules,
    Value,
    list_of,
    matching,
    number,
    one_of,
)

INLINE = names(
    "hardBreak mention emoji date status inlineCard placeholder mediaInline inlineExtension"
)
TEXT_MARKS = names(
    "link em strong strike subsup underline code textColor backgroundColor annotation"
)
NODE_MARKS = names("alignment indentation breakout border fontSize fragment dataConsumer")

_IN_QUOTE = names("paragraph bulletList orderedList codeBlock mediaSingle mediaGroup extension")
_IN_BOX = (*_IN_QUOTE, *names("heading taskList decisionList rule"))
_IN_CELL = (*_IN_BOX, *names("panel blockquote blockCard embedCard"))
_IN_COLUMN = (*_IN_CELL, *names("table expand bodiedExtension"))
_CHILDREN: Mapping[str, Collection[str]] = {
    "doc": (*_IN_COLUMN, *names("layoutSection syncBlock bodiedSyncBlock")),
    "layoutColumn": _IN_COLUMN,
    "bodiedSyncBlock": {*_IN_CELL, "table", "expand", "layoutSection"} - {"extension"},
    "bodiedExtension": (*_IN_CELL, "table"),
    "expand": (*_IN_CELL, "table", "nestedExpand"),
    "nestedExpand": (*_IN_BOX, "panel", "blockquote"),
    "panel": (*_IN_BOX, "blockCard"),
    "blockquote": _IN_QUOTE,
    "listItem": names("paragraph bulletList orderedList taskList mediaSingle codeBlock extension"),
    "blockTaskItem": ("paragraph", "extension"),
    "mediaSingle": ("media", "caption"),
    "mediaGroup": ("media",),
    **dict.fromkeys(("tableCell", "tableHeader"), (*_IN_CELL, "nestedExpand")),
}
_LEAVES = (*INLINE, *names("rule media blockCard embedCard extension syncBlock"))

_LOCAL = {"localId": STRING}
_LAYOUT = one_of(*names("wide full-width center wrap-right wrap-left align-end align-start"))
_VALIGN = one_of("top", "middle", "bottom")
_COLOUR = matching("#[0-9a-fA-F]{6}", 'a colour such as "#ff5630"')
_CELL = {"colspan": NUMBER, "rowspan": NUMBER, "colwidth": list_of(NUMBER), "background": STRING}
_EXTENSION = {"extensionKey": WORDS, "extensionType": WORDS, "parameters": ANYTHING, "text": STRING}
_BLOCK_EXTENSION = _EXTENSION | {"layout": one_of("wide", "full-width", "default")}
_MEDIA = {"id": WORDS, "alt": STRING, "collection": STRING, "occurrenceKey": WORDS}
_SIZE = {"width": NUMBER, "height": NUMBER}
_NODE_VALUES: Mapping[str, Mapping[str, Value]] = {
    **{kind: {} for kind in names("paragraph blockquote bulletList listItem rule caption")},
    **{kind: {} for kind in names("tableRow taskList decisionList layoutSection")},
    **{kind: _CELL | {"valign": _VALIGN} for kind in ("tableCell", "tableHeader")},
    **{kind: {"state": one_of("TODO", "DONE")} for kind in ("taskItem", "blockTaskItem")},
    **{kind: {"title": STRING} for kind in ("expand", "nestedExpand")},
    **{kind: {"resourceId": STRING} for kind in ("syncBlock", "bodiedSyncBlock")},
    **dict.fromkeys(("extension", "bodiedExtension"), _BLOCK_EXTENSION),
    "inlineExtension": _EXTENSION,
    "heading": {"level": HEADING_LEVEL},
    "orderedList": {"order": number(0)},
    "decisionItem": {"state": STRING},
    "codeBlock": {"language": STRING, "uniqueId": STRING, "wrap": FLAG, "hideLineNumbers": FLAG},
    "panel": {
        "panelType": one_of(*names("info note tip warning error success custom")),
        **dict.fromkeys(names("panelIcon panelIconId panelIconText panelColor"), STRING),
    },
    "table": {
        "displayMode": one_of("default", "fixed"),
        "isNumberColumnEnabled": FLAG,
        "layout": one_of(*names("wide full-width center align-end align-start default")),
        "width": NUMBER,
    },
    "layoutColumn": {"width": number(0, 100), "valign": _VALIGN},
    "hardBreak": {"text": one_of("\n")},
    "mention": {
        **dict.fromkeys(("id", "text", "accessLevel"), STRING),
        "userType": one_of("DEFAULT", "SPECIAL", "APP"),
    },
    "emoji": dict.fromkeys(("shortName", "id", "text"), STRING),
    "date": {"timestamp": WORDS},
    "placeholder": {"text": STRING},
    "status": {
        "text": WORDS,
        "style": STRING,
        "color": matching(
            "neutral|purple|blue|red|yellow|green|#[0-9a-fA-F]{6}",
            '"neutral", "purple", "blue", "red", "yellow" or "green"',
        ),
    },
    "inlineCard": {"url": STRING, "data": ANYTHING},
    "blockCard": {
        "url": STRING,
        "data": ANYTHING,
        "datasource": OBJECT,
        "width": NUMBER,
        "layout": _LAYOUT,
    },
    "embedCard": {
        "url": STRING,
        "layout": _LAYOUT,
        "width": number(0, 100),
        "originalWidth": NUMBER,
        "originalHeight": NUMBER,
    },
    "mediaSingle": {
        "layout": _LAYOUT,
        "width": number(0),
        "widthType": one_of("percentage", "pixel"),
    },
    "media": _MEDIA | _SIZE | {"type": one_of("link", "file", "external"), "url": STRING},
    "mediaInline": _MEDIA | _SIZE | {"type": one_of("link", "file", "image"), "data": ANYTHING},
}
_MARK_VALUES: Mapping[str, Mapping[str, Value]] = {
    **{kind: {} for kind in names("em strong strike underline code")},
    **{kind: {"color": _COLOUR} for kind in ("textColor", "backgroundColor")},
    "link": dict.fromkeys(names("href title id collection occurrenceKey"), STRING),
    "subsup": {"type": one_of("sub", "sup")},
    "annotation": {"id": STRING, "annotationType": one_of("inlineComment")},
    "alignment": {"align": one_of("center", "end")},
    "indentation": {"level": number(1, 6)},
    "breakout": {"mode": one_of("wide", "full-width"), "width": NUMBER},
    "fontSize": {"fontSize": one_of("small")},
    "border": {"size": number(1, 3), "color": matching("#[0-9a-fA-F]{6}(..)?", "a colour")},
    "fragment": {"localId": WORDS, "name": STRING},
    "dataConsumer": {"sources": list_of(STRING)},
}

RULES = Rules(
    children={
        **_CHILDREN,
        **dict.fromkeys(("paragraph", "heading", "taskItem", "decisionItem"), INLINE),
        "caption": set(INLINE) - {"mediaInline", "inlineExtension"},
        **dict.fromkeys((*_LEAVES, "codeBlock"), ()),
    },
    first_child={"mediaSingle": "media", "mediaGroup": "media"},
    never_empty=tuple(_CHILDREN),
    unmarked=("codeBlock",),
    sole_marks={"code": ("link", "annotation")},
    values={
        **{kind: {**values, **_LOCAL} for kind, values in _NODE_VALUES.items()},
        **{kind: {} for kind in ("doc", "mediaGroup")},
        **_MARK_VALUES,
    },
    is_closed=True,
)

REQUIRED: Mapping[str, Sequence[str]] = {
    **dict.fromkeys(("textColor", "backgroundColor"), ("color",)),
    **dict.fromkeys(
        ("extension", "bodiedExtension", "inlineExtension"), ("extensionKey", "extensionType")
    ),
    **dict.fromkeys(("syncBlock", "bodiedSyncBlock"), ("resourceId", "localId")),
    **dict.fromkeys(("status", "placeholder"), ("text",)),
    **dict.fromkeys(("subsup", "media"), ("type",)),
    **{
        kind: tuple(_MARK_VALUES[kind])
        for kind in names("annotation alignment indentation fontSize border dataConsumer")
    },
    "link": ("href",),
    "mention": ("id",),
    "emoji": ("shortName",),
    "date": ("timestamp",),
    "embedCard": ("url",),
    "layoutColumn": ("width",),
    "mediaInline": ("id", "collection"),
    "breakout": ("mode",),
    "fragment": ("localId",),
}

CHILD_COUNTS = {"layoutSection": range(2, 4), "mediaSingle": range(1, 3)}

_ON_MEDIA = ("link", "annotation", "border", "dataConsumer")
_ON_ANY: Mapping[str, Collection[str]] = {
    **dict.fromkeys(("media", "mediaInline"), _ON_MEDIA),
    **dict.fromkeys(
        ("extension", "bodiedExtension", "inlineExtension"), ("dataConsumer", "fragment")
    ),
    **dict.fromkeys(("layoutSection", "syncBlock", "bodiedSyncBlock"), ("breakout",)),
    "mediaSingle": ("link",),
    "table": ("fragment",),
}
_PAGES = ("doc", "layoutColumn", "bodiedSyncBlock")
_CELLS = ("tableCell", "tableHeader")


def marks_allowed(kind: str, parent: str) -> Collection[str]:
    """List the marks that an element may have, which for some depends on where it stands."""
    placing = ("alignment", "indentation")
    if kind == "paragraph" and parent in (*_PAGES, *_CELLS):
        return ("fontSize", *placing) if parent in _PAGES else ("fontSize", "alignment")
    if kind == "paragraph":
        return () if parent == "blockquote" else ("fontSize",)
    if kind == "heading" and parent in (*_PAGES, *_CELLS):
        return placing
    if kind in ("codeBlock", "expand") and parent == "doc":
        return ("breakout",)
    return _ON_ANY.get(kind, ())


def attribute_sets(kind: str, attributes: Mapping[str, object]) -> Sequence[Sequence[str]]:
    """List the sets of attributes of which a node needs one, where its type has several shapes."""
    if kind == "media":
        return [("url",)] if attributes.get("type") == "external" else [("id", "collection")]
    if kind == "inlineCard":
        return [("url",), ("data",)]
    return [("url",), ("data",), ("datasource",)] if kind == "blockCard" else []
