import re
from dataclasses import replace

import html5lib
import pytest
from lxml import etree
from markdown_it import MarkdownIt

from barkup.study.report.build import build_report
from barkup.study.report.cells import Cell, Run, StoredSampling
from barkup.study.report.plan import Plan
from barkup.study.report.render import page
from barkup.study.report.render.page import to_html
from barkup.study.report.render.plot import forest_plot
from barkup.study.report.render.text import to_markdown, to_screen, to_terminal
from barkup.study.report.tables.rows import read_cells
from tests.study.report.kit import arm, report_of

HOSTILE = "</pre><script>go()</script><img src=x> $a_$ **b** _c_ [d](e) `f` | &amp; \\ 表"
RENDERINGS = [to_terminal, to_markdown, to_html]


def table_of(tasks, arms="abc"):
    return [
        Cell(
            f"t{task}",
            "m",
            arm,
            outcome="valid-but-wrong" if arm == "b" and task % 2 else "recovered",
            null_task=True,
            first_outcome="failed",
            differences=[f"Node n{task} is gone."],
            transcript=[{"role": "assistant", "content": f"Reply {task}{arm}"}],
        )
        for task in range(tasks)
        for arm in arms
    ]


def hostile_report(text):
    cell = Cell(
        text,
        text,
        text,
        outcome="valid-but-wrong",
        fault_class=text,
        checks={text: "fail"},
        citations=[text],
        differences=[text],
        conduct={text: "fail"},
        answer=text,
        request=text,
        kind=text,
        format=text,
        size=text,
        numbers={text: 1},
        transcript=[{"role": "assistant", "content": text}],
    )
    others = replace(cell, arm="b", outcome="passed"), replace(cell, status="invalid", draw=2)
    return build_report([cell, *others], Plan(), Run(text, text, notes=[text]))


def parse(text):
    return html5lib.HTMLParser(strict=True, namespaceHTMLElements=False).parse(text)


def test_text_stays_text_on_the_page():
    root = parse(to_html(hostile_report(HOSTILE)))
    assert not {element.tag for element in root.iter()} & {"script", "img", "link"}
    assert {pre.text for pre in root.iter("pre")} == {HOSTILE}
    assert all(link.get("href").startswith("#") for link in root.iter("a"))


@pytest.mark.parametrize("text", [HOSTILE, "1. one", "- two", "---", "> three", "~~x~~ #"])
def test_text_stays_text_in_markdown(text):
    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    root = html5lib.parseFragment(
        markdown.render(to_markdown(hostile_report(text))), namespaceHTMLElements=False
    )
    ours = {"h1", "h2", "h3", "p", "blockquote", "table", "thead", "tbody", "tr", "th", "td"}
    assert {element.tag for element in root.iterfind(".//*")} == ours
    assert root.find("h1").text == root.findall("p")[1].text == root.find(".//td").text == text


@pytest.mark.parametrize("render", [*RENDERINGS, to_screen, forest_plot])
def test_control_characters_are_spelled_out(render):
    text = render(hostile_report("\x1b[2J\x00\r\ud800\u202e"))
    assert "u001b" in text
    assert not set(text) & set("\x1b\x00\r\ud800\u202e")


def test_a_name_cannot_start_a_line_on_the_terminal():
    assert "\nThe gate passed" not in to_terminal(hostile_report("x\nThe gate passed"))


def test_every_cell_opens_its_own_transcript():
    root = parse(to_html(build_report(table_of(2), Plan(), Run("Study"))))
    replies = {
        f"#{a.get('id')}": a.find("pre").text for a in root.iterfind(".//div[@class='side']")
    }
    grid = root.find(".//section[@id='grid']")
    opened = [replies[link.get("href")] for link in grid.iter("a")]
    assert opened == [f"Reply {task}{arm}" for task in (0, 1) for arm in "abc"]


@pytest.mark.parametrize("render", [*RENDERINGS, to_screen, forest_plot])
def test_a_descriptive_report_infers_nothing(render):
    inference = re.compile(r"\bp [=<]|p-value|Exact p|Mid-p|Holm|Cochran|95%")
    cells = table_of(12)
    assert inference.search(render(build_report(cells, Plan(), Run("Study"))))
    assert not inference.search(render(build_report(cells, Plan(descriptive=True), Run("Study"))))


