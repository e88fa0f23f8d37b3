"""Fuzz the editors' readers with misshapen JSON, and edit what they take.

`pip install atheris`, then `PYTHONPATH=. python fuzz/editors_json.py -max_total_time=120`.
"""

import copy
import json
import random
import sys
from typing import Any

import atheris

with atheris.instrument_imports(include=["barkup.formats.editors", "barkup.text"]):
    import barkup
    from tests.formats.editors.editorkit import SAMPLES
    from tests.formats.editors.test_editor_properties import operation

ODD = [None, True, 0, 1.5, "", "text", "#", [], [None], ["a"], [[]], [{}], {}, {"type": []}]


def places(value: Any) -> list[tuple[Any, Any]]:
    keys = value if isinstance(value, dict) else range(len(value)) if type(value) is list else ()
    return [place for key in keys for place in [(value, key), *places(value[key])]]


def check(data: bytes) -> None:
    dice = random.Random(data)
    name = dice.choice(list(SAMPLES))
    value = json.loads(json.dumps(SAMPLES[name]))
    for holder, key in dice.sample(places(value), 2):
        holder[key] = copy.deepcopy(dice.choice(ODD))
        if isinstance(holder, dict) and dice.random() < 0.2:
            del holder[key]
    text = json.dumps(value, indent=dice.choice([None, 1]))
    try:
        barkup.loads(text)
        document = barkup.loads(text, format=name)
    except barkup.DocumentError:
        return
    assert barkup.dumps(document) == text
    for patch in [operation(dice, document) for _ in range(4)]:
        if result := document.apply([patch]):
            saved = barkup.loads(barkup.dumps(result.document), format=name)
            assert barkup.dumps(saved.apply(result.inverse).document) == text, (text, patch)


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
