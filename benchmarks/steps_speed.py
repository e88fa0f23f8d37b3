"""What the steps of one edit cost on a loaded Tiptap document of 1 MB, beside loading it.

    python benchmarks/steps_speed.py

The edit is in the last paragraph, so that every position before it must be counted. Times are CPU
time, the best of several runs, each on a fresh document. The exit status is 1 if the target is
missed.
"""

import json
import sys
import time

import barkup

TARGET = 0.1
RUNS = 7


def paragraph(number: int) -> dict[str, object]:
    content = [
        {"type": "text", "text": f"Clause {number} says that the café 😀 shall open at "},
        {"type": "text", "marks": [{"type": "bold"}], "text": "seven sharp"},
        {"type": "text", "text": ", and close when the last loaf has gone."},
    ]
    return {"type": "paragraph", "content": content}


def main() -> int:
    text = json.dumps({"type": "doc", "content": [paragraph(n) for n in range(3900)]})
    loads, steps = [], []
    for _ in range(RUNS):
        start = time.process_time()
        document = barkup.loads(text)
        loads.append(time.process_time() - start)
        last = document.root.children[-1].id
        result = document.apply([{"op": "replace-text", "id": last, "find": "loaf", "with": "bun"}])
        start = time.process_time()
        found = result.steps()
        steps.append(time.process_time() - start)
        assert len(found) == 1
    ratio = min(steps) / min(loads)
    print(
        f"{len(text) / 1e6:.2f} MB: load {min(loads) * 1e3:.1f} ms, steps {min(steps) * 1e3:.1f} ms"
    )
    print(f"The steps cost {ratio:.3f} of a load. The target is {TARGET}.")
    return int(ratio > TARGET)


if __name__ == "__main__":
    sys.exit(main())
