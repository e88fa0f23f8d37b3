"""The arguments and options that several commands share."""

from typing import Annotated

from typer import Argument, Option

DocumentPath = Annotated[
    str, Argument(metavar="DOC", help="The document's file, or - for standard input.")
]
GrammarName = Annotated[
    str | None,
    Option(
        "--grammar",
        "-g",
        metavar="FILE|NAME",
        help="A grammar, DTD, XSD or RELAX NG file, or page, course or tiptap.",
    ),
]
FormatName = Annotated[
    str | None,
    Option(
        "--format",
        metavar="NAME",
        help="Such as html, markdown or yaml. By default the content and extension tell.",
    ),
]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]

Output = Annotated[
    str | None, Option("--output", "-o", metavar="FILE", help="Write the document to this file.")
]
InPlace = Annotated[bool, Option("--in-place", help="Replace DOC, atomically.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show the changes, and save no document.")]
Html = Annotated[
    str | None,
    Option("--html", metavar="FILE", help="Write a page of the insertions and deletions."),
]

Focus = Annotated[
    list[str] | None, Option("--focus", metavar="ID", help="A node to show in full. Repeatable.")
]
Base = Annotated[
    str | None,
    Option(
        "--base",
        metavar="FILE",
        help="The version that the model saw. Refuse to change what has changed since.",
    ),
]
Within = Annotated[
    list[str] | None,
    Option("--within", metavar="ID", help="Allow changes only in this subtree. Repeatable."),
]
Lock = Annotated[
    list[str] | None,
    Option("--lock", metavar="ID", help="Allow no change to this subtree. Repeatable."),
]
MaxRemovals = Annotated[
    int | None, Option("--max-removals", min=0, metavar="N", help="Remove at most N nodes.")
]
Validators = Annotated[
    list[str] | None,
    Option(
        "--validator",
        metavar="MODULE:FUNCTION",
        help="Your own check of the patched document. Repeatable.",
    ),
]
TolerateExisting = Annotated[
    bool, Option("--tolerate-existing", help="Report only violations that are new.")
]
AllowScripts = Annotated[
    bool, Option("--allow-scripts", help="Let a patch add scripts and event handlers.")
]
RefuseElisions = Annotated[
    bool,
    Option("--refuse-elisions", help='Reject "... (rest unchanged)" even in a program\'s patch.'),
]
RefuseLosses = Annotated[
    bool,
    Option("--refuse-losses", help="Reject a lost link, image or key even in a program's patch."),
]
Track = Annotated[
    str | None,
    Option("--track", metavar="AUTHOR", help="Save the edit as this author's tracked changes."),
]
TrackDate = Annotated[
    str | None,
    Option("--track-date", metavar="DATE", help="Date the tracked changes so, and not as now."),
]
Author = Annotated[
    str | None, Option("--author", metavar="NAME", help="Only this author's tracked changes.")
]

BaseUrl = Annotated[
    str | None,
    Option("--base-url", metavar="URL", help="The model's server, in place of the provider's own."),
]
Timeout = Annotated[
    float, Option("--timeout", metavar="SECONDS", help="For each attempt at a call.")
]
Retries = Annotated[
    int, Option("--retries", min=0, metavar="N", help="After a provider's failure.")
]
