"""`barkup study`: from a question to a report."""

import typer

from barkup.cli.study import prepare, report, run

app = typer.Typer(
    name="study",
    help="Measure a correction loop: plan a study, lock it, run it and report on it.",
    epilog="Try: barkup study run feedback-arms --model control:oracle --out trial",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
)

for name, command in {
    "list": prepare.list_,
    "new": prepare.new,
    "plan": prepare.plan,
    "power": prepare.power,
    "lock": run.lock,
    "run": run.run,
    "report": report.report,
    "analyze": report.analyze,
    "exclude": report.exclude,
    "publish": report.publish,
}.items():
    app.command(name)(command)
