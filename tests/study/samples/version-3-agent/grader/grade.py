from pathlib import Path

import barkup_grader

with barkup_grader.check("done"):
    assert Path("done").exists(), "There is no file."
barkup_grader.number("files", len(list(Path().iterdir())))