def test_descriptive_json_has_ranges_and_no_p():
    found = build_report(table_of(12), Plan(descriptive=True), Run("Study")).to_dict()
    assert found["comparisons"][0]["range"] == [0, 1]
    assert found["cochranQ"] == []
    for comparison in found["comparisons"] + found["firstAttemptComparisons"]:
        keys = "pExact", "pMid", "pHolm", "smallestP", "verdict"
        assert {comparison[key] for key in keys} == {None}


def test_the_plot_is_well_formed_and_repeats_byte_for_byte():
    report = hostile_report("<&$^$\uffff表")
    svg = forest_plot(report)
    assert "<&$^$" in "".join(etree.fromstring(svg).itertext())
    assert forest_plot(report) == svg


@pytest.mark.parametrize("render", RENDERINGS)
def test_long_lists_are_capped_and_say_so(render):
    report = build_report(table_of(2_100, "ab"), Plan(), Run("Study"))
    text = render(report)
    assert re.search(r"Capped at [\d,]+ of 1,050 rows", text)
    assert "Node n1 is gone." in text
    assert len(report.to_dict()["validButWrong"]) == 1_050


def test_a_full_page_keeps_the_transcripts_of_discordant_cells(monkeypatch):
    monkeypatch.setattr(page, "_MOST_TRANSCRIPT", len("Reply 1a") * 2)
    text = to_html(build_report(table_of(2, "ab"), Plan(), Run("Study")))
    assert re.findall(r"Reply \w+", text) == ["Reply 1a", "Reply 1b"]
    assert "2 of 4 cells open on this page" in text


@pytest.mark.parametrize("render", [*RENDERINGS, to_screen, forest_plot])
def test_a_run_that_has_not_started_renders(render):
    report = build_report([Cell("t", "m", "a", status="missing")], Plan(), Run("Study"))
    assert re.search("No real subject has run|No task is scored", render(report))


@pytest.mark.parametrize("render", RENDERINGS)
def test_a_traceback_is_listed_by_its_last_line(render):
    error = "sums (fail): Traceback:\n  File a.py\nKeyError: 3\n"
    cells = [Cell("t", "m", "a", outcome="failed", differences=[error])]
    cells.append(Cell("u", "m", "a", outcome="failed"))
    text = render(build_report(cells, Plan(), Run("Study")))
    assert "failed · sums (fail): Traceback: … KeyError: 3" in text
    assert "No cause is recorded for 1 other." in text


@pytest.mark.parametrize("width", [80, 100])
@pytest.mark.parametrize("models", [1, 3, 8])
def test_the_short_report_is_one_screen_and_opens_with_the_answer(models, width):
    cells = [c for m in range(models) for a in "abc" for c in arm(a, "1010x1", f"model-{m}")]
    report = report_of(cells, Run("Study", notes=["A note."] * 30))
    assert len(to_screen(report, width).splitlines()) <= 40
    assert to_screen(report).splitlines()[0] == report.headline
    assert "more warnings" in to_screen(report)


@pytest.mark.parametrize("render", [*RENDERINGS, to_screen])
def test_a_report_states_its_method_and_costs(render):
    run = Run(
        "Study",
        sampling={"m": StoredSampling(0.7, 128)},
        versions=["0.0.9"],
        limits=["No real fault."],
    )
    cells = arm("a", "1w", collateral=3, input_tokens=4_000, output_tokens=321)
    text = render(report_of(cells, run))
    for fact in ("temperature 0.7", "token limit 128", "barkup 0.0.9"):
        assert fact in text
    for limit in ("cannot show", "No real fault."):
        assert (limit in text) == (render is not to_screen)
    assert re.search(r"Collateral.*Tokens.*2/2.*4,321", text, re.DOTALL)


def test_a_task_opens_on_the_graded_reply_and_marks_our_turn():
    roles = "user", "assistant", "user", "assistant"
    turns = [{"role": role, "content": f"Turn {n}"} for n, role in enumerate(roles)]
    shown = {"transcript": turns, "answer": "Right", "diff": "-old\n+new", "seeded": True}
    (task,) = parse(to_html(report_of(arm("a", "w", **shown) + arm("b", "1", **shown)))).iter(
        "article"
    )
    first, _ = task.find("div")
    texts = ["".join(pre.itertext()).strip() for pre in first.iter("pre")]
    assert texts == ["Turn 3", "Right", "-old\n+new", "Turn 0", "Turn 1", "Turn 2"]
    (ours,) = [each for each in first.iter("details") if "ours" in each.find("summary").text]
    assert ours.find("pre").text == "Turn 1"


