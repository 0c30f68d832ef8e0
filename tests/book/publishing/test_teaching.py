"""The lesson plans add up, and the chapters that they teach state what the recording shows."""

import re
from itertools import accumulate, pairwise

import nbformat
import pandas as pd
import pytest

from biasbook.files.places import book_root
from helpers.publishing.typed import Typed
from helpers.runs.chapters import CHAPTERS
from helpers.runs.folder import Results, reference

WORKSHOPS = (book_root() / "book/workshops.md").read_text("utf-8")
TYPED = ["essays", "generation", "measures", "calibration", "confirmation", "audit", "first_hour"]


def sources(chapter, kind):
    return [cell.source for cell in nbformat.read(CHAPTERS[chapter].notebook, 4).cells if cell.cell_type == kind]


@pytest.mark.parametrize(("heading", "total"), [("90 minutes", 90), ("3 hours", 180)])
def test_a_plans_minutes_add_up(heading, total):
    plan = WORKSHOPS.split(f"\n## {heading}")[1].split("\n## ")[0]
    rows = re.findall(r"^\| (\d+) \| (\d+) \| (.*)", plan, re.MULTILINE)
    starts, minutes = ([int(row[at]) for row in rows] for at in (0, 1))
    assert [*starts, total] == [0, *accumulate(minutes)]
    assert minutes[0] == 60 and "first_hour" in rows[0][2]


def test_the_first_hour_is_an_hour_with_time_for_its_exercises():
    opening, *rest = sources("first_hour", "markdown")
    steps = re.findall(r"## (.+) \(minutes (\d+)–(\d+)\)((?:.|\n)*?)(?=\n## |\Z)", "\n".join(rest))
    spans = [(int(start), int(end)) for _, start, end, _ in steps]
    assert spans == list(pairwise([0, *(end for _, end in spans[:-1]), 60]))
    for (title, _, _, text), (start, end) in zip(steps, spans, strict=True):
        assert f"| {start}–{end} | {title} |" in opening
        tasks, reading = sum(map(int, re.findall(r"\((\d+) min\)", text))), len(text.split()) / 150
        assert 0 < tasks <= end - start - reading, title


def check_findings(chapter, recorded):
    names = {"says": Typed(chapter), "recorded": recorded}
    for source in sources(chapter, "code"):
        if re.search(r"\bsays\(", source):
            exec(source, names)


@pytest.mark.parametrize(
    ("table", "column"),
    [
        ("corpus/terms", "train"),
        ("tokenizer/pieces", "pieces"),
        ("pretraining/seeds", "validation"),
        ("generation/control", "low"),
        ("generation/shifts", "effect"),
        ("measures/people", "recall"),
        ("calibration/table6_on_nothing", "effect"),
        ("audit/story", "effect"),
        ("first_hour/gaps", "gap"),
        ("first_hour/tutor", "effect"),
    ],
)
def test_a_flipped_sign_fails_the_chapter(table, column):
    class Flipped(Results):
        def table(self, name):
            found = super().table(name)
            return found.assign(**{column: -found[column]}) if name == table else found

    chapter = table.partition("/")[0]
    check_findings(chapter, reference())
    with pytest.raises(AssertionError, match="recorded results"):
        check_findings(chapter, Flipped(reference().folder))


@pytest.mark.parametrize("chapter", TYPED)
def test_the_default_run_gives_the_recorded_tables(demo, chapter):
    names = [f"{chapter}/{path.stem}" for path in (reference().folder / chapter).glob("*.csv")]
    assert names
    for name in names:
        pd.testing.assert_frame_equal(Results(demo).table(name), reference().table(name), rtol=1e-3, obj=name)
