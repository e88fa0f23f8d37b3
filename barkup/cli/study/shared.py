"""The options that several of the study commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

StudyName = Annotated[
    str, Argument(metavar="STUDY", help="A study's folder, or the name of a shipped study.")
]
RunFolder = Annotated[Path, Argument(metavar="DIR", help="A run's folder.")]
Models = Annotated[
    list[str] | None,
    Option(
        "--model",
        metavar="NAME",
        help="provider:name, script:FILE.py, agent:NAME, control:oracle or control:echo. "
        "Repeatable.",
    ),
]
Cases = Annotated[
    Path | None,
    Option(metavar="PATH", help="Cases, tasks or a folder of documents, in place of the study's."),
]
Temperature = Annotated[
    str | None, Option(metavar="NUMBER|none", help="In place of the study's own.")
]
MaxTokens = Annotated[
    int | None, Option(min=1, metavar="N", help="The longest reply, in place of the study's own.")
]
ReasoningEffort = Annotated[
    str | None, Option(metavar="LEVEL", help="How hard models think, in place of the study's own.")
]
Prices = Annotated[
    list[str] | None,
    Option("--price", metavar="MODEL=INPUT,OUTPUT", help="For a million tokens. Repeatable."),
]


def given(**options: object) -> dict[str, Any]:
    """Keep only the options that the user gave."""
    return {name: value for name, value in options.items() if value is not None}
