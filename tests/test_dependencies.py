"""Every package that barkup imports is declared, and not merely installed along with another."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
DISTRIBUTIONS = packages_distributions()
# The parts of the package that may use an extra. All others have only the plain dependencies.
EXTRAS = {
    "barkup/testing": ["testing"],
    "barkup/models": ["models", "local"],
    "barkup/study/running/cluster.py": ["cluster"],
    "barkup/study": ["study"],
    "barkup/serving": ["mcp"],
    "barkup/cli/study": ["study"],
    "barkup/cli": ["mcp"],
}


def plain_name(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def declared(requirements):
    """The names of these requirements, and of those in the extras of ours that they name."""
    names = set()
    for requirement in requirements:
        if own := re.fullmatch(r"barkup-py\[(.*)\]", requirement):
            for extra in own[1].split(","):
                names |= declared(PROJECT["optional-dependencies"][extra])
        else:
            names.add(plain_name(requirement))
    return names


def imported(source):
    """The top-level modules that a source imports, at once or when they are needed."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import(names=aliases):
                yield from (alias.name.partition(".")[0] for alias in aliases)
            case (
                ast.ImportFrom(module=str(name), level=0)
                | ast.Call(
                    func=ast.Name("import_extra" | "import_module")
                    | ast.Attribute(attr="import_module"),
                    args=[
                        ast.Constant(str(name)) | ast.JoinedStr([ast.Constant(str(name)), *_]),
                        *_,
                    ],
                )
            ):
                yield name.partition(".")[0]


def undeclared(path, source):
    extras = next((extras for part, extras in EXTRAS.items() if path.startswith(part)), [])
    allowed = declared([*PROJECT["dependencies"], *(f"barkup-py[{extra}]" for extra in extras)])
    return {
        module
        for module in set(imported(source)) - {"barkup", *sys.stdlib_module_names}
        if allowed.isdisjoint(map(plain_name, DISTRIBUTIONS.get(module, [module])))
    }


def test_every_import_is_declared():
    found = {}
    for file in (ROOT / "barkup").rglob("*.py"):
        path = file.relative_to(ROOT).as_posix()
        if modules := undeclared(path, file.read_text()):
            found[path] = modules
    assert found == {}


def test_an_undeclared_import_is_found():
    source = (
        "import attrs, yaml, os\ndef f():\n    from scipy import stats\n    import_extra('idna')"
    )
    assert undeclared("barkup/formats/new.py", source) == {"attrs", "scipy", "idna"}
    assert undeclared("barkup/study/new.py", source) == {"attrs", "idna"}
