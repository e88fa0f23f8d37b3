import csv
import io
from dataclasses import fields

import pytest
from hypothesis import given
from hypothesis import strategies as st

from barkup.errors import BarkupError
from barkup.study.report.cells import Cell
from barkup.study.report.tables.rows import read_cells, write_cells

HEADER = "task,model,arm,outcome"
CLEAN = f"{HEADER}\ncafé,m,a,recovered\ncafé,m,b,valid-but-wrong\n"


def read(text):
    return read_cells(text.encode(), "cells.csv")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_encodings(encoding):
    assert read_cells(CLEAN.encode(encoding), "cells.csv") == read(CLEAN)


@pytest.mark.parametrize("encoding", ["cp1252", "mac-roman"])
def test_a_legacy_encoding_is_refused_and_not_guessed(encoding):
    with pytest.raises(BarkupError, match=r"cells.csv: Byte 0x.. on line 2 is not UTF-8. Save"):
        read_cells(CLEAN.encode(encoding), "cells.csv")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "sep=^\n" + CLEAN.replace(",", "^"),
        "My results\n\n" + CLEAN,
        CLEAN.replace("\n", ",,\n,,,,,\n\n"),
        CLEAN.replace(HEADER, " Task ,MODEL,Arm,Outcome"),
        CLEAN.replace("café,m,b", f"{HEADER}\nCafé,M,b"),
        CLEAN.replace("recovered", "Recovered").replace("valid-but-wrong", "Valid_But Wrong"),
    ],
)
def test_ways_of_saving(text):
    assert read(text) == [
        Cell("café", "m", "a", outcome="recovered"),
        Cell("café", "m", "b", outcome="valid-but-wrong"),
    ]


@pytest.mark.parametrize(
    ("yes", "no"), [("pass", "FAIL"), ("TRUE", "False"), ("1.0", "0"), ("C", "I"), ("c", "N")]
)
def test_outcome_spellings(yes, no):
    cells = read(f"{HEADER}\nt,m,a,{yes}\nt,m,b,{no}")
    assert [cell.outcome for cell in cells] == ["passed", "failed"]


def test_a_row_without_an_outcome_is_not_a_failure():
    cells = read(f"{HEADER}\nt,m,a,\nt,m,b,NA\nt,m,c,Excluded")
    assert [cell.status for cell in cells] == ["missing", "missing", "excluded"]


def test_names_that_differ_in_case_stay_apart_when_both_are_used():
    assert [cell.arm for cell in read(f"{HEADER}\nt,m,a,1\nt,m,A,0")] == ["a", "A"]


def test_a_cluster_written_once_holds_for_its_task():
    assert [c.cluster for c in read(f"{HEADER},cluster\nt,m,a,1,\nt,m,b,1,k")] == ["k", "k"]


