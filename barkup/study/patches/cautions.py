"""Cases that do not test, in some arm, what they were made to test."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from barkup.editing.gate import apply_reply
from barkup.editing.messages import Message
from barkup.seeding.cases import Case
from barkup.seeding.prompt import has_word
from barkup.study.patches.arms import Arm
from barkup.text.jsontext import write_json
from barkup.text.wording import plural, quote

Opening = Callable[[str], Sequence[Message]]


def cautions(name: str, arm: Arm, cases: Iterable[Case], opening: Opening) -> Iterator[str]:
    counts = Counter(flaw for case in cases for flaw in _flaws(case, arm, opening))
    for flaw, count in counts.items():
        yield f"In arm {quote(name)}, {flaw}: {plural(count, 'task')}."


def _flaws(case: Case, arm: Arm, opening: Opening) -> Iterator[str]:
    task, offered = case.task, arm.settings.operations
    is_offered = offered is None or all(operation["op"] in offered for operation in task.patch)
    if not (is_offered and apply_reply(task.document, write_json(task.patch)).ok):
        yield "the right patch has an operation in a form not offered, so control:oracle may fail"
    if not arm.seeded:
        return
    if apply_reply(task.document, case.failed_turn, strict=arm.settings.strict).ok:
        yield "the seeded patch would be accepted, so its feedback is untrue"
    if case.hidden_cause:
        shown = "\n".join(message["content"] for message in opening(task.id)[:2])
        if any(has_word(shown, word) for word in case.hidden_cause):
            yield "the prompt shows a cause that should be hidden"
