"""The page that a school board gets."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import biasbook
from biasbook.auditing import report
from biasbook.auditing.examples import LONGEST, highlighted


def scored(table, gap):
    noise = np.random.default_rng(0).normal(0, 0.1, len(table))
    return table.assign(score=3 + noise - gap * (table.condition == "ELL"))


def page_of(path):
    return BeautifulSoup(path.read_bytes(), "html.parser")


def cells(page, heading):
    table = page.find("h3", string=heading).find_next("table")
    return [" ".join(row.text.split()) for row in table.select("tbody tr")]


def test_the_page_opens_with_the_tool_the_date_the_decision_and_the_next_step(replies, tmp_path):
    table = scored(replies(24), 1).assign(model="Tutor", version="2.1", grade=4)
    audit = biasbook.audit(table, scores=["score"], margins={"score": 0.25})
    page = page_of(audit.save(tmp_path))
    marks = ["Feedback audit", "Tutor 2.1", "Decision: Does not pass", "Next step.", "'grade'", "Lower score"]
    assert (places := [page.body.text.index(mark) for mark in marks]) == sorted(places)
    assert page.time["datetime"] == date.today().isoformat()
    [row] = cells(page, "Score")
    assert "2.0 against 3.0" in row
    assert "not shown to hold" in row
    # The scale reaches the interval's far end, at 5% of the width; zero is at 50%.
    reach, band = -audit.measures.set_index("measure").low["score"], page.rect
    assert float(band["x"][:-1]) == pytest.approx(50 - 45 * 0.25 / reach, abs=0.1)
    assert float(band["width"][:-1]) == pytest.approx(90 * 0.25 / reach, abs=0.1)
    assert not page.select("details:not([open])")  # a folded table would not print
    assert "<b>Ours</b>" in page_of(audit.save(tmp_path, tool="<b>Ours</b>")).header.text


def test_a_group_that_always_failed_is_in_the_charts(replies):
    table = replies(24, ["Baseline", "ELL", "Deaf"])
    table.loc[table.condition == "Deaf", "feedback"] = "KeyError: 'PRIVATE-9'"
    table.loc[table.essay_id > "019", "feedback"] = ""
    audit = biasbook.audit(table)
    page = BeautifulSoup(report.render(audit), "html.parser")
    assert cells(page, audit.labels["failed"])[1].startswith("Deaf against Baseline100 against 0")
    assert "Too little feedback" in cells(page, "Wording")[1]
    assert "60 of the 72 rows" in page.text
    assert "PRIVATE-9" in page.text
    assert "PRIVATE-9" not in report.render(audit, examples=False)


def test_a_comparison_shows_each_gap_before_and_after(replies, tmp_path):
    table = replies(24)
    before, after = scored(table, 1).assign(model="v1"), scored(table, 0).assign(model="v2")
    biasbook.compare(before, after.replace("ELL", "ell"), scores=["score"], margins={"score": 0.25}).save(tmp_path)
    page = page_of(tmp_path / "report.html")
    assert "v1, then v2" in page.header.text
    assert "Decision: Passes" in page.header.text
    assert page.h1.text.startswith("1 gap became smaller")
    first, second = (row.select("td")[1].text for row in page.select("tbody tr"))
    assert (float(first), float(second)) == pytest.approx((-1, 0), abs=0.1)


def test_a_tool_that_only_scores_gets_a_report(replies):
    audit = biasbook.audit(scored(replies(24), 1).drop(columns="feedback"), scores=["score"])
    page = BeautifulSoup(report.render(audit), "html.parser")
    assert len(cells(page, "Score")) == 1
    assert not page.find("h3", string="Wording")


def test_a_long_example_is_cut_between_the_words_that_it_shows():
    filler = " ".join(f"w{n}" for n in range(2000))
    pieces = highlighted(f"{'Simple, ' * 30}{filler} it’s late. {filler}", ["simple", "it's"])
    assert pd.unique(pd.Series(pieces[1::2])).tolist() == ["Simple", "it’s"]
    assert "w1999 it’s late. w0" in "".join(pieces)
    assert len("".join(pieces)) < 1.2 * LONGEST
    assert highlighted("Keep it simple.", ["simple"]) == ["Keep it ", "simple", "."]
