"""The operators that corrupt a task's patch, by the name of the class that each makes."""

from barkup.seeding.operators import hidden, published
from barkup.seeding.operators.fault import Fault, NotApplicable, Operator

__all__ = ["OPERATORS", "Fault", "NotApplicable", "Operator"]

OPERATORS: dict[str, Operator] = {
    "dangling-id": published.dangling_id,
    "missing-field": published.missing_field,
    "malformed-op": published.malformed_op,
    "bad-anchor": published.bad_anchor,
    "unknown-attribute": published.unknown_attribute,
    "id-collision": hidden.id_collision,
    "hidden-enum": hidden.hidden_enum,
    "hidden-range": hidden.hidden_range,
    "hidden-reference": hidden.hidden_reference,
}
