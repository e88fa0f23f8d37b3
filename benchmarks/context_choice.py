"""Whether the first message holds what a request needs, what its ids cost, and the time to choose.

Run it as: python benchmarks/context_choice.py
Every third request is held out: --misses never lists those, so do not tune on them.
"""

import argparse
import re
import time
from collections import Counter

from long_documents import file_of, load, sources

import barkup
from barkup.editing.context import Context
from barkup.editing.conversation import Conversation
from barkup.editing.short_ids import ShortIds

WAYS = {
    "Default": barkup.Settings(),
    "A budget of 6,000": barkup.Settings(budget=6000),
}
ID = re.compile(r' id="([^"]*)"')


def recall(documents: dict, misses: bool) -> None:
    print("| Context | Development | Held out | Mean characters |\n|---|---:|---:|---:|")
    for way, settings in WAYS.items():
        found, asked, characters = Counter(), Counter(), 0
        for name, (source, document) in documents.items():
            for number, (request, *needs) in enumerate(source["requests"]):
                shown = Conversation(document, request, None, settings).messages[1]["content"]
                shown, held_out = shown.rpartition("Request:")[0], number % 3 == 2
                # A placeholder's first words are not enough to edit by.
                hit = all(need in re.sub(r'data-preview="[^"]*"', "", shown) for need in needs)
                found[held_out] += hit
                asked[held_out] += 1
                characters += len(shown)
                if misses and not hit and not held_out:
                    print(f"  missed in {name}: {request}")
        shares = " | ".join(f"{found[each]} of {asked[each]}" for each in (False, True))
        print(f"| {way} | {shares} | {characters // asked.total():,} |")


def ids(documents: dict) -> None:
    print("\n| View | Released | Now | Ratio of ids | With keys |\n|---|---:|---:|---:|---:|")
    for name, (_, document) in documents.items():
        views = barkup.view(document), Context(document, ShortIds(document), 10**9).view()
        old, new = (ID.findall(each) for each in views)
        bare, quoted = (
            sum(len(n) + extra for n in new) / sum(len(n) + extra for n in old) for extra in (0, 6)
        )
        print(f"| {name} | {len(views[0]):,} | {len(views[1]):,} | {bare:.2f} | {quoted:.2f} |")


def speed(documents: dict, megabytes: float) -> None:
    print(f"\n| {megabytes} MB | Nodes | Load, s | Choose, s | Ratio |\n|---|---:|---:|---:|---:|")
    for name, (source, _) in documents.items():
        each = len(file_of(source, 2)) - len(file_of(source))
        data = file_of(source, round(megabytes * 1e6 / each))
        start = time.process_time()
        document = load(source, data)
        middle = time.process_time()
        Conversation(document, source["requests"][3][0])
        loading, choosing = middle - start, time.process_time() - middle
        print(
            f"| {name}, {source['format']} | {len(document):,} | {loading:.2f} | {choosing:.2f} "
            f"| {choosing / loading:.2f} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--misses", action="store_true")
    parser.add_argument("--megabytes", type=float, default=10)
    options = parser.parse_args()
    documents = {name: (each, load(each, file_of(each))) for name, each in sources().items()}
    recall(documents, options.misses)
    ids(documents)
    if options.megabytes:
        speed(documents, options.megabytes)


if __name__ == "__main__":
    main()
