"""Fuzz YAML: `pip install atheris`, then `python fuzz/yaml_spans.py -max_total_time=120`."""

import sys

import atheris
from data import check_data
from tokens import spelled

with atheris.instrument_imports(include=["barkup.formats"]):
    import barkup.formats.yaml.format
    import barkup.formats.yaml.settling  # noqa: F401 (or it would load too late)

TOKENS = [
    *("\na: 1", "\nb:", "\n  c: yes", "\n  d:", "\n    e: 'a'", "\n- a", "\n  - ", "\n  - f: 1"),
    *(
        " [a, b]",
        " {a: 1, b: [2]}",
        " []",
        "\n? a\n: b",
        " |\n    a\n",
        " >+\n    a\n\n",
        ' "a\\n"',
    ),
    *(" &x", " *x", "\n<<: *x", " !Ref", " !!str", "\n---", "\n...", "%YAML 1.1\n---", " 0644"),
    *(" # c", "\n# c", "\n    # c", "\n\n", "\r\n", "é", "\x85", "\ufeff", "😀"),
]


def check(data: bytes) -> None:
    check_data(spelled(data[3:], TOKENS).encode(), "yaml", data[:3])


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
