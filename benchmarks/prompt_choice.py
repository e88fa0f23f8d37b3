"""Ways of asking a real model, on short development tasks with one reply each.

Run it as: python benchmarks/prompt_choice.py --model ollama:NAME
Replies are kept in a file, so a run resumes. Without --model it grades the replies that are there.
"""

import argparse
import json
import re
import tomllib
from collections import Counter
from itertools import groupby, product
from operator import itemgetter
from pathlib import Path
from types import SimpleNamespace

import barkup
from barkup.editing.context import Context
from barkup.editing.messages import Prompt
from barkup.models import connect
from barkup.study.patches.edits import search_replace
from barkup.study.patches.edits.text import TextConversation

FOLDER = Path(__file__).with_name("prompts")
ARMS = ("quoted", "search-replace", "anchored")
FIELDS = ("arm", "request", "reply", "stop")
TALK_AFTER_BLOCKS = re.compile(r"(?s).*>>>>>>> REPLACE[^\n]*(?=\s+[^<`\s](?:(?!<<<).){40})")
OUTCOMES = ("right", "wrong", "refused")


def said(document: barkup.Document) -> str:
    """The view without ids and layout, in which either spelling of bold is the same."""
    view = Context(document).without_ids(document.root)
    view = re.sub(r"\s*(</?(?:p|paragraph)>)\s*", r"\1", re.sub(r"\n *", "", view))
    return re.sub(r"(</?)b>", r"\1strong>", view)


def edited(document: barkup.Document, request: str, arm: str, model) -> barkup.Document | None:
    if arm != "search-replace":
        edit = barkup.edit(document, request, model, settings=barkup.Settings(rounds=1, edits=arm))
        return edit.document if edit.ok else None
    task = SimpleNamespace(document=document, instruction=request)
    conversation = TextConversation(search_replace.FORMAT, task, barkup.Settings(rounds=1), None)
    conversation.receive(model(conversation.prompt()))
    return conversation.edited


def outcome(task: dict, arm: str, model) -> str:
    document = barkup.load(FOLDER / task["file"])
    right = said(document)
    for old, new in task["change"]:
        assert old in right, old
        right = right.replace(old, new)
    result = edited(document, task["request"], arm, model)
    return "refused" if result is None else "right" if said(result) == right else "wrong"


class Talk(Exception):
    """Ends a stream, and carries the blocks that came before the prose."""


def without_talk(client, prompt) -> barkup.Reply:
    """Stop a reply that goes on in prose after its blocks, which takes a CPU most of its time."""

    def on_text(text: str) -> None:
        if blocks := TALK_AFTER_BLOCKS.match(text):
            raise Talk(blocks[0])

    try:
        return client(Prompt(prompt, prompt.schema, on_text))
    except Talk as talk:
        return barkup.Reply(talk.args[0], "stop")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--base-url")
    parser.add_argument("--replies", type=Path, default=FOLDER / "granite-3.3-2b.jsonl")
    parser.add_argument("--arm", action="append", choices=ARMS)
    options = parser.parse_args()
    tasks = tomllib.loads((FOLDER / "tasks.toml").read_text())["task"]
    lines = options.replies.read_text().splitlines() if options.replies.exists() else []
    rows = {(row["arm"], row["request"]): row for row in map(json.loads, lines)}
    client = options.model and connect(
        options.model, base_url=options.base_url, max_tokens=200, timeout=1800
    )
    outcomes: dict[str, dict[str, str]] = {arm: {} for arm in options.arm or ARMS}
    # One document and one arm after another, so that the server's cache holds all but the request.
    for _, same_file in groupby(tasks, itemgetter("file")):
        for arm, task in product(outcomes, same_file):
            key = arm, task["request"]

            def model(messages, key=key):
                if key not in rows:
                    reply = without_talk(client, messages)
                    rows[key] = dict(
                        zip(FIELDS, (*key, reply.text, reply.stop_reason), strict=True)
                    )
                    with options.replies.open("a") as file:
                        print(json.dumps(rows[key]), file=file)
                return barkup.Reply(rows[key]["reply"], rows[key]["stop"])

            if client or key in rows:
                outcomes[arm][task["request"]] = outcome(task, arm, model)
    report({arm: each for arm, each in outcomes.items() if each}, len(tasks))


def report(outcomes: dict[str, dict[str, str]], planned: int) -> None:
    shared = set.intersection(*map(set, outcomes.values())) if outcomes else set()
    print(f"On the {len(shared)} of {planned} tasks that each of these has answered:\n")
    print(f"| Asked with | {' | '.join(map(str.capitalize, OUTCOMES))} |\n|---|---:|---:|---:|")
    for arm, by_request in outcomes.items():
        count = Counter(by_request[each] for each in shared)
        print(f"| {arm} | {' | '.join(str(count[each]) for each in OUTCOMES)} |")


if __name__ == "__main__":
    main()
