"""The operations in words and examples, all from their own declarations."""

from collections.abc import Iterator
from itertools import islice

from barkup.editing.prompts.examples import vocabulary_of
from barkup.editing.schema.strict import filled_in
from barkup.model.document import Document
from barkup.patch.operations.base import PLACEMENTS, Fields, Operation, Vocabulary
from barkup.patch.operations.renaming import renamed
from barkup.patch.operations.table import Dialect
from barkup.text.jsontext import write_json
from barkup.text.wording import listing, quote

_SAMPLED_NODES = 1000
_PLACING = (
    'Give a place by one of "before" or "after", with the id of a sibling, or "parentId", which '
    "appends inside that node."
)
_KEEPING = (
    "Markup is written as the document is shown. It needs no ids, and no attributes that stay "
    "as they are. Every other field is plain text, without tags."
)


def operations_guide(document: Document, dialect: Dialect, filled: bool = False) -> str:
    """With `filled`, the examples have every field, as a strict schema demands."""
    offered, words = dialect.offered(document.format), _words(document)
    lines = [
        line
        for operation in offered
        for line in _described(operation, words, document if filled else None)
    ]
    lines += [_PLACING] * any(each.placed for each in offered)
    lines += [_KEEPING] * any("markup" in each.fields.values() for each in offered)
    return "\n".join(lines)


def whole_reply(document: Document, dialect: Dialect, filled: bool = False) -> str:
    """Two operations in one array. Shown an array for each, models send an array for each."""
    offered, words = dialect.offered(document.format), _words(document)
    # Models copy this example most, so it is of the operations that they need most.
    quoting = [each for each in offered if "find" in each.required]
    writing = [each for each in offered if "markup" in each.fields.values()]
    # In plain data, setting a value does nearly everything.
    quoting = offered if document.format.has_any_key else quoting
    chosen = [*quoting[:1], *sorted(writing, key=lambda each: each.placed), *offered, *offered]
    first, second = (next(_examples(each, words)) for each in chosen[:2])
    patch = [first, renamed(second, lambda name, _: "x3")]
    if not filled:
        return write_json(patch)
    patch = [filled_in(each, kind, document) for each, kind in zip(patch, chosen, strict=False)]
    return write_json({"operations": patch, "question": ""})


def _words(document: Document) -> Vocabulary:
    return vocabulary_of(document, islice(document, _SAMPLED_NODES))


def _described(
    operation: type[Operation], words: Vocabulary, filled: Document | None
) -> Iterator[str]:
    examples = list(_examples(operation, words))
    examples = [filled_in(each, operation, filled) if filled else each for each in examples]
    shown = {key for each in examples for key in each}
    others = [
        key
        for key, kind in operation.fields.items()
        if key not in shown and kind != "node" and quote(key) not in operation.summary
    ]
    also = f" (it also takes {listing(map(quote, others), 'and')})" if others else ""
    yield f"{operation.summary}{also}:"
    yield from map(write_json, examples)


def _examples(operation: type[Operation], words: Vocabulary) -> Iterator[Fields]:
    """Without those that differ only in their place, and with ids that no node is given."""
    shapes: dict[str, Fields] = {}
    for example in operation.examples(words):
        shape = repr([item for item in example.items() if item[0] not in PLACEMENTS])
        if shape not in shapes or "after" in example:
            shapes[shape] = example
    return (renamed(each, lambda name, _: f"x{name[1:]}") for each in shapes.values())
