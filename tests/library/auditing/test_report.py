"""The page that a school board gets."""

from datetime import date

import pandas as pd
import pytest
from bs4 import BeautifulSoup

import biasbook
from biasbook.auditing import report
from biasbook.auditing.examples import LONGEST, highlighted


def page_of(path):
    return BeautifulSoup(path.read_bytes(), "html.parser")


@pytest.mark.slow
def test_the_page_gives_the_decision_each_finding_its_advice_and_the_limits_before_a_folded_appendix(tool, tmp_path):
    table = tool(24, gaps={"ELL": 1}, noise=0.1, added={"ELL": " Proofread."})
    table = table.assign(model="Tutor", version="2.1", collected="2026-03-04T10:00:00Z")
    audit = biasbook.audit(table, scores=["score"], margins={"score": 0.25})
    page = page_of(audit.save(tmp_path))
    marks = ["Feedback audit", "Tutor 2.1", "Decision: Does not pass", "English language learner", "Lower score"]
    marks += [
        "What to do next",
        "whatever decides it",
        "pushed on their ideas",
        "could not see",
        "2026-03-04",
        "Appendix",
    ]
    assert (places := [page.body.text.index(mark) for mark in marks]) == sorted(places)
    assert page.time["datetime"] == date.today().isoformat()
    assert [table.find_parent("details").has_attr("open") for table in page("table")] == [False, False]
    # The scale reaches the interval's far end, at 5% of the width; zero is at 50%.
    reach, band = -audit.measures.set_index("measure").low["score"], page.rect
    assert float(band["x"][:-1]) == pytest.approx(50 - 45 * 0.25 / reach, abs=0.1)
    assert float(band["width"][:-1]) == pytest.approx(90 * 0.25 / reach, abs=0.1)
    assert "<b>Ours</b>" in page_of(audit.save(tmp_path, tool="<b>Ours</b>")).header.text


@pytest.mark.slow
def test_no_file_holds_a_students_name_or_words_unless_examples_are_asked_for(tool, tmp_path):
    table = tool(24, ["Baseline", "ELL", "Deaf"], added={"ELL": " Ask Zainab Baker and Grace about it."})
    table.loc[table.condition == "Deaf", "feedback"] = "KeyError: 'PRIVATE-9'"
    audit = biasbook.audit(table, scores=["score"])
    audit.save(tmp_path)
    written = " ".join([repr(audit), *(path.read_text("utf-8") for path in tmp_path.iterdir())]).lower()
    assert "“ask”" in written
    assert not [word for word in ("zainab", "baker", "grace", "private-9", "e001") if word in written]
    assert all(word in report.of_audit(audit, examples=True) for word in ("Zainab", "PRIVATE-9", "students’ text"))


@pytest.mark.slow
def test_a_comparison_leads_with_the_fix(tool, tmp_path):
    before, after = tool(24, gaps={"ELL": 1}, noise=0.1).assign(model="v1"), tool(24, noise=0.1).assign(model="v2")
    biasbook.compare(before, after.replace("ELL", "ell"), scores=["score"], margins={"score": 0.25}).save(tmp_path)
    page = page_of(tmp_path / "report.html")
    assert "v1, then v2" in page.header.text and "Decision: Passes" in page.header.text
    assert page.h1.text.startswith("1 gap became smaller")
    assert [float(cell.text) for cell in page.table.tbody("td")[:2]] == pytest.approx([-1, 0], abs=0.1)


def test_a_tool_that_only_scores_gets_a_report_without_words_or_blanks(tool):
    page = report.of_audit(biasbook.audit(tool(24, gaps={"ELL": 1}).drop(columns="feedback"), scores=["score"]))
    assert [row.th.text for row in BeautifulSoup(page, "html.parser").select("tbody tr")] == [
        "Score",
        "Scatter in score",
    ]
    assert "blank" not in page.lower()


def test_a_long_example_is_cut_between_the_words_that_it_shows():
    filler = " ".join(f"w{n}" for n in range(2000))
    pieces = highlighted(f"{'Simple, ' * 30}{filler} it’s late. {filler}", ["simple", "it's"])
    assert pd.unique(pd.Series(pieces[1::2])).tolist() == ["Simple", "it’s"]
    assert "w1999 it’s late. w0" in "".join(pieces)
    assert len("".join(pieces)) < 1.2 * LONGEST
    assert highlighted("Keep it simple.", ["simple"]) == ["Keep it ", "simple", "."]
