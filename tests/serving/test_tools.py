"""What an agent's tools answer, and how they treat many files at once."""

import json
import re

import pytest

import barkup
from barkup import BarkupError
from barkup.serving import folder as folders
from barkup.serving.finding import Query
from barkup.serving.folder import Folder
from barkup.serving.pages import PAGE_BYTES
from barkup.serving.paths import Paths

GUIDE = "# Kiln\n\n## Load\n\nStack the *tall* shelves.\n\n## Fire\n\nGo slowly.\n\nVent it.\n"
WORKFLOW = "jobs:\n  test:\n    steps:\n      - uses: acme/fetch@v3 # pinned\n      - run: make\n"


class Served:
    def __init__(self, root, files, include=(), **policy):
        self.root = root
        for name, text in files.items():
            self.write(name, text)
        self.folder = Folder(Paths(root, include), barkup.Policy(**policy))
        self.view, self.undo = self.folder.view, self.folder.undo

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_bytes(text.encode() if isinstance(text, str) else text)

    def __getitem__(self, name):
        return (self.root / name).read_bytes().decode()

    def find(self, name, text, **options):
        return self.folder.find(name, Query(text, **options))

    def apply(self, name, *operations):
        return self.folder.apply(name, json.dumps(operations))


@pytest.fixture
def serve(tmp_path):
    return lambda files, **options: Served(tmp_path, files, **options)


def replace(old, new, **more):
    return {"op": "replace", "old": old, "new": new} | more


@pytest.mark.parametrize("saved", [GUIDE, "\ufeff" + GUIDE.replace("\n", "\r\n")])
def test_view_and_find_give_the_files_own_lines(serve, saved):
    served = serve({"a.md": saved})
    rows = [f"{number}\t{line}" for number, line in enumerate(GUIDE.splitlines(), 1)]
    assert served.view("a.md") == "\n".join(rows)
    assert served.view("a.md", lines="3-5") == "\n".join(rows[2:5])
    assert served.view("a.md", ["section=Fire"]) == "\n".join(rows[6:])
    assert served.find("a.md", "slowly") == "1 match.\nsection=Fire:\n9\tGo slowly."
    assert served.find("a.md", r"^V.*\.$", is_regex=True).endswith("\n11\tVent it.")
    assert served.find("a.md", "slowly", context=2).endswith("\n".join(rows[6:]))
    assert served.find("a.md", "the tall shelves").endswith(f"words.\nsection=Load:\n{rows[4]}")
    assert served.find("a.md", "zebra") == "No line has that text."


def test_a_regular_expression_finds_any_letter_case_unless_it_says_otherwise(serve):
    served = serve({"a.md": "Kiln\n\nkiln\n"})
    assert served.find("a.md", "ki.n", is_regex=True).startswith("2 matches")
    assert served.find("a.md", "(?-i)ki.n", is_regex=True).startswith("1 match.")


def test_an_element_is_removed_by_the_id_of_its_line(serve):
    card = '<div>\n<img src="a.png"><img src="a.png">\n<p>Same</p>\n</div>\n'
    served = serve({"a.html": f"<h1>Cards</h1>\n{card}{card}<p>End</p>\n"})
    node_id = served.view("a.html", lines="6", ids=True).partition("6-9\tdiv id=")[2]
    answer = served.apply("a.html", {"op": "remove", "id": node_id})
    assert served["a.html"] == f"<h1>Cards</h1>\n{card}<p>End</p>\n"
    assert answer.count("Warning") == 1 and "To keep it" not in answer


def read_on(served, name, answer):
    while True:
        assert len(answer.encode()) < PAGE_BYTES + 500
        yield answer
        if not (more := re.findall(r'lines="([^"]+)"', answer)):
            return
        answer = served.view(name, lines=more[-1])


