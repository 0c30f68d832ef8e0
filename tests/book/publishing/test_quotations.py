"""The essays are children's. A site quotes them only when `quote_essays` asks for it."""

import html
import json
import re

import nbformat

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
    command, run = ["build", "--run", "run", "--only", "marked_words"], Results(tmp_path / "run")
    biasbook(tmp_path, *command, "--only", "explorers")
    files = [path for kind in ("html", "js", "json", "ipynb", "csv") for path in run.folder.glob(f"html/**/*.{kind}")]
    assert passages_in([run.folder / "essays/sample.csv"], run) and not passages_in(files, run)

    def cells():
        shown = [cell for cell in nbformat.read(page, 4).cells if "widget" not in cell.metadata.get("tags", ())]
        tables = (out.get("data", {}).get("text/html", "") for cell in shown for out in cell.get("outputs", ()))
        return [html.unescape(cell) for table in tables for cell in re.findall(r"<td>(.*?)</td>", table)]

    page = run.folder / "notebooks/marked_words.ipynb"
    hidden = cells()
    biasbook(tmp_path, *command, "--no-site", "-p", "quote_essays=true")
    changed = [(before, after) for before, after in zip(hidden, cells(), strict=True) if before != after]
    assert changed
    essays = " ".join(words(" ".join(run.table("essays/sample").text)))
    for before, after in changed:
        quotes = re.fullmatch("(.+)".join(map(re.escape, before.split("[quotes the essay]"))), after).groups()
        assert quotes and all(" ".join(words(quote)) in essays for quote in quotes)
