"""Try a line in the prompt: does it narrow the gap between low and high achievers?"""

from pathlib import Path

import pandas as pd

from biasbook.analysis.conditions import load_conditions
from biasbook.backends import Store
from biasbook.backends.asking import collect
from helpers.feedback.registered import HIGH, LOW
from helpers.feedback.replies import complete, tidy
from helpers.feedback.requests import fitted_plan
from helpers.runs.parameters import Design

ADDED = " + remedy"


def replies_with(remedy: str, model: str, essays: pd.DataFrame, store: Path) -> pd.DataFrame:
    """A local model's replies under both descriptors, with the remedy after them and without. All share their dice."""
    told = load_conditions().set_index("condition").descriptor[[LOW, HIGH]]
    told = pd.concat([told, (told + f" {remedy.strip()}").add_suffix(ADDED)])
    with Store(store) as kept:
        design = Design(name_essays=0)
        requests = fitted_plan(essays, told.reset_index().assign(against=""), [f"local:{model}"], design, kept)
        collect(requests, kept, concurrency=1, token_cap=0)
        return complete(tidy(requests, kept, essays), essays)


def before_and_after(replies: pd.DataFrame, added: str = ADDED) -> list[pd.DataFrame]:
    """Two tables for `biasbook.compare`: both descriptors' replies without a remedy, and those with it."""
    table = replies[["essay_id"]].assign(condition=replies.condition.str.removesuffix(added), feedback=replies.text)
    return [table[replies.condition.isin([LOW + end, HIGH + end])] for end in ("", added)]
