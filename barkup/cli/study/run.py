"""The commands that write a run's folder: lock, run and regrade."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from barkup.cli.options import AsJson, BaseUrl, Retries, Timeout
from barkup.cli.output import show, show_json, tell
from barkup.cli.study import shared
from barkup.cli.study.shared import given
from barkup.text.wording import listing, plural

if TYPE_CHECKING:
    from barkup.study.running.runner import RunSummary

HALTED = 3
INTERRUPTED = 130
RESUME = "Nothing finished is lost. The same command resumes."

Out = Annotated[Path, Option("--out", "-o", metavar="DIR", help="The run's folder.")]
Amend = Annotated[
    str | None, Option(metavar="REASON", help="Accept what differs from the lock, on the record.")
]
NoSandbox = Annotated[
    bool, Option("--no-sandbox", help="Run model-written code uncontained, on the record.")
]


def lock(
    name: shared.StudyName,
    out: Out,
    models: shared.Models = None,
    cases: shared.Cases = None,
    temperature: shared.Temperature = None,
    max_tokens: shared.MaxTokens = None,
    reasoning_effort: shared.ReasoningEffort = None,
    amend: Amend = None,
    as_json: AsJson = False,
) -> None:
    """Register a study before it runs.

    The lock fixes its tasks, prompts, models, gate and predictions.
    """
    from barkup.study.forecast import longest_answers, no_room, out_of_reach, too_few_clusters
    from barkup.study.protocol import load_study
    from barkup.study.storage.lock import LOCK_FILE
    from barkup.study.storage.registration import register
    from barkup.study.storage.terms import locked_sampling

    sampling = given(
        temperature=temperature, max_tokens=max_tokens, reasoning_effort=reasoning_effort
    )
    study = load_study(name, cases=cases)
    written = register(study, models or (), out, sampling, amend)
    locked = written.terms["models"]
    cramped = no_room(longest_answers(study.design), locked_sampling(written.terms, study.design))
    hopeless = *too_few_clusters(study), *out_of_reach(study, locked)
    for warning in (*hopeless, *study.design.cautions(), *cramped):
        tell(f"warning: {warning}")
    if as_json:
        show_json({"digest": written.digest, "registered": written.registered})
    else:
        show(written.digest)
    tell(f"Locked. Commit {out / LOCK_FILE}, or publish its digest, before you run.")


def run(
    name: shared.StudyName,
    out: Out,
    models: shared.Models = None,
    base_url: BaseUrl = None,
    cases: shared.Cases = None,
    concurrency: Annotated[
        int | None,
        Option(min=1, max=1024, metavar="N", help="Cells at once: 1, or a cluster's threads."),
    ] = None,
    limit: Annotated[
        int | None, Option(min=0, metavar="N", help="Stop after this many more cells.")
    ] = None,
    budget_tokens: Annotated[
        int | None, Option(min=0, metavar="N", help="A cap on the whole run's tokens.")
    ] = None,
    budget_cost: Annotated[
        float | None, Option(metavar="AMOUNT", help="A cap on the whole run's cost.")
    ] = None,
    prices: shared.Prices = None,
    temperature: shared.Temperature = None,
    max_tokens: shared.MaxTokens = None,
    reasoning_effort: shared.ReasoningEffort = None,
    timeout: Timeout = 300,
    retries: Retries = 4,
    amend: Amend = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run the cells on this Dask cluster.")
    ] = None,
    no_sandbox: NoSandbox = False,
    as_json: AsJson = False,
) -> None:
    """Run a study's cells. The same command resumes it, and never repeats a finished cell.

    Example: barkup study run feedback-arms --model ollama:llama3.2 --out runs/llama
    """
    from barkup.cli.study.progress import watching
    from barkup.study.budget import Budget
    from barkup.study.protocol import load_study
    from barkup.study.running.runner import Options, run_study
    from barkup.study.storage.folder import Halt

    study = load_study(name, cases=cases, sandbox=not no_sandbox)
    options = Options(
        models=models or (),
        sampling=given(
            temperature=temperature, max_tokens=max_tokens, reasoning_effort=reasoning_effort
        ),
        amend=amend,
        budget=Budget.of(study.table, budget_tokens, budget_cost, prices or ()),
        limit=limit,
        concurrency=concurrency,
        base_url=base_url,
        timeout=timeout,
        retries=retries,
        scheduler=scheduler,
    )
    try:
        with watching() as progress:
            summary = run_study(study, out, options, progress)
    except Halt as halt:
        tell(f"{halt} {RESUME}")
        raise Exit(HALTED) from None
    if as_json:
        show_json({"digest": summary.lock.digest, "ran": summary.ran, "statuses": summary.statuses})
    _conclude(summary, out)


def regrade(
    name: shared.StudyName,
    out: Out,
    amend: Annotated[
        str, Option("--amend", "--reason", metavar="REASON", help="Why, for every report to say.")
    ],
    cases: shared.Cases = None,
    no_sandbox: NoSandbox = False,
    as_json: AsJson = False,
) -> None:
    """Grade a run's stored replies anew, as the study now says. No model is called.

    Example: barkup study regrade shorten.toml --out runs/a --amend "A check was too strict."
    """
    from barkup.study.protocol import load_study
    from barkup.study.regrading import regrade_run
    from barkup.study.report.prose.numbers import capitalised

    done = regrade_run(load_study(name, cases=cases, sandbox=not no_sandbox), out, amend)
    if as_json:
        counts = {"graded": done.graded, "changed": done.changed, "reopened": done.reopened}
        show_json({"digest": done.lock.digest, **counts})
    else:
        show(*(f"{capitalised(line)}." for line in done.changes))
    if not done.changes:
        tell("No grade would change, so nothing was amended.")
    elif done.reopened:
        tell(f"To finish the {plural(done.reopened, 'unfinished cell')}, resume the run.")


def _conclude(summary: "RunSummary", out: Path) -> None:
    """Say how the run ended, and exit with the status that stands for that."""
    from barkup.models import ProviderError
    from barkup.study.storage.folder import Halt

    statuses, cause = summary.statuses, summary.stop_cause
    counts = listing((f"{count:,} {status}" for status, count in statuses.items()), "and")
    tell(f"Ran {plural(summary.ran, 'cell')}. Of {statuses.total():,} in all: {counts}.")
    if summary.cut_off:
        tell(f"The token limit has cut off a reply in {plural(summary.cut_off, 'cell')}.")
    if isinstance(cause, KeyboardInterrupt):
        tell(f"Interrupted. {RESUME}")
        raise Exit(INTERRUPTED)
    if isinstance(cause, Halt | ProviderError):
        tell(f"{cause}\n{RESUME}")
        raise Exit(HALTED)
    if cause:
        raise cause
    for reason, count in summary.invalid_reasons.most_common(3):
        tell(f"{plural(count, 'cell')} not scored: {reason}")
    if summary.invalid_reasons:
        tell("They count against no model. The same command tries them again.")
        raise Exit(HALTED)
    tell(f"See the results with: barkup study report {out}")