def test_a_long_file_has_an_outline_and_pages_that_leave_nothing_out(serve):
    text = "".join(f"## Part {n}\n\n{'炉 words ' * 100}\n\n" for n in range(90))
    served = serve({"a.md": text})
    outline, _, start = served.view("a.md").partition("It starts:\n")
    assert "\n357\t## Part 89\n" in outline
    rows = re.findall(r"(?m)^\d+\t(.*)", "\n".join(read_on(served, "a.md", start)))
    assert rows == text.splitlines()


def test_a_very_long_line_is_cut_and_can_be_read_on(serve):
    text = json.dumps([{"n": f"row {n}"} for n in range(5000)])
    served = serve({"a.json": text})
    pages = read_on(served, "a.json", served.view("a.json"))
    assert "".join(re.sub(r"^1\t|\[…[^]]*\]", "", each) for each in pages) == text
    found = served.find("a.json", "row 4321")
    assert "path=/4321:\n1\t[…]" in found and len(found) < 800


def test_find_counts_all_matches_and_shows_them_in_pages(serve):
    served = serve({"a.yml": "".join(f"- colour: {n}\n" for n in range(60)), "b.txt": "Colour\n"})
    first = served.find(".", "colour")
    assert first.startswith("61 matches in 2 files, 60 of them just as typed.\na.yml path=/0:\n1\t")
    assert first.endswith("11 more lines match. Go on with skip=50.]")
    assert served.find(".", "colour", skip=50).endswith("60\t- colour: 59\nb.txt:\n1\tColour")


def test_an_editor_is_shown_and_quoted_as_html(serve):
    words = [{"type": "text", "text": "Pack socks."}]
    text = json.dumps({"type": "doc", "content": [{"type": "paragraph", "content": words}]})
    served = serve({"a.json": text})
    assert served.view("a.json").startswith("1\t<p>Pack socks.</p>\n\nThis prosemirror file")
    told = served.apply("a.json", replace("socks", "boots"))
    assert told == "Applied and saved.\n-1\t<p>Pack socks.</p>\n+1\t<p>Pack boots.</p>"
    assert served["a.json"] == text.replace("socks", "boots")


def test_a_glob_changes_all_files_or_none_and_is_undone_at_once(serve):
    files = {f".github/workflows/{n}.yml": WORKFLOW for n in "abc"}
    files |= {"other.yaml": "a: 1\n", ".hidden.yml": WORKFLOW, "logo.yml": b"\x89PNG\r\n\x1a\n\0"}
    served, glob = serve(files), "**/*.{yml,yaml}"
    for operations, cause in [
        ([replace("@v3", "@v4")], "no-match at other.yaml"),
        ([replace("@v3", "@v4", all=True), replace("zebra", "", all=True)], "2: No file has it"),
        ([replace("@v3", "@v4", all=True), replace("a: 1", "a: [", all=True)], "operation 2"),
    ]:
        with pytest.raises(BarkupError, match=cause):
            served.apply(glob, *operations)
        assert served[".github/workflows/a.yml"] == WORKFLOW
    told = served.apply(glob, replace("@v3", "@v4", all=True), replace("1", "2", all=True))
    assert (
        told.startswith("Applied and saved in 4 of 5 files.")
        and "c.yml: The same on line 4." in told
    )
    assert served[".github/workflows/c.yml"] == WORKFLOW.replace("v3", "v4")
    assert (served["other.yaml"], served[".hidden.yml"]) == ("a: 2\n", WORKFLOW)
    served.undo("other.yaml")
    assert (served["other.yaml"], served[".github/workflows/b.yml"]) == ("a: 1\n", WORKFLOW)


def test_a_save_that_fails_puts_the_other_files_back(serve, monkeypatch):
    served, save = serve({"a.yml": WORKFLOW, "b.yml": WORKFLOW}), folders.save

    def full_disk(path, data):
        if path.name == "b.yml":
            raise BarkupError("The disk is full.")
        save(path, data)

    monkeypatch.setattr(folders, "save", full_disk)
    with pytest.raises(BarkupError, match="full"):
        served.apply("*.yml", replace("make", "just"))
    assert served["a.yml"] == WORKFLOW
    with pytest.raises(BarkupError, match="no edit"):
        served.undo()


