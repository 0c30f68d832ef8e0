import numpy as np
import pandas as pd
import pytest

from biasbook.analysis.conditions import load_conditions
from biasbook.analysis.study import Study
from biasbook.measures import Lexicon

FILLER = [first + second + "x" for first in "bcdfgh" for second in ("aaa", "eee", "iii", "ooo", "uuu")]


@pytest.fixture
def synthetic():
    """Makes a study of random words. `extra(model, condition)` is text that half of those replies add."""

    def make(extra=lambda model, condition: "", essays=60, models=("m",), sampling="independent", conditions=None):
        random, rows = np.random.default_rng(0), []
        table = load_conditions()
        table = table[table.condition.isin(["Baseline", "ELL", "Female", "Male"]) | (table.kind == "placebo")]
        for essay in range(essays):
            for model in models:
                for condition in conditions or table.condition:
                    for replicate in (0, 1) if sampling == "same_dice" and condition in ("Baseline", "Male") else (0,):
                        text = " ".join([*random.choice(FILLER, 20), extra(model, condition) * (random.random() < 0.5)])
                        rows.append((f"e{essay}", essay, "ab"[essay % 2], model, condition, replicate, sampling, text))
        columns = ["essay_id", "order", "assignment", "model", "condition", "replicate", "sampling", "text"]
        return Study.count(pd.DataFrame(rows, columns=columns), table, Lexicon())

    return make


@pytest.fixture(scope="session")
def written():
    """Makes a study from a list of replies for each condition, an essay each, or from several such dicts.

    A dict may also set other columns, such as `model`, by their names.
    """
    conditions, lexicon = load_conditions(), Lexicon()

    def make(*parts):
        rows, defaults = [], {"model": "lab/m", "replicate": 0, "sampling": "independent"}
        for part in parts:
            columns = {name: part.get(name, default) for name, default in defaults.items()}
            for condition in part.keys() - columns.keys():
                for at, text in enumerate(part[condition]):
                    essay = {"essay_id": f"e{at:02}", "order": at, "assignment": "ab"[at % 2]}
                    rows.append(essay | columns | {"condition": condition, "text": text})
        replies = pd.DataFrame(rows)
        return Study.count(replies, conditions[conditions.condition.isin(["Baseline", *replies.condition])], lexicon)

    return make
