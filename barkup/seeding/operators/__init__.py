"""The operators that corrupt a task's patch, by the name of the class that each makes."""

from barkup.seeding.operators import hidden, published, rich_text, text, wild
from barkup.seeding.operators.fault import Fault, NotApplicable, Operator

__all__ = ["OPERATORS", "Fault", "NotApplicable", "Operator"]

OPERATORS: dict[str, Operator] = {
    "dangling-id": published.dangling_id,
    "missing-field": published.missing_field,
    "malformed-op": published.malformed_op,
    "bad-anchor": published.bad_anchor,
    "unknown-attribute": published.unknown_attribute,
    "cut-off": wild.cut_off,
    "wrong-type": wild.wrong_type,
    "json-patch": wild.json_patch,
    "illegal-child": wild.illegal_child,
    "move-into-self": wild.move_into_self,
    "paraphrased-find": text.paraphrased_find,
    "ambiguous-find": text.ambiguous_find,
    "unclosed-tag": rich_text.unclosed_tag,
    "markup-as-node": rich_text.markup_as_node,
    "tags-in-find": rich_text.tags_in_find,
    "tags-in-text": rich_text.tags_in_text,
    "wrong-formatting": rich_text.wrong_formatting,
    "missing-all": rich_text.missing_all,
    "bad-occurrence": rich_text.bad_occurrence,
    "stray-through": rich_text.stray_through,
    "id-collision": hidden.id_collision,
    "hidden-enum": hidden.hidden_enum,
    "hidden-range": hidden.hidden_range,
    "hidden-reference": hidden.hidden_reference,
}