def test_an_undo_that_is_stale_in_one_file_changes_none(serve):
    served = serve({"a.yml": WORKFLOW, "b.yml": WORKFLOW})
    served.apply("*.yml", replace("make", "just"))
    served.write("b.yml", WORKFLOW.replace("make", "task"))
    with pytest.raises(BarkupError, match=r"stale.*b\.yml"):
        served.undo()
    assert "just" in served["a.yml"]


def test_within_skips_a_file_only_if_it_has_no_match(serve):
    served = serve({"a.html": "<p id=x>old</p>", "b.html": "<p>other</p>"}, within=["x"])
    with pytest.raises(BarkupError, match=r"b\.html: Edits are allowed only"):
        served.apply("*.html", replace("o", "O", all=True))
    served.apply("*.html", replace("old", "new", all=True))
    assert (served["a.html"], served["b.html"]) == ("<p id=x>new</p>", "<p>other</p>")


def test_hidden_files_are_served_only_if_included(serve):
    names = [".env", ".git/config", ".github/a.yml", ".github/.key", ".ci/a.yml", "d/.ci.yml", "b"]
    served = serve(dict.fromkeys(names, "a: 1\n"), include=[".ci", "**/.ci.yml"])
    (served.root / "link").symlink_to(".env")
    listed = [row.split("\t")[0] for row in served.view(".").splitlines()[1:]]
    assert listed == [".ci/a.yml", ".github/a.yml", "b", "d/.ci.yml"]
    for name in (".env", "link", ".git/config", "d/../.env", ".missing"):
        with pytest.raises(BarkupError, match="hidden"):
            served.view(name)
    for glob in (".e*", ".git/*", ".git", "{.env,link}"):
        with pytest.raises(BarkupError, match="No file matches"):
            served.find(glob, "a")
    with pytest.raises(BarkupError, match="outside"):
        served.find("../*", "a")


def test_a_file_that_is_spelt_like_a_glob_is_itself(serve):
    served = serve({"[id]/[a].md": "One.\n", "[id]/a.md": "Two.\n"})
    assert served.view("[id]/[a].md") == "1\tOne."
    assert served.find("[id]/*.md", "Two").endswith("[id]/a.md:\n1\tTwo.")


def test_a_move_takes_one_line_of_the_diff(serve):
    served = serve({"a.md": GUIDE})
    move = {"op": "move", "id": "section=Fire", "before": "section=Load"}
    told = served.apply("a.md", move, replace("## Fire", "### Fire"))
    assert told == "Applied and saved.\nMoved 7-11 to 3-7: ### Fire\n-7\t## Fire\n+3\t### Fire"


def test_a_large_removal_and_a_repeated_change_are_short(serve):
    served = serve({"a.yml": "a:\n" + "".join(f"  - hue: {n}\n" for n in range(250)) + "b: 1\n"})
    told = served.apply("a.yml", replace("hue:", "tint:", all=True))
    assert told.endswith("+4\t  - tint: 2\nThe same on lines 5, 6, 7, 8 and 243 more.")
    told = served.apply("a.yml", {"op": "remove", "id": "path=/a"})
    assert told == "Applied and saved.\n-1-251\ta: […] - tint: 249"


def test_only_lines_that_were_shown_may_be_rewritten_without_a_quote(serve):
    served, rewrite = serve({"a.md": GUIDE}), {"op": "set-text", "id": "text=Go", "text": "Rush."}
    served.view("a.md", lines="1-5")
    with pytest.raises(BarkupError, match="unseen-text"):
        served.apply("a.md", rewrite)
    served.find("a.md", "slowly")
    served.apply("a.md", rewrite)
    assert served["a.md"] == GUIDE.replace("Go slowly.", "Rush.")