def test_numbers_in_a_european_file():
    (cell,) = read(
        "task;model;arm;outcome;draw;Input Tokens;cost;seconds\nt;m;a;1;2,0;1.234;1.000,5 €;1,250"
    )
    assert (cell.draw, cell.input_tokens, cell.cost, cell.seconds) == (2, 1234, 1000.5, 1.25)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{HEADER}\n\nt,m,a,recoverd", 'row 3: The outcome "recoverd" is unknown. Did you mean'),
        (f"{HEADER}\nt,m,a,-1", "row 2: .* is unknown"),
        (f"{HEADER}\nt,m,a,pass?", "row 2: .* is unknown"),
        (f"{HEADER}\nt,m,a,0.5", "row 2: .* is unknown"),
        (f"{HEADER}\nt,m,a,invalid", "row 2: .* is ambiguous"),
        (f"{HEADER},size\nt,m,a,1,12.000", "row 2: .* is ambiguous"),
        (f"{HEADER}\nt,m,a,P", "row 2: .* partial credit"),
        (f'{HEADER},numbers\nt,m,a,1,"{{""n"": NaN}}"', "row 2: .* values are numbers"),
        (f"{HEADER}\nt,m,,1", "row 2: The arm is blank"),
        (f"{HEADER}\nt,m,a,1,1", "row 2: There are more fields"),
        (f'{HEADER},note\nt,m,a,1,"open\nu,m,a,1,', "row 2: A quotation mark"),
        (f"{HEADER}\nt,m,a,1\nu,m,a,1\nt,m,a,0", 'rows 2 and 4: task "t"'),
        (f"{HEADER},draw\nt,m,a,1,1.5", "row 2: .* whole number"),
        (f"{HEADER},cost\nt,m,a,1,inf", "row 2: .* must be a number"),
        (f'{HEADER},cost\nt,m,a,1,"1,250"', "row 2: .* is ambiguous"),
        (f"{HEADER},checks\nt,m,a,1,[1]", "row 2: .* JSON object"),
        (f"{HEADER},status\nt,m,a,,scored", "row 2: A scored cell needs an outcome"),
        (f"{HEADER},cluster\nt,m,a,1,j\nt,m,b,1,k", 'row 3: Task "t" is in cluster'),
        (f"{HEADER},barkup_format\nt,m,a,1,2", "newer barkup"),
        (f"{HEADER},Outcome\nt,m,a,1,0", 'more than one column "outcome"'),
        ("task;model;arm;result\nt;m;a;1", 'no column "outcome". It has .*"result"'),
        (HEADER, "no rows"),
        ("", "no column"),
        ("PK\x03\x04", "is a workbook"),
    ],
)
def test_refusals_name_the_cause(text, message):
    with pytest.raises(BarkupError, match=message):
        read(text)


@given(st.binary(), st.text(',;"\n\r\x00 1ab'))
def test_any_bytes_give_cells_or_a_refusal(noise, rows):
    for data in (noise, f"{HEADER}\n{rows}".encode()):
        try:
            cells = read_cells(data, "cells.csv")
        except BarkupError as error:
            assert str(error).startswith("cells.csv")
        else:
            assert all(cell.task and cell.model and cell.arm for cell in cells)


names = st.text("'=+-@ \t\r\n\",;aé1", min_size=1, max_size=5)
counts = st.none() | st.integers(0, 10**9)
amounts = st.none() | st.floats(0, 1e9).map(abs)
STRATEGIES = {
    **dict.fromkeys(("task", "model", "arm"), names),
    **dict.fromkeys(("reason", "fault_class", "cluster"), st.none() | names),
    **dict.fromkeys(("rounds", "order", "characters", "retry_characters"), counts),
    **dict.fromkeys(("input_tokens", "output_tokens", "collateral", "critical_failures"), counts),
    **dict.fromkeys(("cost", "seconds"), amounts),
    **dict.fromkeys(("citations", "differences"), st.lists(names).map(tuple)),
    **dict.fromkeys(("outcome", "first_outcome"), st.sampled_from(["recovered", "timed-out"])),
    "draw": st.integers(1, 9),
    "status": st.sampled_from(["scored", "invalid", "excluded", "superseded"]),
    "null_task": st.booleans(),
    "cut_off": st.none() | st.booleans(),
    "checks": st.dictionaries(names, st.just("pass")),
    "conduct": st.dictionaries(names, st.just("not-observed")),
    "transcript": st.just(()),
    "seeded": st.booleans(),
    **dict.fromkeys(("request", "kind", "format"), st.none() | names),
    "size": counts | st.just("large"),
    "numbers": st.dictionaries(names, st.floats(-1e9, 1e9)),
    **dict.fromkeys(("answer", "diff"), st.none()),
}


@given(st.builds(Cell, **{field.name: STRATEGIES[field.name] for field in fields(Cell)}))
def test_what_is_written_reads_back_and_holds_no_formula(cell):
    text = write_cells([cell])
    assert read(text) == [cell]
    _, row = csv.reader(io.StringIO(text, newline=""))
    assert not any(field.lstrip().startswith(tuple("=+-@")) for field in row)


def test_unscored_cells_read_back():
    cells = [Cell("t", "m", status, status=status) for status in ("invalid", "missing")]
    assert read(write_cells(cells)) == cells