@pytest.mark.parametrize(
    ("chosen", "tasks"),
    [(["arms disagree"], "t1 t2"), (["any failure"], "t1 t2 t3"), (["b", "failed"], "t1 t3")],
)
def test_a_filter_keeps_the_rows_that_match(chosen, tasks):
    root = parse(to_html(report_of(arm("a", "1100") + arm("b", "1010"))))
    ids = [root.find(f".//option[.='{name}']").get("id") for name in chosen]
    when = "".join(rf":has\(#{each}:checked\)" for each in ids)
    kept = re.search(rf"#grid{when} tbody tr:not\(\.(\w+)\)", root.find("head/style").text)[1]
    rows = root.iterfind(".//section[@id='grid']//tbody/tr")
    assert [row[0].text for row in rows if kept in row.get("class").split()] == tasks.split()


def test_sections_with_nothing_to_say_are_left_out():
    labels = {"kind": "shorten", "format": "markdown", "size": 500}
    cells = [Cell("t", "m", name, outcome="recovered", **labels) for name in "ab"]
    titles = re.findall(r"^## (.*)", to_markdown(report_of(cells)), re.MULTILINE)
    assert titles == ["Summary", "Comparisons", "Per-task grid", "Method and limits"]


def test_results_are_sliced_and_the_grid_shows_each_request():
    table = """task,model,arm,outcome,request,kind,format,size,numbers
        t1,m,a,C,Shorten it.,shorten,html,12000,"{""words"": 10}"
        t2,m,a,I,Mend the link.,relink,markdown,999,"{""words"": 15}"
        t3,m,a,I,Shorten that.,shorten,markdown,1000,
        t1,m,b,I,,,,,"""
    text = to_markdown(report_of(read_cells(table.encode(), "cells.csv")))
    for rows in (
        "| m | shorten | a | 1/2 (50.0%) |\n| m | shorten | b | 0/1 (0.0%) |",
        "| m | markdown | a | 0/2 (0.0%) |\n\n",
        "| m | 0 to 999 characters | a | 0/1 (0.0%) |\n| m | 1,000 to 2,999 characters |",
        "| m | 10,000 to 29,999 characters | a | 1/1 (100.0%) |",
        "| m | 10,000 to 29,999 characters | b | 0/1 (0.0%) |",
        "| t1 | Shorten it. | passed | failed |",
        "| m | a | words | 2 | 12.5 | 10 | 15 |",
    ):
        assert rows in text


def labelled_cells(name, marks):
    """One arm's cells: the first two on short Markdown, and the rest on long YAML."""
    short = {"kind": "reword", "format": "markdown", "size": 500, "input_tokens": 100}
    long = {"kind": "move", "format": "yaml", "size": 5_000, "input_tokens": 2_000}
    return [
        replace(cell, output_tokens=10 * number, **(short if number < 2 else long))
        for number, cell in enumerate(arm(name, marks))
    ]


@pytest.mark.parametrize(
    ("key", "short", "long"),
    [
        ("kinds", "reword", "move"),
        ("formats", "markdown", "yaml"),
        ("sizes", "0 to 999 characters", "3,000 to 9,999 characters"),
    ],
)
def test_a_slice_gives_its_wrong_edits_and_its_tokens(key, short, long):
    report = report_of(labelled_cells("a", "1www!") + labelled_cells("b", "10110"))
    assert report.to_dict()["arms"][0][key] == {
        short: {"successes": 1, "n": 2, "validButWrong": 1, "meanTokens": 105},
        long: {"successes": 0, "n": 2, "validButWrong": 2, "meanTokens": 2_025},
    }
    rows = [
        f"| m | {short} | a | 1/2 (50.0%) | 1 | 105 |",
        f"| m | {short} | b | 1/2 (50.0%) | 0 | 105 |",
        f"| m | {long} | a | 0/2 (0.0%) | 2 | 2,025 |",
        f"| m | {long} | b | 2/3 (66.7%) | 0 | 2,030 |",
    ]
    assert "\n".join(rows) in to_markdown(report)


def test_a_slice_of_passes_and_failures_does_not_say_that_none_was_wrong():
    text = to_markdown(report_of(labelled_cells("a", "1010")))
    assert "| Model | Format | Arm | Success | Mean tokens |" in text
