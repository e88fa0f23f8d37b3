"""The operators that corrupt a task's patch, by the name of the class that each makes."""

from barkup.seeding.operators import hidden, quoted, visible
from barkup.seeding.operators.fault import Fault, NotApplicable, Operator

__all__ = ["OPERATORS", "Fault", "NotApplicable", "Operator"]

OPERATORS: dict[str, Operator] = {
    "dangling-id": visible.dangling_id,
    "missing-field": visible.missing_field,
    "malformed-op": visible.malformed_op,
    "bad-anchor": visible.bad_anchor,
    "unknown-attribute": visible.unknown_attribute,
    "cut-off": visible.cut_off,
    "wrong-type": visible.wrong_type,
    "json-patch": visible.json_patch,
    "illegal-child": visible.illegal_child,
    "move-into-self": visible.move_into_self,
    "paraphrased-find": visible.paraphrased_find,
    "ambiguous-find": visible.ambiguous_find,
    "unclosed-tag": visible.unclosed_tag,
    "markup-as-node": visible.markup_as_node,
    "tags-in-find": visible.tags_in_find,
    "tags-in-text": visible.tags_in_text,
    "wrong-formatting": visible.wrong_formatting,
    "missing-all": visible.missing_all,
    "bad-occurrence": visible.bad_occurrence,
    "stray-through": visible.stray_through,
    "near-miss": quoted.near_miss,
    "two-matches": quoted.two_matches,
    "open-fence": quoted.open_fence,
    "dropped-link": quoted.dropped_link,
    "id-collision": hidden.id_collision,
    "hidden-enum": hidden.hidden_enum,
    "hidden-range": hidden.hidden_range,
    "hidden-reference": hidden.hidden_reference,
}
