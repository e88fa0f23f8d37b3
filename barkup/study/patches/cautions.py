"""Cases that do not test, in some arm, what they were made to test."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from barkup.editing.messages import Message
from barkup.editing.reply import apply_in
from barkup.seeding.cases import Case
from barkup.study.patches.arms import Arm
from barkup.study.patches.edits.anchored import right_patch
from barkup.text.jsontext import write_json
from barkup.text.wording import plural, quote

Opening = Callable[[str], Sequence[Message]]


def cautions(name: str, arm: Arm, cases: Iterable[Case], opening: Opening) -> Iterator[str]:
    counts = Counter(flaw for case in cases for flaw in _flaws(case, arm, opening))
    for flaw, count in counts.items():
        yield f"In arm {quote(name)}, {flaw}: {plural(count, 'task')}."


def _flaws(case: Case, arm: Arm, opening: Opening) -> Iterator[str]:
    task, dialect = case.task, arm.settings.dialect
    offered = {operation.name for operation in dialect.offered(task.document.format)}
    patch = right_patch(task, arm.settings)
    used = {str(operation.get("op")) for operation in patch}
    if not (used <= offered and apply_in(dialect, task.document, write_json(patch)).ok):
        yield "the right patch has an operation in a form not offered, so control:oracle may fail"
    if not arm.seeded:
        return
    if apply_in(dialect, task.document, case.failed_turn, strict=arm.settings.strict).ok:
        yield "the seeded patch would be accepted, so its feedback is untrue"
    if case.hidden_cause:
        shown = "\n".join(message["content"] for message in opening(task.id)[:2])
        if any(re.search(rf"(?<![\w-]){re.escape(w)}(?![\w-])", shown) for w in case.hidden_cause):
            yield "the prompt shows a cause that should be hidden"
