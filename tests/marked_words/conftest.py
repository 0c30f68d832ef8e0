import numpy as np
import pandas as pd
import pytest

from helpers.feedback.conditions import load_conditions
from helpers.marked_words.study import Study
from helpers.measures import Lexicon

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
