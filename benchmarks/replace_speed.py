"""What quoted edits cost on a loaded file, in loads of that file.

One `replace`, a hundred, or a quote that is not found may cost three loads of 1 MB. On ten times
the file, each may take 15 times as long.
"""

import argparse
import json
import sys
import time
from collections.abc import Callable

import barkup

MOST_LOADS, MOST_GROWTH = 3, 15
WORDS = "The pump {0} must be drained before the first frost, and its valve checked each spring."


def tiptap(words: list[str]) -> str:
    blocks = [{"type": "paragraph", "content": [{"type": "text", "text": each}]} for each in words]
    return json.dumps({"type": "doc", "content": blocks}, indent=2)


FILES: dict[str, Callable[[list[str]], str]] = {
    "html": lambda words: "".join(f"<p>{each} <b>Note</b> it.</p>\n" for each in words),
    "xml": lambda words: (
        "<r>\n" + "".join(f"<p>{each} <b>Note</b> it.</p>\n" for each in words) + "</r>\n"
    ),
    "markdown": lambda words: "".join(f"{each} **Note** it.\n\n" for each in words),
    "yaml": lambda words: "".join(f"- text: {each}\n  size: 1\n" for each in words),
    "json-data": lambda words: json.dumps(
        [{"text": each, "tags": ["a"]} for each in words], indent=2
    ),
    "prosemirror": tiptap,
}


def best(work: Callable[[], object], runs: int) -> float:
    times = []
    for _ in range(runs):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def measured(format: str, size: int, runs: int) -> list[float]:
    """Time a load, one edit, a hundred edits, and a quote that is not found."""
    count = size * 100 // len(FILES[format]([WORDS.format(f"n{n}x") for n in range(100)]))
    data = FILES[format]([WORDS.format(f"n{n}x") for n in range(count)]).encode()
    document = barkup.loads(data, format=format)

    def sending(quotes: list[str], is_found: bool) -> float:
        patch = [{"op": "replace", "old": each, "new": f"{each} now"} for each in quotes]

        def work() -> None:
            assert barkup.apply_reply(document, json.dumps(patch)).ok == is_found

        return best(work, runs)

    hundred = [f"pump n{n}x must" for n in range(0, count, count // 100)][:100]
    return [
        best(lambda: barkup.loads(data, format=format), runs),
        sending(hundred[50:51], True),
        sending(hundred, True),
        sending(["The pump n50x should be drained"], False),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="Leave out the files of 10 MB.")
    parser.add_argument("--format", action="append", choices=FILES)
    options = parser.parse_args()
    print("| 1 MB of | Load | One edit | A hundred | Not found | 10 MB over 1 MB |")
    print("|---|---:|---:|---:|---:|---:|")
    is_met = True
    for format in options.format or FILES:
        load, *edits = measured(format, 10**6, 3)
        larger = edits if options.quick else measured(format, 10**7, 1)[1:]
        growth = max(large / small for large, small in zip(larger, edits, strict=True))
        ratios = " | ".join(f"{each / load:.1f}" for each in edits)
        print(f"| {format} | {load * 1000:.0f} ms | {ratios} | {growth:.0f} |", flush=True)
        is_met &= max(edits) <= MOST_LOADS * load and growth <= MOST_GROWTH
    sys.exit(not is_met)


if __name__ == "__main__":
    main()
