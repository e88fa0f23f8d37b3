"""Random edits of generated and real Word files, checked by other people's code."""

import random
import shutil

import pytest

import barkup
from tests.formats.word.files import checked, docx, p, real_files, replace, run, sample
from tests.formats.word.outside import by_pandoc, new_errors, random_operation


def randomly_edited(data, seed, count):
    """Make some edits, one after the other, each of which is checked. Some may be refused."""
    rng, accepted = random.Random(seed), 0
    for _ in range(count):
        document = barkup.loads(data)
        result = document.apply([random_operation(document, rng) for _ in range(rng.randint(1, 2))])
        if result.ok:
            data, accepted = checked(data, result), accepted + 1
    assert accepted
    return data


@pytest.mark.parametrize("seed", range(3))
def test_a_generated_file_gains_no_error(seed):
    data = randomly_edited(sample(), seed, 20)
    assert not new_errors(sample(), data)


@pytest.mark.parametrize("path", real_files())
def test_a_real_file_gains_no_error(path):
    data = path.read_bytes()
    assert barkup.dump_bytes(barkup.loads(data)) == data
    assert not new_errors(data, randomly_edited(data, 1, 5))


def test_the_audit_finds_a_planted_error():
    good, bad = (docx(p(run("a", order))) for order in ("<w:b/><w:i/>", "<w:b/><w:nonsense/>"))
    assert new_errors(good, bad)


@pytest.mark.skipif(not shutil.which("pandoc"), reason="pandoc is not installed.")
def test_pandoc_reads_the_edit_and_the_other_revisions():
    data = sample()
    edits = [replace("thirty", "sixty"), replace("twelve long", "twelve very long")]
    saved = checked(data, barkup.loads(data).apply(edits))
    assert "Pay within sixty days." in by_pandoc(saved)
    assert "Notice is twelve very long days." in by_pandoc(saved)
    assert "Notice is tenvery days." in by_pandoc(saved, "reject")
