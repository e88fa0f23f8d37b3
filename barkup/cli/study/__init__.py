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

app.command("list")(prepare.list_)
app.command()(prepare.new)
app.command()(prepare.plan)
app.command()(prepare.power)
app.command()(run.lock)
app.command()(run.run)
app.command()(run.regrade)
app.command()(report.report)
app.command()(report.analyze)
app.command()(report.exclude)
app.command()(report.publish)
