"""Tasks on one document succeed or fail together, so by default they are one cluster."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from barkup.seeding.rows import Row


class Origin(NamedTuple):
    """A task's id, a hash of its document, and the cluster that its author gave it."""

    task: str
    document: str
    cluster: str | None


def origin_of(row: Row) -> Origin:
    """Read a task's origin from its row. Line ends and encodings do not make another document."""
    document = row["tree"] if "tree" in row else row["document"]
    if document.keys() <= {"format", "encoding", "text"}:
        document = document["text"].lstrip("\ufeff").split()
    digest = hashlib.sha256(json.dumps(document, sort_keys=True, default=str).encode()).hexdigest()
    cluster = row.get("cluster")
    return Origin(str(row["id"]), digest, None if cluster in (None, "") else str(cluster))


def clusters_of(origins: Iterable[Origin]) -> list[str | None]:
    """Give each task its own cluster, or else that of the other tasks on its document, if any."""
    origins = list(origins)
    shared = Counter(each.document for each in origins)
    names: dict[str, str] = {}
    for each in origins:
        if each.cluster:
            names.setdefault(each.document, each.cluster)
    for each in origins:
        if shared[each.document] > 1:
            names.setdefault(each.document, f"the document of {each.task}")
    return [each.cluster or names.get(each.document) for each in origins]
