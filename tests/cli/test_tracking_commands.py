import json

PAGE = "<p>Pay in 30 days.</p>\r\n<p>Thanks.</p>\r\n"


def swap(old, new):
    return [{"op": "replace", "old": old, "new": new}]


def test_suggestions_are_made_and_settled_by_author(run, folder):
    file = folder / "a.html"
    file.write_bytes(PAGE.encode())
    for author, patch in (("Ana", swap("30", "60")), ("Dana", swap("Thanks", "Cheers"))):
        flags = ("--in-place", "--track", author, "--track-date", "2030-01-31")
        assert run("apply", file, "-", *flags, stdin=json.dumps(patch)).code == 0
    assert '<ins data-author="Ana" datetime="2030-01-31T00:00:00Z">60</ins>' in file.read_text()
    assert "<p>Pay in 60 days.</p>" in run("view", file).out
    assert run("reject", file).out == PAGE
    assert 'no suggestions by "Anna"' in run("accept", file, "--author", "Anna").err
    assert run("accept", file, "--author", "Ana", "--in-place").code == 0
    answer = json.loads(run("reject", file, "--in-place", "--json").out)
    assert file.read_bytes() == PAGE.replace("30", "60").encode()
    assert "Cheers</ins>" in run("apply", file, "-", stdin=json.dumps(answer["inverse"])).out


def test_a_batch_line_names_its_author_unless_the_command_has(start):
    request = {"text": PAGE, "patch": swap("30", "60"), "policy": {"track": "Ana"}}

    def answer(*flags):
        return start("apply", "--batch", *flags).communicate(json.dumps(request).encode())[0]

    assert '<del data-author="Ana"' in json.loads(answer())["text"]
    assert b"as the command has it" in answer("--track", "Bo")


def test_a_format_without_suggestions_is_refused(run, folder):
    (folder / "a.md").write_text("Pay in 30 days.\n")
    done = run("apply", "a.md", "-", "--track", "Ana", stdin=json.dumps(swap("30", "60")))
    assert (done.code, "not-trackable" in done.err) == (1, True)
    assert run("accept", "a.md").code == 2
