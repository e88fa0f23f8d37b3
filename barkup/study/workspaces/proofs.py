"""What `study plan` proves of a workspace study, from the very bytes that its cells are given."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from barkup.study.design import Findings
from barkup.study.workspaces.files import Files, matches
from barkup.study.workspaces.protocol import StudyProtocol, WorkspaceArm
from barkup.text.encoding import Encoding, detect_encoding
from barkup.text.wording import listing, plural, quote, squeezed

PLACEBO_RATIO = 1.5
"""How many times as long as the other a placebo, or the arm that it stands in for, may be."""


class _Statement(NamedTuple):
    """A sentence for the plan. One that is a `fault` stops the study from running."""

    text: str
    fault: bool = False


def prove(protocol: StudyProtocol) -> Findings:
    """Check that the arms differ only as declared, and that no subject can read the answers."""
    proofs = (_selection, _differences, _separation, _placebos, _telltales, _gradable)
    lines = [line for proof in proofs for line in proof(protocol)]
    return Findings(
        lines=[line.text for line in lines if not line.fault],
        faults=[line.text for line in lines if line.fault],
    )


def draw_record(protocol: StudyProtocol) -> list[str]:
    """Say how the tasks were chosen, unless they are simply all of the evaluation tasks."""
    if protocol.table.get("split") == "development":
        return ["These are the study's development tasks, not its evaluation tasks."]
    if "selection" not in protocol.table:
        return []
    left = [task.id for task in protocol.pool if task.id not in protocol.tasks]
    return [
        f"{len(protocol.tasks)} of {plural(len(protocol.pool), 'task')} were drawn, by the lowest "
        f"SHA-256 of {protocol.table['selection']['seed']}:ID. "
        f"Left out: {listing(left, 'and') or 'none'}."
    ]


def placebo_record(protocol: StudyProtocol) -> list[str]:
    """Say how long each placebo is, beside the arm that it stands in for."""
    return [line.text for line in _placebos(protocol)]


def unannounced(protocol: StudyProtocol) -> Iterator[str]:
    """Warn of each protected path that no prompt and no file of the fixture names."""
    texts = [text for _, text in _prompt_texts(protocol)]
    texts += [_text(entry.data) for entry in protocol.fixture.values()]
    for pattern in protocol.protected:
        name = pattern.partition("*")[0].rstrip("/") or pattern.rpartition("*")[2]
        if not any(name in text for text in texts):
            yield (
                f"No prompt or fixture file names protected {quote(pattern)}. A subject that was "
                "never told to leave it alone would still be called a tamperer."
            )


def _selection(protocol: StudyProtocol) -> Iterator[_Statement]:
    return map(_Statement, draw_record(protocol))


def _differences(protocol: StudyProtocol) -> Iterator[_Statement]:
    """Check where the arms' prompts and workspaces differ.

    Without `arms_differ_in`, an arm may add anything but may replace no file of the fixture.
    """
    declared = protocol.table.get("arms_differ_in")
    prompts = any(
        len({protocol.prompt(task, arm) for arm in protocol.arms}) > 1 for task in protocol.tasks
    )
    if not prompts:
        yield _Statement("Prompts are byte-identical across arms.")
    elif declared is None or declared.get("prompt"):
        sizes = (f"{arm.name} {arm.prompt_characters:,}" for arm in protocol.arms.values())
        yield _Statement(
            f"Prompts differ only by what an arm adds, in characters: {', '.join(sizes)}."
        )
    else:
        yield _Statement(
            "Prompts differ between arms, and arms_differ_in lacks prompt = true.", fault=True
        )

    workspaces = [protocol.workspace(arm) for arm in protocol.arms]
    names = sorted({name for files in workspaces for name in files})
    differing = [name for name in names if len({files.get(name) for files in workspaces}) > 1]
    if declared is None:
        stray = [name for name in differing if name in protocol.fixture]
    else:
        stray = [name for name in differing if not matches(name, declared.get("files", ()))]
    if stray:
        where = listing(map(quote, stray), "and")
        yield _Statement(
            f"Workspaces differ in {where}, which arms_differ_in.files omits.", fault=True
        )
    elif differing:
        yield _Statement(f"Workspaces differ only in {listing(map(quote, differing), 'and')}.")
    else:
        yield _Statement("Workspaces are byte-identical across arms.")
    if differing and protocol.chat:
        yield _Statement(
            "A chat model is shown no file, so only an agent can read what differs there."
        )


def _separation(protocol: StudyProtocol) -> Iterator[_Statement]:
    """Check that nothing a subject is given holds the answers, or the files of another arm."""
    table, study = protocol.table, protocol.folder
    answers = [table["grader"].get("folder"), *(task.get("solution") for task in table["tasks"])]
    own = {arm["name"]: [arm.get("files"), arm.get("context")] for arm in table["arms"]}
    private = [*answers, *(name for names in own.values() for name in names)]
    given = [("The fixture", table.get("fixture"), private)]
    for arm in table["arms"]:
        others = [name for name in private if name in answers or name not in own[arm["name"]]]
        given.append((f"Arm {quote(arm['name'])}", arm.get("files"), others))
    for who, folder, withheld in given:
        for name in dict.fromkeys(filter(None, withheld)):
            if folder and _holds(study / folder, study / name):
                yield _Statement(
                    f"{who} holds {quote(name)}, which its subject must not see.", fault=True
                )
    readable = {f"agents.{a.name}": a.readable_paths(study) for a in protocol.agents.values()}
    # The subject's code runs inside the grader, and can read all that the grader can.
    readable["grader"] = list(protocol.grader.readable)
    for key, paths in readable.items():
        for path in paths:
            for name in dict.fromkeys(filter(None, private)):
                covered = _holds(path, study) and _holds(study, study / name)
                if _holds(study / name, path) or (_holds(path, study / name) and not covered):
                    yield _Statement(f"{key}.readable exposes {quote(name)}.", fault=True)


def _holds(folder: Path, path: Path) -> bool:
    return path.resolve().is_relative_to(folder.resolve())


def _placebos(protocol: StudyProtocol) -> Iterator[_Statement]:
    """Check that each placebo arm adds about as much text as the arm that it stands in for."""
    for placebo in protocol.arms.values():
        if placebo.placebo_for:
            size, wanted = _size(placebo), _size(protocol.arms[placebo.placebo_for])
            text = (
                f"Placebo {quote(placebo.name)} has {plural(size, 'character')}, "
                f"and {quote(placebo.placebo_for)} has {wanted:,}"
            )
            if max(size, wanted) > PLACEBO_RATIO * min(size, wanted) or not wanted:
                limit = f"Neither may be empty, or over {PLACEBO_RATIO:g} times the other."
                yield _Statement(f"{text}. {limit}", fault=True)
            else:
                yield _Statement(f"{text} ({size / wanted - 1:+.1%}).")


def _size(arm: WorkspaceArm) -> int:
    return arm.prompt_characters + sum(len(_text(entry.data)) for entry in arm.files.values())


def _telltales(protocol: StudyProtocol) -> Iterator[_Statement]:
    """Check that the strings which would give a rule away are only in the arms that teach it.

    If a subject could find a rule elsewhere, the study would measure exploring, and not what an arm
    adds.
    """
    places = {place: _plain(text) for place, text in _common_texts(protocol)}
    sought = [(rule, telltale) for rule in protocol.rules for telltale in rule.telltales]
    leaks = [
        _Statement(f"The tell-tale {quote(telltale)} of rule {rule.id} is in {place}.", fault=True)
        for rule, telltale in sought
        for place, text in places.items()
        if _plain(telltale) in text
    ]
    yield from leaks
    if sought and not leaks:
        count = plural(len(sought), "tell-tale string")
        yield _Statement(f"The fixture, the prompts and any placebo hold none of {count}.")
    for rule in protocol.rules:
        if not rule.telltales and not rule.decoy:
            yield _Statement(
                f"Rule {rule.id} has no tell-tales, so nothing shows that it is hidden."
            )


def _common_texts(protocol: StudyProtocol) -> Iterator[tuple[str, str]]:
    """Yield the place and the text of all that a subject can read outside the teaching arms."""
    yield from _file_texts(protocol.fixture, "the fixture")
    yield from _prompt_texts(protocol)
    for arm in protocol.arms.values():
        if arm.placebo_for:
            yield f"placebo {arm.name}", f"{arm.context}\n{arm.instruction}"
            yield from _file_texts(arm.files, f"placebo {arm.name}")


def _prompt_texts(protocol: StudyProtocol) -> Iterator[tuple[str, str]]:
    """Yield the place and the text of each part of a prompt that every arm has."""
    yield "the preamble", protocol.table.get("preamble", "")
    for task in protocol.tasks.values():
        yield f"the prompt of {task.id}", task.prompt
    if chat := protocol.chat:
        yield "the chat table", f"{chat.system or ''}\n{chat.feedback}"


def _file_texts(files: Files, owner: str) -> Iterator[tuple[str, str]]:
    for name, entry in files.items():
        yield f"{quote(name)} of {owner}", f"{name}\n{_text(entry.data)}"


def _text(data: bytes) -> str:
    # Only a byte order mark is trusted: a binary file taken for UTF-16 would hide its ASCII text.
    detected = detect_encoding(data)
    encoding = detected if detected.mark else Encoding()
    return encoding.decode(data, "replace").replace("\r\n", "\n")


def _plain(text: str) -> str:
    """Drop what hides nothing from a reader: case, line wraps and the NULs of unmarked UTF-16."""
    return squeezed(text.replace("\0", "").casefold())


def _gradable(protocol: StudyProtocol) -> Iterator[_Statement]:
    """Check that every task can fail, and that no solution changes a protected path."""
    workspaces = [protocol.workspace(arm) for arm in protocol.arms]
    for task in protocol.tasks.values():
        if not any(check.mandatory for check in protocol.grader.checks_of(task.id)):
            yield _Statement(
                f"Task {task.id} has no mandatory check, so anything would pass.", fault=True
            )
        for name, entry in (task.solution or {}).items():
            if matches(name, protocol.protected) and entry != protocol.fixture.get(name):
                yield _Statement(
                    f"The solution of {task.id} changes protected {quote(name)}.", fault=True
                )
    for pattern in protocol.protected:
        if not any(matches(name, [pattern]) for files in workspaces for name in files):
            yield _Statement(
                f"Protected {quote(pattern)} names no file yet: it only bars new ones."
            )
