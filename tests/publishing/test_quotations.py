"""The essays are children's. A site quotes them only when `quote_essays` asks for it."""

import html
import json
import re

from helpers.runs.folder import Results

LONG = 12  # shorter passages, such as the assignment's own words, also turn up by chance


def words(text):
    return re.findall(r"[a-z]+", html.unescape(text).replace("\\n", " ").lower())


def passages_in(files, run):
    """The passages that the run's comments quote or are about, and whose start stands in one of these files."""
    texts, replies = run.table("essays/sample").set_index("essay_id").text, run.table("generation/replies")
    starts = {
        tuple(words(texts[essay][slice(*span)])[:LONG])
        for essay, feedback in zip(replies.essay_id, replies.feedback, strict=True)
        for comment in json.loads(feedback)
        for span in (comment["excerpt"], *comment["parts"])
        if isinstance(span, list)
    }
    found = words(" ".join(path.read_text("utf-8") for path in files))
    return starts.intersection(zip(*(found[at:] for at in range(LONG)), strict=False))


def test_a_site_built_beside_the_essays_quotes_them_only_when_asked(mirror, tmp_path, biasbook):
    command = ["build", "--run", "run", "--only", "marked_words,explorers", "-p", "essays=150"]
    run, quoted = Results(tmp_path / "run"), []
    for asked in ([], ["-p", "quote_essays=true"]):
        biasbook(tmp_path, *command, *asked)
        files = [
            path for kind in ("html", "js", "json", "ipynb", "csv") for path in run.folder.glob(f"html/**/*.{kind}")
        ]
        quoted.append(len(passages_in(files, run)))
    assert quoted[0] == 0 < quoted[1]
