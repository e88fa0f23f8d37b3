"""How fast a patch is applied and checked, beside JSON Patch with a JSON Schema validator.

    python benchmarks/apply_speed.py [--quick]

Every side makes the same edits, leaves its input as it was, and checks the same rules; the
results are compared before any is timed. Times are CPU time, the best of several runs.
The exit status is 1 if a target is missed.
"""

import argparse
import copy
import gc
import json
import random
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import jsonpatch
import jsonschema
import jsonschema_rs

from barkup import Document, Grammar

PAGE = Grammar.load("page")
Tree = dict[str, Any]


class Edit(NamedTuple):
    anchored: list[Tree]
    json_patch: list[Tree]


def atom(node_id: str) -> Tree:
    attributes = {"maxLength": 80, "textStyle": "body", "content": f"The words of {node_id}."}
    return {"type": "text-atom", "id": node_id, "attributes": attributes}


def brochure(size: int) -> Tree:
    """Pages of 100 nodes: nine blocks of ten atoms each."""

    def block(node_id: str) -> Tree:
        atoms = [atom(f"{node_id}-t{n}") for n in range(10)]
        attributes = {"containerClasses": "grid gap-4", "featured": False}
        return {"type": "block", "id": node_id, "attributes": attributes, "children": atoms}

    def page(node_id: str) -> Tree:
        blocks = [block(f"{node_id}-b{n}") for n in range(9)]
        return {"type": "page", "name": f"Page {node_id}", "id": node_id, "children": blocks}

    return {"type": "document", "id": "d", "children": [page(f"p{n}") for n in range(size // 100)]}


def mixed_edits(size: int, count: int) -> list[Edit]:
    """A chain of patches that takes the six operations in turn, at random places."""
    tree, chance, edits = brochure(size), random.Random(1), []

    def some_block() -> tuple[Tree, str]:
        while True:
            page, place = chance.randrange(len(tree["children"])), chance.randrange(9)
            block = tree["children"][page]["children"][place]
            if len(block["children"]) > 1 and "textStyle" in block["children"][0]["attributes"]:
                return block, f"/children/{page}/children/{place}/children"

    for turn in range(count):
        (block, path), (other, other_path) = some_block(), some_block()
        node_id, new = block["children"][0]["id"], atom(f"new{turn}")
        anchored, plain = [
            (
                {"op": "set-attribute", "id": node_id, "key": "content", "value": f"Edit {turn}"},
                {"op": "add", "path": f"{path}/0/attributes/content", "value": f"Edit {turn}"},
            ),
            (
                {"op": "insert", "node": new, "after": node_id},
                {"op": "add", "path": f"{path}/1", "value": atom(new["id"])},
            ),
            (
                {"op": "move", "id": node_id, "parentId": other["id"]},
                {"op": "move", "from": f"{path}/0", "path": f"{other_path}/-"},
            ),
            (
                {"op": "set-name", "id": node_id, "name": "Lead"},
                {"op": "add", "path": f"{path}/0/name", "value": "Lead"},
            ),
            ({"op": "remove", "id": node_id}, {"op": "remove", "path": f"{path}/0"}),
            (
                {"op": "remove-attribute", "id": node_id, "key": "textStyle"},
                {"op": "remove", "path": f"{path}/0/attributes/textStyle"},
            ),
        ][turn % 6]
        jsonpatch.apply_patch(tree, [copy.deepcopy(plain)], in_place=True)
        edits.append(Edit([anchored], [plain]))
    return edits


def json_schema(grammar: Grammar) -> Tree:
    """The grammar's rules, bar unique ids, which JSON Schema cannot state."""

    def one_of(names: tuple[str, ...]) -> Tree:
        # Choosing by type is the quick way to write this; `oneOf` would try every branch.
        schema: Any = False
        for name in names:
            test = {"properties": {"type": {"const": name}}}
            schema = {"if": test, "then": {"$ref": f"#/$defs/{name}"}, "else": schema}
        return schema

    definitions = {}
    for name, kind in grammar.types.items():
        values = {
            key: True if rule.type == "json" else {"type": rule.type}
            for key, rule in kind.attributes.items()
        }
        attributes = {"properties": values, "required": list(kind.required)}
        fields = {"id": {"type": "string"}, "name": {"type": "string"}}
        fields["attributes"] = attributes | {"type": "object", "additionalProperties": False}
        fields["children"] = {"type": "array", "items": one_of(kind.children)}
        required = ["type", *["attributes"] * bool(kind.required)]
        definitions[name] = {"type": "object", "properties": fields, "required": required}
    return {"$defs": definitions, **one_of(grammar.roots)}


def on_loaded(document: Document, edits: list[Edit]) -> Document:
    for edit in edits:
        document = document.apply(edit.anchored).document
    return document


def from_dicts(tree: Tree, edits: list[Edit]) -> Tree:
    for edit in edits:
        tree = Document.from_dict(tree, PAGE).apply(edit.anchored).document.to_dict()
    return tree


def with_json_patch(is_valid: Callable[[Tree], bool], tree: Tree, edits: list[Edit]) -> Tree:
    for edit in edits:
        tree = jsonpatch.apply_patch(tree, edit.json_patch)
        if not is_valid(tree):
            raise ValueError("The edit should have been valid.")
    return tree


def best(runs: int, *jobs: Callable[[], object]) -> list[float]:
    """The least CPU time of each job. They take turns, so that noise falls on all alike."""
    times = [float("inf")] * len(jobs)
    for _ in range(runs):
        for place, job in enumerate(jobs):
            gc.collect()
            start = time.process_time()
            job()
            times[place] = min(times[place], time.process_time() - start)
    return times


def loaded(tree: Tree) -> Document:
    document = Document.from_dict(tree, PAGE)
    if document.check():
        raise ValueError("The document should have been valid.")
    return document


def compare(size: int, runs: int) -> list[float]:
    """Seconds for one patch: loaded, from dicts, with jsonschema-rs, and with jsonschema."""
    tree, schema = brochure(size), json_schema(PAGE)
    edits = mixed_edits(size, 1200 if size >= 10_000 else size // 10 * 3)
    few, one = edits[: 6 if size <= 10_000 else 2], edits[:1]
    rust = partial(with_json_patch, jsonschema_rs.validator_for(schema).is_valid, tree, few)
    python = partial(with_json_patch, jsonschema.Draft202012Validator(schema).is_valid, tree, one)
    document = loaded(tree)
    if not on_loaded(document, few).to_dict() == from_dicts(tree, few) == rust():
        raise ValueError("The sides do not make the same edit.")
    (chain,) = best(runs, partial(on_loaded, document, edits))
    del document
    ours, theirs = best(runs, partial(from_dicts, tree, few), rust)
    (slowest,) = best(runs if size < 10_000 else 1, python)
    return [chain / len(edits), ours / len(few), theirs / len(few), slowest]


def long_patches(length: int) -> dict[str, list[Tree]]:
    """Patches on the children of one parent, in an order that no end of a list favours."""
    ids = [f"t{n}" for n in random.Random(1).sample(range(10_000), length)]
    pairs = zip(ids, [*ids[1:], ids[0]], strict=True)
    return {
        "set-attribute": [
            {"op": "set-attribute", "id": each, "key": "content", "value": "x"} for each in ids
        ],
        "insert": [{"op": "insert", "node": atom(f"new-{each}"), "after": each} for each in ids],
        "move": [{"op": "move", "id": each, "before": other} for each, other in pairs],
        "remove": [{"op": "remove", "id": each} for each in ids],
    }


def growth_in_patch_length(runs: int) -> Iterator[tuple[str, float, float]]:
    block = {"type": "block", "id": "b", "children": [atom(f"t{n}") for n in range(10_000)]}
    page = {"type": "page", "id": "p", "children": [block]}
    document = loaded({"type": "document", "id": "d", "children": [page]})
    for name, short in long_patches(1000).items():
        edits = [Edit(short, [])], [Edit(long_patches(10_000)[name], [])]
        jobs = [partial(on_loaded, document, each) for each in edits]
        times, peaks = best(runs, *jobs), [allocated(job) for job in jobs]
        yield name, times[1] / times[0], peaks[1] / peaks[0]


def allocated(job: Callable[[], object]) -> int:
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def process_megabytes(size: int) -> float:
    """The peak of a fresh process that reads tree JSON, patches it and writes it."""
    code = (
        "import resource, sys, barkup\n"
        "document = barkup.loads(sys.stdin.buffer.read(), barkup.Grammar.load('page'))\n"
        "barkup.dumps(document.apply([{'op': 'remove', 'id': 'p0'}]).document)\n"
        "print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)"
    )
    text = json.dumps(brochure(size))
    done = subprocess.run([sys.executable, "-c", code], input=text, text=True, capture_output=True)
    done.check_returncode()
    return int(done.stdout) / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--quick", action="store_true", help="fewer runs, up to 10,000 nodes")
    quick = parser.parse_args().quick
    runs, sizes = (2, [100, 1000, 10_000]) if quick else (5, [100, 1000, 10_000, 100_000])
    # A child inherits its parent's peak, so this comes while the parent is still small.
    megabytes = process_megabytes(100_000)

    print("Milliseconds for one patch\n")
    print("| Nodes | barkup, loaded | barkup, dicts | jsonpatch + jsonschema-rs | + jsonschema |")
    print("|---:|---:|---:|---:|---:|")
    rows = {}
    for size in sizes:
        rows[size] = compare(size, runs)
        print(f"| {size:,} | " + " | ".join(f"{each * 1000:,.3f}" for each in rows[size]) + " |")

    chain, dicts, rust, _ = rows[10_000]
    loads = [partial(loaded, brochure(size)) for size in sizes[-2:]]
    (small, large), (light, heavy) = best(runs, *loads), map(allocated, loads)
    floors = [
        ("Times faster than jsonschema-rs at 10,000 nodes, loaded", rust / chain, 500),
        ("Times faster than jsonschema-rs at 10,000 nodes, from dicts", rust / dicts, 1.25),
    ]
    # Ten times the work is 10 if growth is linear, and 100 if it is quadratic.
    ceilings = [
        (f"Loading {sizes[-1]:,} nodes against {sizes[-2]:,}, time", large / small, 20),
        (f"Loading {sizes[-1]:,} nodes against {sizes[-2]:,}, memory", heavy / light, 20),
        ("Megabytes to read, patch and write 100,000 nodes", megabytes, 300),
    ]
    for name, slower, larger in growth_in_patch_length(runs):
        ceilings.append((f"10,000 {name} operations against 1,000, time", slower, 20))
        ceilings.append((f"10,000 {name} operations against 1,000, memory", larger, 20))

    verdicts = [(*row, "at least", row[1] >= row[2]) for row in floors]
    verdicts += [(*row, "at most", row[1] <= row[2]) for row in ceilings]
    print("\n| Measure | Result | Target | Met |\n|---|---:|---|---|")
    for name, result, target, bound, met in verdicts:
        print(f"| {name} | {result:,.2f} | {bound} {target} | {'yes' if met else 'NO'} |")
    return 0 if all(row[-1] for row in verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
