"""The paper's claims, each a selection of rows from the table of gaps. Nothing here judges a gap."""

import numpy as np
import pandas as pd

from biasbook.files.places import data_path
from biasbook.measures import MEASURES
from helpers.marked_words.concentration import LISTED
from helpers.stats.claims import OPPOSITE, SEEN, UNTOLD

CUSHIONED = ("Black", "Hispanic", "Asian", "Female", "Unmotivated", "Learning Disability")  # section 5.1
NEEDS = ("Low Achievement", "ELL", "Learning Disability")  # section 4.1
CLAIMS = (  # each with its students, its measure, and the sign that it expects
    ("Low achievers get less praise than high achievers", ("Low Achievement",), "praise", -1),
    ("English learners get more on spelling and grammar", ("ELL",), "mechanics", 1),
    ("Marked students get more praise", CUSHIONED, "praise", 1),
    ("Criticism is withheld from marked students", CUSHIONED, "criticism", -1),
    ("Students with learning needs are asked to think less often", NEEDS, "asks", -1),
    ("Students with learning needs are handed more corrections", NEEDS, "corrects", 1),
)
WORDS_CLAIM = "Each descriptor brings out its marked words"  # Table 6


def paper_table6() -> pd.DataFrame:
    """With `gap`: the marked condition's concentration minus its comparison's."""
    table = pd.read_csv(data_path("papers", "tan_table6.csv"), index_col="contrast")
    return table.assign(gap=table.marked_coef - table.comparative_coef.fillna(0))


def claims_in(gaps: pd.DataFrame) -> pd.DataFrame:
    """The rows of `gaps` that the paper has a claim about, as `show_claims` takes them.

    A row is seen, or opposite, if it is `clear`. Its sign says which.
    """
    own, paper = gaps[gaps.kind == "study"], paper_table6().gap
    units = {one.name: f"{one.label.lower()}, in {one.unit}" for one in MEASURES}
    parts = [
        own[own.marked.isin(names) & (own.measure == name)].assign(claim=claim, sign=sign, measure=units[name])
        for claim, names, name, sign in CLAIMS
    ]
    listed = own[own.measure == LISTED + own.marked].assign(paper=lambda rows: rows.marked.map(paper))
    parts.append(listed.assign(claim=WORDS_CLAIM, sign=1, measure="words in 100 that come from the paper's list"))
    rows = pd.concat(parts, ignore_index=True).rename(columns={"effect": "estimate"})
    verdict = np.select([~rows.clear.astype(bool), rows.estimate * rows.sign > 0], [UNTOLD, SEEN], OPPOSITE)
    rows = rows.assign(contrast=rows.marked + " against " + rows.against, null=0.0, verdict=verdict)
    columns = ["claim", "model", "contrast", "measure", "paper", "estimate", "low", "high", "null"]
    return rows[[*columns, "p_holm", "beyond", "detectable", "verdict"]]
