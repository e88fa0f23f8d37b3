"""DITA's scopes for ids: a topic's id is unique in the file, and any other only in its topic."""

import re

from barkup.document.document import Document
from barkup.document.nodes import Node
from barkup.formats.tags.vocabularies import names

_TOPICS = names(
    "concept glossentry glossgroup learningAssessment learningContent learningOverview "
    "learningPlan learningSummary reference task topic troubleshooting"
)
_SIGNS = re.compile(r"(?i)//DTD [\w -]*DITA|dita\.oasis-open\.org|urn:oasis:names:tc:dita")


def is_dita(prolog: str, root: Node) -> bool:
    start = prolog + root.source.start
    if "docbook" in start.lower() or root.type.endswith("map"):
        return False
    return root.type == "dita" or root.type in _TOPICS or _SIGNS.search(start) is not None


def is_topic_type(type_name: str, document: Document) -> bool:
    return type_name in _TOPICS or type_name == document.root.type


def topic_of(node: Node, document: Document) -> str:
    """Give the id of the topic that an element is in, or "" if it is a topic itself."""
    for each in document.lineage(node.id):
        is_specialised = " topic/topic " in each.attributes.get("class", "")
        if is_specialised or is_topic_type(each.type, document):
            return "" if each.id == node.id else each.id
    return ""