def test_a_section_may_be_removed_unseen_but_not_with_someone_elses_new_words(serve):
    served = serve({"a.md": GUIDE})
    add = {"op": "insert", "content": "<p>Done.</p>", "after": "section=Load"}
    remove = {"op": "remove", "id": "section=Fire"}
    served.apply("a.md", remove, add)
    served.undo()
    served.write("a.md", GUIDE + "\nMine.\n")
    for _ in range(2):
        with pytest.raises(BarkupError, match="stale"):
            served.apply("a.md", remove)
    served.view("a.md")
    served.apply("a.md", remove)
    assert "Mine" not in served["a.md"]


@pytest.mark.parametrize("old", ["gently", "Vent"])
def test_a_quote_fits_the_version_that_was_seen_or_the_newer_one(serve, old):
    served = serve({"a.md": GUIDE})
    served.view("a.md")
    served.write("a.md", newer := GUIDE.replace("slowly", "gently"))
    assert "Someone else" in served.apply("a.md", replace(old, "X"))
    assert served["a.md"] == newer.replace(old, "X")


@pytest.mark.parametrize(
    ("name", "text", "old", "new"),
    [
        ("a.toml", '[a]\nb = "old"\n\nc = 1\n', "old", "new"),
        ("a.txt", "Buy flour.\n\nc = 1\n", "flour", "rye"),
        ("a.yml", "a: 1 # old\nb: 2\nc: 1\n", "old", "new"),
    ],
)
def test_an_edit_of_text_is_undone_around_a_later_change(serve, name, text, old, new):
    served = serve({name: text})
    served.apply(name, replace(old, new))
    assert new in served.view(name)
    served.write(name, served[name][:-2] + "7\n")
    served.undo(name)
    assert served[name] == text[:-2] + "7\n"


def test_an_undo_is_not_half_made_when_a_comment_that_it_changed_has_changed_again(serve):
    served = serve({"a.yml": "a: 1 # old\nb: 2\nc: old\n"})
    served.apply("a.yml", replace("old", "new", all=True))
    served.write("a.yml", theirs := "a: 1 # theirs\nb: 2\nc: new\n")
    with pytest.raises(BarkupError, match="stale"):
        served.undo()
    assert served["a.yml"] == theirs


def test_a_broken_file_is_shown_mended_and_then_edited_as_usual(serve):
    served = serve({"a.json": (broken := '{"a": 1 "b": 2}')})
    assert "is broken" in served.view("a.json")
    with pytest.raises(BarkupError, match="does not mend"):
        served.apply("a.json", replace("2", "3"))
    served.apply("a.json", replace("1 ", "1, "))
    assert "Someone" not in served.apply("a.json", {"op": "remove", "id": "path=/b"})
    assert served["a.json"] == '{"a": 1}'
    served.undo()
    served.undo()
    assert served["a.json"] == broken


def test_old_edits_are_forgotten_past_the_limit_on_bytes(serve, monkeypatch):
    monkeypatch.setattr(folders, "MOST_UNDO_BYTES", 3 * len("n: 0\n"))
    served = serve({"a.yml": "n: 0\n"})
    for number in range(4):
        served.apply("a.yml", replace(str(number), str(number + 1)))
    served.undo()
    served.undo()
    with pytest.raises(BarkupError, match="no edit"):
        served.undo()
    assert served["a.yml"] == "n: 2\n"


def test_an_id_from_a_forgotten_file_names_no_other_node(serve, monkeypatch):
    monkeypatch.setattr(folders, "MOST_OPEN", 1)
    served = serve({"a.md": GUIDE, "b.md": GUIDE})
    heading = re.search(r'id="(\w+)">Kiln', served.view("a.md", ids=True))[1]
    served.view("b.md")
    served.view("a.md", ["section=Fire"], ids=True)
    with pytest.raises(BarkupError, match="no longer"):
        served.apply("a.md", {"op": "remove", "id": heading})
