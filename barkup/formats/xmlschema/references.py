"""IDs and references to them. libxml2 checks none in XSD, and does not say where in RELAX NG."""

from collections import defaultdict
from collections.abc import Iterator

from barkup.document.issues import Violation
from barkup.formats.xmlschema.instance import attributes_of
from barkup.formats.xmlschema.reporter import Reporter
from barkup.formats.xmlschema.sources import Element
from barkup.formats.xmlschema.vocabulary import CONTENT, local


def reference_violations(reporter: Reporter) -> Iterator[Violation]:
    """Where declarations of one name disagree, a value may be a target but is never at fault."""
    vocabulary, node = reporter.vocabulary, reporter.instance.node
    owners: dict[str, list[tuple[Element, str]]] = defaultdict(list)
    targets, references = set(), []
    for element in reporter.instance.root.iter("*"):
        fields = attributes_of(element)
        if CONTENT in vocabulary.attributes(element.tag):
            fields[CONTENT] = element.text or ""
        for key, value in fields.items():
            values = vocabulary.values(element.tag, key)
            if values.is_reference:
                references += [(element, key, target) for target in dict.fromkeys(value.split())]
            elif values.is_id or key == "xml:id":
                owners[value.strip()].append((element, key))
            elif "ID" in values.types or (not values.types and local(key) in vocabulary.id_keys):
                targets.add(value.strip())
    for value, sharers in owners.items():
        if len(sharers) > 1:
            # The node that had the id before a patch is still called by it.
            sharers.sort(key=lambda sharer: node(sharer[0]).id != value)
            yield from (reporter.duplicate(*sharer, value) for sharer in sharers[1:])
    for element, key, target in references:
        if target not in owners and target not in targets:
            yield reporter.dangling(element, key, target)
