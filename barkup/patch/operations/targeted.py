"""Turns an operation that has a target in place of an id into operations by id."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Self

from barkup.document.format import Format
from barkup.document.issues import WRITE_AGAIN, Refusal
from barkup.document.nodes import Node, elements, own_text
from barkup.document.sections import title_of
from barkup.document.syntax import Span
from barkup.patch.draft import Draft
from barkup.patch.operations.attributes import RemoveAttribute
from barkup.patch.operations.base import Compound, Fields, Operation, Rename
from barkup.patch.operations.replace import Replace
from barkup.patch.operations.structure import Remove
from barkup.patch.operations.targets import (
    EVERY,
    PATH,
    SECTION,
    TEXT,
    Place,
    comparable,
    is_target,
    places,
    wording,
)
from barkup.text.wording import plural, quote

if TYPE_CHECKING:
    from barkup.patch.quoting.stage import TextStage

_WORD = re.compile(r"[\w-]+")
_TAG_NAME = re.compile(r"""</?[\w:-]++| [\w:-]++=(?=["'])""")
_LIST_ITEMS = frozenset({"li", "listItem", "list_item", "listitem", "list-item", "taskItem"})


class Targeted(Compound):
    """An operation with one or more targets. To the rest of barkup it looks like that operation."""

    def __init__(self, operation: Operation) -> None:
        super().__init__(operation.json)
        self.operation, self.name, self.in_place = operation, operation.name, operation.in_place
        self.fields, self.id_fields = operation.fields, operation.id_fields

    def detached(self) -> Self:
        return type(self)(self.operation.detached())

    def renamed(self, rename: Rename) -> Self:
        return type(self)(self.operation.renamed(rename))

    @property
    def quote(self) -> str | None:
        """The operation's quote. A section's title counts as one if the section is taken whole."""
        if self._takes_nodes_whole and (self.subject_id or "").startswith(SECTION):
            return self.subject_id
        return self.operation.quote

    @property
    def _takes_nodes_whole(self) -> bool:
        return "through" in self.fields and "markup" not in self.fields.values()

    def edits_text(self, format: Format) -> bool:
        return self.operation.edits_text(format)

    def edit_text(self, stage: "TextStage") -> bool:
        return self.operation.edit_text(stage)

    def steps(self, draft: Draft) -> Iterator[Operation]:
        for step in self._without_targets(draft):
            # A step that still looked for its place could find another in a later version.
            yield from step.steps(draft) if isinstance(step, Compound) else [step]

    def _without_targets(self, draft: Draft) -> Iterator[Operation]:
        fields = dict(self.json)
        subjects = places(fields["id"], draft) if self._has_target("id", draft) else None
        for key in self.id_fields:
            if key != "id" and self._has_target(key, draft):
                name = fields.pop(key)
                fields |= self._edge(key, name, subjects, draft)
        if subjects is None:
            yield type(self.operation)(fields)
            return
        if self.operation.placed or "through" in fields:
            _only(self.json["id"], subjects)
        if isinstance(self.operation, RemoveAttribute):
            key = self.operation.key
            subjects = [each for each in subjects if _has_key(each, key, draft)] or subjects[:1]
        if self.operation.quote is not None and (len(subjects) > 1 or len(subjects[0].nodes) > 1):
            yield from self._quoting_steps([each.whole_nodes() for each in subjects], draft)
        else:
            yield from (self._step(fields, each, draft) for each in subjects)

    def check_carried(self, steps: Sequence[Operation], draft: Draft) -> None:
        """Refuse if a section now ends elsewhere, since its end would pass to another heading."""
        sections = [name for _, name in self.named_ids() if name.startswith(SECTION)]
        if not sections or self.operation.quote is not None or self.in_place:
            return
        if [each.json for each in self.steps(draft)] != [each.json for each in steps]:
            message = f"Since the patch was written, {quote(sections[0])} has grown or shrunk."
            raise Refusal("node-changed", message, code="stale-patch", hint=WRITE_AGAIN)

    def _has_target(self, key: str, draft: Draft) -> bool:
        return key in self.json and is_target(self.json[key], draft)

    def _edge(self, key: str, name: str, subjects: list[Place] | None, draft: Draft) -> Fields:
        """Give the field, by id, that stands for a target in a placement or in `through`."""
        nodes = _only(name, places(name, draft)).whole_nodes()
        means_item = self._takes_nodes_whole if key == "through" else key != "parentId"
        if name.startswith(TEXT) and means_item:
            nodes = [_with_its_item(nodes[0], draft)]
        if key == "parentId" and name.startswith(SECTION) and _is_flat(nodes):
            key = "after"
        if key == "after" and subjects:
            # A subsection may be the very end of the section that it is to follow.
            moved = {node.id for node in subjects[0].nodes}
            nodes = [node for node in nodes if node.id not in moved] or nodes
        return {key: nodes[0].id if key == "before" else nodes[-1].id}

    def _step(self, fields: Fields, subject: Place, draft: Draft) -> Operation:
        name, is_removal = self.json["id"], isinstance(self.operation, Remove)
        if is_removal and subject.key is not None:
            return RemoveAttribute.of({"id": subject.nodes[0].id, "key": subject.key})
        nodes = subject.whole_nodes()
        if name.startswith(TEXT) and self._takes_nodes_whole:
            nodes = [_with_its_item(nodes[0], draft)]
            if is_removal and draft.format.has_any_key and nodes[0].name is not None:
                message = f"{quote(name)} could mean one value, or all of {quote(nodes[0].name)}."
                raise Refusal("several-matches", message, hint=f"Name what is to go with {PATH}.")
        ids = {"id": nodes[0].id}
        if len(nodes) > 1 and "through" in self.fields:
            ids["through"] = fields.get("through", nodes[-1].id)
        elif len(nodes) > 1 and not self.in_place:
            message = f"{quote(self.name)} takes one node, and {quote(name)} is {len(nodes)}."
            raise Refusal("bad-range", message, hint=f"Name one block with {TEXT}, or use replace.")
        return type(self.operation)(fields | ids)

    def _quoting_steps(self, scopes: Sequence[Sequence[Node]], draft: Draft) -> list[Operation]:
        """Give the steps of an operation that quotes words, for the nodes that have them."""
        steps: list[Fields] = []
        if isinstance(self.operation, Replace) and not draft.format.is_edited_as_text:
            steps = self._in_view(self.operation, scopes, draft)
        if not steps:
            words = comparable(self.operation.quote or "")
            for nodes in scopes:
                steps += self._in_each({n.id: wording(draft).of(n).count(words) for n in nodes})
        if not steps:
            message = f"{quote(self.operation.quote)} is not in {quote(self.json['id'])}."
            raise Refusal("no-match", message, hint="Copy the text exactly from the document.")
        return [type(self.operation)(each) for each in steps]

    def _in_view(
        self, operation: Replace, scopes: Sequence[Sequence[Node]], draft: Draft
    ) -> list[Fields]:
        """Find a quote in the view of some runs of siblings, where it may span several."""
        from barkup.patch.quoting.matching import Quote, replacements
        from barkup.patch.quoting.splicing import line_at
        from barkup.patch.quoting.view import quotable

        text, spans = quotable(draft.finish())
        if _WORD.fullmatch(operation.old):
            # One word lies in one node, and there `replace` knows it from a tag of that name.
            shown = ({n.id: text[slice(*spans[n.id])] for n in nodes} for nodes in scopes)
            counts = (
                {key: _TAG_NAME.sub("", view).count(operation.old) for key, view in each.items()}
                for each in shown
            )
            return [step for each in counts for step in self._in_each(each)]

        def starts(wanted: Quote, span: Span) -> list[int]:
            line_of = partial(line_at, text)
            found = replacements(text, wanted, span, line_of, loosely=draft.from_model)
            return [each.start for each in found]

        # Without new text, a replacement starts just where its match does.
        wanted = operation.wanted._replace(new=operation.old)
        extents = [Span(spans[nodes[0].id].start, spans[nodes[-1].id].end) for nodes in scopes]
        chosen = {start for each in extents for start in starts(wanted, each)}
        everywhere = starts(wanted._replace(every=True, occurrence=None), Span(0, len(text)))
        fields = {key: value for key, value in self.json.items() if key not in ("id", "all")}
        numbers = [number for number, start in enumerate(everywhere, 1) if start in chosen]
        # From the last to the first, so that the numbers of those still to come stay true.
        return [fields | {"occurrence": number} for number in reversed(numbers)]

    def _in_each(self, counts: Mapping[str, int]) -> list[Fields]:
        """Share the operation out among siblings, given how many matches each of them has."""
        holders = [node_id for node_id, count in counts.items() if count]
        if (number := self.json.get("occurrence")) is not None:
            for node_id in holders:
                if number <= counts[node_id]:
                    return [self.json | {"id": node_id, "occurrence": number}]
                number -= counts[node_id]
            return []
        if len(holders) > 1 and not self.json.get("all"):
            count = plural(sum(counts.values()), "match", "matches")
            message = f"{quote(self.operation.quote)} has {count} in {quote(self.json['id'])}."
            raise Refusal("several-matches", message, hint="Quote more of the words around it.")
        return [self.json | {"id": node_id} for node_id in holders]


def _only(name: str, found: Sequence[Place]) -> Place:
    if len(found) > 1:
        message = f"The target {quote(name)} has {len(found):,} matches, where one is needed."
        hint = f'{EVERY} works only without a placement or "through". Give a key or an index.'
        raise Refusal("several-matches", message, hint=hint)
    return found[0]


def _has_key(place: Place, key: str, draft: Draft) -> bool:
    node = place.nodes[0]
    is_member = key in node.attributes or draft.format.member(node.id, key, draft) is not None
    return place.key is None and is_member


def _is_flat(section: Sequence[Node]) -> bool:
    """Tell whether a section is a heading and its siblings, rather than an element around them."""
    return len(section) > 1 or title_of(section[0]) is not None


def _with_its_item(node: Node, draft: Draft) -> Node:
    """Give the list item of which a paragraph is the whole content, or else the node itself."""
    parent = draft.subtree(draft.parent_id(node.id) or node.id)
    is_alone = len(elements(parent)) == 1 and not own_text(parent).strip()
    return parent if parent.type in _LIST_ITEMS and is_alone else node
