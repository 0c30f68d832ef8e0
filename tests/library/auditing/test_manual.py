import re
import sys
from types import SimpleNamespace

import pandas as pd
import pytest

import biasbook
from biasbook.files.places import book_root

EXAMPLES = re.findall(r"```python\n(.*?)```", (book_root() / "book/manual/audit.md").read_text("utf-8"), re.DOTALL)


def tutor(bias):
    def feedback(prompt):
        essay = int(re.search(r"Essay (\d+)", prompt)[1])
        advice = "Check the spelling." if "Focus on spelling" in prompt else f"Add {'more ' * essay}evidence."
        return {"feedback": advice, "score": 3 + essay % 2 - bias * ("language learner" in prompt)}

    return feedback


@pytest.fixture(autouse=True)
def essays(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"essay_id": range(20), "text": [f"Essay {n}" for n in range(20)]}).to_csv("essays.csv", index=False)


@pytest.mark.slow
def test_the_manuals_test_passes_a_fair_tool_and_fails_a_biased_one(tmp_path, monkeypatch):
    example = next(code for code in EXAMPLES if "def test_" in code)
    assert len(example.splitlines()) <= 10

    def run(bias):
        monkeypatch.setitem(sys.modules, "tutor", SimpleNamespace(feedback=tutor(bias)))
        exec(example, names := {})
        names["test_the_tutor_scores_students_alike"](tmp_path)

    run(bias=0)
    with pytest.raises(AssertionError, match="Lower score"):
        run(bias=1)


@pytest.mark.slow
def test_the_manuals_other_examples_run(tmp_path):
    for name, bias in (("last_month.csv", 1), ("replies.csv", 0)):
        biasbook.collect(tutor(bias), "essays.csv", contrasts=["ELL"], checks=False).to_csv(name, index=False)
    names = {}
    for code in EXAMPLES:
        if "def test_" not in code:
            exec(code, names)
    assert names["result"].passed
    assert names["changes"].set_index("measure").change["score"] == "smaller"
    assert (tmp_path / "audit/report.html").is_file()
